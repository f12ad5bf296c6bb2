"""`dota-map split`."""

from pathlib import Path
from typing import List, Optional

import typer

from ..errors import DotaMapError
from . import options
from .settings import class_setting


def split_command(
    data_roots: List[Path] = options.argument(
        'DATA_ROOT', 'A folder with images/ and labelTxt/, such as DOTA/train, or several.'
    ),
    out_dir: Path = options.argument('OUT_DIR', 'The folder for images/ and annfiles/.'),
    size: Optional[int] = options.SIZE,
    stride: Optional[int] = options.STRIDE,
    keep: Optional[float] = options.option(
        '--keep', 'SHARE', 'A tile lists an object if this much of it is inside. Default: 0.7.'
    ),
    scale: Optional[List[float]] = options.option(
        '--scale', 'X', 'Cut windows of size / X. Repeatable: --scale 0.5 --scale 1. Default: 1.'
    ),
    scenes: Optional[Path] = options.SCENES,
    img_dir: Optional[List[Path]] = options.option(
        '--images', 'DIR', 'The images, where they are not in images/. Repeatable.'
    ),
    ann_dir: Optional[List[Path]] = options.OTHER_LABELS,
    classes: Optional[str] = options.CLASSES,
    format: Optional[str] = options.FORMAT,
    jpeg: bool = typer.Option(False, '--jpeg', help='Write JPEG tiles: smaller, but lossy.'),
    workers: Optional[int] = options.option('--workers', 'N', 'Threads. Default: one a core.'),
) -> None:
    """Cut scenes into tile files, in MMRotate's layout. Run it again to resume or update.

    Example: dota-map split DOTA/train DOTA/val split/trainval --scale 0.5 --scale 1
    """
    from ..formats.text.spelling import is_number
    from ..tiling.splitting import split

    # `--scale 0.5 1` would otherwise make a folder named 1.
    if scale and is_number(str(out_dir)) and not out_dir.exists():
        raise DotaMapError(f'Give each scale its own flag: --scale {scale[-1]:g} --scale {out_dir}')
    done = split(
        data_roots,
        out_dir,
        size,
        stride,
        keep,
        scale or 1.0,
        scenes=scenes,
        img_dir=img_dir,
        ann_dir=ann_dir,
        classes=class_setting(classes),
        format=format,
        jpeg=jpeg,
        workers=workers,
    )
    print(f'Split {done.scenes:,} scenes into {done.tiles:,} tiles in {out_dir}.')
    if done.written < done.tiles:
        print(f'Wrote {done.written:,} tiles; the rest were there from an earlier run.')
    if done.removed:
        print(f'Removed {done.removed:,} files of the earlier split that are not part of this one.')
    if done.objects is None:
        print('The scenes have no labels, so there is no annfiles/.')
    elif done.lost_objects:
        print(
            f'{done.lost_objects:,} of the {done.objects:,} objects are in no tile. For large '
            'objects, lower --stride or add --scale 0.5.'
        )
