from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapes import found_ships, random_boxes, seeds, ships

from dota_map_plugin import DotaMapError, evaluate, iou, to_horizontal, to_quads
from dota_map_plugin.tiling.views import View, make_views
from dota_map_plugin.tiling.windows import Tiling, cut_labels

ALL_EIGHT = make_views(1, ['horizontal', 'vertical', 'diagonal'], [90, 180, 270])


def test_views_that_show_the_same_run_once():
    assert len(ALL_EIGHT) == 8
    assert len(make_views([0.5, 1, 1.0, 1.5], ['horizontal', 'vertical'])) == 9


def test_a_quarter_turn_is_undone():
    seen = to_quads([[20, 70, 40, 10, 0.3 - np.pi / 2]])
    assert View(turn=90).restore_quads(seen, 100, 100) == pytest.approx(
        to_quads([[30, 20, 40, 10, 0.3]])
    )


@pytest.mark.parametrize('view', ALL_EIGHT, ids=str)
def test_boxes_move_as_pixels_do(view):
    tile = np.zeros((20, 20, 3), np.uint8)
    tile[2:5, 7:16] = 1
    ys, xs, _ = np.nonzero(view.show_image(tile))
    hull = to_horizontal(view.show_quads(to_quads([[7, 2, 16, 5]]), 20, 20))
    assert hull.tolist() == [[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]]


@given(
    seeds,
    st.lists(st.sampled_from([0.5, 0.78, 1, 1.17, 1.5]), min_size=1, max_size=2),
    st.sets(st.sampled_from(['horizontal', 'vertical', 'diagonal'])),
    st.sets(st.sampled_from([90, 180, 270]), max_size=1),
    st.sampled_from(['nms', 'soft', 'fuse']),
)
def test_perfect_tile_predictions_give_map_1_through_every_view(seed, scales, flips, turns, method):
    rng, tiling = np.random.default_rng(seed), Tiling(128, 80)
    boxes = random_boxes(rng, 12, extent=260, sides=(6, 20)) + [20, 20, 0, 0, 0]
    labels = ships(boxes[np.triu(iou(boxes, boxes), 1).sum(axis=0) == 0])
    quads, image_ids, images, names = [], [], [], []
    for view in make_views(scales, sorted(flips), sorted(turns)):
        cut, inside = cut_labels(labels, tiling.tile_names('P1', 300, 300, view.scale))
        whole, side = cut.take(inside == 1), tiling.side(view.scale)
        seen = view.show_quads(whole.quads, side, 128).astype(np.float32)
        quads.append(view.restore_quads(seen.astype(float), side, 128))
        image_ids.append(whole.image_ids + len(images))
        images += cut.images
        names += [str(view)] * len(cut.images)
    found = replace(
        found_ships(np.vstack(quads), rng.uniform(0.5, 1, sum(map(len, quads)))),
        image_ids=np.concatenate(image_ids),
        images=tuple(images),
        views=tuple(names),
    )
    result = evaluate(labels, found, merge=method)
    assert result.obb['AP50_95'] == result.hbb['AP50_95'] == 1
    assert result.obb.per_class['ship']['detections'] == len(labels)


@pytest.mark.parametrize('options', [dict(flips='up'), dict(turns=45), dict(scales=[])])
def test_bad_views(options):
    with pytest.raises(DotaMapError, match='Choose from|at least one'):
        make_views(**options)
