"""Check a data set before training: its images, its labels, and how the two meet."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Iterator, NamedTuple

import numpy as np

from ...compute import in_threads
from ...errors import DotaMapError, did_you_mean
from ...files import PathLike, Paths, existing_paths
from ...formats.class_files import ClassSource
from ...formats.context import Context, Fault
from ...formats.images.reading import image_size, read_bands
from ...formats.locating import NothingFound
from ...formats.reading import context_of, read_undeclared_labels
from ...formats.scenes.folders import label_like
from ...formats.scenes.images import find_images, images_for
from ...progress import progress_bar
from ...structures import Labels
from ...structures.classes import class_ids_in
from ...tiling.windows import Tiling
from .class_figures import class_figures
from .findings import ERROR, WARNING, Audit, Finding
from .objects import check_classes, check_objects, check_sizes

_ROWS_A_BAND = 256
_MOST_HINTS = 20


class Checked(NamedTuple):
    """An audit, with the labels that could be read and the images that could be decoded."""

    audit: Audit
    labels: Labels
    images: dict[str, Path]


def check_data(
    data_root: PathLike,
    size: int | None = None,
    stride: int | None = None,
    *,
    ann_dir: Paths | None = None,
    img_dir: Paths | None = None,
    classes: ClassSource | None = None,
    format: str | None = None,
) -> Checked:
    """List every fault in a split's labels and images, and describe its classes.

    `size` and `stride` are the tiles'. `ann_dir` and `img_dir` name what lies elsewhere than in
    the usual folders under `data_root`. The other options are those of `read_labels`.
    """
    (root,), tiling = existing_paths(data_root), Tiling.of(size, stride)
    faults: list[Fault] = []
    context = replace(context_of(classes, img_dir), faults=faults)
    labels = _labels_of(root, ann_dir, format, context)
    declared = context.classes or ()
    others = [
        name for name, k in zip(labels.classes, class_ids_in(declared, labels.classes)) if k < 0
    ]
    labels = labels.with_classes((*declared, *others))
    images = images_for(labels.files, context)
    if not images and (root / 'images').is_dir():
        images = find_images(root / 'images')
    sizes, unreadable = _decode(images)

    # An image's own size, or else the one that its labels state, or else 0.
    stated = {scene: facts[1:] for scene, facts in labels.image_facts.items()}
    sides = [sizes.get(scene) or stated.get(scene, (0, 0)) for scene in labels.images]
    image_sizes = np.array(sides, np.float64).reshape(-1, 2)
    misfits, of_another_size = check_sizes(labels, image_sizes)
    findings = [
        *(Finding.of(fault, 'unreadable label') for fault in faults),
        *unreadable,
        *_unpaired(root, labels, images),
        *check_classes(labels, context.classes),
        *misfits,
        *check_objects(labels, np.where(of_another_size[:, None], 0, image_sizes)),
    ]
    figures = {
        'images': len(images),
        'scenes': len(labels.images),
        'objects': len(labels),
        'tiling': {'size': tiling.size, 'stride': tiling.stride},
        'classes': class_figures(labels, image_sizes, tiling),
    }
    readable = {scene: images[scene] for scene in sizes}
    return Checked(Audit.of(root, findings, figures), labels, readable)


def _labels_of(root: Path, ann_dir: Paths | None, format: str | None, context: Context) -> Labels:
    """Ultralytics keeps all splits under one root, and a test set has no labels."""
    splits = sorted(path for path in root.glob('labels/*') if path.is_dir())
    try:
        return read_undeclared_labels(ann_dir or splits or root, format, context)
    except NothingFound:
        names = [path.name.lower() for path in root.glob('*')]
        if ann_dir or format or 'images' not in names or label_like(root):
            raise
        return Labels.from_arrays([], [], [])


def _decode(images: dict[str, Path]) -> tuple[dict[str, tuple[int, int]], list[Finding]]:
    """Decode every image to its end, since one that is cut off has a sound header."""
    sizes, findings = {}, []

    def decode(scene: str) -> None:
        path = images[scene]
        try:
            width, height = image_size(path)
            bottoms = [*range(_ROWS_A_BAND, height, _ROWS_A_BAND), height]
            for _ in read_bands(path, bottoms, _ROWS_A_BAND):
                pass
            sizes[scene] = width, height
        except DotaMapError as error:
            message = str(error).replace(f'{path}: ', '', 1)
            findings.append(Finding(ERROR, 'unreadable image', str(path), 0, message))
        advance(1)

    with progress_bar('Reading images', len(images)) as advance:
        in_threads(decode, images)
    return dict(sorted(sizes.items())), findings


def _unpaired(root: Path, labels: Labels, images: dict[str, Path]) -> Iterator[Finding]:
    if not images:
        message = 'there are no images, so only the labels are checked. Name them with --images.'
        yield Finding(WARNING, 'no images', str(root), 0, message)
        return
    if not labels.images:
        message = 'there are no labels, so only the images are checked. Name any with --labels.'
        yield Finding(WARNING, 'no labels', str(root), 0, message)
        return
    files = dict(zip(labels.images, labels.files))
    lone_images = [scene for scene in images if not files.get(scene)]
    for scene in lone_images:
        # YOLO's reader lists an image without a label file, as a background.
        severity, message = (
            (WARNING, 'it has no label file, so it counts as a scene without objects.')
            if scene in files
            else (ERROR, 'it has no labels. A scene without objects needs an empty label file.')
        )
        yield Finding(severity, 'image without labels', str(images[scene]), 0, message)
    for count, scene in enumerate(scene for scene in files if scene not in images):
        hint = did_you_mean(scene, lone_images) if count < _MOST_HINTS else ''
        message = f'there is no image of {scene}.{hint} Add the image, or remove its labels.'
        yield Finding(ERROR, 'labels without image', files[scene], 0, message)
