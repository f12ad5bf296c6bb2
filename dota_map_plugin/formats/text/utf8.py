"""Bytes into text."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Sequence

from ..archives import File, Member, check_bytes
from ..context import Fault

# One short class name gives the library little to go by, and these two seldom fit by chance.
_PREFERRED = ['utf_8', 'gb2312']
_ENCODINGS = [*_PREFERRED, 'utf_16', 'utf_16_le', 'utf_16_be', 'utf_32', 'gb18030', 'cp1252']
# DOS ends a file with Ctrl-Z, and some tools pad it with zeros.
_PADDING = b'\0\x1a'
_LONE_RETURN = re.compile(rb'\r(?!\r?\n)')


def read_utf8(file: File) -> bytes:
    """A text file's content as UTF-8, without a byte-order mark or padding."""
    data = file.data if isinstance(file, Member) else _content(file)
    text = data.rstrip(_PADDING)
    if not text.isascii() or b'\0' in text:
        from charset_normalizer import from_bytes

        decoded = min(
            from_bytes(data, cp_isolation=_ENCODINGS, threshold=1), key=_rank, default=None
        )
        text = b'\0' if decoded is None else str(decoded).encode().rstrip(_PADDING)
    if b'\0' in text:
        raise Fault(file, 0, 'this is not text in a known encoding. Save it as UTF-8.')
    if not text and data.startswith(b'\0'):
        raise Fault(file, 0, 'it holds only zero bytes, as a crash leaves them. Copy it again.')
    return text


def read_lines(file: File) -> bytes:
    """The same text, with a newline at every kind of line end. A return may stand before it."""
    text = read_utf8(file)
    return _LONE_RETURN.sub(b'\n', text) if b'\r' in text else text


def holds(files: Sequence[File], pattern: bytes) -> bool:
    """Whether the text of one of the files has a pattern in it."""
    for file in files:
        with suppress(Fault):
            if re.search(pattern, read_lines(file)):
                return True
    return False


def _rank(match: Any) -> tuple[bool, ...]:
    fitting = match.could_be_from_charset
    return '\0' in str(match).rstrip('\0'), *(name not in fitting for name in _PREFERRED)


def _content(path: Path) -> bytes:
    try:
        with open(path, 'rb', buffering=0) as file:
            check_bytes(path, file.seek(0, 2))
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise Fault(path, 0, f'cannot be read ({error.strerror}). Check it.') from error
