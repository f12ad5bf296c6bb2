"""What a writer of labels hands back."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple, Sequence

from ...structures import Labels
from ...structures.labels import ImageFacts
from ..scenes.names import scene_name


class Output(NamedTuple):
    """The content of each file, and a sentence for each thing that the format cannot hold."""

    files: dict[Path, bytes]
    losses: list[str]


def scene_texts(
    labels: Labels, lines: Sequence[bytes], out: Path, suffix: str
) -> dict[Path, bytes]:
    """One file for each scene, with the line of each of its rows. Empty scenes get one too."""
    return {
        out / f'{scene}{suffix}': b''.join([lines[row] + b'\n' for row in rows.tolist()])
        for scene, rows in zip(labels.images, labels.rows_by_image())
    }


def image_file_name(labels: Labels, scene: str) -> str:
    """The name of a scene's image: as it is known, or else as DOTA would have it."""
    known = labels.image_facts.get(scene, ImageFacts()).file_name
    name = known if scene_name(known) == scene != known else f'{scene}.png'
    return name.encode(errors='replace').decode()


def unknown_sizes(labels: Labels) -> list[str]:
    """The loss, if any, in a format that states each image's size."""
    count = sum(not labels.image_facts.get(scene, ImageFacts()).width for scene in labels.images)
    loss = f'{count:,} images were not found: they are written as .png of size 0. Give --images.'
    return [loss] if count else []
