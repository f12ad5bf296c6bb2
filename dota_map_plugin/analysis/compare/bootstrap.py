"""The paired bootstrap over scenes. Matches stay within a scene, so runs are matched only once."""

from __future__ import annotations

from statistics import NormalDist
from typing import Sequence

import numpy as np

from ...compute import in_threads
from ...scoring.matching import Matcher
from ...scoring.precision import class_starts
from ...tiling.names import scene_of
from ..scored import weighted_aps

CONFIDENCE = 0.95
# With fewer scenes, even the whole range of the resamples misses the truth too often.
LEAST_SCENES = 5
_CELLS_A_BLOCK = 1 << 17


def scene_weights(scenes: int, resamples: int, seed: int) -> np.ndarray:
    """How often each scene counts: once in the first row, and as drawn in each further one."""
    draws = np.random.default_rng(seed).multinomial(scenes, np.full(scenes, 1 / scenes), resamples)
    return np.vstack([np.ones(scenes, np.int64), draws])


def object_counts(matcher: Matcher, scenes: Sequence[str]) -> np.ndarray:
    """(scenes, classes): how many objects count."""
    labels = matcher.aligned.labels.take(matcher.counted)
    counts = np.zeros((len(scenes) + 1, len(labels.classes)))
    np.add.at(counts, (_scene_ids(matcher, scenes)[labels.image_ids], labels.class_ids), 1)
    return counts[:-1]


def resampled_aps(
    matcher: Matcher, thresholds: Sequence[float], scenes: Sequence[str], weights: np.ndarray
) -> np.ndarray:
    """(rows of `weights`, classes): the AP when each of `scenes` counts that often."""
    objects = (weights @ object_counts(matcher, scenes)).astype(np.int64)
    image_ids = matcher.aligned.detections.image_ids[matcher.ranking]
    scene_ids, starts = _scene_ids(matcher, scenes)[image_ids], class_starts(matcher)
    by_threshold = [matcher.claims(threshold) for threshold in thresholds]
    counted = np.append(matcher.counted, False)

    def one_class(class_id: int) -> np.ndarray:
        own, total = slice(*starts[class_id : class_id + 2]), np.zeros(len(weights))
        for claims in by_threshold:
            hits = counted[claims[own]]
            rows = np.flatnonzero((hits | (claims[own] < 0)) & (scene_ids[own] >= 0))
            rows = rows[: np.flatnonzero(hits[rows]).max(initial=-1) + 1]  # The rest add no AP.
            step = _CELLS_A_BLOCK // (len(rows) + 1) + 1
            for block in (slice(start, start + step) for start in range(0, len(weights), step)):
                total[block] += weighted_aps(
                    hits[rows],
                    weights[block].take(scene_ids[own][rows], axis=1),
                    objects[block, class_id],
                    matcher.aligned.protocol,
                )
        return total / len(thresholds)

    return np.column_stack(in_threads(one_class, range(objects.shape[1]), len(image_ids)))


def interval(resampled: np.ndarray, scenes: int) -> tuple[float, float] | tuple[None, None]:
    """The percentile interval, widened as Student's t widens a normal one.

    The plain percentiles are too narrow where the figure rests on few `scenes`.
    """
    resampled = resampled[np.isfinite(resampled)]
    if scenes < LEAST_SCENES or not len(resampled):
        return None, None
    normal, degrees = NormalDist(), scenes - 1
    z = normal.inv_cdf((1 + CONFIDENCE) / 2)
    t = z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    tail = normal.cdf(-t * (scenes / degrees) ** 0.5)
    low, high = np.quantile(resampled, [tail, 1 - tail]).tolist()
    return low, high


def _scene_ids(matcher: Matcher, scenes: Sequence[str]) -> np.ndarray:
    """The place in `scenes` of each of the matcher's images, or -1."""
    places = {name: place for place, name in enumerate(scenes)}
    return np.array([places.get(scene_of(name), -1) for name in matcher.aligned.labels.images])
