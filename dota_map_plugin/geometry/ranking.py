"""Choices among equals that depend on content alone, never on the order of the rows."""

from __future__ import annotations

from typing import Iterable

import numpy as np

from ..compute import kernel


def rank(groups: np.ndarray, scores: np.ndarray, tie_keys: Iterable[np.ndarray]) -> np.ndarray:
    """The rows by group, then by falling score, then by each of `tie_keys` in turn."""
    order = np.argsort(-scores)
    # One plain sort of packed keys is several times as fast as a stable argsort.
    packed = groups[order].astype(np.int64) << 32 | np.arange(len(order))
    packed.sort()
    order = order[packed & 0xFFFFFFFF]
    places = np.arange(len(order))
    same = (np.diff(packed >> 32) == 0) & (np.diff(scores[order]) == 0)
    for key in tie_keys:
        if not same.any():
            break
        continues = np.concatenate([[False], same])
        tied = continues | np.concatenate([same, [False]])
        places, continues = places[tied], continues[tied]
        rows = order[places]
        order[places] = rows[np.lexsort((key[rows], np.cumsum(~continues)))]
        same = continues[1:] & (np.diff(key[order[places]]) == 0)
    return order


def best_pairs(
    rows: np.ndarray, columns: np.ndarray, ious: np.ndarray, floor: float, tie_keys: np.ndarray
) -> np.ndarray:
    """The place of each row's pair with the highest IoU, if that reaches `floor`.

    A row's pairs lie together. The column with the lowest of the int64 `tie_keys` wins a tie.
    """
    places = np.empty(len(rows), np.int64)
    return places[: _best_pairs(rows, columns, ious, float(floor), tie_keys, places)]


@kernel
def _best_pairs(
    rows: np.ndarray,
    columns: np.ndarray,
    ious: np.ndarray,
    floor: float,
    tie_keys: np.ndarray,
    places: np.ndarray,
) -> int:
    count, best = 0, -1
    for pair in range(len(rows)):
        if ious[pair] < floor:
            continue
        if best < 0 or rows[pair] != rows[best]:
            count += 1
            best = pair
        elif ious[pair] > ious[best] or (
            ious[pair] == ious[best] and tie_keys[columns[pair]] < tie_keys[columns[best]]
        ):
            best = pair
        places[count - 1] = best
    return count
