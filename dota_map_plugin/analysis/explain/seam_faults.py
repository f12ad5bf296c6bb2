"""Which faults lie on the seams of a run's tiles."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...geometry.boxes import to_horizontal
from ...geometry.overlap import pair_ious
from ...geometry.ranking import best_pairs
from ...geometry.search import build_index, map_pairs
from ...structures import Detections, Labels
from ...tiling.merging import in_scenes
from ...tiling.names import locate
from ...tiling.seams import touches_seam
from ...tiling.windows import cut_labels
from .faults import Faults


def on_seams(faults: Faults, unmerged: Detections) -> tuple[np.ndarray, np.ndarray] | None:
    """Masks of the false detections that a seam cut, and the missed objects that no tile showed
    clear of its seams. None if the run's tiles were not merged here.
    """
    aligned = faults.matcher.aligned
    if not aligned.tiles:
        return None
    false, cut = faults.kinds >= 0, np.zeros(len(faults.kinds), bool)
    cut[false] = _come_from_seams(aligned.detections.take(false), unmerged)
    return cut, faults.missed & _always_cut(aligned.labels, unmerged)


def _come_from_seams(merged: Detections, unmerged: Detections) -> np.ndarray:
    """A merged box comes from the tile's box that it overlaps most: under NMS, that very box."""
    unmerged = unmerged.with_classes(merged.classes)
    tiles = locate(unmerged.images)
    cut, placed = touches_seam(unmerged, tiles), in_scenes(unmerged, tiles)
    places = {name: place for place, name in enumerate(merged.images)}
    scene_ids = np.array([places[name] for name in placed.images], np.int32)
    placed = replace(placed, image_ids=scene_ids[placed.image_ids])
    found, whole_first = np.zeros(len(merged), bool), cut.astype(np.int64)

    def trace(rows: np.ndarray, columns: np.ndarray) -> None:
        ious = pair_ious(merged.quads, placed.quads, rows, columns)
        best = best_pairs(rows, columns, ious, 0, whole_first)
        found[rows[best]] = cut[columns[best]]

    index = build_index(to_horizontal(placed.quads), placed.groups())
    map_pairs(trace, to_horizontal(merged.quads), merged.groups(), index)
    return found


def _always_cut(labels: Labels, unmerged: Detections) -> np.ndarray:
    """The objects that reach a seam in every tile that shows them."""
    names = sorted(set(unmerged.images))
    # The devkit's names give no size, so they do not say which objects a tile shows.
    names = [name for name, size in zip(names, locate(names).sizes) if size]
    if not names:
        return np.zeros(len(labels), bool)
    shown: Any = cut_labels(replace(labels, lines=np.arange(len(labels))), names)[0]
    cut = touches_seam(shown, locate(names))
    rows = np.arange(len(labels))
    return np.isin(rows, shown.lines[cut]) & ~np.isin(rows, shown.lines[~cut])
