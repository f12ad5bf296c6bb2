"""`dota-map eval`."""

from pathlib import Path
from typing import List, Optional

import typer

from . import options


def evaluate_command(
    labels: Path = options.LABELS,
    detections: Path = options.DETECTIONS,
    more_labels: Optional[List[Path]] = options.MORE_LABELS,
    classes: Optional[str] = options.CLASSES,
    format: Optional[str] = options.FORMAT,
    det_format: Optional[str] = options.DET_FORMAT,
    images: Optional[List[Path]] = options.IMAGES,
    protocol: Optional[str] = options.PROTOCOL,
    merge: Optional[str] = options.MERGE,
    merge_iou: Optional[List[str]] = options.MERGE_IOU,
    iou_thr: Optional[List[float]] = options.option(
        '--iou-thr', 'IOU', 'Also give AP at this IoU threshold. Repeatable.'
    ),
    score_thr: Optional[List[str]] = options.SCORE_THR,
    ignore_class: Optional[List[str]] = options.IGNORE_CLASS,
    device: str = typer.Option('cpu', metavar='cpu|cuda', help='Where IoUs are computed.'),
    json: Optional[Path] = options.JSON,
) -> None:
    """Score detections: whole-scene OBB and HBB mAP. Tiles are merged first.

    Example: dota-map eval DOTA/val/labelTxt detections.npz --json result.json
    """
    from ..report.tables import result_text
    from ..scoring.evaluation import evaluate

    labelled, (found,) = options.read_inputs(
        labels, [detections], more_labels, classes, format, det_format, images
    )
    result = evaluate(
        labelled,
        found,
        protocol,
        merge=options.merge_setting(merge, merge_iou),
        iou_thrs=iou_thr or None,
        score_thr=options.per_class_setting('--score-thr', score_thr),
        ignore_classes=ignore_class or None,
        device=device,
    )
    print(result_text(result))
    if json:
        result.save(json)
