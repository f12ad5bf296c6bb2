import sys

import numpy as np
import pytest
import shapely
from hypothesis import given
from shapes import Q, polygons, random_boxes, seeds

from dota_map_plugin import DotaMapError, iou, to_horizontal, to_quads, to_rotated
from dota_map_plugin.geometry.boxes import areas, untangle


def test_a_positive_angle_turns_clockwise_on_the_screen():
    quad = to_quads([[0, 0, 20, 2, np.pi / 2]]).round(9)
    assert quad.tolist() == [[1, -10, 1, 10, -1, 10, -1, -10]]


def test_a_quad_stretches_exactly():
    stretched = to_quads([[10, 0, 30, 20, 20, 30, 0, 10]]) * np.tile([2, 1], 4)
    assert stretched.tolist() == [[20, 0, 60, 20, 40, 30, 0, 10]]
    assert areas(stretched) == [800]


@given(seeds)
def test_hulls_areas_and_untangling_agree_with_shapely(seed):
    raw = np.random.default_rng(seed).uniform(-50, 50, (20, 8))
    quads = untangle(raw)
    assert shapely.is_valid(polygons(quads)).all()
    assert ((quads == raw).all(axis=1) == shapely.is_valid(polygons(raw))).all()
    assert (to_horizontal(raw) == shapely.bounds(polygons(quads))).all()
    assert areas(quads) == pytest.approx(shapely.area(polygons(quads)))


@given(seeds)
def test_rotated_boxes_survive_a_round_trip(seed):
    pytest.importorskip('cv2')
    boxes = random_boxes(np.random.default_rng(seed), 10)
    assert iou(boxes, to_rotated(to_quads(boxes))).diagonal().min() > 0.9999


def test_missing_opencv_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, 'cv2', None)
    with pytest.raises(DotaMapError, match='pip install opencv-python-headless'):
        to_rotated([Q])
