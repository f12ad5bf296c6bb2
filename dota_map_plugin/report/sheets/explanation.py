"""The tables of `explain`."""

from __future__ import annotations

from collections import Counter

from ...analysis.explain.explanation import Confusion, Cost, Explanation
from ...analysis.explain.waterfall import Waterfall
from ..text.result import describe_result
from ..text.tables import figure
from .paper_rows import short_name
from .sheet import Number, Sheet, Table

MEANINGS = {
    'angle': 'The right class, but the box is turned.',
    'centre': 'The right class, but the box is shifted.',
    'size': 'The right class, but the box is too large or too small.',
    'wrong class': 'The box fits an object of another class.',
    'class and box': 'A poor box, on an object of another class.',
    'duplicate': 'A second box on an object that is already found.',
    'background': 'Nothing is labelled there.',
    'missed': 'No detection finds the object, or nearly does.',
    'any poor box': 'Angle, centre and size together.',
    'on tile seams': "Errors of any kind that a tile's edge cuts.",
}
_SUBJECTS = {
    'angle': 'Turned boxes',
    'centre': 'Shifted boxes',
    'size': 'Boxes of the wrong size',
    'wrong class': 'Wrong classes',
    'class and box': 'Poor boxes of the wrong class',
    'duplicate': 'Duplicates',
    'background': 'Detections on the background',
    'missed': 'Missed objects',
}
_MOST_CONFUSED_CLASSES = 24


def explanation_sheet(found: Explanation) -> Sheet:
    """All tables, and the verdict last."""
    tables = [cost_table(found), class_cost_table(found), confusion_table(found.confusion)]
    tables += [waterfall_table(found.waterfall), protocol_table(found.waterfall)]
    return Sheet(describe_result(found.result), tables, [*found.waterfall.notes, verdict(found)])


def ranked_costs(found: Explanation) -> dict[str, Cost]:
    """Each kind of error, the costliest first."""
    return dict(sorted(found.costs.items(), key=lambda item: -(item[1].gain.mean or 0)))


def joint_costs(found: Explanation) -> dict[str, Cost]:
    """The costs that span several kinds."""
    seams = {'on tile seams': found.seams} if found.seams else {}
    return {'any poor box': found.poor_box, **seams}


def verdict(found: Explanation) -> str:
    """The costliest kind of error, and the class that it hurts most, in a sentence."""
    kind, cost = next(iter(ranked_costs(found).items()))
    now, gain = found.ap.mean or 0, cost.gain.mean or 0
    if gain < 5e-5:
        return f'No one kind of error holds mAP down at IoU {found.at_iou:g}.'
    worst = max(cost.gain.per_class, key=lambda name: cost.gain.per_class[name] or 0)
    uncovered = found.result.scenes.uncovered
    doubt = f' But {uncovered:,} scenes with objects have no detection: were they run?'
    sentence = (
        f'{_SUBJECTS[kind]} cost the most, above all in {worst}. Without them, mAP at IoU '
        f'{found.at_iou:g} would rise from {figure(now)} to {figure(now + gain)}.'
    )
    return sentence + doubt if uncovered else sentence


def cost_table(found: Explanation) -> Table:
    """What each kind of error costs overall."""
    rows, totals = (
        [[kind, Number(c.count, ',.0f'), Number(c.gain.mean, '+.4f')] for kind, c in costs.items()]
        for costs in (ranked_costs(found), joint_costs(found))
    )
    caption = (
        f'The mAP at IoU {found.at_iou:g} that repairing one kind alone would gain. '
        'Repairs overlap, so the gains do not add up.'
    )
    return Table('What each kind of error costs', caption, ['error', 'count', 'gain'], rows, totals)


def class_cost_table(found: Explanation) -> Table:
    """What each kind of error costs each class."""
    costs = {**found.costs, **({'seams': found.seams} if found.seams else {})}
    columns = {'AP': found.ap, **{kind: cost.gain for kind, cost in costs.items()}}
    caption = "Each class's AP, and what it would gain from each repair."
    return Table.by_class('Errors by class', caption, columns, '.3f')


def confusion_table(confusion: Confusion) -> Table:
    """Labelled classes down, detected classes across."""
    mixed: Counter[str] = Counter()
    for name, row in confusion.found.items():
        for other, count in row.items():
            mixed.update(dict.fromkeys([name, other], count * (name != other)))
    present = {*mixed, *confusion.unfound, *confusion.stray}
    every = [name for name in confusion.classes if name in present]
    chosen = set(sorted(every, key=lambda name: -mixed[name])[:_MOST_CONFUSED_CLASSES])
    names = [name for name in every if name in chosen]

    def counts(row: dict[str, int]) -> list[Number]:
        return [Number(row.get(name, 0), ',.0f') for name in names]

    rows = [
        [name, *counts(confusion.found.get(name, {})), unfound]
        for name, unfound in zip(names, counts(confusion.unfound))
    ]
    caption = (
        'Each object (down) by the class that it was found as (across, in the same order). '
        'The last row counts the other false detections.'
    )
    if len(names) < len(every):
        caption += f' These are the {len(names)} most confused of {len(every):,} classes.'
    heading = ['labelled', *map(short_name, names), 'not found']
    return Table(
        'Confusion', caption, heading, rows, [['other false', *counts(confusion.stray), '']]
    )


def waterfall_table(waterfall: Waterfall) -> Table:
    """From MMRotate's number to the run's own."""
    values = [step.mean or 0.0 for step in waterfall.steps.values()]
    changes = ['', *(Number(new - old, '+.4f') for old, new in zip(values, values[1:]))]
    rows = [[*row] for row in zip(waterfall.steps, map(Number, values), changes)]
    caption = "The same detections, with one rule changed a row. The last row is this protocol's."
    return Table('Why numbers differ', caption, ['rule', 'mAP', 'change'], rows)


def protocol_table(waterfall: Waterfall) -> Table:
    """The same detections under other protocols."""
    rows = [[name, Number(aps.mean)] for name, aps in waterfall.protocols.items()]
    caption = 'The same merged detections at IoU 0.5, by the rules of each protocol.'
    return Table('Other protocols', caption, ['protocol', 'mAP'], rows)
