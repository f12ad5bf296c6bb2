"""Bring labels and detections onto the same scenes, classes and shapes, or say why they differ."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Sequence

import numpy as np

from ..errors import DotaMapError, listing
from ..geometry.boxes import to_quads, to_rotated, untangle
from ..structures import Detections, Labels
from ..structures.classes import class_ids_in, dota_version, found_classes
from ..tiling.merging import merge_tiles
from ..tiling.names import is_tile, scene_of
from .protocols import Protocol


@dataclass(frozen=True)
class Aligned:
    """Labels and whole-scene detections with equal `images` and `classes`, as `protocol` sees them.

    `tiles` is how many tiles were merged, and `notes` is what a reader of the score should know.
    """

    labels: Labels
    detections: Detections
    protocol: Protocol
    tiles: int
    notes: tuple[str, ...]


def align(labels: Labels, detections: Detections, protocol: Protocol) -> Aligned:
    """Merge tiles, drop what the protocol leaves out, and meet scenes and classes by name."""
    protocol.check_classes(detections.classes, labels.classes)
    classes, notes = shared_classes(labels, detections.classes, detections.complete, protocol)
    places = {name: place for place, name in enumerate(labels.images)}
    tiles = 0
    if protocol.merge is not None:
        merge = protocol.merge.spelled_out(detections.oriented)
        protocol = replace(protocol, merge=merge)
        # Tiles that have labels of their own are scored as they come.
        if any(is_tile(name) and name not in places for name in detections.images):
            check_scenes(labels, sorted(set(map(scene_of, detections.images))))
            tiles = len(detections.images)
            detections = merge_tiles(detections, merge)
    check_scenes(labels, detections.images)
    if any(map(is_tile, detections.images)):
        notes.append("Tiles are scored one by one, so this is not the benchmark's number.")

    if seen := detections.run.get('trained_scenes'):
        notes.append(
            f'Going by their names, the experiment also trains on {seen} of these scenes. '
            'Expect a lower score on unseen ones.'
        )

    scenes = sorted(set(detections.images if detections.complete else labels.images))
    labels = labels.take_images([places[name] for name in scenes]).with_classes(classes)
    if not len(labels):
        raise DotaMapError(
            f'There is no labelled object in the {len(scenes):,} scenes of {labels.source}, so '
            'there is nothing to score. A test set can still be exported: set format_only=True, '
            'or run `dota-map submit`.'
        )
    places = {name: place for place, name in enumerate(scenes)}
    image_ids = np.array([places[name] for name in detections.images], np.int32)
    detections = detections.above(protocol.score_thr).with_classes(classes)
    detections = replace(
        detections, image_ids=image_ids[detections.image_ids], images=labels.images, views=()
    )
    if protocol.shape == 'min-area-rect':
        labels = replace(labels, quads=to_quads(to_rotated(labels.quads)))
        detections = replace(detections, quads=to_quads(to_rotated(detections.quads)))
    return Aligned(
        replace(labels, quads=untangle(labels.quads)),
        replace(detections, quads=untangle(detections.quads)),
        protocol,
        tiles,
        tuple(notes),
    )


def shared_classes(
    labels: Labels, declared: tuple[str, ...], from_model: bool, protocol: Protocol
) -> tuple[tuple[str, ...], list[str]]:
    """The classes to score, and notes on those that the detections lack."""
    labelled = [labels.classes[i] for i in np.flatnonzero(np.bincount(labels.class_ids))]
    lacking = _without(labelled, declared + protocol.ignore_classes)
    remedy = f'ignore_classes={lacking!r} (--ignore-class on the command line)'
    if declared and labelled and len(lacking) == len(labelled):
        raise DotaMapError(
            f'The labels ({listing(labelled)}) and the detections ({listing(declared)}) share no '
            'class. Classes meet by name: rename one side.'
        )
    # A model of an earlier DOTA version may be scored on a later one. Other gaps are mistakes.
    later = [name for name in lacking if dota_version([name]) in ('dota-v1.5', 'dota-v2.0')]
    if from_model and lacking != later:
        unknown = labels.with_classes(tuple(_without(lacking, later)))
        unknown.declare(declared, f'Leave such classes out with {remedy}')
    classes = _without([*declared, *lacking], protocol.ignore_classes)
    notes = [f'No results for {listing(lacking)}: their AP is 0. To leave them out, set {remedy}.']
    ordered = tuple(classes) if from_model else found_classes(classes)
    return ordered, notes if lacking else []


def check_scenes(labels: Labels, names: Sequence[str]) -> None:
    """Refuse detections on scenes that have no label file, with the likely cause."""
    known = set(labels.images)
    missing = [name for name in names if name not in known]
    if not missing:
        return
    first = missing[0]
    alike = next((name for name in labels.images if name.casefold() == first.casefold()), None)
    if any(is_tile(name) and scene_of(name) == first for name in labels.images):
        cause = "Those are labels of tiles. Give the scenes' own labelTxt folder instead."
    elif is_tile(first) and scene_of(first) in known:
        cause = (
            "Nothing is merged under these settings (protocol 'mmrotate' or merge 'none'), so "
            "tile detections need the tiles' labels, in annfiles/."
        )
    elif alike:
        cause = f"The labels spell it '{alike}'. Make the letter case agree."
    else:
        cause = (
            f'The labels are of {listing(labels.images, 3)}. They may be of another split: give '
            'the folder of every split that was run, and an empty file for a scene without objects.'
        )
    raise DotaMapError(f'{labels.source} has no label file for {listing(missing)}. {cause}')


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    return [name for name, place in zip(names, class_ids_in(others, names)) if place < 0]
