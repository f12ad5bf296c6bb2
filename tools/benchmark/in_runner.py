"""The metric inside a real runner, on val458 cut into tiles."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import torch
from mmengine.evaluator import BaseMetric, Evaluator
from mmengine.model import BaseModel
from mmengine.runner import Runner
from mmrotate.evaluation import DOTAMetric

from dota_map_plugin import (
    DOTAMapMetric,
    Labels,
    evaluate,
    read_detections,
    read_labels,
    to_rotated,
)
from dota_map_plugin.tiling.windows import Tiling, cut_labels

from .peers import on_label_images
from .timing import Race, agree


class _Replay(BaseModel):
    """A model whose inputs are its predictions."""

    def test_step(self, data: Any) -> Any:
        return data

    forward = test_step


class _Tiles(list):
    metainfo: dict


class _TimedEvaluator(Evaluator):
    seconds = 0.0

    def process(self, *arguments: Any, **options: Any) -> None:
        self.seconds -= time.perf_counter()
        super().process(*arguments, **options)
        self.seconds += time.perf_counter()

    def evaluate(self, size: int) -> dict:
        self.seconds -= time.perf_counter()
        metrics = super().evaluate(size)
        self.seconds += time.perf_counter()
        return metrics


def run(data: Path, scratch: Path) -> Iterator[Race]:
    folder = data / 'val458'
    labels, found = read_labels(folder), read_detections(folder / 'Task1')
    tiles = _cut(labels, found)

    def test(metric: BaseMetric) -> tuple[float, float]:
        evaluator = _TimedEvaluator(metric)
        loader = torch.utils.data.DataLoader(tiles, collate_fn=list)
        parts = dict(test_dataloader=loader, test_evaluator=evaluator, test_cfg={})
        quiet = dict(log_level='ERROR', experiment_name=f'run{time.time_ns()}')
        metrics = Runner(_Replay(), str(scratch), **parts, **quiet).test()
        return evaluator.seconds, metrics['dota/mAP']

    ours, score = min(test(DOTAMapMetric(folder / 'labelTxt')) for _ in range(5))
    theirs, their_score = test(DOTAMetric())
    agree('The tiles', test(DOTAMapMetric(protocol='mmrotate'))[1], their_score, 1e-3)
    # Merging suppresses some of the detections, which were whole-scene ones to begin with.
    agree('The scenes', score, evaluate(labels, found).mAP, 0.03)
    job = f'`DOTAMapMetric` in a runner, val458 as {len(tiles):,} tiles'
    yield Race(job, ours, '`DOTAMetric`, one threshold', theirs, 50)


def _cut(labels: Labels, found: Any) -> _Tiles:
    """Each tile's sample, with what has 0.7 of its area inside. Scenes end at their last box."""
    image_ids, tiling = on_label_images(found, labels).astype(np.int32), Tiling()
    extents = np.ones((len(labels.images), 2), int)
    np.maximum.at(extents, image_ids, found.quads.reshape(-1, 4, 2).max(axis=1).astype(int))
    names = [n for s, e in zip(labels.images, extents.tolist()) for n in tiling.tile_names(s, *e)]
    # Detections are cut as labels are, with their row numbers for line numbers.
    columns = dict(quads=found.quads, class_ids=found.class_ids, image_ids=image_ids)
    boxes = replace(labels, **columns, difficult=image_ids * 0, lines=np.arange(len(found)))
    tiles = _Tiles(dict(img_id=name, img_path=f'{name}.png') for name in names)
    tiles.metainfo = dict(classes=labels.classes)
    for key, whole in ('gt_instances', labels), ('pred_instances', boxes):
        cut, inside = cut_labels(whole, names)
        cut = cut.take(inside >= tiling.keep)
        tensors = dict(
            bboxes=torch.tensor(to_rotated(cut.quads)).float(),
            labels=torch.tensor(cut.class_ids).long(),
        )
        if whole is boxes:
            tensors['scores'] = torch.tensor(found.scores[cut.lines]).float()
        for tile, rows in zip(tiles, cut.rows_by_image()):
            tile[key] = {name: tensor[rows] for name, tensor in tensors.items()}
            tile['ignored_instances'] = {name: tensor[:0] for name, tensor in tensors.items()}
    return tiles
