"""Result files, one for each class.

The benchmark's `Task1_<class>.txt` hold quads and its `Task2_<class>.txt` hulls. R2CNN's
`det_<class>.txt` hold OpenCV's rotated boxes, whose degrees turn clockwise on the screen.
"""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Sequence
from urllib.parse import unquote

import numpy as np

from ...errors import DotaMapError, listing
from ...files import PathLike, files_in, write_files
from ...geometry.boxes import to_horizontal, to_quads
from ...structures import Detections
from ...structures.classes import class_ids_in, class_key, found_classes
from ...structures.detections import check_detections
from ..archives import File
from ..context import Context, Fault, note
from ..scenes.names import safe_file_name, scene_name
from ..text.rows import Layout, Rows, number_lines, read_rows
from ..text.spelling import fields_of, is_number
from .mistakes import column_mistake, lookalikes

LAYOUTS = {
    'task1': Layout(9, text_first=True, form='scene score x1 y1 x2 y2 x3 y3 x4 y4'),
    'task2': Layout(5, text_first=True, form='scene score xmin ymin xmax ymax'),
    'det': Layout(6, text_first=True, form='scene score cx cy w h degrees'),
}
_FILE_NAME = re.compile(r'(task[12]|det)[_ -](.+)\.txt', re.IGNORECASE)
# What file managers and browsers add to the name of a second copy.
_COPY_MARK = re.compile(r'(.)( ?\(\d+\)|( -)? (copy|副本)( \(?\d+\)?)?)$', re.IGNORECASE)
# How spreadsheets title a row of sums or means: alone, or as in 'Grand Total' and 'P1 Total'.
_SUMMARY = re.compile(
    r'(^|\s)((sub)?total[es]?|sum|average|avg|mean|count|summe|gesamt|(gesamt)?ergebnis'
    r'|somme|итого?|合计|总计|小计|汇总|求和|平均值?|计数|合計|總計|総計|集計|합계)[:：]?$',
    re.IGNORECASE,
)
_COORDINATE_DECIMALS = 4


def kind_and_class(file_name: str) -> tuple[str, str] | None:
    """What a result file's name says, or None for any other file.

    >>> kind_and_class('Task1_small-vehicle.txt')
    ('task1', 'small-vehicle')
    """
    match = _FILE_NAME.fullmatch(file_name)
    return (match[1].lower(), unquote(match[2])) if match else None


def read_task_files(files: Sequence[File], context: Context) -> Detections:
    """Read result files of one kind."""
    named = [found for file in files if (found := kind_and_class(file.name))]
    if len(named) < len(files):
        raise Fault(files[0], 0, 'its name gives no class. Name it as in Task1_<class>.txt.')
    kind, names = named[0][0], [name for _, name in named]
    if skipped := [n for n in lookalikes(files[0], context.labels) if not kind_and_class(n)]:
        note(
            f'In {files[0].parent}, these are not read: {listing(skipped, 20)}. If they are '
            f'results, name them as in {files[0].name}.'
        )
    rows = read_result_rows(files, kind, context)
    # A filler's box is a pixel at most. Any other box may be a hit, whatever its score.
    fillers = filler_rows(rows)
    fillers[fillers] = np.abs(rows.numbers[fillers]).max(axis=1) <= 1
    rows = rows.take(~fillers) if fillers.any() else rows
    if mistake := column_mistake(rows.numbers, kind, context.labels):
        raise rows.fault(0, f"{mistake[1]} Write the rows as '{LAYOUTS[kind].form}'.")
    images, image_ids = np.unique(
        np.array([scene_name(text) for text in rows.texts], object), return_inverse=True
    )
    image_ids = image_ids.astype(np.int32)[rows.text_ids]
    _refuse_second_files(rows, names, image_ids)
    boxes = rows.numbers[:, 1:]
    classes = found_classes(names)
    return Detections(
        quads=to_quads(boxes * [1, 1, 1, 1, np.pi / 180] if kind == 'det' else boxes),
        class_ids=class_ids_in(classes, names)[rows.file_ids],
        image_ids=image_ids,
        classes=classes,
        images=tuple(images),
        scores=rows.numbers[:, 0].copy(),
        oriented=kind != 'task2',
    )


