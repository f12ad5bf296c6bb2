"""The dataset and the metrics of a scene loop, from its options and the experiment's config."""

from __future__ import annotations

from typing import Any, Mapping

from mmengine.registry import DATASETS

from ..errors import DotaMapError, listing
from ..files import existing_paths
from ..formats.context import LABEL_PLACES
from ..formats.reading import read_labels
from ..formats.scenes.folders import find_scenes
from .dataset import DOTASceneDataset
from .experiment import inner_datasets, logger, type_name
from .metric import DOTAMapMetric, metric_options
from .transforms import resize_of

# Options of one group belong together: giving the first kind drops the dataset's whole group.
_PLACES = ('data_root', 'img_dir', 'ann_dir', 'ann_format', 'scenes')
_GRID = ('size', 'stride')
DATASET_OPTIONS = (*_PLACES, *_GRID, 'keep', 'scales', 'flips', 'turns', 'classes')
_STOCK_OPTIONS = ('iou_thr', 'iou_thrs', 'format_only', 'outfile_prefix', 'collect_device')
_SHARED_OPTIONS = ('ann_format', 'classes', 'ignore_classes')


def configured_metrics(evaluator: Any) -> tuple[list[dict[str, Any]], list[Any]]:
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
    dumpers = [config for config in configs if type_name(config).startswith('Dump')]
    stock = [c for c in configs if c not in dumpers and type_name(c) != 'DOTAMapMetric']
    if not ours:  # As if the metric's own line were merged over the stock metric.
        ours = [{k: v for config in stock[:1] for k, v in config.items() if k in _STOCK_OPTIONS}]
    if stock:
        logger().info(f'DOTAMapMetric stands in for {listing(map(type_name, stock))}.')
    return ours, dumpers


def build_dataset(
    dataloader: Any, options: Mapping[str, Any], metric: Mapping[str, Any]
) -> tuple[DOTASceneDataset, dict[str, Any]]:
    """The dataset and its options: the loop's, over those of the configured dataset and metric."""
    configured, *more = list(inner_datasets(dataloader)) or [{}]
    moved = 'data_root' in options or 'img_dir' in options
    if more and not moved:
        raise DotaMapError('The dataloader joins several datasets. Give the loop data_root=[...].')
    if not configured:
        raise DotaMapError('A scene loop needs the dataloader and its dataset as config dicts.')
    kind = _dataset_class(configured)
    chosen = {key: metric[key] for key in _SHARED_OPTIONS if metric.get(key)}
    if kind is DOTASceneDataset:
        dropped = _PLACES * moved + _GRID * ('size' in options)
        inherited = (*DATASET_OPTIONS, *_SHARED_OPTIONS)
        chosen.update({k: v for k, v in configured.items() if k in inherited and k not in dropped})
    chosen.update({k: v for k, v in options.items() if k in DATASET_OPTIONS + _SHARED_OPTIONS})
    chosen['pipeline'] = configured.get('pipeline') or ()
    chosen['metainfo'] = {**getattr(kind, 'METAINFO', {}), **(configured.get('metainfo') or {})}
    chosen.setdefault('size', resize_of(chosen['pipeline']))
    if metric.get('ann_dir') and 'ann_dir' not in options:
        chosen['ann_dir'] = _labels_to_use(metric['ann_dir'], chosen)
    with DATASETS.switch_scope_and_registry(configured.get('_scope_')):
        return DOTASceneDataset(**chosen, test_mode=True), chosen


def _dataset_class(config: Mapping[str, Any]) -> type:
    """The class that a dataset's config names. Building it would open its paths."""
    with DATASETS.switch_scope_and_registry(config.get('_scope_')) as registry:
        kind = registry.get(config['type']) if isinstance(config['type'], str) else config['type']
    if kind is None:
        raise DotaMapError(f'The dataset {config["type"]} is not registered. Set custom_imports.')
    return kind


def _labels_to_use(metrics_labels: Any, chosen: Mapping[str, Any]) -> Any:
    """The loop's `ann_dir`, where the configured metric has one too. It may be another split's."""
    root, given = chosen.get('data_root'), chosen.get('ann_dir')
    theirs = [path.resolve() for path in existing_paths(metrics_labels)]
    places = [path.resolve() for path in existing_paths(given or root or metrics_labels)]
    within = [any(place in (path, *path.parents) for place in places) for path in theirs]
    usual = all(path.name.lower() in LABEL_PLACES for path in existing_paths(metrics_labels))
    if usual and all(within) and len(theirs) < len(places):
        return given  # The loop runs more splits than the metric names.
    folders = find_scenes(root, chosen.get('img_dir'), theirs, chosen.get('scenes'))
    formats = chosen.get('classes'), chosen.get('ann_format')
    if set(folders.images).isdisjoint(read_labels(theirs, *formats, folders.image_folders).images):
        return given
    if not any(within):
        raise DotaMapError(
            f"The metric's ann_dir ({listing(theirs)}) has labels named as the scenes of {root}, "
            "but lies elsewhere. If they are those scenes' labels, set ann_dir on the loop too. "
            'If not, set ann_dir=None on the metric.'
        )
    return metrics_labels


def build_metric(
    configured: Mapping[str, Any],
    options: Mapping[str, Any],
    dataset: DOTASceneDataset,
    dataset_options: Mapping[str, Any],
) -> DOTAMapMetric:
    """A metric on the dataset's labels, with the loop's options over its configured ones."""
    chosen = {**configured, **{k: v for k, v in options.items() if k in metric_options()}}
    chosen.update({key: dataset_options[key] for key in _SHARED_OPTIONS if key in dataset_options})
    chosen.update(ann_dir=dataset.folders.label_paths, img_dir=dataset.folders.image_folders)
    if not dataset.folders.label_paths:
        logger().info('The scenes have no labels, so the run writes a submission.')
        chosen['format_only'] = True
    return DOTAMapMetric(**chosen)
