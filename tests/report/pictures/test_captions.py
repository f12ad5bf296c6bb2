import numpy as np
import pytest
from PIL import Image

from dota_map_plugin.report.pictures.drawing import draw_quads
from dota_map_plugin.report.pictures.fonts import font_with


def drawn(caption):
    image = Image.new('RGB', (200, 60))
    draw_quads(image, np.array([[10.0, 30, 50, 30, 50, 50, 10, 50]]), 'white', [caption])
    return image.tobytes()


@pytest.mark.parametrize('names', [('飞机', '船舶'), ('кран', 'мост')])
def test_names_are_drawn_in_their_own_letters(names):
    if font_with(''.join(names)) is None:
        pytest.skip('no installed font has these letters')
    # Empty boxes would look alike.
    assert drawn(names[0]) != drawn(names[1])
    assert drawn(names[0]) != drawn(names[0].encode('unicode_escape').decode())


def test_letters_that_no_font_has_are_escaped():
    assert drawn('\U0010fff0 0.90') == drawn(r'\U0010fff0 0.90')
