import errno
import multiprocessing
import re
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import pyvips
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from dota_map_plugin import DotaMapError
from dota_map_plugin.formats.images.encoding import jpeg_bytes, png_bytes
from dota_map_plugin.formats.images.reading import image_size, read_bands, read_image


def noise(bands=3, dtype=np.uint8, height=75, width=53):
    top = np.iinfo(dtype).max + 1
    return np.random.default_rng(0).integers(0, top, (height, width, bands), dtype)


def by_pillow(mode, **options):
    def save(path):
        image = Image.fromarray(noise(4))
        (image if 'A' in mode else image.convert('RGB')).convert(mode).save(path, **options)

    return save


def by_vips(bands, dtype=np.uint8, **options):
    def save(path):
        spaces = ('b-w', 'srgb') if dtype == np.uint8 else ('grey16', 'rgb16')
        image = pyvips.Image.new_from_array(noise(bands, dtype), interpretation=spaces[bands > 2])
        image.write_to_file(str(path), **options)

    return save


def by_opencv(bands, dtype=np.uint8):
    return lambda path: cv2.imwrite(str(path), noise(bands, dtype))


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def png_chunk(kind, data):
    return struct.pack('>I', len(data)) + kind + data + struct.pack('>I', zlib.crc32(kind + data))


def with_late_exif(path):
    data = png_bytes(noise())
    path.write_bytes(data[:-12] + png_chunk(b'eXIf', exif(6).tobytes()[6:]) + data[-12:])


def top_down_bmp(path):
    by_pillow('RGB')(path)
    data = path.read_bytes()
    path.write_bytes(data[:22] + struct.pack('<i', -75) + data[26:])


def run_length_bmp(path):
    palette = noise(4, height=1, width=256).tobytes()
    rows = b''.join(bytes([5, y, 3, 255 - y, 0, 0]) for y in range(40)) + b'\0\1'
    header = struct.pack('<IiiHHIIiiII', 40, 8, 40, 1, 8, 1, len(rows), 0, 0, 256, 0)
    path.write_bytes(b'BM' + struct.pack('<I4xI', 1078 + len(rows), 1078) + header + palette + rows)


KINDS = {
    **{
        f'{mode}.{suffix}': by_pillow(mode)
        for suffix in ('png', 'tif', 'bmp')
        for mode in ('1', 'L', 'P', 'RGB', 'RGBA')
    },
    **{
        f'{bands} of 16 bits.{suffix}': by_vips(bands, np.uint16)
        for suffix in ('png', 'tif')
        for bands in (1, 3, 4)
    },
    **{
        f'orientation {value}.{suffix}': by_pillow('RGB', exif=exif(value))
        for suffix in ('jpg', 'png', 'tif')
        for value in range(1, 9)
    },
    **{f'OpenCV RGBA.{suffix}': by_opencv(4) for suffix in ('png', 'tif', 'bmp')},
    **{f'{codec}.tif': by_vips(3, compression=codec) for codec in ('lzw', 'deflate', 'jpeg')},
    'LA.png': by_pillow('LA'),
    'LA.tif': by_pillow('LA'),
    'L.jpg': by_pillow('L'),
    'RGB.jpg': by_pillow('RGB'),
    'progressive.jpg': by_pillow('RGB', progressive=True, subsampling=0),
    'orientation 0.jpg': by_pillow('RGB', exif=exif(0)),
    'damaged EXIF.jpg': by_pillow('RGB', exif=b'Exif\0\0nonsense'),
    'late EXIF.png': with_late_exif,
    'transparent palette.png': by_pillow('P', transparency=3),
    'interlaced.png': by_vips(3, interlace=True),
    '4 bits.png': by_vips(1, bitdepth=4),
    'tiled.tif': by_vips(3, tile=True, tile_width=16, tile_height=16, pyramid=True),
    'big.tif': by_vips(3, bigtiff=True),
    'white is zero.tif': by_vips(1, miniswhite=True),
    'premultiplied.tif': by_vips(4, premultiply=True),
    'infrared band.tif': by_pillow('RGBX'),
    'top down.bmp': top_down_bmp,
    'run length.bmp': run_length_bmp,
    'a JPEG [1].png': by_pillow('RGB', format='JPEG'),
}


@pytest.mark.parametrize('name', KINDS)
def test_size_and_pixels_are_opencvs(tmp_path, name):
    path = tmp_path / name
    KINDS[name](path)
    # OpenCV 4.12's `imread` gives up on a sideways TIFF, which its `imdecode` reads.
    sideways_tiff = re.fullmatch('orientation [5-8].tif', name)
    bgr = cv2.imdecode(np.fromfile(path, np.uint8), 1) if sideways_tiff else cv2.imread(str(path))
    expected = bgr[..., ::-1]
    assert image_size(path) == expected.shape[1::-1]
    np.testing.assert_array_equal(read_image(path), expected)


@pytest.fixture(scope='module')
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp('images')
    names = ('RGB.png', 'RGB.jpg', 'RGB.tif', 'tiled.tif', 'RGB.bmp', 'orientation 3.jpg')
    for name in names:
        KINDS[name](folder / name)
    return {folder / name: cv2.imread(str(folder / name))[..., ::-1] for name in names}


@given(st.sets(st.integers(1, 75), min_size=1, max_size=6), st.integers(1, 90))
def test_bands_are_the_rows_above_each_bottom(saved, bottoms, depth):
    for path, pixels in saved.items():
        for bottom, (top, band) in zip(sorted(bottoms), read_bands(path, sorted(bottoms), depth)):
            assert top == max(bottom - depth, 0)
            assert np.array_equal(band, pixels[top:bottom])


