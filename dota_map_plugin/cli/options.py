"""Arguments and options that several commands share."""

from __future__ import annotations

from typing import Any

import typer


def argument(name: str, text: str) -> Any:
    """A required argument."""
    return typer.Argument(..., metavar=name, help=text, show_default=False)


def option(flag: str, value: str, text: str) -> Any:
    """An option whose absence is None, which leaves the default to the function behind it."""
    return typer.Option(None, flag, metavar=value, help=text, show_default=False)


LABELS = argument('LABELS', "The scenes' labels, such as DOTA/val/labelTxt.")
DETECTIONS = argument(
    'DETECTIONS', "A run's detections.npz, result files in a folder or zip, or COCO results."
)
MORE_LABELS = option('--labels', 'PATH', 'More labels, for a run over several splits. Repeatable.')
CLASSES = option(
    '--classes',
    'CLASSES',
    'A DOTA version, names with commas between them, or a data.yaml or classes.txt. '
    'Files that hold only class ids need it, for their order.',
)
FORMAT = option('--format', 'NAME', "The labels' format: dota, yolo, coco, voc or hrsc.")
DET_FORMAT = option(
    '--det-format', 'NAME', "The detections' format: npz, task1, task2, r2cnn, yolo or coco."
)
IMAGES = option('--images', 'DIR', "The scenes' images. YOLO files need their sizes. Repeatable.")
ID_LABELS = option('--labels', 'FILE', 'The COCO file whose ids the COCO results use.')
PROTOCOL = option(
    '--protocol',
    'NAME',
    'dota-v1.0, dota-v1.5, dota-v2.0, voc07, voc12, mmrotate, coco, or a result.json. '
    "Default: the run's own, else the DOTA version that the classes imply.",
)
MERGE = option('--merge', 'METHOD', "nms, soft or fuse. Default: the run's own, else nms.")
MERGE_IOU = option(
    '--merge-iou',
    '[CLASS=]IOU',
    'The overlap above which boxes merge. Repeatable by class. '
    'Default: 0.1, or 0.6 for horizontal boxes.',
)
SCORE_THR = option('--score-thr', '[CLASS=]SCORE', 'Drop lower scores. Repeatable by class.')
IGNORE_CLASS = option('--ignore-class', 'NAME', 'Leave a class out. Repeatable.')
SCENES = option('--scenes', 'FILE', 'Only the scenes in this list.')
JSON = option('--json', 'FILE', 'Also write the result to a .json file.')
METRIC = option('--metric', 'NAME', 'AP50, AP75 or AP50_95. Default: AP50.')
OUT = option(
    '--out', 'FILE', 'Also write the tables: .txt, .md, .csv or .tex, by the ending. Repeatable.'
)
TILE_LABELS = option(
    '--tile-labels', 'DIR', "The tiles' annfiles, to start from MMRotate's own number. Repeatable."
)
SIZE = option('--size', 'PIXELS', "A tile's side. Default: 1024.")
STRIDE = option('--stride', 'PIXELS', 'The step between tiles. Default: 824/1024 of the size.')
OTHER_LABELS = option(
    '--labels', 'PATH', 'The labels, where they are not in labelTxt/. Repeatable.'
)
DEVICE = option('--device', 'NAME', 'Where the IoUs are computed: cpu or cuda. Default: cpu.')
