"""A detector's boxes on a set of scenes or tiles."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DotaMapError
from ..geometry.boxes import as_numbers
from .classes import ClassList, PerClass, check_per_class, per_class
from .columns import BoxColumns, named_columns


@dataclass(frozen=True, eq=False, repr=False)
class Detections(BoxColumns):
    """Quads in the pixels of their image, with float64 `scores`.

    - `oriented` is False for a horizontal detector.
    - `complete` says that `images` is all that was run, and `classes` all that the model knows.
    - `views` names the augmented view of each image ('' for the plain one), if there are any.
      A tile is then listed once for each view, with its boxes already mapped back.
    - `run` records how the boxes were made. Its 'scoring' entry holds the run's scoring options.
    """

    scores: np.ndarray
    oriented: bool = True
    complete: bool = False
    views: tuple[str, ...] = ()
    run: dict[str, Any] = field(default_factory=dict)

    ROW_FIELDS = (*BoxColumns.ROW_FIELDS, 'scores')
    IMAGE_FIELDS = (*BoxColumns.IMAGE_FIELDS, 'views')

    @classmethod
    def from_arrays(
        cls,
        boxes: ArrayLike,
        class_names: Sequence[str],
        image_names: Sequence[str],
        scores: ArrayLike,
        *,
        classes: ClassList | None = None,
    ) -> Detections:
        """Detections from boxes of any kind. Boxes that are 4 wide make them horizontal.

        >>> Detections.from_arrays([[10, 5, 20, 10, 0.1]], ['ship'], ['P1'], [0.9])
        Detections(1 boxes, 1 images, 1 classes)
        """
        columns = named_columns(boxes, class_names, image_names, classes, None)
        values = as_numbers('Scores', scores).copy()
        if values.shape != (len(class_names),) or not np.isfinite(values).all():
            raise DotaMapError('Give one finite score for each box.')
        return cls(**columns, scores=values, oriented=np.shape(boxes)[-1] != 4)

    def above(self, score_thr: PerClass | None) -> Detections:
        """The rows whose score reaches a threshold, or their class's own."""
        if score_thr is None:
            return self
        floors = per_class('score_thr', check_per_class('score_thr', score_thr), self.classes, 0.0)
        return self.take(self.scores >= floors[self.class_ids])

    def plain_view(self) -> Detections | None:
        """What the run would have found without augmentation, if it had both kinds of view."""
        plain = [place for place, view in enumerate(self.views) if not view]
        return self.take_images(plain) if 0 < len(plain) < len(self.views) else None


def check_detections(value: object) -> None:
    """Refuse a path, or anything else, as the first argument of a call that takes detections."""
    if not isinstance(value, Detections):
        raise DotaMapError(
            f'The first argument is a {type(value).__name__}. Give the detections that '
            'read_detections() returned.'
        )
