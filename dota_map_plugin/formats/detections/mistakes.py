"""Result files that are well formed, and still not what their writer meant."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Sequence

import numpy as np

from ...files import files_in
from ...structures import Labels
from ...structures.classes import ALL_DOTA_CLASSES, class_key
from ..archives import File, Member, opened_zip

_ROWS_TO_JUDGE = 2000
_TEXT_SUFFIXES = ('', '.txt', '.csv', '.tsv')
_TASK_START = re.compile(r'task[\W_]*[12][\W_]*[^\W\d_]', re.IGNORECASE)


def column_mistake(numbers: np.ndarray, kind: str, labels: Labels | None) -> tuple[str, str] | None:
    """The name and the cause of a near certain mistake in rows of a score and a box.

    No rule goes by the scores' range or by a few odd boxes alone: logits, percentages and boxes
    that reach out of the image are honest.
    """
    numbers = numbers[:: len(numbers) // _ROWS_TO_JUDGE + 1]
    if not len(numbers):
        return None
    lengths = numbers[:, 1:5] if kind == 'det' else numbers[:, 1:]
    if _has_score_last(numbers, kind):
        return 'score last', 'the score seems to be in the last column.'
    if _are_shares(lengths) and (labels is None or not _are_shares(labels.quads)):
        return (
            'not pixels',
            "no corner is past 2, so they seem shares of the image's size, not pixels.",
        )
    if kind == 'task2' and ends_before_start(lengths).mean() > 0.5:
        return 'backward boxes', 'most boxes end before they start, so they seem to be x y w h.'
    return None


def ends_before_start(boxes: np.ndarray) -> np.ndarray:
    """Mask the horizontal boxes whose second corner is left of the first, or above it."""
    return np.any(boxes[:, 2:4] < boxes[:, :2], axis=1)


def lookalikes(file: File, labels: Labels | None) -> list[str]:
    """The names beside `file` that start with a task and a word, or are a class's."""
    classes = set(map(class_key, ALL_DOTA_CLASSES + (() if labels is None else labels.classes)))
    return [
        path.name
        for path in map(PurePosixPath, _names_beside(file))
        if (_TASK_START.match(path.stem) and path.suffix.lower() != '.zip')
        or (class_key(path.stem) in classes and path.suffix.lower() in _TEXT_SUFFIXES)
    ]


def _names_beside(file: File) -> Sequence[str]:
    if isinstance(file, Member):
        with opened_zip(file.archive) as archive:
            return [name.replace('\\', '/') for name in archive.namelist() if name[-1:] != '/']
    with suppress(OSError):  # A file may be readable in a folder that is not.
        return [path.name for path in files_in(file.parent, ('',)) if path.is_file()]
    return []


def _has_score_last(numbers: np.ndarray, kind: str) -> bool:
    first, last = numbers[:, 0], numbers[:, -1]
    if np.mean((first < 0) | (first > 1)) <= 0.5:
        return False
    if kind != 'task1':
        return bool(((last >= 0) & (last <= 1)).all() and np.mean(last % 1 > 0) > 0.5)
    # Three corners of a box foretell the fourth. The column that completes it is no score.
    foretold = numbers[:, 2] - numbers[:, 4] + numbers[:, 6]
    return bool(np.mean(10 * np.abs(first - foretold) < np.abs(last - foretold)) > 0.8)


def _are_shares(lengths: np.ndarray) -> bool:
    return bool(np.abs(lengths).max(initial=0) < 2 and (lengths % 1).any())
