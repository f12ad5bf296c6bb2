"""Tables as data, which the page and every style of file are made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from ...analysis.records import ByClass
from ..text.tables import Row, figure


class Number(str):
    """A cell that shows a number and remembers it. Any other cell is text."""

    value: float | None

    def __new__(cls, value: float | None, form: str = '.4f') -> Number:
        text = figure(value, form)
        cell = super().__new__(cls, text if text.strip('-0.') else figure(0, form))  # No -0.0000.
        cell.value = value
        return cell


@dataclass(frozen=True)
class Table:
    """`caption` explains it in a line. `groups` gives runs of columns a title, with their count."""

    title: str
    caption: str
    heading: Row
    rows: Sequence[Row]
    totals: Sequence[Row] = ()
    groups: Sequence[tuple[str, int]] = ()

    @classmethod
    def by_class(
        cls, title: str, caption: str, columns: Mapping[str, ByClass], form: str = '.4f'
    ) -> Table:
        """A row for each class that has a figure, and the means below them."""
        figures = list(columns.values())
        names = [name for name, value in figures[0].per_class.items() if value is not None]
        rows = [[name, *(Number(own.per_class[name], form) for own in figures)] for name in names]
        means = ['mean', *(Number(own.mean, form) for own in figures)]
        return cls(title, caption, ['class', *columns], rows, [means])

    def flat_rows(self) -> list[Row]:
        """The heading, with each group's title before its columns, and then all rows."""
        titles = [title for title, count in self.groups for _ in range(count)]
        heading = [f'{a} {b}'.strip() for a, b in zip(titles, self.heading)] or self.heading
        return [heading, *self.rows, *self.totals]


@dataclass(frozen=True)
class Sheet:
    """Tables, with lines to read before and after them. LaTeX shows `paper`, if there is one."""

    before: Sequence[str]
    tables: Sequence[Table]
    after: Sequence[str] = ()
    paper: Table | None = None
