"""A Word paragraph as text and codes. Word cuts runs at will, so those that look alike are merged."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from hexapla.formats.xml import Element
from hexapla.localisation.resources.prose.content import Role, code_of, codes_in, has_text
from hexapla.text.codes.masking import Code, Content, joined

_WRAPPERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "dir", "bdo"}
PROPERTIES = {"pPr", "rPr", "smartTagPr", "customXmlPr"}
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen"}
_UNSEEN = {"lang", "noProof", "rtl"}  # properties that do not change how a run looks
_RANGE = re.compile(r"(bookmark|commentRange|perm|move(?:To|From)Range)(Start|End)")
_DRAWINGS = {"pict", "AlternateContent", "object"}
_AT_EDGE = re.compile(r"</?(?:bookmark|commentRange|perm|move\w+Range|(?:foot|end)noteRef|longField)/?>")


class Look(NamedTuple):
    """A run's formatting."""

    traits: tuple[str, ...] = ()
    properties: Element | None = None


class _Text(NamedTuple):
    text: str
    look: Look


class Objects(NamedTuple):
    """Elements that are moved whole, each with the look of the run that holds it, if one does."""

    elements: list[tuple[Element, Look | None]]


class Wrapper(NamedTuple):
    element: Element
    look: Look  # of the plain text in it


class Paragraph(NamedTuple):
    element: Element
    look: Look
    before: list[Code]  # bookmarks, a note's number and the end of a long field, which must not move
    content: Content
    after: list[Code]

    def moved_tags(self) -> Iterator[str]:
        """Of the elements that its codes stand for."""
        for code in (*self.before, *codes_in(self.content), *self.after):
            if isinstance(held := code.native.held, Wrapper):
                yield held.element.tag
            elif isinstance(held, Objects):
                yield from (element.tag for element, _ in held.elements)


def local_name(element: Element) -> str:
    return _local(element.tag)


@lru_cache(1024)
def _local(tag: object) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def holder_of(wrapper: Element) -> Element:
    return next(wrapper.iterchildren("{*}sdtContent"), wrapper)


class ParagraphReader:
    """Reads the paragraphs of one part in order, since a field, such as a table of contents, may span many."""

    def __init__(self, namespace: str, links: Mapping[str, str]) -> None:
        self._w, self._links = namespace, links
        self._depth = 0  # of fields
        self._link: Code | None = None  # a HYPERLINK field whose text is being read

    def read(self, element: Element) -> Paragraph:
        self._field: list[tuple[Element, Look | None]] = []
        self._is_long = self._depth > 0  # the field started in an earlier paragraph, or goes on in the next
        look, content = self._content(element)
        start, end = 0, len(content)
        while start < end and _is_at_edge(content[start]):
            start += 1
        while start < end and _is_at_edge(content[end - 1]):
            end -= 1
        inner = _with_order(content[start:end])
        return Paragraph(element, look, codes_in(content[:start]), inner, codes_in(content[end:]))

    def _content(self, parent: Element) -> tuple[Look, Content]:
        items = list(self._items(parent))
        if self._field:
            self._is_long = True
            items.append(self._end_field())
        looks = [item.look for item in items if isinstance(item, _Text) and not item.text.isspace()]
        base = min(looks, key=lambda look: (len(look.traits), look.traits), default=Look())
        return base, _with_looks(items, base)

    def _items(self, parent: Element) -> Iterator[_Text | Code | Content]:
        for child in parent:
            name = local_name(child)
            if name == "r" and child.tag.startswith(self._w):
                yield from self._run(child)
            elif name in PROPERTIES or name in _DROPPED or not name:
                continue
            elif self._depth:
                self._field.append((child, None))
                self._depth += sum(self._step(mark) for mark in child.iter(f"{self._w}fldChar"))
                yield from () if self._depth else [self._end_field()]
            elif name in _WRAPPERS and child.find("{*}sdtPr/{*}dataBinding") is None:
                yield self._wrapped(child, name)
            else:
                yield _object(child, None)

    def _run(self, run: Element) -> Iterator[_Text | Code]:
        look = Look()
        for child in run:
            name = local_name(child)
            if name == "rPr":
                look = _look(child)
            elif name == "fldChar" or self._depth:
                yield from self._in_field(child, look, name == "fldChar")
            elif name in ("t", "noBreakHyphen"):
                yield from [_Text(text, look)] if (text := child.text if name == "t" else "\u2011") else ()
            elif name and name not in _DROPPED:
                yield _object(child, look)

    def _step(self, mark: Element) -> int:
        return {"begin": 1, "end": -1}.get(mark.get(f"{self._w}fldCharType", ""), 0)

    def _in_field(self, element: Element, look: Look, is_mark: bool) -> Iterator[Code]:
        """A field is one code, with its result. Only a link's result is text."""
        self._field.append((element, look))
        step = self._step(element) if is_mark else 0
        if step < 0 and not self._depth and self._link:
            yield self._end_field("close", self._link.key)
            self._link = None
        elif is_mark and not step and self._depth == 1 and self._instruction().startswith("HYPERLINK"):
            self._depth, self._link = 0, self._end_field("open")
            yield self._link
        else:
            self._depth = max(self._depth + step, 0)
            yield from () if self._depth else [self._end_field()]

    def _instruction(self) -> str:
        return "".join([one.text or "" for one, _ in self._field if local_name(one) == "instrText"]).strip()

    def _end_field(self, role: Role = "alone", key: str = "") -> Code:
        name = {"alone": "<field {}/>", "open": "<field {}>", "close": "</field>"}[role].format(self._instruction())
        name, elements = "<longField/>" if self._is_long else name, self._field
        self._field, self._is_long = [], False
        return code_of(name, Objects(elements), role, key, is_link=role != "alone")

    def _wrapped(self, element: Element, name: str) -> Code | Content:
        look, content = self._content(holder_of(element))
        if not has_text(content):
            return _object(element, None)
        target = next((self._links.get(str(value)) for key, value in element.items() if str(key).endswith("}id")), "")
        is_link = name == "hyperlink"
        key = f"<{name} {target or element.get(f'{self._w}anchor', '')}>" if is_link else f"<{name}>"
        start = code_of(key, Wrapper(element, look), "open", is_link=is_link)
        return [start, *content, code_of(f"</{name}>", start.native.held, "close", key, is_link=is_link)]


