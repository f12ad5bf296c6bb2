"""Formats with one file for each scene, and the other files that people keep among them."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import Iterator, NamedTuple, Sequence

from ...errors import DotaMapError, listing
from ..archives import File
from ..context import Context, Fault, note
from ..text.rows import DOTA_HEADERS, Layout, Rows, read_rows
from ..text.scanner import SEPARATORS
from ..text.spelling import count_numbers, fields_of, plain_text
from .names import ONE_NAME, scene_name

_START = r'[-+]?\.?\d'
_FOUR_NUMBERS = re.compile(
    rf'(?<![^{SEPARATORS}\n])(?:{_START}[-+.\deE]*[{SEPARATORS}]+){{3}}{_START}'.encode()
)
_COLUMN_TITLES = re.compile(r'.*\bx_?1\b.*\by_?1\b.*|#.*', re.IGNORECASE)
_ROWS_TO_TRY = 8


class Row(NamedTuple):
    """A line that may be a box."""

    file: File
    line: int
    fields: list[str]


def by_scene(files: Sequence[File]) -> dict[str, File]:
    """Each scene's file, sorted by name. A file's name, without its extension, is its scene's."""
    scenes: dict[str, File] = {}
    for file in files:
        name = scene_name(file.stem)
        if scenes.setdefault(name, file) is not file:
            raise Fault(file, 0, f'{scenes[name]} is of the scene {name} too. {ONE_NAME}')
    return dict(sorted(scenes.items()))


def read_scene_rows(
    files: Sequence[File], layout: Layout, context: Context
) -> tuple[Rows, tuple[str, ...]]:
    """The rows of one text file for each scene, and the scene of each of their `files`."""
    rows = read_rows(
        sorted(files, key=lambda file: scene_name(file.stem)), layout, context, _is_foreign
    )
    note_left_out(files, rows.files, f"rows of '{layout.form}'")
    return rows, tuple(by_scene(rows.files))


def note_left_out(files: Sequence[File], kept: Sequence[File], wanted: str) -> None:
    """Say which of the files were not taken, or stop if none was."""
    if len(kept) < len(files):
        taken = set(kept)
        others = listing((file for file in files if file not in taken), 3)
        if not kept:
            raise DotaMapError(f'{others}: there are no {wanted}. Check the path and the format.')
        note(f'left out {others}, in which there are no {wanted}.')


def first_row(files: Sequence[File]) -> Row | None:
    """The first line that may be a box, by which formats differ. A whole one goes first."""
    first = None
    for row in islice(_rows_of(files), _ROWS_TO_TRY):
        if len(row.fields) > 8:
            return row
        first = first or row
    return first


def _rows_of(files: Sequence[File]) -> Iterator[Row]:
    for file in files:
        try:
            text = plain_text(file, 8)
        except Fault:
            continue  # The reader reports it.
        for number, line in enumerate(io.BytesIO(text), 1):
            if _FOUR_NUMBERS.search(line):
                words = line[:4096].decode(errors='replace').strip()
                if not words.lower().startswith(('#', *DOTA_HEADERS)):
                    yield Row(file, number, fields_of(words))


def _is_foreign(file: File, text: bytes) -> bool:
    """A class list, a list of scenes or a readme. A scene without objects has at most headers."""
    if _FOUR_NUMBERS.search(text):
        return False
    lines = [
        fields
        for line in map(str.strip, text[: 1 << 16].decode(errors='replace').split('\n'))
        if not line.lower().startswith(DOTA_HEADERS) and not _COLUMN_TITLES.match(line[:200])
        if (fields := fields_of(line))
    ]
    cut_off = len(lines) == 1 and count_numbers(lines[0]) == len(lines[0])
    return bool(lines) and not cut_off
