"""Faults in the objects of labels that could be read."""

from __future__ import annotations

import difflib
from typing import Iterator

import numpy as np

from ...geometry.boxes import areas, tangled, to_horizontal, untangle
from ...geometry.overlap import pair_ious
from ...geometry.search import build_index, map_pairs
from ...structures import Labels
from ...structures.classes import ALL_DOTA_CLASSES, class_ids_in, class_key, unknown_class
from .findings import ERROR, WARNING, Finding

_DUPLICATE_IOU = 0.9
_ZERO_AREA = 1e-6
# Labellers and rounding put corners just past the edge.
_EDGE_PIXELS = 1.0
_MISSPELT_LIKENESS, _MISSPELT_RARITY = 0.75, 5
_SHARE_OUTSIDE, _FEWEST_OUTSIDE = 0.2, 2
_FEWEST_IN_A_CORNER = 20


def check_objects(labels: Labels, image_sizes: np.ndarray) -> Iterator[Finding]:
    """Faults of single objects. `image_sizes` is 0 where edges are not to be checked."""
    quads, hulls = untangle(labels.quads), to_horizontal(labels.quads)
    for row in np.flatnonzero(areas(quads) < _ZERO_AREA):
        yield _at(labels, row, ERROR, 'zero size', 'has no area. Mend or remove it.')
    for row in np.flatnonzero(tangled(labels.quads)):
        problem = 'has sides that cross. Scoring puts its corners in order; other tools do not.'
        yield _at(labels, row, WARNING, 'corners out of order', problem)

    sizes = image_sizes[labels.image_ids]
    reach = np.hstack([-hulls[:, :2], hulls[:, 2:] - sizes]).max(axis=1)
    lost = (hulls[:, 2:] <= 0).any(axis=1) | (hulls[:, :2] >= sizes).any(axis=1)
    for row in np.flatnonzero((reach > _EDGE_PIXELS) & (sizes[:, 0] > 0)):
        image = 'the {:.0f} x {:.0f} image'.format(*sizes[row])
        if lost[row]:
            problem = f'lies wholly outside {image}. Mend or remove it.'
            yield _at(labels, row, ERROR, 'object outside the image', problem)
        else:
            problem = f'reaches {reach[row]:.0f} px out of {image}.'
            yield _at(labels, row, WARNING, 'corner outside the image', problem)

    for row, first in _duplicates(labels, quads, hulls):
        name = labels.classes[labels.class_ids[first]]
        problem = f'covers the same pixels as the {name} at {labels.place(first)}. Keep one.'
        yield _at(labels, row, WARNING, 'duplicate', problem)


def check_classes(labels: Labels, declared: tuple[str, ...] | None) -> Iterator[Finding]:
    """Classes that are not declared or, where none are, names that look misspelt."""
    counts = np.bincount(labels.class_ids, minlength=len(labels.classes))
    for class_id, name in enumerate(labels.classes):
        if declared and class_ids_in(declared, [name])[0] < 0:
            severity, message = ERROR, unknown_class(name, declared)
        elif not declared and (meant := _meant(name, labels.classes, counts, counts[class_id])):
            severity, message = (
                WARNING,
                f"the class '{name}' may be misspelt. Did you mean '{meant}'?",
            )
        else:
            continue
        for row in np.flatnonzero(labels.class_ids == class_id):
            yield _at(labels, row, severity, 'unknown class', '')._replace(message=message)


def check_sizes(labels: Labels, image_sizes: np.ndarray) -> tuple[list[Finding], np.ndarray]:
    """Labels that look as if they belong to another size of image, and a mask of their scenes."""
    hulls = to_horizontal(labels.quads)
    findings, mask = [], np.zeros(len(labels.images), bool)
    for image_id, rows in enumerate(labels.rows_by_image()):
        scene, size = labels.images[image_id], image_sizes[image_id]
        stated = labels.image_facts[scene][1:] if scene in labels.image_facts else (0, 0)
        found = size.all() and _size_fault(hulls[rows], size, stated)
        if found:
            mask[image_id] = True
            message = f'{found[1]}, and the image is {size[0]:.0f} x {size[1]:.0f}. {found[2]}'
            line = int(labels.lines[rows[0]]) if len(rows) else 0
            file = labels.files[image_id]
            findings.append(Finding(found[0], 'another image size', file, line, message, scene))
    return findings, mask


