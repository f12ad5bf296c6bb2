"""The labelled objects of a set of images."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Mapping, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DotaMapError
from ..geometry.boxes import as_numbers
from .classes import ClassList, class_ids_in, class_key, class_list, unknown_class
from .columns import BoxColumns, named_columns

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class ImageFacts(NamedTuple):
    """An image's file name and size. Those that are unknown are '' and 0."""

    file_name: str = ''
    width: int = 0
    height: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Labels(BoxColumns):
    """Quads as they were labelled, with DOTA's `difficult` flag (0, 1 or 2; uint8).

    For messages, `files` holds each image's label file and `lines` each row's line in it,
    where they are known. `source` says where the whole set came from. `image_facts` is what
    the format tells of each image, and `coco_ids` the names behind a COCO file's ids, under
    'images' and 'categories'.
    """

    difficult: np.ndarray
    lines: np.ndarray
    files: tuple[str, ...] = ()
    source: str = 'arrays'
    image_facts: Mapping[str, ImageFacts] = field(default_factory=dict)
    coco_ids: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    ROW_FIELDS = (*BoxColumns.ROW_FIELDS, 'difficult', 'lines')
    IMAGE_FIELDS = (*BoxColumns.IMAGE_FIELDS, 'files')

    @classmethod
    def from_arrays(
        cls,
        boxes: ArrayLike,
        class_names: Sequence[str],
        image_names: Sequence[str],
        difficult: ArrayLike = 0,
        *,
        classes: ClassList | None = None,
        images: Sequence[str] | None = None,
    ) -> Labels:
        """Labels from boxes of any kind. `images` adds the scenes that have no object.

        >>> Labels.from_arrays([[0, 0, 20, 10]], ['ship'], ['P1'], images=['P2'])
        Labels(1 boxes, 2 images, 1 classes)
        """
        columns = named_columns(boxes, class_names, image_names, classes, images)
        flags = as_numbers('Difficult flags', difficult)
        if flags.shape not in ((), (len(class_names),)) or not np.isin(flags, (0, 1, 2)).all():
            raise DotaMapError('Give one difficult flag (0, 1 or 2) for each box, or one for all.')
        flags = np.broadcast_to(flags, len(class_names)).astype(np.uint8)
        return cls(**columns, difficult=flags, lines=np.zeros(len(flags), np.int32))

    def place(self, row: int) -> str:
        """Where a row came from, as `file:line`."""
        name = (self.files or self.images)[self.image_ids[row]]
        return f'{name}:{self.lines[row]}' if self.lines[row] else name

    def declare(self, classes: ClassList, remedy: str = 'Add it to the classes') -> Labels:
        """Number the rows by a declared class list, which must hold every labelled class."""
        declared = class_list(classes)
        unknown = np.flatnonzero(class_ids_in(declared, self.classes)[self.class_ids] < 0)
        if len(unknown):
            cause = unknown_class(self.classes[self.class_ids[unknown[0]]], declared)
            raise DotaMapError(f'{self.place(unknown[0])}: {cause} {remedy}, or mend the label.')
        return self.with_classes(declared)

    def row_hashes(self) -> np.ndarray:
        """A uint64 for each row that follows from its corners, flag, class and image alone."""
        hashes = _name_hashes(self.images)[self.image_ids] + self.difficult
        hashes += _name_hashes([class_key(name) for name in self.classes])[self.class_ids] * _MIXER
        for column in self.quads.T:
            hashes ^= (column + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
            hashes ^= hashes >> np.uint64(32)
            hashes *= _MIXER
        return hashes ^ (hashes >> np.uint64(32))

    def fingerprint(self) -> str:
        """Equal for two sets with the same images and objects, in any order or file format."""
        total = self.row_hashes().sum(dtype=np.uint64) ^ _name_hashes(self.images).sum()
        return f'{total:016x}'


def _name_hashes(names: Sequence[str]) -> np.ndarray:
    digests = (hashlib.blake2b(ascii(name).encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(b''.join(digests), '<u8')
