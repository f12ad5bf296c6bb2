import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapes import polygons, random_boxes, seeds, ships

from dota_map_plugin import DotaMapError
from dota_map_plugin.tiling.windows import Tiling, crop, cut_labels


def test_the_last_window_moves_back():
    assert [x for x, _, _ in Tiling().windows(2000, 1000)] == [0, 824, 976]


def test_a_scale_changes_the_window_and_its_overlap():
    assert Tiling().windows(1300, 100, 1.5) == [(0, 0, 682), (549, 0, 682), (618, 0, 682)]
    assert Tiling().tile_names('P1', 700, 500, 0.5) == ['P1__2048__0___0']


def test_the_overlap_follows_the_size():
    assert Tiling.of(512) == Tiling(512, 412, 0.7)


@given(st.integers(1, 3000), st.integers(32, 1024), st.floats(0.2, 1), st.floats(0.3, 2))
def test_windows_cover_the_scene_and_stay_inside_it(width, size, share, scale):
    windows = Tiling(size, int(size * share)).windows(width, 1, scale)
    starts, side = [x for x, _, _ in windows], windows[0][2]
    assert starts[0] == 0 and starts[-1] + side == max(width, side)
    assert all(0 < step <= side for step in np.diff(starts))


@pytest.mark.parametrize(
    'settings, message',
    [
        (dict(stride=2000), 'leave no gap'),
        (dict(stride=0), 'leave no gap'),
        (dict(size=8), 'outside 16'),
        (dict(size='big'), 'whole number'),
        (dict(keep=70), 'from 0 to 1'),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(DotaMapError, match=message):
        Tiling.of(**settings)


def test_an_input_size_given_as_a_scale_is_explained():
    with pytest.raises(DotaMapError, match='0.78, 1 and 1.17'):
        Tiling().side(800)


def test_a_cut_object_stays_whole_and_shifted():
    cut, inside = cut_labels(ships([[940, 10, 1040, 30]]), Tiling().tile_names('P1', 1848, 100))
    assert inside.tolist() == [0.84, 1]
    assert cut.quads[:, [0, 2]].tolist() == [[940, 1040], [116, 216]]


@given(seeds)
def test_shares_inside_agree_with_shapely(seed):
    labels, tiling = ships(random_boxes(np.random.default_rng(seed), 15)), Tiling(64, 50)
    cut, inside = cut_labels(labels, tiling.tile_names('P1', 200, 200))
    windows = [shapely.box(x, y, x + side, y + side) for x, y, side in tiling.windows(200, 200)]
    objects = polygons(labels.quads)
    shares = shapely.area(shapely.intersection(np.c_[windows], objects)) / shapely.area(objects)
    assert inside == pytest.approx(shares[shares > 5e-8], abs=1e-7)
    assert cut.image_ids.tolist() == np.nonzero(shares > 5e-8)[0].tolist()


def test_a_window_past_the_edge_is_padded():
    window = crop(np.full((3, 5, 3), 9, np.uint8), 2, 0, 4, (1, 2, 3))
    assert (window[:3, :3] == 9).all()
    assert (window[3] == [1, 2, 3]).all() and (window[:, 3] == [1, 2, 3]).all()
