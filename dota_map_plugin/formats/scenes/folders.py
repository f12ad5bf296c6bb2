"""A data set as it is downloaded: `images/` and `labelTxt/`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ...errors import DotaMapError, listing
from ...files import Paths, existing_paths, files_in
from ..context import LABEL_PLACES
from .images import find_images
from .lists import SceneList, read_scene_list
from .names import IMAGE_SUFFIXES


@dataclass(frozen=True)
class SceneFolders:
    """Each scene's image, sorted by name, and where the labels lie. A test set has no labels."""

    images: dict[str, Path]
    label_paths: list[Path]

    @property
    def image_folders(self) -> list[Path]:
        """The folders that hold the images."""
        return list(dict.fromkeys(path.parent for path in self.images.values()))


def find_scenes(
    data_root: Paths | None = None,
    img_dir: Paths | None = None,
    ann_dir: Paths | None = None,
    scenes: SceneList | None = None,
) -> SceneFolders:
    """Find the scenes of one or several splits.

    `img_dir` and `ann_dir` name folders that lie elsewhere than `images/` and `labelTxt/` under
    `data_root`. `scenes`, a list file or names, chooses some of them.
    """
    roots = existing_paths(data_root) if data_root else []
    if not roots and not img_dir:
        raise DotaMapError("Say where the scenes are, as in data_root='data/DOTA/val'.")
    image_folders = _named(img_dir, roots) if img_dir else [_images_of(root) for root in roots]
    images = find_images(image_folders)
    if scenes is not None:
        images = {name: images[name] for name in sorted(read_scene_list(scenes, images))}
    return SceneFolders(images, _named(ann_dir, roots) if ann_dir else _labels_of(roots))


def images_beside(label_paths: Paths | None) -> list[Path]:
    """The `images/` folders that lie beside these labels, and hold images."""
    paths = existing_paths(label_paths) if label_paths else []
    found = (_child(path, 'images') or _child(path.parent, 'images') for path in paths)
    return [path for path in dict.fromkeys(found) if path and files_in(path, IMAGE_SUFFIXES)]


def label_like(root: Path) -> list[Path]:
    """What lies under a root with a name that suggests labels."""
    return [p for p in sorted(root.glob('*')) if p.name.lower().startswith(('label', 'ann'))]


def _named(paths: Paths, roots: list[Path]) -> list[Path]:
    """A relative path is looked for under the roots first, as MMEngine's datasets do."""
    found = []
    for path in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
        found += [root / path for root in roots if (root / path).exists()] or existing_paths(path)
    return list(dict.fromkeys(found))


def _child(root: Path, *names: str) -> Path | None:
    children = {path.name.lower(): path for path in root.glob('*')}
    return next((children[name] for name in names if name in children), None)


def _images_of(root: Path) -> Path:
    folder = _child(root, 'images')
    if folder is None:
        raise DotaMapError(
            f'{root} has no images/ folder. Name one split, such as DOTA/val, or set img_dir.'
        )
    return folder


def _labels_of(roots: list[Path]) -> list[Path]:
    found = {root: _child(root, *LABEL_PLACES) for root in roots}
    for root in (root for root, folder in found.items() if folder is None):
        if others := label_like(root):
            raise DotaMapError(
                f'{root} has no labelTxt/ folder, but has {listing(others)}. '
                'Name the labels with ann_dir (--labels on the command line).'
            )
        if any(found.values()):
            raise DotaMapError(f'{root} has no labels, unlike the other roots. Run it by itself.')
    return [folder for folder in found.values() if folder]
