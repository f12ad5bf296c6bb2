import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapes import random_boxes, reference_iou, seeds

from dota_map_plugin import to_quads
from dota_map_plugin.geometry.suppression import suppress


def plain_nms(quads, scores, groups, threshold, soft):
    overlaps = reference_iou(quads, quads) * (groups[:, None] == groups)
    waiting, kept = dict(enumerate(scores)), {}
    while waiting:
        best = max(waiting, key=waiting.get)
        kept[best] = waiting.pop(best)
        for row in [row for row in waiting if overlaps[best, row] > threshold]:
            waiting[row] *= (1 - overlaps[best, row]) * soft
            if waiting[row] < 1e-3:
                del waiting[row]
    return kept


@given(seeds, st.sampled_from([0.0, 0.1, 0.5]), st.booleans())
def test_equals_plain_nms_over_shapely(seed, threshold, soft):
    rng = np.random.default_rng(seed)
    quads = to_quads(random_boxes(rng, 30, extent=80))
    scores, groups = rng.random(30), rng.integers(0, 2, 30)
    rows, kept = suppress(quads, scores, groups, np.full(30, threshold), soft)
    assert dict(zip(rows, kept)) == pytest.approx(plain_nms(quads, scores, groups, threshold, soft))


def test_crossed_boxes_both_stay():
    quads = to_quads([[50, 50, 100, 10, np.pi / 4], [50, 50, 100, 10, -np.pi / 4]])
    rows, _ = suppress(quads, np.array([0.9, 0.8]), np.zeros(2, np.int64), np.full(2, 0.1))
    assert rows.tolist() == [0, 1]
