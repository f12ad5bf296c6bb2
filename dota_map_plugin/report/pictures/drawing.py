"""Boxes drawn over an image."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .fonts import escaped, font_with

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LABEL_COLOUR, DETECTION_COLOUR, ALERT_COLOUR = '#56B4E9', '#F0E442', '#D55E00'
_FONT_SIZE, _LONGEST_CAPTION = 13, 48


def draw_quads(
    image: Image.Image,
    quads: np.ndarray,
    colour: str,
    captions: Sequence[str] = (),
    mark_first_corner: bool = False,
) -> None:
    """Outline quads on `image`, each with its caption if there are any."""
    pen = ImageDraw.Draw(image)
    for quad in quads.tolist():
        pen.line(quad + quad[:2], colour, width=2, joint='curve')
        if mark_first_corner:
            pen.ellipse([quad[0] - 3, quad[1] - 3, quad[0] + 3, quad[1] + 3], ALERT_COLOUR)
    for quad, caption in zip(quads, captions):
        draw_caption(image, quad, caption, colour)


def draw_caption(image: Image.Image, quad: np.ndarray, caption: str, colour: str) -> None:
    """A caption on a ground of its own, which is legible on any image, above the top corner."""
    caption = ' '.join(caption.split())[:_LONGEST_CAPTION]
    # Captions differ in their scores, so a font is looked up by the letters beyond ASCII alone.
    font = _font(''.join(sorted({letter for letter in caption if not letter.isascii()})))
    if font is None:
        caption, font = escaped(caption), _font('')
    pen, corners = ImageDraw.Draw(image), quad.reshape(4, 2)
    size = np.add(pen.textbbox((0, 0), caption, font)[2:], 4)
    start = (corners[corners[:, 1].argmin()] - [0, size[1] + 4]).clip(0, image.size - size)
    pen.rectangle([*start, *(start + size)], colour)
    pen.text(tuple(start + 2), caption, 'black', font)


@lru_cache(maxsize=256)
def _font(letters: str) -> Any:
    file = font_with(f'{letters}a0.')
    return ImageFont.truetype(file, _FONT_SIZE) if file else None
