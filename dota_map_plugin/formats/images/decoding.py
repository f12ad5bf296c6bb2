"""An image's stored rows, a few at a time, with the colours that `cv2.imread` gives them."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import EXTRASAMPLES

# Takes a top row and a count of rows, and gives (count, width, 3) uint8 RGB. It only moves down.
RowReader = Callable[[int, int], np.ndarray]

_SAMPLE_TYPES = {'uchar': np.uint8, 'ushort': np.uint16}
_COLOUR_SPACES = ('b-w', 'grey16', 'srgb', 'rgb', 'rgb16', 'multiband')
_PREMULTIPLIED_ALPHA, _PLAIN_ALPHA = (1,), (2,)


class Undecodable(Exception):
    """A sound image, of a kind that has no agreed 8-bit colours."""


def row_reader(image: Any) -> RowReader:
    """The reader of an image whose header Pillow has read. Damage raises `OSError`."""
    if image.format == 'PNG' and image.tile[0][3] == 'RGB' and not image.info.get('interlace'):
        from .png_rows import png_reader

        return png_reader(image.fp, image.tile[0][2], image.width)
    return _bmp_reader(image) if image.format == 'BMP' else _vips_reader(image)


def _vips_reader(header: Any) -> RowReader:
    import pyvips

    def call(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except pyvips.Error as error:
            cause = (error.detail or error.message).strip().splitlines()[0]
            raise OSError(f'it is cut off or damaged: {cause}') from error

    # A source, unlike a file name, is never answered from libvips's cache.
    source = pyvips.Source.new_from_descriptor(header.fp.fileno())
    load = getattr(pyvips.Image, f'{header.format.lower()}load_source')
    image = call(load, source, access='sequential', fail_on='error', unlimited=True)
    if image.format not in _SAMPLE_TYPES or image.interpretation not in _COLOUR_SPACES:
        raise Undecodable(f'its pixels are {image.interpretation} ({image.format})')
    # Fetching runs in the calling thread. libvips's own threads do not survive a fork.
    region = pyvips.Region.new(image)
    width, sample_type = image.width, _SAMPLE_TYPES[image.format]

    def read_rows(top: int, count: int) -> np.ndarray:
        data = call(region.fetch, 0, top, width, count)
        samples = np.frombuffer(data, sample_type).reshape(count, width, -1)
        if header.format == 'TIFF' and samples.shape[2] > 2:
            return _tiff_colours(samples, header.tag_v2.get(EXTRASAMPLES))
        if sample_type is np.uint16:
            samples = (samples >> 8).astype(np.uint8)
        return samples[..., :3] if samples.shape[2] > 2 else np.dstack([samples[..., 0]] * 3)

    return read_rows


def _tiff_colours(samples: np.ndarray, extra_samples: tuple[int, ...] | None) -> np.ndarray:
    """OpenCV leaves these to libtiff, which rounds 16 bits and multiplies by alpha."""
    if samples.dtype == np.uint16:
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if extra_samples not in (_PREMULTIPLIED_ALPHA, _PLAIN_ALPHA):
        return samples[..., :3]
    # libvips has divided premultiplied colours by alpha, and rounded down.
    rounding = 254 if extra_samples == _PREMULTIPLIED_ALPHA else 127
    weighted = samples[..., :3] * samples[..., 3:4].astype(np.uint16)
    return ((weighted + rounding) // 255).astype(np.uint8)


def _bmp_reader(image: Any) -> RowReader:
    """libvips has no BMP loader. Plain rows are read in place, and compressed ones all at once."""
    codec, _, offset, layout = image.tile[0]
    if codec != 'raw':
        pixels = np.asarray(image.convert('RGB'))
        return lambda top, count: pixels[top : top + count]
    stride, bottom_up = layout[1], layout[2] < 0

    def read_rows(top: int, count: int) -> np.ndarray:
        image.fp.seek(offset + stride * (image.height - top - count if bottom_up else top))
        data = image.fp.read(stride * count)
        rows = Image.frombytes(image.mode, (image.width, count), data, codec, layout)
        if image.mode == 'P':
            rows.putpalette(image.palette)
        return np.asarray(rows.convert('RGB'))

    return read_rows
