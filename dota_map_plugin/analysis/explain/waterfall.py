"""Why numbers differ: from MMRotate's mAP to the protocol's, one rule at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from ...errors import DotaMapError
from ...scoring.alignment import align
from ...scoring.matching import Matcher
from ...scoring.protocols import PROTOCOLS, Protocol
from ...scoring.subsets import on_scenes
from ...structures import Labels
from ...tiling.names import is_tile
from ..records import ByClass
from ..scored import Scored, class_aps, main_matcher

# Each rule in the order of the steps, and what leaving MMRotate's choice means.
_RULES = {
    'shape': 'quads in place of rectangles',
    'difficult': 'difficult objects ignored',
    'match': 'an IoU of exactly 0.5 is a miss',
    'tries': 'a detection takes its best free object',
    'average': 'AP by {average}',
    'hbb_extra_pixels': 'one pixel added to each side',
}
_OTHER_PROTOCOLS = ('dota-v1.0', 'dota-v1.5', 'voc12', 'coco')


@dataclass(frozen=True)
class Waterfall:
    """AP50 after each of `steps`, the last of which is the run's own, and under `protocols`."""

    steps: dict[str, ByClass]
    protocols: dict[str, ByClass]
    notes: tuple[str, ...]


def waterfall(scored: Scored, tile_labels: Labels | None) -> Waterfall:
    """Start from MMRotate's rules: on its tiles, where their labels are given."""
    own, rescore, notes = scored.result.protocol, _Rescorer(scored), []
    rules = _rules_of(PROTOCOLS['mmrotate'])
    caveat = ''
    if not find_spec('cv2'):
        rules['shape'], caveat = own.shape, ', but with quads (no OpenCV)'
        notes.append("The first row keeps the quads: MMRotate's rectangles need OpenCV.")
    merged = bool(scored.matcher.aligned.tiles)
    steps = {}
    if tile_labels is not None:
        steps = _steps_to_scenes(scored, tile_labels, rules, rescore)
    else:
        place = 'tiles' if any(map(is_tile, scored.matcher.aligned.labels.images)) else 'scenes'
        steps[f"MMRotate's rules, on {place}"] = rescore(rules)
        if merged:
            notes.append("To start from MMRotate's own number, give the tiles' labels.")
    steps = {title + caveat * (k == 0): aps for k, (title, aps) in enumerate(steps.items())}
    for rule, title in _RULES.items():
        matters = rule != 'hbb_extra_pixels' or not scored.detections.oriented
        if matters and rules[rule] != getattr(own, rule):
            rules[rule] = getattr(own, rule)
            steps[title.format(average=own.average)] = rescore(rules)
    protocols = {name: rescore(_rules_of(PROTOCOLS[name])) for name in _OTHER_PROTOCOLS}
    return Waterfall(steps, protocols, tuple(notes))


def _steps_to_scenes(
    scored: Scored, tile_labels: Labels, rules: dict[str, Any], rescore: _Rescorer
) -> dict[str, ByClass]:
    """From the tiles as MMRotate scores them to the run's merged detections, by its rules."""
    if not scored.matcher.aligned.tiles:
        raise DotaMapError(
            'Tile labels need tile detections, and the labels of the whole scenes beside them. '
            "Give the run's detections.npz and the scenes' labelTxt, or leave the tile labels out."
        )
    if len(scored.labels.images) < scored.result.scenes.labelled:
        tile_labels = on_scenes(tile_labels, scored.labels.images)
    own, plain = scored.result.protocol, scored.detections.plain_view()
    protocol = replace(own, **rules, score_thr=None)
    found = scored.detections if plain is None else plain
    runs = {"MMRotate's number, on tiles": (tile_labels, found, replace(protocol, merge=None))}
    runs['tiles merged into scenes'] = (scored.labels, found, protocol)
    if plain is not None:
        runs['test-time augmentation'] = (scored.labels, scored.detections, protocol)
    if own.score_thr:
        runs['low scores dropped'] = runs['tiles merged into scenes']
    # The last of these steps reaches the run's own detections, whose matcher later steps reuse.
    *earlier, last = runs
    steps = {title: _ap50(main_matcher(align(*runs[title]), scored.device)) for title in earlier}
    return {**steps, last: rescore(rules)}


class _Rescorer:
    """Scores the run under other rules. Only some of the rules need a new search for pairs."""

    def __init__(self, scored: Scored) -> None:
        self.scored = scored
        self.matchers = {self._key(_rules_of(scored.result.protocol)): scored.matcher}

    def __call__(self, rules: dict[str, Any]) -> ByClass:
        key = self._key(rules)
        if key not in self.matchers:
            self.matchers[key] = self.scored.matcher_with(**rules)
        aligned = self.matchers[key].aligned
        aligned = replace(aligned, protocol=replace(aligned.protocol, **rules))
        return _ap50(replace(self.matchers[key], aligned=aligned))

    def _key(self, rules: dict[str, Any]) -> tuple:
        extra = self.scored.detections.oriented or rules['hbb_extra_pixels']
        return rules['shape'], rules['tries'], extra


def _rules_of(protocol: Protocol) -> dict[str, Any]:
    return {rule: getattr(protocol, rule) for rule in _RULES}


def _ap50(matcher: Matcher) -> ByClass:
    return ByClass.of(matcher.aligned.labels.classes, class_aps(matcher))
