"""`dota-map merge`."""

from pathlib import Path
from typing import List, Optional

from . import options


def merge_command(
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1_<class>.txt.'),
    merge: Optional[str] = options.MERGE,
    merge_iou: Optional[List[str]] = options.MERGE_IOU,
    score_thr: Optional[List[str]] = options.SCORE_THR,
    classes: Optional[str] = options.CLASSES,
    det_format: Optional[str] = options.DET_FORMAT,
    images: Optional[List[Path]] = options.IMAGES,
    labels: Optional[Path] = options.ID_LABELS,
) -> None:
    """Merge tile detections into whole-scene result files.

    Example: dota-map merge detections.npz merged --merge fuse
    """
    from ..formats.detections.task_files import write_task_files
    from ..tiling.merging import merge as merge_tiles

    found = options.read_run(detections, classes, det_format, images, labels)
    options.refuse_overwriting(detections, found, out_dir)
    merged = merge_tiles(
        found,
        merge,
        options.per_class_setting('--merge-iou', merge_iou),
        options.per_class_setting('--score-thr', score_thr),
    )
    files = write_task_files(merged, out_dir)
    print(
        f'Merged {len(found):,} detections into {len(merged):,}, in {len(merged.images):,} scenes. '
        f'Wrote {len(files)} files to {out_dir}.'
    )
