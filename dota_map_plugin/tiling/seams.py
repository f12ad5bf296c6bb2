"""Seams: the edges of a tile that lie inside its scene, and so may cut an object."""

from __future__ import annotations

import numpy as np

from ..geometry.boxes import to_horizontal
from ..structures import Detections
from .names import Tiles

# A detector puts the edge of a cut object within a few pixels of the tile's: this share of its
# side is 4 px in 1024, half of the finest stride in common use.
_MARGIN = 1 / 256


def grid_ids(tiles: Tiles, views: tuple[str, ...] = ()) -> np.ndarray:
    """Number the grids: the sets of tiles of one scene, one size or rate, and one view."""
    view_ids = np.unique(views or [''] * len(tiles.sizes), return_inverse=True)[1]
    keys = np.column_stack([tiles.scene_ids, tiles.sizes, tiles.rates, view_ids])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def touches_seam(detections: Detections, tiles: Tiles) -> np.ndarray:
    """Which of the unmerged `detections` reach a seam of their tile.

    An edge is a seam where another tile of the grid lies beyond it.
    """
    grids = grid_ids(tiles)
    last_offsets = np.zeros((len(grids), 2))
    np.maximum.at(last_offsets, grids, tiles.offsets)
    hulls = to_horizontal(detections.quads)
    sizes = tiles.sizes[:, None]
    if not sizes.all():
        # The devkit's names give no size. Centres lie inside their tile, and fill it.
        centres = (hulls[:, :2] + hulls[:, 2:])[tiles.sizes[detections.image_ids] == 0] / 2
        sizes = np.where(sizes, sizes, centres.max(initial=0))
    near = np.where(tiles.offsets > 0, sizes * _MARGIN, -np.inf)
    far = np.where(tiles.offsets < last_offsets[grids], sizes * (1 - _MARGIN), np.inf)
    images = detections.image_ids
    return ((hulls[:, :2] <= near[images]) | (hulls[:, 2:] >= far[images])).any(axis=1)
