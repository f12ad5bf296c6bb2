"""`dota-map eval`."""

from pathlib import Path
from typing import List, Optional

from . import options
from .inputs import Inputs, with_inputs
from .outputs import deliver


@with_inputs
def evaluate_command(
    inputs: Inputs,
    labels: Path = options.LABELS,
    detections: Path = options.DETECTIONS,
    iou_thr: Optional[List[float]] = options.option(
        '--iou-thr', 'IOU', 'Also give AP at this IoU threshold. Repeatable.'
    ),
    out: Optional[List[Path]] = options.OUT,
    json: Optional[Path] = options.JSON,
) -> None:
    """Score detections: whole-scene OBB and HBB mAP. Tiles are merged first.

    Example: dota-map eval DOTA/val/labelTxt detections.npz --json result.json
    """
    from ..report.text.result import result_text
    from ..scoring.evaluation import evaluate

    inputs.sources(labels, detections).check(out, json)
    labelled, (found,) = inputs.read(labels, detections)
    result = evaluate(labelled, found, iou_thrs=iou_thr or None, **inputs.scoring(labelled))
    deliver(result, result_text(result), out, json)
