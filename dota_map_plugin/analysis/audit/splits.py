"""What a check knows of one split, and of several together."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...structures import Labels
from ...structures.classes import class_ids_in, found_classes
from .findings import Finding


class CheckedSplit(NamedTuple):
    """`sizes` has each labelled scene's width and height, and `images` the readable images."""

    labels: Labels
    sizes: np.ndarray
    images: dict[str, Path]
    image_count: int
    findings: list[Finding]


def joined(splits: dict[str, CheckedSplit]) -> CheckedSplit:
    """All splits as one. Scenes are named `train/P1`, since two splits may each have a P1."""
    classes = found_classes(name for own in splits.values() for name in own.labels.classes)
    first = next(iter(splits.values())).labels.classes
    classes = (*first, *(c for c, k in zip(classes, class_ids_in(first, classes)) if k < 0))
    parts = [own.labels.with_classes(classes) for own in splits.values()]
    starts = np.cumsum([0, *(len(part.images) for part in parts)])
    labels = Labels(
        quads=np.concatenate([part.quads for part in parts]),
        class_ids=np.concatenate([part.class_ids for part in parts]),
        image_ids=np.concatenate([p.image_ids + int(k) for p, k in zip(parts, starts)]),
        classes=classes,
        images=tuple(f'{name}/{s}' for name, part in zip(splits, parts) for s in part.images),
        difficult=np.concatenate([part.difficult for part in parts]),
        lines=np.concatenate([part.lines for part in parts]),
        files=tuple(file for part in parts for file in part.files),
    )
    return CheckedSplit(
        labels,
        np.concatenate([own.sizes for own in splits.values()]),
        {f'{name}/{s}': path for name, own in splits.items() for s, path in own.images.items()},
        sum(own.image_count for own in splits.values()),
        [
            finding._replace(scene=finding.scene and f'{name}/{finding.scene}')
            for name, own in splits.items()
            for finding in own.findings
        ],
    )
