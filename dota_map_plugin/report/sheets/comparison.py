"""The tables of `compare`."""

from __future__ import annotations

from ...analysis.compare.bootstrap import LEAST_SCENES
from ...analysis.compare.comparison import Comparison, Gain
from ..text.result import describe_protocol
from ..text.tables import metric_name
from .paper_rows import paper_table
from .sheet import Number, Sheet, Table

_FEW_SCENES = 30
_EVENED_OUT = {
    'labels': 'Saved scores rest on other labels, which alone moves mAP. Here, all get the same.',
    'protocol': 'The runs differ in their protocol, which alone moves mAP. Here, all get the same.',
    'scenes': 'The runs differ in their scenes, which alone moves mAP. Here, shared ones count.',
    'boxes': 'The runs differ in their kind of box. Here, all are scored as HBB.',
}


def comparison_sheet(found: Comparison) -> Sheet:
    """How the runs differ apart from their models, then the table, then a verdict on each run."""
    base, metric = next(iter(found.aps)), f'{found.shape.upper()} {metric_name(found.metric)}'
    before = []
    for aspect, runs in found.differences.items():
        usual = f'The runs differ in their {aspect}, which alone moves mAP.'
        before.append(_EVENED_OUT.get(aspect, usual))
        before += [f'  {name}: {words}' for name, words in runs.items()]
    before += [describe_protocol(found.protocol), *found.notes]
    after = [_verdict(name, base, gains.mean) for name, gains in found.gains.items()]
    if LEAST_SCENES <= found.scenes < _FEW_SCENES:
        after.insert(0, f'With only {found.scenes} scenes, the intervals are rough.')
    if 'coverage' in found.differences:
        after.append('The runs do not cover the same scenes. Compare them on one list: --scenes.')
    paper = paper_table(f'{metric} on {found.scenes:,} scenes.', found.aps)
    return Sheet(before, [_gain_table(found, base, metric)], after, paper)


def _gain_table(found: Comparison, base: str, metric: str) -> Table:
    def cells(ap: float | None, gain: Gain) -> list[str]:
        changes = (Number(value, '+.4f') for value in (gain.value, gain.low, gain.high))
        return [Number(ap), *changes, 'yes' if gain.is_clear else 'no']

    first = found.aps[base]
    rows = [[name, Number(ap)] for name, ap in first.per_class.items() if ap is not None]
    means: list[str] = ['mAP', Number(first.mean)]
    for run, gains in found.gains.items():
        for row in rows:
            row += cells(found.aps[run].per_class[row[0]], gains.per_class[row[0]])
        means += cells(found.aps[run].mean, gains.mean)
    caption = (
        f'Low and high bound the 95% interval of the gain over {base}, from {found.resamples:,} '
        f'resamples of {found.scenes:,} scenes. A clear change leaves out zero. '
        f'A class in fewer than {LEAST_SCENES} scenes has no interval.'
    )
    heading = ['class', 'AP', *['AP', 'gain', 'low', 'high', 'clear'] * len(found.gains)]
    groups = [('', 1), (base, 1), *((run, 5) for run in found.gains)]
    return Table(metric, caption, heading, rows, [means], groups)


def _verdict(name: str, base: str, gain: Gain) -> str:
    value, low, high = (Number(value, '+.4f') for value in (gain.value, gain.low, gain.high))
    if gain.low is None:
        return f'{name} against {base}: {value}. An interval needs {LEAST_SCENES} scenes or more.'
    word = 'no clear difference'
    if gain.is_clear:
        word = 'better' if gain.low > 0 else 'worse'
    return f'{name} against {base}: {value} (95% interval {low} to {high}), {word}.'
