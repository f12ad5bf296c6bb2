"""A data set's splits. A folder is read with its subfolders, but two splits are never mixed."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Sequence

from ...errors import DotaMapError, listing
from ..archives import File
from ..context import LABEL_PLACES
from .files import first_row
from .names import IMAGE_SUFFIXES
from .places import (
    IMAGE_PLACES,
    SCENE_LABEL_SUFFIXES,
    child,
    files_below,
    is_split,
    paired_labels,
    split_folders,
    subfolders,
    usual_image_folder,
)

_SUFFIXES = (*IMAGE_SUFFIXES, *SCENE_LABEL_SUFFIXES, '.json')
_MOST_LISTED = 6


class SeveralSplits(DotaMapError):
    """A path holds more than one split."""


def refuse_several_splits(folder: Path, files: Sequence[File]) -> None:
    """Stop if these files below a folder or in a zip are of more than one split."""
    splits = split_folders(folder, files)
    if len(splits) > 1:
        named = [split for split in splits if split != folder]
        if not folder.is_dir():
            raise SeveralSplits(f'{folder} holds the splits {listing(named)}. Unpack it, name one.')
        raise several_splits(folder, named, _outside(named, files))


def several_splits(
    folder: Path, splits: Sequence[Path], outside: Sequence[File] = ()
) -> SeveralSplits:
    """The error that gives the options for each split."""
    lines = [f'{folder} holds several splits, which are never mixed. Name one:']
    for split in splits[:_MOST_LISTED]:
        labels = child(split, *LABEL_PLACES) or paired_labels(split) or split
        images = usual_image_folder(split)
        places = {'img_dir': images, 'ann_dir': labels}
        if not _holds_labels(labels):
            del places['ann_dir']
        options = ', '.join(f'{key}={_short(path)!r}' for key, path in places.items() if path)
        path = _short(labels if 'ann_dir' in places else split)
        options = options or f'data_root={path!r}'
        lines.append(f'  {shlex.quote(path)} on the command line, or in a config {options}')
    if outside:
        lines.append(f'To use {listing(outside, 3)}, move them into a split of their own.')
    return SeveralSplits('\n'.join(lines))


def splits_of(root: Path) -> dict[str, Path]:
    """A path for each split of a data set, by name, or nothing if `root` is itself a split.

    Splits lie as `images/train` and `labels/train`, or as `train/images` and `train/labels`.
    """
    if not root.is_dir():
        return {}
    is_place = root.name.lower() in (*IMAGE_PLACES, *LABEL_PLACES)
    places = [root] if is_place else [child(root, *IMAGE_PLACES), child(root, *LABEL_PLACES)]
    if not any(places):
        return _split_roots(root)
    splits: dict[str, Path] = {}
    outside: list[File] = []
    for place in (place for place in places if place and place.is_dir()):
        files = files_below(place, _SUFFIXES)
        named = [split for split in split_folders(place, files) if split != place]
        splits.update({split.relative_to(place).as_posix(): split for split in named})
        outside += _outside(named, files)
    if len(splits) > 1 and outside:
        raise several_splits(root, list(splits.values()), outside)
    return splits if len(splits) > 1 else {}


def _split_roots(root: Path) -> dict[str, Path]:
    found = {
        folder.name: folder
        for folder in subfolders(root)
        if child(folder, *IMAGE_PLACES, *LABEL_PLACES)
        or (is_split(folder.name) and files_below(folder, _SUFFIXES))
    }
    if len(found) < 2 or not any(map(is_split, found)):
        return {}
    return found


def _outside(splits: Sequence[Path], files: Sequence[File]) -> list[File]:
    """The images and labels that are in none of the splits. Lists and readmes are neither."""
    if not splits:
        return list(files)
    loose = {
        parent for parent in {file.parent for file in files}
        if not any(split == parent or split in parent.parents for split in splits)
    }  # fmt: skip
    return [
        file
        for file in files
        if file.parent in loose and (not file.name.lower().endswith('.txt') or first_row([file]))
    ]


def _holds_labels(path: Path) -> bool:
    return path.is_file() or bool(files_below(path, (*SCENE_LABEL_SUFFIXES, '.json')))


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path)
