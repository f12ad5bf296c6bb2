"""Text files with one box a line, as people and their tools really write them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable, Sequence

import numpy as np
import orjson

from ... import limits
from ...compute import in_threads, spans
from ..archives import File
from ..context import Context, Fault
from .scanner import scan
from .spelling import count_numbers, fields_of, is_not_finite, is_number, plain_text

DOTA_HEADERS = ('imagesource', 'gsd', 'acquisition')
_MOST_HEADER_LINES = 8
_MOST_LISTED_FAULTS = 100_000


@dataclass(frozen=True)
class Layout:
    """A row is `count` numbers, with text before them or after them. `form` shows it to users."""

    count: int
    text_first: bool
    form: str

    @property
    def remedy(self) -> str:
        """What to do about a line that is not a row."""
        return f"A row is '{self.form}'. Mend or remove the line."


@dataclass(frozen=True)
class Rows:
    """The rows of several files. `text_ids` point into `texts`, and `file_ids` into `files`."""

    numbers: np.ndarray
    text_ids: np.ndarray
    file_ids: np.ndarray
    lines: np.ndarray
    texts: list[str]
    files: Sequence[File]

    def fault(self, row: int, problem: str) -> Fault:
        """A problem, at the file and line of `row`."""
        return Fault(self.files[self.file_ids[row]], self.lines[row], problem)

    def take(self, mask: np.ndarray) -> Rows:
        """Only these rows. All texts and files stay listed."""
        columns = ('numbers', 'text_ids', 'file_ids', 'lines')
        return replace(self, **{name: getattr(self, name)[mask] for name in columns})

    def refuse(self, bad: np.ndarray, problem: Callable[[int], str], context: Context) -> Rows:
        """Report each `bad` row's problem, and go on without those rows if that is allowed."""
        if not bad.any():
            return self
        for row in np.flatnonzero(bad).tolist():
            context.report(self.fault(row, problem(row)))
        return self.take(~bad)

    def refuse_texts(self, problems: Sequence[str], context: Context) -> Rows:
        """The same, for the rows whose text has a problem. That of a sound text is ''."""
        bad = np.array([bool(problem) for problem in problems], bool)[self.text_ids]
        return self.refuse(bad, lambda row: problems[self.text_ids[row]], context)


def read_rows(
    files: Sequence[File],
    layout: Layout,
    context: Context,
    is_foreign: Callable[[File, bytes], bool] = lambda file, text: False,
) -> Rows:
    """Read every row of the files. Header lines, blank lines and comments are left out.

    So is a file whose text `is_foreign`: it is not among the `files` of the result.
    """
    parts = in_threads(
        lambda span: _read_part(files[slice(*span)], layout, context, is_foreign),
        spans(len(files)),
    )
    count = sum(len(part.lines) for part in parts)
    limits.check_limit(f'{files[0].parent}: boxes', count, limits.BOXES, 'Read them in parts.')
    texts: dict[str, int] = {}
    text_ids = [
        np.array([texts.setdefault(t, len(texts)) for t in part.texts], np.int32)[part.text_ids]
        for part in parts
    ]
    starts = np.cumsum([0] + [len(part.files) for part in parts]).tolist()
    rows = Rows(
        np.concatenate([part.numbers for part in parts]),
        np.concatenate(text_ids),
        np.concatenate([part.file_ids + start for part, start in zip(parts, starts)]),
        np.concatenate([part.lines for part in parts]),
        list(texts),
        [file for part in parts for file in part.files],
    )
    if count and max(rows.numbers.max(), -rows.numbers.min()) > limits.COORDINATE:
        problem = f'a number is past {limits.COORDINATE:g}. Mend or remove the line.'
        bad = (np.abs(rows.numbers) > limits.COORDINATE).any(axis=1)
        rows = rows.refuse(bad, lambda row: problem, context)
    return rows


def number_lines(table: np.ndarray) -> list[bytes]:
    """Each row of a float table as text, in the fewest digits that read back the same."""
    text = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b',', b' ').split(b'] [') if len(table) else []


