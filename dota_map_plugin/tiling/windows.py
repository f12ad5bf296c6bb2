"""Where a scene is cut, and which objects each window holds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Sequence

import numpy as np

from .. import limits
from ..errors import DotaMapError, check_fraction
from ..geometry.boxes import areas, to_horizontal, to_quads, untangle
from ..geometry.overlap import pair_ious
from ..geometry.search import build_index, map_pairs
from ..structures import Labels
from .names import SMALLEST_SIZE, locate, tile_name

PADDING_BGR = (104, 116, 124)
DEFAULT_SIZE, DEFAULT_STRIDE, DEFAULT_KEEP = 1024, 824, 0.7


@dataclass(frozen=True)
class Tiling:
    """Square tiles of `size` pixels, `stride` apart. An object stays if `keep` of it is inside."""

    size: int = DEFAULT_SIZE
    stride: int = DEFAULT_STRIDE
    keep: float = DEFAULT_KEEP

    def __post_init__(self) -> None:
        self.side(1)
        if not isinstance(self.stride, Integral) or not 0 < self.stride <= self.size:
            raise DotaMapError(
                f'stride must be a whole number from 1 to the size, {self.size}, so that tiles '
                f'leave no gap. It is {self.stride!r}.'
            )
        check_fraction('keep', self.keep)

    @classmethod
    def of(
        cls, size: int | None = None, stride: int | None = None, keep: float | None = None
    ) -> Tiling:
        """Defaults filled in. Tiles overlap by 200/1024 of their size."""
        size = DEFAULT_SIZE if size is None else size
        if stride is None and isinstance(size, Integral):
            stride = round(size * DEFAULT_STRIDE / DEFAULT_SIZE)
        return cls(size, stride, DEFAULT_KEEP if keep is None else keep)  # type: ignore[arg-type]

    def side(self, scale: float) -> int:
        """The side, in the scene's pixels, of a window that is magnified by `scale`."""
        if not isinstance(self.size, Integral) or not isinstance(scale, Real) or not scale > 0:
            raise DotaMapError(
                f'size must be a whole number and a scale above 0, not {self.size!r} and {scale!r}.'
            )
        if not SMALLEST_SIZE <= self.size / scale <= limits.IMAGE_SIDE:
            raise DotaMapError(
                f'Size {self.size} at scale {scale} is a window of {self.size / scale:.0f} px, '
                f'outside {SMALLEST_SIZE} to {limits.IMAGE_SIDE:,}. A scale magnifies the scene: '
                'for inputs of 800, 1024 and 1200 px, the scales are 0.78, 1 and 1.17.'
            )
        return int(self.size / scale)

    def windows(self, width: int, height: int, scale: float = 1.0) -> list[tuple[int, int, int]]:
        """Each window's x, y and side. The last of a row moves back to end at the scene's edge.

        >>> Tiling().windows(2000, 500)
        [(0, 0, 1024), (824, 0, 1024), (976, 0, 1024)]
        """
        side = self.side(scale)
        step = max(side - int((self.size - self.stride) / scale), 1)
        xs, ys = ([*range(0, end - side, step), max(end - side, 0)] for end in (width, height))
        limits.check_limit('Tiles of a scene', len(xs) * len(ys), limits.TILES, 'Raise the stride.')
        return [(x, y, side) for x in xs for y in ys]

    def tile_names(self, scene: str, width: int, height: int, scale: float = 1.0) -> list[str]:
        """The names of a scene's windows."""
        return [tile_name(scene, side, x, y) for x, y, side in self.windows(width, height, scale)]


def crop(pixels: np.ndarray, x: int, y: int, side: int, padding: Sequence[int]) -> np.ndarray:
    """A copy of one window of an image, padded where it reaches past the edge."""
    part = pixels[y : y + side, x : x + side]
    window = np.empty((side, side, 3), np.uint8)
    if part.shape != window.shape:
        window[:] = np.tile(np.array(padding, np.uint8), (side, 1))
    window[: part.shape[0], : part.shape[1]] = part
    return window


def cut_labels(labels: Labels, tile_names: Sequence[str]) -> tuple[Labels, np.ndarray]:
    """The labels of the named tiles, and the share of each object that is inside its tile.

    Every object that reaches into a tile is listed: whole and shifted, never clipped.
    """
    tiles = locate(tile_names)
    places = {name: place for place, name in enumerate(labels.images)}
    scene_ids = np.array([places[scene] for scene in tiles.scenes], np.int64)[tiles.scene_ids]
    windows = np.hstack([tiles.offsets, tiles.offsets + tiles.sizes[:, None]])
    quads, hulls = untangle(labels.quads), to_horizontal(labels.quads)
    index = build_index(hulls, labels.image_ids.astype(np.int64))
    pairs = np.hstack(map_pairs(lambda *pairs: np.stack(pairs), windows, scene_ids, index))
    tile_ids, rows = np.ascontiguousarray(pairs[:, np.lexsort(pairs[::-1])])

    ious = pair_ious(quads, to_quads(windows), rows, tile_ids)
    own_areas = areas(quads)[rows]
    shared = ious / (1 + ious) * (own_areas + tiles.sizes[tile_ids] ** 2)
    inside = (shared / np.maximum(own_areas, 1e-12)).round(7)
    cut = replace(
        labels.take(rows),
        quads=quads[rows] - np.tile(tiles.offsets, 4)[tile_ids],
        image_ids=tile_ids.astype(np.int32),
        images=tuple(tile_names),
        files=tuple(labels.files[i] for i in scene_ids) if labels.files else (),
    )
    return cut.take(inside > 0), inside[inside > 0]
