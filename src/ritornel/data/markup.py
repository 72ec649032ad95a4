"""XML with line numbers, which ElementTree's own parser does not keep."""

from collections.abc import Iterator
from itertools import chain
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ritornel.data.limits import MOST_ELEMENTS
from ritornel.errors import InputError

_LINE = " line"  # no real attribute has a space in its name


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])


def elements(stream: IO[bytes], source: str, *tags: str) -> Iterator[Element]:
    """Each element with one of these tags once it is complete, then the root. Namespaces are dropped.

    The caller should `clear()` an element that it has used, so that a large file is never in memory whole.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    complete: list[Element] = []
    held = 0

    def refuse_entities(*_: object) -> None:
        raise InputError("the XML declares entities, which can expand without bound")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal held
        held += 1
        if held > MOST_ELEMENTS:
            raise InputError(f"over {MOST_ELEMENTS:,} XML elements in one score or trace")
        attributes[_LINE] = str(parser.CurrentLineNumber)
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal held
        if (element := builder.end(tag.rpartition(":")[2])).tag in tags:
            complete.append(element)
            held = 0

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = refuse_entities
    parser.buffer_text = True
    for block in chain(iter(lambda: stream.read(1 << 16), b""), [b""]):
        try:
            parser.Parse(block, not block)
        except expat.ExpatError as error:
            raise InputError(f"not valid XML: {expat.ErrorString(error.code)}", source, error.lineno) from None
        except (ValueError, LookupError) as error:  # one of ours, or an encoding that expat lacks
            raise InputError(str(error), source, parser.CurrentLineNumber) from None
        yield from complete
        complete.clear()
    yield builder.close()
