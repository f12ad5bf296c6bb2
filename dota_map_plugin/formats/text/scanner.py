"""The kernel that cuts text into rows of numbers, with a name before or after them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from ...compute import inlined, kernel, variable

SEPARATORS = ' \t\r,;"'
_ENDS_FIELD = np.isin(np.arange(256), list(f'{SEPARATORS}\n'.encode()))
_MOST_FIELDS = 64
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_NEWLINE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _LETTER_E = b'\n#+-.0e'
_WORD, _EXACT, _LONG = range(3)
_Pointer = Any


class Scan(NamedTuple):
    """`lines` count from 0. A row's text is its line without the numbers.

    The rows from `run_starts[k]` on share the text at the byte span `run_spans[k]`.
    `misfits` holds the line and the byte span of the first lines that are not rows.
    """

    numbers: np.ndarray
    lines: np.ndarray
    run_starts: np.ndarray
    run_spans: np.ndarray
    misfits: np.ndarray


def scan(data: bytes, count: int, text_first: bool, most_misfits: int) -> Scan:
    """Find the lines with `count` numbers at one end. `data` ends in a newline.

    Blank lines and `#` comments are passed over. Each number equals Python's `float` of it.
    """
    most_rows = min(data.count(b'\n'), len(data) // (2 * count) + 1)
    numbers, lines = np.empty(most_rows * count), np.empty(most_rows, np.int64)
    runs, long_numbers, misfits = (
        np.empty((size, 3), np.int64) for size in (most_rows, len(numbers), most_misfits)
    )
    fields, values = np.empty((_MOST_FIELDS, 3), np.int64), np.empty(_MOST_FIELDS)
    outputs = (numbers, lines, runs, long_numbers, misfits)
    rows, run_count, long_count, misfit_count = _scan(
        np.frombuffer(data, np.uint8), count, text_first, fields, values, *outputs
    )
    for block in range(0, long_count, 1 << 16):
        cells, starts, stops = long_numbers[:long_count][block : block + (1 << 16)].T
        numbers[cells] = [float(data[i:j]) for i, j in zip(starts.tolist(), stops.tolist())]
    return Scan(
        numbers[: rows * count].reshape(rows, count),
        lines[:rows],
        runs[:run_count, 0],
        runs[:run_count, 1:],
        misfits[:misfit_count],
    )


@intrinsic
def _pointer(typing_context: Any, array: Any) -> tuple:
    """An array's address. numba would count references to the array at every call of a helper."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@inlined
def _byte(data: _Pointer, at: int) -> int:
    return variable(data[at])


@inlined
def _digits(data: _Pointer, at: int, value: int) -> tuple[int, int]:
    while 0 <= _byte(data, at) - _ZERO <= 9:
        value = value * 10 + (_byte(data, at) - _ZERO)
        at += 1
    return at, value


@inlined
def _sign(data: _Pointer, at: int) -> tuple[int, int]:
    byte = _byte(data, at)
    return at + ((byte == _MINUS) | (byte == _PLUS)), -1 if byte == _MINUS else 1


@inlined
def _field(data: _Pointer, at: int) -> tuple[int, int, float]:
    """Read the field that starts at `at`: its end, its kind and, if it is exact, its value."""
    start, sign = _sign(data, at)
    at, mantissa = _digits(data, start, 0)
    length, power = at - start, 0
    if _byte(data, at) == _POINT:
        start = at + 1
        at, mantissa = _digits(data, start, mantissa)
        length, power = length + at - start, start - at
    if length and _byte(data, at) | 32 == _LETTER_E:
        start, exponent_sign = _sign(data, at + 1)
        at, exponent = _digits(data, start, 0)
        power += exponent_sign * exponent if at - start < 4 else 999
        length = length if at > start else 0
    if not length or not _ENDS_FIELD[_byte(data, at)]:
        while not _ENDS_FIELD[_byte(data, at)]:
            at += 1
        return at, _WORD, 0.0
    # One product or quotient of two exact floats is correctly rounded. Python reads the rest.
    if length > 18 or mantissa > 1 << 53 or not -22 <= power <= 22:
        return at, _LONG, 0.0
    if power > 0:
        return at, _EXACT, sign * (mantissa * _POWERS_OF_TEN[power])
    return at, _EXACT, sign * (mantissa / _POWERS_OF_TEN[-power])


@inlined
def _same_bytes(data: _Pointer, start: int, stop: int, other: int, other_stop: int) -> bool:
    if stop - start != other_stop - other:
        return False
    while start < stop and _byte(data, start) == _byte(data, other):
        start, other = start + 1, other + 1
    return start == stop


@kernel
def _scan(
    text: np.ndarray,
    count: int,
    text_first: bool,
    fields: np.ndarray,
    values: np.ndarray,
    numbers: np.ndarray,
    lines: np.ndarray,
    runs: np.ndarray,
    long_numbers: np.ndarray,
    misfits: np.ndarray,
) -> tuple[int, int, int, int]:
    data = _pointer(text)
    rows = run_count = long_count = misfit_count = 0
    at = line = variable(-1)
    while at + 1 < len(text) and misfit_count < len(misfits):
        at, line, found = at + 1, line + 1, 0
        while _byte(data, at) != _NEWLINE:
            if _ENDS_FIELD[_byte(data, at)]:
                at += 1
                continue
            k = found if found < _MOST_FIELDS else _MOST_FIELDS - 1
            fields[k, 0] = at
            at, fields[k, 2], values[k] = _field(data, at)
            fields[k, 1] = at
            found += 1
        if not found:
            continue

        first = found - count if text_first else 0
        fits = count <= found <= _MOST_FIELDS
        for k in range(first, first + count if fits else first):
            fits &= fields[k, 2] != _WORD
        if _byte(data, fields[0, 0]) == _HASH and (not fits or fields[0, 1] == fields[0, 0] + 1):
            continue
        if not fits:
            misfits[misfit_count, 0], misfits[misfit_count, 1] = line, fields[0, 0]
            misfits[misfit_count, 2] = at
            misfit_count += 1
            continue

        for k in range(count):
            numbers[rows * count + k] = values[first + k]
            if fields[first + k, 2] == _LONG:
                long_numbers[long_count, 0] = rows * count + k
                long_numbers[long_count, 1] = fields[first + k, 0]
                long_numbers[long_count, 2] = fields[first + k, 1]
                long_count += 1
        start = stop = 0
        if found > count:
            start = fields[0 if text_first else count, 0]
            stop = fields[(first if text_first else found) - 1, 1]
        last = run_count - 1
        if not rows or not _same_bytes(data, start, stop, runs[last, 1], runs[last, 2]):
            runs[run_count, 0], runs[run_count, 1], runs[run_count, 2] = rows, start, stop
            run_count += 1
        lines[rows] = line
        rows += 1
    return rows, run_count, long_count, misfit_count