def _read_part(
    files: Sequence[File],
    layout: Layout,
    context: Context,
    is_foreign: Callable[[File, bytes], bool],
) -> Rows:
    """Scan several files as one text, since most label files are too small to pay for a call."""
    contents = [(file, _text_of(file, layout, context)) for file in files]
    contents = [(file, text) for file, text in contents if not is_foreign(file, text)]
    files = [file for file, _ in contents]
    first_lines = np.cumsum([0] + [text.count(b'\n') + 1 for _, text in contents])
    data = b'\n'.join([*(text for _, text in contents), b''])
    del contents
    most_misfits = _MOST_HEADER_LINES * len(files) + _MOST_LISTED_FAULTS
    found = scan(data, layout.count, layout.text_first, most_misfits)
    first_rows = np.searchsorted(found.lines, first_lines)

    # Lines that are not rows may only stand above a file's first row.
    owners = np.searchsorted(first_lines, found.misfits[:, 0], 'right') - 1
    has_rows = np.diff(first_rows)[owners] > 0
    above = np.searchsorted(found.lines, found.misfits[:, 0]) == first_rows[owners]
    above &= np.arange(len(owners)) - np.searchsorted(owners, owners) < _MOST_HEADER_LINES
    for k, (line, begin, end) in enumerate(found.misfits.tolist()):
        text = data[begin : min(end, begin + 4096)].decode(errors='replace').strip()
        if above[k] and text.lower().startswith(DOTA_HEADERS):
            continue
        is_header = above[k] and _is_header(text, has_rows[k])
        if problem := _misordered(text, layout) if is_header else _problem(text, layout):
            context.report(Fault(files[owners[k]], line - first_lines[owners[k]] + 1, problem))
    if len(owners) == most_misfits:
        raise Fault(files[owners[-1]], 0, f'there are too many bad lines to list. {layout.remedy}')

    texts: dict[bytes, int] = {}
    run_ids = [texts.setdefault(data[i:j], len(texts)) for i, j in zip(*found.run_spans.T.tolist())]
    file_ids = np.repeat(np.arange(len(files), dtype=np.int32), np.diff(first_rows))
    return Rows(
        found.numbers,
        np.repeat(np.array(run_ids, np.int32), np.diff(found.run_starts, append=len(file_ids))),
        file_ids,
        (found.lines - first_lines[file_ids] + 1).astype(np.int32),
        [text.decode() for text in texts],
        files,
    )


def _text_of(file: File, layout: Layout, context: Context) -> bytes:
    try:
        return plain_text(file, layout.count)
    except Fault as fault:
        context.report(fault)
        return b''


def _is_header(line: str, above_rows: bool) -> bool:
    fields = fields_of(line)
    numbers = count_numbers(fields)
    # A title may hold a few numbers, but alone in a file such a line is a cut-off row.
    return len(line) < 1000 and (numbers == 0 or (above_rows and numbers < min(3, len(fields))))


def _misordered(header: str, layout: Layout) -> str:
    """Columns are read by their place, so titles must not say otherwise."""
    expected = layout.form.split()
    titles = [title for title in fields_of(header.lower()) if title in expected]
    if len(titles) < 4 or titles == sorted(titles, key=expected.index):
        return ''
    return f"the columns are in the order '{' '.join(titles)}'. Put them as '{layout.form}'."


def _problem(line: str, layout: Layout) -> str:
    fields = fields_of(line)
    expected = fields[-layout.count :] if layout.text_first else fields[: layout.count]
    odd = next((field for field in expected if not is_number(field)), '')
    if any(map(is_not_finite, expected)):
        cause = 'a number is NaN or infinite'
    elif len(fields) <= layout.count and not (odd and len(fields) == layout.count):
        cause = f'the line has only {len(fields)} fields, so it may be cut off'
    elif odd and layout.text_first and odd == fields[0]:
        cause = 'the line lacks a number, so it may be cut off'
    else:
        cause = f'{odd[:40]!r} is not a number' if odd else 'the line has too many fields'
    return f'{cause}: {line[:120]!r}. {layout.remedy}'
