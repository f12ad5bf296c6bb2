"""Find the files behind a path, and hand them to the reader of their format."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..errors import DotaMapError, listing
from ..files import Paths, existing_paths, files_in
from ..structures import Detections, Labels
from ..structures.classes import ClassList
from . import saved_run
from .dota_labels import read_dota_labels
from .task_files import read_task_files, task_and_class


def read_labels(
    paths: Paths,
    classes: ClassList | None = None,
    format: str | None = None,
    img_dir: Paths | None = None,
) -> Labels:
    """Read the labels in one or several folders or files.

    With `classes` (a DOTA version, such as 'dota-v1.5', or names), any other class is an error.
    """
    sources = existing_paths(paths)
    files = [file for source in sources for file in _label_files(source)]
    labels = replace(read_dota_labels(files), source=', '.join(map(str, sources)))
    return labels if classes is None else labels.declare(classes)


def read_detections(
    paths: Paths,
    classes: ClassList | None = None,
    format: str | None = None,
    img_dir: Paths | None = None,
    labels: Labels | None = None,
) -> Detections:
    """Read a `detections.npz`, the folder that holds one, or Task 1 or Task 2 result files."""
    sources = existing_paths(paths)
    files = [file for source in sources for file in _detection_files(source)]
    saved = [file for file in files if file.suffix.lower() == '.npz']
    if saved and len(files) > 1:
        raise DotaMapError(f'{listing(files, 3)} are several runs. Name one of them.')
    return saved_run.read_saved_run(saved[0]) if saved else read_task_files(files)


def _label_files(source: Path) -> list[Path]:
    if (source / 'labelTxt').is_dir():
        source = source / 'labelTxt'
    files = files_in(source, ('.txt',)) if source.is_dir() else [source]
    if not files:
        raise DotaMapError(f"{source} holds no .txt label file. Name DOTA's labelTxt folder.")
    if all(task_and_class(file.name) or file.suffix == '.npz' for file in files):
        raise DotaMapError(f'{source} holds detections, not labels. The labels come first.')
    return files


def _detection_files(source: Path) -> list[Path]:
    files = files_in(source, ('.txt', '.npz')) if source.is_dir() else [source]
    files = [file for file in files if task_and_class(file.name) or file.suffix.lower() == '.npz']
    if not files:
        runs = sorted(source.glob(f'*/{saved_run.FILE_NAME}')) if source.is_dir() else []
        raise DotaMapError(
            f'{source} holds no detections. Name a {saved_run.FILE_NAME}, or a folder of '
            'Task1_<class>.txt or Task2_<class>.txt files.'
            + (f' The newest run below it is {runs[-1]}.' if runs else '')
        )
    return files
