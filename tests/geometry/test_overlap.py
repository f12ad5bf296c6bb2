from math import pi

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapes import Q, polygons, random_boxes, reference_iou, seeds

from dota_map_plugin import DotaMapError, iou, to_quads
from dota_map_plugin.geometry.boxes import untangle

SAME = (0, 0, 180.6422271729, 136.3633728027, 0.9559648633)
FAR = (20000, 20000, 10, 4, 0.5)


@pytest.mark.parametrize(
    'a, b, expected, tolerance',
    [
        (SAME, SAME, 1, 1e-12),
        (
            (135.07, 406.72, 7.9445e-7, 1971.1, 1.7708),
            (151.008, 436.2173, 302.0159, 313.7347, 3.1184),
            2.6e-9,
            1e-10,
        ),
        (
            (1156.5, 186.5, 187.13101196, 23.99966049, 0.00534754),
            (1161.5, 187, 24, 183, 1.57079637),
            0.9111,
            1e-4,
        ),
        (FAR, (20000 + np.cos(0.5), 20000 + np.sin(0.5), 10, 4, 0.5), 9 / 11, 1e-10),
        ((50, 50, 100, 10, pi / 4), (50, 50, 100, 10, -pi / 4), 1 / 19, 1e-12),
        ((0, 0, 100, 4, pi / 4), (10, -10, 100, 4, pi / 4), 0, 0),
        ((0, 0, 100, 4, -pi / 4), (10, -10, 100, 4, -pi / 4), 0.75, 5e-3),
        ((0, 0, 10, 10, 10, 0, 0, 10), (0, 0, 10, 10), 1, 0),
        (Q, (20, 0, 40, 10), 0, 0),
        ((5, 5, 0, 0, 0), (5, 5, 0, 0, 0), 0, 0),
        ((0, 0, 5, 5, 10, 10, 3, 3), Q, 0, 0),
    ],
)
def test_known_pairs(a, b, expected, tolerance):
    assert iou([a], [b])[0, 0] == pytest.approx(expected, abs=tolerance)
    assert iou([b], [a])[0, 0] == pytest.approx(expected, abs=tolerance)


def test_corner_order_does_not_matter():
    points = np.array([[0, 0], [100, 0], [70, 20], [30, 20]])
    orders = [np.roll(points[::step], k, axis=0).ravel() for step in (1, -1) for k in range(4)]
    assert iou(orders, [[0, 0, 100, 9]]) == pytest.approx(0.51167, abs=1e-5)


@given(seeds, st.sampled_from([0, 1e3, 3e4]))
def test_any_quads_agree_with_shapely(seed, offset):
    quads = untangle(np.random.default_rng(seed).uniform(0, 60, (24, 8)) + offset)
    expected = reference_iou(quads[:12] - offset, quads[12:] - offset)
    found = iou(quads[:12], quads[12:])
    assert np.abs(found - expected).max() < 1e-9
    assert ((found == 0) == (expected == 0)).all()


@given(seeds)
def test_quads_on_a_coarse_grid_agree_with_shapely(seed):
    """These share corners and sides, and include triangles, spikes and lines."""
    quads = untangle(np.random.default_rng(seed).integers(0, 5, (30, 8)).astype(float))
    shapes = shapely.buffer(shapely.make_valid(polygons(quads)), 0)
    shared = shapely.area(shapely.intersection(shapes[:, None], shapes[None]))
    union = shapely.area(shapes)[:, None] + shapely.area(shapes) - shared
    assert np.abs(iou(quads, quads) - shared / np.maximum(union, 1e-9)).max() < 1e-9


@given(seeds, st.sampled_from([0, 1e-14, 1e-9, 1e-5]))
def test_nearly_equal_boxes(seed, noise):
    rng = np.random.default_rng(seed)
    boxes = random_boxes(rng, 10)
    boxes[:, 4] = rng.integers(0, 8, 10) * pi / 4
    moved = boxes + rng.uniform(-noise, noise, boxes.shape)
    assert np.abs(iou(boxes, moved).diagonal() - 1).max() < 1e-12 + 20 * noise


def test_many_overlapping_pairs_span_blocks_and_threads():
    boxes = random_boxes(np.random.default_rng(0), 2100, extent=40)
    matrix = iou(boxes, boxes)
    assert np.abs(matrix - matrix.T).max() < 1e-12
    quads = to_quads(boxes)
    assert np.abs(matrix[::300] - reference_iou(quads[::300], quads)).max() < 1e-9


def test_empty_sides():
    assert iou([], [Q]).shape == (0, 1)
    assert iou([Q], np.empty((0, 5))).shape == (1, 0)


@pytest.mark.parametrize(
    'boxes, message',
    [([[0, 0, np.nan, 1]], 'NaN'), ([[0, 0, 1, 1, np.inf]], 'NaN'), ([[1, 2, 3]], r'\(1, 3\)')],
)
def test_bad_boxes_are_refused(boxes, message):
    with pytest.raises(DotaMapError, match=message):
        iou(boxes, [Q])


def test_a_matrix_past_the_limit_is_refused():
    with pytest.raises(DotaMapError, match='past the limit'):
        iou(np.zeros((40_000, 4)), np.zeros((40_000, 4)))
