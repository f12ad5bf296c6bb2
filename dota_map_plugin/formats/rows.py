"""Text files with one box a line, as people and their tools really write them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Sequence

import numpy as np

from .. import limits
from ..compute import in_threads, spans
from ..errors import DotaMapError
from .scanner import SEPARATORS, scan
from .text import read_utf8

_MOST_HEADER_LINES = 8
_FIELD = re.compile(f'[^{SEPARATORS}]+')
_NUMBER = re.compile(r'[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?', re.IGNORECASE | re.ASCII)
_NOT_FINITE = re.compile(r'[-+]?(nan|inf|infinity)', re.IGNORECASE)
_DOTA_HEADERS = (b'imagesource:', b'gsd:', b'acquisition')


@dataclass(frozen=True)
class Layout:
    """A row is `count` numbers, with text before them or after them. `form` shows it to users."""

    count: int
    text_first: bool
    form: str


@dataclass(frozen=True)
class Rows:
    """The rows of several files. `text_ids` point into `texts`, and `file_ids` into `files`."""

    numbers: np.ndarray
    text_ids: np.ndarray
    file_ids: np.ndarray
    lines: np.ndarray
    texts: list[str]
    files: Sequence[Path]

    def refuse(self, row: int, problem: str) -> NoReturn:
        """Stop, with the file and line of `row`."""
        raise DotaMapError(f'{self.files[self.file_ids[row]]}:{self.lines[row]}: {problem}')

    def first_with(self, text_id: int) -> int:
        """The first row that has this text."""
        return int(np.argmax(self.text_ids == text_id))


def fields_of(text: str) -> list[str]:
    """The fields of a line, between any of the separators that people use."""
    return _FIELD.findall(text)


def is_number(field: str) -> bool:
    """Whether a field is a number as the scanner reads them."""
    return _NUMBER.fullmatch(field) is not None


def read_rows(files: Sequence[Path], layout: Layout) -> Rows:
    """Read every row of one or more files. Header lines, blank lines and comments are left out."""
    parts = in_threads(lambda span: _read_part(files, *span, layout), spans(len(files)))
    count = sum(len(part.lines) for part in parts)
    limits.check_limit(f'{files[0].parent}: boxes', count, limits.BOXES, 'Read them in parts.')
    texts: dict[str, int] = {}
    text_ids = [
        np.array([texts.setdefault(t, len(texts)) for t in part.texts], np.int32)[part.text_ids]
        for part in parts
    ]
    rows = Rows(
        np.concatenate([part.numbers for part in parts]),
        np.concatenate(text_ids),
        np.concatenate([part.file_ids for part in parts]),
        np.concatenate([part.lines for part in parts]),
        list(texts),
        files,
    )
    if count and max(rows.numbers.max(), -rows.numbers.min()) > limits.COORDINATE:
        row = (np.abs(rows.numbers) > limits.COORDINATE).any(axis=1).argmax()
        rows.refuse(int(row), f'a number is past {limits.COORDINATE:g}. Mend or remove the line.')
    return rows


def _read_part(files: Sequence[Path], start: int, stop: int, layout: Layout) -> Rows:
    """Scan several files as one text, since most label files are too small to pay for a call."""
    contents = [read_utf8(path) for path in files[start:stop]]
    contents = [text if b'\n' in text else text.replace(b'\r', b'\n') for text in contents]
    first_lines = np.cumsum([0] + [text.count(b'\n') + 1 for text in contents])
    data = b'\n'.join([*contents, b''])
    del contents
    found = scan(data, layout.count, layout.text_first, _MOST_HEADER_LINES * (stop - start) + 1)
    first_rows = np.searchsorted(found.lines, first_lines)

    # Lines that are not rows may only stand above a file's first row.
    owners = np.searchsorted(first_lines, found.misfits[:, 0], 'right') - 1
    has_rows = np.diff(first_rows)[owners] > 0
    above = np.searchsorted(found.lines, found.misfits[:, 0]) == first_rows[owners]
    above &= np.arange(len(owners)) - np.searchsorted(owners, owners) < _MOST_HEADER_LINES
    for k, (line, begin, end) in enumerate(found.misfits.tolist()):
        if not (above[k] and _is_header(data[begin:end], has_rows[k])):
            place = f'{files[start + owners[k]]}:{line - first_lines[owners[k]] + 1}'
            text = data[begin : min(end, begin + 4096)].decode(errors='replace').strip()
            raise DotaMapError(f'{place}: {_fault(text, layout)}')

    texts: dict[bytes, int] = {}
    run_ids = [texts.setdefault(data[i:j], len(texts)) for i, j in zip(*found.run_spans.T.tolist())]
    file_ids = np.repeat(np.arange(stop - start, dtype=np.int32), np.diff(first_rows))
    return Rows(
        found.numbers,
        np.repeat(np.array(run_ids, np.int32), np.diff(found.run_starts, append=len(file_ids))),
        file_ids + start,
        (found.lines - first_lines[file_ids] + 1).astype(np.int32),
        [text.decode() for text in texts],
        files,
    )


def _is_header(line: bytes, above_rows: bool) -> bool:
    if line.startswith(_DOTA_HEADERS):
        return True
    if len(line) > 1000 or b'\0' in line:
        return False
    fields = fields_of(line.decode())
    numbers = sum(is_number(field) or bool(_NOT_FINITE.fullmatch(field)) for field in fields)
    # A title may hold a number or two, but alone in a file such a line is a cut-off row.
    return numbers == 0 or (above_rows and numbers < min(3, len(fields)))


def _fault(line: str, layout: Layout) -> str:
    fields = fields_of(line)
    expected = fields[-layout.count :] if layout.text_first else fields[: layout.count]
    odd = next((field for field in expected if not is_number(field)), '')
    if any(_NOT_FINITE.fullmatch(field) for field in expected):
        cause = 'a number is NaN or infinite'
    elif len(fields) <= layout.count:
        cause = f'the line has only {len(fields)} fields, so it may be cut off'
    else:
        cause = f'{odd[:40]!r} is not a number' if odd else 'the line has too many fields'
    return f"{cause}: {line[:120]!r}. A row is '{layout.form}'. Mend or remove the line."
