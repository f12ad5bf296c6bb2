"""Windows of a scene as small JPEGs, cut in one pass that never holds the whole scene."""

from __future__ import annotations

import base64
import io
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np
from PIL import Image

from ...formats.images.reading import image_size, read_bands

# A power of two, so that every band starts on a whole pixel of every shrunken window.
_BAND_ROWS = 256
_GROUND = '#30343b'


class Window(NamedTuple):
    """A part of a scene, which is shown `shrink` times smaller."""

    left: int
    top: int
    width: int
    height: int
    shrink: int

    @classmethod
    def around(cls, hull: Sequence[float], most_pixels: int) -> Window:
        """The window that holds `xmin ymin xmax ymax` in about `most_pixels` a side, or fewer."""
        side = min(max(hull[2] - hull[0], hull[3] - hull[1], most_pixels), most_pixels * _BAND_ROWS)
        shrink = 1 << int(np.ceil(np.log2(side / most_pixels)))
        left, top = (int(value // shrink) * shrink for value in hull[:2])
        sides = np.clip(np.subtract(hull[2:], hull[:2]), 1, side)
        width, height = (int(np.ceil(value / shrink)) * shrink for value in sides)
        return cls(left, top, width, height, shrink)


def cut_windows(path: Path, windows: Sequence[Window]) -> list[Image.Image]:
    """The pixels of each window. What lies outside the scene is plain ground."""
    width, height = image_size(path)
    cuts = [Image.new('RGB', (w.width // w.shrink, w.height // w.shrink), _GROUND) for w in windows]
    needed = min(max(w.top + w.height for w in windows), height)
    starts = range(0, needed, _BAND_ROWS)
    bottoms = [min(start + _BAND_ROWS, height) for start in starts]
    for (band_top, band), start, bottom in zip(
        read_bands(path, bottoms, _BAND_ROWS), starts, bottoms
    ):
        for window, cut in zip(windows, cuts):
            left, right = max(window.left, 0), min(window.left + window.width, width)
            top, end = max(window.top, start), min(window.top + window.height, bottom)
            if left < right and top < end:
                part = Image.fromarray(band[top - band_top : end - band_top, left:right])
                place = (left - window.left) // window.shrink, (top - window.top) // window.shrink
                cut.paste(part.reduce(window.shrink), place)
    return cuts


def data_url(picture: Image.Image, most_bytes: int) -> str:
    """A JPEG to embed in the page, made smaller until it fits."""
    while True:
        file = io.BytesIO()
        picture.save(file, 'JPEG', quality=75, optimize=True)
        if file.tell() <= most_bytes:
            return f'data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}'
        scale = max(0.95 * (most_bytes / file.tell()) ** 0.5, 0.75)
        width, height = (max(int(side * scale), 1) for side in picture.size)
        picture = picture.resize((width, height))
