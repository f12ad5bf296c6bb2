"""Labels from one format into another."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import DotaMapError, check_choice, listing
from ..files import PathLike, Paths, files_in, write_files
from ..geometry.boxes import areas, to_horizontal, to_quads, to_rotated, untangle
from ..structures import Labels
from .class_files import ClassSource
from .reading import context_of, read_undeclared_labels
from .scenes.images import images_for, measure
from .table import LABEL_FORMATS

SHAPES = {'quad': 'quad', 'rect': 'minimum-area rectangle', 'hbb': 'horizontal box'}
_RECTANGLE_DECIMALS = 4


class Converted(NamedTuple):
    """The labels as they were written, their files, and what could not be kept."""

    labels: Labels
    files: list[Path]
    losses: list[str]


def convert(
    source: Paths,
    out: PathLike,
    to: str,
    shape: str = 'quad',
    classes: ClassSource | None = None,
    format: str | None = None,
    img_dir: Paths | None = None,
) -> Converted:
    """Write the labels of `source` to `out` as 'dota', 'yolo', 'coco' or 'voc'.

    `shape` is 'quad', 'rect' (the minimum-area rectangle) or 'hbb'. The other options are those
    of `read_labels`. No file is ever replaced by a different one.
    """
    writers = {own.name: own.write for own in LABEL_FORMATS if own.write}
    check_choice('The format to write', to, writers)
    check_choice('The shape', shape, SHAPES)
    context = context_of(classes, img_dir)
    labels = read_undeclared_labels(source, format, context)
    labels = labels.declare(context.classes) if context.classes else labels
    if to != 'dota':
        measured = measure(labels.images, images_for(labels.files, context), context)
        labels = replace(labels, image_facts={**labels.image_facts, **measured})
    labels, losses = _reshaped(labels, shape)
    output = writers[to](labels, Path(out).expanduser(), shape, context)
    if to in ('yolo', 'coco') and not context.classes:
        losses.append(
            f'Class ids follow the {len(labels.classes)} classes of these labels. '
            'So that they agree between splits, give each the same --classes.'
        )
    _refuse_other_labels(output.files)
    write_files(output.files)
    return Converted(labels, list(output.files), output.losses + losses)


def _reshaped(labels: Labels, shape: str) -> tuple[Labels, list[str]]:
    if shape == 'quad':
        return labels, []
    if shape == 'hbb':
        quads = to_quads(to_horizontal(labels.quads))
    else:
        quads = to_quads(to_rotated(labels.quads)).round(_RECTANGLE_DECIMALS)
    # The new shape holds the old one, so the ratio of their areas is their IoU.
    ious = (areas(untangle(labels.quads)) + 1e-9) / (areas(quads) + 1e-9)
    changed = np.count_nonzero(ious < 0.99)
    losses = [f'As a {SHAPES[shape]}, an object loses which of its corners came first.']
    if changed:
        losses.append(
            f'{changed:,} of {len(labels):,} objects change their shape. The least like its label '
            f'is {labels.place(int(ious.argmin()))}, at IoU {ious.min():.2f}.'
        )
    return replace(labels, quads=quads), losses


def _refuse_other_labels(files: dict[Path, bytes]) -> None:
    """Labels already in the folder would be lost, or be read together with the new ones."""
    first = next(iter(files), None)
    if first is None:
        raise DotaMapError('The labels list no scene, so there is nothing to write.')
    present = {path for path in files if path.exists()}
    if first.suffix != '.json' and first.parent.is_dir():
        present.update(files_in(first.parent, (first.suffix,)))
    others = sorted(p.name for p in present if p.is_dir() or p.read_bytes() != files.get(p))
    if others:
        raise DotaMapError(
            f'{first.parent} already holds {listing(others, 3)}, with other content. '
            'Choose another place, or remove them first.'
        )
