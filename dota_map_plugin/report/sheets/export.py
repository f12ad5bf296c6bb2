"""A result or the findings of an analysis, as tables to print or to save."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Iterable, Union

from ...analysis.compare.comparison import Comparison
from ...analysis.explain.explanation import Explanation
from ...analysis.tune.tuning import Tuning
from ...errors import DotaMapError, check_choice
from ...files import PathLike, write_files
from ...scoring.result import Result
from .comparison import comparison_sheet
from .explanation import explanation_sheet
from .result import result_sheet
from .sheet import Sheet
from .styles import STYLES
from .tuning import tuning_sheet

Record = Union[Result, Explanation, Tuning, Comparison]

_SHEETS: dict[type, Callable[[Any], Sheet]] = {
    Result: result_sheet,
    Explanation: explanation_sheet,
    Tuning: tuning_sheet,
    Comparison: comparison_sheet,
}
SUFFIX_STYLES = {'.txt': 'text', '.md': 'markdown', '.csv': 'csv', '.tex': 'latex'}


def format_tables(record: Record, style: str = 'text') -> str:
    """The tables of what `evaluate`, `explain`, `tune` or `compare` returned.

    `style` is 'text', 'markdown', 'csv' or 'latex'.
    """
    check_choice('The style', style, STYLES)
    if type(record) not in _SHEETS:
        raise DotaMapError('Give what evaluate(), explain(), tune() or compare() returned.')
    return STYLES[style](_SHEETS[type(record)](record))


def save_tables(record: Record, paths: Iterable[PathLike]) -> None:
    """Write the tables to each path, in the style that its ending names."""
    contents = {}
    for path in (Path(path).expanduser() for path in paths):
        check_choice(f'The ending of {path}', path.suffix.lower(), SUFFIX_STYLES)
        style = SUFFIX_STYLES[path.suffix.lower()]
        encoding = 'utf-8-sig' if style == 'csv' else 'utf-8'  # Excel needs the mark.
        contents[path] = f'{format_tables(record, style)}\n'.encode(encoding, 'backslashreplace')
    write_files(contents)
