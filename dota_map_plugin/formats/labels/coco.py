"""COCO JSON labels, with boxes or quads. Results share their records of objects."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import numpy as np
import orjson

from ...geometry.boxes import areas, to_horizontal, untangle
from ...structures import Labels
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import Context, Fault, note
from ..scenes.files import scene_name
from ..text.utf8 import read_lines
from .collecting import BadObject, Collector, flag, number, refuse_rotation, stated_facts
from .output import Output, image_file_name, unknown_sizes


def holds(files: Sequence[File], pattern: bytes) -> bool:
    """Whether the text of one of the files has a pattern in it."""
    for file in files:
        with suppress(Fault):
            if re.search(pattern, read_lines(file)):
                return True
    return False


def recognise(files: Sequence[File]) -> bool:
    """Whether a file lists images and categories."""
    return any(holds([f], rb'"images"\s*:') and holds([f], rb'"categories"\s*:') for f in files)


def read_coco_labels(files: Sequence[File], context: Context) -> Labels:
    """Read the instances of one or several splits. A crowd counts as a difficult object."""
    found, scene_files, facts = Collector(), {}, {}
    names: list[str] = []
    for file in files:
        text, content = load_json(file)
        images, categories = _listed(file, content, 'images'), _listed(file, content, 'categories')
        ids = {
            'images': {key: scene_name(str(own['file_name'])) for key, own in images.items()},
            'categories': {key: str(own['name']).strip() for key, own in categories.items()},
        }
        for scene, own in zip(ids['images'].values(), images.values()):
            if scene in scene_files:
                raise Fault(file, 0, f'two images are the scene {scene}. Rename one of them.')
            scene_files[scene] = file
            facts[scene] = stated_facts(str(own['file_name']), own.get('width'), own.get('height'))
        names += filter(None, ids['categories'].values())
        collect(file, text, content.get('annotations', []), ids, _difficult, found, context)
    # Each split numbers its images afresh, so several of them give no ids to go by.
    return replace(found.labels(scene_files, facts, names), coco_ids=ids if len(files) == 1 else {})


def write_coco(labels: Labels, out: Path, shape: str, context: Context) -> Output:
    """One file. Ids count from 1, and each quad is its object's `segmentation`."""
    facts = [labels.image_facts.get(scene, ImageFacts()) for scene in labels.images]
    images = [
        dict(id=k, file_name=image_file_name(labels, scene), width=own.width, height=own.height)
        for k, (scene, own) in enumerate(zip(labels.images, facts), 1)
    ]
    boxes = to_horizontal(labels.quads)
    boxes[:, 2:] = (boxes[:, 2:] - boxes[:, :2]).round(8)
    columns = {
        'id': np.arange(len(labels)) + 1,
        'image_id': labels.image_ids + 1,
        'category_id': labels.class_ids + 1,
        'bbox': boxes,
        'segmentation': labels.quads[:, None],
        'area': areas(untangle(labels.quads)).round(4),
        'iscrowd': np.zeros(len(labels), int),
        'difficult': labels.difficult,
    }
    lists = {
        'images': images,
        'categories': [dict(id=k, name=name) for k, name in enumerate(labels.classes, 1)],
        'annotations': [
            dict(zip(columns, row)) for row in zip(*(own.tolist() for own in columns.values()))
        ],
    }
    # One record a line, so that a finding's line number leads to it.
    parts = [
        b'"%b": [\n%b\n]' % (key.encode(), b',\n'.join(map(orjson.dumps, records)))
        for key, records in lists.items()
    ]
    losses = unknown_sizes(labels)
    if difficult := np.count_nonzero(labels.difficult):
        losses.append(
            f"COCO has no difficult flag: {difficult:,} objects keep theirs under 'difficult', "
            'which other tools ignore.'
        )
    path = out if out.suffix.lower() == '.json' else out / 'annotations.json'
    return Output({path: b'{"info": {},\n%b}\n' % b',\n'.join(parts)}, losses)


