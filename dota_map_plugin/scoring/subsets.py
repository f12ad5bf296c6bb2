"""Score some of the scenes, such as a holdout list."""

from __future__ import annotations

from typing import Collection

from ..errors import DotaMapError, listing
from ..formats.scenes.lists import SceneList, read_scene_list
from ..structures import Detections, Labels
from ..structures.columns import Self
from ..tiling.names import scene_of


def listed_scenes(labels: Labels, scenes: SceneList) -> list[str]:
    """The labelled scenes that a file or a list names."""
    return sorted(read_scene_list(scenes, {*labels.images, *map(scene_of, labels.images)}))


def narrowed(
    labels: Labels, detections: Detections, scenes: SceneList | None
) -> tuple[Labels, Detections]:
    """Both sides on the listed scenes. The class lists stay whole, and with them the protocol."""
    if scenes is None:
        return labels, detections
    names = listed_scenes(labels, scenes)
    found = on_scenes(detections, names)
    if found.complete and not found.images:
        raise DotaMapError(
            f'The run is of {listing(detections.images, 3)}, and has none of the listed scenes '
            f'({listing(names, 3)}). Give the list of the split that was run.'
        )
    return on_scenes(labels, names), found


def on_scenes(boxes: Self, scenes: Collection[str]) -> Self:
    """Only the images that are among `scenes`, or are tiles of them."""
    chosen = set(scenes)
    return boxes.take_images(
        [k for k, name in enumerate(boxes.images) if name in chosen or scene_of(name) in chosen]
    )
