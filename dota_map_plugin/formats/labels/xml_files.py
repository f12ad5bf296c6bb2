"""What the XML formats share: one file for each scene, parsed without entities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, NamedTuple, Sequence

from ...structures import Labels
from ...structures.labels import ImageFacts
from ..archives import File
from ..context import Context, Fault
from ..scenes.files import by_scene, note_left_out
from ..scenes.names import scene_name
from ..text.utf8 import holds, read_utf8
from .collecting import BadObject, Collector, number

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class Schema(NamedTuple):
    """A format's root tag and path to objects, in lower case, and how it tells of each thing.

    `describe` gives an object's box, class name and difficult flag.
    """

    root: str
    objects: str
    facts: Callable[[Element], ImageFacts]
    describe: Callable[[Element], tuple[list[float], str, int]]


def has_root(files: Sequence[File], tag: str) -> bool:
    """Whether one of the first few files has this tag. Others may lie among them."""
    return holds(files[:8], rf'(?i)<(\w+:)?{tag}[\s>/]'.encode())


def read_xml_labels(files: Sequence[File], schema: Schema, context: Context) -> Labels:
    """Read the files of one schema. A scene is named after its file: `<filename>` goes stale."""
    found, facts, kept = Collector(), {}, []
    for file in sorted(files, key=lambda file: scene_name(file.stem)):
        try:
            root = _parse(file)
        except Fault as fault:
            context.report(fault)
            kept.append(file)
            continue
        if root.tag != schema.root:
            continue
        kept.append(file)
        scene = scene_name(file.stem)
        facts[scene] = schema.facts(root)
        for node in root.iterfind(schema.objects):
            line = int(node.attrib['line'])
            try:
                box, name, difficult = schema.describe(node)
                found.add(box, name, scene, difficult, line)
            except BadObject as error:
                context.report(Fault(file, line, f'{error}. Mend or remove the object.'))
    note_left_out(files, kept, f'<{schema.root}> elements')
    return found.labels(by_scene(kept), facts)


def text_of(node: Element, path: str) -> str:
    """The text at `path` below a node, or ''."""
    return ' '.join(node.findtext(path, '').split())


def numbers_of(node: Element, tags: Sequence[str]) -> list[float]:
    """The numbers in these children of a node."""
    return [number(text_of(node, tag), f'<{tag}>') for tag in tags]


def _parse(file: File) -> Element:
    """A tree whose tags are in lower case, without prefixes. Each node has only its `line`."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    text = read_utf8(file)
    body = text.lstrip()
    lines_above = text.count(b'\n', 0, len(text) - len(body))
    # The text is UTF-8 by now, whatever its declaration says.
    parser, tree = expat.ParserCreate('utf-8'), TreeBuilder()

    def start(tag: str, attributes: object) -> None:
        line = parser.CurrentLineNumber + lines_above
        tree.start(tag.rpartition(':')[2].lower(), {'line': str(line)})

    def refuse_entity(name: str, *details: object) -> None:
        problem = f"the XML uses the entity '{name}', and entities are not expanded. Remove it."
        raise Fault(file, parser.CurrentLineNumber + lines_above, problem)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: tree.end(tag.rpartition(':')[2].lower())
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        problem = f'the XML is broken or cut off ({expat.ErrorString(error.code)}). Mend it.'
        raise Fault(file, error.lineno + lines_above, problem) from error
    return tree.close()
