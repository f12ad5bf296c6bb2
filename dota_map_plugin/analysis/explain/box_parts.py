"""How a box differs from its object's: in angle, centre or size."""

from __future__ import annotations

import numpy as np

from ...geometry.boxes import to_horizontal, to_quads
from ...geometry.overlap import pair_ious

PARTS = {'angle': [4], 'centre': [0, 1], 'size': [2, 3]}
# A quarter turn and a swap of the sides give the same box. At this weight of a radian against
# the logarithm of a side, a swap is read as a turn once the sides differ by more than a fifth.
_TURN_WEIGHT = 0.25


def rectangles(quads: np.ndarray, oriented: bool = True) -> np.ndarray:
    """`cx cy w h angle` from the means of opposite sides, with the long side as `w`.

    Without `oriented`, they are the hulls, at the angle 0.
    """
    if not oriented:
        low, high = np.hsplit(to_horizontal(quads), 2)
        return np.column_stack([(low + high) / 2, high - low, np.zeros(len(quads))])
    a, b, c, d = np.ascontiguousarray(quads).view(np.complex128).T
    centre, one, other = (a + b + c + d) / 4, (b - a + c - d) / 2, (d - a + c - b) / 2
    long, short = np.where(abs(one) >= abs(other), [one, other], [other, one])
    return np.column_stack([centre.real, centre.imag, abs(long), abs(short), np.angle(long)])


def turns(boxes: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """The angle between the long sides of each box and its object, from 0 to a quarter turn."""
    return abs((boxes[:, 4] - objects[:, 4] + np.pi / 2) % np.pi - np.pi / 2)


def ious_with(part: str, source: np.ndarray, boxes: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """The IoU of each object with its box, once the box has taken one part from `source`."""
    mixed, rows = boxes.copy(), np.arange(len(boxes))
    mixed[:, PARTS[part]] = source[:, PARTS[part]]
    return pair_ious(to_quads(mixed), to_quads(objects), rows, rows)


def worst_parts(boxes: np.ndarray, objects: np.ndarray, oriented: bool) -> np.ndarray:
    """The place in `PARTS` of the part of each box that, alone, would lose the most overlap."""
    if oriented:
        swapped = boxes[:, [0, 1, 3, 2, 4]] + [0, 0, 0, 0, np.pi / 2]
        closer = _misfit(swapped, objects) < _misfit(boxes, objects)
        boxes = np.where(closer[:, None], swapped, boxes)
    boxes = _without_slack(boxes, objects)
    return np.argmin([ious_with(part, boxes, objects, objects) for part in PARTS], axis=0)


def _without_slack(boxes: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """A box that is too long at one end has its centre moved. That much is a fault of size."""
    turn = np.exp(1j * objects[:, 4])
    shift = (boxes[:, :2] - objects[:, :2]) @ np.array([1, 1j]) / turn
    slack = abs(boxes[:, 2:4] - objects[:, 2:4]).T / 2
    along, across = np.clip([shift.real, shift.imag], -slack, slack)
    explained = (along + 1j * across) * turn
    return np.column_stack(
        [boxes[:, 0] - explained.real, boxes[:, 1] - explained.imag, boxes[:, 2:]]
    )


def _misfit(boxes: np.ndarray, objects: np.ndarray) -> np.ndarray:
    ratios = np.maximum(boxes[:, 2:4], 1e-9) / np.maximum(objects[:, 2:4], 1e-9)
    return abs(np.log(ratios)).sum(axis=1) + _TURN_WEIGHT * turns(boxes, objects)
