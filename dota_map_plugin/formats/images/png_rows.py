"""The rows of a plain 8-bit RGB PNG, which is what DOTA's scenes are.

Decoding is half of a split's work, and ISA-L inflates faster than the image libraries do.
"""

from __future__ import annotations

import struct
from typing import Any, BinaryIO, Callable, Iterator

import numpy as np
from isal import igzip_lib, isal_zlib

from ...compute import inlined, kernel

_PIECE_BYTES = 2**18
_DAMAGE: Any = (EOFError, struct.error, igzip_lib.IsalError)
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)


def png_reader(file: BinaryIO, offset: int, width: int) -> Callable[[int, int], np.ndarray]:
    """A `RowReader` of the PNG whose first pixel chunk has its data at `offset`."""
    pieces = _pixel_data(file, offset)
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    above, done = np.zeros(3 * width, np.uint8), 0

    def inflate(size: int) -> np.ndarray:
        parts = []
        while size:
            # The inflater may ask for input while it still holds output.
            piece = next(pieces, None) if inflater.needs_input else b''
            parts.append(inflater.decompress(piece or b'', size))
            size -= len(parts[-1])
            if piece is None and not parts[-1]:
                raise EOFError
        return np.frombuffer(b''.join(parts), np.uint8)

    def read_rows(top: int, count: int) -> np.ndarray:
        nonlocal above, done
        while done < top + count:  # Each row depends on the one above, so none can be skipped.
            rows = np.empty((min(count, top - done) or count, 3 * width), np.uint8)
            try:
                filtered = inflate(rows.size + len(rows)).reshape(len(rows), -1)
            except _DAMAGE as error:
                raise OSError('it is cut off or damaged') from error
            if filtered[:, 0].max() > _PAETH:
                raise OSError('it is damaged')
            _unfilter(filtered, above, rows)
            above, done = rows[-1], done + len(rows)
        return rows.reshape(count, width, 3)

    return read_rows


def _pixel_data(file: BinaryIO, offset: int) -> Iterator[bytes]:
    """The content of the IDAT chunks. A chunk's last piece is given only if its checksum holds."""
    file.seek(offset - 8)
    while True:
        left, kind = struct.unpack('>I4s', file.read(8))
        if kind != b'IDAT':
            return
        checksum = isal_zlib.crc32(kind)
        for size in [
            min(left - start, _PIECE_BYTES) for start in range(0, left or 1, _PIECE_BYTES)
        ]:
            piece = file.read(size)
            checksum, left = isal_zlib.crc32(piece, checksum), left - size
            if not left and file.read(4) != struct.pack('>I', checksum):
                return
            yield piece


@kernel
def _unfilter(filtered: np.ndarray, above: np.ndarray, rows: np.ndarray) -> None:
    """Add to each byte its prediction, by the filter that its row's first byte names."""
    for y in range(len(rows)):
        kind, coded, row = filtered[y, 0], filtered[y, 1:], rows[y]
        if kind == _SUB:
            _undo(_SUB, coded, above, row)
        elif kind == _PAETH:
            _undo(_PAETH, coded, above, row)
        else:
            _undo(kind, coded, above, row)
        above = row


@inlined
def _undo(kind: int, coded: np.ndarray, above: np.ndarray, row: np.ndarray) -> None:
    red = green = blue = corner_red = corner_green = corner_blue = 0
    for pixel in range(len(row) // 3):
        x = 3 * pixel
        up_red, up_green, up_blue = above[x] + 0, above[x + 1] + 0, above[x + 2] + 0  # As int64.
        red = (coded[x] + _prediction(kind, red, up_red, corner_red)) & 255
        green = (coded[x + 1] + _prediction(kind, green, up_green, corner_green)) & 255
        blue = (coded[x + 2] + _prediction(kind, blue, up_blue, corner_blue)) & 255
        row[x], row[x + 1], row[x + 2] = red, green, blue
        corner_red, corner_green, corner_blue = up_red, up_green, up_blue


@inlined
def _prediction(kind: int, left: int, up: int, corner: int) -> int:
    if kind == _PAETH:
        from_left, from_up = abs(up - corner), abs(left - corner)
        from_corner = abs(left + up - 2 * corner)
        nearer = left if from_left <= from_up else up
        return nearer if min(from_left, from_up) <= from_corner else corner
    if kind == _AVERAGE:
        return (left + up) >> 1
    return left if kind == _SUB else up if kind == _UP else 0
