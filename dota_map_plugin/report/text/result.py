"""A result, and the rules behind it, as plain text."""

from __future__ import annotations

from typing import Mapping, Sequence

from ...scoring.protocols import Protocol
from ...scoring.result import Figures, Result, threshold_name
from .tables import Row, figure, metric_name, text_table

_SIZE_ROWS = {'AP_small': 'small (< 32 px)', 'AP_medium': 'medium', 'AP_large': 'large (> 96 px)'}
_DETAILS = {
    'recall': 'recall',
    'precision': 'precision',
    'best_f1': 'best F1',
    'best_f1_score_thr': 'at score',
}


def result_text(result: Result) -> str:
    """The result with its protocol, its coverage and its notes."""
    shapes = result.shapes
    headline = ', '.join(f'{k.upper()} AP50 {figure(own["AP50"])}' for k, own in shapes.items())
    lines = [describe_protocol(result.protocol), describe_coverage(result), _score_table(result)]
    return '\n'.join([*lines, *result.notes, f'{headline} ({result.protocol.name})'])


def describe_result(result: Result) -> list[str]:
    """The lines to read before any table of a result: its protocol, its coverage and its notes."""
    return [describe_protocol(result.protocol), describe_coverage(result), *result.notes]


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


def ap_names(protocol: Protocol) -> list[str]:
    """The APs that get a column: the usual three, and those that were asked for."""
    return list(dict.fromkeys(['AP50', 'AP75', 'AP50_95', *map(threshold_name, protocol.iou_thrs)]))


def _setting(value: object) -> str:
    return 'set by class' if isinstance(value, Mapping) else str(value)


def _score_table(result: Result) -> str:
    names = ap_names(result.protocol)
    shapes, no_details = result.shapes, [''] * len(_DETAILS)
    main_name, main = next(iter(shapes.items()))

    def aps(figures: Sequence[Figures], form: str = '.4f') -> list[str]:
        return [figure(own[k], form) if k in own else '' for own in figures for k in names]

    def summary(title: str, figures: Sequence[Figures], form: str = '.4f') -> Row:
        return [title, '', '', *aps(figures, form), *no_details]

    heading = ['class', 'objects', 'dets', *[*map(metric_name, names)] * len(shapes)]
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
