"""The `classes` option: a DOTA version, names, a `data.yaml` or a `classes.txt`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Sequence, Union

from ..errors import DotaMapError, listing
from ..files import existing_paths
from ..structures.classes import DOTA_CLASSES, class_list
from .context import Fault
from .text.utf8 import read_lines

ClassSource = Union[str, 'os.PathLike[str]', Sequence[str]]
SUFFIXES = ('.yaml', '.yml', '.txt', '.names')
_NUMBERED = re.compile(r'(\d{1,9})[\s:,;]+(.+)')


def read_classes(classes: ClassSource) -> tuple[tuple[str, ...], str | None]:
    """The names in their order, and the DOTA version if that is how they were named."""
    if not isinstance(classes, (str, os.PathLike)):
        if not isinstance(classes, (list, tuple)) or not classes:
            raise DotaMapError(f'classes cannot be {classes!r}. Give a list of names.')
        return class_list(classes), None
    text = os.fspath(classes)
    if text.lower() in DOTA_CLASSES:
        return class_list(text), text.lower()
    if text.lower().endswith(SUFFIXES) or not isinstance(classes, str):
        return _from_file(existing_paths(classes)[0]), None
    if re.fullmatch(r'dota[-_ v.\d]*|v\d\.\d', text, re.IGNORECASE):
        raise DotaMapError(f"'{text}' is no DOTA version. Choose from: {listing(DOTA_CLASSES)}.")
    return class_list(text), None


def _from_file(path: Path) -> tuple[str, ...]:
    text = read_lines(path).decode()
    names = _yaml_names(path, text) if path.suffix.lower().startswith('.y') else _listed_names(text)
    if isinstance(names, dict):
        ids = [str(number) for number in range(len(names))]
        if set(names) != set(ids):
            raise Fault(path, 0, f'the class ids are not 0 to {len(names) - 1}. Number them so.')
        names = [names[number] for number in ids]
    if not (names and isinstance(names, list) and all(n and isinstance(n, str) for n in names)):
        raise Fault(path, 0, "there are no class names. List them in order, under 'names' in YAML.")
    try:
        return class_list(names)
    except DotaMapError as error:
        raise Fault(path, 0, str(error)) from error


def _yaml_names(path: Path, text: str) -> object:
    import yaml

    try:
        # This loader builds only text, lists and dicts, so a class called 'no' stays one.
        content = yaml.load(text, yaml.BaseLoader)
    except (RecursionError, yaml.YAMLError) as error:
        mark = getattr(error, 'problem_mark', None)
        cause = getattr(error, 'problem', None) or error
        raise Fault(
            path, mark.line + 1 if mark else 0, f'this is not YAML ({cause}). Mend it.'
        ) from error
    return content.get('names') if isinstance(content, dict) else None


def _listed_names(text: str) -> list[str] | dict[str, str]:
    """One name a line, alone or after its id."""
    lines = [line.strip().strip(',;"') for line in text.split('\n')]
    lines = [line for line in lines if line and not line.startswith('#')]
    numbered = {found[1]: found[2] for found in map(_NUMBERED.fullmatch, lines) if found}
    return numbered if len(numbered) == len(lines) else lines
