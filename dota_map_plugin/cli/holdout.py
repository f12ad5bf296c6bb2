"""`dota-map holdout`."""

from pathlib import Path
from typing import List, Optional

import typer

from ..errors import DotaMapError
from . import options
from .settings import class_setting


def holdout_command(
    source: Path = options.argument('DATA_ROOT_OR_LABELS', 'Such as DOTA/train, or its labelTxt.'),
    out_dir: Path = options.argument('OUT_DIR', 'The folder for train.txt and val.txt.'),
    val: float = typer.Option(0.2, metavar='SHARE', help='The share of scenes to set aside.'),
    seed: int = typer.Option(0, metavar='N', help='Another seed gives other lists.'),
    classes: Optional[str] = options.CLASSES,
    format: Optional[str] = options.FORMAT,
    images: Optional[List[Path]] = options.IMAGES,
) -> None:
    """Write train and val lists, split by scene and balanced by class.

    Example: dota-map holdout DOTA/train lists --val 0.2
    """
    from ..formats.reading import read_labels, read_scene_labels
    from ..formats.scenes.folders import find_scenes
    from ..formats.scenes.places import IMAGE_PLACES, child, paired_labels
    from ..report.text.holdout import holdout_text
    from ..tiling.holdout import holdout

    names = class_setting(classes)
    source = paired_labels(source) or source
    if images or child(source, *IMAGE_PLACES):
        # `scenes=` refuses a name that has no image.
        folders = find_scenes(None, images, source)
        labels = read_scene_labels(folders, names, format)
    else:
        labels = read_labels(source, names, format)
    label_files = [Path(file) for file in labels.files if file.lower().endswith('.txt')]
    if out_dir.resolve() in {folder.resolve() for folder in {file.parent for file in label_files}}:
        raise DotaMapError(
            f'In {out_dir}, the lists would be read as labels. Choose another folder.'
        )
    lists = holdout(labels, val, seed)
    files = lists.save(out_dir)
    print(holdout_text(lists))
    print(f'Wrote {files[0]} and {files[1]}.')