def png_of(coded, chunk_bytes):
    """A PNG whose rows, each led by its filter, are `coded`."""
    header = struct.pack('>IIBB3x', coded.shape[1] // 3, len(coded), 8, 2)
    data = zlib.compress(coded.tobytes())
    pieces = [b'', *(data[at : at + chunk_bytes] for at in range(0, len(data), chunk_bytes))]
    chunks = [(b'IHDR', header), *((b'IDAT', piece) for piece in pieces), (b'IEND', b'')]
    return b'\x89PNG\r\n\x1a\n' + b''.join(png_chunk(*chunk) for chunk in chunks)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=70), st.integers(1, 9), st.integers(1, 99))
@example([4, 3, 2, 1, 0] * 60, 400, 10**6)
def test_png_rows_under_any_filters_and_chunks(tmp_path, filters, width, chunk_bytes):
    values = noise(3, height=len(filters), width=width).reshape(len(filters), -1)
    # Small differences make Paeth's candidates tie.
    coded = np.column_stack([filters, values % 3 if width % 2 else values]).astype(np.uint8)
    (tmp_path / 'a.png').write_bytes(png_of(coded, chunk_bytes))
    expected = cv2.imread(str(tmp_path / 'a.png'))[..., ::-1]
    assert np.array_equal(read_image(tmp_path / 'a.png'), expected)


def test_a_png_with_any_byte_damaged_is_right_or_refused(tmp_path):
    pixels, path = noise(height=5, width=4), tmp_path / 'a.png'
    whole, refused = png_bytes(pixels), 0
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]):
            path.write_bytes(data)
            try:
                assert np.array_equal(read_image(path), pixels)
            except DotaMapError:
                refused += 1
    assert refused > 1.7 * len(whole)  # Damage after the pixels does no harm.


def test_a_png_with_an_unknown_filter_is_refused(tmp_path):
    (tmp_path / 'a.png').write_bytes(png_of(np.full((2, 4), 5, np.uint8), 99))
    with pytest.raises(DotaMapError, match='damaged'):
        read_image(tmp_path / 'a.png')


@pytest.mark.parametrize('share', [0, 0.002, 0.5, 0.97])
@pytest.mark.parametrize(
    'name',
    ['RGB.png', 'L.png', 'interlaced.png', 'RGB.jpg', 'progressive.jpg', 'RGB.tif', 'RGB.bmp'],
)
@pytest.mark.filterwarnings('ignore:.*(EXIF|Truncated)')
def test_a_cut_off_file_is_an_error(tmp_path, name, share):
    path = tmp_path / name
    KINDS[name](path)
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(DotaMapError, match=f'{name}: the image cannot be read .* Copy it again'):
        read_image(path)


@pytest.mark.parametrize(
    ('save', 'name'),
    [(by_pillow('CMYK'), 'a.jpg'), (by_pillow('F'), 'a.tif'), (by_vips(8, np.uint16), 'a.tif')],
)
def test_pixels_without_agreed_colours_are_refused(tmp_path, save, name):
    save(tmp_path / name)
    with pytest.raises(DotaMapError, match='Save it as 8-bit or 16-bit RGB'):
        read_image(tmp_path / name)


def test_a_scene_past_the_limit_is_refused_by_its_header(tmp_path):
    (tmp_path / 'a.png').write_bytes(png_bytes(np.zeros((1, 40_000, 3), np.uint8)))
    with pytest.raises(DotaMapError, match='40,000 is past the limit'):
        image_size(tmp_path / 'a.png')


def test_a_replaced_file_is_read_anew(tmp_path):
    for value in (1, 2):
        Image.new('L', (4, 4), value).save(tmp_path / 'a.png')
        assert (read_image(tmp_path / 'a.png') == value).all()


def test_image_size_loads_no_libvips(saved):
    code = (
        'import sys; from dota_map_plugin.formats.images.reading import image_size; '
        'print({image_size(path) for path in sys.argv[1:]}, "pyvips" in sys.modules)'
    )
    out = subprocess.check_output([sys.executable, '-c', code, *map(str, saved)], text=True)
    assert out == '{(53, 75)} False\n'


def test_reading_works_before_in_and_after_a_fork(saved):
    path, pixels = next(item for item in saved.items() if item[0].suffix == '.jpg')
    assert np.array_equal(read_image(path), pixels)
    with multiprocessing.get_context('fork').Pool(1) as pool:
        assert np.array_equal(pool.apply_async(read_image, [path]).get(60), pixels)
        assert np.array_equal(read_image(path), pixels)


@pytest.mark.parametrize(('height', 'width'), [(1, 1), (3, 5), (700, 700)])
def test_other_readers_get_a_pngs_pixels_back(tmp_path, height, width):
    pixels, path = noise(height=height, width=width), tmp_path / 'a.png'
    path.write_bytes(png_bytes(pixels))
    assert np.array_equal(cv2.imread(str(path))[..., ::-1], pixels)
    with Image.open(path) as image:
        image.verify()


def test_a_jpeg_is_close_to_its_pixels():
    pixels = noise()
    decoded = cv2.imdecode(np.frombuffer(jpeg_bytes(pixels), np.uint8), cv2.IMREAD_COLOR)
    assert np.abs(decoded[..., ::-1] - pixels.astype(int)).mean() < 4


def test_a_full_disk_is_not_blamed_on_the_image(tmp_path, monkeypatch):
    def load_decoder(image):
        raise OSError(errno.ENOSPC, 'No space left on device', 'cache/decoder')

    Image.new('RGB', (4, 4)).save(tmp_path / 'a.png')
    monkeypatch.setattr('dota_map_plugin.formats.images.reading.row_reader', load_decoder)
    with pytest.raises(DotaMapError, match='^cache/decoder: cannot be written .*Free some space'):
        read_image(tmp_path / 'a.png')
