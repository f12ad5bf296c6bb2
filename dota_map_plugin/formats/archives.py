"""The files inside a zip. They are read in memory, so nothing is ever unpacked to disk."""

from __future__ import annotations

import zipfile
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Iterator, Union

from .. import limits
from .context import Fault

# Text of boxes packs about 3 to 1, and XML 20 to 1. Small zips are not held to the ratio.
_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Member:
    """A file in a zip, with as much of `Path` as readers use."""

    archive: Path
    inner: PurePosixPath
    data: bytes = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def stem(self) -> str:
        return self.inner.stem

    @property
    def parent(self) -> Path:
        return Path(f'{self.archive}/{self.inner.parent}')

    def __str__(self) -> str:
        return f'{self.archive}/{self.inner}'


File = Union[Path, Member]


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip whose content is bounded. Damage that shows while it is read is a `Fault`."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            size = sum(entry.file_size for entry in entries)
            if size > max(limits.SMALL_ZIP_BYTES, limits.ZIP_SWELLING * path.stat().st_size):
                raise Fault(path, 0, f'it swells to {size:,} bytes. If that is right, unpack it.')
            # Python puts no bound on one step of the other methods.
            if any(
                e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries
            ):
                raise Fault(path, 0, 'it is not packed by Deflate. Unpack it, or zip it again.')
            yield archive
    except Fault:
        raise
    except _DAMAGE as error:
        raise Fault(path, 0, f'this is not a whole, open zip ({error}). Copy it again.') from error


def check_bytes(path: Path, size: int) -> None:
    """Refuse a file, or the content of one, that is past the limit."""
    if size > limits.FILE_BYTES:
        raise Fault(
            path, 0, f'{size:,} bytes is past the limit of {limits.FILE_BYTES:,}. Split it.'
        )


def members(path: Path, suffixes: tuple[str, ...]) -> list[Member]:
    """A zip's files that end in one of `suffixes`, from any inner folder, without hidden ones."""
    with opened_zip(path) as archive:
        named = [(PurePosixPath(e.filename.replace('\\', '/')), e) for e in archive.infolist()]
        named = [
            (inner, entry)
            for inner, entry in sorted(named, key=lambda pair: pair[0])
            if entry.filename.lower().endswith(suffixes) and not inner.name.startswith('.')
            if not entry.filename.endswith('/')
        ]
        check_bytes(path, sum(entry.file_size for _, entry in named))
        # Asking for the stated size keeps an entry that understates it from swelling.
        return [Member(path, inner, archive.open(e).read(e.file_size + 1)) for inner, e in named]
