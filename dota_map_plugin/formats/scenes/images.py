"""The images behind a set of label or result files, and their sizes."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Sequence

from ...errors import DotaMapError, listing
from ...files import Paths, existing_paths
from ...structures.labels import ImageFacts
from ..context import Context
from .names import IMAGE_SUFFIXES, ONE_NAME
from .places import files_below, outermost, usual_image_folder
from .splits import refuse_several_splits

# Photos that other tools train on, and that must not go missing here without a word.
_UNREAD_SUFFIXES = ('.avif', '.dng', '.heic', '.heif', '.jp2', '.mpo', '.pfm', '.webp')


def find_images(folders: Paths) -> dict[str, Path]:
    """The image of each scene in one or several folders and their subfolders, sorted by name."""
    images: dict[str, Path] = {}
    for folder in existing_paths(folders):
        files = _image_files(folder) if folder.is_dir() else []
        if not files:
            raise DotaMapError(
                f'{folder} holds no PNG, JPEG, TIFF or BMP image. Name the folders that do.'
            )
        refuse_several_splits(folder, files)
        for path in files:
            first = images.setdefault(path.stem, path)
            if first != path and first.absolute() != path.absolute():
                raise DotaMapError(f'{path} and {first} are both the scene {path.stem}. {ONE_NAME}')
    return dict(sorted(images.items()))


def _image_files(folder: Path) -> list[Path]:
    every = files_below(folder, (*IMAGE_SUFFIXES, *_UNREAD_SUFFIXES))
    files = [file for file in every if file.suffix.lower() in IMAGE_SUFFIXES]
    scenes = {file.stem for file in files}
    if unread := [file for file in every if file.stem not in scenes]:
        raise DotaMapError(
            f'{listing(unread, 3)}: only PNG, JPEG, TIFF and BMP are read. Save a copy as one.'
        )
    return files


def usual_image_folders(labels: Iterable[object]) -> list[Path]:
    """The folders in which the images of these label files or folders usually are."""
    paths = (Path(str(path)) for path in set(labels) if path)
    found = map(usual_image_folder, sorted({p if p.is_dir() else p.parent for p in paths}))
    return outermost(folder.absolute() for folder in found if folder)


def images_for(label_files: Iterable[object], context: Context) -> dict[str, Path]:
    """Each scene's image: in `img_dir`, or else in the usual place for these label files."""
    folders = context.img_dir or usual_image_folders(label_files)
    return find_images(folders) if folders else {}


def measure(
    scenes: Sequence[str], images: dict[str, Path], context: Context
) -> dict[str, ImageFacts]:
    """The file name and size of each of `scenes` that has a readable image."""
    from ..images.reading import image_size  # It loads Pillow.

    facts = {}
    for scene in filter(images.__contains__, scenes):
        try:
            facts[scene] = ImageFacts(images[scene].name, *image_size(images[scene]))
        except DotaMapError:
            # A check lists unreadable images by itself.
            if context.faults is None:
                raise
    return facts
