"""The zips that the benchmark's server takes."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from ...errors import DotaMapError, listing
from ...files import PathLike, replacing
from ...structures import Detections
from ..context import note
from .task_files import task_texts

_HARMLESS_BOXES = {1: '0 0 1 0 1 1 0 1', 2: '0 0 1 1'}


def write_submission(detections: Detections, folder: PathLike) -> list[Path]:
    """Write whole-scene detections as `Task1.zip` and `Task2.zip`; only Task 2 if horizontal."""
    if not detections.images:
        raise DotaMapError('There are no detections to submit. Check the run that made them.')
    tasks = (1, 2) if detections.oriented else (2,)
    paths = [Path(folder).expanduser() / f'Task{task}.zip' for task in tasks]
    if not detections.oriented and (other := paths[0].with_name('Task1.zip')).exists():
        raise DotaMapError(
            f'{other} is of another run: horizontal boxes give Task2.zip alone. Remove it, or '
            'choose another folder.'
        )
    with replacing(*paths) as drafts:
        for task, draft in zip(tasks, drafts):
            # Servers have refused empty class files.
            filler = f'{detections.images[0]} 0 {_HARMLESS_BOXES[task]}\n'.encode()
            with zipfile.ZipFile(draft, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, text in task_texts(detections, task).items():
                    archive.writestr(name, text or filler)
    counts = np.bincount(detections.class_ids, minlength=len(detections.classes))
    if padded := [name for name, count in zip(detections.classes, counts) if not count]:
        note(padding_text(padded))
    return paths


def padding_text(classes: list[str]) -> str:
    """Name each class whose file holds only a filler."""
    return (
        f'there is no detection of {listing(classes, 20)}: each has just a row of score 0, and '
        'gets the AP 0. Check that no result file was missing, empty or misnamed.'
    )
