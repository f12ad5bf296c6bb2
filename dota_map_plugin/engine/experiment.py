"""What a metric can learn of its run without the runner: from MessageHub and MMLogger."""

from __future__ import annotations

import ast
from functools import lru_cache
from pathlib import Path
from typing import Any, Iterator, Mapping

from mmengine.logging import MessageHub, MMLogger

from ..errors import DotaMapError
from ..files import files_in
from ..formats.scenes.folders import find_scenes
from ..tiling.names import scene_of


def logger() -> MMLogger:
    """The run's logger."""
    return MMLogger.get_current_instance()


def stage() -> str | None:
    """'test' or 'val' in a runner; None in an offline evaluation."""
    return MessageHub.get_current_instance().get_info('loop_stage')


def log_folder() -> Path | None:
    """The folder of the run's log."""
    return Path(logger().log_file).parent if stage() and logger().log_file else None


def setting(name: str) -> Any:
    """A top-level value of the run's config, or None."""
    text = MessageHub.get_current_instance().get_info('cfg') if stage() else None
    return _settings(text or '').get(name)


def type_name(config: Mapping[str, Any]) -> str:
    """The class that a config dict names, without its scope."""
    kind = config.get('type', '')
    return str(getattr(kind, '__name__', kind)).rpartition('.')[2]


def inner_datasets(config: Any) -> Iterator[Mapping[str, Any]]:
    """The configs of the datasets within a dataloader's config, under any wrappers."""
    if isinstance(config, Mapping):
        inner = [config['dataset']] if 'dataset' in config else config.get('datasets')
        if inner is None:
            yield config
        for dataset in inner or ():
            yield from inner_datasets(dataset)


def annotation_path(dataset: Mapping[str, Any]) -> Path | None:
    """Where a stock dataset's config says that its labels are."""
    if type_name(dataset) == 'DOTASceneDataset' or not isinstance(dataset.get('ann_file'), str):
        return None
    return Path(dataset.get('data_root') or '', dataset['ann_file'])


def labels_are_resized() -> bool:
    """Whether the pipeline resizes its labels, while predictions come at the original size."""
    dataset = next(inner_datasets(setting(f'{stage()}_dataloader')), {})
    steps = [type_name(step) for step in dataset.get('pipeline') or () if step]
    loaders = [k for k, name in enumerate(steps) if name in ('LoadAnnotations', 'LoadTileLabels')]
    return bool(loaders) and any('Resize' in name for name in steps[loaders[0] :])


def training_scenes() -> set[str]:
    """The scenes that the experiment trains on, as far as its folders are here and tell."""
    names: set[str] = set()
    for dataset in inner_datasets(setting('train_dataloader')):
        try:
            if type_name(dataset) == 'DOTASceneDataset':
                paths = map(dataset.get, ('data_root', 'img_dir', 'ann_dir', 'scenes'))
                names.update(find_scenes(*paths).images)
            elif folder := annotation_path(dataset):
                names.update(scene_of(path.stem) for path in files_in(folder, ('.txt',)))
        except (DotaMapError, OSError):
            continue  # A machine that only tests need not have the training data.
    return names


@lru_cache(maxsize=1)
def _settings(text: str) -> dict[str, Any]:
    """Read a dumped config without running it: a dump may hold names, such as `inf`."""
    return {
        line.targets[0].id: _value(line.value)
        for line in ast.parse(text).body
        if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name)
    }


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Call):
        return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    if isinstance(node, (ast.List, ast.Tuple)):
        return [_value(item) for item in node.elts]
    return node.value if isinstance(node, ast.Constant) else None
