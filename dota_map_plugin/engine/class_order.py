"""Which class each label number stands for. MMEngine never checks that, and a swap is silent."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import orjson
from mmengine.logging import MessageHub
from mmengine.runner import CheckpointLoader

from ..errors import DotaMapError, listing
from ..structures.classes import class_ids_in, class_list
from .experiment import annotation_path, inner_datasets, logger, setting, stage


def model_classes(declared: tuple[str, ...]) -> tuple[str, ...]:
    """The classes in the order that the model was trained in, as far as that is recorded."""
    trained = _trained_classes()
    if not trained and stage():
        logger().info("No checkpoint records the model's class order, so the dataset's is taken.")
    trained = trained or declared
    shared = int((class_ids_in(declared, trained) >= 0).sum())
    if shared < min(len(declared), len(trained)):
        raise DotaMapError(
            f'The model was trained on {listing(trained, 20)}, but the dataset declares '
            f"{listing(declared, 20)}. Set the dataset's metainfo to the model's classes. If they "
            "were only renamed, list the new names in the model's order, as model_classes=[...]."
        )
    # Where the training labels are not on this machine, those of testing are the best witness.
    absent = not _annotations('train').is_file() and _annotations('train').suffix == '.json'
    unknown = absent or not setting('train_dataloader')
    ordered = as_numbered(trained, stage() if unknown else 'train')
    if declared and ordered != declared:
        logger().warning(
            f"The model's class order ({listing(ordered)}) is not the dataset's "
            f"({listing(declared)}). Predictions are named by the model's."
        )
    return ordered


def as_numbered(classes: tuple[str, ...], split: str | None) -> tuple[str, ...]:
    """`classes` as a split's dataset numbers them.

    `CocoDataset` goes by the order of its file's categories, whatever its metainfo lists.
    """
    path = _annotations(split)
    if path.suffix != '.json' or not path.is_file():
        return classes
    places = class_ids_in(classes, _categories(path.resolve(), path.stat().st_mtime_ns))
    listed = tuple(classes[place] for place in places if place >= 0)
    return listed + tuple(name for name in classes if name not in listed)


def _annotations(split: str | None) -> Path:
    dataset = next(inner_datasets(setting(f'{split}_dataloader')), {})
    return annotation_path(dataset) or Path()


@lru_cache(maxsize=4)
def _categories(path: Path, version: int) -> list[str]:
    try:
        return [str(found['name']) for found in orjson.loads(path.read_bytes())['categories']]
    except (KeyError, TypeError, ValueError):
        return []  # Another kind of JSON, whose dataset has its own rule.


def _trained_classes() -> tuple[str, ...]:
    meta = MessageHub.get_current_instance().get_info('dataset_meta') if stage() else None
    if meta is None and setting('load_from'):
        checkpoint = CheckpointLoader.load_checkpoint(setting('load_from'), 'cpu', 'silent')
        meta = checkpoint.get('meta') or {}
        meta = meta.get('dataset_meta') or meta
    # Checkpoints converted from MMRotate 0.x spell the key in capitals.
    return class_list((meta or {}).get('classes') or (meta or {}).get('CLASSES') or ())
