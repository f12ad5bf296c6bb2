import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dota_map_plugin.formats.text.rows import number_lines
from dota_map_plugin.formats.text.scanner import scan
from dota_map_plugin.formats.text.spelling import fields_of, is_number

finite = st.floats(allow_nan=False, allow_infinity=False)
spelt = st.one_of(
    finite.map(repr),
    st.builds('{:.{}f}'.format, st.floats(-1e5, 1e5), st.integers(0, 20)),
    st.builds('{:+.{}E}'.format, finite, st.integers(0, 20)),
    st.from_regex(
        r'[-+]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE][-+]?[0-9]{1,5})?', fullmatch=True
    ),
)


def scanned(fields):
    return scan(('\n'.join(fields) + '\n').encode(), 1, False, len(fields) + 1)


@given(st.lists(spelt, min_size=1, max_size=30))
def test_numbers_equal_pythons_bit_for_bit(fields):
    assert scanned(fields).numbers.tobytes() == np.array([float(f) for f in fields]).tobytes()


@pytest.mark.parametrize(
    'field',
    [
        '9007199254740993',
        '18446744073709551617',
        '1e22',
        '1e23',
        '-0',
        '0.1e-22',
        '5e-324',
        '1e0400',
    ],
)
def test_numbers_at_the_edge_of_the_quick_path(field):
    assert scanned([field]).numbers.tobytes() == np.float64(float(field)).tobytes()


@given(st.text('0123456789+-.eEx_', min_size=1, max_size=6))
def test_a_field_is_a_number_for_both_or_for_neither(field):
    assert len(scanned([field]).lines) == is_number(field)


@given(st.lists(st.text('12.a ,;\t"\r', max_size=14), min_size=1, max_size=12), st.booleans())
def test_rows_are_those_of_a_plain_loop(lines, text_first):
    rows, misfits = {}, []
    for at, fields in enumerate(map(fields_of, lines)):
        ends = fields[-2:] if text_first else fields[:2]
        if len(ends) == 2 and all(map(is_number, ends)):
            rows[at] = [float(field) for field in ends]
        elif fields:
            misfits.append(at)
    found = scan(('\n'.join(lines) + '\n').encode(), 2, text_first, 99)
    assert dict(zip(found.lines.tolist(), found.numbers.tolist())) == rows
    assert found.misfits[:, 0].tolist() == misfits


@given(st.lists(st.tuples(finite, finite), max_size=9))
def test_written_numbers_read_back_the_same(rows):
    lines = number_lines(np.array(rows).reshape(-1, 2))
    assert [tuple(map(float, line.split())) for line in lines] == rows
