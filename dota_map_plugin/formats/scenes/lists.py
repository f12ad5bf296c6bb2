"""Lists that choose some of the scenes, such as `train.txt`."""

from __future__ import annotations

import os
from pathlib import PureWindowsPath
from typing import Collection, Sequence, Union

from ...errors import DotaMapError, did_you_mean
from ...files import PathLike, existing_paths
from ..text.utf8 import read_utf8

SceneList = Union[PathLike, Sequence[str]]


def read_scene_list(scenes: SceneList, known: Collection[str]) -> set[str]:
    """The `known` scenes that a list names: one a line, with or without folder and extension."""
    source, lines = 'scenes', scenes
    if isinstance(scenes, (str, os.PathLike)):
        source, lines = str(scenes), read_utf8(existing_paths(scenes)[0]).decode().splitlines()
    chosen = set()
    for number, line in enumerate(lines, 1):  # type: ignore[arg-type]
        text = str(line).strip(' \t,;"')
        if not text or (text.startswith('#') and text not in known):
            continue
        path = PureWindowsPath(text)  # It takes both kinds of slash.
        name = next((name for name in (text, path.name, path.stem) if name in known), None)
        if name is None:
            raise DotaMapError(
                f'{source}:{number}: there is no scene {text[:80]!r}.{did_you_mean(text, known)} '
                'Mend the line, or start it with # if it is a title.'
            )
        chosen.add(name)
    if not chosen:
        raise DotaMapError(f'{source} names no scene. List one scene a line.')
    return chosen
