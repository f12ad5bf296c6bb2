"""Find the files behind a path, and which format they are in."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from ..errors import DotaMapError, check_choice, listing
from ..files import files_in
from .archives import File, members
from .context import LABEL_PLACES, Fault, note
from .detections.saved_run import FILE_NAME
from .scenes.files import first_row
from .scenes.places import IMAGE_PLACES, child, files_below
from .scenes.splits import refuse_several_splits, several_splits, splits_of
from .table import DETECTION_FORMATS, LABEL_FORMATS, SUFFIXES, Format

YAML_SUFFIXES = ('.yaml', '.yml')
_MISNAMED = re.compile(r'(task[12]|det)[_ -].+\.(csv|tsv|dat|text)$', re.IGNORECASE)


class NothingFound(DotaMapError):
    """A path holds no file of the kind that is wanted."""


class WrongKind(DotaMapError):
    """A path holds detections where labels are wanted, or the other way round."""


@dataclass(frozen=True)
class Kind:
    """Labels or detections. `inner` names where a data set or a run keeps them, likeliest first."""

    name: str
    formats: Sequence[Format]
    inner: Sequence[str]
    option: str
    example: str


LABELS = Kind(
    'labels',
    LABEL_FORMATS,
    (*LABEL_PLACES, 'fulldataset'),
    '--format (ann_format in a config)',
    "DOTA's labelTxt folder, a folder of YOLO-OBB or XML files, or a COCO file",
)
DETECTIONS = Kind(
    'detections',
    DETECTION_FORMATS,
    ('task1', 'task1.zip', 'task2', 'task2.zip', 'labels'),
    '--det-format',
    f'a {FILE_NAME}, a folder or zip of Task1_<class>.txt or Task2_<class>.txt files, '
    'a folder of det_<class>.txt or YOLO-OBB files, or COCO results',
)


class _Found(NamedTuple):
    format: Format
    files: list[File]
    is_sure: bool = True


def find_files(sources: Sequence[Path], kind: Kind, name: str | None) -> tuple[Format, list[File]]:
    """The one format of these paths, and their files in it. `name` says which, if it is given."""
    if name is not None:
        name = str(name).lower()
        check_choice(kind.option, name, [format.name for format in kind.formats])
    unique = {source.resolve(): source for source in sources}.values()
    found = [_find(source, kind, name) for source in unique]
    # A split of empty files is in the format of the others.
    format = max(found, key=lambda own: own.is_sure).format
    if any(
        own.format is not format and (own.is_sure or not format.among(own.files)) for own in found
    ):
        names = listing(dict.fromkeys(own.format.name for own in found))
        raise DotaMapError(f'{listing(sources)} are in different formats ({names}). Convert some.')
    return format, [file for own in found for file in own.files]


def _find(source: Path, kind: Kind, name: str | None) -> _Found:
    """A path's own files come first, then those in the usual places within it."""
    formats = [format for format in kind.formats if name in (None, format.name)]
    unsure: list[_Found] = []
    last = source
    for place in _places(source, kind):
        files = _files_of(place)
        if kind is LABELS and _is_label_folder(place, files, formats):
            files = [*files_below(place, SUFFIXES)]
        named = [_Found(format, own) for format in formats if (own := format.among(files))]
        if sure := [found for found in named if found.format.recognise(found.files)]:
            if kind is LABELS and files != [place]:
                refuse_several_splits(place, [file for found in sure for file in found.files])
            return _only(place, sure, kind)
        if name and files == [source]:
            return _Found(formats[0], files)
        unsure, last = (named, place) if named else (unsure, last)
    if not unsure or not (name or _is_worth_a_try(source, unsure[0], kind)):
        raise _nothing_found(source, kind, name)
    if kind is LABELS and unsure[0].files != [last]:
        refuse_several_splits(last, unsure[0].files)
    return unsure[0]._replace(is_sure=False)


def _is_label_folder(place: Path, files: list[File], formats: Sequence[Format]) -> bool:
    """By its own files or by its name. Such a folder is read with all of its subfolders."""
    names = {place.absolute().name.lower(), place.absolute().parent.name.lower()}
    return place.is_dir() and (
        _recognised(files, formats)
        or (not names.isdisjoint(LABEL_PLACES) and not child(place, *IMAGE_PLACES))
    )