def _look(properties: Element) -> Look:
    traits = (
        " ".join([name, *(str(value) for key, value in one.items() if not str(key).endswith("}hint"))])
        for one in properties.iterdescendants()
        if (name := local_name(one)) not in _UNSEEN
    )
    return Look(tuple(sorted(trait for trait in traits if trait != "rFonts")), properties)


def _object(element: Element, look: Look | None) -> Code:
    name, held = local_name(element), Objects([(element, look)])
    if found := _RANGE.fullmatch(name):
        key = f"<{found[1]}>"
        return code_of(key, held, "open") if found[2] == "Start" else code_of(f"</{found[1]}>", held, "close", key)
    return code_of(f"<{'drawing' if name in _DRAWINGS else name}/>", held)


def _is_at_edge(part: str | Code) -> bool:
    return isinstance(part, Code) and bool(_AT_EDGE.fullmatch(part.native))


def _with_looks(items: list[_Text | Code | Content], base: Look) -> Content:
    """Text that differs from the paragraph's plainest goes between a pair of codes."""
    content: Content = []
    current, end = base, 0  # the look of the last text, and where that ended

    def close() -> None:
        if current.traits != base.traits:
            content.insert(end, code_of("</run>", current, "close", _run_key(current, base)))

    for item in items:
        if isinstance(item, _Text):
            if item.look.traits != current.traits and item.text != " ":
                close()
                current = item.look
                content += [code_of(_run_key(current, base), current, "open")] if current.traits != base.traits else []
            content.append(item.text)
            end = len(content) if item.text != " " or item.look.traits == current.traits else end
        elif isinstance(item, Code) and item.role == "alone":
            content.append(item)
        else:  # no pair of codes may overlap another
            close()
            content += item if isinstance(item, list) else [item]
            current = base
    close()
    return joined(content)


def _run_key(look: Look, base: Look) -> str:
    return f"<run {', '.join(trait for trait in look.traits if trait not in base.traits)}>"


def _with_order(content: Content) -> Content:
    """Objects that their keys do not tell apart, such as two footnotes, keep their order."""
    codes = [code for code in codes_in(content) if isinstance(code.native.held, Objects)]
    counts = Counter((code.key, code.role) for code in codes)
    fixed = {code: replace(code, ordered=True) for code in codes if counts[code.key, code.role] > 1}
    return [fixed.get(part, part) if isinstance(part, Code) else part for part in content] if fixed else content
