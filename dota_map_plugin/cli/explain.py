"""`dota-map explain`."""

from pathlib import Path
from typing import List, Optional

from . import options
from .inputs import Inputs, read_tile_labels, with_inputs
from .outputs import deliver


@with_inputs
def explain_command(
    inputs: Inputs,
    labels: Path = options.LABELS,
    detections: Path = options.DETECTIONS,
    tile_labels: Optional[List[Path]] = options.TILE_LABELS,
    at_iou: Optional[float] = options.option(
        '--at-iou', 'IOU', 'The IoU at which detections are judged. Default: 0.5.'
    ),
    out: Optional[List[Path]] = options.OUT,
    json: Optional[Path] = options.JSON,
) -> None:
    """Find what each kind of error costs in mAP, and why numbers differ.

    Example: dota-map explain DOTA/val/labelTxt detections.npz
    """
    from ..analysis.explain.explanation import explain
    from ..report.sheets.export import format_tables

    inputs.sources(labels, detections, tile_labels=tile_labels).check(out, json)
    labelled, (found,) = inputs.read(labels, detections)
    tiles, at_iou = read_tile_labels(tile_labels), 0.5 if at_iou is None else at_iou
    explanation = explain(
        labelled, found, tile_labels=tiles, at_iou=at_iou, **inputs.scoring(labelled)
    )
    deliver(explanation, format_tables(explanation), out, json)
