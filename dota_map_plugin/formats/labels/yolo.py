"""YOLO-OBB: one `<scene>.txt` for each scene, with class ids and corners from 0 to 1."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from ...errors import DotaMapError, listing
from ...structures import Labels
from ...structures.classes import class_ids_in
from ..archives import File, Member
from ..context import Context
from ..scenes.images import find_images, images_for, measure
from ..scenes.places import files_below, outermost, paired_images
from ..text.rows import number_lines
from .output import Output, scene_texts
from .yolo_rows import LABELS, class_order, in_pixels, read_yolo_rows, scene_sizes

_DECIMALS = 10


def read_yolo_labels(files: Sequence[File], context: Context) -> Labels:
    """Read label files. As in Ultralytics, an image without one is a scene without objects."""
    rows, scenes, classes = read_yolo_rows(files, LABELS, context)
    images = images_for(files, context)
    label_files = {**_backgrounds(files, context), **dict(zip(scenes, map(str, rows.files)))}
    listed = tuple(sorted(label_files))
    facts = measure(listed, images, context)
    rows, quads = in_pixels(rows, scenes, facts, context)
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


def write_yolo_labels(labels: Labels, out: Path, shape: str, context: Context) -> Output:
    """One file for each scene, and a `data.yaml` with the class names."""
    import yaml

    order = class_order(context) or labels.classes
    sizes = scene_sizes(labels.images, labels.image_facts)[labels.image_ids]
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


def _backgrounds(files: Sequence[File], context: Context) -> dict[str, str]:
    """The images beside whole folders of labels. A folder elsewhere may hold other splits too."""
    given, named = set(files), set(context.sources)
    parents = {file.parent for file in files if not isinstance(file, Member)}
    above = {own for parent in parents for own in parent.parents if named & {own, *own.parents}}
    found = [
        images.absolute()
        for folder in sorted(parents | above)
        if (images := paired_images(folder)) and given.issuperset(files_below(folder, ('.txt',)))
    ]
    return dict.fromkeys(find_images(outermost(found)), '') if found else {}
