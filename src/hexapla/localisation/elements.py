"""What XLIFF and TMX share: text mixed with inline elements, and edits that keep a file's layout."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Literal

from lxml import etree

from hexapla.formats.lines import open_output
from hexapla.formats.xml import Element, parent_of
from hexapla.text.codes.masking import Code, Content, joined, plain

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
OWN_NOTE = "hexapla"  # the `from` or `category` of the notes that tell a reviewer the risk
_WRAPPERS = {"g", "mrk", "pc", "hi"}
_ROLES: dict[str, Literal["open", "close"]] = {
    **dict.fromkeys(("bx", "bpt", "sc", "sm"), "open"),
    **dict.fromkeys(("ex", "ept", "ec", "em"), "close"),
}


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def content_of(element: Element | None) -> Content:
    if element is None:
        return []
    if len(element):
        return joined(_parts(element, {}))
    return [text] if (text := element.text) else []


def _parts(element: Element, links: dict[str, str]) -> Iterator[str | Code]:
    yield element.text or ""
    for child in element:
        if isinstance(child.tag, str):  # not a comment or processing instruction
            name, ordered = name_of(child), child.get("canReorder", "yes") != "yes"
            key = _key(child, links)
            if name in _WRAPPERS and child.get("translate") != "no" and child.get("mtype") != "protected":
                yield Code(child, f"{name} {key}", "open", ordered)
                yield from _parts(child, links)
                yield Code(child, f"{name} {key}", "close")
            else:
                yield Code(child, key, _ROLES.get(name, "alone"), ordered)
        yield child.tail or ""


def _key(code: Element, links: dict[str, str]) -> str:
    """In TMX, `i` joins the ends of a pair and `x` joins a code to its twin in another language."""
    if end := code.get("i"):
        return links.setdefault(end, code.get("x", end))
    if code.get("mtype") not in (None, "protected"):  # not by `mid`, which a mark in a target may lack
        return f"{code.get('mtype')} {code.get('comment', '')}"
    return next(filter(None, map(code.get, ("rid", "startRef", "id", "x"))), code.text or "")


def set_content(element: Element, content: Content) -> None:
    """Replace what an element holds. Its attributes stay."""
    del element[:]
    element.text = None
    last: Element | None = None
    texts_and_nodes = [p.native if isinstance(p, Code) and isinstance(p.native, str) else p for p in content]
    for part in joined(texts_and_nodes):
        if isinstance(part, str):
            if last is None:
                element.text = part
            else:
                last.tail = part
        elif part.role == "alone" or name_of(part.native) not in _WRAPPERS:
            element.append(last := copy_of(part.native))
        elif part.role == "open":
            element, last = etree.SubElement(element, part.native.tag, dict(part.native.attrib)), None
        else:
            element, last = parent_of(element), element


def copy_of(element: Element) -> Element:
    """Without the text that follows it."""
    copy = deepcopy(element)
    copy.tail = None
    return copy


def child_of(element: Element, name: str) -> Element | None:
    """The first of this name in any namespace. `find` takes several times as long."""
    return next(element.iterchildren(f"{{*}}{name}"), None)


def indent_of(element: Element) -> str | None:
    previous = element.getprevious()
    return parent_of(element).text if previous is None else previous.tail


def place_after(anchor: Element, element: Element) -> Element:
    """On a line of its own, if the anchor has one."""
    element.tail, anchor.tail = anchor.tail, indent_of(anchor)
    anchor.addnext(element)
    return element


def add_after(anchor: Element, tag: str, attributes: dict[str, str] | None = None) -> Element:
    return place_after(anchor, etree.SubElement(parent_of(anchor), tag, attributes))


def remove(element: Element) -> None:
    """With the line that it had."""
    if (previous := element.getprevious()) is not None:
        previous.tail = element.tail
    parent_of(element).remove(element)


def meaning_of(code: Code) -> str:
    """A placeholder's text, or the one that an inline element stands for, if it says."""
    if isinstance(code.native, str):
        return code.native
    own = None if name_of(code.native) in _WRAPPERS else code.native.text
    return own or code.native.get("equiv-text") or code.native.get("disp") or ""


def is_copy(source: Content, target: Content) -> bool:
    return plain(source).strip() == plain(target).strip() != ""


def holds_only_copies(file: Element) -> bool:
    """As the export of a project's source language does."""
    pairs = ((child_of(parent_of(target), "source"), target) for target in file.iter("{*}target"))
    return all(plain(content_of(target)).strip() in ("", plain(content_of(source)).strip()) for source, target in pairs)


def notes_of(*owners: Element | None) -> str:
    """Not hexapla's own, which are about a translation and no context for the next."""
    notes = (note for owner in owners if owner is not None for note in owner.iterchildren("{*}note"))
    return "\n".join(filter(None, [(note.text or "").strip() for note in notes if not is_own_note(note)]))


def is_own_note(note: Element) -> bool:
    return OWN_NOTE in (note.get("from"), note.get("category"))


def meaning_in(owner: Element | None) -> str:
    """The note that tells a unit from others with its text, as Angular writes it."""
    notes = () if owner is None else owner.iterchildren("{*}note")
    return "".join(note.text or "" for note in notes if "meaning" in (note.get("from"), note.get("category")))


def inherited(element: Element | None, attribute: str) -> str | None:
    """The attribute's value on the element or on its nearest ancestor that has it."""
    while element is not None:
        if value := element.get(attribute):
            return value
        element = element.getparent()
    return None


def is_locked(element: Element) -> bool:
    """By the standard's attribute, or by a `locked` one as memoQ and Phrase add in their own namespaces."""
    for name, value in element.items():
        if value in ("true", "yes", "locked") and str(name).rpartition("}")[2] == "locked":
            return True
    return inherited(element, "translate") == "no"


def write_tree(tree: etree._ElementTree, path: Path | None) -> None:
    with open_output(path) as stream:
        stream.writelines([etree.tostring(tree, encoding="UTF-8", xml_declaration=True), b"\n"])
