"""A result as a table of AP by class, for the page and for papers."""

from __future__ import annotations

from ...analysis.records import ByClass
from ...scoring.result import Result, Scores
from ..text.result import ap_names, describe_result
from ..text.tables import metric_name
from .paper_rows import paper_table
from .sheet import Number, Sheet, Table


def result_sheet(result: Result) -> Sheet:
    """The table of AP, and a paper's row for each shape."""
    rows = {shape.upper(): _by_class(scores, 'AP50') for shape, scores in result.shapes.items()}
    return Sheet(describe_result(result), [score_table(result)], paper=paper_table('AP50.', rows))


def score_table(result: Result) -> Table:
    """Each class that has objects or detections, with its counts and its APs."""
    keys, shapes = ap_names(result.protocol), result.shapes
    rows = [
        [
            name,
            *(Number(own[count], ',.0f') for count in ('objects', 'detections')),
            *(Number(scores.per_class[name][key]) for scores in shapes.values() for key in keys),
        ]
        for name, own in next(iter(shapes.values())).per_class.items()
        if own['objects'] or own['detections']
    ]
    totals = [
        [title, '', '', *(Number(scores[key]) for scores in own.shapes.values() for key in keys)]
        for title, own in (('mAP', result), ('without TTA', result.plain))
        if own
    ]
    return Table(
        'AP by class',
        'OBB scores the oriented boxes, and HBB their upright hulls. AP50 needs an IoU of 0.5; '
        'AP50:95 is the mean over IoU 0.5 to 0.95.',
        ['class', 'objects', 'detections', *[*map(metric_name, keys)] * len(shapes)],
        rows,
        totals,
        [('', 3), *((shape.upper(), len(keys)) for shape in shapes)],
    )


def _by_class(scores: Scores, key: str) -> ByClass:
    return ByClass(scores[key], {name: own[key] for name, own in scores.per_class.items()})
