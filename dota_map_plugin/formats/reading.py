"""Read labels and detections in any format."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import DotaMapError, listing
from ..files import Paths, existing_paths
from ..structures import Detections, Labels
from ..structures.classes import class_ids_in, unknown_class
from .class_files import ClassSource, read_classes
from .context import CLASSES_OPTION, Context, note
from .locating import DETECTIONS, LABELS, WrongKind, find_files

if TYPE_CHECKING:
    from .scenes.folders import SceneFolders


def read_labels(
    paths: Paths,
    classes: ClassSource | None = None,
    format: str | None = None,
    img_dir: Paths | None = None,
) -> Labels:
    """Read the labels in one or several folders, zips or files.

    - `classes` is a DOTA version such as 'dota-v1.5', names, or a data.yaml or classes.txt. Any
      other class is then an error. For YOLO-OBB it is the order of the ids, and a DOTA version
      stands for Ultralytics' order.
    - `format` is 'dota', 'yolo', 'coco', 'voc' or 'hrsc'. It is recognised where that is certain.
    - `img_dir` holds the images of YOLO-OBB labels, if they are not in `images/` beside them.
    """
    context = context_of(classes, img_dir)
    try:
        labels = read_undeclared_labels(paths, format, context)
    except WrongKind as error:
        raise WrongKind(f'{error} Where both are given, the labels come first.') from None
    return labels.declare(context.classes) if context.classes else labels


def read_scene_labels(
    folders: SceneFolders, classes: ClassSource | None, format: str | None
) -> Labels:
    """The labels of exactly the scenes in `folders`."""
    labels = read_labels(folders.label_paths, classes, format, folders.image_folders)
    places = {scene: place for place, scene in enumerate(labels.images)}
    missing = [scene for scene in folders.images if scene not in places]
    if missing:
        raise DotaMapError(
            f'{labels.source} has no label file for {listing(missing)}. The labels may be of '
            'another split. A scene without objects needs an empty file.'
        )
    if not folders.listed and (lone := [s for s in labels.images if s not in folders.images]):
        note(f'left out the labels of {listing(lone)}, of which there is no image.')
    return labels.take_images([places[scene] for scene in folders.images])


def read_detections(
    paths: Paths,
    classes: ClassSource | None = None,
    format: str | None = None,
    img_dir: Paths | None = None,
    labels: Labels | None = None,
) -> Detections:
    """Read a `detections.npz`, result files in a folder or a zip, or COCO results.

    - `classes` and `img_dir` are as for `read_labels`. A saved run keeps its own classes.
    - `format` is 'npz', 'task1', 'task2', 'r2cnn', 'yolo' or 'coco'.
    - `labels` give COCO results the names behind their ids, and YOLO-OBB its image sizes.
    """
    context = replace(context_of(classes, img_dir), labels=labels)
    sources = existing_paths(paths)
    chosen, files = find_files(sources, DETECTIONS, format)
    found: Detections = chosen.read(files, context)
    if found.complete or not context.classes:
        return found
    return declare_detections(found, context.classes, str(sources[0]))


def context_of(classes: ClassSource | None, img_dir: Paths | None) -> Context:
    """The options of a reader, as users give them."""
    names, version = (None, None) if classes is None else read_classes(classes)
    return Context(names, version, img_dir)


def read_undeclared_labels(paths: Paths, format: str | None, context: Context) -> Labels:
    """Labels with the classes that their files name, whether or not those are declared."""
    sources = existing_paths(paths)
    chosen, files = find_files(sources, LABELS, format)
    # Splits are known by their names, so those with other names must not go unmentioned.
    folders = sorted({file.parent for file in files if isinstance(file, Path)})
    if len(folders) > len(sources):
        note(f'the labels in {listing(folders)} are read as one split.')
    context = replace(context, sources=tuple(sources))
    return replace(chosen.read(files, context), source=', '.join(map(str, sources)))


def declare_detections(found: Detections, classes: tuple[str, ...], source: str) -> Detections:
    """Number the rows by a declared class list, which must hold every detected class."""
    unknown = class_ids_in(classes, found.classes)[found.class_ids] < 0
    if unknown.any():
        cause = unknown_class(found.classes[found.class_ids[unknown.argmax()]], classes)
        raise DotaMapError(f'{source}: {cause} Add it to {CLASSES_OPTION}.')
    return found.with_classes(classes)
