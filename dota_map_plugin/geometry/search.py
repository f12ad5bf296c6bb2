"""Find the boxes whose hulls overlap, without trying every pair.

The index is a packed R-tree: hulls are sorted by group and then along a Z curve, and each
eight neighbours share a node. Boxes of different groups (scenes, classes) never pair.
"""

from __future__ import annotations

from typing import Callable, NamedTuple, TypeVar

import numpy as np

from ..compute import greater, in_threads, inlined, kernel, lesser, spans, variable

Output = TypeVar('Output')

_FAN_BITS = 3
_FAN = 1 << _FAN_BITS
_PAIRS_A_BLOCK = 1 << 16


class Index(NamedTuple):
    """`order` lists the boxes as the tree holds them; `groups` and level 0 of `nodes` follow it."""

    order: np.ndarray
    groups: np.ndarray
    nodes: np.ndarray
    level_starts: np.ndarray


def build_index(hulls: np.ndarray, groups: np.ndarray) -> Index:
    """Index (N, 4) hulls. `groups` is int64, below 2**31."""
    # The curve's step follows the boxes, whatever their unit.
    sample = hulls[:: len(hulls) // 64 + 1]
    widths = sorted((sample[:, 2] - sample[:, 0]).tolist()) or [1.0]
    step = max(widths[len(widths) // 2] / 4, 1e-9)
    order = np.argsort(_curve_keys(hulls, groups, step, np.empty(len(hulls), np.int64)))
    counts = [len(hulls)]
    while counts[-1] > 1:
        counts.append(-(-counts[-1] // _FAN))
    level_starts = np.cumsum([0, *counts], dtype=np.int64)
    nodes = np.empty((level_starts[-1], 4))
    hulls.take(order, axis=0, out=nodes[: len(hulls)], mode='clip')
    _fill_nodes(nodes, level_starts)
    return Index(order, groups[order], nodes, level_starts)


def map_pairs(
    function: Callable[[np.ndarray, np.ndarray], Output],
    hulls: np.ndarray,
    groups: np.ndarray,
    index: Index,
    margin: float = 0.0,
) -> list[Output]:
    """Call `function(rows, columns)` on the pairs of one of `hulls` and an indexed box that meet.

    Pairs come in blocks, so memory stays small however many there are. Rows ascend, and all
    pairs of a row are in one block. Hulls less than `margin` apart meet too.
    """

    def search(span: tuple[int, int]) -> list[Output]:
        outputs = []
        row, stop = span
        while row < stop:
            rows, columns = np.empty((2, _PAIRS_A_BLOCK + len(index.order)), np.int64)
            row, count = _find_pairs(hulls, groups, row, stop, margin, *index, rows, columns)
            outputs.append(function(rows[:count], columns[:count]))
        return outputs

    # No hulls still make one empty block, so that callers can always concatenate.
    if not len(hulls):
        return [function(np.empty(0, np.int64), np.empty(0, np.int64))]
    blocks = in_threads(search, spans(len(hulls)), len(hulls) + len(index.order))
    return [output for outputs in blocks for output in outputs]


@inlined
def find_neighbours(
    hull: tuple,
    first: int,
    stop: int,
    nodes: np.ndarray,
    level_starts: np.ndarray,
    found: np.ndarray,
    count: int,
) -> int:
    """Append to `found[:count]` the places from `first` to `stop` whose hulls meet `hull`."""
    top = 0
    while _FAN << (_FAN_BITS * top) < stop - first:
        top += 1
    place, level = first, top
    while place < stop:
        if level and _meets(hull, nodes, level_starts[level] + (place >> (_FAN_BITS * level))):
            level -= 1
            continue
        shift = _FAN_BITS * (level if level else 1)
        after = ((place >> shift) + 1) << shift
        if not level:
            for leaf in range(place, after if after < stop else stop):
                found[np.uint64(count)] = leaf
                count += _meets(hull, nodes, leaf)
        place = after
        while level < top and not place & ((_FAN << (_FAN_BITS * level)) - 1):
            level += 1
    return count


@inlined
def _meets(hull: tuple, nodes: np.ndarray, node: int) -> bool:
    at = np.uint64(node)  # Unsigned, or numba would check for a negative index.
    return (
        (nodes[at, 0] < hull[2])
        & (nodes[at, 1] < hull[3])
        & (nodes[at, 2] > hull[0])
        & (nodes[at, 3] > hull[1])
    )


@inlined
def _first_place(groups: np.ndarray, group: int) -> int:
    low, high = 0, len(groups)
    while low < high:
        middle = (low + high) >> 1
        if groups[middle] < group:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _spread_bits(position: float) -> int:
    # Far positions wrap around, which only makes the tree less tight.
    bits = np.int64(position) & 0xFFFF
    bits = (bits | bits << 8) & 0x00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F
    bits = (bits | bits << 2) & 0x33333333
    return int((bits | bits << 1) & 0x55555555)


@kernel
def _curve_keys(hulls: np.ndarray, groups: np.ndarray, step: float, out: np.ndarray) -> np.ndarray:
    for row in range(len(hulls)):
        x = _spread_bits((hulls[row, 0] + hulls[row, 2]) / (2 * step))
        y = _spread_bits((hulls[row, 1] + hulls[row, 3]) / (2 * step))
        out[row] = groups[row] << 32 | y << 1 | x
    return out


@kernel
def _fill_nodes(nodes: np.ndarray, level_starts: np.ndarray) -> None:
    for level in range(len(level_starts) - 2):
        for child in range(level_starts[level], level_starts[level + 1]):
            place = child - level_starts[level]
            parent = level_starts[level + 1] + (place >> _FAN_BITS)
            so_far = parent if place & (_FAN - 1) else child
            for axis in range(2):
                nodes[parent, axis] = lesser(nodes[so_far, axis], nodes[child, axis])
                nodes[parent, axis + 2] = greater(nodes[so_far, axis + 2], nodes[child, axis + 2])


@kernel
def _find_pairs(
    hulls: np.ndarray,
    groups: np.ndarray,
    row: int,
    stop_row: int,
    margin: float,
    order: np.ndarray,
    index_groups: np.ndarray,
    nodes: np.ndarray,
    level_starts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> tuple[int, int]:
    count = first = stop = variable(0)
    group = -1
    while row < stop_row and count < _PAIRS_A_BLOCK:
        if groups[row] != group:
            group = groups[row]
            first, stop = _first_place(index_groups, group), _first_place(index_groups, group + 1)
        left, top, right, bottom = hulls[row, 0], hulls[row, 1], hulls[row, 2], hulls[row, 3]
        hull = (left - margin, top - margin, right + margin, bottom + margin)
        before = count
        count = find_neighbours(hull, first, stop, nodes, level_starts, columns, count)
        for pair in range(before, count):
            rows[pair], columns[pair] = row, order[columns[pair]]
        row += 1
    return row, count
