"""What a run leaves behind: its files, its log lines and its scalars."""

from __future__ import annotations

from pathlib import Path

from mmengine.logging import MessageHub

from ..formats import saved_run
from ..formats.submission import write_submission
from ..report.tables import result_text
from ..scoring.result import Result
from ..structures import Detections
from ..tiling.merging import whole_scenes
from ..tiling.names import scene_of
from . import experiment

_FIRST_WRITER = 'dota_map_plugin/first_prefix'


def test_folder(prefix: str) -> Path | None:
    """Where a test run's files go: beside its log. A second metric gets a folder in there."""
    folder, hub = experiment.log_folder(), MessageHub.get_current_instance()
    if folder is None or experiment.stage() != 'test':
        return None
    hub.update_info(_FIRST_WRITER, hub.get_info(_FIRST_WRITER) or prefix)
    return folder if hub.get_info(_FIRST_WRITER) == prefix else folder / prefix


def save_run(detections: Detections, folder: Path) -> None:
    """Save the unmerged predictions, so that inference need never be repeated."""
    saved_run.save_detections(detections, folder / saved_run.FILE_NAME)
    experiment.logger().info(f'Saved {len(detections):,} boxes to {folder / saved_run.FILE_NAME}')


def export(detections: Detections, folder: Path) -> None:
    """Write the zips for the benchmark's server."""
    for path in write_submission(whole_scenes(detections), folder):
        experiment.logger().info(f'Wrote the submission {path}')


def log_result(result: Result, detections: Detections) -> None:
    """Log the table, and whether the score is on scenes that the model has seen."""
    experiment.logger().info(f'\n{result_text(result)}')
    scored = set(map(scene_of, detections.images))
    seen = len(scored & experiment.training_scenes())
    if seen:
        experiment.logger().warning(
            f'Going by their names, this experiment also trains on {seen:,} of the '
            f'{len(scored):,} scored scenes. Expect a lower score on unseen ones.'
        )


def save_result(result: Result, folder: Path) -> None:
    """Save every figure, with the rules behind it."""
    result.save(folder / 'result.json')
    experiment.logger().info(f'Saved the result to {folder / "result.json"}')


def scalars(result: Result) -> dict[str, float]:
    """The means. `mAP` is first, since `save_best='auto'` follows the first."""
    values = {'mAP': result.mAP}
    for name in result.hbb.mean:
        for shape, scores in result.shapes.items():
            if (value := scores[name]) is not None:
                values[f'{shape}_{name}'] = value
    return values
