"""`dota-map convert`."""

from pathlib import Path
from typing import List, Optional

import typer

from . import options
from .settings import class_setting


def convert_command(
    source: Path = options.argument('SOURCE', 'Labels in any format: a folder, a zip or a file.'),
    out: Path = options.argument('OUT', "The folder for the new labels, or COCO's .json file."),
    to: str = typer.Option(..., '--to', metavar='FORMAT', help='dota, yolo, coco or voc.'),
    shape: str = typer.Option(
        'quad',
        '--shape',
        metavar='SHAPE',
        help='quad (as labelled), rect (minimum-area rectangles) or hbb (horizontal boxes).',
    ),
    classes: Optional[str] = options.CLASSES,
    format: Optional[str] = options.FORMAT,
    images: Optional[List[Path]] = options.IMAGES,
) -> None:
    """Write labels in another format, and say what that format cannot hold.

    Example: dota-map convert DOTA/val/labelTxt DOTA/val/labels --to yolo --classes dota-v1.0
    """
    from ..formats.converting import convert

    names = class_setting(classes)
    labels, files, losses = convert(source, out, to, shape, names, format, images or None)
    print(
        f'Wrote {len(labels):,} objects of {len(labels.images):,} scenes as {to} to '
        f'{files[0] if len(files) == 1 else out}.',
        *losses,
        sep='\n',
    )
