"""Check a data set before training: its images, its labels, and how the two meet."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Iterator, NamedTuple

import numpy as np

from ...compute import in_threads
from ...errors import DotaMapError, did_you_mean
from ...files import PathLike, Paths, existing_paths
from ...formats.class_files import ClassSource, read_classes
from ...formats.context import Context, Fault
from ...formats.images.reading import image_size, read_bands
from ...formats.locating import LABELS, YAML_SUFFIXES, NothingFound, WrongKind, find_files
from ...formats.reading import context_of, read_undeclared_labels
from ...formats.scenes.folders import label_like
from ...formats.scenes.images import find_images, images_for
from ...formats.scenes.places import IMAGE_PLACES, child, paired_labels, usual_image_folder
from ...formats.scenes.splits import splits_of
from ...formats.text.utf8 import read_lines
from ...progress import progress_bar
from ...structures import Labels
from ...structures.classes import class_ids_in
from ...tiling.windows import Tiling
from .class_figures import class_figures
from .findings import ERROR, WARNING, Audit, Finding
from .objects import check_classes, check_objects, check_sizes
from .splits import CheckedSplit, joined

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
    """List every fault in the labels and images of a split, and describe its classes.

    A data set's root or `data.yaml` stands for all of its splits, each checked by itself.
    `size` and `stride` are the tiles'. `ann_dir` and `img_dir` name what lies elsewhere than in
    the usual folders under `data_root`. The other options are those of `read_labels`.
    """
    (root,), tiling = existing_paths(data_root), Tiling.of(size, stride)
    if root.suffix.lower() in YAML_SUFFIXES and root.is_file():
        read_classes(root)  # It words what is wrong with the file.
        root, classes = _root_of(root), classes or root
    context = context_of(classes, img_dir)
    paths = {} if ann_dir or img_dir else splits_of(root)
    format = format or _format_of(list(paths.values()))
    splits = {name: _check_split(path, None, format, context) for name, path in paths.items()}
    whole = joined(splits) if splits else _check_split(root, ann_dir, format, context)
    figures = {
        'images': whole.image_count,
        'scenes': len(whole.labels.images),
        'objects': len(whole.labels),
        'splits': list(splits),
        'tiling': {'size': tiling.size, 'stride': tiling.stride},
        'classes': class_figures(whole.labels, whole.sizes, tiling),
    }
    return Checked(Audit.of(root, whole.findings, figures), whole.labels, whole.images)


def _format_of(splits: list[Path]) -> str | None:
    """The format that the labelled splits share, since a split of empty files shows none."""
    labelled = []
    for path in splits:
        with suppress(DotaMapError):
            find_files([path], LABELS, None)
            labelled.append(path)
    with suppress(DotaMapError):
        return find_files(labelled, LABELS, None)[0].name if labelled else None
    return None


def _root_of(data_yaml: Path) -> Path:
    """The folder that its `path` names, where that is on this machine, or else its own."""
    import yaml

    content = yaml.load(read_lines(data_yaml).decode(), yaml.BaseLoader)
    named = data_yaml.parent / Path(str(content.get('path', ''))).expanduser()
    return named if named.is_dir() else data_yaml.parent


def _check_split(
    root: Path, ann_dir: Paths | None, format: str | None, context: Context
) -> CheckedSplit:
    faults: list[Fault] = []
    context = replace(context, faults=faults)
    labels = _labels_of(root, ann_dir, format, context)
    declared = context.classes or ()
    others = [
        name for name, k in zip(labels.classes, class_ids_in(declared, labels.classes)) if k < 0
    ]
    labels = labels.with_classes((*declared, *others))
    own = None if context.img_dir else usual_image_folder(root)
    images = {} if own is None or ann_dir else find_images(own)
    images = images or images_for(labels.files, context) or (find_images(own) if own else {})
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
    readable = {scene: images[scene] for scene in sizes}
    return CheckedSplit(labels, image_sizes, readable, len(images), findings)


def _labels_of(root: Path, ann_dir: Paths | None, format: str | None, context: Context) -> Labels:
    """`root` may be a folder of images too. A test set has no labels."""
    try:
        return read_undeclared_labels(ann_dir or paired_labels(root) or root, format, context)
    except WrongKind as error:
        raise WrongKind(f'{error} A submission is checked as a zip.') from None
    except NothingFound:
        has_images = child(root, *IMAGE_PLACES) or usual_image_folder(root) == root
        if ann_dir or not has_images or label_like(root):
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
