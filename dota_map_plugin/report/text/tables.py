"""Plain-text tables, the same in a log, a terminal and a pipe."""

from __future__ import annotations

from typing import Sequence

from rich.cells import cell_len

Row = Sequence[str]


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


def metric_name(metric: str) -> str:
    """A metric as tables name it."""
    return metric.replace('_', ':')