def _size_fault(
    hulls: np.ndarray, size: np.ndarray, stated: tuple[int, int]
) -> tuple[str, str, str] | None:
    """The severity, what shows it, and the likely cause."""
    resized = 'Was the image resized or cropped after it was labelled?'
    turned = 'Was the image turned, as by its EXIF orientation, or are x and y swapped?'
    if all(stated) and stated != tuple(size):
        cause = turned if stated[::-1] == tuple(size) else resized
        return ERROR, 'the labels state a size of {} x {}'.format(*stated), cause
    if not len(hulls):
        return None
    extent = hulls[:, 2:].max(axis=0)
    reach = 'the objects reach to x {:.6g} and y {:.6g}'.format(*extent)
    if (extent > 0).all() and (extent < 1.5).all():
        return ERROR, reach, 'Are the corners shares of its size, and not pixels?'
    outside = np.count_nonzero(((hulls[:, :2] + hulls[:, 2:]) / 2 > size).any(axis=1))
    if outside >= max(_FEWEST_OUTSIDE, _SHARE_OUTSIDE * len(hulls)):
        return ERROR, reach, turned if (extent <= size[::-1] + _EDGE_PIXELS).all() else resized
    # Labels of a smaller image fill the top left corner, and leave the rest empty.
    fill_a_corner = (extent < 0.52 * size).all() and (hulls[:, :2].min(axis=0) < extent / 2).all()
    if fill_a_corner and len(hulls) >= _FEWEST_IN_A_CORNER:
        return WARNING, f'all of {reach}', resized
    return None


def _duplicates(labels: Labels, quads: np.ndarray, hulls: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each row that repeats an earlier one of any class, with one such row."""

    def repeats(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        rows, others = rows[others < rows], others[others < rows]
        same = pair_ious(quads, quads, rows, others) > _DUPLICATE_IOU
        pairs = np.stack([rows[same], others[same]], axis=1)
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        return pairs[np.unique(pairs[:, 0], return_index=True)[1]]

    scenes = labels.image_ids.astype(np.int64)
    blocks = map_pairs(repeats, hulls, scenes, build_index(hulls, scenes))
    yield from np.concatenate(blocks).tolist()


def _meant(name: str, classes: tuple[str, ...], counts: np.ndarray, count: int) -> str:
    """A far commoner class, or one of DOTA's in a set of DOTA's, that is spelt nearly the same."""
    if name in ALL_DOTA_CLASSES:
        return ''
    known = [
        own for own, total in zip(classes, counts) if total >= _MISSPELT_RARITY * max(count, 1)
    ]
    if 2 * sum(own in ALL_DOTA_CLASSES for own in classes) >= len(classes):
        known += ALL_DOTA_CLASSES
    # Names that differ in a number, as A320 and A321 do, are meant to.
    digits = [c for c in name if c.isdigit()]
    keys = {class_key(own): own for own in known if [c for c in own if c.isdigit()] == digits}
    nearest = difflib.get_close_matches(class_key(name), keys, 1, _MISSPELT_LIKENESS)
    return keys[nearest[0]] if nearest else ''


def _at(labels: Labels, row: int, severity: str, kind: str, problem: str) -> Finding:
    image_id, name = labels.image_ids[row], labels.classes[labels.class_ids[row]]
    file, line, scene = labels.files[image_id], int(labels.lines[row]), labels.images[image_id]
    quad = tuple(labels.quads[row].tolist())
    return Finding(severity, kind, file, line, f'the {name} {problem}', scene, quad)
