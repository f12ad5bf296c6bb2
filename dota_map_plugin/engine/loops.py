"""`SceneTestLoop` and `SceneValLoop`: one line that swaps dataset, tiling and metric."""

from __future__ import annotations

import time
from typing import Any, Mapping

from mmengine.dist import is_main_process
from mmengine.evaluator import Evaluator
from mmengine.registry import DATASETS, LOOPS
from mmengine.runner import Runner, TestLoop, ValLoop

from ..errors import DotaMapError, did_you_mean, listing
from ..formats.reading import read_labels
from ..formats.scenes.folders import find_scenes
from .dataset import DOTASceneDataset
from .experiment import inner_datasets, logger, type_name
from .metric import DOTAMapMetric, metric_options
from .scene_loader import SceneLoader
from .scene_pictures import draw_scenes
from .transforms import resize_of

# Options of one group belong together: giving the first kind drops the dataset's whole group.
_PLACES = ('data_root', 'img_dir', 'ann_dir', 'ann_format', 'scenes')
_GRID = ('size', 'stride')
_DATASET_OPTIONS = (*_PLACES, *_GRID, 'keep', 'scales', 'flips', 'turns', 'classes')
_SHARED_OPTIONS = ('ann_format', 'classes', 'ignore_classes')
_SECONDS_BETWEEN_REPORTS = 15


class _SceneLoop:
    """What the two loops share. The options are the dataset's and the metric's."""

    dataloader: SceneLoader
    runner: Runner

    def __init__(
        self, runner: Runner, dataloader: Any, evaluator: Any, fp16: bool = False, **options: Any
    ) -> None:
        known = [*_DATASET_OPTIONS, *metric_options()]
        for key in (key for key in options if key not in known):
            raise DotaMapError(
                f"{type(self).__name__} has no option '{key}'.{did_you_mean(key, known)} "
                f'Its options are: {listing(dict.fromkeys(known), 40)}.'
            )
        options = {key: value for key, value in options.items() if value is not None}
        ours, others = _configured_metrics(evaluator)
        dataset_options = _dataset_options(dataloader, options, ours[0])
        dataset = DOTASceneDataset(**dataset_options, test_mode=True)
        self.metrics = [_metric(config, options, dataset, dataset_options) for config in ours]
        loader = SceneLoader(dataset, dataloader.get('batch_size') or 1)
        super().__init__(runner, loader, Evaluator([*self.metrics, *others]), fp16)  # type: ignore[call-arg]
        if len(dataset.views) > 1 and not all(metric.merges for metric in self.metrics):
            raise DotaMapError(
                'Several views must be merged. Drop them, or choose another protocol.'
            )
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


def _configured_metrics(evaluator: Any) -> tuple[list[dict[str, Any]], list[Any]]:
    """The options of each configured DOTAMapMetric (at least one), and the dumpers to keep."""
    if isinstance(evaluator, Mapping):
        evaluator = evaluator.get('metrics', evaluator)
    configs = evaluator if isinstance(evaluator, (list, tuple)) else [evaluator]
    if not all(isinstance(config, Mapping) for config in configs):
        raise DotaMapError('A scene loop builds its own metric. Give the evaluator as a dict.')
    ours = [
        {key: value for key, value in config.items() if key not in ('type', '_scope_')}
        for config in configs
        if type_name(config) == 'DOTAMapMetric'
    ]
    return ours or [{}], [config for config in configs if type_name(config).startswith('Dump')]


def _dataset_options(
    dataloader: Any, options: Mapping[str, Any], metric: Mapping[str, Any]
) -> dict[str, Any]:
    """The loop's options, over what the experiment's own dataset and metric say."""
    configured = next(inner_datasets(dataloader), None)
    if configured is None:
        raise DotaMapError('A scene loop needs the dataloader and its dataset as config dicts.')
    kind = _dataset_class(configured)
    chosen = {key: metric[key] for key in _SHARED_OPTIONS if metric.get(key)}
    if kind is DOTASceneDataset:
        moved = 'data_root' in options or 'img_dir' in options
        dropped = _PLACES * moved + _GRID * ('size' in options)
        inherited = (*_DATASET_OPTIONS, *_SHARED_OPTIONS)
        chosen.update({k: v for k, v in configured.items() if k in inherited and k not in dropped})
    chosen.update({k: v for k, v in options.items() if k in _DATASET_OPTIONS + _SHARED_OPTIONS})
    chosen['pipeline'] = configured.get('pipeline') or ()
    chosen['metainfo'] = {**getattr(kind, 'METAINFO', {}), **(configured.get('metainfo') or {})}
    chosen.setdefault('size', resize_of(chosen['pipeline']))
    if (
        metric.get('ann_dir')
        and 'ann_dir' not in options
        and _labels_all(metric['ann_dir'], chosen)
    ):
        chosen['ann_dir'] = metric['ann_dir']
    return chosen


def _dataset_class(config: Mapping[str, Any]) -> type:
    """The class that a dataset's config names. Building it would open its paths."""
    with DATASETS.switch_scope_and_registry(config.get('_scope_')) as registry:
        kind = registry.get(config['type']) if isinstance(config['type'], str) else config['type']
    if kind is None:
        raise DotaMapError(f'The dataset {config["type"]} is not registered. Set custom_imports.')
    return kind


def _labels_all(ann_dir: Any, chosen: Mapping[str, Any]) -> bool:
    """Whether a metric's labels are of the loop's scenes, and not of another split."""
    folders = find_scenes(
        chosen.get('data_root'), chosen.get('img_dir'), ann_dir, chosen.get('scenes')
    )
    labels = read_labels(
        ann_dir, chosen.get('classes'), chosen.get('ann_format'), folders.image_folders
    )
    return set(folders.images) <= set(labels.images)


def _metric(
    configured: Mapping[str, Any],
    options: Mapping[str, Any],
    dataset: DOTASceneDataset,
    dataset_options: Mapping[str, Any],
) -> DOTAMapMetric:
    chosen = {**configured, **{k: v for k, v in options.items() if k in metric_options()}}
    chosen.update({key: dataset_options[key] for key in _SHARED_OPTIONS if key in dataset_options})
    chosen.update(ann_dir=dataset.folders.label_paths, img_dir=dataset.folders.image_folders)
    if not dataset.folders.label_paths:
        logger().info('The scenes have no labels, so the run writes a submission.')
        chosen['format_only'] = True
    return DOTAMapMetric(**chosen)


def _log_plan(dataset: DOTASceneDataset, input_size: int | None) -> None:
    tiling = dataset.metainfo['tiling']
    resized = f', resized to {input_size}' if input_size not in (None, tiling['size']) else ''
    logger().info(
        f'{len(dataset.sizes):,} scenes make {len(dataset):,} tiles of size {tiling["size"]} and '
        f'stride {tiling["stride"]}{resized}. Views: {"; ".join(tiling["views"])}.'
    )
