"""What is wrong with each false detection, and the AP once some faults are repaired.

The kinds follow TIDE (Bolya et al. 2020), with poor localisation split into three.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.boxes import to_horizontal, to_quads
from ...geometry.overlap import pair_ious
from ...geometry.ranking import best_pairs, rank
from ...geometry.search import build_index, map_pairs
from ...scoring.matching import Matcher
from ..scored import weighted_aps
from .box_parts import PARTS, ious_with, rectangles, worst_parts

KINDS = (*PARTS, 'wrong class', 'class and box', 'duplicate', 'background')
# TIDE's bound: a detection that overlaps no object by this much is on the background.
NEAR_IOU = 0.1
# Of the objects near a detection, the one that explains it best has the highest merit. The IoU
# is added to these, so that it only decides within a kind.
_OTHER_CLASS_NEAR, _OWN_CLASS_NEAR, _OTHER_CLASS_MATCH = 2, 4, 6


@dataclass(frozen=True)
class Faults:
    """The verdict on each of a matcher's detections, by row, at one IoU threshold.

    - `kinds` is a false detection's place in `KINDS`, and -1 for any other.
    - `objects` is the object that a detection claims, or would claim once repaired, or -1.
    - `order` lists the rows from the surest down.
    - `unfound` masks the objects that count and have no hit.
    """

    matcher: Matcher
    kinds: np.ndarray
    objects: np.ndarray
    order: np.ndarray
    hits: np.ndarray
    unfound: np.ndarray

    @property
    def missed(self) -> np.ndarray:
        """The unfound objects that no repair of a detection would find."""
        missed = self.unfound.copy()
        missed[self.objects[self.finders(self.kinds >= 0)]] = False
        return missed

    def of_kind(self, *kinds: str) -> np.ndarray:
        """A mask of the detections with one of these faults."""
        return np.isin(self.kinds, [KINDS.index(kind) for kind in kinds])

    def finders(self, repaired: np.ndarray) -> np.ndarray:
        """The rows among `repaired` that would be hits: the surest for each unfound object."""
        rows = self.order[(repaired & np.append(self.unfound, False)[self.objects])[self.order]]
        return rows[np.unique(self.objects[rows], return_index=True)[1]]

    def aps_without(self, repaired: np.ndarray, forgiven: np.ndarray) -> np.ndarray:
        """Each class's AP with the masked detections repaired and the masked objects gone.

        A repaired detection that finds no new object is dropped. A class whose objects are all
        gone has the AP 1.
        """
        aligned, counted = self.matcher.aligned, self.matcher.counted
        object_classes, count = aligned.labels.class_ids, len(aligned.labels.classes)
        hits, class_ids = self.hits.copy(), aligned.detections.class_ids.astype(np.int16)
        finders = self.finders(repaired)
        hits[finders], class_ids[finders] = True, object_classes[self.objects[finders]]
        rows = self.order[(hits | ((self.kinds >= 0) & ~repaired))[self.order]]
        rows = rows[np.argsort(class_ids[rows], kind='stable')]
        by_class = np.split(hits[rows], np.bincount(class_ids[rows], minlength=count).cumsum())
        objects = np.bincount(object_classes[counted & ~forgiven], minlength=count)
        aps = np.concatenate([
            weighted_aps(own, np.ones((1, len(own))), left, aligned.protocol)
            for own, left in zip(by_class, objects[:, None])
        ])  # fmt: skip
        aps[np.isin(range(count), object_classes[forgiven]) & (objects == 0)] = 1
        return aps


def find_faults(matcher: Matcher, threshold: float) -> Faults:
    """Match at `threshold`, and find the fault of each detection that is false."""
    detections = matcher.aligned.detections
    objects = np.empty(len(detections), np.int64)
    objects[matcher.ranking] = matcher.claims(threshold)
    hits = np.append(matcher.counted, False)[objects]
    unfound = matcher.counted.copy()
    unfound[objects[hits]] = False

    least = np.nextafter(threshold, 2) if matcher.aligned.protocol.match == 'IoU > t' else threshold
    repeats = np.zeros(len(detections), bool)
    repeats[matcher.candidates.detections[matcher.candidates.ious >= least]] = True
    kinds = np.where(repeats, KINDS.index('duplicate'), KINDS.index('background'))
    kinds[objects >= 0] = -1
    rows, own_kinds, targets = _near_misses(
        matcher, np.flatnonzero((objects < 0) & ~repeats), least
    )
    kinds[rows], objects[rows] = own_kinds, targets
    everyone = np.zeros(len(detections), np.int64)
    order = rank(everyone, detections.scores, [detections.image_ids, *detections.quads.T])
    return Faults(matcher, kinds, objects, order, hits, unfound)


def _near_misses(
    matcher: Matcher, false: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those of the `false` rows that are near an object, their kinds, and their objects."""
    labels, found = matcher.aligned.labels, matcher.aligned.detections.take(false)
    hulls, object_hulls = to_horizontal(found.quads), to_horizontal(labels.quads)
    shapes = (found.quads, labels.quads)
    if not found.oriented:
        shapes = (to_quads(hulls), to_quads(object_hulls))
    boxes, object_boxes = (rectangles(quads, found.oriented) for quads in shapes)

    def nearest(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        ious = pair_ious(*shapes, rows, columns)
        own = found.class_ids[rows] == labels.class_ids[columns]
        # A thin box that lies across its object hardly overlaps it, and is still only turned.
        tried = np.flatnonzero(own & (ious > 0))
        wanted = object_boxes[columns[tried]]
        turned_back = ious_with('angle', wanted, boxes[rows[tried]], wanted)
        ious[tried] = np.maximum(ious[tried], turned_back * (turned_back >= least))
        merits = ious + np.select(
            [~own & (ious >= least), ious < min(NEAR_IOU, least), own],
            [_OTHER_CLASS_MATCH, 0, _OWN_CLASS_NEAR],
            _OTHER_CLASS_NEAR,
        )
        best = best_pairs(rows, columns, merits, _OTHER_CLASS_NEAR, matcher.tie_keys)
        return rows[best], columns[best], merits[best]

    index = build_index(object_hulls, labels.image_ids.astype(np.int64))
    blocks = map_pairs(nearest, hulls, found.image_ids.astype(np.int64), index)
    rows, objects, merits = map(np.concatenate, zip(*blocks))
    kinds = np.select(
        [merits >= _OTHER_CLASS_MATCH, merits >= _OWN_CLASS_NEAR],
        [
            KINDS.index('wrong class'),
            worst_parts(boxes[rows], object_boxes[objects], found.oriented),
        ],
        KINDS.index('class and box'),
    )
    return false[rows], kinds, np.where(merits >= _OWN_CLASS_NEAR, objects, -1)
