from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapes import Q, found_ships, random_boxes, seeds, shuffled

from dota_map_plugin import Detections, DotaMapError, iou, merge, read_detections, to_quads
from dota_map_plugin.tiling import merging
from dota_map_plugin.tiling.names import locate
from dota_map_plugin.tiling.seams import touches_seam

LEFT, RIGHT = 'P1__1024__0___0', 'P1__1024__824___0'


@pytest.mark.parametrize(
    'tile, scene, point',
    [
        ('s__0.5__100___200', 's', [220, 440]),
        ('s__1024__824___0', 's', [834, 20]),
        ('s__1__824___0', 's', [834, 20]),
        ('site__a__1024__0___5', 'site__a', [10, 25]),
        ('P1', 'P1', [10, 20]),
    ],
)
def test_tile_names(tile, scene, point):
    merged = merge(found_ships([[10, 20, 30, 40]], images=[tile]))
    assert (merged.images, merged.quads[0, :2].tolist()) == ((scene,), point)


def test_scenes_with_a_common_start_stay_apart():
    tiles = ['site__a__1024__0___0', 'site__b__1024__0___0']
    assert len(merge(found_ships([Q, Q], images=tiles))) == 2


@pytest.mark.parametrize('method', ['nms', 'soft', 'fuse'])
def test_one_object_in_two_tiles_is_one_box(method):
    found = found_ships([[900, 50, 40, 20, 0], [76, 50, 40, 20, 0]], images=[LEFT, RIGHT])
    merged = merge(found, method)
    assert (merged.quads.tolist(), merged.scores.tolist()) == (found.quads[:1].tolist(), [0.9])
    assert len(merge(found.take(np.arange(0)), method)) == 0


def test_horizontal_boxes_merge_at_a_higher_threshold():
    row = [[0, 0, 30, 30], [10, 0, 40, 30]]
    assert len(merge(found_ships(row))) == 2
    assert len(merge(found_ships(to_quads(row)))) == 1


def test_a_threshold_for_each_class():
    boxes = to_quads([[0, 0, 30, 30], [10, 0, 40, 30]] * 2)
    names = ['ship', 'ship', 'plane', 'plane']
    found = Detections.from_arrays(boxes, names, ['P1'] * 4, [0.9, 0.8, 0.7, 0.6])
    assert merge(found, iou_thr={'Ship': 0.6}).scores.tolist() == [0.7, 0.9, 0.8]
    assert merge(found, iou_thr={'default': 0.6, 'ship': 0.1}).scores.tolist() == [0.7, 0.6, 0.9]
    with pytest.raises(DotaMapError, match="Did you mean 'ship'"):
        merge(found, iou_thr={'shp': 0.6})


def test_only_inner_edges_are_seams():
    boxes = [[0, 0, 30, 30], [990, 500, 1023, 530], [500, 990, 530, 1024]] * 2
    found = found_ships(boxes, images=[LEFT] * 3 + [RIGHT] * 3)
    assert touches_seam(found, locate(found.images)).tolist() == [0, 1, 0, 1, 0, 0]


def test_fusion_prefers_the_whole_box_to_a_surer_cut_one():
    cut, whole = [980, 40, 1024, 60], [156, 40, 256, 60]
    found = found_ships(to_quads([cut, whole]), [0.9, 0.7], [LEFT, RIGHT])
    assert merge(found).quads[0, 2] == 1024
    assert merge(found, 'fuse').quads.tolist() == to_quads([[980, 40, 1080, 60]]).tolist()


def test_fusion_averages_by_score_whatever_corner_comes_first():
    first, second = to_quads([[100, 100, 140, 120], [104, 100, 144, 120]])
    second = np.roll(second.reshape(4, 2)[::-1], 1, axis=0).ravel()
    lone = to_quads([[500, 500, 520, 520]])[0]
    found = replace(
        found_ships([first, second, lone], [0.75, 0.25, 0.8]),
        images=(LEFT, LEFT),
        views=('', 'horizontal flip'),
        image_ids=np.array([0, 1, 0], np.int32),
    )
    fused = merge(found, 'fuse')
    assert fused.scores.tolist() == [0.4, 0.5]
    assert fused.quads[1].tolist() == to_quads([[101, 100, 141, 120]])[0].tolist()


@given(seeds, st.sampled_from(['nms', 'soft', 'fuse']))
def test_the_order_of_rows_never_matters(seed, method):
    rng = np.random.default_rng(seed)
    tiles = list(rng.choice(['P1__64__0___0', 'P1__64__20___0', 'P1__128__0___0', 'P2'], 60))
    found = found_ships(random_boxes(rng, 60, 64, (15, 25)), rng.random(60).round(1), tiles)
    first, second = merge(found, method), merge(shuffled(found, seed), method)
    assert (first.quads == second.quads).all() and (first.scores == second.scores).all()


@pytest.mark.parametrize('method', ['nms', 'soft', 'fuse'])
def test_merging_in_parts_changes_nothing(method, monkeypatch):
    rng = np.random.default_rng(0)
    tiles = [f'P{scene}__64__{x}___0' for scene, x in rng.integers(0, 5, (300, 2)) * [1, 20]]
    found = found_ships(random_boxes(rng, 300, 64, (15, 25)), rng.random(300), tiles)
    whole = merge(found, method)
    monkeypatch.setattr(merging, '_ROWS_A_PART', 40)
    parts = merge(found, method)
    assert all((getattr(whole, name) == getattr(parts, name)).all() for name in whole.ROW_FIELDS)


def test_a_pile_of_boxes_leaves_one():
    boxes = np.tile([50, 50, 30, 10, 0.3], (20_000, 1))
    assert iou(merge(found_ships(boxes), 'fuse').quads, boxes[:1]) == pytest.approx(1)


@pytest.mark.parametrize('threshold, count', [(0.1, 60_849), (0.3, 63_849)])
def test_real_tiles_keep_the_known_counts(real_data, threshold, count):
    found = read_detections(real_data / 'data/tiles_v2/per_tile')
    assert len(merge(found, iou_thr=threshold)) == count
