"""Pictures for a label check: a few whole scenes, and a crop of each finding."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from ...analysis.audit.data import Checked
from ...analysis.audit.findings import shared_among_files
from ...compute import in_threads
from ...errors import DotaMapError
from ...files import PathLike, files_in, write_files
from ...formats.images.encoding import jpeg_bytes
from ...formats.images.reading import image_size
from ...formats.scenes.names import safe_file_name
from ...geometry.boxes import to_horizontal
from ...progress import progress_bar
from ...structures import Labels
from .cuts import Window, cut_windows
from .drawing import DETECTION_COLOUR, LABEL_COLOUR, draw_caption, draw_quads

SCENES, MOST_CROPS = 6, 500
_SCENE_SIDE, _CROP_SIDE = 2048, 512
_NARROWEST_CROP = 128
_CAPTIONS_A_CLASS = 3
_OUR_PICTURE = re.compile(r'(scene|finding-\d{3})-.*\.check\.jpg')


def draw_audit(checked: Checked, folder: PathLike) -> tuple[int, int]:
    """Write the pictures in place of an earlier check's. Returns how many scenes and findings."""
    audit, labels, images = checked
    folder = Path(folder).expanduser()
    read = {path.resolve() for path in {own.parent for own in images.values()}}
    if read & {folder.resolve(), *folder.resolve().parents}:
        raise DotaMapError(f"{folder} is among the data set's images. Draw into another folder.")
    # For each scene, the name of each picture and the quad to look at, if there is one.
    wanted: dict[str, dict[str, tuple[float, ...]]] = defaultdict(dict)
    scenes = _telling_scenes(labels, images)
    for scene in scenes:
        wanted[scene][f'scene-{scene}'] = ()
    shown = [finding for finding in audit.findings if finding.scene in images]
    shown = shared_among_files(shown, MOST_CROPS, MOST_CROPS)
    for number, finding in enumerate(shown, 1):
        name = f'finding-{number:03}-{finding.kind}-{finding.scene}-line{finding.line}'
        wanted[finding.scene][name.replace(' ', '-')] = finding.quad
    rows = dict(zip(labels.images, labels.rows_by_image()))

    def draw(scene: str) -> list[Path]:
        own, quads = labels.take(rows[scene]), list(wanted[scene].values())
        windows = [_window(own, quad, image_size(images[scene])) for quad in quads]
        names = (safe_file_name(name.replace('/', '-'))[:200] for name in wanted[scene])
        paths = [folder / f'{name}.check.jpg' for name in names]
        cuts = cut_windows(images[scene], windows)
        for path, cut, window, quad in zip(paths, cuts, windows, quads):
            write_files({path: jpeg_bytes(np.asarray(_drawn(own, cut, window, quad)))})
        advance(1)
        return paths

    with progress_bar('Drawing', len(wanted)) as advance:
        written = {path for paths in in_threads(draw, wanted) for path in paths}
    for path in files_in(folder, ('.jpg',)) if folder.is_dir() else []:
        if _OUR_PICTURE.fullmatch(path.name) and path not in written:
            path.unlink()
    return len(scenes), len(shown)


def _telling_scenes(labels: Labels, images: dict[str, Path]) -> list[str]:
    """Scenes that together show as many classes as they can, so that a wrong order stands out."""
    has = np.zeros((len(labels.images), len(labels.classes)), bool)
    has[labels.image_ids, labels.class_ids] = True
    has[[scene not in images for scene in labels.images]] = False
    unseen = np.ones(len(labels.classes), bool)
    chosen: list[str] = []
    while len(chosen) < SCENES and has.any():
        best = int(((has & unseen).sum(axis=1) + has.any(axis=1)).argmax())
        chosen.append(labels.images[best])
        unseen &= ~has[best]
        has[best] = False
    return chosen


def _window(labels: Labels, quad: tuple[float, ...], size: tuple[int, int]) -> Window:
    """Around `quad`, or else the whole image and the labels that lie somewhat outside it."""
    if quad:
        low, high = to_horizontal([quad]).reshape(2, 2)
        centre, half = (low + high) / 2, max(*(high - low), _NARROWEST_CROP / 2)
        return Window.around([*(centre - half), *(centre + half)], _CROP_SIDE)
    points = np.vstack([labels.quads.reshape(-1, 2), (0, 0), size])
    points = points.clip(-max(size), 3 * max(size))
    return Window.around([*points.min(axis=0), *points.max(axis=0)], _SCENE_SIDE)


def _drawn(
    labels: Labels, cut: Image.Image, window: Window, quad: tuple[float, ...]
) -> Image.Image:
    """Small cuts are magnified first, so that lines do not hide their objects."""
    zoom = max((_CROP_SIDE if quad else _SCENE_SIDE // 2) // max(cut.size), 1)
    picture = cut.resize((cut.width * zoom, cut.height * zoom))

    def placed(quads: np.ndarray) -> np.ndarray:
        quads = (quads - np.tile([window.left, window.top], 4)) * (zoom / window.shrink)
        # Pillow would walk the whole length of a line that ends far outside.
        return quads.clip(-8 * _SCENE_SIDE, 8 * _SCENE_SIDE)

    quads = placed(labels.quads)
    hulls = to_horizontal(quads)
    in_view = (hulls[:, 2:] >= 0).all(axis=1) & (hulls[:, :2] <= picture.size).all(axis=1)
    draw_quads(picture, quads[in_view], LABEL_COLOUR, mark_first_corner=True)
    for class_id in np.unique(labels.class_ids[in_view]).tolist():
        for own in quads[in_view & (labels.class_ids == class_id)][:_CAPTIONS_A_CLASS]:
            draw_caption(picture, own, labels.classes[class_id], LABEL_COLOUR)
    if quad:
        draw_quads(picture, placed(np.array([quad])), DETECTION_COLOUR, mark_first_corner=True)
    return picture
