"""A square picture to draw on in turned coordinates, which collects DOTA labels as it goes."""

from __future__ import annotations

import copy

import numpy as np
from PIL import Image, ImageDraw

OVERSAMPLING = 3
SHADOW = (10, 16, 26, 95)
SUN = np.array([0.6, 0.8])  # Where a shadow falls, for each unit of height.


def rectangle(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def disc(radius, x=0.0, y=0.0):
    angles = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    return np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], axis=1)


def mirrored(half):
    """The whole outline of a shape that is symmetric about the x axis."""
    return [*half, *[(x, -y) for x, y in reversed(half)]]


class Canvas:
    """Its origin is the picture's centre. `at` gives another view of the same picture."""

    def __init__(self, size, rng):
        self.size, self.rng = size, rng
        self.picture = Image.new('RGB', (size * OVERSAMPLING,) * 2)
        self.pen = ImageDraw.Draw(self.picture, 'RGBA')
        self.labels = []
        self.origin, self.angle, self.opacity = np.full(2, size / 2), 0.0, 1.0

    def at(self, x, y, angle=0.0):
        view = copy.copy(self)
        view.origin, view.angle = self.pixels([(x, y)])[0], self.angle + angle
        return view

    def pixels(self, points):
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.asarray(points) @ np.array([[cos, sin], [-sin, cos]]) + self.origin

    def fill(self, points, colour, height=0.0):
        """Draw a polygon, over its shadow if it has a height."""
        outline = self.pixels(points)
        if height:
            self._paint(outline + SUN * height, SHADOW)
        self._paint(outline, colour)

    def _paint(self, outline, colour):
        *rgb, alpha = (*colour, 255)[:4]
        fill = (*map(int, rgb), int(alpha * self.opacity))
        self.pen.polygon((outline * OVERSAMPLING).ravel().tolist(), fill=fill)

    def label(self, name, length, width):
        """Label an object at the origin. False, with no label, if it would leave the picture.

        One object in twenty is difficult, and is drawn faintly from here on.
        """
        quad = self.pixels(rectangle(-length / 2, -width / 2, length / 2, width / 2))
        if quad.min() < 0 or quad.max() > self.size:
            return False
        difficult = self.rng.random() < 0.05
        self.opacity = 0.3 if difficult else 1.0
        self.labels.append(' '.join([*(f'{x:.1f}' for x in quad.ravel()), name, f'{difficult:d}']))
        return True

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def photograph(self):
        """The finished picture, with uneven light and a little grain."""
        pixels = np.array(self.picture.reduce(OVERSAMPLING), dtype=np.float32)
        for cells, strength in (5, 0.04), (24, 0.02), (120, 0.015):
            noise = Image.fromarray(self.rng.normal(1, strength, (cells, cells)).astype(np.float32))
            pixels *= np.asarray(noise.resize((self.size, self.size), Image.BICUBIC))[..., None]
        pixels += self.rng.normal(0, 1.5, pixels.shape)
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
