"""The files below a folder, and the usual places of a data set's images and labels."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from ...files import files_in
from ..archives import File
from ..context import LABEL_PLACES
from .names import IMAGE_SUFFIXES

# As DOTA, MMRotate's tiles and Ultralytics, Pascal VOC and HRSC2016 call them.
IMAGE_PLACES = ('images', 'jpegimages', 'allimages')
SCENE_LABEL_SUFFIXES = ('.txt', '.xml')
_PART_NAME = re.compile(r'part[ _-]?\d+', re.IGNORECASE)
_SPLIT_NAME = re.compile(
    r'(?<![a-z])(mini)?(train(ing|val)?|val(id|idation)?|test(ing)?|dev|eval)(set)?(?![a-z])'
    '|训练|验证|测试',
    re.IGNORECASE,
)


def files_below(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files of a folder and then of its subfolders, without hidden ones. Links are followed."""
    return [file for own in _folders(folder, frozenset()) for file in files_in(own, suffixes)]


def subfolders(folder: Path) -> list[Path]:
    """The folders directly in a folder, without hidden ones."""
    with os.scandir(folder) as entries:
        return sorted(folder / e.name for e in entries if e.name[0] != '.' and e.is_dir())


def is_split(name: str) -> bool:
    """Whether a folder's name is a split's.

    >>> [is_split(name) for name in ('train2017', 'test-dev', 'valid', 'valley', 'part1')]
    [True, True, True, False, False]
    """
    return bool(_SPLIT_NAME.search(name))


def split_folders(folder: Path, files: Sequence[File]) -> list[Path]:
    """The splits that these files below `folder` lie in. `folder` stands for those in none."""
    found = set()
    for parent in {file.parent for file in files}:
        parts = parent.relative_to(folder).parts
        depth = next((k for k, part in enumerate(parts, 1) if is_split(part)), 0)
        found.add(folder.joinpath(*parts[:depth]))
    return sorted(found)


def child(folder: Path, *names: str) -> Path | None:
    """The first of `names` that is in a folder, in any letter case."""
    children = {path.name.lower(): path for path in folder.glob('*')}
    return next((children[name] for name in names if name in children), None)


def part_images(root: Path) -> list[Path]:
    """The images of a split that was unpacked as it is downloaded: part1/images, part2/images."""
    parts = [folder for folder in subfolders(root) if _PART_NAME.fullmatch(folder.name)]
    return [child(part, *IMAGE_PLACES) or part for part in parts]


def outermost(folders: Iterable[Path]) -> list[Path]:
    """Each folder once, without those that lie in another."""
    unique = dict.fromkeys(folders)
    return [folder for folder in unique if not any(above in unique for above in folder.parents)]


def place_above(folder: Path, names: Sequence[str]) -> Path | None:
    """The nearest folder with one of `names`, from this one upwards."""
    above = (folder, *folder.parents, folder.absolute(), *folder.absolute().parents)
    return next((place for place in above if place.name.lower() in names), None)


def counterparts(folder: Path, own: Sequence[str], others: Sequence[str]) -> Iterator[Path]:
    """The same path with one of `others` for `own`: images/val for labels/val."""
    if place := place_above(folder, own):
        inner = folder.absolute().relative_to(place.absolute())
        for name in others:
            if (other := child(place.parent, name)) and (other / inner).exists():
                yield other / inner


def paired_images(label_folder: Path) -> Path | None:
    """The folder whose images are exactly the scenes of a folder of labels."""
    found = list(counterparts(label_folder, LABEL_PLACES, IMAGE_PLACES))
    if _labels_its_images(label_folder):
        found.append(label_folder)
    return next(filter(_holds_one_split, found), None)


def paired_labels(image_folder: Path) -> Path | None:
    """The labels of exactly the scenes of a folder of images."""
    found = next(counterparts(image_folder, IMAGE_PLACES, LABEL_PLACES), None)
    return found or (image_folder if _labels_its_images(image_folder) else None)


def usual_image_folder(labels: Path) -> Path | None:
    """The images of a split's root, or of a folder, zip or file of labels, if they can be told."""
    folder = next(path for path in (labels, *labels.parents) if path.is_dir())
    if paired := paired_images(folder):
        return paired
    found = [child(folder, *IMAGE_PLACES) or child(folder.absolute().parent, *IMAGE_PLACES)]
    if not subfolders(folder):
        found.insert(0, folder)  # As a COCO file among its images.
    return next((own for own in found if own and _holds_one_split(own)), None)


def _folders(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real not in above:  # A link may lead in a circle.
        yield folder
        for inner in subfolders(folder):
            yield from _folders(inner, above | {real})


def _labels_its_images(folder: Path) -> bool:
    """Labelling tools keep each label file beside its image."""
    if not folder.is_dir() or not (images := files_in(folder, IMAGE_SUFFIXES)):
        return False
    labelled = {file.stem for file in files_in(folder, SCENE_LABEL_SUFFIXES)}
    return any(image.stem in labelled for image in images)


def _holds_one_split(folder: Path) -> bool:
    return folder.is_dir() and len(split_folders(folder, files_below(folder, IMAGE_SUFFIXES))) == 1