def read_result_rows(files: Sequence[File], kind: str, context: Context) -> Rows:
    """The rows of result files. Their texts are the images' names, as they are written."""
    layout = LAYOUTS[kind]
    rows = read_rows(files, layout, context)
    causes = map(_name_fault, rows.texts)
    rows = rows.refuse_texts([c and f'the line {c}. {layout.remedy}' for c in causes], context)
    labelled = () if context.labels is None else context.labels.images
    return rows.refuse_texts([_summary_fault(text, labelled) for text in rows.texts], context)


def filler_rows(rows: Rows) -> np.ndarray:
    """Mask the rows that stand in for an empty file: alone in it, with the score 0."""
    return (rows.numbers[:, 0] == 0) & (np.bincount(rows.file_ids) == 1)[rows.file_ids]


def task_texts(detections: Detections, task: int) -> dict[str, bytes]:
    """Each class's result file, by file name. Scores keep their full precision."""
    boxes = detections.quads if task == 1 else to_horizontal(detections.quads)
    images = np.array([f'{name} '.encode() for name in detections.images], object)
    texts = {}
    for class_id, name in enumerate(detections.classes):
        rows = np.flatnonzero(detections.class_ids == class_id)
        table = np.column_stack([detections.scores[rows], boxes[rows].round(_COORDINATE_DECIMALS)])
        lines = map(bytes.__add__, images[detections.image_ids[rows]], number_lines(table))
        texts[f'Task{task}_{safe_file_name(name)}.txt'] = b'\n'.join([*lines, b''])
    return texts


def write_task_files(detections: Detections, folder: PathLike) -> list[Path]:
    """Write Task 1 files, or Task 2 files for a horizontal detector."""
    check_detections(detections)
    folder = Path(folder).expanduser()
    texts = task_texts(detections, 1 if detections.oriented else 2)
    present = files_in(folder, ('.txt',)) if folder.is_dir() else []
    others = [path.name for path in present if kind_and_class(path.name) and path.name not in texts]
    if others:
        raise DotaMapError(
            f'{folder} holds result files of another run ({listing(others, 3)}), which would be '
            'scored with these. Remove them, or choose another folder.'
        )
    write_files({folder / name: text for name, text in texts.items()})
    return [folder / name for name in texts]


def _name_fault(text: str) -> str:
    """A name may hold spaces, as 'IMG 0001' does. A fraction or a second number is a stray one."""
    if not text:
        return 'lacks a field, so it may be cut off'
    numbers = [word for word in fields_of(text)[1:] if is_number(word)]
    return 'has too many numbers' if len(numbers) > 1 or not all(map(str.isdigit, numbers)) else ''


def _summary_fault(text: str, labelled: Sequence[str]) -> str:
    """A row of sums has the form of a detection. Only its name tells it from one."""
    if not _SUMMARY.search(text) or text in labelled:
        return ''
    return (
        f"{text[:60]!r} looks like a spreadsheet's summary row, not a scene. Remove the line or, "
        'if it is a scene, write its name with the extension of its image.'
    )


def _refuse_second_files(rows: Rows, names: Sequence[str], image_ids: np.ndarray) -> None:
    """Two files for one class are parts of one run only if they share no image."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        places[class_key(name)].append(place)
    for second, name in enumerate(names):
        original = class_key(_COPY_MARK.sub(r'\1', name))
        for first in (place for place in places[original] if place != second):
            own, other = (image_ids[rows.file_ids == k] for k in (first, second))
            if original != class_key(name) or np.isin(own, other).any():
                problem = f"{rows.files[first]} is of the class '{original}' too. Keep one of them."
                raise Fault(rows.files[second], 0, problem)
