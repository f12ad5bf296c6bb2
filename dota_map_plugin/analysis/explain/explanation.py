"""`explain`: what each kind of error costs, which classes are confused, why numbers differ."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import check_fraction
from ...scoring.protocols import ProtocolLike
from ...scoring.result import Result
from ...structures import Detections, Labels
from ..records import ByClass, JsonRecord
from ..scored import Scored, class_aps
from .box_parts import PARTS
from .faults import KINDS, Faults, find_faults
from .seam_faults import on_seams
from .waterfall import Waterfall, waterfall


@dataclass(frozen=True)
class Cost:
    """How many errors there are of one kind, and the AP that repairing only those would gain."""

    count: int
    gain: ByClass


@dataclass(frozen=True)
class Confusion:
    """Each object once: `found[labelled class][detected class]`, or `unfound[labelled class]`.

    `stray[detected class]` counts the other false detections. Zeros are left out.
    """

    classes: tuple[str, ...]
    found: dict[str, dict[str, int]]
    unfound: dict[str, int]
    stray: dict[str, int]


@dataclass(frozen=True)
class Explanation(JsonRecord):
    """The errors behind `ap`, the AP at the IoU threshold `at_iou`.

    `costs` holds each kind of error. `poor_box` is angle, centre and size repaired together.
    `seams` is every error on a tile's seam, whatever its kind, or None without merged tiles.
    """

    result: Result
    at_iou: float
    ap: ByClass
    costs: dict[str, Cost]
    poor_box: Cost
    seams: Cost | None
    confusion: Confusion
    waterfall: Waterfall


def explain(
    labels: Labels,
    detections: Detections,
    protocol: ProtocolLike | None = None,
    *,
    tile_labels: Labels | None = None,
    at_iou: float = 0.5,
    **scoring_options: Any,
) -> Explanation:
    """Find what holds mAP down. `protocol` and `scoring_options` are those of `evaluate`.

    Args:
        tile_labels: The labels of the run's tiles, to start from MMRotate's own number.
        at_iou: The IoU threshold at which detections are judged.

    >>> labels = Labels.from_arrays([[50, 50, 40, 10, 0]], ['ship'], ['P1'])
    >>> found = Detections.from_arrays([[50, 50, 40, 10, 1]], ['ship'], ['P1'], [0.9])
    >>> explain(labels, found).costs['angle'].gain.mean
    1.0
    """
    if check_fraction('The IoU threshold', at_iou) < 0.5:
        scoring_options['iou_thrs'] = at_iou  # The matcher must reach down to it.
    scored = Scored.of(labels, detections, protocol, **scoring_options)
    return explain_faults(scored, find_faults(scored.matcher, at_iou), at_iou, tile_labels)


def explain_faults(
    scored: Scored, faults: Faults, at_iou: float, tile_labels: Labels | None
) -> Explanation:
    """Explain a run whose faults are already found."""
    classes, aps = scored.matcher.aligned.labels.classes, class_aps(scored.matcher, [at_iou])
    no_detection, no_object = np.zeros_like(faults.hits), np.zeros_like(faults.unfound)

    def cost(repaired: np.ndarray, forgiven: np.ndarray = no_object) -> Cost:
        gains = faults.aps_without(repaired, forgiven) - aps
        return Cost(int(repaired.sum() + forgiven.sum()), ByClass.of(classes, gains))

    costs = {kind: cost(faults.of_kind(kind)) for kind in KINDS}
    seams = on_seams(faults, scored.detections)
    return Explanation(
        result=scored.result,
        at_iou=float(at_iou),
        ap=ByClass.of(classes, aps),
        costs={**costs, 'missed': cost(no_detection, faults.missed)},
        poor_box=cost(faults.of_kind(*PARTS)),
        seams=cost(*seams) if seams else None,
        confusion=_confusion(faults),
        waterfall=waterfall(scored, tile_labels),
    )


def _confusion(faults: Faults) -> Confusion:
    labels, detections = faults.matcher.aligned.labels, faults.matcher.aligned.detections
    classes, finders = labels.classes, faults.hits.copy()
    finders[faults.finders(faults.of_kind('wrong class'))] = True
    unfound = faults.unfound.copy()
    unfound[faults.objects[finders]] = False

    def tally(class_ids: np.ndarray) -> dict[str, int]:
        ids, counts = np.unique(class_ids, return_counts=True)
        return {classes[k]: count for k, count in zip(ids.tolist(), counts.tolist())}

    labelled, detected = labels.class_ids[faults.objects[finders]], detections.class_ids[finders]
    return Confusion(
        classes,
        {classes[k]: tally(detected[labelled == k]) for k in np.unique(labelled)},
        tally(labels.class_ids[unfound]),
        tally(detections.class_ids[(faults.kinds >= 0) & ~finders]),
    )
