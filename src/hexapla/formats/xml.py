"""The one XML parser. It fetches nothing, and libxml2 bounds nesting and the growth of entities."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import cast

from lxml import etree

from hexapla.core.errors import InputError
from hexapla.formats.lines import read_bytes

Element = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_xml(path: Path) -> etree._ElementTree:
    return parse_xml(read_bytes(path), path)


def parse_xml(data: bytes, path: Path) -> etree._ElementTree:
    """Keeps comments, CDATA and white space, so that a document can be written back."""
    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]  # the stubs predate this value
        load_dtd=False,
        no_network=True,
        strip_cdata=False,
    )
    try:
        return etree.parse(BytesIO(data), parser)
    except (etree.XMLSyntaxError, OSError) as error:  # lxml reports a wrong encoding as an OSError
        cause = str(getattr(error, "msg", error)).replace("\n", "")
        raise InputError(f"{path}: cannot be read as XML ({cause}); mend it there") from error


def root_name(path: Path) -> str:
    """Without reading the whole file. Empty if it does not start as XML does."""
    with suppress(OSError, etree.XMLSyntaxError), path.open("rb") as stream:
        for _, element in etree.iterparse(stream, ("start",), resolve_entities=False, no_network=True, recover=True):
            return str(element.tag)
    return ""


def text_in(element: etree._Element) -> str:
    """With that of the elements inside it."""
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""


def parent_of(element: Element) -> Element:
    return cast(Element, element.getparent())
