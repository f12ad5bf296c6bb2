"""The loader of the scene loops. Each scene is decoded once, by one rank, ahead of the model.

DataLoader workers are dealt batches in turn, so each of them would decode every scene. Threads
can share one copy, and OpenCV releases the GIL while it decodes.
"""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, TypeVar

import numpy as np
from mmengine.dataset import BaseDataset, pseudo_collate
from mmengine.dist import get_dist_info

from .dataset import DOTASceneDataset
from .pixels import decode

Item = TypeVar('Item')
Output = TypeVar('Output')

_SCENES_AHEAD = 2


class SceneLoader:
    """This rank's batches, scene by scene."""

    def __init__(self, dataset: DOTASceneDataset, batch_size: int = 1) -> None:
        self.dataset, self.batch_size = dataset, batch_size
        tiles: dict[str, list[int]] = {}
        for index in range(len(dataset)):
            path = BaseDataset.get_data_info(dataset, index)['scene_path']
            tiles.setdefault(path, []).append(index)
        self.scenes = share_out(tiles, *get_dist_info())

    def __len__(self) -> int:
        return sum(-(-len(indices) // self.batch_size) for indices in self.scenes.values())

    def __iter__(self) -> Iterator[Any]:
        # A batch stays within a scene, so the number of ranks cannot change what the model sees.
        scenes = _ahead(decode, map(Path, self.scenes), _SCENES_AHEAD, threads=_SCENES_AHEAD)
        batches = (
            (pixels, indices[start : start + self.batch_size])
            for pixels, indices in zip(scenes, self.scenes.values())
            for start in range(0, len(indices), self.batch_size)
        )
        return _ahead(self._prepare, batches, depth=2, threads=1)

    def _prepare(self, batch: tuple[np.ndarray, list[int]]) -> Any:
        pixels, indices = batch
        tiles = (dict(self.dataset.get_data_info(i), scene_pixels=pixels) for i in indices)
        return pseudo_collate([self.dataset.pipeline(tile) for tile in tiles])


def share_out(tiles: dict[str, list[int]], rank: int, ranks: int) -> dict[str, list[int]]:
    """One rank's scenes. The largest go first, each to the rank with the fewest tiles so far."""
    loads, own = [0] * ranks, set()
    for scene in sorted(tiles, key=lambda scene: -len(tiles[scene])):
        idlest = loads.index(min(loads))
        loads[idlest] += len(tiles[scene])
        if idlest == rank:
            own.add(scene)
    return {scene: indices for scene, indices in tiles.items() if scene in own}


def _ahead(
    function: Callable[[Item], Output], items: Iterable[Item], depth: int, threads: int
) -> Iterator[Output]:
    """`map`, with the next `depth` items worked on in the background."""
    waiting = iter(items)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Output]] = deque()
        pending.extend(pool.submit(function, item) for item in islice(waiting, depth))
        while pending:
            pending.extend(pool.submit(function, item) for item in islice(waiting, 1))
            yield pending.popleft().result()
