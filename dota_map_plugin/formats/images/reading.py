"""Scene images: PNG, JPEG, TIFF or BMP, upright and in 8-bit colour, as OpenCV reads them.

Pillow reads the headers. The decoders, libvips among them, load only when pixels are asked for.
"""

from __future__ import annotations

import errno
import os
import re
import struct
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generator, Iterable, Iterator

import numpy as np
from PIL import BmpImagePlugin, Image, ImageFile, JpegImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, TiffImageFile

from ... import limits
from ...errors import DotaMapError
from ...files import unwritable
from .decoding import RowReader, Undecodable, row_reader

# Pillow's `open` refuses large scenes, so its readers are called directly, under our own limit.
_READERS = {
    b'\x89P': PngImagePlugin.PngImageFile,
    b'\xff\xd8': JpegImagePlugin.JpegImageFile,
    b'II': TiffImageFile,
    b'MM': TiffImageFile,
    b'BM': BmpImagePlugin.BmpImageFile,
}
_PILLOW_UNKNOWN_KINDS = ('unknown pixel mode', 'Invalid value for samples per pixel')
_ORIENTATION = 0x0112
# For each EXIF orientation, the stored axes to reverse. From 5 on, the axes then change places.
_REVERSED_AXES = {1: (), 2: (1,), 3: (0, 1), 4: (0,), 5: (), 6: (0,), 7: (0, 1), 8: (1,)}
_PNG_EXIF = re.compile(rb'eXIf((?:II\*\0|MM\0\*).*)', re.DOTALL)
_EXIF_BYTES = 2**17
_ROWS_A_READ = 32
# No read fails so. A decoder that is loaded or compiled on first use writes files of its own.
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EPIPE)


def image_size(path: Path) -> tuple[int, int]:
    """An image's width and height, from its header."""
    with _opened(path) as image:
        width, height = _stored_size(image)
        return (height, width) if _orientation(image) > 4 else (width, height)


def read_image(path: Path) -> np.ndarray:
    """An image's (height, width, 3) RGB pixels."""
    height = image_size(path)[1]
    [(_, pixels)] = read_bands(path, [height], height)
    return pixels


def read_bands(
    path: Path, bottoms: Iterable[int], depth: int
) -> Generator[tuple[int, np.ndarray], None, None]:
    """Slide down an image. For each of the rising `bottoms`, yield the `depth` rows above it.

    A band is its top row's number and its RGB pixels, which the next band overwrites.
    """
    width, height = image_size(path)
    with _opened(path) as image:
        read_rows = _upright_rows(image)
        band = np.empty((min(depth, height), width, 3), np.uint8)
        top = end = 0
        for bottom in bottoms:
            new_top = max(bottom - depth, 0)
            # Flat, so that NumPy moves the rows which stay without making a copy of them first.
            staying = band[new_top - top : end - top].reshape(-1)
            band.reshape(-1)[: staying.size] = staying
            top, start, end = new_top, max(end, new_top), bottom
            _fill(band[start - top : end - top], read_rows, start)
            yield top, band[: end - top]


def unreadable(path: Path, cause: object) -> DotaMapError:
    """The error for an image that cannot be decoded."""
    return DotaMapError(f'{path}: the image cannot be read ({cause}). Copy it again, or remove it.')


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        with open(path, 'rb') as file:
            reader = _READERS.get(file.read(2))
            if reader is None:
                raise SyntaxError('it is not PNG, JPEG, TIFF or BMP')
            file.seek(0)
            image = reader(file)
            if not image.tile:
                raise SyntaxError('it holds no pixels')
            remedy = 'Cut the scene into smaller ones.'
            limits.check_limit(f'{path}: pixels a side', max(image.size), limits.IMAGE_SIDE, remedy)
            yield image
    except DotaMapError:
        raise
    except (OSError, SyntaxError, ValueError, Undecodable) as error:
        if isinstance(error, OSError) and error.errno in _WRITE_ERRORS:
            raise unwritable(error.filename or 'A cache or a log', error) from error
        if isinstance(error, Undecodable) or str(error) in _PILLOW_UNKNOWN_KINDS:
            raise DotaMapError(f'{path}: {error}. Save it as 8-bit or 16-bit RGB.') from error
        raise unreadable(path, error) from error


def _stored_size(image: ImageFile.ImageFile) -> tuple[int, int]:
    if isinstance(image, TiffImageFile):  # Only some versions of Pillow turn a TIFF's size.
        return image.tag_v2[IMAGEWIDTH], image.tag_v2[IMAGELENGTH]
    return image.size


def _orientation(image: Any) -> int:
    """Not from `getexif`: that decodes a whole PNG, and heeds XMP, which OpenCV does not."""
    tags = image.tag_v2 if image.format == 'TIFF' else Image.Exif()
    if image.format in ('JPEG', 'PNG'):
        with suppress(SyntaxError, struct.error):  # OpenCV passes over damaged EXIF too.
            tags.load(image.info.get('exif') or _closing_exif(image))
    value = tags.get(_ORIENTATION)
    return value if value in _REVERSED_AXES else 1


def _closing_exif(image: Any) -> bytes:
    """A PNG may keep its EXIF after the pixels."""
    image.fp.seek(max(image.fp.seek(0, os.SEEK_END) - _EXIF_BYTES, 0))
    chunk = image.format == 'PNG' and _PNG_EXIF.search(image.fp.read())
    return chunk[1] if chunk else b''


def _upright_rows(image: ImageFile.ImageFile) -> RowReader:
    orientation = _orientation(image)  # First: it moves the file that the reader will share.
    read_rows = row_reader(image)
    if orientation == 1:
        return read_rows
    stored = np.empty((*_stored_size(image)[::-1], 3), np.uint8)
    _fill(stored, read_rows, 0)
    flipped = np.flip(stored, _REVERSED_AXES[orientation])
    upright = flipped.swapaxes(0, 1) if orientation > 4 else flipped
    return lambda top, count: upright[top : top + count]


def _fill(pixels: np.ndarray, read_rows: RowReader, top: int) -> None:
    for start in range(0, len(pixels), _ROWS_A_READ):
        part = pixels[start : start + _ROWS_A_READ]
        part[:] = read_rows(top + start, len(part))
