"""What YOLO-OBB's labels and results share: class ids, and corners as shares of the image."""

from __future__ import annotations

import os
from typing import Mapping, Sequence

import numpy as np

from ...structures.classes import ALL_DOTA_CLASSES
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import CLASSES_OPTION, IMAGES_OPTION, Context, Fault, note
from ..scenes.files import first_row, read_scene_rows
from ..text.rows import Layout, Rows
from ..text.spelling import count_numbers, is_number

LABELS = Layout(9, text_first=False, form='class_id x1 y1 x2 y2 x3 y3 x4 y4')
RESULTS = Layout(10, text_first=False, form=f'{LABELS.form} score')
# As in Ultralytics' DOTAv1.yaml. Later versions add their classes at the end, as MMRotate's do.
_ULTRALYTICS_ORDER = (
    'plane', 'ship', 'storage-tank', 'baseball-diamond', 'tennis-court', 'basketball-court',
    'ground-track-field', 'harbor', 'bridge', 'large-vehicle', 'small-vehicle', 'helicopter',
    'roundabout', 'soccer-ball-field', 'swimming-pool', *ALL_DOTA_CLASSES[15:],
)  # fmt: skip
# An object may reach out of its image, but a corner further out than this is in pixels.
_FARTHEST = 3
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


def read_yolo_rows(
    files: Sequence[File], layout: Layout, context: Context
) -> tuple[Rows, tuple[str, ...], tuple[str, ...]]:
    """The sound rows, the scene of each of their files, and the class of each id."""
    file, line, fields = first_row(files) or (files[0], 0, [])
    if len(fields) in (5, 6):
        cause = 'these are horizontal YOLO boxes or rows with an angle, not YOLO-OBB'
        raise Fault(file, line, f"{cause}. Export them as '{layout.form}'.")
    if layout is RESULTS and len(fields) == LABELS.count:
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


def in_pixels(
    rows: Rows, scenes: Sequence[str], facts: Mapping[str, ImageFacts], context: Context
) -> tuple[Rows, np.ndarray]:
    """The rows whose image has a known size, and their quads."""
    sizes = scene_sizes(scenes, facts)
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


def scene_sizes(scenes: Sequence[str], facts: Mapping[str, ImageFacts]) -> np.ndarray:
    """What each of a scene's eight numbers is a share of, or 0 where that is unknown."""
    sizes = [facts.get(scene, ImageFacts())[1:] for scene in scenes]
    return np.tile(np.array(sizes, np.float64).reshape(-1, 2), 4)


def _nearby_class_file(file: File) -> str:
    folders = [file.parent, *list(file.parent.absolute().parents)[:2]]
    paths = [folder / name for folder in folders for name in _CLASS_FILES]
    return next((f' There is {path}.' for path in paths if os.path.isfile(path)), '')
