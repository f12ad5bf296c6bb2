"""Scene pixels for the dataset: decoded, or memory-mapped from a cache of decoded scenes."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path
from typing import Mapping

import cv2
import numpy as np
from filelock import FileLock
from mmengine.dist import get_rank, get_world_size
from PIL.JpegImagePlugin import JpegImageFile

from ..compute import in_threads
from ..errors import DotaMapError
from ..files import replacing
from ..formats.images.reading import image_size, read_image, unreadable
from ..progress import progress_bar
from .experiment import logger

# OpenCV refuses a BMP of more, and any file of twice as much. Our own reader gives equal pixels.
_OPENCV_BYTES = 2**30


def decode(path: Path) -> np.ndarray:
    """A scene as BGR, by the decoder that MMRotate's own pipelines use."""
    width, height = image_size(path)
    if max(3 * width * height, path.stat().st_size) >= _OPENCV_BYTES:
        return read_image(path)[..., ::-1]
    try:
        data = path.read_bytes()
        # Older OpenCVs fill the rest of a cut-off JPEG with grey. Pillow refuses it.
        if data.startswith(b'\xff\xd8') and not data.endswith(b'\xff\xd9'):
            with JpegImageFile(path) as image:
                image.draft(None, (1, 1))
                image.load()
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error) as error:
        raise unreadable(path, error) from error
    if pixels is None:
        raise unreadable(path, 'it is damaged or cut off')
    return pixels


def cached_pixels(path: Path, folder: Path) -> np.ndarray:
    """A scene from the cache in `folder`. It is decoded if it is not there as it now is."""
    entry = _entry(path, folder)
    if not entry.exists():
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_name('lock')):
            if not entry.exists():
                for stale in [*entry.parent.glob('*.npy*')]:
                    stale.unlink()
                with replacing(entry) as (draft,), open(draft, 'wb') as file:
                    np.save(file, decode(path))
    return np.load(entry, mmap_mode='r')


def fill_cache(sizes: Mapping[Path, tuple[int, int]], folder: Path) -> None:
    """Decode the scenes that the cache lacks, after saying what that costs. `sizes` is by path."""
    missing = [path for path in sizes if not _entry(path, folder).exists()]
    if not missing:
        return
    remedy = 'Set cache_dir to another folder, or to False to decode a scene for every tile.'
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DotaMapError(f'{folder}: cannot be made ({error.strerror}). {remedy}') from error
    needed = sum(3 * sizes[path][0] * sizes[path][1] for path in missing)
    free = shutil.disk_usage(folder).free
    cost = f'{len(missing):,} decoded scenes take {needed / 1e9:,.2f} GB in {folder}'
    if needed > 0.95 * free:
        raise DotaMapError(f'{cost}, which has {free / 1e9:,.2f} GB free. {remedy}')
    logger().info(f'Filling the cache, once: {cost} ({free / 1e9:,.0f} GB free).')
    # Each rank starts at another place, so that ranks which share a disk share the work.
    start = len(missing) * get_rank() // get_world_size()
    with progress_bar('Decoding scenes', len(missing)) as advance:

        def fill(path: Path) -> None:
            cached_pixels(path, folder)
            advance(1)

        in_threads(fill, missing[start:] + missing[:start])


def _entry(path: Path, folder: Path) -> Path:
    """Named for the file and its state. Any write moves ctime, even one that restores mtime."""
    state = path.stat()
    parts = (path.absolute(), (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    source, version = (hashlib.sha256(ascii(part).encode()).hexdigest()[:20] for part in parts)
    return folder / source / f'{version}.npy'
