"""A sheet as text, Markdown, CSV and LaTeX. Names stay text in all."""

from __future__ import annotations

import csv
import io
import re
from dataclasses import replace
from typing import Callable, Sequence

from ..text.tables import text_table
from .sheet import Number, Sheet, Table

_LATEX = {
    **{mark: '\\' + mark for mark in '#$%&_{}'},
    # After a row's \\, a bare [ or * would be read as its argument.
    **{mark: f'{{{mark}}}' for mark in '[*'},
    '\\': r'\textbackslash{}',
    '^': r'\textasciicircum{}',
    '~': r'\textasciitilde{}',
    '<': r'\textless{}',
    '>': r'\textgreater{}',
    '|': r'\textbar{}',
}


def as_text(sheet: Sheet) -> str:
    """For a terminal or a log."""

    def table(own: Table) -> str:
        lines = text_table([[own.heading], own.rows, own.totals], own.groups)
        return f'{own.title}\n{own.caption}\n{lines}'

    return _paragraphs('\n'.join(sheet.before), *map(table, sheet.tables), '\n'.join(sheet.after))


def as_markdown(sheet: Sheet) -> str:
    """With GitHub's kind of table."""

    def escaped(text: str) -> str:
        return re.sub(r'[\\`*_\[\]<>|&$~#]', r'\\\g<0>', _one_line(text))

    def table(own: Table) -> str:
        lines = [f'| {" | ".join(map(escaped, row))} |' for row in own.flat_rows()]
        lines.insert(1, '|:--' + '|--:' * (len(own.heading) - 1) + '|')
        return _paragraphs(f'### {escaped(own.title)}', escaped(own.caption), '\n'.join(lines))

    after = '\n'.join(f'    {_one_line(line)}' for line in sheet.after)
    return _paragraphs(*map(escaped, sheet.before), *map(table, sheet.tables), after)


def as_csv(sheet: Sheet) -> str:
    """The tables alone, at full precision. Where there are several, each follows its title."""

    def field(cell: str) -> object:
        if isinstance(cell, Number):
            return cell.value
        # A spreadsheet would run such text as a formula.
        return f"'{cell}" if cell.lstrip().startswith(('=', '+', '-', '@')) else cell

    def table(own: Table) -> str:
        text, title = io.StringIO(), [[own.title]] if len(sheet.tables) > 1 else []
        rows = [*title, *own.flat_rows()]
        csv.writer(text, lineterminator='\n').writerows(map(field, row) for row in rows)
        return text.getvalue()[:-1]

    return _paragraphs(*map(table, sheet.tables))


def as_latex(sheet: Sheet) -> str:
    """Plain tabulars, which need no package. The other lines are comments."""

    def comments(lines: Sequence[str]) -> str:
        return '\n'.join(f'% {_one_line(line)}' for line in lines)

    def cell(text: str) -> str:
        if isinstance(text, Number) and text.value is None:
            return '--'
        return _one_line(text).translate(str.maketrans(_LATEX))

    def table(own: Table) -> str:
        heading, *rows = (' & '.join(map(cell, row)) + r' \\' for row in own.flat_rows())
        opening = r'\begin{tabular}{l' + 'r' * (len(own.heading) - 1) + '}'
        body = [r'\hline', heading, r'\hline', *rows, r'\hline', r'\end{tabular}']
        return '\n'.join([comments([own.title, own.caption]), opening, *body])

    sheet = replace(sheet, tables=[sheet.paper]) if sheet.paper else sheet
    return _paragraphs(comments(sheet.before), *map(table, sheet.tables), comments(sheet.after))


STYLES: dict[str, Callable[[Sheet], str]] = {
    'text': as_text,
    'markdown': as_markdown,
    'csv': as_csv,
    'latex': as_latex,
}


def _one_line(text: str) -> str:
    return ' '.join(text.splitlines())


def _paragraphs(*parts: str) -> str:
    return '\n\n'.join(filter(None, parts))
