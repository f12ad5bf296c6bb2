"""Objects that arrive one at a time, as XML and JSON hold them, gathered into columns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterable, Mapping, Sequence

import numpy as np

from ... import limits
from ...geometry.boxes import to_quads
from ...structures import Labels
from ...structures.classes import class_ids_in, found_classes
from ...structures.labels import ImageFacts
from ..text.spelling import FLAGS

# Past a full turn, with room for rounding, an angle cannot be in radians.
_FULL_TURN = 6.3


class BadObject(Exception):
    """What is wrong with one object. The reader adds its place."""


def number(value: Any, what: str) -> float:
    """A finite number, from JSON's number or from text with a decimal point or comma."""
    try:
        parsed = float(value.replace(',', '.') if isinstance(value, str) else value)
    except (OverflowError, TypeError, ValueError):
        parsed = np.nan
    if not abs(parsed) <= limits.COORDINATE:
        raise BadObject(f'{what} is {str(value)[:40]!r}, not a finite number within ±1e9')
    return parsed


def flag(value: Any) -> int:
    """DOTA's difficult flag, from the ways in which tools spell it."""
    word = str(value or 0).strip().lower()
    if word not in FLAGS:
        raise BadObject(f'the difficult flag is {word[:40]!r}, not 0, 1 or 2')
    return FLAGS[word]


def stated_facts(file_name: str, width: Any, height: Any) -> ImageFacts:
    """What a label file says of its image. Tools leave the size out, or 0, where it is unknown."""
    try:
        size = [int(number(side, 'a side')) for side in (width, height)]
    except BadObject:
        size = [0, 0]
    return ImageFacts(file_name, *size) if min(size) > 0 else ImageFacts(file_name)


def refuse_rotation(degrees: Any) -> None:
    """CVAT keeps a box's turn apart from it. Read without it, the box would be wrong."""
    if number(degrees or 0, 'the rotation'):
        raise BadObject("the box has CVAT's rotation attribute; export it as YOLO-OBB instead")


@dataclass
class Collector:
    """A list for each column. A box is 4, 5 or 8 numbers, as `to_quads` takes them."""

    boxes: list[Sequence[float]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, box: Sequence[float], name: str, scene: str, value: float, line: int) -> None:
        """Add an object. Its `value` is a label's difficult flag, or a detection's score."""
        if len(box) == 5 and abs(box[4]) > _FULL_TURN:
            raise BadObject(f'the angle {box[4]:g} is not in radians')
        if not name:
            raise BadObject('the object has no class name')
        self.boxes.append(box)
        self.names.append(name)
        self.scenes.append(scene)
        self.values.append(value)
        self.lines.append(line)

    def columns(self, scenes: Iterable[str], classes: Iterable[str] = ()) -> dict[str, Any]:
        """The fields that labels and detections share. `classes` adds those without an object."""
        limits.check_limit('Boxes', len(self.boxes), limits.BOXES, 'Read them in parts.')
        quads = np.empty((len(self.boxes), 8))
        widths = np.array([len(box) for box in self.boxes], np.int64)
        for width in set(widths.tolist()):
            quads[widths == width] = to_quads([box for box in self.boxes if len(box) == width])
        spellings = list({*self.names, *classes})
        found = found_classes(spellings)
        class_ids = dict(zip(spellings, class_ids_in(found, spellings).tolist()))
        image_ids = {scene: place for place, scene in enumerate(sorted(scenes))}
        return dict(
            quads=quads,
            class_ids=np.array([class_ids[name] for name in self.names], np.int32),
            image_ids=np.array([image_ids[scene] for scene in self.scenes], np.int32),
            classes=found,
            images=tuple(image_ids),
        )

    def labels(
        self, files: Mapping[str, object], facts: dict[str, ImageFacts], classes: Iterable[str] = ()
    ) -> Labels:
        """The objects as the labels of the scenes that `files` lists."""
        columns = self.columns(files, classes)
        return Labels(
            **columns,
            difficult=np.array(self.values, np.uint8),
            lines=np.array(self.lines, np.int32),
            files=tuple(str(files[scene]) for scene in columns['images']),
            image_facts=facts,
        )
