"""DOTA's label files: one `<scene>.txt` for each scene, and one object a line."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from ..errors import DotaMapError
from ..structures import Labels
from ..structures.classes import class_ids_in, class_key, found_classes
from .rows import Layout, Rows, fields_of, is_number, read_rows
from .text import read_utf8

_LAYOUT = Layout(8, text_first=False, form='x1 y1 x2 y2 x3 y3 x4 y4 class difficult')
_FLAGS = {'false': 0, 'true': 1, **{f'{n}{end}': n for n in range(3) for end in ('', '.0')}}


def read_dota_labels(files: Sequence[Path]) -> Labels:
    """Read label files. Each file's name, without its extension, is its scene's."""
    scenes: dict[str, Path] = {}
    for path in files:
        if scenes.setdefault(path.stem, path) != path:
            raise DotaMapError(
                f'{path} and {scenes[path.stem]} both label the scene {path.stem}. Keep one.'
            )
    scenes = dict(sorted(scenes.items()))
    rows = read_rows(list(scenes.values()), _LAYOUT)
    endings = [_class_and_flag(rows, text_id) for text_id in range(len(rows.texts))]
    names = [name for name, _ in endings]
    _refuse_cut_name(rows, endings)
    classes = found_classes(names)
    return Labels(
        quads=rows.numbers,
        class_ids=class_ids_in(classes, names)[rows.text_ids],
        image_ids=rows.file_ids,
        classes=classes,
        images=tuple(scenes),
        difficult=np.array([flag or 0 for _, flag in endings], np.uint8)[rows.text_ids],
        lines=rows.lines,
        files=tuple(map(str, rows.files)),
    )


def _class_and_flag(rows: Rows, text_id: int) -> tuple[str, int | None]:
    words = fields_of(rows.texts[text_id])
    flag = _FLAGS[words.pop().lower()] if len(words) > 1 and words[-1].lower() in _FLAGS else None
    if words and not any(map(is_number, words)):
        return ' '.join(words), flag
    row = rows.first_with(text_id)
    if len(words) == 1 and np.abs(rows.numbers[row, 1:]).max() < 2:
        rows.refuse(
            row,
            'this looks like YOLO-OBB (a class id, then corners from 0 to 1), not like '
            f"'{_LAYOUT.form}'. Read it with --format yolo and --classes.",
        )
    # A name may hold a model number, as 'Boeing 737' does, or be one.
    numbers = [word for word in words if is_number(word)]
    named = len(words) == 1 or (len(numbers) == 1 < len(numbers[0]) and not is_number(words[0]))
    if not (named and numbers[0].isdigit()):
        rows.refuse(
            row,
            f'after the corners comes {rows.texts[text_id][:60]!r}, not a class name and a flag '
            f"of 0, 1 or 2. A row is '{_LAYOUT.form}'. Mend or remove the line.",
        )
    return ' '.join(words), flag


def _refuse_cut_name(rows: Rows, endings: list[tuple[str, int | None]]) -> None:
    """A file that stops within a class name would otherwise add a class."""
    keys = [class_key(name) for name, _ in endings]
    flagged = {key for key, (_, flag) in zip(keys, endings) if flag is not None}
    for text_id in np.flatnonzero(np.bincount(rows.text_ids) == 1):
        key = keys[text_id]
        whole = key not in flagged and next((k for k in sorted(flagged) if k.startswith(key)), '')
        if whole:
            row = rows.first_with(int(text_id))
            if read_utf8(rows.files[rows.file_ids[row]]).endswith(rows.texts[text_id].encode()):
                rows.refuse(row, f"the file is cut off within '{whole}'. Copy it again.")
