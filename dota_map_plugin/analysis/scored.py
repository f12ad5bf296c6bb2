"""A run as every analysis starts from it: scored, with the matcher behind its mAP."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Sequence

import numpy as np

from ..errors import check_choice
from ..scoring.alignment import Aligned, align
from ..scoring.evaluation import evaluate
from ..scoring.matching import Matcher, build_matchers
from ..scoring.precision import RECALL_POINTS, average_precision, average_precisions
from ..scoring.protocols import STANDARD_THRESHOLDS, Protocol, ProtocolLike
from ..scoring.result import Figures, Result
from ..scoring.subsets import narrowed
from ..structures import Detections, Labels

_METRICS = {'AP50': (0.5,), 'AP75': (0.75,), 'AP50_95': STANDARD_THRESHOLDS}


@dataclass(frozen=True)
class Scored:
    """Labels and detections of the chosen scenes, their result, and the matcher of its mAP."""

    labels: Labels
    detections: Detections
    result: Result
    matcher: Matcher
    device: str

    @classmethod
    def of(
        cls,
        labels: Labels,
        detections: Detections,
        protocol: ProtocolLike | None,
        device: str = 'cpu',
        **options: Any,
    ) -> Scored:
        """Score a run, with the arguments of `evaluate`."""
        result = evaluate(labels, detections, protocol, device=device, **options)
        labels, detections = narrowed(labels, detections, options.get('scenes'))
        matcher = main_matcher(align(labels, detections, result.protocol), device)
        return cls(labels, detections, result, matcher, device)

    @property
    def per_class(self) -> dict[str, Figures]:
        """Each class's figures for the shape that `matcher` judges."""
        return next(iter(self.result.shapes.values())).per_class

    def aligned_with(self, **changes: Any) -> Aligned:
        """The same run under a protocol with other rules or settings."""
        return align(self.labels, self.detections, replace(self.result.protocol, **changes))

    def matcher_with(self, **changes: Any) -> Matcher:
        """The matcher of the same."""
        return main_matcher(self.aligned_with(**changes), self.device)


def main_matcher(aligned: Aligned, device: str) -> Matcher:
    """The matcher for OBB or, for a horizontal detector, HBB."""
    return next(iter(build_matchers(aligned, device).values()))


def metric_thresholds(metric: str) -> tuple[float, ...]:
    """The IoU thresholds that 'AP50', 'AP75' or 'AP50_95' averages over."""
    check_choice('The metric', metric, _METRICS)
    return _METRICS[metric]


def class_aps(
    matcher: Matcher,
    thresholds: Sequence[float] = (0.5,),
    images: np.ndarray | None = None,
    score_thr: float = -np.inf,
) -> np.ndarray:
    """Each class's AP, as if there were only the masked `images` and no lower scores."""
    labels, detections = matcher.aligned.labels, matcher.aligned.detections
    wanted, kept = matcher.counted, detections.scores >= score_thr
    if images is not None:
        wanted, kept = wanted & images[labels.image_ids], kept & images[detections.image_ids]
    kept = kept[matcher.ranking]
    claims = matcher.match(thresholds)
    claims[:, ~kept[matcher.places]] = -1
    return average_precisions(matcher, claims, wanted, kept).mean(axis=1)


def weighted_aps(
    hits: np.ndarray, weights: np.ndarray, objects: np.ndarray, protocol: Protocol
) -> np.ndarray:
    """One class's AP for each row of `weights`, which says how often each detection counts.

    `hits` masks the class's hits among its ranked hits and false detections. `objects` holds
    each row's number of objects. Where that is 0, the AP is NaN.
    """
    places, points = np.flatnonzero(hits), RECALL_POINTS[protocol.average]
    found = weights.take(places, axis=1).cumsum(axis=1, dtype=np.float64)
    precisions = found / np.maximum(weights.cumsum(axis=1).take(places, axis=1), 1)
    return np.array([
        average_precision(rising, curve, len(places), count, points) if count else np.nan
        for rising, curve, count in zip(found, precisions, objects.tolist())
    ])  # fmt: skip
