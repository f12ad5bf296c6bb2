"""Things seen from above. Each is drawn at the canvas's origin, and points along x."""

from __future__ import annotations

import numpy as np

from tools.demo.canvas import disc, mirrored, rectangle

WHITE, GLASS = (238, 240, 242), (36, 48, 62)
PAINTS = [WHITE, (200, 204, 210), (196, 52, 46), (48, 98, 178), (232, 188, 62), (70, 150, 130)]
ROOFS = [(172, 96, 74), (150, 156, 164), (188, 128, 92), (104, 128, 156), (206, 200, 188)]


def shade(colour, factor):
    return np.clip(np.multiply(colour, factor), 0, 255)


def plane(canvas):
    length = canvas.rng.uniform(36, 48)
    if not canvas.label('plane', length, 0.92 * length):
        return
    wing = np.array([(0.14, 0.04), (-0.13, 0.46), (-0.19, 0.46), (-0.08, 0.04)])
    tail = np.array([(-0.35, 0.02), (-0.46, 0.18), (-0.5, 0.18), (-0.46, 0.02)])
    engine = np.array(rectangle(0.02, 0.15, 0.14, 0.2))
    body = [(0.5, 0.01), (0.46, 0.04), (0.38, 0.056), (-0.28, 0.056), (-0.5, 0.015)]
    livery = canvas.pick(PAINTS[2:])
    for side in (length, length), (length, -length):
        canvas.fill(engine * side, livery, height=1)
        canvas.fill(wing * side, (218, 223, 230), height=2)
        canvas.fill(tail * side, livery, height=2)
    canvas.fill(np.multiply(mirrored(body), length), WHITE, height=2)
    canvas.fill(np.multiply(rectangle(0.41, -0.03, 0.44, 0.03), length), GLASS)


def ship(canvas, sailing=False):
    length = canvas.rng.uniform(30, 46)
    width = length * canvas.rng.uniform(0.26, 0.32)
    if not canvas.label('ship', length, width):
        return
    size = np.array([length, width])
    if sailing:
        for reach in 0.9, 1.3, 1.8:
            canvas.fill(mirrored([(0.3, 0.4), (-reach, 0.5 * reach)]) * size, (220, 240, 245, 20))
    hull = mirrored([(0.5, 0), (0.38, 0.3), (0.18, 0.5), (-0.44, 0.5), (-0.5, 0.38)]) * size
    canvas.fill(hull, canvas.pick([WHITE, WHITE, (190, 62, 50)]), height=1.5)
    canvas.fill(hull * (0.9, 0.74), canvas.pick([(196, 164, 120), (206, 212, 216), (96, 140, 120)]))
    canvas.fill(rectangle(-0.3, -0.3, 0.08, 0.3) * size, WHITE, height=1.2)
    canvas.fill(rectangle(0.03, -0.26, 0.09, 0.26) * size, GLASS)


def car(canvas):
    size = np.array([canvas.rng.uniform(16, 19), canvas.rng.uniform(8, 9)])
    if not canvas.label('small-vehicle', *size):
        return
    paint = canvas.pick(PAINTS)
    body = mirrored([(0.5, 0.3), (0.42, 0.5), (-0.44, 0.5), (-0.5, 0.36)])
    canvas.fill(body * size, paint, height=1.2)
    canvas.fill(rectangle(-0.36, -0.4, 0.24, 0.4) * size, GLASS)
    canvas.fill(rectangle(-0.25, -0.38, 0.08, 0.38) * size, shade(paint, 1.06))


def lorry(canvas):
    size = np.array([canvas.rng.uniform(30, 40), canvas.rng.uniform(10, 11)])
    if not canvas.label('large-vehicle', *size):
        return
    canvas.fill(rectangle(0.3, -0.46, 0.5, 0.46) * size, canvas.pick(PAINTS), height=1.5)
    canvas.fill(rectangle(0.42, -0.38, 0.47, 0.38) * size, GLASS)
    canvas.fill(rectangle(-0.5, -0.5, 0.27, 0.5) * size, canvas.pick(PAINTS), height=2)


def tank(canvas):
    canvas = canvas.at(0, 0, -canvas.angle)  # As in DOTA, its label is an upright square.
    radius = canvas.rng.uniform(11, 17)
    if not canvas.label('storage-tank', 2 * radius, 2 * radius):
        return
    canvas.fill(disc(radius), (196, 200, 204), height=4)
    canvas.fill(disc(0.88 * radius), canvas.pick([WHITE, (228, 222, 206)]))
    canvas.fill(rectangle(0, -0.5, radius, 0.5), (150, 154, 160))
    canvas.fill(disc(1.8), (130, 136, 142))


def house(canvas):
    x, y = canvas.rng.uniform(14, 22), canvas.rng.uniform(11, 15)
    roof = canvas.pick(ROOFS)
    canvas.fill(rectangle(-x, -y, x, y), shade(roof, 0.9), height=4)
    canvas.fill([(-x, -y), (x, -y), (x - y, 0), (y - x, 0)], shade(roof, 1.08))
    canvas.fill([(-x, y), (x, y), (x - y, 0), (y - x, 0)], shade(roof, 0.74))


def tree(canvas):
    radius = canvas.rng.uniform(5, 9)
    leaves = shade((58, 94, 52), canvas.rng.uniform(0.8, 1.15))
    canvas.fill(disc(radius) * canvas.rng.uniform(0.88, 1.1, (28, 1)), leaves, height=3)
    for x, y in canvas.rng.uniform(-0.5, 0.5, (5, 2)) * radius:
        canvas.fill(disc(0.35 * radius, x, y), shade(leaves, canvas.rng.uniform(1, 1.3)))
