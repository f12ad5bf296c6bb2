"""Tile names, which say where in its scene a tile lies.

MMRotate writes `scene__SIZE__x___y`. The devkit writes `scene__RATE__x___y`, where x and y are
in the scene as resized by the rate.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

import numpy as np

from ..errors import DotaMapError

_TILE_NAME = re.compile(r'(.+?)__([0-9]{1,9}(?:\.[0-9]+)?)__([0-9]{1,9})___([0-9]{1,9})')
# A middle field below this is a rate.
SMALLEST_SIZE = 16


class Tiles(NamedTuple):
    """Where images lie in their `scenes`. A whole scene has the offset 0 and the rate 1.

    `sizes` is 0 where the name does not give one.
    """

    scenes: tuple[str, ...]
    scene_ids: np.ndarray
    offsets: np.ndarray
    rates: np.ndarray
    sizes: np.ndarray


def tile_name(scene: str, size: int, x: int, y: int) -> str:
    """MMRotate's name for a window of a scene."""
    return f'{scene}__{size}__{x}___{y}'


def is_tile(name: str) -> bool:
    """Whether an image's name is a tile's."""
    return _TILE_NAME.fullmatch(name) is not None


def scene_of(name: str) -> str:
    """The scene that an image belongs to.

    >>> scene_of('site__a__1024__824___0'), scene_of('P1')
    ('site__a', 'P1')
    """
    match = _TILE_NAME.fullmatch(name)
    return match[1] if match else name


def locate(names: Sequence[str]) -> Tiles:
    """Read where each named image lies. Scenes are sorted by name."""
    matches = map(_TILE_NAME.fullmatch, names)
    parts = [m.groups() if m else (name, '1', '0', '0') for name, m in zip(names, matches)]
    own_scenes, *fields = ([part[k] for part in parts] for k in range(4))
    scenes = tuple(sorted(set(own_scenes)))
    places = {scene: place for place, scene in enumerate(scenes)}
    numbers = np.column_stack([np.fromiter(map(float, field), float) for field in fields])
    middle, is_rate = numbers[:, 0], numbers[:, 0] < SMALLEST_SIZE
    if (middle < 1e-3).any():
        raise DotaMapError(
            f'The tile {names[int(middle.argmin())]} has no size or rate. Rename it.'
        )
    return Tiles(
        scenes,
        np.fromiter(map(places.__getitem__, own_scenes), np.int32),
        numbers[:, 1:],
        np.where(is_rate, middle, 1.0),
        np.where(is_rate, 0.0, middle),
    )
