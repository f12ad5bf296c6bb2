"""Any detections into the zips that the benchmark's server takes."""

from __future__ import annotations

from pathlib import Path

from ..files import PathLike
from ..formats.class_files import ClassSource, read_classes
from ..formats.detections.submission import write_submission
from ..formats.reading import declare_detections
from ..structures import Detections
from ..structures.classes import DOTA_CLASSES, PerClass, dota_version
from .merging import MergeLike, whole_scenes


def submit(
    detections: Detections,
    out_dir: PathLike,
    *,
    merge: MergeLike = None,
    score_thr: PerClass | None = None,
    classes: ClassSource | None = None,
) -> list[Path]:
    """Write `Task1.zip` and `Task2.zip`, and return their paths. Tiles are merged first.

    `merge` and `score_thr` are as for `evaluate`. `classes` says which classes get a file.
    """
    merged = whole_scenes(detections, merge, score_thr=score_thr)
    if classes:
        merged = declare_detections(merged, read_classes(classes)[0], 'The detections')
    elif not merged.complete and (version := dota_version(merged.classes)):
        # Result files may lack a class that was never detected.
        merged = merged.with_classes(DOTA_CLASSES[version])
    return write_submission(merged, out_dir)