def _places(source: Path, kind: Kind) -> Iterator[Path]:
    yield source
    if source.is_dir():
        children = {path.name.lower(): path for path in sorted(source.iterdir())}
        for name in filter(children.__contains__, kind.inner):
            yield from _places(children[name], kind)


def _files_of(place: Path) -> list[File]:
    if place.is_dir():
        return [*files_in(place, SUFFIXES)]
    return [*members(place, SUFFIXES[:-1])] if place.suffix.lower() == '.zip' else [place]


def _only(place: Path, sure: list[_Found], kind: Kind) -> _Found:
    names = [found.format.name for found in sure]
    if names == ['task1', 'task2']:
        note(f'{place} holds both tasks. Task 1 is read; for Task 2, give {kind.option} task2.')
    elif len(sure) > 1:
        raise DotaMapError(
            f'{place} holds {kind.name} in several formats: {listing(names)}. '
            f'Choose one with {kind.option}.'
        )
    format, files, _ = sure[0]
    if format.single and len(files) > 1:
        files = [file for file in files if format.recognise([file])]
        if len(files) > 1:
            raise DotaMapError(f'{listing(files, 3)} are several splits or runs. Name one of them.')
    return _Found(format, files)


def _is_worth_a_try(source: Path, found: _Found, kind: Kind) -> bool:
    """Empty or damaged files go to the reader that their names suggest, for its message."""
    if found.format.name != 'dota':
        is_named = source.is_file() and found.format.single
        return (is_named or kind is LABELS) and not _holds(source, _other(kind))
    row = first_row(found.files)
    if row and len(row.fields) > 8:
        raise Fault(
            row.file,
            row.line,
            'the row is all numbers. It may be dota with numbers for class names, or yolo with '
            f'corners that are not yet divided by the image size. Choose with {kind.option}.',
        )
    # Without any row, text files above other folders are a data set's lists and readme.
    return bool(row) or found.files[0].parent != source or not _inner_folders(source, kind)


def _other(kind: Kind) -> Kind:
    return DETECTIONS if kind is LABELS else LABELS


def _holds(source: Path, kind: Kind) -> bool:
    return _recognised(_files_of(source), kind.formats)


def _recognised(files: list[File], formats: Sequence[Format]) -> bool:
    return any((own := format.among(files)) and format.recognise(own) for format in formats)


def _inner_folders(source: Path, kind: Kind) -> list[Path]:
    """The folders a little way down that have files of this kind, such as a data set's splits."""
    below = [*source.glob('*/'), *source.glob('*/*/')]
    return sorted(
        folder
        for folder in below
        if folder.is_dir() and os.access(folder, os.R_OK)
        if any(format.among(files_in(folder, SUFFIXES)) for format in kind.formats)
    )


def _nothing_found(source: Path, kind: Kind, name: str | None) -> DotaMapError:
    if source.suffix.lower() in ('.pkl', '.pickle'):
        return DotaMapError(
            f'{source}: pickles are never loaded, since they can run code. Score an old --out '
            "file with MMEngine's offline evaluation and DOTAMapMetric: see docs/formats.md."
        )
    if not name and _holds(source, other := _other(kind)):
        return WrongKind(f'{source} holds {other.name}, not {kind.name}. Name {kind.example}.')
    if kind is LABELS:
        root = source.parent if source.suffix.lower() in YAML_SUFFIXES else source
        if splits := splits_of(root):
            return several_splits(root, list(splits.values()))
    elif misnamed := [path.name for path in sorted(source.glob('*')) if _MISNAMED.match(path.name)]:
        return NothingFound(
            f'{source} holds {listing(misnamed, 3)}, but result files end in .txt. Rename them; '
            'commas between the fields can stay.'
        )
    runs = sorted(source.glob(f'*/{FILE_NAME}')) if kind is DETECTIONS else []
    inner = _inner_folders(source, kind)
    hint = f' Below it there are {listing(inner, 3)}.' if inner else ''
    return NothingFound(
        f'{source} holds no {name + " " if name else ""}{kind.name}. Name {kind.example}.'
        + (f' The newest run below it is {runs[-1]}.' if runs else hint)
    )
