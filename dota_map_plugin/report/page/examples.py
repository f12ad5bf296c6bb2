"""Which errors the gallery shows: the most telling few of each class and kind."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...analysis.explain.box_parts import rectangles, turns
from ...analysis.explain.faults import KINDS, Faults
from ...geometry.ranking import rank

# Each kind of example, and how its examples are ordered.
EXAMPLE_KINDS = {
    'false detection': 'The surest boxes where nothing is labelled. Many are missing labels.',
    'missed': 'The largest objects that no detection came near.',
    'worst angle': 'The boxes that are turned furthest from their object.',
    'wrong class': 'The surest boxes that fit an object of another class, or lie near one.',
    'poor box': 'The surest boxes with the wrong centre or size, and duplicates.',
}
_MOST_EXAMPLES, _MOST_OF_A_CLASS_AND_KIND = 360, 24
# A squarer object has no direction to speak of, and a smaller turn is hard to see.
_LEAST_ELONGATION, _LEAST_DEGREES = 1.5, 5
# Below this, a quarter turn gives nearly the same box.
_SQUARE = 1.2


class Examples(NamedTuple):
    """`kinds` are places in `EXAMPLE_KINDS`. A missing detection or object is -1.

    `measures` is what orders a kind: a score, an area or degrees.
    `faults` are as in `Faults.kinds`.
    """

    kinds: np.ndarray
    detections: np.ndarray
    objects: np.ndarray
    measures: np.ndarray
    class_ids: np.ndarray
    image_ids: np.ndarray
    faults: np.ndarray

    def take(self, rows: np.ndarray) -> Examples:
        """Only these examples."""
        return Examples(*(column[rows] for column in self))


def candidates(faults: Faults) -> Examples:
    """Every error that could be shown: first the best of each class and kind, then the second."""
    labels, found = faults.matcher.aligned.labels, faults.matcher.aligned.detections

    def of_detections(rows: np.ndarray, measures: np.ndarray) -> tuple[np.ndarray, ...]:
        own = found.class_ids[rows], found.image_ids[rows], faults.kinds[rows]
        return (rows, faults.objects[rows], measures, *own)

    def surest(*kinds: str) -> tuple[np.ndarray, ...]:
        rows = faults.order[faults.of_kind(*kinds)[faults.order]]
        return of_detections(rows, found.scores[rows])

    missed = np.flatnonzero(faults.missed)
    missed = missed[np.argsort(faults.matcher.tie_keys[missed])]
    areas, none = faults.matcher.object_areas[missed], np.full(len(missed), -1)
    parts = [
        surest('background'),
        (none, missed, areas, labels.class_ids[missed], labels.image_ids[missed], none),
        of_detections(*_turned(faults)),
        surest('wrong class', 'class and box'),
        surest('centre', 'size', 'duplicate'),
    ]
    kinds = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
    every = Examples(kinds, *map(np.concatenate, zip(*parts)))
    return every.take(np.lexsort((-every.measures, _places_in_groups(every))))


def chosen(every: Examples, shown_images: np.ndarray) -> Examples:
    """The examples on the masked images that the gallery has room for, by kind and measure."""
    kept = every.take(shown_images[every.image_ids])
    places = _places_in_groups(kept)
    rows = np.argsort(places, kind='stable')[:_MOST_EXAMPLES]
    kept = kept.take(rows[places[rows] < _MOST_OF_A_CLASS_AND_KIND])
    return kept.take(np.lexsort((-kept.measures, kept.kinds)))


def _places_in_groups(examples: Examples) -> np.ndarray:
    """Each example's place among those of its class, kind and fault, so none crowds another out."""
    groups = examples.class_ids.astype(np.int64) * len(EXAMPLE_KINDS) + examples.kinds
    groups = groups * (len(KINDS) + 1) + examples.faults + 1
    order = rank(groups, examples.measures, [np.arange(len(groups))])
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places


def _turned(faults: Faults) -> tuple[np.ndarray, np.ndarray]:
    """The errors of angle and the hits that are clearly turned, and by how many degrees."""
    labels, found = faults.matcher.aligned.labels, faults.matcher.aligned.detections
    wrong = faults.of_kind('angle')
    rows = faults.order[(faults.hits | wrong)[faults.order]]
    boxes = rectangles(found.quads[rows], found.oriented)
    objects = rectangles(labels.quads[faults.objects[rows]], found.oriented)
    degrees = np.degrees(turns(boxes, objects))

    def longer_than(ratio: float) -> np.ndarray:
        return np.all([own[:, 2] >= ratio * own[:, 3] for own in (boxes, objects)], axis=0)

    degrees = np.where(longer_than(_SQUARE), degrees, np.minimum(degrees, 90 - degrees))
    shown = wrong[rows] | (longer_than(_LEAST_ELONGATION) & (degrees >= _LEAST_DEGREES))
    return rows[shown], degrees[shown]
