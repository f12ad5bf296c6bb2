"""Check a submission for what the benchmark's server would refuse, or silently score low."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Collection, Iterator

import numpy as np

from ...errors import DotaMapError, listing
from ...files import PathLike, Paths, existing_paths
from ...formats.archives import Member, members
from ...formats.class_files import ClassSource
from ...formats.context import Fault
from ...formats.detections.mistakes import column_mistake, ends_before_start
from ...formats.detections.submission import padding_text
from ...formats.detections.task_files import LAYOUTS, filler_rows, kind_and_class, read_result_rows
from ...formats.reading import context_of
from ...formats.scenes.images import find_images
from ...formats.scenes.names import scene_name
from ...formats.text.rows import Rows
from ...structures.classes import DOTA_CLASSES, class_key, dota_version, unknown_class
from ...tiling.names import is_tile, scene_of
from .findings import ERROR, WARNING, Audit, Finding

# Those of v2.0 are its test-dev set's.
_TEST_SCENES = {'dota-v1.0': 937, 'dota-v1.5': 937, 'dota-v2.0': 2792}
# A few scenes may have no detection. More than this, and a part of the set was not run.
_SHARE_WITHOUT_DETECTIONS = 0.1
_FEWEST_TO_JUDGE, _HIGH_THRESHOLD = 100, 0.2


def check_submission(
    path: PathLike, classes: ClassSource | None = None, img_dir: Paths | None = None
) -> Audit:
    """List the faults of a `Task1.zip` or `Task2.zip`.

    `classes` is the server's DOTA version; by default, the one that the file names imply.
    With the test images in `img_dir`, scenes are checked by name, and not just counted.
    """
    (path,) = existing_paths(path)
    if path.is_dir():
        raise DotaMapError(
            f'{path} is a folder. Name a Task1.zip or Task2.zip; dota-map submit writes them.'
        )
    faults: list[Fault] = []
    context = replace(context_of(classes, None), faults=faults)
    everything = members(path, ('',))
    named = {file: found for file in everything if (found := kind_and_class(file.name))}
    kinds = sorted({kind for kind, _ in named.values()} - {'det'})
    if not kinds:
        message = (
            'it holds no Task1_<class>.txt or Task2_<class>.txt. Write a submission by dota-map '
            'submit, or give --format to check a zip of labels.'
        )
        return Audit.of(path, [Finding(ERROR, 'no result files', str(path), 0, message)], {})
    kind = kinds[0]
    files = {file: name for file, (own_kind, name) in named.items() if own_kind == kind}
    implied = dota_version(name for name in files.values() if dota_version([name])) or 'dota-v1.0'
    expected = context.classes or DOTA_CLASSES[implied]
    version = context.version if context.classes else implied

    rows = read_result_rows(list(files), kind, context)
    findings = [
        *(Finding.of(fault, 'unreadable row') for fault in faults),
        *_check_files(path, everything, files, kind.capitalize(), expected),
        *_check_spelling(files, LAYOUTS[kind].count, {(f.file, f.line) for f in faults}),
        *_check_names(rows),
    ]
    fillers = filler_rows(rows)
    if padded := [[*files.values()][file_id] for file_id in rows.file_ids[fillers]]:
        findings.append(Finding(WARNING, 'padded classes', str(path), 0, padding_text(padded)))
    rows = rows.take(~fillers)
    findings += _check_numbers(path, rows, kind)
    used = np.flatnonzero(np.bincount(rows.text_ids))
    scenes = {scene_of(scene_name(rows.texts[text_id])) for text_id in used}
    if img_dir:
        findings += _check_scenes(path, scenes, find_images(img_dir))
    elif version:
        findings += _count_scenes(path, len(scenes), version)
    figures = {'task': int(kind[-1]), 'version': version, 'files': len(files)}
    figures.update(scenes=len(scenes), detections=len(rows.lines))
    return Audit.of(path, findings, figures)


def _check_files(
    path: Path,
    everything: list[Member],
    files: dict[Member, str],
    task: str,
    expected: tuple[str, ...],
) -> Iterator[Finding]:
    for folder in sorted({file.inner.parent for file in files if len(file.inner.parts) > 1}):
        message = f'the files are inside {folder}/. Zip the files themselves, not their folder.'
        yield Finding(ERROR, 'inner folder', str(path), 0, message)
    for file in everything:
        if file not in files:
            message = f'it is not a {task}_<class>.txt. Remove it: a zip holds one task only.'
            yield Finding(
                ERROR if kind_and_class(file.name) else WARNING, 'other file', str(file), 0, message
            )
    spellings = {class_key(name): name for name in expected}
    for file, name in files.items():
        proper = spellings.get(class_key(name))
        if proper is None:
            yield Finding(ERROR, 'unknown class', str(file), 0, unknown_class(name, expected))
        elif file.name != f'{task}_{proper}.txt':
            message = f'the server looks for {task}_{proper}.txt. Rename it.'
            yield Finding(ERROR, 'misspelt file name', str(file), 0, message)
        if not file.data.strip():
            message = 'servers have refused empty files. dota-map submit adds a row of score 0.'
            yield Finding(ERROR, 'empty class file', str(file), 0, message)
    present = set(map(class_key, files.values()))
    for name in (name for key, name in spellings.items() if key not in present):
        message = f'there is no {task}_{name}.txt. dota-map submit --classes writes every class.'
        yield Finding(ERROR, 'missing class file', str(path), 0, message)


def _check_spelling(
    files: Collection[Member], count: int, reported: set[tuple[str, int]]
) -> Iterator[Finding]:
    """The devkit splits each line at single spaces, and forgives nothing that our reader does."""
    is_plain = re.compile(rb'[!-~]+(?: [-+.\deE]+){%d}' % count).fullmatch
    for file in files:
        lines = enumerate(file.data.splitlines(), 1)
        odd = [
            n for n, line in lines if not is_plain(line.strip()) and (str(file), n) not in reported
        ]
        if odd and file.data.strip():
            message = (
                f'{len(odd):,} lines are not an ASCII scene name and {count} numbers with single '
                'spaces between them. The server takes no header, blank line, tab, comma or '
                'byte-order mark. Write the zip by dota-map submit.'
            )
            yield Finding(ERROR, 'row layout', str(file), odd[0], message)


def _check_names(rows: Rows) -> Iterator[Finding]:
    """One finding for each file and kind of wrong name."""
    remedies = {
        'tile names': (
            lambda name: is_tile(scene_name(name)),
            'a tile. dota-map submit merges them',
        ),
        'file names': (
            lambda name: scene_name(name) != name,
            'a file. Drop its folder and extension',
        ),
    }
    for kind, (is_wrong, remedy) in remedies.items():
        wrong = np.flatnonzero(np.array(list(map(is_wrong, rows.texts)), bool)[rows.text_ids])
        for row in wrong[np.unique(rows.file_ids[wrong], return_index=True)[1]].tolist():
            problem = f'the server wants scenes, and {rows.texts[rows.text_ids[row]]} is {remedy}.'
            yield Finding.of(rows.fault(row, problem), kind)


def _check_numbers(path: Path, rows: Rows, kind: str) -> Iterator[Finding]:
    real = rows.take(rows.numbers[:, 0] != 0)
    scores, boxes = real.numbers[:, 0], real.numbers[:, 1:]
    if mistake := column_mistake(real.numbers, kind, None):
        message = f"{mistake[1]} The server wants '{LAYOUTS[kind].form}'."
        yield Finding(ERROR, mistake[0], str(path), 0, message)
        return
    backwards = np.flatnonzero(ends_before_start(boxes))
    if kind == 'task2' and len(backwards):
        problem = f'{len(backwards):,} boxes end before they start. Write xmin ymin xmax ymax.'
        yield Finding.of(real.fault(backwards[0], problem), 'backward boxes')
    if len(scores) >= _FEWEST_TO_JUDGE and (scores.round(2) == scores).all():
        message = (
            'scores have two decimals at most, so many tie and rank by chance. Keep them whole.'
        )
        yield Finding(WARNING, 'rounded scores', str(path), 0, message)
    if len(scores) >= _FEWEST_TO_JUDGE and scores.min() >= _HIGH_THRESHOLD:
        message = f'no score is below {scores.min():.2f}. Dropping low scores only ever lowers AP.'
        yield Finding(WARNING, 'high score threshold', str(path), 0, message)


def _check_scenes(path: Path, scenes: set[str], known: Collection[str]) -> Iterator[Finding]:
    if others := sorted(scenes.difference(known)):
        message = f'{listing(others)} are not among the test images. Check which split was run.'
        yield Finding(ERROR, 'unknown scenes', str(path), 0, message)
    if missing := sorted(set(known) - scenes):
        message = (
            f'{len(missing):,} of the {len(known):,} scenes have no detection: {listing(missing)}.'
        )
        yield Finding(_severity(len(missing), len(known)), 'missing scenes', str(path), 0, message)


def _count_scenes(path: Path, count: int, version: str) -> Iterator[Finding]:
    total = _TEST_SCENES[version]
    counts = f'it has detections in {count:,} scenes, and the test set of {version} has {total:,}.'
    if count < total:
        message = f'{counts} Were all of its download parts run? --images names those missing.'
        yield Finding(_severity(total - count, total), 'missing scenes', str(path), 0, message)
    elif count > total:
        message = f'{counts} Check the split, or give the test images with --images.'
        yield Finding(WARNING, 'unknown scenes', str(path), 0, message)


def _severity(missing: int, total: int) -> str:
    return ERROR if missing > _SHARE_WITHOUT_DETECTIONS * total else WARNING
