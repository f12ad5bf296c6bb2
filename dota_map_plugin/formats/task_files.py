"""The benchmark's result files: `Task1_<class>.txt` of quads, `Task2_<class>.txt` of hulls."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence
from urllib.parse import quote, unquote

import numpy as np
import orjson

from ..errors import DotaMapError, listing
from ..files import PathLike, files_in, write_files
from ..geometry.boxes import to_horizontal, to_quads
from ..structures import Detections
from ..structures.classes import class_ids_in, found_classes
from .rows import Layout, fields_of, is_number, read_rows

_FILE_NAME = re.compile(r'task([12])[_ -](.+)\.txt', re.IGNORECASE)
_LAYOUTS = {
    1: Layout(9, text_first=True, form='scene score x1 y1 x2 y2 x3 y3 x4 y4'),
    2: Layout(5, text_first=True, form='scene score xmin ymin xmax ymax'),
}
_IMAGE_SUFFIX = re.compile(r'\.(png|jpe?g|tiff?|bmp)$', re.IGNORECASE)
_UNSAFE_IN_FILE_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f]')
_COORDINATE_DECIMALS = 4


def task_and_class(file_name: str) -> tuple[int, str] | None:
    """What a result file's name says, or None for any other file.

    >>> task_and_class('Task1_small-vehicle.txt')
    (1, 'small-vehicle')
    """
    match = _FILE_NAME.fullmatch(file_name)
    return (int(match[1]), unquote(match[2])) if match else None


def read_task_files(files: Sequence[Path]) -> Detections:
    """Read the result files among `files`: Task 1's, or Task 2's where there are only those."""
    named = {path: found for path in files if (found := task_and_class(path.name))}
    task = min(task for task, _ in named.values())
    names = {path: name for path, (own_task, name) in named.items() if own_task == task}
    rows = read_rows(list(names), _LAYOUTS[task])
    for text_id, text in enumerate(rows.texts):
        # A name may hold spaces, as 'IMG 0001' does; a fraction in it is a stray number.
        if not text or any(is_number(word) and not word.isdigit() for word in fields_of(text)[1:]):
            cause = 'has too many numbers' if text else 'lacks a field, so it may be cut off'
            remedy = f"A Task {task} row is '{_LAYOUTS[task].form}'. Mend or remove the line."
            rows.refuse(rows.first_with(text_id), f'the line {cause}. {remedy}')
    images, image_ids = np.unique(
        np.array([_IMAGE_SUFFIX.sub('', text) for text in rows.texts], object), return_inverse=True
    )
    classes = found_classes(names.values())
    return Detections(
        quads=to_quads(rows.numbers[:, 1:]),
        class_ids=class_ids_in(classes, names.values())[rows.file_ids],
        image_ids=image_ids.astype(np.int32)[rows.text_ids],
        classes=classes,
        images=tuple(images),
        scores=rows.numbers[:, 0].copy(),
        oriented=task == 1,
    )


def task_texts(detections: Detections, task: int) -> dict[str, bytes]:
    """Each class's result file, by file name. Scores keep their full precision."""
    boxes = detections.quads if task == 1 else to_horizontal(detections.quads)
    images = np.array([f'{name} '.encode() for name in detections.images], object)
    texts = {}
    for class_id, name in enumerate(detections.classes):
        rows = np.flatnonzero(detections.class_ids == class_id)
        table = np.column_stack([detections.scores[rows], boxes[rows].round(_COORDINATE_DECIMALS)])
        lines = map(bytes.__add__, images[detections.image_ids[rows]], number_lines(table))
        safe_name = _UNSAFE_IN_FILE_NAMES.sub(lambda match: quote(match[0], safe=''), name)
        texts[f'Task{task}_{safe_name}.txt'] = b'\n'.join([*lines, b''])
    return texts


def number_lines(table: np.ndarray) -> list[bytes]:
    """Each row of a float table as text, in the fewest digits that read back the same."""
    text = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b',', b' ').split(b'] [') if len(table) else []


def write_task_files(detections: Detections, folder: PathLike) -> list[Path]:
    """Write Task 1 files, or Task 2 files for a horizontal detector."""
    folder = Path(folder)
    texts = task_texts(detections, 1 if detections.oriented else 2)
    present = files_in(folder, ('.txt',)) if folder.is_dir() else []
    others = [path.name for path in present if task_and_class(path.name) and path.name not in texts]
    if others:
        raise DotaMapError(
            f'{folder} holds result files of another run ({listing(others, 3)}), which would be '
            'scored with these. Remove them, or choose another folder.'
        )
    write_files({folder / name: text for name, text in texts.items()})
    return [folder / name for name in texts]
