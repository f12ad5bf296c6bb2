"""How people, word processors and spreadsheets spell a row of numbers."""

from __future__ import annotations

import re

from ..archives import File
from ..context import Fault
from .scanner import SEPARATORS
from .utf8 import read_lines

FLAGS = {'false': 0, 'true': 1, **{f'{n}{end}': n for n in range(3) for end in ('', '.0', '.00')}}
_FIELD = re.compile(f'[^{SEPARATORS}]+')
_NUMBER = re.compile(r'[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?', re.IGNORECASE | re.ASCII)
_NOT_FINITE = re.compile(r'[-+]?(nan|inf|infinity)', re.IGNORECASE)
_PLAIN_SIGNS = {
    **dict.fromkeys('\xa0\u2002\u2003\u2007\u2009\u202f\u3000', ' '),
    **dict.fromkeys('\u200b\ufeff', ''),
    **{'\u2212': '-', '\uff0c': ',', '\uff1b': ';', '\u2028': '\n', '\x85': '\n'},
}
# At the start of a line, a spreadsheet's error would pass for a comment.
_CELL_ERROR = re.compile(rb'#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)')
# A whole cell, between separators other than commas.
_CELL = rb'(?<![^\s;"])[-+]?%b(?![^\s;"])'
_COMMA_NUMBER = re.compile(_CELL % rb'\d+,\d+(?:[eE][-+]?\d+)?')
_POINT_NUMBER = re.compile(_CELL % rb'\d+\.\d+')
# No scene is 100,000 pixels wide, so three digits before the mark make it a decimal one.
_MAYBE_THOUSANDS = re.compile(rb'[-+]?[1-9]\d?[.,]\d{3}')


def fields_of(text: str) -> list[str]:
    """The fields of a line, between any of the separators that people use."""
    return _FIELD.findall(text)


def is_number(field: str) -> bool:
    """Whether a field is a number as the scanner reads them."""
    return _NUMBER.fullmatch(field) is not None


def is_not_finite(field: str) -> bool:
    """Whether a field spells NaN or an infinity."""
    return _NOT_FINITE.fullmatch(field) is not None


def count_numbers(fields: list[str]) -> int:
    """How many of the fields are numbers, finite or not."""
    return sum(is_number(field) or is_not_finite(field) for field in fields)


def plain_text(file: File, count: int) -> bytes:
    """A file whose rows hold `count` numbers, with ASCII spaces and signs, and decimal points."""
    text = read_lines(file)
    if not text.isascii():
        for sign, plain in _PLAIN_SIGNS.items():
            text = text.replace(sign.encode(), plain.encode())
    if b'#' in text:
        text = _CELL_ERROR.sub(b'NaN', text)
    if b',' in text and _COMMA_NUMBER.search(text):
        text = _with_decimal_points(file, text, count)
    return text


def _with_decimal_points(file: File, text: bytes, count: int) -> bytes:
    """Commas are decimal in a line that has all of its numbers without them: not in `x,y x,y`."""
    lines = text.split(b'\n')
    commas: list[tuple[int, bytes]] = []
    points: list[tuple[int, bytes]] = []
    for at, line in enumerate(lines):
        pointed = _COMMA_NUMBER.sub(lambda cell: cell[0].replace(b',', b'.'), line)
        if count_numbers(fields_of(pointed.decode())) >= count:
            lines[at] = pointed
            commas += [(at + 1, cell) for cell in _COMMA_NUMBER.findall(line)]
            points += [(at + 1, cell) for cell in _POINT_NUMBER.findall(line)]
    for cells in (commas, points) if commas else ():
        if cells and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in cells):
            raise Fault(
                file,
                cells[0][0],
                f'the mark in {cells[0][1].decode()} may be a decimal or a thousands separator. '
                'Save the file with decimal points and no thousands separators.',
            )
    return b'\n'.join(lines)
