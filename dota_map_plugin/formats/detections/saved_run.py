"""`detections.npz`: a run's unmerged predictions, with its tiles and class names. No pickles."""

from __future__ import annotations

import json
import zipfile
import zlib
from pathlib import Path
from typing import Sequence

import numpy as np

from ... import limits
from ...errors import DotaMapError, listing
from ...files import PathLike, replacing
from ...geometry.overlap import in_range
from ...structures import Detections
from ...structures.classes import class_list
from ...structures.detections import check_detections
from ..archives import File
from ..context import Context
from ..versions import check_version

FORMAT_VERSION = 1
FILE_NAME = 'detections.npz'
_COLUMNS = {'quads': np.float64, 'scores': np.float64, 'class_ids': np.int32, 'image_ids': np.int32}
_FACTS = ('classes', 'images', 'views', 'oriented', 'complete', 'run')


def save_detections(detections: Detections, path: PathLike) -> None:
    """Write detections to an `.npz` file that `read_detections` opens whole."""
    check_detections(detections)
    facts = json.dumps({name: getattr(detections, name) for name in _FACTS})
    with replacing(Path(path).expanduser()) as (draft,), open(draft, 'wb') as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            facts=np.frombuffer(facts.encode(), np.uint8),
            **{name: getattr(detections, name) for name in _COLUMNS},
        )


def read_saved_run(files: Sequence[File], context: Context) -> Detections:
    """Open the one file that `save_detections` wrote."""
    if len(files) > 1:
        raise DotaMapError(f'{listing(files, 3)} are several runs. Name one of them.')
    path = Path(str(files[0]))
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(f'{path}: bytes', size, limits.FILE_BYTES, 'Test the scenes in parts.')
        with np.load(path, allow_pickle=False) as arrays:
            check_version(path, int(arrays['format_version']), FORMAT_VERSION)
            facts = json.loads(arrays['facts'].tobytes())
            columns = {name: np.asarray(arrays[name], kind, 'C') for name, kind in _COLUMNS.items()}
        detections = Detections(
            **columns,
            classes=class_list(facts['classes']),
            images=tuple(map(str, facts['images'])),
            views=tuple(map(str, facts['views'])),
            oriented=bool(facts['oriented']),
            complete=bool(facts['complete']),
            run=dict(facts['run']),
        )
        if not _is_sound(detections):
            raise ValueError('its columns disagree')
    except DotaMapError:
        raise
    except (
        EOFError, KeyError, MemoryError, OSError, RuntimeError, TypeError, ValueError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise DotaMapError(
            f'{path}: this is not a whole {FILE_NAME} ({error}). Copy it again from the run.'
        ) from error
    return detections


def _is_sound(found: Detections) -> bool:
    """Kernels check no bounds, so a damaged file must stop here."""
    ids = ((found.class_ids, found.classes), (found.image_ids, found.images))
    return bool(
        found.quads.shape == (len(found), 8)
        and found.scores.shape == found.class_ids.shape == found.image_ids.shape == (len(found),)
        and len(found.views) in (0, len(found.images))
        and all(((column >= 0) & (column < len(names))).all() for column, names in ids)
        and np.isfinite(found.scores).all()
        and in_range(found.quads).all()
    )
