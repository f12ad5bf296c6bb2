"""Paths as users give them, and output that is either whole or absent."""

from __future__ import annotations

import errno
import os
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, Mapping, Sequence, Union

from .errors import DotaMapError

PathLike = Union[str, 'os.PathLike[str]']
Paths = Union[PathLike, Sequence[PathLike]]


def existing_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list of paths that exist."""
    several = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    if not isinstance(several, (list, tuple)) or not several:
        raise DotaMapError(f'Expected a path or a list of paths, not {paths!r}.')
    found = [Path(path).expanduser() for path in several]
    for path in found:
        if not path.exists():
            start = '' if path.is_absolute() else f' It is relative to {Path.cwd()}.'
            raise DotaMapError(f'{path}: no such file or folder. Check the path.{start}')
    return found


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """A folder's files that end in one of `suffixes`, in any letter case, without hidden ones."""
    names = sorted(os.listdir(folder))
    return [folder / n for n in names if n.lower().endswith(suffixes) and not n.startswith('.')]


@contextmanager
def replacing(*paths: PathLike) -> Iterator[list[Path]]:
    """Yield a draft path for each of `paths`. They take their places only once all are written.

    A link is followed. A device or a pipe is its own draft: renaming over it would destroy it.
    """
    places = [Path(path).expanduser() for path in paths]
    drafts, moves = [], {}
    try:
        for place in places:
            if place.is_dir():
                raise DotaMapError(f'{place} is a folder. Name a file.')
            if place.exists() and not place.is_file():
                drafts.append(place)
                continue
            target = Path(os.path.realpath(place)) if place.is_symlink() else place
            drafts.append(target.with_name(f'.{target.name[:48]}.{uuid.uuid4().hex[:12]}.part'))
            moves[drafts[-1]] = target
        for folder in {target.parent for target in moves.values()}:
            folder.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft, target in moves.items():
            draft.replace(target)
    except OSError as error:
        raise unwritable(places[0] if len(places) == 1 else places[0].parent, error) from error
    finally:
        for draft in moves:
            with suppress(OSError):
                draft.unlink()


def unwritable(place: PathLike, error: OSError) -> DotaMapError:
    """The error for output that cannot be written."""
    cause, remedy = error.strerror or error, 'Choose another place.'
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = 'Free some space, or choose another place.'
    elif error.errno in (errno.EEXIST, errno.ENOTDIR):
        cause = 'a file stands where a folder is needed'
    return DotaMapError(f'{place}: cannot be written ({cause}). {remedy}')


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of the files, or leave all as they were."""
    with replacing(*contents) as drafts:
        for draft, data in zip(drafts, contents.values()):
            draft.write_bytes(data)
