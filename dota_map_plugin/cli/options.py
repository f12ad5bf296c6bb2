"""Arguments and options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ..errors import DotaMapError

if TYPE_CHECKING:
    from ..structures import Detections
    from ..structures.classes import PerClass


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
JSON = option('--json', 'FILE', 'Also write the result as JSON.')


def read_run(
    detections: Path,
    classes: str | None,
    det_format: str | None,
    images: list[Path] | None,
    labels: Path | None,
) -> Detections:
    """Detections for a command that scores nothing. Only COCO results need their `labels`."""
    from ..formats.reading import read_detections, read_labels

    names, img_dir = class_setting(classes), images or None
    labelled = read_labels(labels, names, None, img_dir) if labels else None
    return read_detections(detections, names, det_format, img_dir, labelled)


def refuse_overwriting(detections: Path, found: Detections, out_dir: Path) -> None:
    """Result files and zips are not written among those that were read. A saved run is safe."""
    source = detections.parent if detections.suffix.lower() in ('.txt', '.zip') else detections
    places = [place.resolve() for place in (source, source / 'Task1') if place.exists()]
    if not found.complete and out_dir.resolve() in places:
        raise DotaMapError(f'{out_dir} holds the unmerged detections. Choose another folder.')


def class_setting(classes: str | None) -> list[str] | str | None:
    """The `classes` of the Python call, from --classes.

    >>> class_setting('ship, small vehicle'), class_setting('dota-v1.5')
    (['ship', 'small vehicle'], 'dota-v1.5')
    """
    names = [name.strip() for name in (classes or '').replace('，', ',').split(',')]
    if len(names) == 1 or Path(classes or '').suffix.lower() in ('.yaml', '.yml', '.txt'):
        return classes
    return names if names[-1] else names[:-1]


def per_class_setting(flag: str, values: list[str] | None) -> PerClass | None:
    """Read `0.3`, or `ship=0.3` for one class.

    >>> per_class_setting('--merge-iou', ['0.1', 'ship=0.3'])
    {'default': 0.1, 'ship': 0.3}
    """
    numbers = {}
    for value in values or ():
        name, _, number = value.rpartition('=')
        try:
            numbers[name or 'default'] = float(number)
        except ValueError:
            raise DotaMapError(f"{flag} takes 0.3 or ship=0.3, not '{value}'.") from None
    return numbers['default'] if list(numbers) == ['default'] else numbers or None


def merge_setting(method: str | None, iou_thrs: list[str] | None) -> dict[str, Any] | str | None:
    """The `merge` option of the Python call, from --merge and --merge-iou."""
    if not iou_thrs:
        return method
    return {'method': method, 'iou_thr': per_class_setting('--merge-iou', iou_thrs)}
