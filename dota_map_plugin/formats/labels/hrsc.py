"""HRSC2016's XML: rotated boxes whose radians turn clockwise on the screen, as ours do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from ...structures import Labels
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import Context
from .collecting import BadObject, flag, stated_facts
from .xml_files import Schema, has_root, numbers_of, read_xml_labels, text_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_BOX = ('mbox_cx', 'mbox_cy', 'mbox_w', 'mbox_h', 'mbox_ang')
# The ids of the 31 kinds of ship, in the order of MMRotate's `classwise` names.
_KINDS = [str(100_000_000 + n) for n in range(1, 34) if n not in (21, 23)]


def recognise(files: Sequence[File]) -> bool:
    """Whether the files hold an `<HRSC_Image>`."""
    return has_root(files, 'hrsc_image')


def read_hrsc(files: Sequence[File], context: Context) -> Labels:
    """Every object is a 'ship', as the benchmark has it, unless 31 classes are declared."""
    classes = context.classes or ()
    kinds = dict(zip(_KINDS, classes)) if len(classes) == len(_KINDS) else None

    def describe(node: Element) -> tuple[list[float], str, int]:
        kind = text_of(node, 'class_id')
        if kinds and kind not in kinds:
            raise BadObject(f"the class id {kind[:40]!r} is not one of HRSC2016's")
        name = kinds[kind] if kinds else 'ship'
        return numbers_of(node, _BOX), name, flag(text_of(node, 'difficult'))

    return read_xml_labels(files, Schema('hrsc_image', './/hrsc_object', _facts, describe), context)


def _facts(root: Element) -> ImageFacts:
    name = f'{text_of(root, "img_filename")}.{text_of(root, "img_filefmt")}'
    return stated_facts(name, text_of(root, 'img_sizewidth'), text_of(root, 'img_sizeheight'))
