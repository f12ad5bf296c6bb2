"""`dota-map submit`."""

from pathlib import Path
from typing import List, Optional

from . import options


def submit_command(
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1.zip and Task2.zip.'),
    merge: Optional[str] = options.MERGE,
    merge_iou: Optional[List[str]] = options.MERGE_IOU,
    score_thr: Optional[List[str]] = options.SCORE_THR,
    classes: Optional[str] = options.CLASSES,
    det_format: Optional[str] = options.DET_FORMAT,
    images: Optional[List[Path]] = options.IMAGES,
    labels: Optional[Path] = options.ID_LABELS,
) -> None:
    """Write the zips that the benchmark's server takes, and check them. Tiles are merged first.

    Example: dota-map submit detections.npz submission --classes dota-v1.0
    """
    from ..analysis.audit.submission import check_submission
    from ..report.text.audit import submission_audit_text
    from ..tiling.names import is_tile
    from ..tiling.submitting import submit

    found = options.read_run(detections, classes, det_format, images, labels)
    if any(out_dir.glob('Task[12].zip')):
        options.refuse_overwriting(detections, found, out_dir)
    names = options.class_setting(classes)
    zips = submit(
        found,
        out_dir,
        merge=options.merge_setting(merge, merge_iou),
        score_thr=options.per_class_setting('--score-thr', score_thr),
        classes=names,
    )
    print(f'Wrote {" and ".join(map(str, zips))}.\n')
    # The images of YOLO results on tiles are not the test scenes.
    test_images = images if found.complete or not any(map(is_tile, found.images)) else None
    print(submission_audit_text(check_submission(zips[0], names, test_images)))
