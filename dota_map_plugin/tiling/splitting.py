"""Scenes into tile files, in MMRotate's layout: `images/` and `annfiles/`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Sequence

import numpy as np

from .. import limits
from ..compute import thread_count
from ..errors import DotaMapError
from ..files import PathLike, Paths
from ..formats.class_files import ClassSource
from ..formats.context import Context
from ..formats.images.encoding import jpeg_bytes, png_bytes
from ..formats.images.reading import image_size
from ..formats.labels.dota import write_dota_labels
from ..formats.reading import read_scene_labels
from ..formats.scenes.folders import find_scenes
from ..formats.scenes.lists import SceneList
from ..progress import progress_bar
from ..structures import Labels
from .manifest import ANNFILES, IMAGES, SplitFolder, key_of, locked
from .names import tile_name
from .tile_writer import TileJob, write_tiles
from .views import make_views
from .windows import Tiling, cut_labels

_CUT_FLAG = 2
_DECIMALS = 6  # Enough for any label, without the noise that subtracting leaves.


@dataclass(frozen=True)
class Split:
    """What a split holds, and what this run did to it.

    `written` tiles are new; the rest were there from an earlier run, of which `removed` files
    belong no more. `objects` is None without labels, and `lost_objects` of them are in no tile.
    """

    scenes: int
    tiles: int
    written: int
    removed: int
    objects: int | None
    lost_objects: int


def split(
    data_root: Paths | None,
    out_dir: PathLike,
    size: int | None = None,
    stride: int | None = None,
    keep: float | None = None,
    scales: float | Sequence[float] = 1.0,
    *,
    scenes: SceneList | None = None,
    img_dir: Paths | None = None,
    ann_dir: Paths | None = None,
    classes: ClassSource | None = None,
    format: str | None = None,
    jpeg: bool = False,
    workers: int | None = None,
) -> Split:
    """Cut scenes and their labels into tiles. Run again, it writes only what is missing or stale.

    The windows are `DOTASceneDataset`'s. `classes` and `format` are as in `read_labels`.
    """
    tiling, magnified = Tiling.of(size, stride, keep), [view.scale for view in make_views(scales)]
    workers = thread_count() if workers is None else workers
    if not isinstance(workers, Integral) or workers < 1:
        raise DotaMapError(f'workers must be a whole number from 1 up, not {workers!r}.')
    folders, root = find_scenes(data_root, img_dir, ann_dir, scenes), Path(out_dir).expanduser()
    sizes = {scene: image_size(path) for scene, path in folders.images.items()}
    windows = _windows(sizes, tiling, magnified)
    suffix, encode = ('.jpg', jpeg_bytes) if jpeg else ('.png', png_bytes)
    files = {tile: f'{IMAGES}/{tile}{suffix}' for tile in windows}

    labels = read_scene_labels(folders, classes, format) if folders.label_paths else None
    texts, lost = ({}, 0) if labels is None else _annfiles(labels, list(windows), tiling.keep)
    stamps = {scene: _stamp(path) for scene, path in folders.images.items()}
    keys = {
        files[tile]: key_of(ascii((files[tile], stamps[scene])).encode())
        for tile, (scene, *_) in windows.items()
    }
    keys.update({name: key_of(text) for name, text in texts.items()})
    description = {
        'settings': {
            'size': int(tiling.size),
            'stride': int(tiling.stride),
            'keep': float(tiling.keep),
            'scales': list(map(float, magnified)),
            'suffix': suffix,
        },
        'scenes': {
            scene: {'image': str(folders.images[scene].absolute()), 'size': own}
            for scene, own in sizes.items()
        },
    }

    with locked(root):
        folder = SplitFolder(root, keys, sizes)
        jobs: dict[Path, list[TileJob]] = {path: [] for path in folders.images.values()}
        for tile, (scene, x, y, side) in windows.items():
            if folder.lacks(files[tile]):
                bottom, target = min(y + side, sizes[scene][1]), folder.staged(files[tile])
                jobs[folders.images[scene]].append(TileJob(x, y, side, bottom, target))
        written = sum(map(len, jobs.values()))
        with progress_bar('Splitting', written) as advance:
            write_tiles(jobs, encode, workers, advance)
        folder.publish(description, texts)
    objects = None if labels is None else len(labels)
    return Split(len(sizes), len(windows), written, len(folder.stale - set(keys)), objects, lost)


def _windows(
    sizes: dict[str, tuple[int, int]], tiling: Tiling, scales: list[float]
) -> dict[str, tuple[str, int, int, int]]:
    """Each tile's scene, x, y and side."""
    windows = {}
    for scene, size in sizes.items():
        for scale in scales:
            for x, y, side in tiling.windows(*size, scale):
                windows[tile_name(scene, side, x, y)] = (scene, x, y, side)
        limits.check_limit('Tiles', len(windows), limits.TILES, 'Split the scenes in parts.')
    return windows


def _annfiles(labels: Labels, tiles: list[str], keep: float) -> tuple[dict[str, bytes], int]:
    """Each tile's label file, and the number of objects that are in none."""
    # Row numbers stand in for line numbers, to tell which objects the tiles hold.
    cut, inside = cut_labels(replace(labels, lines=np.arange(len(labels))), tiles)
    flags = np.where(inside < 1, _CUT_FLAG, cut.difficult).astype(np.uint8)
    kept = replace(cut, quads=cut.quads.round(_DECIMALS), difficult=flags).take(inside >= keep)
    files = write_dota_labels(kept, Path(ANNFILES), 'quad', Context()).files
    texts = {path.as_posix(): text for path, text in files.items()}
    return texts, len(labels) - len(np.unique(kept.lines))


def _stamp(path: Path) -> tuple[int, int, int]:
    """Copying can keep a file's size and modification time, but not its change time."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
