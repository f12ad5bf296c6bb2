"""`dota-map compare`."""

from pathlib import Path
from typing import List, Optional

from ..errors import DotaMapError
from . import options
from .inputs import Inputs, with_inputs
from .outputs import deliver


@with_inputs
def compare_command(
    inputs: Inputs,
    labels: Path = options.LABELS,
    runs: List[Path] = options.argument('RUNS', "Two or more runs' detections, the base first."),
    name: Optional[List[str]] = options.option(
        '--name', 'NAME', "A run's name in the tables. Give one for each run."
    ),
    metric: Optional[str] = options.METRIC,
    resamples: Optional[int] = options.option(
        '--resamples', 'N', 'How often the scenes are resampled. Default: 1000.'
    ),
    out: Optional[List[Path]] = options.OUT,
    json: Optional[Path] = options.JSON,
) -> None:
    """Compare runs, with an interval that tells a real gain from chance.

    Example: dota-map compare DOTA/val/labelTxt base/detections.npz new/detections.npz
    """
    from ..analysis.compare.comparison import RESAMPLES, SavedRun, compare
    from ..report.sheets.export import format_tables

    if name and not len(set(name)) == len(name) == len(runs):
        raise DotaMapError(f'There are {len(runs)} runs. Give each a --name of its own, or none.')
    inputs.sources(labels, *runs).check(out, json)
    labelled, found = inputs.read(labels, *runs)
    saved = list(map(SavedRun, found, runs))
    comparison = compare(
        labelled,
        dict(zip(name, saved)) if name else saved,
        metric=metric or 'AP50',
        resamples=RESAMPLES if resamples is None else resamples,
        **inputs.scoring(labelled),
    )
    deliver(comparison, format_tables(comparison), out, json)
