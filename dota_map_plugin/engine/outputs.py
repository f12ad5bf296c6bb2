"""What a run leaves behind: its files, its log lines and its scalars."""

from __future__ import annotations

import logging
import re
from pathlib import Path

from mmengine.logging import MessageHub
from mmengine.visualization import Visualizer

from ..files import Paths
from ..formats.detections import saved_run
from ..report.page.writing import write_report
from ..report.text.result import result_text
from ..scoring.result import Result
from ..structures import Detections, Labels
from ..tiling.submitting import submit
from . import experiment

_FIRST_WRITER = 'dota_map_plugin/first_prefix'


class _NotesToTheRunsLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        experiment.logger().log(record.levelno, record.getMessage())


logging.getLogger('dota_map_plugin').addHandler(_NotesToTheRunsLog())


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
    if dropped := detections.run.get('dropped_boxes'):
        experiment.logger().warning(
            f'{dropped:,} more were not finite. The model may have diverged.'
        )


def export(detections: Detections, folder: Path) -> None:
    """Write the zips for the benchmark's server."""
    for path in submit(detections, folder):
        experiment.logger().info(f'Wrote the submission {path}')


def log_result(result: Result) -> None:
    """Log the table."""
    experiment.logger().info(f'\n{result_text(result)}')


def save_result(result: Result, folder: Path) -> None:
    """Save every figure, with the rules behind it."""
    result.save(folder / 'result.json')
    experiment.logger().info(f'Saved the result to {folder / "result.json"}')


def save_report(
    labels: Labels, detections: Detections, result: Result, folder: Path, img_dir: Paths | None
) -> None:
    """Write the page that explains the result."""
    page = folder / 'report.html'
    write_report(labels, detections, page, img_dir=img_dir, protocol=result.protocol)
    experiment.logger().info(f'Wrote the report to {page}')


def plot_classes(result: Result, prefix: str) -> None:
    """Send each class's AP50 to the visualiser's back ends, at the step that the logger uses."""
    hub, hooks = MessageHub.get_current_instance(), experiment.setting('default_hooks') or {}
    by_epoch = (hooks.get('logger') or {}).get('log_metric_by_epoch', True)
    step = hub.get_info('epoch' if by_epoch else 'iter', -1) + 1
    # Some back ends refuse other characters in a name.
    values = {
        f'{prefix}/{shape}_AP50/' + re.sub(r'[^\w. -]', '_', name): figures['AP50']
        for shape, scores in result.shapes.items()
        for name, figures in scores.per_class.items()
        if figures['AP50'] is not None
    }
    Visualizer.get_current_instance().add_scalars(values, step=step)


def scalars(result: Result) -> dict[str, float]:
    """The means. `mAP` is first, since `save_best='auto'` follows the first."""
    values = {'mAP': result.mAP}
    for name in result.hbb.mean:
        for shape, scores in result.shapes.items():
            if (value := scores[name]) is not None:
                values[f'{shape}_{name}'] = value
    return values
