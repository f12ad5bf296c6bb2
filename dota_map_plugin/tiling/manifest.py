"""A split's folder, and the manifest that says which of its files a split wrote, and from what.

Each file has a key: a hash of all that decides its content. It is written under that key in a
staging folder, where a later run finds it, and takes its place once the whole split is written.
So a file that the manifest lists is either absent, or whole and true to its key.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Collection, Iterator, Mapping

from filelock import FileLock, Timeout

from ..errors import DotaMapError, listing
from ..files import write_files

FORMAT_VERSION = 1
MANIFEST, IMAGES, ANNFILES, STAGING = 'manifest.json', 'images', 'annfiles', '.unfinished'


def key_of(content: bytes) -> str:
    """The key of a label file's text, or of a description of a tile."""
    return hashlib.blake2b(content, digest_size=12).hexdigest()


class SplitFolder:
    """The way from what a folder holds to the files that are wanted, given as keys by name."""

    def __init__(self, root: Path, keys: Mapping[str, str], scenes: Collection[str]) -> None:
        self.root, self.keys = root, keys
        earlier = _read_manifest(root / MANIFEST)
        sizes = {name: (root / name).lstat().st_size for name in _listed(root)}
        records = earlier.get('files', {})
        foreign = [name for name in sizes if name in keys and name not in records]
        _refuse(root, foreign, 'files that no split wrote')
        # Only names that the folder lists are ever removed, whatever the manifest says.
        own = {name: records[name] for name in sizes if name in records}
        edited = [
            name for name in own if sizes[name] and self._edited(name, sizes[name], own[name])
        ]
        _refuse(root, edited, 'files that have changed since they were written')
        if own and earlier['scenes'].keys().isdisjoint(scenes):
            raise DotaMapError(
                f'{root} holds the tiles of other scenes ({listing(earlier["scenes"], 3)}). '
                'Choose another folder, or give both data roots to one split.'
            )
        # A power cut can leave a file empty.
        self.current = {
            name
            for name, record in own.items()
            if record == {'key': keys.get(name), 'bytes': sizes[name]}
        }
        self.stale = own.keys() - self.current

    def staged(self, name: str) -> Path:
        """Where a file waits for the rest of the split."""
        return self.root / STAGING / f'{self.keys[name]}{Path(name).suffix}'

    def lacks(self, name: str) -> bool:
        """Whether a tile has yet to be written."""
        path = self.staged(name)
        return name not in self.current and not (path.exists() and path.stat().st_size)

    def publish(self, description: Mapping[str, Any], texts: Mapping[str, bytes]) -> None:
        """Swap the stale files for the staged tiles, and for the label files in `texts`."""
        files = {
            name: {'key': key, 'bytes': len(texts[name]) if name in texts else self._size(name)}
            for name, key in self.keys.items()
        }

        def manifest(complete: bool) -> bytes:
            head = {'format_version': FORMAT_VERSION, 'complete': complete}
            return json.dumps({**head, **description, 'files': files}, indent=1).encode()

        # All that needs space comes first, so that a full disk leaves the earlier split as it was.
        sources = {name: self.staged(name) for name in self.keys if name not in self.current}
        staging, labels = self.root / STAGING, {}
        for number, name in enumerate(texts.keys() & sources):
            sources[name] = staging / f'{number}.txt'  # Equal texts have equal keys.
            labels[sources[name]] = texts[name]
        opening, closing = staging / 'opening.json', staging / 'closing.json'
        write_files({**labels, opening: manifest(False), closing: manifest(True)})
        for folder in {name.partition('/')[0] for name in sources}:
            (self.root / folder).mkdir(exist_ok=True)

        for name in self.stale:
            (self.root / name).unlink()
        opening.replace(self.root / MANIFEST)
        for name, source in sources.items():
            source.replace(self.root / name)
        closing.replace(self.root / MANIFEST)
        shutil.rmtree(staging)

    def _size(self, name: str) -> int:
        return (self.root / name if name in self.current else self.staged(name)).stat().st_size

    def _edited(self, name: str, size: int, record: Mapping[str, Any]) -> bool:
        if name.startswith(ANNFILES):
            return key_of((self.root / name).read_bytes()) != record['key']
        return size != record['bytes']


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Make a split's folder, and keep other splits out of it. A killed process lets go."""
    if not (root / MANIFEST).exists():
        visible = [name for name in _listed(root) if '/.' not in name]
        _refuse(root, visible, 'files that no split wrote')
    lock = FileLock(root / '.lock', timeout=0)
    try:
        for folder in (root / IMAGES, root / ANNFILES):
            if folder.exists() and not os.access(folder, os.W_OK):
                raise PermissionError(0, 'it is read-only', str(folder))
        root.mkdir(parents=True, exist_ok=True)
        with suppress(NotImplementedError):  # Some cluster file systems have no locks.
            lock.acquire()
        yield
    except Timeout:
        raise DotaMapError(f'Another split is writing to {root}. Wait for it to end.') from None
    except OSError as error:
        raise DotaMapError(
            f'{error.filename or root}: cannot be written ({error.strerror or error}). '
            'Check the place and its permissions, or choose another.'
        ) from error
    finally:
        lock.release()


def _listed(root: Path) -> list[str]:
    return [f'{part}/{path.name}' for part in (IMAGES, ANNFILES) for path in root.glob(f'{part}/*')]


def _refuse(root: Path, names: list[str], what: str) -> None:
    if names:
        raise DotaMapError(
            f'{root} holds {what}: {listing(sorted(names), 3)}. Nothing was overwritten. '
            'Choose another folder, or move these out of it.'
        )


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads(path.read_bytes())
        whole = all(record.keys() == {'key', 'bytes'} for record in manifest['files'].values())
        if manifest['format_version'] == FORMAT_VERSION and whole and manifest['scenes'].keys():
            return manifest
    raise DotaMapError(
        f"{path} is not a split's manifest of format version {FORMAT_VERSION}. "
        'Choose another folder, or empty this one.'
    )
