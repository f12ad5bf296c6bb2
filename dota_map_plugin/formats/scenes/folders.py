"""A data set as it is downloaded: `images/` and `labelTxt/`, and lists of its scenes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Collection, Sequence, Union

from ...errors import DotaMapError, did_you_mean, listing
from ...files import PathLike, Paths, existing_paths, files_in
from ..context import LABEL_PLACES
from ..images.reading import IMAGE_SUFFIXES
from ..text.utf8 import read_utf8

SceneList = Union[PathLike, Sequence[str]]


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


def images_beside(label_paths: Paths | None) -> list[Path]:
    """The `images/` folders that lie beside these labels, and hold images."""
    paths = existing_paths(label_paths) if label_paths else []
    found = (_child(path, 'images') or _child(path.parent, 'images') for path in paths)
    return [path for path in dict.fromkeys(found) if path and files_in(path, IMAGE_SUFFIXES)]


def read_scene_list(scenes: SceneList, known: Collection[str]) -> set[str]:
    """The `known` scenes that a list names: one a line, with or without folder and extension."""
    source, lines = 'scenes', scenes
    if isinstance(scenes, (str, os.PathLike)):
        source, lines = str(scenes), read_utf8(existing_paths(scenes)[0]).decode().splitlines()
    chosen = set()
    for number, line in enumerate(lines, 1):  # type: ignore[arg-type]
        text = str(line).strip(' \t,;"')
        if not text or (text.startswith('#') and text not in known):
            continue
        path = PureWindowsPath(text)  # It takes both kinds of slash.
        name = next((name for name in (text, path.name, path.stem) if name in known), None)
        if name is None:
            raise DotaMapError(
                f'{source}:{number}: there is no scene {text[:80]!r}.{did_you_mean(text, known)} '
                'Mend the line, or start it with # if it is a title.'
            )
        chosen.add(name)
    if not chosen:
        raise DotaMapError(f'{source} names no scene. List one scene a line.')
    return chosen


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
        others = [p for p in sorted(root.glob('*')) if p.name.lower().startswith(('label', 'ann'))]
        if others:
            raise DotaMapError(
                f'{root} has no labelTxt/ folder, but has {listing(others)}. '
                'Name the labels with ann_dir (--labels on the command line).'
            )
        if any(found.values()):
            raise DotaMapError(f'{root} has no labels, unlike the other roots. Run it by itself.')
    return [folder for folder in found.values() if folder]
