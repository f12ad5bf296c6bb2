import base64
import io
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from planted import ODD_NAMES, World

from dota_map_plugin import evaluate, plot_curves
from dota_map_plugin.analysis.scored import Scored
from dota_map_plugin.report.pictures.curves import precision_panels
from dota_map_plugin.report.pictures.cuts import Window, cut_windows, data_url

NOISE = np.random.default_rng(0).integers(0, 256, (640, 320, 3), np.uint8)


@pytest.fixture(scope='module')
def noise_file(tmp_path_factory):
    path = tmp_path_factory.mktemp('images') / 'noise.png'
    Image.fromarray(NOISE).save(path)
    return path


@given(st.integers(-300, 400), st.integers(-300, 700), st.integers(1, 700))
def test_a_window_shows_its_part_of_the_scene(noise_file, x, y, side):
    window = Window.around([x, y, x + side, y + side], 128)
    (cut,) = cut_windows(noise_file, [window])
    padded = Image.new('RGB', (window.width, window.height), '#30343b')
    padded.paste(Image.fromarray(NOISE), (-window.left, -window.top))
    assert max(cut.size) <= 128
    assert np.array_equal(cut, padded.reduce(window.shrink))


def test_a_picture_shrinks_until_it_fits():
    jpeg = base64.b64decode(data_url(Image.fromarray(NOISE), 5000).split(',')[1])
    width, height = Image.open(io.BytesIO(jpeg)).size
    assert 2500 < len(jpeg) <= 5000
    assert height / width == pytest.approx(2, abs=0.1)


def test_the_area_under_a_drawn_curve_is_its_ap():
    world = World()
    found = world.detect_with_every_fault()
    figures = evaluate(world.labels, found, 'voc12').obb.per_class
    panels = precision_panels(Scored.of(world.labels, found, 'voc12'))
    assert len(panels) == 3
    for name, lines, _ in panels:
        for key, points in lines.items():
            assert np.diff(points[:, 0]) @ points[1:, 1] == pytest.approx(figures[name][key])


@pytest.mark.parametrize('suffix, start', [('png', b'\x89PNG'), ('pdf', b'%PDF')])
def test_curves_are_saved_with_odd_names_as_text(tmp_path, suffix, start):
    """As mathematics, `$x^$` would raise. A letter that its font lacks would warn."""
    world = World(classes=ODD_NAMES)
    with warnings.catch_warnings():
        warnings.filterwarnings('error', '.*Glyph')
        plot_curves(
            world.labels, world.detect(rows=world.names != 'a_b%'), tmp_path / f'c.{suffix}'
        )
    assert (tmp_path / f'c.{suffix}').read_bytes().startswith(start)
