"""`dota-map submit`."""

from pathlib import Path

import typer

from . import options
from .destinations import refuse_overwriting
from .inputs import RunInputs, with_inputs
from .outputs import show, without_notes
from .settings import class_setting, merge_setting, per_class_setting


@with_inputs
def submit_command(
    inputs: RunInputs,
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1.zip and Task2.zip.'),
) -> None:
    """Write the zips that the benchmark's server takes, and check them. Tiles are merged first.

    The exit status is 1 if the check finds errors.

    Example: dota-map submit detections.npz submission --classes dota-v1.0
    """
    from ..analysis.audit.findings import ERROR, WARNING, Audit
    from ..analysis.audit.submission import check_submission
    from ..report.text.audit import submission_audit_text
    from ..structures.classes import dota_version
    from ..tiling.names import is_tile
    from ..tiling.submitting import submit

    found = inputs.read(detections)
    if any(out_dir.glob('Task[12].zip')):
        refuse_overwriting(detections, found, out_dir)
    names = class_setting(inputs.classes)
    with without_notes():  # The check names the padded classes.
        zips = submit(
            found,
            out_dir,
            merge=merge_setting(inputs.merge, inputs.merge_iou),
            score_thr=per_class_setting('--score-thr', inputs.score_thr),
            classes=names,
        )
    show(f'Wrote {" and ".join(map(str, zips))}.\n')
    if not names and not any(dota_version([name]) for name in found.classes):
        names = list(found.classes)
    # The images of YOLO results on tiles are not the test scenes.
    test_images = inputs.images if found.complete or not any(map(is_tile, found.images)) else None
    audit = check_submission(zips[0], names, test_images)
    if not test_images:  # Nothing then says that the run is of the benchmark's test set.
        findings = (
            own._replace(severity=WARNING) if own.kind == 'missing scenes' else own
            for own in audit.findings
        )
        audit = Audit.of(audit.source, findings, audit.figures)
    show(submission_audit_text(audit))
    raise typer.Exit(1 if audit.count(ERROR) else 0)
