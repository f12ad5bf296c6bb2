"""Platt calibration: scores that mean the chance of a hit."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...scoring.matching import Matcher
from ...structures import Detections
from ...structures.classes import class_ids_in

_BINS = 10
# With fewer hits or false detections than this, a class takes the fit of all classes together.
_ENOUGH_OF_EACH = 20
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Reliability:
    """Detections in ten bins of score: each filled bin's mean score, share of hits and count.

    `error` is the expected calibration error: the mean gap between the two, by count.
    """

    error: float | None
    scores: tuple[float, ...]
    hit_rates: tuple[float, ...]
    counts: tuple[int, ...]

    @classmethod
    def of(cls, scores: np.ndarray, hits: np.ndarray) -> Reliability:
        """From each detection's score, and whether it is a hit."""
        bins = np.minimum(scores * _BINS, _BINS - 1).astype(np.int64)
        counts = np.bincount(bins)
        means, rates = (
            np.bincount(bins, v)[counts > 0] / counts[counts > 0] for v in (scores, hits)
        )
        counts = counts[counts > 0]
        error = float(abs(means - rates) @ counts / len(scores)) if len(scores) else None
        return cls(error, *(tuple(column.tolist()) for column in (means, rates, counts)))


@dataclass(frozen=True)
class Calibration:
    """A class's new score is `sigmoid(slope * logit(score) + offset)`. Its AP stays the same.

    `before` and `after` are measured on scenes that the fit did not see.
    """

    slopes: dict[str, float]
    offsets: dict[str, float]
    before: Reliability
    after: Reliability

    def apply(self, detections: Detections) -> Detections:
        """Merged detections with calibrated scores. Those of other classes stay as they are."""
        places = class_ids_in(list(self.slopes), detections.classes)[detections.class_ids]
        slopes, offsets = (
            np.array([*self.slopes.values(), 1]),
            np.array([*self.offsets.values(), 0]),
        )
        scores = _sigmoid(slopes[places] * _logit(detections.scores) + offsets[places])
        return replace(detections, scores=np.where(places < 0, detections.scores, scores))


def calibrate(fitting: Matcher, held_out: Matcher) -> Calibration:
    """Fit each class on one part of the scenes, and measure on the other, at IoU 0.5."""
    found, hits = _judged(fitting)
    logits = _logit(found.scores)
    pooled, slopes, offsets = _fit(logits, hits), {}, {}
    for class_id, name in enumerate(found.classes):
        own = found.class_ids == class_id
        enough = np.bincount(hits[own], minlength=2).min() >= _ENOUGH_OF_EACH
        slopes[name], offsets[name] = _fit(logits[own], hits[own]) if enough else pooled
    found, hits = _judged(held_out)
    before = Reliability.of(found.scores, hits)
    fitted = Calibration(slopes, offsets, before, before)
    return replace(fitted, after=Reliability.of(fitted.apply(found).scores, hits))


def _judged(matcher: Matcher) -> tuple[Detections, np.ndarray]:
    """The hits and the false detections, and which are the hits."""
    claims = matcher.claims(0.5)
    hits = np.append(matcher.counted, False)[claims]
    judged = hits | (claims < 0)
    return matcher.aligned.detections.take(matcher.ranking[judged]), hits[judged]


def _fit(logits: np.ndarray, hits: np.ndarray) -> tuple[float, float]:
    """Logistic regression by Newton's method. Platt's softened targets keep it finite."""
    if not len(hits):
        return 1.0, 0.0
    count = hits.sum()
    targets = np.where(hits, (count + 1) / (count + 2), 1 / (len(hits) - count + 2))
    inputs, fit = np.stack([logits, np.ones(len(logits))]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = _sigmoid(fit @ inputs)
        curvature = (inputs * (chances * (1 - chances))) @ inputs.T
        step = np.linalg.lstsq(curvature, inputs @ (targets - chances), rcond=1e-10)[0]
        fit += step
        if abs(step).max() < 1e-6:
            break
    if fit[0] <= 1e-3:  # A flat or falling fit would undo the ranking, so only shift the scores.
        return 1.0, float(_logit(targets.mean()) - logits.mean())
    return float(fit[0]), float(fit[1])


def _logit(scores: np.ndarray) -> np.ndarray:
    inside = np.clip(scores, 1e-9, 1 - 1e-9)
    return np.log(inside / (1 - inside))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
