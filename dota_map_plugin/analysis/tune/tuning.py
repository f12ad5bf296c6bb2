"""`tune`: choose merge settings and score thresholds on some scenes, and try them on the rest."""

from __future__ import annotations

import shlex
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Dict, Mapping

import numpy as np

from ...errors import DotaMapError
from ...progress import progress_bar
from ...scoring.alignment import Aligned
from ...scoring.evaluation import shape_scores
from ...scoring.matching import Matcher
from ...scoring.protocols import ProtocolLike
from ...scoring.result import Result
from ...structures import Detections, Labels
from ...structures.classes import PerClass
from ...tiling.merging import METHODS, Merge
from ...tiling.names import locate
from ..records import ByClass, JsonRecord, class_mean
from ..scored import Scored, class_aps, main_matcher, metric_thresholds
from .calibration import Calibration, calibrate

# The metric by merge method and IoU threshold.
Sweeps = Dict[str, Dict[float, ByClass]]

_SCORES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MERGE_IOUS = (0.1, 0.2, 0.3, 0.5, 0.7)
# A class gets a merge threshold of its own only for a clear gain: smaller ones are mostly chance.
_CLEAR_GAIN = 0.005
# Less than this is printed as no gain.
_LEAST_GAIN = 5e-5


@dataclass(frozen=True)
class Trial:
    """The metric, and the F1 of all kept detections at IoU 0.5, on the held-out scenes."""

    ap: ByClass
    f1: ByClass


@dataclass(frozen=True)
class RejectedMerge:
    """A merge that won on the choosing scenes, and what it changed on the held-out ones."""

    merge: dict[str, Any]
    gain: float


@dataclass(frozen=True)
class Tuning(JsonRecord):
    """`merge` and `score_thr` are options of `evaluate` and of the metric.

    They are chosen on the scenes in `chosen_on`. `trials` scores those in `held_out`: as the run
    was, with `merge`, and with both. `by_score` and `by_merge` are sweeps over all scenes.
    Detections of whole scenes are not merged, so they have no `merge` and no `by_merge`.
    Where the chosen merge gains nothing on the held-out scenes, it is `rejected`, and `merge` is
    the run's own.
    """

    result: Result
    metric: str
    chosen_on: tuple[str, ...]
    held_out: tuple[str, ...]
    by_score: dict[float, ByClass]
    by_merge: Sweeps
    merge: dict[str, Any] | None
    rejected: RejectedMerge | None
    score_thr: dict[str, float]
    trials: dict[str, Trial]
    calibration: Calibration

    def config_lines(self) -> list[str]:
        """Arguments for the `dict(...)` of the metric or the loop."""
        lines = [f'score_thr={self.score_thr!r},']
        if self.merge:
            lines.insert(
                0, 'merge=dict(method={method!r}, iou_thr={iou_thr!r}),'.format(**self.merge)
            )
        return lines

    def flag_lines(self) -> list[str]:
        """The same settings as flags of `dota-map`, quoted for a POSIX shell."""
        lines = [_flags('--score-thr', self.score_thr)]
        if self.merge:
            method, iou_thr = self.merge['method'], self.merge['iou_thr']
            lines.insert(0, f'--merge {method} {_flags("--merge-iou", iou_thr)}')
        return [line for line in lines if line]


def tune(
    labels: Labels,
    detections: Detections,
    protocol: ProtocolLike | None = None,
    *,
    metric: str = 'AP50',
    **scoring_options: Any,
) -> Tuning:
    """Find the merge with the best `metric`, each class's best-F1 score, and a calibration.

    `metric` is 'AP50', 'AP75' or 'AP50_95'. The other arguments are those of `evaluate`.
    """
    return tune_scored(Scored.of(labels, detections, protocol, **scoring_options), metric)


