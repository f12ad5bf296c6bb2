"""`dota-map merge`."""

from pathlib import Path
from typing import List, Optional

from ..errors import DotaMapError
from . import options


def merge_command(
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1_<class>.txt.'),
    merge: Optional[str] = options.MERGE,
    merge_iou: Optional[List[str]] = options.MERGE_IOU,
    score_thr: Optional[List[str]] = options.SCORE_THR,
) -> None:
    """Merge tile detections into whole-scene result files.

    Example: dota-map merge detections.npz merged --merge fuse
    """
    from ..formats.reading import read_detections
    from ..formats.task_files import write_task_files
    from ..tiling.merging import merge as merge_tiles

    found = read_detections(detections)
    source = detections.parent if detections.suffix.lower() == '.txt' else detections
    if not found.complete and out_dir.resolve() == source.resolve():
        raise DotaMapError(f'{out_dir} holds the unmerged detections. Choose another folder.')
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
