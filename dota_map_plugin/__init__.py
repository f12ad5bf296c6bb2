"""Whole-scene OBB and HBB mAP for DOTA, from one line in an MMRotate config.

Names load on first use, so that importing the package costs nothing and needs no torch.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

__version__ = '0.1.0'

_HOMES = {
    'DotaMapError': 'errors',
    'iou': 'geometry.overlap',
    'to_horizontal': 'geometry.boxes',
    'to_quads': 'geometry.boxes',
    'to_rotated': 'geometry.boxes',
    'Detections': 'structures',
    'Labels': 'structures',
    'read_detections': 'formats.reading',
    'read_labels': 'formats.reading',
    'save_detections': 'formats.detections.saved_run',
    'write_task_files': 'formats.detections.task_files',
    'convert': 'formats.converting',
    'check_data': 'analysis.audit.data',
    'check_submission': 'analysis.audit.submission',
    'merge': 'tiling.merging',
    'split': 'tiling.splitting',
    'submit': 'tiling.submitting',
    'holdout': 'tiling.holdout',
    'evaluate': 'scoring.evaluation',
    'Protocol': 'scoring.protocols',
    'Result': 'scoring.result',
    'explain': 'analysis.explain.explanation',
    'tune': 'analysis.tune.tuning',
    'compare': 'analysis.compare.comparison',
    'format_tables': 'report.sheets.export',
    'plot_curves': 'report.pictures.curves',
    'write_report': 'report.page.writing',
}
_ENGINE_CLASSES = (
    'ClassWeightedLoss',
    'DOTAMapMetric',
    'DOTASceneDataset',
    'IgnoringAssigner',
    'LoadTile',
    'LoadTileLabels',
    'RandomBatchResize',
    'SceneTestLoop',
    'SceneValLoop',
)
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f'{__name__}.{_HOMES[name]}'), name)
    if name not in _ENGINE_CLASSES:
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    try:
        return getattr(import_module(f'{__name__}.engine'), name)
    except (ImportError, AttributeError) as error:
        # MMEngine would swallow either of these, and only say that the name is not registered.
        raise RuntimeError(f'{name} could not be loaded: {error}') from error


def __dir__() -> list[str]:
    return [*_HOMES, *_ENGINE_CLASSES]
