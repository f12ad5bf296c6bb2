"""From matches to precision, recall and average precision."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..compute import greater, kernel, variable
from .matching import Matcher

# The rounding of these points is part of each protocol: the devkit's fourth is just above 0.3.
RECALL_POINTS = {
    '11 points': np.arange(0, 1.1, 0.1),
    '101 points': np.linspace(0, 1, 101),
    'area': np.empty(0),
}


class Curve(NamedTuple):
    """One class's hits and false detections so far, after each distinct score from the top."""

    scores: np.ndarray
    hits: np.ndarray
    false: np.ndarray


def average_precisions(
    matcher: Matcher, claims: np.ndarray, wanted: np.ndarray, liable: np.ndarray
) -> np.ndarray:
    """(classes, thresholds) AP from `Matcher.match`, NaN for a class without `wanted` objects.

    A detection that claims another object is left out. So is one that claims none and is not
    `liable`, a mask in the order of the ranking.
    """
    labels = matcher.aligned.labels
    objects = np.bincount(labels.class_ids[wanted], minlength=len(labels.classes))
    starts = class_starts(matcher)
    liable_before = np.concatenate([[0], np.cumsum(liable)])
    values = np.full((len(objects), len(claims)), np.nan)
    _fill_average_precisions(
        claims,
        np.searchsorted(matcher.places, starts),
        np.append(wanted, False),  # A claim of -1 reads the last entry.
        liable[matcher.places],
        liable_before[matcher.places],
        liable_before[starts],
        objects,
        RECALL_POINTS[matcher.aligned.protocol.average],
        np.empty((2, len(matcher.places) + 1)),
        values,
    )
    return values


def curves(matcher: Matcher, threshold: float) -> list[Curve]:
    """Each class's curve at one IoU threshold. Tied scores count together."""
    claims = matcher.claims(threshold)
    hits, false = np.append(matcher.counted, False)[claims], claims < 0
    scores = matcher.aligned.detections.scores[matcher.ranking]
    starts = class_starts(matcher).tolist()
    found = []
    for own in map(slice, starts, starts[1:]):
        ends = np.flatnonzero(np.diff(scores[own], append=-np.inf))
        found.append(Curve(scores[own][ends], hits[own].cumsum()[ends], false[own].cumsum()[ends]))
    return found


def class_starts(matcher: Matcher) -> np.ndarray:
    """Where each class starts in the ranking, and where the last one ends."""
    detections = matcher.aligned.detections
    counts = np.bincount(detections.class_ids, minlength=len(detections.classes))
    return np.concatenate([[0], np.cumsum(counts)])


@kernel
def average_precision(
    hits: np.ndarray, precisions: np.ndarray, count: int, objects: int, points: np.ndarray
) -> float:
    """The AP of a curve, from its rising `hits` and its `precisions` at its first `count` steps.

    It is the mean of the envelope at the recall `points` or, without any, the area under it.
    """
    total = envelope = 0.0
    point = len(points) - 1
    while point >= 0 and (not count or points[point] > hits[count - 1] / objects):
        point -= 1
    for step in range(count - 1, -1, -1):
        envelope = greater(envelope, precisions[step])
        before = hits[step - 1] if step else 0.0
        if not len(points):
            total += envelope * (hits[step] - before)
        while point >= 0 and (not step or points[point] > before / objects):
            total += envelope
            point -= 1
    return total / (len(points) if len(points) else objects)


@kernel
def _fill_average_precisions(
    claims: np.ndarray,
    starts: np.ndarray,
    wanted: np.ndarray,
    liable: np.ndarray,
    liable_before: np.ndarray,
    liable_before_class: np.ndarray,
    objects: np.ndarray,
    points: np.ndarray,
    space: np.ndarray,
    values: np.ndarray,
) -> None:
    hits, precisions = space[0], space[1]
    for class_id in range(len(objects)):
        for level in range(len(claims) if objects[class_id] else 0):
            count, not_false = variable(0), liable_before_class[class_id]
            for contender in range(starts[class_id], starts[class_id + 1]):
                claim = claims[level, contender]
                # Written for every contender and kept for hits, which spares a branch.
                hits[count] = count + 1
                precisions[count] = (count + 1) / (count + 1 + liable_before[contender] - not_false)
                count += wanted[claim]
                not_false += liable[contender] & (claim >= 0)
            values[class_id, level] = average_precision(
                hits, precisions, count, objects[class_id], points
            )
