"""Paths as users give them, and output that is either whole or absent."""

from __future__ import annotations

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
    """Yield a draft path for each of `paths`. They take their places only once all are written."""
    targets = [Path(path) for path in paths]
    drafts = [path.with_name(f'.{path.name[:48]}.{uuid.uuid4().hex[:12]}.part') for path in targets]
    try:
        for folder in {path.parent for path in targets}:
            folder.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft, target in zip(drafts, targets):
            draft.replace(target)
    except OSError as error:
        place = targets[0] if len(targets) == 1 else targets[0].parent
        raise DotaMapError(
            f'{place}: cannot be written ({error.strerror or error}). '
            'Free some space, or choose another place.'
        ) from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of the files, or leave all as they were."""
    with replacing(*contents) as drafts:
        for draft, data in zip(drafts, contents.values()):
            draft.write_bytes(data)
