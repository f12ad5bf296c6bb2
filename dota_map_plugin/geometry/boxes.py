"""Conversions between the three kinds of box.

- A quad is `x1 y1 x2 y2 x3 y3 x4 y4`.
- A rotated box is `cx cy w h angle`. As in MMRotate, the angle is in radians, y points down,
  and a positive angle turns the box clockwise on the screen.
- A horizontal box is `xmin ymin xmax ymax`.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..compute import greater, inlined, kernel, lesser
from ..errors import DotaMapError

_HORIZONTAL_CORNERS = [0, 1, 2, 1, 2, 3, 0, 3]


def as_numbers(what: str, values: ArrayLike) -> np.ndarray:
    """A float64 array of what a caller gave."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DotaMapError(f'{what} must be numbers, in rows of one length ({error}).') from error


def to_quads(boxes: ArrayLike) -> np.ndarray:
    """(N, 8) float64 quads, from boxes that are 8, 5 or 4 wide.

    >>> to_quads([[10, 5, 20, 10, 0]]).tolist()
    [[0.0, 0.0, 20.0, 0.0, 20.0, 10.0, 0.0, 10.0]]
    """
    array = as_numbers('Boxes', boxes)
    if array.shape == (0,):
        return np.empty((0, 8))
    if array.ndim != 2 or array.shape[1] not in (4, 5, 8):
        raise DotaMapError(
            f'Boxes have the shape {array.shape}. Give (N, 8) quads, (N, 5) cx cy w h radians, '
            'or (N, 4) xmin ymin xmax ymax.'
        )
    if array.shape[1] == 4:
        return array.take(_HORIZONTAL_CORNERS, axis=1)
    # Kernels compile once for writable, contiguous arrays.
    array = np.require(array, requirements=['C', 'W'])
    return _rotated_to_quads(array, np.empty((len(array), 8))) if array.shape[1] == 5 else array


def to_horizontal(boxes: ArrayLike) -> np.ndarray:
    """The (N, 4) axis-aligned hulls of boxes of any kind."""
    quads = to_quads(boxes)
    return _hulls(quads, np.empty((len(quads), 4)))


def to_rotated(boxes: ArrayLike) -> np.ndarray:
    """The (N, 5) minimum-area rectangles of boxes of any kind, as MMRotate finds them.

    Minimum rectangles often tie, so this takes OpenCV's own choice, on float32 corners.
    """
    try:
        import cv2
    except ImportError as error:
        raise DotaMapError(
            f'Minimum-area rectangles need OpenCV, which did not import ({error}). '
            'Run: pip install opencv-python-headless'
        ) from error
    corners = to_quads(boxes).astype(np.float32).reshape(-1, 4, 2)
    found = [(*centre, *size, angle) for centre, size, angle in map(cv2.minAreaRect, corners)]
    return np.array(found).reshape(-1, 5) * [1, 1, 1, 1, np.pi / 180]


def areas(quads: np.ndarray) -> np.ndarray:
    """The area of each untangled quad."""
    return _areas(quads, np.empty(len(quads)))


def tangled(quads: np.ndarray) -> np.ndarray:
    """For each quad: 0, or which corner (1 or 3) to swap with corner 2 so that no sides cross."""
    return _crossings(quads, np.empty(len(quads), np.uint8))


def untangle(quads: np.ndarray) -> np.ndarray:
    """Put the corners of self-crossing quads in order. Concave quads stay as they are.

    >>> untangle(to_quads([[0, 0, 10, 10, 10, 0, 0, 10]])).tolist()
    [[0.0, 0.0, 10.0, 0.0, 10.0, 10.0, 0.0, 10.0]]
    """
    swaps = tangled(quads)
    if not swaps.any():
        return quads
    quads = quads.copy()
    quads[swaps == 1] = quads[swaps == 1][:, [0, 1, 4, 5, 2, 3, 6, 7]]
    quads[swaps == 3] = quads[swaps == 3][:, [0, 1, 2, 3, 6, 7, 4, 5]]
    return quads


@inlined
def corners(quads: np.ndarray, row: int) -> tuple:
    """One quad as eight plain numbers."""
    return (
        quads[row, 0], quads[row, 1], quads[row, 2], quads[row, 3],
        quads[row, 4], quads[row, 5], quads[row, 6], quads[row, 7],
    )  # fmt: skip


@inlined
def signed_area(quad: tuple) -> float:
    """Positive where the corners run clockwise on the screen."""
    x1, y1, x2, y2, x3, y3, x4, y4 = quad
    return 0.5 * ((x3 - x1) * (y4 - y2) - (x4 - x2) * (y3 - y1))


@kernel
def _rotated_to_quads(boxes: np.ndarray, out: np.ndarray) -> np.ndarray:
    for row in range(len(boxes)):
        cos, sin = np.cos(boxes[row, 4]), np.sin(boxes[row, 4])
        for corner in range(4):
            along = boxes[row, 2] * (0.5 if 0 < corner < 3 else -0.5)
            across = boxes[row, 3] * (0.5 if corner > 1 else -0.5)
            out[row, 2 * corner] = boxes[row, 0] + (along * cos - across * sin)
            out[row, 2 * corner + 1] = boxes[row, 1] + (along * sin + across * cos)
    return out


@kernel
def _hulls(quads: np.ndarray, out: np.ndarray) -> np.ndarray:
    for row in range(len(quads)):
        x1, y1, x2, y2, x3, y3, x4, y4 = corners(quads, row)
        out[row, 0] = lesser(lesser(x1, x2), lesser(x3, x4))
        out[row, 1] = lesser(lesser(y1, y2), lesser(y3, y4))
        out[row, 2] = greater(greater(x1, x2), greater(x3, x4))
        out[row, 3] = greater(greater(y1, y2), greater(y3, y4))
    return out


@kernel
def _areas(quads: np.ndarray, out: np.ndarray) -> np.ndarray:
    for row in range(len(quads)):
        out[row] = abs(signed_area(corners(quads, row)))
    return out


@kernel
def _crossings(quads: np.ndarray, out: np.ndarray) -> np.ndarray:
    for row in range(len(quads)):
        x1, y1, x2, y2, x3, y3, x4, y4 = corners(quads, row)
        turn1 = (x1 - x4) * (y2 - y1) - (y1 - y4) * (x2 - x1)
        turn2 = (x2 - x1) * (y3 - y2) - (y2 - y1) * (x3 - x2)
        turn3 = (x3 - x2) * (y4 - y3) - (y3 - y2) * (x4 - x3)
        turn4 = (x4 - x3) * (y1 - y4) - (y4 - y3) * (x1 - x4)
        # Two sides cross where the path turns one way at one end of each, and back at the other.
        if turn1 * turn2 < 0 and turn3 * turn4 < 0:
            out[row] = 1
        elif turn2 * turn3 < 0 and turn4 * turn1 < 0:
            out[row] = 3
        else:
            out[row] = 0
    return out
