"""Boxes drawn over an image."""

from __future__ import annotations

from typing import Sequence

import numpy as np
from PIL import Image, ImageDraw

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LABEL_COLOUR, DETECTION_COLOUR, ALERT_COLOUR = '#56B4E9', '#F0E442', '#D55E00'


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
    for quad, caption in zip(quads.tolist(), captions):
        corner = min(quad[0::2]), min(quad[1::2]) - 12
        pen.text(corner, caption, colour, stroke_width=1, stroke_fill='black')
