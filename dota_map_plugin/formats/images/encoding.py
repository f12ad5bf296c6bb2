"""RGB pixels into the bytes of an image file. Both encoders let other threads run."""

from __future__ import annotations

import struct

import numpy as np
from isal import isal_zlib

JPEG_QUALITY = 95
_PNG_SIGNATURE = b'\x89PNG\r\n\x1a\n'
_PNG_RGB, _PNG_UP_FILTER = 2, 2
_PNG_CHUNK_BYTES = 2**20  # Some readers refuse chunks of several megabytes.


def png_bytes(pixels: np.ndarray) -> bytes:
    """A lossless PNG. Image libraries deflate with zlib, which is several times slower."""
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0] = _PNG_UP_FILTER
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    data = memoryview(isal_zlib.compress(filtered.data, 1))

    parts = [_PNG_SIGNATURE]
    parts += _png_chunk(b'IHDR', struct.pack('>IIBB3x', width, height, 8, _PNG_RGB))
    for start in range(0, len(data), _PNG_CHUNK_BYTES):
        parts += _png_chunk(b'IDAT', data[start : start + _PNG_CHUNK_BYTES])
    return b''.join(parts + _png_chunk(b'IEND', b''))


def jpeg_bytes(pixels: np.ndarray) -> bytes:
    """A JPEG whose colours keep their full resolution."""
    import pyvips

    height, width = pixels.shape[:2]
    image = pyvips.Image.new_from_memory(pixels.data, width, height, 3, 'uchar')
    return image.jpegsave_buffer(Q=JPEG_QUALITY, subsample_mode='off', keep='none')


def _png_chunk(kind: bytes, data: bytes | memoryview) -> list:
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
    return [struct.pack('>I', len(data)), kind, data, struct.pack('>I', checksum)]
