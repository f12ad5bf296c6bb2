"""`dota-map report`."""

from pathlib import Path
from typing import List, Optional

from . import options
from .inputs import Inputs, read_tile_labels, with_inputs


@with_inputs
def report_command(
    inputs: Inputs,
    labels: Path = options.LABELS,
    detections: Path = options.DETECTIONS,
    out: Optional[Path] = options.option('--out', 'FILE', 'The page. Default: report.html.'),
    curves: Optional[Path] = options.option(
        '--curves', 'FILE', 'Also save the precision-recall curves, as .png or .pdf.'
    ),
    tile_labels: Optional[List[Path]] = options.TILE_LABELS,
) -> None:
    """Write one HTML page with the scores, the errors and pictures of them.

    Example: dota-map report DOTA/val/labelTxt detections.npz --images DOTA/val/images
    """
    from ..report.page.writing import write_report
    from ..report.pictures.curves import plot_curves

    labelled, (found,) = inputs.read(labels, detections)
    if curves:
        plot_curves(labelled, found, curves, **inputs.scoring())
        print(f'Wrote {curves}')
    page = write_report(
        labelled,
        found,
        out or 'report.html',
        img_dir=inputs.images,
        tile_labels=read_tile_labels(tile_labels),
        **inputs.scoring(),
    )
    print(f'Wrote {page}')
