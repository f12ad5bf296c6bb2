"""Seam-aware fusion: one averaged box for each object, from all tiles and views that saw it."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator, NamedTuple

import numpy as np

from ..compute import inlined, kernel
from ..geometry.boxes import corners, signed_area, to_horizontal
from ..geometry.overlap import pair_ious
from ..geometry.ranking import best_pairs, rank
from ..geometry.search import build_index, map_pairs
from ..geometry.suppression import suppress
from ..structures import Detections
from .names import Tiles
from .seams import grid_ids, touches_seam

# A cut box loses to a whole one that is half as sure, and still counts where it is the only one.
_CUT_WEIGHT = 0.5
# Two boxes show one object where the benchmark would match them. NMS removes neighbours as well.
_SAME_OBJECT_IOU = 0.5


class Sightings(NamedTuple):
    """For each row, whether it is `cut` at a seam and its grid. For each scene, how many grids."""

    cut: np.ndarray
    grids: np.ndarray
    grid_counts: np.ndarray

    def take(self, rows: np.ndarray) -> Sightings:
        """Only these rows."""
        return self._replace(cut=self.cut[rows], grids=self.grids[rows])


def sightings(detections: Detections, tiles: Tiles) -> Sightings:
    """What fusion needs to know of the tiles behind unmerged detections."""
    grids = grid_ids(tiles, detections.views)
    counts = np.bincount(tiles.scene_ids[np.unique(grids, return_index=True)[1]])
    return Sightings(touches_seam(detections, tiles), grids[detections.image_ids], counts)


def fuse(placed: Detections, seen: Sightings, thresholds: np.ndarray) -> Detections:
    """Fuse detections that are placed in the pixels of their scenes.

    Boxes at a seam are ranked down, and NMS picks a leader for each object. The object's box is
    the mean of its boxes by score. Its score is the mean, over the views, of each view's best.
    """
    cut = seen.cut
    scores = placed.scores * np.where(cut, _CUT_WEIGHT, 1)
    leaders, _ = suppress(placed.quads, scores, placed.groups(), thresholds)
    fused = placed.take(leaders)
    members, clusters = _clusters(placed, leaders, fused)

    # Sums run in an order that follows from content, so that they repeat to the last bit.
    member_grids = seen.grids[members]
    order = rank(clusters, -member_grids, _tie_keys(placed.quads, scores, members))
    members, clusters, member_grids = members[order], clusters[order], member_grids[order]

    # A cut box shows only part of its object, so it does not move a whole leader.
    weights = np.maximum(scores[members], 1e-12) * (cut[leaders][clusters] | ~cut[members])
    shifts = np.zeros_like(fused.quads)
    _add_shifts(placed.quads, members, clusters, weights, fused.quads, shifts)
    shifts /= np.bincount(clusters, weights, len(leaders))[:, None]

    best_of_view = (np.diff(clusters, prepend=-1) != 0) | (np.diff(member_grids, prepend=-1) != 0)
    totals = np.bincount(clusters, scores[members] * best_of_view, len(leaders))
    totals = totals / seen.grid_counts[fused.image_ids]
    return replace(fused, quads=fused.quads + shifts, scores=totals)


def _tie_keys(quads: np.ndarray, scores: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    yield -scores[rows]
    yield from (column[rows] for column in quads.T)


def _clusters(
    placed: Detections, leaders: np.ndarray, fused: Detections
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that show a leader's object, and the number of the leader that each fits best."""
    numbers = np.arange(len(leaders))
    owners = np.full(len(placed), -1)

    def assign(rows: np.ndarray, columns: np.ndarray) -> None:
        ious = pair_ious(placed.quads, fused.quads, rows, columns)
        best = best_pairs(rows, columns, ious, _SAME_OBJECT_IOU, numbers)
        owners[rows[best]] = columns[best]

    index = build_index(to_horizontal(fused.quads), fused.groups())
    map_pairs(assign, to_horizontal(placed.quads), placed.groups(), index)
    owners[leaders] = numbers
    members = np.flatnonzero(owners >= 0)
    return members, owners[members]


@inlined
def _gap(quad: np.ndarray, leader: np.ndarray, first: int, step: int, k: int) -> float:
    """How far coordinate k is from the leader's, with the corners counted from `first`."""
    return quad[(first + step * (k >> 1)) % 4 * 2 + (k & 1)] - leader[k]


@kernel
def _add_shifts(
    quads: np.ndarray,
    members: np.ndarray,
    clusters: np.ndarray,
    weights: np.ndarray,
    leaders: np.ndarray,
    shifts: np.ndarray,
) -> None:
    """Add up each member's weighted distance from its leader, corner by nearest corner."""
    for member in range(len(members)):
        row, cluster = members[member], clusters[member]
        turning = signed_area(corners(quads, row)) * signed_area(corners(leaders, cluster))
        quad, leader, step = quads[row], leaders[cluster], -1 if turning < 0 else 1
        nearest, least = 0, np.inf
        for first in range(4):
            distance = 0.0
            for k in range(8):
                distance += _gap(quad, leader, first, step, k) ** 2
            if distance < least:
                nearest, least = first, distance
        for k in range(8):
            shifts[cluster, k] += weights[member] * _gap(quad, leader, nearest, step, k)
