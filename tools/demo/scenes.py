"""Draw a coast from the air: a marina, a quay, a road, a village and an airfield, in bands."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from tools.demo import objects
from tools.demo.canvas import Canvas, rectangle

SIZE = 768
FAR = 620  # Past the picture's corners, however the bands are turned.
ASPHALT, CONCRETE, GRASS = (78, 81, 86), (160, 159, 153), (112, 134, 82)
LINE, YELLOW = (232, 232, 226, 210), (226, 190, 70, 220)
QUARTER = np.pi / 2


def write_scene(root: Path, seed: int) -> None:
    """Write a scene and its labels, in DOTA's layout."""
    for folder in 'images', 'labelTxt':
        (root / folder).mkdir(parents=True, exist_ok=True)
    canvas = draw_scene(np.random.default_rng(seed))
    canvas.photograph().save(root / f'images/P{seed:04}.png', compress_level=1)
    lines = ['imagesource:drawn', 'gsd:null', *canvas.labels, '']
    (root / f'labelTxt/P{seed:04}.txt').write_text('\n'.join(lines))


def draw_scene(rng) -> Canvas:
    canvas = Canvas(SIZE, rng)
    coast = canvas.at(0, 0, rng.uniform(0, 2 * np.pi)).at(0, rng.uniform(-170, -110))
    band(coast, 0, 2 * FAR, GRASS)
    sea(coast)
    quay(coast)
    road(coast.at(0, 100))
    village(coast.at(0, 124))
    airfield(coast.at(0, 236))
    return canvas


def band(canvas, top, bottom, colour):
    canvas.fill(rectangle(-FAR, top, FAR, bottom), colour)


def along(canvas, spacing, chance=1.0):
    """Evenly spaced places along a band, each taken with some chance."""
    places = np.arange(-FAR + canvas.rng.uniform(0, spacing), FAR, spacing)
    return places[canvas.rng.random(len(places)) < chance]


def dashes(canvas, y, length, width):
    for x in along(canvas, 2 * length):
        canvas.fill(rectangle(x, y - width / 2, x + length, y + width / 2), LINE)


def sea(canvas):
    rng = canvas.rng
    band(canvas, -FAR, 0, canvas.pick([(26, 72, 98), (28, 82, 96), (30, 68, 104)]))
    for depth in range(8, 200, 8):
        band(canvas, -depth, 0, (70, 150, 150, 5))
    for x, y in rng.uniform((-FAR, -FAR), (FAR, 0), (2500, 2)):
        canvas.fill(rectangle(x, y - 0.6, x + rng.uniform(3, 10), y), (200, 230, 235, 16))
    for x in along(canvas, 150, 0.85):
        canvas.fill(rectangle(x - 4, -108, x + 4, 0), (176, 156, 124), height=1.5)
        for side in -1, 1:
            for y in range(-98, -10, 21):
                if rng.random() < 0.55:
                    heading = QUARTER * (1 + side) + rng.normal(0, 0.04)
                    objects.ship(canvas.at(x + 29 * side, y, heading))
    for y in -160, -240, -320:
        for x in along(canvas, 110, 0.45):
            objects.ship(canvas.at(x, y, rng.uniform(0, 2 * np.pi)), sailing=True)


def quay(canvas):
    band(canvas, 0, 76, CONCRETE)
    band(canvas, 0, 3, (204, 200, 190))
    for x in along(canvas, 132):
        if canvas.rng.random() < 0.5:
            canvas.fill(rectangle(x - 62, 14, x + 62, 64), (138, 132, 118))
            for step in -41, 0, 41:
                objects.tank(canvas.at(x + step, 39))
        else:
            slant = QUARTER + canvas.rng.uniform(-0.5, 0.5)
            for step in range(-44, 45, 22):
                if canvas.rng.random() < 0.75:
                    objects.lorry(canvas.at(x + step, 40, slant))


def road(canvas):
    band(canvas, -20, 20, LINE)
    band(canvas, -19, 19, ASPHALT)
    dashes(canvas, 0, length=9, width=1)
    for lane, heading in (-9.5, np.pi), (9.5, 0):
        for x in along(canvas, 50, 0.55):
            vehicle = objects.car if canvas.rng.random() < 0.75 else objects.lorry
            vehicle(canvas.at(x + canvas.rng.uniform(-4, 4), lane, heading))


def village(canvas):
    rng = canvas.rng
    for x in along(canvas, 124):
        if rng.random() < 0.4:
            car_park(canvas.at(x, 0))
            continue
        canvas.fill(rectangle(x - 58, 4, x + 58, 82), objects.shade(GRASS, rng.uniform(0.9, 1.15)))
        for step in -29, 29:
            canvas.fill(rectangle(x + step - 2, -4, x + step + 2, 30), (190, 180, 158))
            objects.house(canvas.at(x + step, rng.uniform(28, 36)))
        for step, y in rng.uniform((-52, 60), (52, 84), (6, 2)):
            objects.tree(canvas.at(x + step, y))
    for x in along(canvas, 13, 0.7):
        objects.tree(canvas.at(x, rng.uniform(92, 98)))


def car_park(canvas):
    canvas.fill(rectangle(-56, 6, 56, 78), ASPHALT)
    canvas.fill(rectangle(-8, -5, 8, 6), ASPHALT)
    for y in 21, 63:
        for x in range(-49, 50, 14):
            canvas.fill(rectangle(x - 0.3, y - 11, x + 0.3, y + 11), LINE)
        for x in range(-42, 43, 14):
            if canvas.rng.random() < 0.55 and (x, y) != (0, 21):
                objects.car(canvas.at(x, y, canvas.pick([QUARTER, -QUARTER])))


def airfield(canvas):
    rng = canvas.rng
    band(canvas, 0, 150, (146, 147, 146))
    for x in along(canvas, 30):
        for y in range(0, 150, 30):
            canvas.fill(rectangle(x, y, x + 30, y + 30), (0, 0, 0, rng.integers(0, 16)))
    band(canvas, 74.4, 75.6, YELLOW)
    for y in 36, 114:
        for x in along(canvas, 72):
            canvas.fill(rectangle(x - 0.5, y, x + 0.5, 75), YELLOW)
            if rng.random() < 0.7:
                objects.plane(canvas.at(x, y, np.sign(y - 75) * QUARTER + rng.normal(0, 0.3)))
    for x in along(canvas, 260):
        canvas.fill(rectangle(x, 150, x + 30, 190), (120, 122, 124))
    band(canvas, 184, 240, LINE)
    band(canvas, 186, 238, objects.shade(ASPHALT, 0.9))
    dashes(canvas, 212, length=22, width=2)
    for x, y in rng.uniform((-FAR, 270), (FAR, 480), (500, 2)):
        objects.tree(canvas.at(x, y))
