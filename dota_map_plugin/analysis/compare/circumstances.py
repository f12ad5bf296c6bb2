"""How runs differ apart from their models. Each such difference alone moves mAP."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, Mapping, NamedTuple

from ...errors import DotaMapError, listing
from ...formats.text.utf8 import read_utf8
from ...scoring.protocols import PROTOCOLS, Protocol, find_protocol
from ...scoring.subsets import on_scenes
from ...structures import Detections, Labels
from ...tiling.names import is_tile, locate, scene_of
from ..scored import Scored


class Past(NamedTuple):
    """What a run was scored by when it was saved."""

    protocol: Protocol
    label_source: str
    label_fingerprint: str


def saved_result(path: Path) -> Past | None:
    """From the `result.json` beside a run's detections, if there is one."""
    file = (path if path.is_dir() else path.parent) / 'result.json'
    if not file.is_file():
        return None
    protocol = find_protocol(file)
    try:
        labels = json.loads(read_utf8(file))['labels']
        return Past(protocol, str(labels['source']), str(labels['fingerprint']))
    except (KeyError, TypeError) as error:
        raise DotaMapError(
            f'{file} does not name its labels. Copy it again from the run.'
        ) from error


def other_labels(labels: Labels, detections: Detections, past: Past | None) -> str | None:
    """The labels that a whole run was scored on when it was saved, unless they are these."""
    if past and detections.complete:
        is_merged = not set(detections.images) <= set(labels.images)
        labels = on_scenes(labels, [*map(scene_of if is_merged else str, detections.images)])
    if past is None or past.label_fingerprint == labels.fingerprint():
        return None
    return f'{past.label_source} (fingerprint {past.label_fingerprint[:8]})'


def circumstances(
    scored: Scored, protocol: Protocol, past: Past | None, labels: str | None, shared: set[str]
) -> dict[str, str]:
    """Describe each circumstance of a run that was meant for `protocol`, and scored on `labels`.

    Tiling is told on the `shared` scenes. Runs that agree in one get equal words for it.
    """
    result, detections = scored.result, scored.detections
    if not labels or (past and past.label_fingerprint == result.label_fingerprint):
        labels = 'those given'
    uncovered = result.scenes.uncovered
    merge = result.protocol.merge if result.scenes.merged_tiles else None
    views = sorted({view or 'plain' for view in detections.views})
    return {
        'labels': labels,
        'protocol': _protocol(past.protocol if past else protocol),
        'scenes': _scenes(scored.matcher.aligned.labels.images),
        'coverage': f'no detection in {uncovered:,} scenes with objects' if uncovered else 'full',
        'tiling': _tiling(detections, shared),
        'TTA': 'none' if views in ([], ['plain']) else '; '.join(views),
        'merge': f'{merge.method} at IoU {merge.iou_thr}' if merge else 'none here',
        'score threshold': str(result.protocol.score_thr or 'none'),
        'boxes': 'oriented' if detections.oriented else 'horizontal',
    }


def differences(runs: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """Each circumstance in which the runs differ from each other, or from the labels given."""
    aspects = {key: {name: run[key] for name, run in runs.items()} for key in [*runs.values()][0]}
    usual = {'labels': {'those given'}}
    return {k: v for k, v in aspects.items() if len({*v.values(), *usual.get(k, ())}) > 1}


def _protocol(protocol: Protocol) -> str:
    record, usual = protocol.to_dict(), PROTOCOLS.get(protocol.name, Protocol('')).to_dict()
    told_elsewhere = ('name', 'merge', 'score_thr', 'iou_thrs')
    changes = [f'{k}={v}' for k, v in record.items() if v != usual[k] and k not in told_elsewhere]
    return ', '.join([protocol.name, *changes])


def _tiling(detections: Detections, scenes: set[str]) -> str:
    """Tiles on disk and tiles cut on the fly are told alike: by their names."""
    plain = detections.plain_view()
    names = sorted(
        {n for n in (detections if plain is None else plain).images if scene_of(n) in scenes}
    )
    if not any(map(is_tile, names)):
        return 'whole scenes, or merged before saving'
    tiles = locate(names)
    kinds = sorted({(size, rate) for size, rate in zip(tiles.sizes, tiles.rates)})
    sizes = listing(f'size {size:g}' if size else f'rate {rate:g}' for size, rate in kinds)
    # A row's second window lies one stride in, unless the scene's edge moved it back.
    second: dict[Any, float] = {}
    for scene, size, offsets in zip(tiles.scene_ids, tiles.sizes, tiles.offsets.tolist()):
        for axis, offset in enumerate(offsets):
            if offset and size == kinds[0][0]:
                second[scene, axis] = min(offset, second.get((scene, axis), offset))
    return f'{sizes}, up to {max(second.values()):g} px apart' if second else sizes


def _scenes(names: tuple[str, ...]) -> str:
    digest = hashlib.blake2b(ascii(names).encode(), digest_size=4).hexdigest()
    return f'{len(names):,} scenes (set {digest})'
