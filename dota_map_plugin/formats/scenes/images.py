"""The images behind a set of label or result files, and their sizes."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Sequence

from ...errors import DotaMapError, listing
from ...files import Paths, existing_paths, files_in
from ...structures.labels import ImageFacts
from ..context import Context
from .names import IMAGE_SUFFIXES

# Where DOTA, MMRotate's tiles, Ultralytics, Pascal VOC and HRSC2016 keep a label folder's images.
_IMAGE_FOLDERS = {
    'labeltxt': ('images',),
    'annfiles': ('images',),
    'labels': ('images',),
    'annotations': ('JPEGImages', 'AllImages', 'images'),
}


def find_images(folders: Paths) -> dict[str, Path]:
    """The image of each scene in one or several folders, sorted by name."""
    images: dict[str, Path] = {}
    for folder in existing_paths(folders):
        files = files_in(folder, IMAGE_SUFFIXES) if folder.is_dir() else []
        if not files:
            inner = sorted(path for path in folder.glob('*') if path.is_dir())
            hint = f', such as {listing(inner, 3)}' if inner else ''
            raise DotaMapError(
                f'{folder} holds no PNG, JPEG, TIFF or BMP image. Name the folders that do{hint}.'
            )
        for path in files:
            if images.setdefault(path.stem, path) != path:
                raise DotaMapError(
                    f'{path} and {images[path.stem]} are both the scene {path.stem}. Rename one.'
                )
    return dict(sorted(images.items()))


def usual_image_folder(label_folder: Path) -> Path | None:
    """The folder of images that goes with `labelTxt/`, `labels/val/` and their like.

    Labelling tools also keep labels and images in one folder.
    """
    folder = label_folder.absolute()
    for top in (folder, folder.parent):
        for name in _IMAGE_FOLDERS.get(top.name.lower(), ()):
            found = top.with_name(name) / folder.relative_to(top)
            if found.is_dir() and files_in(found, IMAGE_SUFFIXES):
                return found
    return folder if folder.is_dir() and files_in(folder, IMAGE_SUFFIXES) else None


def images_for(label_files: Iterable[object], context: Context) -> dict[str, Path]:
    """Each scene's image: in `img_dir`, or else in the usual place for these label files."""
    if context.img_dir:
        return find_images(context.img_dir)
    parents = sorted({Path(str(file)).parent for file in label_files if file})
    folders = [folder for folder in map(usual_image_folder, parents) if folder]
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
