"""A data set as it is downloaded: `images/` and `labelTxt/`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ...errors import DotaMapError, listing
from ...files import Paths, existing_paths
from ..context import LABEL_PLACES
from .images import find_images
from .lists import SceneList, read_scene_list
from .places import (
    IMAGE_PLACES,
    child,
    outermost,
    paired_labels,
    part_images,
    place_above,
    usual_image_folder,
)
from .splits import several_splits, splits_of


@dataclass(frozen=True)
class SceneFolders:
    """Each scene's image, sorted by name, and where the labels lie. A test set has no labels.

    With `listed`, the scenes were chosen by a list.
    """

    images: dict[str, Path]
    label_paths: list[Path]
    listed: bool = False

    @property
    def image_folders(self) -> list[Path]:
        """The folders that hold the images."""
        return outermost(path.parent for path in self.images.values())


def find_scenes(
    data_root: Paths | None = None,
    img_dir: Paths | None = None,
    ann_dir: Paths | None = None,
    scenes: SceneList | None = None,
) -> SceneFolders:
    """Find the scenes of one or several splits.

    `img_dir` and `ann_dir` name folders that lie elsewhere than `images/` and `labelTxt/` under
    `data_root`. Either finds the other in its usual place. `scenes`, a list file or names, chooses
    some of the scenes.
    """
    roots = existing_paths(data_root) if data_root else []
    if not (roots or img_dir or ann_dir):
        raise DotaMapError("Say where the scenes are, as in data_root='data/DOTA/val'.")
    label_paths = _named(ann_dir, roots) if ann_dir else []
    if img_dir:
        image_folders = _named(img_dir, roots)
    else:
        image_folders = [
            own for root in roots or label_paths for own in _images_of(root, label_paths)
        ]
    images = find_images(image_folders)
    if scenes is not None:
        images = {name: images[name] for name in sorted(read_scene_list(scenes, images))}
    return SceneFolders(images, label_paths or _labels_for(image_folders, roots), bool(scenes))


def label_like(root: Path) -> list[Path]:
    """What lies under a root with a name that suggests labels."""
    return [p for p in sorted(root.glob('*')) if p.name.lower().startswith(('label', 'ann'))]


def _named(paths: Paths, roots: list[Path]) -> list[Path]:
    """A relative path is looked for under the roots first, as MMEngine's datasets do."""
    found = []
    for path in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
        found += [root / path for root in roots if (root / path).exists()] or existing_paths(path)
    return list(dict.fromkeys(found))


def _images_of(root: Path, label_paths: list[Path]) -> list[Path]:
    """A root's images. Of a root with several splits, the named labels choose."""
    if splits := splits_of(root):
        chosen = [usual_image_folder(path) for path in label_paths if _within(path, [root])]
        if not chosen or not all(chosen):
            raise several_splits(root, list(splits.values()))
        return [folder for folder in chosen if folder]
    folder = child(root, *IMAGE_PLACES)
    if folder is None and (root in label_paths or _is_half(root)):
        folder = usual_image_folder(root) or (root if _is_half(root, IMAGE_PLACES) else None)
    parts = [] if folder or not root.is_dir() else part_images(root)
    if parts:
        return parts
    if folder is None:
        raise DotaMapError(
            f'{root} has no images/ folder. Name one split, such as DOTA/val, or the images with '
            'img_dir (--images on the command line).'
        )
    return [folder]


def _is_half(path: Path, places: tuple[str, ...] = (*IMAGE_PLACES, *LABEL_PLACES)) -> bool:
    """Whether a path is a split's images or its labels, or both in one folder, and not its root."""
    names = {path.absolute().name.lower(), path.absolute().parent.name.lower()}
    return not names.isdisjoint(places) or paired_labels(path) == path


def _within(path: Path, roots: list[Path]) -> bool:
    return any(root.absolute() in path.absolute().parents for root in roots)


def _labels_for(image_folders: list[Path], roots: list[Path]) -> list[Path]:
    """A root's labels. Where it has several splits or none is given, those of each image folder."""
    found: dict[Path, Path | None] = {}
    for root in roots:
        if _is_half(root) and not child(root, *IMAGE_PLACES, *LABEL_PLACES):
            found[root] = _labels_of_images(root, None) if _is_half(root, IMAGE_PLACES) else root
        elif own := [folder for folder in image_folders if _within(folder, [root])]:
            found.update({folder: _labels_of_images(folder, root) for folder in own})
        else:
            found[root] = _labels_of(root)
    if not roots:
        found = {folder: _labels_of_images(folder, None) for folder in image_folders}
    bare = [place for place, labels in found.items() if labels is None]
    if bare and any(found.values()):
        raise DotaMapError(f'{bare[0]} has no labels, unlike the others. Run it by itself.')
    return list(dict.fromkeys(labels for labels in found.values() if labels))


def _labels_of_images(folder: Path, root: Path | None) -> Path | None:
    """Those paired with the folder, or else those beside it or in its root."""
    if paired := paired_labels(folder):
        return paired
    place = place_above(folder, IMAGE_PLACES) if _is_half(folder, IMAGE_PLACES) else None
    for own in filter(None, (place and place.parent, root)):
        # Beside labelled splits, only a test set may lack labels. The reader names the others.
        if labels := _labels_of(own):
            return None if 'test' in folder.name.lower() and splits_of(own) else labels
    return None


def _labels_of(root: Path) -> Path | None:
    labels = child(root, *LABEL_PLACES)
    if labels is None and (others := label_like(root)):
        raise DotaMapError(
            f'{root} has no labelTxt/ folder, but has {listing(others)}. '
            'Name the labels with ann_dir (--labels on the command line).'
        )
    return labels
