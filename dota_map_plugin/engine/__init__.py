"""The classes that MMEngine configs name. Importing this package registers their short names."""

from .batch_resize import RandomBatchResize
from .checkpoints import allow_checkpoint_types
from .class_weights import ClassWeightedLoss
from .dataset import DOTASceneDataset
from .ignoring_assigner import IgnoringAssigner
from .loops import SceneTestLoop, SceneValLoop
from .metric import DOTAMapMetric
from .transforms import LoadTile, LoadTileLabels

__all__ = [
    'ClassWeightedLoss',
    'DOTAMapMetric',
    'DOTASceneDataset',
    'IgnoringAssigner',
    'LoadTile',
    'LoadTileLabels',
    'RandomBatchResize',
    'SceneTestLoop',
    'SceneValLoop',
]

allow_checkpoint_types()
