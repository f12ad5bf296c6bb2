"""Bring labels and detections onto the same scenes, classes and shapes, or say why they differ."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Sequence

import numpy as np

from ..errors import DotaMapError, listing
from ..geometry.boxes import to_quads, to_rotated, untangle
from ..structures import Detections, Labels
from ..structures.classes import class_ids_in, dota_version, misspelt_class, ordered_classes
from ..tiling.merging import merge_tiles
from ..tiling.names import is_tile, scene_of
from .mismatches import uncovered_scenes, upright_labels
from .protocols import Protocol


@dataclass(frozen=True)
class Aligned:
    """Labels and whole-scene detections with equal `images` and `classes`, as `protocol` sees them.

    `tiles` is how many tiles were merged, and `notes` is what a reader of the score should know.
    `uncovered` counts the scenes with objects that result files leave out, if those are many.
    """

    labels: Labels
    detections: Detections
    protocol: Protocol
    tiles: int
    notes: tuple[str, ...]
    uncovered: int = 0


def align(labels: Labels, detections: Detections, protocol: Protocol) -> Aligned:
    """Merge tiles, drop what the protocol leaves out, and meet scenes and classes by name."""
    protocol.check_classes(detections.classes, labels.classes)
    # A result file without rows tells no more than a missing one.
    detected = detections.classes if detections.complete else _with_rows(detections)
    lacking = _without(_with_rows(labels), [*detected, *protocol.ignore_classes])
    if lacking and not detections.complete:
        _check_spelling(_without(detected, labels.classes + protocol.ignore_classes), lacking)
    classes = shared_classes(labels, detections.classes, detections.complete, protocol)
    notes = []
    if lacking:
        notes.append(
            f'No results for {listing(lacking)}: their AP is 0. To leave them out, set '
            f'{_ignoring(lacking)}.'
        )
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

    if dropped := detections.run.get('dropped_boxes'):
        notes.append(f'{dropped} predictions hold a NaN or an infinity, and are left out.')
    if seen := detections.run.get('trained_scenes'):
        notes.append(
            f'Going by the names of all that was run, the experiment also trains on {seen} of '
            'these scenes. Expect a lower score on unseen ones.'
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
    uncovered = 0
    if not detections.complete:
        uncovered, said = uncovered_scenes(labels, image_ids[detections.image_ids])
        notes += said
    notes += upright_labels(labels, detections)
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
        uncovered,
    )


def shared_classes(
    labels: Labels, declared: tuple[str, ...], from_model: bool, protocol: Protocol
) -> tuple[str, ...]:
    """The classes to score."""
    labelled = _with_rows(labels)
    lacking = _without(labelled, declared + protocol.ignore_classes)
    if declared and labelled and len(lacking) == len(labelled):
        raise DotaMapError(
            f'The labels ({listing(labelled)}) and the detections ({listing(declared)}) share no '
            'class. Classes meet by name: rename one side.'
        )
    # A model of an earlier DOTA version may be scored on a later one. Other gaps are mistakes.
    later = [name for name in lacking if dota_version([name]) in ('dota-v1.5', 'dota-v2.0')]
    if from_model and lacking != later:
        unknown = labels.with_classes(tuple(_without(lacking, later)))
        unknown.declare(declared, f'Leave such classes out with {_ignoring(lacking)}')
    classes = _without([*declared, *lacking], protocol.ignore_classes)
    return tuple(classes) if from_model else ordered_classes(classes, [declared, labels.classes])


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
            'those of every split that was run (a list as ann_dir, or --labels for each further '
            'one), or score only some with --scenes. A scene without objects needs an empty file.'
        )
    raise DotaMapError(f'{labels.source} has no label file for {listing(missing)}. {cause}')


def _check_spelling(unlabelled: Sequence[str], lacking: Sequence[str]) -> None:
    for name in unlabelled:
        if meant := misspelt_class(name, lacking):
            raise DotaMapError(
                f"There are results for '{name}', which no label has, and none for '{meant}'. Did "
                f"you mean '{meant}'? Rename the result file, or the class. If they are two "
                f'classes, set {_ignoring([name])}.'
            )


def _ignoring(names: list[str]) -> str:
    return f'ignore_classes={names!r} (--ignore-class on the command line)'


def _with_rows(boxes: Labels | Detections) -> list[str]:
    return [boxes.classes[k] for k in np.flatnonzero(np.bincount(boxes.class_ids))]


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    return [name for name, place in zip(names, class_ids_in(others, names)) if place < 0]
