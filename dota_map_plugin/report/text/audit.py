"""A check's findings and figures as plain text."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ...analysis.audit.findings import ERROR, WARNING, Audit, shared_among_files
from ...errors import listing
from .tables import figure, text_table

_SHOWN_OF_A_KIND, _SHOWN_OF_A_FILE = 20, 5
_COLUMNS = {
    'objects': ('objects', ','),
    'difficult': ('difficult', ','),
    'scenes': ('scenes', ','),
    'size_p5': ('5%', '.0f'),
    'size_median': ('median', '.0f'),
    'size_p95': ('95%', '.0f'),
    'weight': ('weight', '.2f'),
    'never_whole': ('never whole', '.1%'),
}


def data_audit_text(audit: Audit, every_finding: bool = False) -> str:
    """The findings on a data set, its classes, and a last line that sums up."""
    figures = audit.figures
    counts = '{images:,} images, {scenes:,} labelled scenes, {objects:,} objects'.format(**figures)
    if figures['splits']:
        counts += f' in the splits {listing(figures["splits"])}'
    parts = [*_findings(audit, every_finding), *_classes(figures), _verdict(audit, counts)]
    return '\n\n'.join(parts)


def submission_audit_text(audit: Audit, every_finding: bool = False) -> str:
    """The findings on a submission, and a last line that sums up."""
    counts = 'no results'
    if figures := audit.figures:
        counts = (
            f'Task {figures["task"]} for {figures["version"] or "the given classes"}, '
            '{files} files, {scenes:,} scenes, {detections:,} detections'.format(**figures)
        )
    return '\n\n'.join([*_findings(audit, every_finding), _verdict(audit, counts)])


def _findings(audit: Audit, every_finding: bool) -> list[str]:
    blocks = []
    for (severity, kind), group in groupby(audit.findings, lambda finding: finding[:2]):
        findings = list(group)
        title = f'{severity.capitalize()}: {kind} ({len(findings):,})'
        # Every error needs mending, so only a flood of them is cut short.
        most = (
            len(findings) if every_finding else _SHOWN_OF_A_KIND // (1 if severity == ERROR else 4)
        )
        shown = shared_among_files(findings, most, _SHOWN_OF_A_FILE)
        lines = [f'  {finding.place}: {finding.message}' for finding in shown]
        if more := len(findings) - len(shown):
            lines.append(f'  and {more:,} more; dota-map check --all lists them.')
        blocks.append('\n'.join([title, *lines]))
    return blocks


def _classes(figures: dict[str, Any]) -> list[str]:
    classes = figures['classes']
    if not figures['objects']:
        return []
    heading = ['class', *(title for title, _ in _COLUMNS.values())]
    rows = [
        [name, *(figure(own[key], form) for key, (_, form) in _COLUMNS.items())]
        for name, own in classes.items()
    ]
    table = text_table([[heading], rows], [('', 4), ('size in px', 3), ('', 2)])
    weights = {name: own['weight'] for name, own in classes.items() if own['weight']}
    legend = (
        'Never whole: the share that no tile of size {size} at stride {stride} shows in one piece.'
    ).format(**figures['tiling'])
    return [f'{table}\n{legend}\nSuggested class weights: weights={weights}']


def _verdict(audit: Audit, counts: str) -> str:
    totals = [(audit.count(severity), severity) for severity in (ERROR, WARNING)]
    found = ', '.join(f'{n:,} {severity}{"s" * (n != 1)}' for n, severity in totals)
    return f'{audit.source}: {counts}. {found}.'
