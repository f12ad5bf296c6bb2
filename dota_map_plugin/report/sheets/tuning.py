"""The tables of `tune`."""

from __future__ import annotations

from dataclasses import replace

from ...analysis.tune.tuning import Tuning
from ..text.result import describe_result
from ..text.tables import figure, metric_name
from .sheet import Number, Sheet, Table


def tuning_sheet(found: Tuning) -> Sheet:
    """The sweeps first, and the lines for the config and the command line last."""
    tables = [score_sweep_table(found), merge_sweep_table(found), class_setting_table(found)]
    return Sheet(
        describe_result(found.result),
        [*filter(None, tables), trial_table(found)],
        config_advice(found),
    )


def score_sweep_table(found: Tuning) -> Table:
    """AP against the score threshold."""
    columns = {f'{score:g}': aps for score, aps in found.by_score.items()}
    title = f'{metric_name(found.metric)} against the score threshold'
    caption = 'On all scenes. Dropping low scores never raises AP: submit without a threshold.'
    return Table.by_class(title, caption, columns, '.3f')


def merge_sweep_table(found: Tuning) -> Table | None:
    """AP against the merge method and its threshold, if the run has tiles to merge."""
    sweeps = found.by_merge
    if not sweeps:
        return None
    columns = {f'{m} {iou}': aps for m, sweep in sweeps.items() for iou, aps in sweep.items()}
    title = f'{metric_name(found.metric)} against the merge method and its IoU threshold'
    caption = 'On all scenes. nms drops the weaker box, soft lowers its score, fuse averages them.'
    return replace(
        Table.by_class(title, caption, columns, '.3f'),
        heading=['class', *(f'{iou:g}' for sweep in sweeps.values() for iou in sweep)],
        groups=[('', 1), *((method, len(sweep)) for method, sweep in sweeps.items())],
    )


def class_setting_table(found: Tuning) -> Table:
    """Each class's best-F1 threshold and calibration."""
    first, *_, last = found.trials.values()
    fit = found.calibration
    rows = [
        [
            name,
            *(Number(own.get(name), '.3f') for own in (found.score_thr, first.f1.per_class)),
            *(Number(own[name], '.3f') for own in (last.f1.per_class, fit.slopes, fit.offsets)),
        ]
        for name, ap in next(iter(found.by_score.values())).per_class.items()
        if ap is not None
    ]
    return Table(
        'Best-F1 thresholds and calibration',
        'F1 is on held-out scenes. A calibrated score is sigmoid(slope * logit(score) + offset).',
        ['class', 'score_thr', 'before', 'after', 'slope', 'offset'],
        rows,
        groups=[('', 2), ('F1', 2), ('Platt', 2)],
    )


def trial_table(found: Tuning) -> Table:
    """What the chosen settings gain on scenes that played no part in the choice."""
    base = next(iter(found.trials.values()))
    rows = []
    for title, trial in found.trials.items():
        rows.append([title])
        for own, before in ((trial.ap.mean, base.ap.mean), (trial.f1.mean, base.f1.mean)):
            gain = '' if trial is base else Number((own or 0) - (before or 0), '+.4f')
            rows[-1] += [Number(own), gain]
    caption = (
        f'Settings chosen on {len(found.chosen_on):,} scenes, '
        f'and measured on the other {len(found.held_out):,}.'
    )
    heading = ['settings', metric_name(found.metric), 'gain', 'mean F1', 'gain']
    return Table('Gain on held-out scenes', caption, heading, rows)


def calibration_line(found: Tuning) -> str:
    """The calibration error before and after, in a sentence."""
    before, after = found.calibration.before.error, found.calibration.after.error
    return (
        f'Calibration error on the held-out scenes: {figure(before)} as run, '
        f'{figure(after)} after Platt scaling.'
    )


def config_advice(found: Tuning) -> list[str]:
    """The config lines, with comments that say what each is for, and the same as flags."""
    *merge_line, score_line = found.config_lines()
    return [
        f'# {calibration_line(found)}',
        '# For the dict(...) of the metric or the loop:',
        f'# {_merge_advice(found)}',
        *merge_line,
        '# The scores with the best F1: for use, not for a benchmark.',
        score_line,
        '# The same on the command line:',
        *(f'#   {line}' for line in found.flag_lines()),
    ]


def _merge_advice(found: Tuning) -> str:
    if not found.merge:
        return 'No tiles are merged here, so there is no merge to choose.'
    best = f'merge with the best {metric_name(found.metric)}'
    if found.rejected:
        gain = Number(found.rejected.gain, '+.4f')
        return f"Keep the run's own merge. On the held-out scenes, the {best} made {gain}."
    before, after = (found.trials[key].ap.mean or 0 for key in ('as run', 'with merge'))
    if after == before:
        return f"Keep the run's own merge. It is the {best}."
    return f'The {best}. On the held-out scenes it made {Number(after - before, "+.4f")}.'
