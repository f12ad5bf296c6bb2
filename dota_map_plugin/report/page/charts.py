"""The geometry of the page's charts. The template turns it into HTML and SVG."""

from __future__ import annotations

from typing import Mapping, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...analysis.explain.waterfall import Waterfall
from ...analysis.tune.tuning import Tuning
from ..pictures.curves import Panel
from ..text.tables import metric_name

# A bin of fewer detections says little about its share of hits.
_FILLED_BIN = 5
_TICK_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25)


class LineChart(NamedTuple):
    """Ticks and points run from 0 to 1 along their axis. A tick is its place and its text."""

    x_title: str
    y_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[list[float]]]


class Bar(NamedTuple):
    """A bar from `start` to `end`, which run from 0 to 1 along the chart."""

    start: float
    end: float
    kind: str


def line_chart(
    x_title: str, y_title: str, lines: Mapping[str, ArrayLike], close_up: bool = False
) -> LineChart:
    """Lines of (x, y) points, on axes from 0 to 1 or, `close_up`, just around the points."""
    points = {name: np.reshape(line, (-1, 2)) for name, line in lines.items()}
    xs, ys = (_ticks(values if close_up else [0, 1]) for values in np.vstack([*points.values()]).T)
    low, span = np.array([xs[0], ys[0]]), np.array([np.ptp(xs), np.ptp(ys)])
    x_ticks, y_ticks = (
        [(place / (len(own) - 1), f'{tick:g}') for place, tick in enumerate(own)]
        for own in (xs, ys)
    )
    placed = {name: ((line - low) / span).tolist() for name, line in points.items()}
    return LineChart(x_title, y_title, x_ticks, y_ticks, placed)


def precision_chart(panel: Panel) -> LineChart:
    """One class's precision against recall."""
    lines = {f'{key} {panel.figures[key]:.3f}': line for key, line in panel.lines.items()}
    return line_chart('recall', 'precision', lines)


def tuning_charts(found: Tuning) -> dict[str, LineChart]:
    """The sweeps and the reliability of scores, by name."""
    metric, fit = metric_name(found.metric), found.calibration
    by_score = [(score, aps.mean or 0) for score, aps in found.by_score.items()]
    by_merge = {
        method: [(iou, aps.mean or 0) for iou, aps in sweep.items()]
        for method, sweep in found.by_merge.items()
    }
    reliability = {
        title: np.column_stack([bins.scores, bins.hit_rates])[np.array(bins.counts) >= _FILLED_BIN]
        for title, bins in (('as run', fit.before), ('calibrated', fit.after))
    }
    charts = {
        'score': line_chart('score threshold', metric, {'mean of classes': by_score}, True),
        'reliability': line_chart('score', 'share of hits', reliability),
    }
    if by_merge:
        charts['merge'] = line_chart('merge IoU threshold', metric, by_merge, True)
    return charts


def waterfall_bars(waterfall: Waterfall) -> list[Bar]:
    """A bar for each step's change, on an axis just around the steps. The first has no length."""
    values = np.array([step.mean or 0.0 for step in waterfall.steps.values()])
    places = ((values - values.min()) / max(np.ptp(values), 0.01)).tolist()
    return [
        Bar(min(old, new), max(old, new), 'loss' if new < old else 'gain')
        for old, new in zip(places[:1] + places, places)
    ]


def _ticks(values: Sequence[float]) -> list[float]:
    """Two to six round numbers that span the values."""
    low, high = min(values), max(values)
    step = next((step for step in _TICK_STEPS if high - low <= 4.5 * step), 1.0)
    first = int(np.floor(round(low / step, 6)))
    last = max(int(np.ceil(round(high / step, 6))), first + 1)
    return [round(step * count, 3) for count in range(first, last + 1)]
