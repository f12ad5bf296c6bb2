"""`SceneTestLoop` and `SceneValLoop`: one line that swaps dataset, tiling and metric."""

from __future__ import annotations

import time
from typing import Any

from mmengine.dist import is_main_process
from mmengine.evaluator import Evaluator
from mmengine.registry import LOOPS
from mmengine.runner import Runner, TestLoop, ValLoop

from ..errors import DotaMapError, check_options, listing
from .dataset import DOTASceneDataset
from .experiment import logger
from .loop_parts import DATASET_OPTIONS, build_dataset, build_metric, configured_metrics
from .metric import metric_options
from .scene_loader import SceneLoader
from .scene_pictures import draw_scenes
from .transforms import resize_of

_SECONDS_BETWEEN_REPORTS = 15


class _SceneLoop:
    """What the two loops share. The options are the dataset's and the metric's."""

    dataloader: SceneLoader
    runner: Runner

    def __init__(
        self, runner: Runner, dataloader: Any, evaluator: Any, fp16: bool = False, **options: Any
    ) -> None:
        check_options(type(self).__name__, options, [*DATASET_OPTIONS, *metric_options()])
        options = {key: value for key, value in options.items() if value is not None}
        ours, others = configured_metrics(evaluator)
        dataset, dataset_options = build_dataset(dataloader, options, ours[0])
        self.metrics = [build_metric(config, options, dataset, dataset_options) for config in ours]
        loader = SceneLoader(dataset, dataloader.get('batch_size') or 1)
        super().__init__(runner, loader, Evaluator([*self.metrics, *others]), fp16)  # type: ignore[call-arg]
        if len(dataset.views) > 1 and not all(metric.merges for metric in self.metrics):
            raise DotaMapError(
                'Several views must be merged. Drop them, or choose another protocol.'
            )
        if not dataset_options.get('scenes'):
            _warn_of_missing_images(dataset)
        _log_plan(dataset, resize_of(dataset_options['pipeline']))

    def run(self) -> dict[str, float]:
        """Run every tile and score. Hooks that would draw tiles draw whole scenes instead."""
        drawing = [hook for hook in self.runner.hooks if getattr(hook, 'draw', False) is True]
        self._reported = time.monotonic()
        for hook in drawing:
            hook.draw = False  # It would reload a tile that exists only in memory.
        try:
            metrics = super().run()  # type: ignore[misc]
        finally:
            for hook in drawing:
                hook.draw = True
        if drawing and is_main_process() and self.metrics[0].detections is not None:
            dataset, testing = self.dataloader.dataset, isinstance(self, TestLoop)
            draw_scenes(self.runner, drawing[0], dataset, self.metrics[0].detections, testing)
        return metrics

    def run_iter(self, idx: int, data_batch: Any) -> None:
        """Run one batch. The logger hook counts batches, which can be minutes apart on a CPU."""
        super().run_iter(idx, data_batch)  # type: ignore[misc]
        if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            total = len(self.dataloader)
            logger().info(
                f'Whole scenes: {idx + 1:,} of {total:,} batches ({(idx + 1) / total:.0%})'
            )


@LOOPS.register_module()
class SceneTestLoop(_SceneLoop, TestLoop):
    """Test on whole scenes, with or without augmentation. See docs/config.md."""


@LOOPS.register_module()
class SceneValLoop(_SceneLoop, ValLoop):
    """Validate on whole scenes during training. See docs/config.md."""


def _warn_of_missing_images(dataset: DOTASceneDataset) -> None:
    labelled = () if dataset.labels is None else dataset.labels.images
    if missing := [scene for scene in labelled if scene not in dataset.folders.images]:
        logger().warning(
            f'{len(missing):,} labelled scenes have no image here, and are not scored: '
            f'{listing(missing)}. Is the split unpacked whole?'
        )


def _log_plan(dataset: DOTASceneDataset, input_size: int | None) -> None:
    tiling = dataset.metainfo['tiling']
    resized = f', resized to {input_size}' if input_size not in (None, tiling['size']) else ''
    logger().info(
        f'{len(dataset.sizes):,} scenes make {len(dataset):,} tiles of size {tiling["size"]} and '
        f'stride {tiling["stride"]}{resized}. Views: {"; ".join(tiling["views"])}.'
    )
