"""Train and val lists: whole scenes, chosen so that each class is shared out alike."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import limits
from ..errors import DotaMapError, check_fraction
from ..files import PathLike, write_files
from ..structures import Labels
from .names import locate

# Each outweighs any gain in balance. A class that only one side can have is better in train.
_COST_OF_NONE_IN_VAL, _COST_OF_NONE_IN_TRAIN = 1e3, 2e3
# The search ends once every share is this near, which leaves the seed room to choose.
_CLOSE_ENOUGH = 0.005
_WEIGHT_OF_OBJECTS, _WEIGHT_OF_SCENES = 1.0, 0.1
_MOST_ROUNDS = 8
_CELLS_A_STEP = 16_384


@dataclass(frozen=True)
class Holdout:
    """The images of each side, and each class's number of objects in (train, val)."""

    train: tuple[str, ...]
    val: tuple[str, ...]
    objects: dict[str, tuple[int, int]]

    def save(self, out_dir: PathLike) -> list[Path]:
        """Write `train.txt` and `val.txt`. Other lists of those names are never overwritten."""
        folder = Path(out_dir).expanduser()
        sides = {folder / 'train.txt': self.train, folder / 'val.txt': self.val}
        texts = {path: '\n'.join([*names, '']).encode() for path, names in sides.items()}
        for path, text in texts.items():
            if path.is_file() and path.read_bytes() != text:
                raise DotaMapError(
                    f'{path} holds another list, which a model may have been trained on. '
                    'Remove train.txt and val.txt, or choose another folder.'
                )
        write_files(texts)
        return list(texts)


def holdout(labels: Labels, val: float = 0.2, seed: int = 0) -> Holdout:
    """Set the share `val` of the scenes aside. Tiles of one scene stay together.

    >>> labels = Labels.from_arrays([[0, 0, 9, 9]] * 4, ['ship', 'ship', 'kiln', 'kiln'], 'abcd')
    >>> holdout(labels, val=0.5).objects
    {'ship': (1, 1), 'kiln': (1, 1)}
    """
    if check_fraction('val', val) in (0, 1):
        raise DotaMapError(f'val is the share of scenes to set aside, such as 0.2, not {val}.')
    tiles = locate(labels.images)
    shape = (len(tiles.scenes), len(labels.classes))
    if shape[0] < 2:
        raise DotaMapError(f'{labels.source} labels one scene. A holdout needs at least two.')
    remedy = 'Check the class names.'
    limits.check_limit('Scenes times classes', shape[0] * shape[1], limits.BOXES, remedy)
    counts = np.zeros(shape, np.int32)
    np.add.at(counts, (tiles.scene_ids[labels.image_ids], labels.class_ids), 1)

    # Hashes shuffle alike on every machine, and names give the classes one order.
    lots = [hashlib.sha256(ascii(f'{seed} {scene}').encode()).digest() for scene in tiles.scenes]
    order = sorted(range(len(lots)), key=lots.__getitem__)
    present = sorted(np.flatnonzero(counts.any(axis=0)), key=labels.classes.__getitem__)
    in_val = np.empty(len(lots), bool)
    in_val[order] = _balanced(counts[order][:, present], val)

    images = sorted(zip(labels.images, in_val[tiles.scene_ids]))
    totals = zip(counts[~in_val].sum(axis=0).tolist(), counts[in_val].sum(axis=0).tolist())
    return Holdout(
        train=tuple(name for name, aside in images if not aside),
        val=tuple(name for name, aside in images if aside),
        objects=dict(zip(labels.classes, totals)),
    )


def _balanced(counts: np.ndarray, share: float) -> np.ndarray:
    """Which scenes go to val: the first ones, then swapped for as long as that helps.

    A class is weighed twice: by its objects, and less so by the scenes that hold it.
    """
    amounts = np.hstack([counts, counts > 0]).astype(np.int64)
    totals, scenes = amounts.sum(axis=0), np.arange(len(amounts))
    in_val = scenes < np.clip(round(share * len(scenes)), 1, len(scenes) - 1)
    held = amounts[in_val].sum(axis=0)
    weights = np.repeat([_WEIGHT_OF_OBJECTS, _WEIGHT_OF_SCENES], counts.shape[1])
    reach = max(_CELLS_A_STEP // max(len(totals), 1), 16)

    def cost(held: np.ndarray) -> np.ndarray:
        lacking = _COST_OF_NONE_IN_VAL * (held == 0) + _COST_OF_NONE_IN_TRAIN * (held == totals)
        # Rounded, so that no tie depends on the order in which a machine adds.
        return (1e9 * weights * ((held / totals - share) ** 2 + lacking)).round().sum(axis=-1)

    for round_number in range(_MOST_ROUNDS):
        before = cost(held)
        for scene in scenes:
            if (np.abs(held / totals - share) <= min(_CLOSE_ENOUGH, share / 2)).all():
                return in_val
            others = np.flatnonzero(in_val != in_val[scene])
            others = np.roll(others, (scene + round_number) * reach)[:reach]
            change = amounts[others] - amounts[scene]
            swapped = held + change if in_val[scene] else held - change
            costs = cost(swapped)
            best = costs.argmin()
            if costs[best] < cost(held):
                held = swapped[best]
                in_val[[scene, others[best]]] ^= True
        if cost(held) == before:
            break
    return in_val
