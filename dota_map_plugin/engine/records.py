"""MMEngine's data samples as small NumPy records, and those as our structures."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from ..errors import DotaMapError
from ..geometry.boxes import to_quads
from ..geometry.overlap import in_range
from ..structures import Detections, Labels
from ..structures.classes import class_ids_in
from ..tiling.names import is_tile, locate
from ..tiling.views import View

PIPELINE = "the dataset's pipeline"
# The key under which a sample says which view of its window it shows, and at what size.
VIEW_KEY = 'tile_view'


class Boxes(NamedTuple):
    """Quads in the pixels of the image or window. `width` is that of the boxes that they were."""

    quads: np.ndarray
    label_ids: np.ndarray
    width: int


class Record(NamedTuple):
    """One image's predictions and, where asked for, its pipeline's objects and ignored objects."""

    path: str
    view: str
    found: Boxes
    scores: np.ndarray
    objects: tuple[Boxes, Boxes] | None

    @property
    def name(self) -> str:
        """The tile's or the scene's name."""
        return image_name(self.path)


def image_name(path: str) -> str:
    """An image's name. Some datasets' `img_id` is a number, so it comes from the path."""
    return os.path.splitext(os.path.basename(path))[0]


def image_path(sample: Mapping[str, Any]) -> str:
    """The path of a sample's image."""
    if not sample.get('img_path'):
        raise DotaMapError("A sample has no img_path. Add 'img_path' to PackDetInputs' meta_keys.")
    return str(sample['img_path'])


def to_record(sample: Mapping[str, Any], with_labels: bool, labels_resized: bool) -> Record:
    """Take what scoring needs out of a sample, with its view undone."""
    path, shown = image_path(sample), dict(sample.get(VIEW_KEY) or {})
    size = shown.pop('size', None)
    view, side = View(**shown), locate([image_name(path)]).sizes[0] if size else None

    def boxes(instances: Mapping[str, Any], scale: Sequence[float] | None = None) -> Boxes:
        array = _array(instances.get('bboxes', ()))
        quads = to_quads(array) if array.size else np.empty((0, 8))
        if scale is not None:
            quads = quads / np.tile(scale, 4)
        if side:
            quads = view.restore_quads(quads, side, size)
        return Boxes(quads, _array(instances.get('labels', ())).astype(np.int32), array.shape[-1])

    objects = None
    if with_labels:
        if 'bboxes' not in sample.get('gt_instances', {}):
            raise DotaMapError(
                f"The pipeline loads no labels for {path}. Give the labels' folder as ann_dir, "
                'add LoadAnnotations to the pipeline, or set format_only=True to only export.'
            )
        scale = sample.get('scale_factor') if labels_resized else None
        objects = (
            boxes(sample['gt_instances'], scale),
            boxes(sample.get('ignored_instances', {}), scale),
        )
    found = sample['pred_instances']
    return Record(path, str(view), boxes(found), _array(found['scores']), objects)


def each_once(records: Sequence[Record]) -> list[Record]:
    """The records in a fixed order, without the repeats that even out the ranks."""
    unique = {(record.name, record.view, record.path): record for record in records}
    return [unique[key] for key in sorted(unique)]


def names_of(records: Sequence[Record], merged: bool) -> tuple[str, ...]:
    """The images' names. Two images of one name go by their paths, unless they are to be merged."""
    names = [record.name for record in records]
    counts = Counter(zip(names, (record.view for record in records)))
    for place, record in enumerate(records):
        if counts[record.name, record.view] > 1 and not (merged and is_tile(record.name)):
            names[place] = record.path
    return tuple(names)


def to_detections(
    records: Sequence[Record],
    names: tuple[str, ...],
    model_classes: tuple[str, ...],
    classes: tuple[str, ...],
) -> Detections:
    """All predictions that are finite, numbered by `classes`."""
    quads, label_ids, image_ids = _joined([record.found for record in records])
    # A head that finds nothing may return a (0, 4) array, whatever its kind of box.
    widths = {record.found.width for record in records if len(record.scores)}
    views = tuple(record.view for record in records)
    detections = Detections(
        quads=quads,
        class_ids=class_ids_in(classes, model_classes)[label_ids],
        image_ids=image_ids,
        classes=classes,
        images=names,
        scores=np.concatenate([record.scores for record in records], dtype=np.float64),
        oriented=(widths or {record.found.width for record in records}) != {4},
        complete=True,
        views=views if any(views) else (),
    )
    return detections.take(in_range(quads) & np.isfinite(detections.scores))


def to_labels(
    records: Sequence[Record], names: tuple[str, ...], classes: tuple[str, ...]
) -> Labels:
    """The pipeline's own boxes. Its ignored objects are marked as difficult."""
    quads, label_ids, parts = _joined([part for record in records for part in record.objects or ()])
    lines = np.zeros(len(quads), np.int32)
    difficult = (parts % 2).astype(np.uint8)
    return Labels(quads, label_ids, parts // 2, classes, names, difficult, lines, source=PIPELINE)


def _joined(parts: Sequence[Boxes]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The quads and label ids of all parts, and each row's part."""
    counts = [len(part.quads) for part in parts]
    return (
        np.concatenate([part.quads for part in parts]),
        np.concatenate([part.label_ids for part in parts]),
        np.repeat(np.arange(len(parts), dtype=np.int32), counts),
    )


def _array(values: Any) -> np.ndarray:
    """A tensor, a box object or an array, as a float64 array of its own."""
    values = getattr(values, 'tensor', values)
    return np.array(values.detach().cpu().double().numpy() if hasattr(values, 'cpu') else values)
