"""The one path from labels and detections to a result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Sequence

import numpy as np

from ..compute import in_threads
from ..errors import DotaMapError
from ..formats.scenes.lists import SceneList
from ..structures import Detections, Labels
from ..structures.classes import ClassList, PerClass
from ..tiling.merging import MergeLike
from .alignment import align
from .matching import Matcher, build_matchers
from .precision import Curve, average_precisions, curves
from .protocols import STANDARD_THRESHOLDS, Protocol, ProtocolLike, choose_protocol
from .result import Coverage, Figures, Result, Scores, threshold_name
from .subsets import narrowed

# COCO's ranges of area, each with both of its ends.
SIZES = {'AP_small': (0, 32**2), 'AP_medium': (32**2, 96**2), 'AP_large': (96**2, np.inf)}


def evaluate(
    labels: Labels,
    detections: Detections,
    protocol: ProtocolLike | None = None,
    *,
    merge: MergeLike = None,
    iou_thrs: float | Sequence[float] | None = None,
    score_thr: PerClass | None = None,
    ignore_classes: ClassList | None = None,
    scenes: SceneList | None = None,
    device: str = 'cpu',
) -> Result:
    """Score detections against labels, for OBB and HBB. Tile detections are merged first.

    An option that is not given is the saved run's own, or else the default.

    Args:
        protocol: A name such as 'dota-v1.0' or 'coco', or the path of a `result.json`.
        merge: 'nms', 'soft', 'fuse', 'none', or `dict(method=..., iou_thr=...)`.
        iou_thrs: IoU thresholds to report beside 0.5, 0.75 and 0.5:0.95.
        score_thr: The lowest score that stays after merging: one number, or a dict by class.
        ignore_classes: Classes to leave out of both sides.
        scenes: Score only these: their names, or a file with one a line.
        device: Where the IoUs of quads are computed: 'cpu' or 'cuda'.

    >>> labels = Labels.from_arrays([[0, 0, 20, 10]], ['ship'], ['P1'])
    >>> found = Detections.from_arrays([[11, 5, 20, 10, 0]], ['ship'], ['P1'], [0.9])
    >>> evaluate(labels, found).obb['AP75']
    1.0
    """
    options = dict(
        protocol=protocol,
        merge=merge,
        iou_thrs=iou_thrs,
        score_thr=score_thr,
        ignore_classes=ignore_classes,
    )
    chosen = protocol_for(labels, detections, **options)
    labelled = len(labels.images)
    labels, detections = narrowed(labels, detections, scenes)
    score = partial(_score, labels, protocol=chosen, device=device, labelled=labelled)
    plain = detections.plain_view()
    return replace(score(detections), plain=None if plain is None else score(plain))


def protocol_for(labels: Labels, detections: Detections, **options: object) -> Protocol:
    """The protocol that `evaluate` follows under these options."""
    if not isinstance(labels, Labels) or not isinstance(detections, Detections):
        raise DotaMapError(
            'Give labels from read_labels(), then detections from read_detections().'
        )
    saved = detections.run.get('scoring', {})
    return choose_protocol(options, saved, detections.classes, labels.classes)


def _score(
    labels: Labels, detections: Detections, protocol: Protocol, device: str, labelled: int
) -> Result:
    aligned = align(labels, detections, protocol)
    matchers = build_matchers(aligned, device)
    if not matchers['hbb'].counted.any():
        raise DotaMapError(
            f'Every labelled object of {labels.source} is difficult, and {protocol.name} ignores '
            "those, so there is nothing to score. The protocol 'dota-v1.5' counts them."
        )
    scores = dict(zip(matchers, in_threads(shape_scores, matchers.values(), len(detections))))
    scenes = len(aligned.labels.images)
    with_detections = int(np.count_nonzero(np.bincount(aligned.detections.image_ids)))
    notes = aligned.notes
    if scenes < len(labels.images) < labelled:
        notes += (f'The run has only {scenes:,} of the {len(labels.images):,} listed scenes.',)
    return Result(
        protocol=aligned.protocol,
        obb=scores.get('obb'),
        hbb=scores['hbb'],
        scenes=Coverage(
            scenes, labelled, scenes - with_detections, aligned.tiles, aligned.uncovered
        ),
        label_source=labels.source,
        label_fingerprint=labels.take_images(
            np.flatnonzero(np.isin(labels.images, aligned.labels.images))
        ).fingerprint(),
        run={key: value for key, value in detections.run.items() if key != 'scoring'},
        notes=notes,
    )


def shape_scores(matcher: Matcher) -> Scores:
    """Every figure of one shape."""
    labels, protocol = matcher.aligned.labels, matcher.aligned.protocol
    counted, standard = matcher.counted, len(STANDARD_THRESHOLDS)
    claims = matcher.match(protocol.thresholds)
    by_threshold = average_precisions(matcher, claims, counted, np.ones(len(matcher.ranking), bool))
    columns = dict(zip(protocol.thresholds, by_threshold.T))
    aps = {
        'AP50': columns[0.5],
        'AP75': columns[0.75],
        'AP50_95': by_threshold[:, :standard].mean(axis=1),
        **{threshold_name(threshold): columns[threshold] for threshold in protocol.iou_thrs},
    }
    ranked_areas = matcher.detection_areas[matcher.ranking]
    for name, (low, high) in SIZES.items():
        wanted = counted & (matcher.object_areas >= low) & (matcher.object_areas <= high)
        if protocol.tries == 'best free object':  # Only a detection with a choice minds the size.
            claims = matcher.match(STANDARD_THRESHOLDS, wanted)
        liable = (ranked_areas >= low) & (ranked_areas <= high)
        aps[name] = average_precisions(matcher, claims[:standard], wanted, liable).mean(axis=1)

    class_count = len(labels.classes)
    objects = np.bincount(labels.class_ids[counted], minlength=class_count).tolist()
    found = np.bincount(matcher.aligned.detections.class_ids, minlength=class_count).tolist()
    per_class = {
        name: {
            **{key: _mean(values[k : k + 1]) for key, values in aps.items()},
            'objects': objects[k],
            'detections': found[k],
            **_operating_points(curve, objects[k]),
        }
        for k, (name, curve) in enumerate(zip(labels.classes, curves(matcher, 0.5)))
    }
    return Scores({key: _mean(values) for key, values in aps.items()}, per_class)


def _operating_points(curve: Curve, objects: int) -> Figures:
    """Recall and precision with all detections, and the score threshold with the best F1."""
    hits, false = (int(counts[-1]) if len(counts) else 0 for counts in (curve.hits, curve.false))
    f1 = 2 * curve.hits / np.maximum(curve.hits + curve.false + objects, 1)
    return {
        'recall': hits / objects if objects else None,
        'precision': hits / (hits + false) if hits + false else None,
        'best_f1': float(f1.max(initial=0)) if objects else None,
        'best_f1_score_thr': float(curve.scores[f1.argmax()]) if hits else None,
    }


def _mean(values: np.ndarray) -> float | None:
    known = [value for value in values.tolist() if value == value]
    return sum(known) / len(known) if known else None
