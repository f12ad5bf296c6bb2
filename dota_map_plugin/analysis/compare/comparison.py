"""`compare`: is one run's gain over another real?"""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence, Union

import numpy as np

from ...errors import DotaMapError, listing
from ...files import PathLike
from ...formats.reading import read_detections
from ...scoring.evaluation import protocol_for
from ...scoring.matching import build_matchers
from ...scoring.protocols import Protocol, ProtocolLike
from ...structures import Detections, Labels
from ...structures.classes import class_ids_in, ordered_classes
from ...tiling.names import scene_of
from ..records import ByClass, JsonRecord, class_mean, known
from ..scored import Scored, metric_thresholds
from .bootstrap import interval, object_counts, resampled_aps, scene_weights
from .circumstances import circumstances, differences, other_labels, saved_result

RESAMPLES, _MOST_RESAMPLES = 1000, 100_000


class SavedRun(NamedTuple):
    """Detections that are already read, and where from."""

    detections: Detections
    path: Path


Run = Union[Detections, SavedRun, PathLike]


@dataclass(frozen=True)
class Gain:
    """A difference in AP, with its 95% interval. Under five scenes, it has none."""

    value: float | None
    low: float | None
    high: float | None

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return (self.low or 0) > 0 or (self.high or 0) < 0


@dataclass(frozen=True)
class Gains:
    """One run's gain over the first run: in the mean, and in each class."""

    mean: Gain
    per_class: dict[str, Gain]


@dataclass(frozen=True)
class Comparison(JsonRecord):
    """Each run's `aps` on the scenes that all share, and each later run's `gains` over the first.

    `differences[circumstance][run]` tells how the runs differ apart from their models.
    """

    differences: dict[str, dict[str, str]]
    protocol: Protocol
    shape: str
    metric: str
    scenes: int
    resamples: int
    aps: dict[str, ByClass]
    gains: dict[str, Gains]
    notes: tuple[str, ...]


def compare(
    labels: Labels,
    runs: Sequence[Run] | Mapping[str, Run],
    protocol: ProtocolLike | None = None,
    *,
    metric: str = 'AP50',
    resamples: int = RESAMPLES,
    seed: int = 0,
    **scoring_options: Any,
) -> Comparison:
    """Score all runs by the first one's rules, and resample the scenes for an interval.

    Args:
        runs: Detections or the paths of saved runs, in a list or by name. The first is the base.
        metric: 'AP50', 'AP75' or 'AP50_95'.
        scoring_options: Those of `evaluate`. Without them, each run keeps its own merge.
    """
    thresholds, named = metric_thresholds(metric), _named(runs)
    if not isinstance(resamples, Integral) or not 100 <= resamples <= _MOST_RESAMPLES:
        raise DotaMapError(f'resamples must be from 100 to {_MOST_RESAMPLES:,}, not {resamples!r}.')
    scored, histories = {}, {}
    for name, run in named.items():
        found, path = _opened(run, labels)
        asked = protocol_for(labels, found, protocol=protocol, **scoring_options)
        base = next((first.result.protocol for first in scored.values()), asked)
        shared = replace(base, merge=asked.merge or base.merge, score_thr=asked.score_thr)
        scored[name] = Scored.of(labels, found, shared, **scoring_options)
        past = saved_result(path) if path else None
        histories[name] = asked, past, other_labels(labels, found, past)

    oriented = all(run.detections.oriented for run in scored.values())
    matchers = [
        run.matcher if oriented else build_matchers(run.matcher.aligned, run.device)['hbb']
        for run in scored.values()
    ]
    scenes = sorted(
        set.intersection(*({*map(scene_of, m.aligned.labels.images)} for m in matchers))
    )
    facts = {
        name: circumstances(run, *histories[name], set(scenes)) for name, run in scored.items()
    }
    holders = object_counts(matchers[0], scenes) > 0
    if not holders.any():
        raise DotaMapError(
            f'The runs ({listing(named)}) share no scene with objects. Test them on one split.'
        )
    orders = [m.aligned.labels.classes for m in matchers]
    classes = ordered_classes((name for order in orders for name in order), orders)

    def by_name(values: np.ndarray, own: tuple[str, ...]) -> np.ndarray:
        return np.column_stack([values, np.full(len(values), np.nan)])[
            :, class_ids_in(own, classes)
        ]

    weights = scene_weights(len(scenes), resamples, seed)
    aps = {
        name: by_name(resampled_aps(m, thresholds, scenes, weights), m.aligned.labels.classes)
        for name, m in zip(named, matchers)
    }
    holders = by_name(holders, matchers[0].aligned.labels.classes) == 1
    (_, first), *later = aps.items()
    return Comparison(
        differences=differences(facts),
        protocol=matchers[0].aligned.protocol,
        shape='obb' if oriented else 'hbb',
        metric=metric,
        scenes=len(scenes),
        resamples=int(resamples),
        aps={name: ByClass.of(classes, values[0]) for name, values in aps.items()},
        gains={name: _gains(values - first, classes, holders) for name, values in later},
        notes=tuple(f'{name}: {note}' for name, run in scored.items() for note in run.result.notes),
    )


def _gains(changes: np.ndarray, classes: tuple[str, ...], holders: np.ndarray) -> Gains:
    """`holders` masks the scenes with objects of each class."""

    def gain(values: np.ndarray, scenes: np.ndarray) -> Gain:
        return Gain(known(values[0]), *interval(values[1:], int(scenes.sum())))

    mean = gain(class_mean(changes), holders.max(axis=1))
    return Gains(mean, dict(zip(classes, map(gain, changes.T, holders.T))))


def _named(runs: Sequence[Run] | Mapping[str, Run]) -> dict[str, Run]:
    """Runs without names go by the parts of their paths that tell them apart, or by number."""
    if not isinstance(runs, (list, tuple, Mapping)) or len(runs) < 2:
        raise DotaMapError('Give two or more runs to compare, in a list or in a dict by name.')
    if isinstance(runs, Mapping):
        return {str(name): run for name, run in runs.items()}
    paths = [_path_of(run) for run in runs]
    parts = [Path(os.path.abspath(path)).parts if path else () for path in paths]
    common = set.intersection(*map(set, parts))
    names = ['/'.join(part for part in own if part not in common) for own in parts]
    if not all(names) or len(set(names)) < len(names):
        names = [f'run {number}' for number in range(1, len(runs) + 1)]
    return dict(zip(names, runs))


def _path_of(run: Run) -> Path | None:
    if isinstance(run, (str, os.PathLike)):
        return Path(run).expanduser()
    return run.path if isinstance(run, SavedRun) else None


def _opened(run: Run, labels: Labels) -> tuple[Detections, Path | None]:
    if isinstance(run, (str, os.PathLike)):
        return read_detections(run, labels=labels), _path_of(run)
    return run if isinstance(run, SavedRun) else (run, None)
