"""YOLO-OBB: one `<scene>.txt` for each scene, with class ids and corners from 0 to 1."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from ...errors import DotaMapError, listing
from ...files import files_in
from ...structures import Detections, Labels
from ...structures.classes import ALL_DOTA_CLASSES, class_ids_in
from ...structures.labels import ImageFacts
from ..archives import File, Member
from ..context import CLASSES_OPTION, IMAGES_OPTION, Context, Fault, note
from ..scenes.files import first_row, read_scene_rows
from ..scenes.images import images_beside, measure, usual_image_folder
from ..text.rows import Layout, Rows, number_lines
from ..text.spelling import count_numbers, is_number
from .output import Output, scene_texts

_LABELS = Layout(9, text_first=False, form='class_id x1 y1 x2 y2 x3 y3 x4 y4')
_RESULTS = Layout(10, text_first=False, form=f'{_LABELS.form} score')
# As in Ultralytics' DOTAv1.yaml. Later versions add their classes at the end, as MMRotate's do.
_ULTRALYTICS_ORDER = (
    'plane', 'ship', 'storage-tank', 'baseball-diamond', 'tennis-court', 'basketball-court',
    'ground-track-field', 'harbor', 'bridge', 'large-vehicle', 'small-vehicle', 'helicopter',
    'roundabout', 'soccer-ball-field', 'swimming-pool', *ALL_DOTA_CLASSES[15:],
)  # fmt: skip
# An object may reach out of its image, but a corner further out than this is in pixels.
_FARTHEST = 3
_DECIMALS = 10
_CLASS_FILES = ('data.yaml', 'dataset.yaml', 'classes.txt')


def recognise(files: Sequence[File]) -> bool:
    """Whether the first row is a class id and then small numbers only."""
    found = first_row(files)
    fields = found.fields if found else []
    far = any(is_number(field) and abs(float(field)) > _FARTHEST for field in fields[1:9])
    return count_numbers(fields) == len(fields) > 0 and not far


def class_order(context: Context) -> tuple[str, ...] | None:
    """The class of each id. A DOTA version stands for Ultralytics' order, not MMRotate's."""
    if not (context.version and context.classes):
        return context.classes
    note(
        f"the class ids of {context.version} are taken in Ultralytics' order (0 plane, 1 ship, "
        '2 storage-tank, ...). For another order, give a list or a data.yaml.'
    )
    return _ULTRALYTICS_ORDER[: len(context.classes)]


def read_yolo_labels(files: Sequence[File], context: Context) -> Labels:
    """Read label files. As in Ultralytics, an image without one is a scene without objects."""
    rows, scenes, classes = _read(files, _LABELS, context)
    images = images_beside(files, context)
    label_files = {**_backgrounds(files), **dict(zip(scenes, map(str, rows.files)))}
    listed = tuple(sorted(label_files))
    facts = measure(listed, images, context)
    rows, quads = _in_pixels(rows, scenes, facts, context)
    places = {scene: place for place, scene in enumerate(listed)}
    return Labels(
        quads=quads,
        class_ids=rows.numbers[:, 0].astype(np.int32),
        image_ids=np.array([places[scene] for scene in scenes], np.int32)[rows.file_ids],
        classes=classes,
        images=listed,
        difficult=np.zeros(len(quads), np.uint8),
        lines=rows.lines,
        files=tuple(label_files[scene] for scene in listed),
        image_facts=facts,
    )


def read_yolo_detections(files: Sequence[File], context: Context) -> Detections:
    """Read what Ultralytics writes with `save_txt=True, save_conf=True`."""
    rows, scenes, classes = _read(files, _RESULTS, context)
    labels = context.labels
    facts = (
        {k: own for k, own in labels.image_facts.items() if own.width} if labels is not None else {}
    )
    unknown = [scene for scene in scenes if scene not in facts]
    if unknown:
        images = images_beside([*files, *(labels.files if labels is not None else ())], context)
        facts.update(measure(unknown, images, context))
    rows, quads = _in_pixels(rows, scenes, facts, context)
    class_ids, scores = rows.numbers[:, 0].astype(np.int32), rows.numbers[:, 9].copy()
    return Detections(quads, class_ids, rows.file_ids, classes, scenes, scores)


def write_yolo_labels(labels: Labels, out: Path, shape: str, context: Context) -> Output:
    """One file for each scene, and a `data.yaml` with the class names."""
    import yaml

    order = class_order(context) or labels.classes
    sizes = _sizes(labels.images, labels.image_facts)[labels.image_ids]
    if not sizes.all():
        scenes = [labels.images[i] for i in np.unique(labels.image_ids[sizes[:, 0] == 0])]
        raise DotaMapError(
            f"YOLO-OBB holds corners as shares of the image's size, and there is no image of "
            f'{listing(scenes, 3)}. Name their folder with --images.'
        )
    shares = (labels.quads / sizes).round(_DECIMALS)
    class_ids = class_ids_in(order, labels.classes)[labels.class_ids].tolist()
    lines = [b'%d %b' % row for row in zip(class_ids, number_lines(shares))]
    files = scene_texts(labels, lines, out, '.txt')
    names = {'names': dict(enumerate(order))}
    files[out / 'data.yaml'] = yaml.safe_dump(names, allow_unicode=True, encoding='utf-8')

    losses = []
    if difficult := np.count_nonzero(labels.difficult):
        losses.append(f'YOLO-OBB has no difficult flag: {difficult:,} objects lose theirs.')
    if outside := np.count_nonzero(((shares < 0) | (shares > 1)).any(axis=1)):
        losses.append(
            f'{outside:,} objects reach out of their image and were not clipped. Ultralytics '
            'skips an image that has a corner more than 1% outside.'
        )
    return Output(files, losses)


def _read(
    files: Sequence[File], layout: Layout, context: Context
) -> tuple[Rows, tuple[str, ...], tuple[str, ...]]:
    file, line, fields = first_row(files) or (files[0], 0, [])
    if len(fields) in (5, 6):
        cause = 'these are horizontal YOLO boxes or rows with an angle, not YOLO-OBB'
        raise Fault(file, line, f"{cause}. Export them as '{layout.form}'.")
    if layout is _RESULTS and len(fields) == _LABELS.count:
        raise Fault(file, line, 'these YOLO-OBB rows have no score. Save them with save_conf=True.')
    classes = class_order(context)
    if classes is None:
        raise Fault(
            file,
            line,
            f'this looks like YOLO-OBB, which holds class ids and no names. Give their order with '
            f'{CLASSES_OPTION}: a data.yaml, a classes.txt, a list, or a DOTA version for '
            f"Ultralytics' own order.{_nearby_class_file(file)}",
        )
    rows, scenes = read_scene_rows(files, layout, context)
    extra = f'the line has too many fields. {layout.remedy}'
    rows = rows.refuse_texts([text and extra for text in rows.texts], context)
    far = f'the corners are not shares of the image, from 0 to 1. {layout.remedy}'
    rows = rows.refuse(
        (np.abs(rows.numbers[:, 1:9]) > _FARTHEST).any(axis=1), lambda _: far, context
    )
    ids = rows.numbers[:, 0]
    rows = rows.refuse(
        ~np.isin(ids, np.arange(len(classes))),
        lambda row: (
            f'the class id {ids[row]:g} is not from 0 to {len(classes) - 1}. '
            f'Give all of the classes with {CLASSES_OPTION}, or mend the line.'
        ),
        context,
    )
    return rows, scenes, classes


def _in_pixels(
    rows: Rows, scenes: Sequence[str], facts: Mapping[str, ImageFacts], context: Context
) -> tuple[Rows, np.ndarray]:
    sizes = _sizes(scenes, facts)
    unsized = sizes[rows.file_ids, 0] == 0
    _, firsts = np.unique(rows.file_ids[unsized], return_index=True)
    for row in np.flatnonzero(unsized)[firsts].tolist():
        problem = (
            "this looks like YOLO-OBB, whose corners are shares of the image's size, and there is "
            f'no readable image of {scenes[rows.file_ids[row]]}. Name its folder with '
            f'{IMAGES_OPTION}.'
        )
        context.report(rows.fault(row, problem))
    rows = rows.take(~unsized)
    return rows, rows.numbers[:, 1:9] * sizes[rows.file_ids]


def _sizes(scenes: Sequence[str], facts: Mapping[str, ImageFacts]) -> np.ndarray:
    """What each of a scene's eight numbers is a share of, or 0 where that is unknown."""
    sizes = [facts.get(scene, ImageFacts())[1:] for scene in scenes]
    return np.tile(np.array(sizes, np.float64).reshape(-1, 2), 4)


def _backgrounds(files: Sequence[File]) -> dict[str, str]:
    """The images beside whole folders of labels. A folder elsewhere may hold other splits too."""
    from ..scenes.folders import find_images

    scenes: dict[str, str] = {}
    given = set(files)
    for folder in {file.parent for file in files if not isinstance(file, Member)}:
        images = usual_image_folder(folder)
        if images and given.issuperset(files_in(folder, ('.txt',))):
            scenes.update(dict.fromkeys(find_images(images), ''))
    return scenes


def _nearby_class_file(file: File) -> str:
    folders = [file.parent, *list(file.parent.absolute().parents)[:2]]
    paths = [folder / name for folder in folders for name in _CLASS_FILES]
    return next((f' There is {path}.' for path in paths if os.path.isfile(path)), '')
