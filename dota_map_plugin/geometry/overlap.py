"""Exact overlap of quads, concave and degenerate ones too.

The area that two simple polygons share is half the signed sum, over all pairs of their sides,
of the area between the two sides. That sum needs no clipped polygon and has no special cases:
it is continuous in the corners, so touching and parallel sides are as safe as any others.
"""

from __future__ import annotations

from functools import partial
from typing import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..compute import greater, inlined, kernel, lesser
from ..errors import DotaMapError, check_choice
from .boxes import corners, signed_area, to_horizontal, to_quads, untangle
from .search import build_index, map_pairs

# A sum this small beside its terms is rounding: the quads are apart.
_ROUNDING = 1e-14
# A side narrower than this is upright, and has no area under it.
_UPRIGHT = 1e-100


def iou(a: ArrayLike, b: ArrayLike, device: str = 'cpu') -> np.ndarray:
    """The (N, M) float64 IoU of each of N boxes with each of M.

    Either side may be (N, 8) quads, (N, 5) `cx cy w h radians` or (N, 4) `xmin ymin xmax ymax`.
    A box without area has IoU 0 with everything. `device` is 'cpu' or 'cuda'.

    >>> iou([[0, 0, 20, 10]], [[15, 5, 20, 10, 0], [90, 90, 5, 5, 1]]).tolist()
    [[0.6, 0.0]]
    """
    first, second = (untangle(to_quads(boxes)) for boxes in (a, b))
    if not (in_range(first).all() and in_range(second).all()):
        raise DotaMapError('A box holds a NaN, an infinity or a coordinate past 1e9. Remove it.')
    cells = len(first) * len(second)
    limits.check_limit('IoU matrix cells', cells, limits.MATRIX_CELLS, 'Ask for it in parts.')
    ious = pair_iou_function(first, second, device)
    if device == 'cuda':
        return ious.all().reshape(len(first), len(second))  # type: ignore[attr-defined]
    matrix = np.zeros(cells)

    def fill(rows: np.ndarray, columns: np.ndarray) -> None:
        matrix[rows * len(second) + columns] = ious(rows, columns)

    index = build_index(to_horizontal(second), np.zeros(len(second), np.int64))
    map_pairs(fill, to_horizontal(first), np.zeros(len(first), np.int64), index)
    return matrix.reshape(len(first), len(second))


def check_device(device: str) -> None:
    """Refuse a device that cannot be used here."""
    check_choice('device', device, ('cpu', 'cuda'))
    if device == 'cpu':
        return
    try:
        from numba import cuda

        cause = None if cuda.is_available() else 'numba finds no GPU, driver or CUDA toolkit'
    except ImportError as error:
        cause = str(error)
    if cause:
        raise DotaMapError(
            f"The device 'cuda' cannot be used: {cause}. Use 'cpu', or on a machine with an "
            "NVIDIA GPU run: pip install 'numba-cuda[cu12]'"
        )