def tune_scored(scored: Scored, metric: str) -> Tuning:
    """Tune a run that is already scored."""
    thresholds, own = metric_thresholds(metric), scored.matcher.aligned
    classes, scores = own.labels.classes, scored.detections.scores
    if not ((scores >= 0) & (scores <= 1)).all():
        raise DotaMapError(
            f'Tuning needs scores from 0 to 1, and these run from {scores.min():g} to '
            f'{scores.max():g}. Save them as probabilities.'
        )
    choosing = _choosing_half(scored.matcher)
    part = partial(_part, scored.device)
    unfiltered = scored.matcher_with(score_thr=None)
    by_score = {s: ByClass.of(classes, class_aps(unfiltered, thresholds, None, s)) for s in _SCORES}

    trials = {'as run': _trial(part(own, ~choosing), metric)}
    by_merge: Sweeps = {}
    merge, rejected, merged = None, None, unfiltered.aligned
    if own.tiles:
        by_merge, merge = _sweep_merges(scored, thresholds, choosing)
        merged = scored.aligned_with(merge=merge, score_thr=None)
        trials['with merge'] = _trial(part(merged, ~choosing, own.protocol.score_thr), metric)
        gain = (trials['with merge'].ap.mean or 0) - (trials['as run'].ap.mean or 0)
        if gain <= _LEAST_GAIN and merge != own.protocol.merge:
            rejected = RejectedMerge(asdict(merge), gain)
            merge, merged = own.protocol.merge, unfiltered.aligned
            trials['with merge'] = trials['as run']
    fitting = part(merged, choosing)
    best = {k: v['best_f1_score_thr'] for k, v in shape_scores(fitting).per_class.items()}
    # Rounding down keeps the detection that gave the best F1.
    score_thr = {k: int(score * 1000) / 1000 for k, score in best.items() if score is not None}
    title = 'with merge and score_thr' if merge else 'with score_thr'
    trials[title] = _trial(part(merged, ~choosing, score_thr), metric)
    names = np.array(own.labels.images, object)
    return Tuning(
        result=scored.result,
        metric=metric,
        chosen_on=locate(names[choosing].tolist()).scenes,
        held_out=locate(names[~choosing].tolist()).scenes,
        by_score=by_score,
        by_merge=by_merge,
        merge=asdict(merge) if merge else None,
        rejected=rejected,
        score_thr=score_thr,
        trials=trials,
        calibration=calibrate(fitting, part(merged, ~choosing)),
    )


def _flags(flag: str, setting: PerClass) -> str:
    by_class = setting if isinstance(setting, Mapping) else {'default': setting}
    values = (str(v) if name == 'default' else f'{name}={v}' for name, v in by_class.items())
    return ' '.join(f'{flag} {shlex.quote(value)}' for value in values)


def _choosing_half(matcher: Matcher) -> np.ndarray:
    """Mask the images of half of the scenes. Dealing by rarest class gives each half its share."""
    labels = matcher.aligned.labels.take(matcher.counted)
    tiles = locate(labels.images)
    scene_ids, count = tiles.scene_ids[labels.image_ids], len(tiles.scenes)
    objects = np.bincount(scene_ids, minlength=count)
    if np.count_nonzero(objects) < 2:
        raise DotaMapError(
            'Tuning chooses on some scenes and measures on others, so it needs at least two '
            'scenes with objects. Run more scenes.'
        )
    rarity = np.bincount(labels.class_ids) * len(labels.classes)
    rarest = np.full(count, np.inf)
    np.minimum.at(rarest, scene_ids, rarity[labels.class_ids] + labels.class_ids)
    choosing = np.zeros(count, bool)
    choosing[np.lexsort((-objects, rarest))[::2]] = True
    return choosing[tiles.scene_ids]


def _part(device: str, aligned: Aligned, images: np.ndarray, score_thr: Any = None) -> Matcher:
    ids = np.flatnonzero(images)
    labels, found = aligned.labels.take_images(ids), aligned.detections.take_images(ids)
    return main_matcher(replace(aligned, labels=labels, detections=found.above(score_thr)), device)


def _trial(matcher: Matcher, metric: str) -> Trial:
    figures = shape_scores(matcher).per_class
    aps, recall, precision = (
        np.array([own[key] for own in figures.values()], np.float64)
        for key in (metric, 'recall', 'precision')
    )
    precision = np.nan_to_num(precision)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return Trial(ByClass.of(list(figures), aps), ByClass.of(list(figures), f1))


def _sweep_merges(
    scored: Scored, thresholds: tuple[float, ...], choosing: np.ndarray
) -> tuple[Sweeps, Merge]:
    """The metric of each merge on all scenes, and the best merge on the `choosing` ones."""
    classes, own = scored.matcher.aligned.labels.classes, scored.result.protocol.merge or Merge()
    ious = sorted({*_MERGE_IOUS, *([] if isinstance(own.iou_thr, Mapping) else [own.iou_thr or 0])})
    sweep: Sweeps = {method: {} for method in METHODS}
    aps = {}
    with progress_bar('Trying merges', len(METHODS) * len(ious)) as advance:
        for method, iou in product(METHODS, ious):
            matcher = scored.matcher_with(merge=Merge(method, iou))
            sweep[method][iou] = ByClass.of(classes, class_aps(matcher, thresholds))
            aps[method, iou] = class_aps(matcher, thresholds, choosing)
            advance(1)

    # Of equal merges, the run's own method wins, and then the lowest threshold.
    method, default = max(aps, key=lambda key: (class_mean(aps[key]), key[0] == own.method))
    gains = np.nan_to_num([aps[method, iou] - aps[method, default] for iou in ious])
    clear = gains.max(axis=0) > _CLEAR_GAIN
    reached = class_mean(aps[method, default] + gains.max(axis=0) * clear)
    if reached <= class_mean(class_aps(scored.matcher, thresholds, choosing)):
        return sweep, own
    by_class = {classes[k]: ious[gains[:, k].argmax()] for k in np.flatnonzero(clear)}
    return sweep, Merge(method, {'default': default, **by_class} if by_class else default)
