"""Plain-text tables, the same in a log, a terminal and a pipe."""

from __future__ import annotations

from typing import Mapping, Sequence

from rich.cells import cell_len

from ...scoring.protocols import Protocol
from ...scoring.result import Figures, Result, threshold_name

Row = Sequence[str]
_SIZE_ROWS = {'AP_small': 'small (< 32 px)', 'AP_medium': 'medium', 'AP_large': 'large (> 96 px)'}
_DETAILS = {
    'recall': 'recall',
    'precision': 'precision',
    'best_f1': 'best F1',
    'best_f1_score_thr': 'at score',
}


def text_table(sections: Sequence[Sequence[Row]], groups: Sequence[tuple[str, int]] = ()) -> str:
    """Align rows in columns, with a rule between sections. The first section is the heading.

    `groups` gives runs of columns a title, as (title, number of columns).

    >>> print(text_table([[['class', 'AP']], [['ship', '0.5']]]))
    class   AP
    ----------
    ship   0.5
    """
    widths = [max(map(cell_len, cells)) for cells in zip(*(r for rows in sections for r in rows))]
    runs, start = [], 0
    for _, count in groups or [('', len(widths))]:
        runs.append(range(start, start + count))
        start += count

    def padded(row: Row, column: int) -> str:
        gap = ' ' * (widths[column] - cell_len(row[column]))
        return gap + row[column] if column else row[column] + gap

    def line(row: Row) -> str:
        return ' | '.join('  '.join(padded(row, column) for column in run) for run in runs).rstrip()

    spans = [sum(widths[column] + 2 for column in run) - 2 for run in runs]
    rule = '-+-'.join('-' * span for span in spans)
    titles = ' | '.join(title.center(span) for (title, _), span in zip(groups, spans)).rstrip()
    body = f'\n{rule}\n'.join('\n'.join(map(line, rows)) for rows in sections if rows)
    return f'{titles}\n{body}' if groups else body


def figure(value: float | None, form: str = '.4f') -> str:
    """A number as the tables show it."""
    return 'n/a' if value is None else format(value, form)


def result_text(result: Result) -> str:
    """The result with its protocol, its coverage and its notes."""
    shapes = result.shapes
    headline = ', '.join(f'{k.upper()} AP50 {figure(own["AP50"])}' for k, own in shapes.items())
    lines = [describe_protocol(result.protocol), describe_coverage(result), _score_table(result)]
    return '\n'.join([*lines, *result.notes, f'{headline} ({result.protocol.name})'])


def describe_protocol(protocol: Protocol) -> str:
    """The rules and settings, in one line."""
    rules = [
        'quads' if protocol.shape == 'quad' else 'minimum-area rectangles',
        protocol.match,
        f'difficult objects {protocol.difficult}',
        f'AP by {protocol.average}',
    ]
    if protocol.score_thr:
        rules.append(f'scores from {_setting(protocol.score_thr)}')
    if protocol.ignore_classes:
        rules.append(f'without {", ".join(protocol.ignore_classes)}')
    return f'Protocol {protocol.name}: {", ".join(rules)}'


def describe_coverage(result: Result) -> str:
    """Which scenes were scored and how they were merged, in one line."""
    scenes, merge = result.scenes, result.protocol.merge
    merged = 'nothing merged'
    if scenes.merged_tiles and merge:
        merged = f'{scenes.merged_tiles:,} tiles merged by {merge.method}'
        merged += f' at IoU {_setting(merge.iou_thr)}'
    return (
        f'Scored {scenes.scored:,} of the {scenes.labelled:,} scenes in {result.label_source} '
        f'({scenes.without_detections:,} without a detection); {merged}'
    )


def _setting(value: object) -> str:
    return 'set by class' if isinstance(value, Mapping) else str(value)


def _score_table(result: Result) -> str:
    added = map(threshold_name, result.protocol.iou_thrs)
    names = list(dict.fromkeys(['AP50', 'AP75', 'AP50_95', *added]))
    shapes, no_details = result.shapes, [''] * len(_DETAILS)
    main_name, main = next(iter(shapes.items()))

    def aps(figures: Sequence[Figures], form: str = '.4f') -> list[str]:
        return [figure(own[k], form) if k in own else '' for own in figures for k in names]

    def summary(title: str, figures: Sequence[Figures], form: str = '.4f') -> Row:
        return [title, '', '', *aps(figures, form), *no_details]

    heading = ['class', 'objects', 'dets', *[k.replace('_', ':') for k in names] * len(shapes)]
    classes = [
        [
            name,
            *(figure(own[count], ',') for count in ('objects', 'detections')),
            *aps([scores.per_class[name] for scores in shapes.values()]),
            *(figure(own[key], '.3f') for key in _DETAILS),
        ]
        for name, own in main.per_class.items()
    ]
    means = [scores.mean for scores in shapes.values()]
    totals = [summary('mAP', means)]
    if result.plain:
        plain = [scores.mean for scores in result.plain.shapes.values()]
        gains: list[Figures] = [
            {k: (own[k] or 0) - (base[k] or 0) for k in names} for own, base in zip(means, plain)
        ]
        totals += [summary('without TTA', plain), summary('gain from TTA', gains, '+.4f')]
    sizes = [
        summary(title, [{'AP50_95': own[key]} for own in means])
        for key, title in _SIZE_ROWS.items()
    ]
    groups = [(shape.upper(), len(names)) for shape in shapes]
    groups = [('', 3), *groups, (f'{main_name.upper()} at IoU 0.5', len(_DETAILS))]
    return text_table([[[*heading, *_DETAILS.values()]], classes, totals, sizes], groups)
