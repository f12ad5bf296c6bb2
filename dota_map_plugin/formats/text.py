"""Bytes into text."""

from __future__ import annotations

from pathlib import Path

from .. import limits
from ..errors import DotaMapError

_ENCODINGS = ['utf_8', 'utf_16', 'utf_32', 'gb18030', 'cp1252']


def read_utf8(path: Path) -> bytes:
    """A text file's content as UTF-8, without a byte-order mark."""
    try:
        with open(path, 'rb', buffering=0) as file:
            size = file.seek(0, 2)
            limits.check_limit(f'{path}: bytes', size, limits.FILE_BYTES, 'Split the file.')
            file.seek(0)
            data = file.readall()
    except OSError as error:
        raise DotaMapError(f'{path}: cannot be read ({error.strerror}). Check it.') from error
    if data.isascii():
        return data
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise DotaMapError(f'{path}: this is not text in a known encoding. Save it as UTF-8.')
    return str(text).encode()
