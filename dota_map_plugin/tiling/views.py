"""The views of test-time augmentation, and the way back from each."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from ..errors import DotaMapError, check_choice

_MIRRORED_AXES = {None: (), 'horizontal': (0,), 'vertical': (1,), 'diagonal': (0, 1)}


@dataclass(frozen=True)
class View:
    """A window magnified by `scale`, then flipped, then turned anticlockwise by `turn` degrees."""

    scale: float = 1.0
    flip: str | None = None
    turn: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.scale, Real):
            raise DotaMapError(f'A scale must be a number, as in [0.5, 1.0], not {self.scale!r}.')
        check_choice('A flip', self.flip, _MIRRORED_AXES)
        check_choice('A turn, in degrees,', self.turn, (0, 90, 180, 270))

    def __str__(self) -> str:
        """The view's name in saved detections. The plain view's is empty."""
        parts = {
            f'scale {self.scale:g}': self.scale != 1,
            f'{self.flip} flip': self.flip is not None,
            f'turn {self.turn}': self.turn != 0,
        }
        return ', '.join(part for part, applies in parts.items() if applies)

    def show_image(self, tile: np.ndarray) -> np.ndarray:
        """Flip and turn a square tile."""
        flipped = np.flip(tile, [1 - axis for axis in _MIRRORED_AXES[self.flip]])
        return np.rot90(flipped, self.turn // 90)

    def show_quads(self, quads: np.ndarray, side: float, size: float) -> np.ndarray:
        """Move quads from a window of `side` pixels into this view's tile of `size` pixels."""
        if side == size and not (self.flip or self.turn):
            return quads
        centred = quads.reshape(-1, 2) * (size / side) - size / 2
        return (centred @ self._matrix().T + size / 2).reshape(-1, 8)

    def restore_quads(self, quads: np.ndarray, side: float, size: float) -> np.ndarray:
        """Undo `show_quads`."""
        if side == size and not (self.flip or self.turn):
            return quads
        centred = quads.reshape(-1, 2) - size / 2
        return ((centred @ self._matrix() + size / 2) * (side / size)).reshape(-1, 8)

    def _matrix(self) -> np.ndarray:
        """The flip and the turn, about the tile's centre. Its inverse is its transpose."""
        mirror = np.diag([-1 if axis in _MIRRORED_AXES[self.flip] else 1 for axis in (0, 1)])
        return np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), self.turn // 90) @ mirror


def make_views(scales: Any = 1.0, flips: Any = (), turns: Any = ()) -> list[View]:
    """Every scale, unflipped and with each flip, unturned and with each turn. None comes twice.

    >>> [str(view) for view in make_views([1, 0.5], 'horizontal')]
    ['', 'horizontal flip', 'scale 0.5', 'scale 0.5, horizontal flip']
    """
    views: dict[tuple, View] = {}
    for scale, turn, flip in product(
        _listed(scales), [0, *_listed(turns)], [None, *_listed(flips)]
    ):
        view = View(scale, flip, turn)
        views.setdefault((scale, *view._matrix().ravel()), view)
    if not views:
        raise DotaMapError('scales is empty. List at least one, as in scales=[1.0].')
    return list(views.values())


def _listed(setting: Any) -> list[Any]:
    if setting is None:
        return []
    return list(setting) if isinstance(setting, (list, tuple)) else [setting]
