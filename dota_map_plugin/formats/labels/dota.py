"""DOTA's label files: one `<scene>.txt` for each scene, and one object a line."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

import numpy as np

from ...errors import listing
from ...structures import Labels
from ...structures.classes import class_ids_in, class_key, class_list, found_classes
from ..archives import File
from ..context import CLASSES_OPTION, Context
from ..scenes.files import first_row, read_scene_rows
from ..text.rows import Layout, Rows, number_lines
from ..text.spelling import FLAGS, count_numbers, fields_of, is_number
from ..text.utf8 import read_utf8
from .output import Output, scene_texts

_LAYOUT = Layout(8, text_first=False, form='x1 y1 x2 y2 x3 y3 x4 y4 class difficult')


def recognise(files: Sequence[File]) -> bool:
    """Whether the first row has a word in it, as its class. Numbers alone may be YOLO's."""
    found = first_row(files)
    return found is not None and count_numbers(found.fields) < len(found.fields)


def read_dota_labels(files: Sequence[File], context: Context) -> Labels:
    """Read label files. Each file's name, without its extension, is its scene's."""
    rows, scenes = read_scene_rows(files, _LAYOUT, context)
    endings = [_class_and_flag(text) for text in rows.texts]
    rows = _refuse_endings(rows, endings, context)
    names = [name for name, _ in endings]
    classes = found_classes(names[i] for i in np.flatnonzero(np.bincount(rows.text_ids)))
    return Labels(
        quads=rows.numbers,
        class_ids=class_ids_in(classes, names)[rows.text_ids],
        image_ids=rows.file_ids,
        classes=classes,
        images=scenes,
        difficult=np.array([flag or 0 for _, flag in endings], np.uint8)[rows.text_ids],
        lines=rows.lines,
        files=tuple(map(str, rows.files)),
    )


def write_dota_labels(labels: Labels, out: Path, shape: str, context: Context) -> Output:
    """One file for each scene. A class name is one word, since other tools split at spaces."""
    names = class_list([re.sub(r'[\s,;"]+', '-', name) for name in labels.classes])
    lines = [
        b'%b %b %d' % (corners, names[class_id].encode(), flag)
        for corners, class_id, flag in zip(
            number_lines(labels.quads), labels.class_ids.tolist(), labels.difficult.tolist()
        )
    ]
    changed = [f"'{old}' as '{new}'" for old, new in zip(labels.classes, names) if old != new]
    losses = [f"DOTA's class names are one word: wrote {listing(changed)}."] if changed else []
    return Output(scene_texts(labels, lines, out, '.txt'), losses)


def _class_and_flag(text: str) -> tuple[str, int | None]:
    """The name is '' where the text is no class name."""
    words = fields_of(text)
    flag = FLAGS[words.pop().lower()] if len(words) > 1 and words[-1].lower() in FLAGS else None
    # A name may hold a model number, as 'Boeing 737' does, or be one.
    numbers = [word for word in words if is_number(word)]
    named = len(words) == 1 or (len(numbers) == 1 < len(numbers[0]) and not is_number(words[0]))
    return ' '.join(words) if not numbers or (named and numbers[0].isdigit()) else '', flag


def _refuse_endings(rows: Rows, endings: list[tuple[str, int | None]], context: Context) -> Rows:
    is_one_number = np.array([is_number(text) for text in rows.texts], bool)
    if is_one_number.any():
        problem = (
            'this looks like YOLO-OBB (a class id, then corners from 0 to 1), not like '
            f"'{_LAYOUT.form}'. Read it with --format yolo (ann_format='yolo' in a config) "
            f'and {CLASSES_OPTION}.'
        )
        bad = is_one_number[rows.text_ids] & (np.abs(rows.numbers[:, 1:]) < 2).all(axis=1)
        rows = rows.refuse(bad, lambda row: problem, context)
    problems = [
        ''
        if name
        else f'after the corners comes {repr(text[:60]) if text else "nothing"}, not a class '
        f'name and a flag of 0, 1 or 2. {_LAYOUT.remedy}'
        for text, (name, _) in zip(rows.texts, endings)
    ]
    for text_id, whole in _cut_names(rows, endings).items():
        problems[text_id] = f"the file is cut off within '{whole}'. Copy it again."
    return rows.refuse_texts(problems, context)


def _cut_names(rows: Rows, endings: list[tuple[str, int | None]]) -> dict[int, str]:
    """A file that stops within a class name would otherwise add a class."""
    keys = [class_key(name) for name, _ in endings]
    flagged = {key for key, (_, flag) in zip(keys, endings) if flag is not None}
    cut = {}
    for text_id in np.flatnonzero(np.bincount(rows.text_ids) == 1).tolist():
        key = keys[text_id]
        if key and key not in flagged:
            whole = min((other for other in flagged if other.startswith(key)), default='')
            file = rows.files[rows.file_ids[np.argmax(rows.text_ids == text_id)]]
            if whole and read_utf8(file).endswith(rows.texts[text_id].encode()):
                cut[text_id] = whole
    return cut
