"""Tile detections into whole-scene detections."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, Iterator, Mapping, Union

import numpy as np

from ..errors import DotaMapError, check_choice
from ..geometry.boxes import untangle
from ..geometry.suppression import suppress
from ..structures import Detections
from ..structures.classes import PerClass, check_per_class, per_class
from ..structures.detections import check_detections
from .fusion import fuse, sightings
from .names import Tiles, is_tile, locate

METHODS = ('nms', 'soft', 'fuse')
_ORIENTED_IOU = 0.1
# The hulls of slanted ships in a row overlap so much that 0.1 would wipe the row out.
_HORIZONTAL_IOU = 0.6
# A large run is merged in parts, which bounds the memory and keeps the time linear.
_ROWS_A_PART = 250_000

MergeLike = Union['Merge', str, Mapping[str, Any], None]


@dataclass(frozen=True)
class Merge:
    """How tiles are merged. Without `iou_thr`, the threshold follows the kind of box."""

    method: str = 'nms'
    iou_thr: PerClass | None = None

    def __post_init__(self) -> None:
        check_choice('The merge method', self.method, METHODS)
        if self.iou_thr is not None:
            object.__setattr__(self, 'iou_thr', check_per_class('The merge IoU', self.iou_thr))

    def updated(self, change: MergeLike) -> Merge:
        """These settings under those that `change` gives: a method's name, a dict or a Merge."""
        if isinstance(change, Merge):
            return change
        if change is None or isinstance(change, str):
            change = {'method': change}
        if not isinstance(change, Mapping):
            raise DotaMapError(
                f"merge cannot be {change!r}. Write dict(method='nms', iou_thr=0.1)."
            )
        for key in change:
            check_choice('A key of merge', key, asdict(self))
        return replace(self, **{key: value for key, value in change.items() if value is not None})

    def spelled_out(self, oriented: bool) -> Merge:
        """The same settings, with the default threshold filled in."""
        default = _ORIENTED_IOU if oriented else _HORIZONTAL_IOU
        if isinstance(self.iou_thr, Mapping):
            return replace(self, iou_thr={'default': default, **self.iou_thr})
        return replace(self, iou_thr=default if self.iou_thr is None else self.iou_thr)

    def thresholds(self, classes: tuple[str, ...], oriented: bool) -> np.ndarray:
        """The IoU threshold of each class."""
        return per_class('The merge IoU', self.spelled_out(oriented).iou_thr or 0.0, classes, 0.0)


def merge(
    detections: Detections,
    method: MergeLike = None,
    iou_thr: PerClass | None = None,
    score_thr: PerClass | None = None,
) -> Detections:
    """Map tile detections into their scenes, and leave one box for each object.

    `method` is 'nms', 'soft' (linear Soft-NMS) or 'fuse' (seam-aware fusion). `iou_thr` and
    `score_thr` are one threshold, or a dict by class. Those not given are a saved run's own.

    >>> tiles = ['P1__1024__0___0', 'P1__1024__824___0']
    >>> boxes = [[900, 50, 40, 20, 0], [76, 50, 40, 20, 0]]
    >>> merge(Detections.from_arrays(boxes, ['ship', 'ship'], tiles, [0.9, 0.8]))
    Detections(1 boxes, 1 images, 1 classes)
    """
    check_detections(detections)
    saved = detections.run.get('scoring', {}).get('merge')
    settings = Merge().updated(None if saved == 'none' else saved)
    merged = merge_tiles(detections, settings.updated(method).updated({'iou_thr': iou_thr}))
    return _above(merged, score_thr)


def whole_scenes(
    detections: Detections,
    method: MergeLike = None,
    iou_thr: PerClass | None = None,
    score_thr: PerClass | None = None,
) -> Detections:
    """`merge` for tile detections. Those of whole scenes are not suppressed again."""
    check_detections(detections)
    if any(map(is_tile, detections.images)):
        return merge(detections, method, iou_thr, score_thr)
    return _above(detections, score_thr)


def merge_tiles(detections: Detections, settings: Merge) -> Detections:
    """Merge by exactly these settings."""
    thresholds = settings.thresholds(detections.classes, detections.oriented)
    tiles = locate(detections.images)
    seen = sightings(detections, tiles) if settings.method == 'fuse' else None

    def merge_part(rows: np.ndarray) -> Detections:
        placed = in_scenes(detections.take(rows), tiles)
        if seen is not None:
            return fuse(placed, seen.take(rows), thresholds[placed.class_ids])
        kept, scores = suppress(
            placed.quads,
            placed.scores,
            placed.groups(),
            thresholds[placed.class_ids],
            soft=settings.method == 'soft',
        )
        return replace(placed.take(kept), scores=scores)

    if len(detections) <= _ROWS_A_PART:
        return merge_part(np.ones(len(detections), bool))
    return _joined(map(merge_part, _parts(tiles.scene_ids[detections.image_ids])), len(detections))


def in_scenes(detections: Detections, tiles: Tiles) -> Detections:
    """The same rows in the pixels of their scenes, with nothing removed."""
    quads = np.tile(tiles.offsets, 4).take(detections.image_ids, axis=0)
    quads += detections.quads
    if (tiles.rates != 1).any():
        quads /= tiles.rates[detections.image_ids, None]
    return replace(
        detections,
        quads=untangle(quads),
        image_ids=tiles.scene_ids[detections.image_ids],
        images=tiles.scenes,
        views=(),
    )


def _above(detections: Detections, score_thr: PerClass | None) -> Detections:
    saved = detections.run.get('scoring', {}).get('score_thr')
    return detections.above(saved if score_thr is None else score_thr)


def _parts(scene_ids: np.ndarray) -> list[np.ndarray]:
    """The rows in parts of whole scenes."""
    ends = np.cumsum(np.bincount(scene_ids))
    cuts = ends[np.searchsorted(ends, np.arange(_ROWS_A_PART, len(scene_ids), _ROWS_A_PART))]
    return np.split(np.argsort(scene_ids, kind='stable'), np.unique(cuts))


def _joined(parts: Iterator[Detections], most_rows: int) -> Detections:
    """One set from parts that are made one at a time. Room that stays unused costs no memory."""
    first, count = next(parts), 0
    columns = {name: getattr(first, name) for name in first.ROW_FIELDS}
    columns = {k: np.empty((most_rows, *v.shape[1:]), v.dtype) for k, v in columns.items()}
    for part in chain([first], parts):
        for name, column in columns.items():
            column[count : count + len(part)] = getattr(part, name)
        count += len(part)
    return replace(first, **{name: column[:count] for name, column in columns.items()})
