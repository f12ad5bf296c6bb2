"""Each class's count and sizes, a weight for it, and how it fares under a tiling."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import limits
from ...geometry.boxes import areas, to_horizontal, untangle
from ...structures import Labels
from ...tiling.windows import Tiling

_LIGHTEST, _HEAVIEST = 0.25, 4.0


def class_figures(
    labels: Labels, image_sizes: np.ndarray, tiling: Tiling
) -> dict[str, dict[str, Any]]:
    """The figures of each class. None stands for n/a.

    A size is the square root of an object's area. A weight is the square root of the median
    class's count over this one's, held between 0.25 and 4.
    """
    sizes, cut = np.sqrt(areas(untangle(labels.quads))), never_whole(labels, image_sizes, tiling)
    counts = np.bincount(labels.class_ids, minlength=len(labels.classes))
    usual = np.median(counts[counts > 0]) if len(labels) else 0
    figures = {}
    for class_id, name in enumerate(labels.classes):
        rows = np.flatnonzero(labels.class_ids == class_id)
        measures: list[float | None] = [None] * 5
        if len(rows):
            weight = np.clip(np.sqrt(usual / len(rows)), _LIGHTEST, _HEAVIEST).round(2)
            spread = np.percentile(sizes[rows], [5, 50, 95]).round(1)
            measures = np.array([*spread, weight, cut[rows].mean()]).tolist()
        figures[name] = {
            'objects': len(rows),
            'difficult': int(np.count_nonzero(labels.difficult[rows])),
            'scenes': len(np.unique(labels.image_ids[rows])),
            **dict(zip(('size_p5', 'size_median', 'size_p95', 'weight', 'never_whole'), measures)),
        }
    return figures


def never_whole(labels: Labels, image_sizes: np.ndarray, tiling: Tiling) -> np.ndarray:
    """Whether every tile cuts an object's part of its image.

    A scene whose size is 0 is taken to end where its objects do.
    """
    hulls, cut = to_horizontal(labels.quads), np.zeros(len(labels), bool)
    for rows, size in zip(labels.rows_by_image(), image_sizes):
        if not len(rows):
            continue
        size = size if size.all() else np.ceil(hulls[rows, 2:].max(axis=0))
        size = size.clip(1, limits.IMAGE_SIDE)
        for axis, length in enumerate(size.astype(int).tolist()):
            # Windows form a grid, so an object fits one if it does so along each axis.
            starts = np.array([x for x, _, _ in tiling.windows(length, 1)])
            low, high = hulls[rows, axis::2].clip(0, length).T
            cut[rows] |= high > starts[np.searchsorted(starts, low, 'right') - 1] + tiling.size
    return cut
