"""YOLO-OBB results: the rows of its labels, each with a score."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from ...structures import Detections
from ..archives import File
from ..context import Context
from ..labels.yolo_rows import RESULTS, in_pixels, read_yolo_rows
from ..scenes.images import images_for, measure


def read_yolo_detections(files: Sequence[File], context: Context) -> Detections:
    """Read what Ultralytics writes with `save_txt=True, save_conf=True`."""
    rows, scenes, classes = read_yolo_rows(files, RESULTS, context)
    labels = context.labels
    facts = (
        {k: own for k, own in labels.image_facts.items() if own.width} if labels is not None else {}
    )
    unknown = [scene for scene in scenes if scene not in facts]
    if unknown:
        images = images_for([*files, *(labels.files if labels is not None else ())], context)
        facts.update(measure(unknown, images, context))
    rows, quads = in_pixels(rows, scenes, facts, context)
    class_ids, scores = rows.numbers[:, 0].astype(np.int32), rows.numbers[:, 9].copy()
    return Detections(quads, class_ids, rows.file_ids, classes, scenes, scores)
