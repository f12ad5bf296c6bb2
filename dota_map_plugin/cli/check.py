"""`dota-map check`."""

from pathlib import Path
from typing import List, Optional

import typer

from ..errors import DotaMapError
from . import options
from .destinations import Sources
from .outputs import show, shown_after
from .settings import class_setting


def check_command(
    source: Path = options.argument(
        'DATA_ROOT|ZIP', 'A split such as DOTA/train, a whole data set, or a submission.'
    ),
    classes: Optional[str] = options.CLASSES,
    format: Optional[str] = options.FORMAT,
    labels: Optional[List[Path]] = options.OTHER_LABELS,
    images: Optional[List[Path]] = options.option(
        '--images', 'DIR', "The images, where they are not in images/; a submission's. Repeatable."
    ),
    size: Optional[int] = options.SIZE,
    stride: Optional[int] = options.STRIDE,
    draw: Optional[Path] = options.option(
        '--draw', 'DIR', 'Draw a few scenes with their labels, and a crop of each finding.'
    ),
    every_finding: bool = typer.Option(False, '--all', help='List every finding of each kind.'),
    json: Optional[Path] = options.JSON,
) -> None:
    """Find the faults in a data set before training, or in a zip before submitting it.

    The exit status is 1 if there are errors, and 0 if there are only warnings.

    Example: dota-map check DOTA/train --classes dota-v1.0 --draw pictures
    """
    from ..analysis.audit.findings import ERROR
    from ..formats.scenes.folders import label_like
    from ..report.text.audit import data_audit_text, submission_audit_text
    from ..scoring.result import write_json

    Sources([source, *(labels or ())], files=[classes], format=format).check(json=json)
    names, img_dir = class_setting(classes), images or None
    zips = sorted(source.glob('Task[12].zip'))
    if zips and not label_like(source):
        raise DotaMapError(f'{source} holds a submission. Check one zip at a time: {zips[0]}')
    if _is_submission(source) and not format:
        from ..analysis.audit.submission import check_submission

        if labels or size or stride or draw:
            raise DotaMapError('A submission is checked with --classes and --images only.')
        audit = check_submission(source, names, img_dir)
        text = submission_audit_text(audit, every_finding)
    else:
        from ..analysis.audit.data import check_data

        checked = check_data(
            source, size, stride, ann_dir=labels, img_dir=img_dir, classes=names, format=format
        )
        audit = checked.audit
        text = data_audit_text(audit, every_finding)
    with shown_after(text):
        if json:
            write_json(json, audit.to_dict())
    if draw:
        from ..report.pictures.audit import MOST_CROPS, draw_audit

        scenes, crops = draw_audit(checked, draw)
        first = 'the first ' if crops == MOST_CROPS else ''
        show(f'Drew {scenes} scenes and {first}{crops} findings in {draw}. A dot marks corner 1.')
    raise typer.Exit(1 if audit.count(ERROR) else 0)


def _is_submission(source: Path) -> bool:
    """Any zip but one of labels, which DOTA names labelTxt.zip."""
    return source.suffix.lower() == '.zip' and not source.name.lower().startswith('label')
