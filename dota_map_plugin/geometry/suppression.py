"""Non-maximum suppression of quads, hard and soft, within groups."""

from __future__ import annotations

import heapq

import numpy as np

from ..compute import in_threads, inlined, kernel, spans, together, variable
from .boxes import to_horizontal
from .overlap import batch_space, fill_ious
from .ranking import rank
from .search import build_index, find_neighbours

# Soft-NMS drops a box once its score has decayed below this, as mmcv does.
_SOFT_FLOOR = 1e-3


def suppress(
    quads: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray,
    thresholds: np.ndarray,
    soft: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that stay, by group and falling score, and their scores.

    A box gives way to a surer one of its group that it overlaps by more than that row's
    threshold. It is dropped or, if `soft`, its score is multiplied by 1 - IoU (linear Soft-NMS).
    """
    hulls = to_horizontal(quads)
    ranking, index = together(
        len(quads), lambda: rank(groups, scores, quads.T), lambda: build_index(hulls, groups)
    )
    starts = np.append(np.flatnonzero(np.diff(index.groups, prepend=-1)), len(quads))
    scores = scores.copy()
    waiting, kept = np.ones(len(quads), bool), np.zeros(len(quads), bool)
    geometry = (quads, hulls, index.order, index.nodes, index.level_starts)

    def run(span: tuple[int, int]) -> None:
        own = starts[span[0] : span[1] + 1]
        most = np.diff(own).max() + 1
        space = (np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most), batch_space())
        method = _soft if soft else _hard
        method(own, ranking, scores, thresholds, waiting, kept, geometry, space)

    in_threads(run, spans(len(starts) - 1), len(quads))
    rows = ranking[kept[ranking]]
    return rows, scores[rows]


@inlined
def _overlap_waiting(
    row: int, first: int, stop: int, waiting: np.ndarray, geometry: tuple, space: tuple
) -> int:
    """Fill `space` with the undecided neighbours of `row` and their IoUs, and count them."""
    quads, hulls, order, nodes, level_starts = geometry
    rows, others, ious, batch = space
    hull = (hulls[row, 0], hulls[row, 1], hulls[row, 2], hulls[row, 3])
    count = variable(0)
    for k in range(find_neighbours(hull, first, stop, nodes, level_starts, others, count)):
        rows[count], others[count] = row, order[others[k]]
        count += waiting[others[count]]
    if count:
        fill_ious(quads, quads, rows, others, count, ious, batch)
    return count


@kernel
def _hard(
    starts: np.ndarray,
    ranking: np.ndarray,
    scores: np.ndarray,
    thresholds: np.ndarray,
    waiting: np.ndarray,
    kept: np.ndarray,
    geometry: tuple,
    space: tuple,
) -> None:
    _, others, ious, _ = space
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        for place in range(first, stop):
            row = ranking[place]
            if waiting[row]:
                waiting[row], kept[row] = False, True
                for k in range(_overlap_waiting(row, first, stop, waiting, geometry, space)):
                    waiting[others[k]] = ious[k] <= thresholds[row]


@kernel
def _soft(
    starts: np.ndarray,
    ranking: np.ndarray,
    scores: np.ndarray,
    thresholds: np.ndarray,
    waiting: np.ndarray,
    kept: np.ndarray,
    geometry: tuple,
    space: tuple,
) -> None:
    _, others, ious, _ = space
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        # Ranked rows already form a heap. Scores only fall, so a stale entry is put back.
        heap = [(-scores[ranking[place]], place) for place in range(first, stop)]
        while heap:
            listed_score, place = heapq.heappop(heap)
            row = ranking[place]
            if waiting[row] and -listed_score > scores[row]:
                heapq.heappush(heap, (-scores[row], place))
            elif waiting[row]:
                waiting[row], kept[row] = False, True
                for k in range(_overlap_waiting(row, first, stop, waiting, geometry, space)):
                    if ious[k] > thresholds[row]:
                        scores[others[k]] *= 1 - ious[k]
                        waiting[others[k]] = scores[others[k]] >= _SOFT_FLOOR
