"""`dota-map submit`."""

from pathlib import Path

from . import options
from .inputs import RunInputs, with_inputs
from .outputs import refuse_overwriting
from .settings import class_setting, merge_setting, per_class_setting


@with_inputs
def submit_command(
    inputs: RunInputs,
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1.zip and Task2.zip.'),
) -> None:
    """Write the zips that the benchmark's server takes, and check them. Tiles are merged first.

    Example: dota-map submit detections.npz submission --classes dota-v1.0
    """
    from ..analysis.audit.submission import check_submission
    from ..report.text.audit import submission_audit_text
    from ..tiling.names import is_tile
    from ..tiling.submitting import submit

    found = inputs.read(detections)
    if any(out_dir.glob('Task[12].zip')):
        refuse_overwriting(detections, found, out_dir)
    names = class_setting(inputs.classes)
    zips = submit(
        found,
        out_dir,
        merge=merge_setting(inputs.merge, inputs.merge_iou),
        score_thr=per_class_setting('--score-thr', inputs.score_thr),
        classes=names,
    )
    print(f'Wrote {" and ".join(map(str, zips))}.\n')
    # The images of YOLO results on tiles are not the test scenes.
    test_images = inputs.images if found.complete or not any(map(is_tile, found.images)) else None
    print(submission_audit_text(check_submission(zips[0], names, test_images)))
