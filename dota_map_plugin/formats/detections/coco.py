"""COCO results: a JSON list of detections, which name images and classes by id."""

from __future__ import annotations

from typing import Mapping, Sequence

import numpy as np

from ...errors import listing
from ...structures import Detections
from ..archives import File
from ..context import CLASSES_OPTION, Context, Fault
from ..labels.coco_records import collect, id_key, load_json
from ..labels.collecting import Collector, number
from ..labels.yolo_rows import class_order
from ..scenes.names import scene_name
from ..text.utf8 import holds

_LABELS_REMEDY = (
    'Give the COCO labels that the run used: as LABELS or --labels, or as labels= in Python.'
)


def recognise(files: Sequence[File]) -> bool:
    """Whether a file is a list of records with an `image_id`, or an empty one."""
    return holds(files, rb'\A\s*\[\s*(\]|\{[^{}]*"image_id")')


def read_coco_results(files: Sequence[File], context: Context) -> Detections:
    """Read results with the ids of the COCO labels, or with images by name."""
    found = Collector()
    names: list[str] = []
    for file in files:
        text, records = load_json(file)
        if not isinstance(records, list) or not all(isinstance(own, dict) for own in records):
            raise Fault(file, 0, 'COCO results are a list of records. Check the file.')
        ids = _ids(file, records, context)
        names += filter(None, ids['categories'].values())
        collect(file, text, records, ids, _score, found, context)
    return Detections(
        **found.columns(set(found.scenes), names),
        scores=np.array(found.values, np.float64),
        oriented=any(len(box) > 4 for box in found.boxes) or not found.boxes,
    )


def _score(record: dict) -> float:
    return number(record.get('score'), 'the score')


def _ids(file: File, records: list[dict], context: Context) -> Mapping[str, Mapping[str, str]]:
    """The names behind the ids. Ultralytics, known by its `rbox`, never uses the labels' ids."""
    labels = context.labels
    listed, scenes = (labels.coco_ids, set(labels.images)) if labels is not None else ({}, set())
    of_ultralytics = bool(records) and 'rbox' in records[0]
    image_ids = {id_key(own.get('image_id')) for own in records}
    if listed and not of_ultralytics and (not records or image_ids & set(listed['images'])):
        return listed
    images = {key: scene_name(key) for key in image_ids - {'None'}}
    numbers = sorted(key for key in images if key.isdigit())
    if numbers and not of_ultralytics:
        problem = f'the results name images by id, such as {numbers[0]}. {_LABELS_REMEDY}'
        raise Fault(file, 0, problem)
    # Ultralytics writes the image 00012.jpg as the number 12.
    for scene in filter(str.isdigit, scenes):
        if (key := scene.lstrip('0') or '0') in images and key not in scenes:
            images[key] = scene
    return {'images': images, 'categories': _categories(file, records, context, of_ultralytics)}


def _categories(
    file: File, records: list[dict], context: Context, of_ultralytics: bool
) -> dict[str, str]:
    if not records:
        return {}
    classes = class_order(context) if of_ultralytics or not context.version else None
    if classes is None:
        raise Fault(
            file,
            0,
            f'the results name classes by id. Give their order with {CLASSES_OPTION}, as a list '
            f"or a data.yaml: tools order DOTA's classes differently. Or: {_LABELS_REMEDY}",
        )
    used = {id_key(own.get('category_id')) for own in records}
    # Tools count from 0 or from 1, and only the first or the last class shows which.
    if '0' not in used and str(len(classes)) not in used:
        raise Fault(
            file,
            0,
            f'the class ids ({listing(sorted(used))}) may count from 0 or from 1. '
            f'Give {CLASSES_OPTION} just the names of id 1 up to the highest id, in order.',
        )
    return {str(k): name for k, name in enumerate(classes, 0 if '0' in used else 1)}
