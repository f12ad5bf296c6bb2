"""`dota-map merge`."""

from pathlib import Path

from . import options
from .destinations import refuse_overwriting
from .inputs import RunInputs, with_inputs
from .settings import per_class_setting


@with_inputs
def merge_command(
    inputs: RunInputs,
    detections: Path = options.DETECTIONS,
    out_dir: Path = options.argument('OUT_DIR', 'The folder for Task1_<class>.txt.'),
) -> None:
    """Merge tile detections into whole-scene result files.

    Example: dota-map merge detections.npz merged --merge fuse
    """
    from ..formats.detections.task_files import write_task_files
    from ..tiling.merging import merge as merge_tiles

    found = inputs.read(detections)
    refuse_overwriting(detections, found, out_dir)
    merged = merge_tiles(
        found,
        inputs.merge,
        per_class_setting('--merge-iou', inputs.merge_iou),
        per_class_setting('--score-thr', inputs.score_thr),
    )
    files = write_task_files(merged, out_dir)
    print(
        f'Merged {len(found):,} detections into {len(merged):,}, in {len(merged.images):,} scenes. '
        f'Wrote {len(files)} files to {out_dir}.'
    )
