"""The same boxes in the forms that the peers take. Converting is never timed."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from dota_map_plugin import Detections, Labels, to_horizontal, to_rotated

DEVKIT_TASK_1 = """
import contextlib, io, sys, numpy
from dotadevkit.evaluate.task1 import voc_eval
results, labels, scenes, *classes = sys.argv[1:]
with contextlib.redirect_stdout(io.StringIO()):
    aps = [
        voc_eval(results + '/Task1_{}.txt', labels + '/{}.txt', scenes, name, 0.5, True)[2]
        for name in classes
    ]
print(numpy.mean(aps))
"""


def devkit_arguments(folder: Path, labels: Labels, scratch: Path) -> list[object]:
    """A Python process that prints the devkit's Task 1 mAP at one threshold."""
    scenes = scratch / 'scenes.txt'
    scenes.write_text('\n'.join(labels.images))
    return ['-c', DEVKIT_TASK_1, folder / 'Task1', folder / 'labelTxt', scenes, *labels.classes]


def on_label_images(found: Detections, labels: Labels) -> np.ndarray:
    """Each detection's place among the labels' images."""
    return np.searchsorted(labels.images, found.images)[found.image_ids]


def coco_rows(boxes: Labels | Detections, image_ids: np.ndarray, **columns: list) -> list[dict]:
    hulls, rotated = to_horizontal(boxes.quads), to_rotated(boxes.quads)
    hulls[:, 2:] -= hulls[:, :2]
    columns.update(
        id=list(range(1, len(boxes) + 1)),
        image_id=(image_ids + 1).tolist(),
        category_id=(boxes.class_ids + 1).tolist(),
        bbox=hulls.round(2).tolist(),
        obb=rotated.round(4).tolist(),
        area=(rotated[:, 2] * rotated[:, 3]).round(2).tolist(),
    )
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def mmrotate_arguments(labels: Labels, found: Detections) -> tuple[list, list]:
    """The detections and the annotations of `eval_rbbox_map`."""
    scored = np.column_stack([to_rotated(found.quads), found.scores]).astype(np.float32)
    objects, images = to_rotated(labels.quads).astype(np.float32), on_label_images(found, labels)
    classes = range(len(labels.classes))
    results = [
        [scored[rows[found.class_ids[rows] == class_id]] for class_id in classes]
        for rows in (np.flatnonzero(images == image) for image in range(len(labels.images)))
    ]
    ignored = dict(bboxes_ignore=objects[:0], labels_ignore=labels.class_ids[:0])
    annotations = [
        dict(bboxes=objects[rows], labels=labels.class_ids[rows], **ignored)
        for rows in labels.rows_by_image()
    ]
    return results, annotations
