"""The gallery's cards and the scene view's scenes, as data for the page's script."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any, Dict, Mapping

import numpy as np

from ...analysis.explain.faults import KINDS, Faults
from ...compute import in_threads
from ...errors import DotaMapError, listing
from ...formats.images.reading import image_size
from ...geometry.boxes import to_horizontal
from ..pictures.cuts import Window, cut_windows, data_url
from .examples import EXAMPLE_KINDS, Examples, candidates, chosen

Item = Dict[str, Any]

# Decoding is the slow part, so the pictures come from this many scenes and pixels at most.
_MOST_DECODED_SCENES, _MOST_DECODED_PIXELS = 60, 600e6
# With 360 cards, and a third more for base64, these keep the page under 10 MB.
_SCENES, _SCENE_PIXELS, _SCENE_BYTES, _SCENE_BOXES = 6, 3072, 400_000, 30_000
_CARD_PIXELS, _CARD_BYTES, _CARD_NEIGHBOURS = 256, 6_000, 12
_LEAST_CARD_SIDE, _CARD_MARGIN = 72, 2.2


class Imagery:
    """Chooses what to show, and decodes each scene that it needs once.

    `floors` holds each class's score from which a detection is taken seriously. Without `files`,
    or where a scene's image is missing or unreadable, boxes lie on a plain ground.
    """

    def __init__(
        self, faults: Faults, floors: np.ndarray, files: Mapping[str, Path] | None
    ) -> None:
        self.faults, self.files = faults, files
        self.labels, self.found = faults.matcher.aligned.labels, faults.matcher.aligned.detections
        self.sure = self.found.scores >= floors[self.found.class_ids]
        self.objects_of, self.found_of = self.labels.rows_by_image(), self.found.rows_by_image()
        self.hulls = to_horizontal(self.labels.quads), to_horizontal(self.found.quads)
        self.found_at = np.full(len(self.labels), -np.inf)
        self.found_at[faults.objects[faults.hits]] = self.found.scores[faults.hits]
        self.sizes: dict[int, tuple[int, int] | None] = {}
        self.wanted: dict[int, list[tuple[Item, Window, int]]] = {}

    def gather(self) -> Item:
        """The scenes, the cards, and notes on what is left out."""
        every, scene_ids = candidates(self.faults), self._worst_scenes()
        firsts = np.sort(np.unique(every.image_ids, return_index=True)[1])
        shown = self._affordable(scene_ids + every.image_ids[firsts].tolist())
        scenes = [self._scene(image_id) for image_id in scene_ids if shown[image_id]]
        examples = chosen(every, shown)
        cards = [self._card(examples.take(np.array(row))) for row in range(len(examples.kinds))]
        pictured = in_threads(self._add_pictures, self.wanted)
        bare = [self.labels.images[i] for i, done in zip(self.wanted, pictured) if not done]
        notes = []
        if self.files is None:
            notes.append('No images were given, so the boxes lie on a plain ground.')
        elif bare:
            notes.append(f'There is no readable image for {listing(bare)}.')
        if not shown[every.image_ids].all():
            notes.append(f'To keep the page quick, examples come from {shown.sum()} of the scenes.')
        return {'scenes': scenes, 'cards': cards, 'notes': notes}

    def _worst_scenes(self) -> list[int]:
        """Those with the most errors, while the page has room for their boxes."""
        false, count = self.sure & (self.faults.kinds >= 0), len(self.labels.images)
        errors = np.bincount(self.found.image_ids[false], minlength=count)
        errors += np.bincount(self.labels.image_ids[self.faults.unfound], minlength=count)
        boxes = np.array([len(a) + len(b) for a, b in zip(self.objects_of, self.found_of)])
        scene_ids: list[int] = []
        room = _SCENE_BOXES
        for image_id in np.lexsort((-boxes, -errors)).tolist():
            if 0 < boxes[image_id] <= room and len(scene_ids) < _SCENES:
                scene_ids.append(image_id)
                room -= boxes[image_id]
        return scene_ids or [int(errors.argmax())]

    def _affordable(self, image_ids: list[int]) -> np.ndarray:
        """Mask the images that are worth their decoding, the first listed first."""
        shown = np.zeros(len(self.labels.images), bool)
        scenes, pixels = 0, 0
        for image_id in dict.fromkeys(image_ids):
            if scenes == _MOST_DECODED_SCENES:
                break
            self.sizes[image_id] = None
            with suppress(DotaMapError, KeyError):
                self.sizes[image_id] = image_size((self.files or {})[self.labels.images[image_id]])
            width, height = self.sizes[image_id] or (0, 0)
            if not pixels or pixels + width * height <= _MOST_DECODED_PIXELS:
                shown[image_id] = True
                scenes, pixels = scenes + bool(width), pixels + width * height
        return shown

    def _scene(self, image_id: int) -> Item:
        objects, rows = self.objects_of[image_id][:_SCENE_BOXES], self.found_of[image_id]
        surest = np.argsort(-self.found.scores[rows], kind='stable')
        every, rows = len(rows), rows[surest[: _SCENE_BOXES - len(objects)]][::-1]
        corners = np.vstack([self.hulls[0][objects], self.hulls[1][rows]])[:, 2:]
        size = self.sizes[image_id] or corners.max(axis=0, initial=1).tolist()
        verdicts = np.select([self.faults.hits[rows], self.faults.kinds[rows] >= 0], [1, 0], -1)
        scene = {
            'name': self.labels.images[image_id],
            'leftOut': every - len(rows),
            'objects': {
                'quads': _rounded(self.labels.quads[objects]),
                'classIds': self.labels.class_ids[objects].tolist(),
                'counted': self.faults.matcher.counted[objects].astype(int).tolist(),
                'foundAt': [_score(v) if v > -np.inf else None for v in self.found_at[objects]],
            },
            'detections': {
                'quads': _rounded(self.found.quads[rows]),
                'classIds': self.found.class_ids[rows].tolist(),
                'scores': [*map(_score, self.found.scores[rows])],
                'verdicts': verdicts.tolist(),
            },
        }
        window = Window.around([0, 0, *size], _SCENE_PIXELS)
        return self._framed(scene, image_id, window, _SCENE_BYTES)

    def _card(self, example: Examples) -> Item:
        kind, row, target, measure, class_id, image_id, _ = (value.item() for value in example)
        own = [hulls[[i]] for hulls, i in zip(self.hulls, (target, row)) if i >= 0]
        low, high = np.vstack(own)[:, :2].min(axis=0), np.vstack(own)[:, 2:].max(axis=0)
        centre, side = (low + high) / 2, max(_CARD_MARGIN * (high - low).max(), _LEAST_CARD_SIDE)

        # The picture moves back inside the scene, where the scene is large enough.
        size = np.array(self.sizes[image_id] or (np.inf, np.inf))
        corner = np.minimum(centre - side / 2, np.maximum(size, high) - side)
        corner = np.maximum(corner, np.minimum(low, 0))

        def near(hulls: np.ndarray, rows: np.ndarray, but: int) -> np.ndarray:
            gaps = abs((hulls[rows, :2] + hulls[rows, 2:]) / 2 - (corner + side / 2)).max(axis=1)
            nearest = np.argsort(gaps, kind='stable')[:_CARD_NEIGHBOURS]
            return rows[nearest[(gaps[nearest] < 0.6 * side) & (rows[nearest] != but)]]

        rows = self.found_of[image_id]
        others = near(self.hulls[1], rows[self.sure[rows]], row)
        objects = near(self.hulls[0], self.objects_of[image_id], target)
        card = {
            'kind': kind,
            'classId': class_id,
            'detail': self._detail(kind, row, target, measure),
            'place': f'{self.labels.images[image_id]} at {centre[0]:.0f}, {centre[1]:.0f}',
            'object': _rounded(self.labels.quads[[target]]) if target >= 0 else [],
            'detection': _rounded(self.found.quads[[row]]) if row >= 0 else [],
            'objects': _rounded(self.labels.quads[objects]),
            'detections': _rounded(self.found.quads[others]),
        }
        hull = [*corner, *(corner + side)]
        return self._framed(card, image_id, Window.around(hull, _CARD_PIXELS), _CARD_BYTES)

    def _detail(self, kind: int, row: int, target: int, measure: float) -> str:
        name = list(EXAMPLE_KINDS)[kind]
        if name == 'missed':
            return f'area {measure:,.0f} px²'
        score = f'score {self.found.scores[row]:.2f}'
        if name == 'wrong class' and target >= 0:
            return f'{score}\nlabelled {self.labels.classes[self.labels.class_ids[target]]}'
        if name in ('poor box', 'wrong class'):
            return f'{score}, {KINDS[self.faults.kinds[row]]}'
        return f'{score}, turned {measure:.0f}°' if name == 'worst angle' else score

    def _framed(self, item: Item, image_id: int, window: Window, most_bytes: int) -> Item:
        item['window'] = window[:4]
        self.wanted.setdefault(image_id, []).append((item, window, most_bytes))
        return item

    def _add_pictures(self, image_id: int) -> bool:
        if not (self.files and self.sizes[image_id]):
            return False
        items, windows, sizes = zip(*self.wanted[image_id])
        try:
            cuts = cut_windows(self.files[self.labels.images[image_id]], windows)
        except DotaMapError:
            return False
        for item, cut, most_bytes in zip(items, cuts, sizes):
            item['picture'] = data_url(cut, most_bytes)
        return True


def _rounded(quads: np.ndarray) -> list[float]:
    return quads.round(1).ravel().tolist()


def _score(score: float) -> float:
    """Rounded down, so that the slider keeps the same boxes as a threshold would."""
    return float(np.floor(round(score * 1000, 6)) / 1000)
