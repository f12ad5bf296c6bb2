"""Whole scenes with their merged detections drawn, for `--show-dir` and `--show`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from mmengine.runner import Runner
from PIL import Image

from ..files import replacing
from ..progress import progress_bar
from ..report.pictures.drawing import DETECTION_COLOUR, LABEL_COLOUR, draw_quads
from ..structures import Detections
from ..tiling.merging import whole_scenes
from .dataset import DOTASceneDataset
from .experiment import logger
from .pixels import decode

# Past this many boxes in a scene, captions would hide the objects.
_MOST_CAPTIONS = 60


def draw_scenes(
    runner: Runner, hook: Any, dataset: DOTASceneDataset, detections: Detections, testing: bool
) -> None:
    """Draw by the settings of a visualization hook: all scenes in a test, a few in validation."""
    found = whole_scenes(detections).above(getattr(hook, 'score_thr', 0.3))
    folder = getattr(hook, 'test_out_dir', None) if testing else None
    folder = Path(runner.log_dir, folder) if folder else None
    labels = dataset.labels
    objects = {} if labels is None else dict(zip(labels.images, labels.rows_by_image()))
    scenes = list(zip(found.images, found.rows_by_image()))[:: 1 if testing else hook.interval]
    with progress_bar('Drawing scenes', len(scenes)) as advance:
        for step, (scene, rows) in enumerate(scenes):
            picture = Image.fromarray(decode(dataset.folders.images[scene])[..., ::-1])
            if labels is not None:
                draw_quads(picture, labels.quads[objects[scene]], LABEL_COLOUR)
            captions = [f'{found.classes[found.class_ids[r]]} {found.scores[r]:.2f}' for r in rows]
            shown = captions if len(rows) <= _MOST_CAPTIONS else []
            draw_quads(picture, found.quads[rows], DETECTION_COLOUR, shown)
            if getattr(hook, 'show', False):
                runner.visualizer.show(np.asarray(picture), scene, hook.wait_time)
            if folder:
                with replacing(folder / f'{scene}.jpg') as (draft,):
                    picture.save(draft, 'JPEG', quality=92, subsampling=0)
            else:
                runner.visualizer.add_image(
                    scene, np.asarray(picture), step if testing else runner.iter
                )
            advance(1)
    if folder:
        logger().info(f'Drew {len(scenes):,} scenes in {folder}: labels blue, detections yellow.')
