"""Pascal VOC XML, and its oriented dialects: R2CNN's, roLabelImg's and DIOR-R's."""

from __future__ import annotations

import html
import re
from pathlib import Path
from typing import TYPE_CHECKING, Sequence

import numpy as np

from ...geometry.boxes import to_horizontal
from ...structures import Labels
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import Context
from .collecting import BadObject, flag, refuse_rotation, stated_facts
from .output import Output, image_file_name, scene_texts, unknown_sizes
from .xml_files import Schema, has_root, numbers_of, read_xml_labels, text_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_HORIZONTAL = ('xmin', 'ymin', 'xmax', 'ymax')
# roLabelImg's radians turn clockwise on the screen, as ours do.
_ROTATED = ('cx', 'cy', 'w', 'h', 'angle')
_FROM_0, _FROM_1 = (tuple(f'{xy}{n + k}' for k in range(4) for xy in 'xy') for n in (0, 1))
_DIOR = tuple(
    f'{xy}_{corner}'
    for corner in ('left_top', 'right_top', 'right_bottom', 'left_bottom')
    for xy in 'xy'
)
_NOT_IN_XML = re.compile('[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]')


def recognise(files: Sequence[File]) -> bool:
    """Whether the files hold an `<annotation>`."""
    return has_root(files, 'annotation')


def read_voc(files: Sequence[File], context: Context) -> Labels:
    """Read any of the dialects. Where an object has two boxes, the oriented one is taken."""
    return read_xml_labels(files, Schema('annotation', './/object', _facts, _describe), context)


def write_voc(labels: Labels, out: Path, shape: str, context: Context) -> Output:
    """Quads in R2CNN's dialect, rectangles in roLabelImg's, and horizontal boxes in plain VOC."""
    hulls = to_horizontal(labels.quads)
    holder, tags, table = {
        'quad': ('bndbox', _HORIZONTAL + _FROM_0, np.hstack([hulls, labels.quads])),
        'rect': ('robndbox', _ROTATED, _as_rotated(labels.quads)),
        'hbb': ('bndbox', _HORIZONTAL, hulls),
    }[shape]
    cells = ''.join(f'      <{tag}>%.15g</{tag}>\n' for tag in tags)
    form = (
        f'  <object>\n    <type>{holder}</type>\n    <name>%s</name>\n'
        '    <pose>Unspecified</pose>\n    <truncated>0</truncated>\n'
        f'    <difficult>%d</difficult>\n    <{holder}>\n{cells}    </{holder}>\n  </object>'
    )
    names = [_escaped(name) for name in labels.classes]
    rows = zip(labels.class_ids.tolist(), labels.difficult.tolist(), table.tolist())
    objects = [(form % (names[class_id], flag, *box)).encode() for class_id, flag, box in rows]
    texts = scene_texts(labels, objects, out, '.xml')
    files = {
        path: _opening(labels, scene) + text + b'</annotation>\n'
        for scene, (path, text) in zip(labels.images, texts.items())
    }
    plain = {
        'quad': ["Plain VOC has no quads: they are in R2CNN's x0..y3, beside each horizontal box."],
        'rect': ["Plain VOC has no angles: the rectangles are in roLabelImg's <robndbox>."],
    }
    return Output(files, plain.get(shape, []) + unknown_sizes(labels))


def _facts(root: Element) -> ImageFacts:
    return stated_facts(*(text_of(root, tag) for tag in ('filename', 'size/width', 'size/height')))


def _describe(node: Element) -> tuple[list[float], str, int]:
    for attribute in node.iterfind('attributes/attribute'):
        if text_of(attribute, 'name') == 'rotation':
            refuse_rotation(text_of(attribute, 'value'))
    return _box(node), text_of(node, 'name'), flag(text_of(node, 'difficult'))


def _box(node: Element) -> list[float]:
    """A dialect is known by one tag, so a box that lacks others is an error, not its hull."""
    holders = [child for child in node if child.tag.endswith(('box', 'polygon'))]
    dialects = {'x0': _FROM_0, 'x4': _FROM_1, 'x1': _FROM_0, _DIOR[0]: _DIOR, 'cx': _ROTATED}
    for mark, tags in {**dialects, 'xmin': _HORIZONTAL}.items():
        for holder in holders:
            if holder.find(mark) is not None:
                if holder.find('x5') is not None or (
                    mark == 'x0' and holder.find('x4') is not None
                ):
                    raise BadObject('the polygon has more than four corners')
                return numbers_of(holder, tags)
    raise BadObject('the object has no <bndbox> or <robndbox> in a known form')


def _as_rotated(rectangles: np.ndarray) -> np.ndarray:
    """From corners that are a rectangle's already, with the angle from 0 to pi."""
    points = rectangles.reshape(-1, 4, 2)
    along, across = points[:, 1] - points[:, 0], points[:, 2] - points[:, 1]
    angles = np.arctan2(along[:, 1], along[:, 0]) % np.pi
    sides = [np.hypot(*along.T), np.hypot(*across.T)]
    return np.column_stack([points.mean(axis=1), *sides, angles]).round(8)


def _opening(labels: Labels, scene: str) -> bytes:
    _, width, height = labels.image_facts.get(scene, ImageFacts())
    return (
        f'<annotation>\n  <filename>{_escaped(image_file_name(labels, scene))}</filename>\n'
        f'  <size>\n    <width>{width}</width>\n    <height>{height}</height>\n'
        '    <depth>3</depth>\n  </size>\n'
    ).encode()


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub('\ufffd', text), quote=False)
