"""COCO JSON labels, with boxes or quads."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import orjson

from ...geometry.boxes import areas, to_horizontal, untangle
from ...structures import Labels
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import Context, Fault
from ..scenes.names import scene_name
from ..text.utf8 import holds
from .coco_records import collect, id_key, load_json
from .collecting import Collector, flag, stated_facts
from .output import Output, image_file_name, unknown_sizes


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


def _difficult(record: dict) -> int:
    return flag(record.get('difficult') or record.get('ignore') or record.get('iscrowd'))
