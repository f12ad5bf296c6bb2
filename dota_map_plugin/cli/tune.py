"""`dota-map tune`."""

from pathlib import Path
from typing import List, Optional

from . import options
from .inputs import Inputs, with_inputs
from .outputs import deliver


@with_inputs
def tune_command(
    inputs: Inputs,
    labels: Path = options.LABELS,
    detections: Path = options.DETECTIONS,
    metric: Optional[str] = options.METRIC,
    out: Optional[List[Path]] = options.OUT,
    json: Optional[Path] = options.JSON,
) -> None:
    """Choose the merge and score thresholds, and measure them on held-out scenes.

    Example: dota-map tune DOTA/val/labelTxt detections.npz
    """
    from ..analysis.tune.tuning import tune
    from ..report.sheets.export import format_tables

    inputs.sources(labels, detections).check(out, json)
    labelled, (found,) = inputs.read(labels, detections)
    tuning = tune(labelled, found, metric=metric or 'AP50', **inputs.scoring(labelled))
    deliver(tuning, format_tables(tuning), out, json)
