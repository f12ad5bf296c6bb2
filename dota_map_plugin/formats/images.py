"""Scene images: PNG, JPEG, TIFF or BMP, upright and in 8-bit colour, as OpenCV reads them."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import numpy as np
from PIL import BmpImagePlugin, ImageFile, ImageOps, JpegImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from .. import limits
from ..errors import DotaMapError

IMAGE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.tif', '.tiff', '.bmp')
# Pillow's `open` refuses large scenes, so its readers are called directly, under our own limit.
_READERS = {
    b'\x89P': PngImagePlugin.PngImageFile,
    b'\xff\xd8': JpegImagePlugin.JpegImageFile,
    b'II': TiffImageFile,
    b'MM': TiffImageFile,
    b'BM': BmpImagePlugin.BmpImageFile,
}
_EXIF_ORIENTATION = 0x0112


def image_size(path: Path) -> tuple[int, int]:
    """An image's width and height, from its header."""
    with _opened(path) as image:
        sideways = image.format == 'JPEG' and image.getexif().get(_EXIF_ORIENTATION, 1) > 4
        return (image.height, image.width) if sideways else image.size


def read_image(path: Path) -> np.ndarray:
    """An image's pixels, as (height, width, 3) uint8 RGB."""
    with _opened(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert('RGB'))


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
            remedy = 'Cut the scene into smaller ones.'
            limits.check_limit(f'{path}: pixels a side', max(image.size), limits.IMAGE_SIDE, remedy)
            yield image
    except (OSError, SyntaxError) as error:
        raise unreadable(path, error) from error