def load_json(file: File) -> tuple[bytes, Any]:
    """A JSON file's text and content."""
    text = read_lines(file)
    try:
        return text, orjson.loads(text)
    except orjson.JSONDecodeError as error:
        near = error.doc[error.pos : error.pos + 30]
        problem = f'the JSON is broken or cut off ({error.msg}, at {near!r}). Mend it.'
        raise Fault(file, error.lineno, problem) from error


def id_key(value: Any) -> str:
    """An id as text, since tools write the same one as 7, 7.0 and '7'."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def collect(
    file: File,
    text: bytes,
    records: Any,
    ids: Mapping[str, Mapping[str, str]],
    value_of: Callable[[dict], float],
    found: Collector,
    context: Context,
) -> None:
    """Add a file's records of objects to `found`, with the names behind their ids."""
    if not isinstance(records, list):
        raise Fault(file, 0, 'the objects are not a list, as COCO has them. Check the file.')
    hulls = 0
    for place, (record, line) in enumerate(zip(records, _lines(text, len(records))), 1):
        try:
            if not isinstance(record, dict):
                raise BadObject('it is not a record')
            box = _box(record)
            hulls += len(box) == 4 and bool(record.get('segmentation'))
            name = _named(record, 'category_id', ids['categories'])
            found.add(box, name, _named(record, 'image_id', ids['images']), value_of(record), line)
        except BadObject as error:
            context.report(Fault(file, line, f'object {place}: {error}. Mend or remove it.'))
    if hulls:
        note(f'{file}: {hulls:,} segmentations are not quads, so their horizontal boxes are taken.')


def _listed(file: File, content: Any, key: str) -> dict[str, dict]:
    """The images or categories, by id."""
    name = 'file_name' if key == 'images' else 'name'
    records = content.get(key) if isinstance(content, dict) else None
    if not isinstance(records, list) or not all(
        isinstance(own, dict) and None not in (own.get('id'), own.get(name)) for own in records
    ):
        problem = f"COCO labels need a list of '{key}', each with an id and a {name}. Add it."
        raise Fault(file, 0, problem)
    by_id = {id_key(own['id']): own for own in records}
    if len(by_id) < len(records):
        raise Fault(file, 0, f"two of the '{key}' have the same id. Give each its own.")
    return by_id


def _lines(text: bytes, count: int) -> list[int]:
    """The line of each record's `image_id`, or zeros if those cannot be told."""
    gaps = text.split(b'"image_id"')[:-1]
    if len(gaps) != count:
        return [0] * count
    return (np.cumsum([gap.count(b'\n') for gap in gaps], dtype=np.int64) + 1).tolist()


def _named(record: dict, key: str, names: Mapping[str, str]) -> str:
    name = names.get(id_key(record.get(key)))
    if name is None:
        raise BadObject(f'its {key}, {str(record.get(key))[:40]}, is not one that is listed')
    return name


def _difficult(record: dict) -> int:
    return flag(record.get('difficult') or record.get('ignore') or record.get('iscrowd'))


def _box(record: dict) -> list[float]:
    """A quad where the record has one, and else its `bbox`."""
    outline = record.get('poly') or record.get('segmentation')
    if isinstance(outline, list) and len(outline) == 1:
        outline = outline[0]
    if isinstance(outline, list) and len(outline) == 10 and outline[:2] == outline[8:]:
        outline = outline[:8]
    is_quad = isinstance(outline, list) and len(outline) == 8 and not isinstance(outline[0], list)
    values = outline if is_quad else record.get('bbox')
    if not isinstance(values, list) or len(values) not in (4, 5, 8):
        raise BadObject('it has no bbox of 4, 5 or 8 numbers, and no segmentation of 8')
    box = [number(value, 'a coordinate') for value in values]
    if len(box) == 4:
        if isinstance(record.get('attributes'), dict):
            refuse_rotation(record['attributes'].get('rotation'))
        box[2:] = box[0] + box[2], box[1] + box[3]
    return box
