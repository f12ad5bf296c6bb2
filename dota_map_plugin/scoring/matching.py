"""The one matcher: which object each detection claims, at every threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

import numpy as np

from .. import limits
from ..compute import in_threads, kernel, together
from ..geometry.boxes import areas, to_horizontal
from ..geometry.overlap import hull_ious, pair_iou_function
from ..geometry.ranking import best_pairs, rank
from ..geometry.search import build_index, map_pairs
from .alignment import Aligned

# IoUs are rounded, so that one that is a threshold but for float noise counts as that threshold.
_IOU_DECIMALS = 10


class Candidates(NamedTuple):
    """Pairs of a detection's row and an object's row. A detection's pairs lie together."""

    detections: np.ndarray
    objects: np.ndarray
    ious: np.ndarray


@dataclass(frozen=True)
class Matcher:
    """One shape's candidate pairs, ready to be matched at any thresholds that they reach.

    `ranking` lists the detections' rows by class and falling score. The contenders are the
    detections that have a candidate: `places` holds their places in `ranking`, and `spans`
    their range of `candidates`. All other detections are false at every threshold.
    """

    aligned: Aligned
    ranking: np.ndarray
    candidates: Candidates
    places: np.ndarray
    spans: np.ndarray
    tie_keys: np.ndarray
    detection_areas: np.ndarray
    object_areas: np.ndarray

    @property
    def counted(self) -> np.ndarray:
        """Which objects count: all, or those that are not difficult."""
        return (self.aligned.labels.difficult == 0) | (self.aligned.protocol.difficult == 'counted')

    def match(self, thresholds: Sequence[float], wanted: np.ndarray | None = None) -> np.ndarray:
        """(thresholds, contenders): the object that each contender claims, or -1.

        A detection that has a choice takes a `wanted` object (by default, a counted one) before
        a closer one. An object that does not count may be claimed any number of times.
        """
        least = np.array(thresholds, np.float64)
        if self.aligned.protocol.match == 'IoU > t':
            least = np.nextafter(least, np.inf)
        counted = self.counted
        claims = np.empty((len(least), len(self.places)), np.int32)
        taken = np.zeros((len(counted), len(least)), bool)
        _, objects, ious = self.candidates
        wanted = counted if wanted is None else wanted
        _match(self.spans, objects, ious, least, counted, wanted, self.tie_keys, taken, claims)
        return claims

    def claims(self, threshold: float) -> np.ndarray:
        """For each detection in the order of `ranking`, the object that it claims, or -1."""
        claims = np.full(len(self.ranking), -1, np.int32)
        claims[self.places] = self.match([threshold])[0]
        return claims


def build_matchers(aligned: Aligned, device: str = 'cpu') -> dict[str, Matcher]:
    """The matchers for 'obb' (unless the detector is horizontal) and 'hbb'.

    One search finds the pairs for both, and each IoU is computed once for all thresholds.
    """
    labels, detections, protocol = aligned.labels, aligned.detections, aligned.protocol
    shapes = ['obb', 'hbb'] if detections.oriented else ['hbb']
    hulls, object_hulls = to_horizontal(detections.quads), to_horizontal(labels.quads)
    floor, extra = min(protocol.thresholds), float(protocol.hbb_extra_pixels)
    content = [detections.image_ids, *detections.quads.T]
    ranking, index, tie_keys = together(
        len(detections),
        lambda: rank(detections.class_ids, detections.scores, content),
        lambda: build_index(object_hulls, labels.groups()),
        lambda: labels.row_hashes().view(np.int64),
    )
    quad_ious = pair_iou_function(detections.quads, labels.quads, device)
    counts: list[int] = []

    def keep(shape: str, rows: np.ndarray, columns: np.ndarray) -> Candidates:
        if shape == 'obb':
            ious = quad_ious(rows, columns)
        else:
            ious = hull_ious(hulls, object_hulls, rows, columns, extra)
        ious.round(_IOU_DECIMALS, out=ious)
        if protocol.tries == 'best object':
            kept = best_pairs(rows, columns, ious, floor, tie_keys)
        else:
            kept = np.flatnonzero(ious >= floor)
        counts.append(len(kept))
        limits.check_limit(
            'Overlaps of a detection and an object', sum(counts), limits.MATCH_CANDIDATES,
            'Remove repeated labels and detections.',
        )  # fmt: skip
        return Candidates(rows[kept].astype(np.int32), columns[kept].astype(np.int32), ious[kept])

    blocks = map_pairs(
        lambda *pairs: {shape: keep(shape, *pairs) for shape in shapes},
        hulls, detections.groups(), index, extra,
    )  # fmt: skip

    def build(shape: str) -> Matcher:
        candidates = Candidates(*map(np.concatenate, zip(*(block.pop(shape) for block in blocks))))
        if shape == 'obb':
            sizes = areas(detections.quads), areas(labels.quads)
        else:
            sizes = _hull_areas(hulls), _hull_areas(object_hulls)
        return Matcher(
            aligned, ranking, candidates, *_contenders(candidates, ranking), tie_keys, *sizes
        )

    return dict(zip(shapes, in_threads(build, shapes, len(detections))))


def _contenders(candidates: Candidates, ranking: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(candidates.detections, minlength=len(ranking))
    places = np.flatnonzero((counts > 0)[ranking])
    rows = ranking[places]
    stops = np.cumsum(counts)[rows]
    return places, np.column_stack([stops - counts[rows], stops])


def _hull_areas(hulls: np.ndarray) -> np.ndarray:
    return (hulls[:, 2] - hulls[:, 0]) * (hulls[:, 3] - hulls[:, 1])


@kernel
def _match(
    spans: np.ndarray,
    objects: np.ndarray,
    ious: np.ndarray,
    least: np.ndarray,
    counted: np.ndarray,
    wanted: np.ndarray,
    tie_keys: np.ndarray,
    taken: np.ndarray,
    claims: np.ndarray,
) -> None:
    for contender in range(len(spans)):
        for level in range(len(least)):
            best, best_merit = -1, -1.0
            for pair in range(spans[contender, 0], spans[contender, 1]):
                found = objects[pair]
                if ious[pair] < least[level] or taken[found, level]:
                    continue
                merit = ious[pair] + 2 * wanted[found]
                if merit > best_merit or (merit == best_merit and tie_keys[found] < tie_keys[best]):
                    best, best_merit = found, merit
            claims[level, contender] = best
            if best >= 0:
                taken[best, level] = counted[best]
