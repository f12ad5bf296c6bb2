"""`dota-map report`."""

from pathlib import Path
from typing import List, Optional

from . import options
from .inputs import Inputs, read_tile_labels, with_inputs
from .outputs import show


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
    from ..formats.context import note
    from ..formats.scenes.images import find_images, usual_image_folders
    from ..report.page.writing import write_report
    from ..report.pictures.curves import plot_curves

    sources = inputs.sources(labels, detections, tile_labels=tile_labels)
    sources.check_file('--out', out or Path('report.html'), ('.html', '.htm'))
    if curves:
        sources.check_file('--curves', curves, ('.png', '.pdf'))
    labelled, (found,) = inputs.read(labels, detections)
    scoring = inputs.scoring(labelled)
    if curves:
        plot_curves(labelled, found, curves, **scoring)
        show(f'Wrote {curves}')
    img_dir = inputs.images or usual_image_folders([labels, *labelled.files])
    if not img_dir or find_images(img_dir).keys().isdisjoint(labelled.images):
        note('found no images of these scenes, so the page has none. Name them with --images.')
    page = write_report(
        labelled,
        found,
        out or 'report.html',
        img_dir=img_dir,
        tile_labels=read_tile_labels(tile_labels),
        **scoring,
    )
    show(f'Wrote {page}')
