"""What COCO's labels and results share: JSON records of objects, which name things by id."""

from __future__ import annotations

from typing import Any, Callable, Mapping

import numpy as np
import orjson

from ..archives import File
from ..context import Context, Fault, note
from ..text.utf8 import read_lines
from .collecting import BadObject, Collector, number, refuse_rotation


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
