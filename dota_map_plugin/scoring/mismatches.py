"""Signs that labels and detections were not meant for each other, as notes for the reader."""

from __future__ import annotations

import numpy as np

from ..errors import listing
from ..geometry.boxes import areas, to_horizontal, to_quads, untangle
from ..structures import Detections, Labels

# A detector may find nothing in a few scenes. More than this, and some were probably not run.
_SHARE_UNCOVERED = 0.1
# Fewer labels than this may all be upright by chance.
_FEW_LABELS = 20
_SAMPLE = 500


def uncovered_scenes(labels: Labels, detected_ids: np.ndarray) -> tuple[int, list[str]]:
    """How many scenes with objects have no detection, and a note on them, if they are many."""
    held, reached = (
        np.bincount(ids, minlength=len(labels.images)) > 0
        for ids in (labels.image_ids, detected_ids)
    )
    names = [labels.images[k] for k in np.flatnonzero(held & ~reached)]
    if len(names) <= _SHARE_UNCOVERED * held.sum():
        return 0, []
    return len(names), [
        f'The results have no detection in {len(names):,} of the {held.sum():,} scenes with '
        f'objects ({listing(names, 3)}), so those objects count as missed. If only some scenes '
        'were run, list them with --scenes (scenes= in Python).'
    ]


def upright_labels(labels: Labels, detections: Detections) -> list[str]:
    """A note if horizontal labels, which DOTA ships beside its own, meet slanted detections."""
    if len(labels) < _FEW_LABELS or not len(detections) or (_fill(labels.quads) < 0.999).any():
        return []
    if (_fill(detections.quads) < 0.8).mean() < 0.1:
        return []
    return [
        'The labels are all upright and the detections are not, so only the HBB score has a '
        'meaning. For OBB, give the oriented labels: in DOTA, not those named hbb or Task2.'
    ]


def _fill(quads: np.ndarray) -> np.ndarray:
    """The share of its hull that each of a sample of quads fills."""
    sample = untangle(to_quads(quads[:: len(quads) // _SAMPLE + 1]))
    return (areas(sample) + 1e-9) / (areas(to_quads(to_horizontal(sample))) + 1e-9)