def pair_iou_function(
    a: np.ndarray, b: np.ndarray, device: str
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """`pair_ious` of `a` and `b`, on a device. Nothing else differs between CPU and GPU."""
    check_device(device)
    if device == 'cpu':
        return partial(pair_ious, a, b)
    from .cuda import CudaPairs

    return CudaPairs(a, b)


def in_range(quads: np.ndarray) -> np.ndarray:
    """Which quads have finite corners within the limit."""
    return np.all((quads >= -limits.COORDINATE) & (quads <= limits.COORDINATE), axis=1)


def pair_ious(a: np.ndarray, b: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The IoU of the untangled quads `a[rows]` and `b[columns]`, pair by pair."""
    ious = np.empty(len(rows))
    fill_ious(a, b, rows, columns, len(rows), ious, batch_space())
    return ious


def hull_ious(
    a: np.ndarray, b: np.ndarray, rows: np.ndarray, columns: np.ndarray, extra: float = 0.0
) -> np.ndarray:
    """The same for horizontal boxes, with `extra` pixels added to every width and height."""
    return _hull_ious(a, b, rows, columns, float(extra), np.empty(len(rows)))


@inlined
def quad_iou(a: tuple, b: tuple) -> float:
    """The IoU of two untangled quads."""
    x, y = a[0], a[1]  # A local origin keeps the precision in large scenes.
    sides = _sides(b, x, y)
    a1, a2, a3, a4 = _sides(a, x, y)
    sum1, size1 = _between_all(a1, sides)
    sum2, size2 = _between_all(a2, sides)
    sum3, size3 = _between_all(a3, sides)
    sum4, size4 = _between_all(a4, sides)
    shared = 0.25 * abs((sum1 + sum2) + (sum3 + sum4))
    area_a, area_b = abs(signed_area(a)), abs(signed_area(b))
    shared = lesser(shared, lesser(area_a, area_b))
    apart = shared <= _ROUNDING * ((size1 + size2) + (size3 + size4))
    return 0.0 if apart else shared / (area_a + area_b - shared)


@inlined
def _side(x1: float, y1: float, x2: float, y2: float) -> tuple:
    """A side as its left x, right x, y at the left, slope and direction."""
    run = x2 - x1
    slope = (y2 - y1) / (run if abs(run) > _UPRIGHT else np.inf)
    return lesser(x1, x2), greater(x1, x2), y1 if run > 0 else y2, slope, 1.0 if run > 0 else -1.0


@inlined
def _sides(quad: tuple, x: float, y: float) -> tuple:
    x1, y1, x2, y2, x3, y3, x4, y4 = quad
    return (
        _side(x1 - x, y1 - y, x2 - x, y2 - y),
        _side(x2 - x, y2 - y, x3 - x, y3 - y),
        _side(x3 - x, y3 - y, x4 - x, y4 - y),
        _side(x4 - x, y4 - y, x1 - x, y1 - y),
    )


@inlined
def _between(a: tuple, b: tuple) -> float:
    """Twice the area between two sides, over the x range that they share."""
    left, right = greater(a[0], b[0]), lesser(a[1], b[1])
    gap1 = (a[2] + a[3] * (left - a[0])) - (b[2] + b[3] * (left - b[0]))
    gap2 = (a[2] + a[3] * (right - a[0])) - (b[2] + b[3] * (right - b[0]))
    both = abs(gap1) + abs(gap2)
    # Sides that cross enclose two triangles; others enclose a trapezium.
    height = (gap1 * gap1 + gap2 * gap2) / both if gap1 * gap2 < 0 else both
    return (right - left) * height if right > left else 0.0


@inlined
def _between_all(side: tuple, others: tuple) -> tuple[float, float]:
    """The signed and the unsigned sum of `_between` one side and four others."""
    b1, b2, b3, b4 = others
    s1, s2, s3, s4 = _between(side, b1), _between(side, b2), _between(side, b3), _between(side, b4)
    signed = (s1 * b1[4] + s2 * b2[4]) + (s3 * b3[4] + s4 * b4[4])
    return side[4] * signed, (s1 + s2) + (s3 + s4)


_BATCH, _LANES = 64, 8


def batch_space() -> np.ndarray:
    """Room for `fill_ious` to lay out one batch of pairs."""
    return np.zeros(17 * _BATCH)


@inlined
def _laid_out(space: np.ndarray, at: int) -> tuple:
    return (
        space[at], space[at + _BATCH], space[at + 2 * _BATCH], space[at + 3 * _BATCH],
        space[at + 4 * _BATCH], space[at + 5 * _BATCH], space[at + 6 * _BATCH],
        space[at + 7 * _BATCH],
    )  # fmt: skip


@kernel
def fill_ious(
    a: np.ndarray,
    b: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    count: int,
    out: np.ndarray,
    space: np.ndarray,
) -> None:
    """`pair_ious` for kernels. Pairs lie side by side, so the CPU does several at once."""
    for start in range(0, count, _BATCH):
        size = lesser(_BATCH, count - start)
        for pair in range(size):
            first, second = corners(a, rows[start + pair]), corners(b, columns[start + pair])
            for k in range(8):
                space[k * _BATCH + pair], space[(8 + k) * _BATCH + pair] = first[k], second[k]
        # Whole vectors, since the CPU takes as long over one pair left over as over a vector.
        for pair in range(-(-size // _LANES) * _LANES):
            first, second = _laid_out(space, pair), _laid_out(space, 8 * _BATCH + pair)
            space[16 * _BATCH + pair] = quad_iou(first, second)
        for pair in range(size):
            out[start + pair] = space[16 * _BATCH + pair]


@kernel
def _hull_ious(
    a: np.ndarray,
    b: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    extra: float,
    out: np.ndarray,
) -> np.ndarray:
    for pair in range(len(rows)):
        i, j = rows[pair], columns[pair]
        width = lesser(a[i, 2], b[j, 2]) - greater(a[i, 0], b[j, 0]) + extra
        height = lesser(a[i, 3], b[j, 3]) - greater(a[i, 1], b[j, 1]) + extra
        area_a = (a[i, 2] - a[i, 0] + extra) * (a[i, 3] - a[i, 1] + extra)
        area_b = (b[j, 2] - b[j, 0] + extra) * (b[j, 3] - b[j, 1] + extra)
        shared = greater(width, 0.0) * greater(height, 0.0)
        out[pair] = shared / (area_a + area_b - shared) if shared > 0 else 0.0
    return out
