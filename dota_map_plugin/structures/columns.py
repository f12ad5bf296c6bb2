"""What labels and detections share: a quad, a class and an image for each row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Sequence, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..errors import DotaMapError
from ..geometry.boxes import to_quads
from ..geometry.overlap import in_range
from .classes import ClassList, class_ids_in, class_list, found_classes, unknown_class

Self = TypeVar('Self', bound='BoxColumns')


@dataclass(frozen=True, eq=False, repr=False)
class BoxColumns:
    """`class_ids` point into `classes`, and `image_ids` into `images`.

    An image is a scene or a tile, named without its extension. It need not have any row.
    """

    quads: np.ndarray
    class_ids: np.ndarray
    image_ids: np.ndarray
    classes: tuple[str, ...]
    images: tuple[str, ...]

    # The fields with an entry for each row, and those with one for each image (or none at all).
    ROW_FIELDS: ClassVar[tuple[str, ...]] = ('quads', 'class_ids', 'image_ids')
    IMAGE_FIELDS: ClassVar[tuple[str, ...]] = ('images',)

    def __len__(self) -> int:
        return len(self.quads)

    def __repr__(self) -> str:
        counts = f'{len(self):,} boxes, {len(self.images):,} images, {len(self.classes)} classes'
        return f'{type(self).__name__}({counts})'

    def take(self: Self, rows: np.ndarray) -> Self:
        """Only these rows, by number or by mask. All images and classes stay listed."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        columns = {name: getattr(self, name).take(rows, axis=0) for name in self.ROW_FIELDS}
        return replace(self, **columns)

    def take_images(self: Self, image_ids: ArrayLike) -> Self:
        """Only these images, in this order, with their rows."""
        chosen = np.asarray(image_ids, np.int64)
        new_ids = np.full(len(self.images), -1, np.int32)
        new_ids[chosen] = np.arange(len(chosen))
        kept = self.take(new_ids[self.image_ids] >= 0)
        listed: dict[str, Any] = {
            name: tuple(values[i] for i in chosen.tolist())
            for name in self.IMAGE_FIELDS
            if (values := getattr(self, name))
        }
        return replace(kept, image_ids=new_ids[kept.image_ids], **listed)

    def with_classes(self: Self, classes: tuple[str, ...]) -> Self:
        """Numbered by another class list, met by name. Rows of other classes are left out."""
        new_ids = class_ids_in(classes, self.classes)[self.class_ids]
        return replace(self, class_ids=new_ids, classes=classes).take(new_ids >= 0)

    def rows_by_image(self) -> list[np.ndarray]:
        """The row numbers of each image."""
        order = np.argsort(self.image_ids, kind='stable')
        ends = np.cumsum(np.bincount(self.image_ids, minlength=len(self.images)))
        return np.split(order, ends)[:-1]

    def groups(self) -> np.ndarray:
        """One number for each pair of image and class."""
        return self.image_ids.astype(np.int64) * len(self.classes) + self.class_ids


def named_columns(
    boxes: ArrayLike,
    class_names: Sequence[str],
    image_names: Sequence[str],
    classes: ClassList | None,
    images: Sequence[str] | None,
) -> dict[str, Any]:
    """The shared fields, from a class name and an image name for each box."""
    quads = to_quads(boxes)
    limits.check_limit('Boxes', len(quads), limits.BOXES, 'Work on the scenes in parts.')
    if not len(quads) == len(class_names) == len(image_names):
        raise DotaMapError('Give one class name and one image name for each box.')
    if not in_range(quads).all():
        raise DotaMapError(f'Box {in_range(quads).argmin()} holds a NaN or an infinity. Remove it.')
    spellings, spelling_ids = np.unique(np.asarray(class_names, str), return_inverse=True)
    declared = found_classes(spellings.tolist()) if classes is None else class_list(classes)
    class_ids = class_ids_in(declared, spellings.tolist())
    if (class_ids < 0).any():
        raise DotaMapError(f'Boxes: {unknown_class(spellings[class_ids.argmin()], declared)}')
    listed = tuple(sorted({*map(str, image_names), *(() if images is None else images)}))
    places = {name: place for place, name in enumerate(listed)}
    return dict(
        quads=quads,
        class_ids=class_ids[spelling_ids],
        image_ids=np.array([places[str(name)] for name in image_names], np.int32),
        classes=declared,
        images=listed,
    )
