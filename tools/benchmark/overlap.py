"""The IoU matrix, sparse and with every pair overlapping."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

import numpy as np
import shapely
import torch
from mmcv.ops import box_iou_rotated
from numba import cuda

from dota_map_plugin import iou, to_quads

from .timing import Figure, Race, agree, timed


def run(data: Path, scratch: Path) -> Iterator[Race | Figure]:
    for name, extent in ('sparse', 4000), ('all overlapping', 5):
        yield from _on_the_cpu(f'`iou`, 2,000 x 2,000, {name}', *_boxes(2000, extent))
    job, (a, b) = '`iou` on a GPU, 4,096 x 4,096, all overlapping', _boxes(4096, 5)
    if not cuda.is_available():
        yield Figure(job, 'not measured: no GPU', '5x our CPU path')
        return
    gpu, cpu = timed(lambda: iou(a, b, 'cuda')), timed(lambda: iou(a, b))
    agree(job, np.abs(gpu.answer - cpu.answer).max(), 0, 1e-12)
    yield Race(job, gpu.seconds, 'our CPU path', cpu.seconds, 5)


def _boxes(count: int, extent: float) -> np.ndarray:
    low, high = [0, 0, 20, 20, -1.5], [extent, extent, 60, 60, 1.5]
    return np.random.default_rng(0).uniform(low, high, (2, count, 5))


def _on_the_cpu(job: str, a: np.ndarray, b: np.ndarray) -> Iterator[Race]:
    first, second = (shapely.polygons(to_quads(boxes).reshape(-1, 4, 2)) for boxes in (a, b))

    def by_shapely() -> np.ndarray:
        rows, columns = shapely.STRtree(second).query(first)
        shared = np.concatenate(
            [
                shapely.area(shapely.intersection(first[rows[part]], second[columns[part]]))
                for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // 100_000)
            ]
        )
        matrix = np.zeros((len(a), len(b)))
        areas = shapely.area(first)[rows] + shapely.area(second)[columns]
        matrix[rows, columns] = shared / (areas - shared)
        return matrix

    ours, exact = timed(lambda: iou(a, b)), timed(by_shapely)
    tensors = torch.tensor(a).float(), torch.tensor(b).float()
    mmcv = timed(lambda: box_iou_rotated(*tensors).numpy())
    agree(job, np.abs(ours.answer - exact.answer).max(), 0, 1e-9)
    agree(job, np.abs(ours.answer - mmcv.answer).mean(), 0, 1e-5)  # mmcv gets a few pairs wrong.
    yield Race(job, ours.seconds, 'shapely, with its tree', exact.seconds, 2)
    yield Race(job, ours.seconds, 'mmcv `box_iou_rotated`', mmcv.seconds, 2)
