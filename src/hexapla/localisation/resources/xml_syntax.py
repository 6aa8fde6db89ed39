"""Where XML's elements lie. libxml2 checks the file, but says only which line an element starts on."""

import html
import re
from dataclasses import dataclass, field
from typing import ClassVar

from hexapla.core.errors import InputError
from hexapla.formats.xml import read_xml
from hexapla.localisation.document import UnitError
from hexapla.localisation.resources.saved import Saved
from hexapla.localisation.resources.tree import KeyedFile, Node, Span
from hexapla.text.codes.masking import Content

_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_COMMENT = r"<!--(?P<comment>.*?)-->"
_DOCTYPE = rf"<!DOCTYPE(?:[^\[>\"']|{_QUOTED})*+(?:\[(?:<!--.*?-->|[^\]\"']|{_QUOTED})*+\]\s*)?>"
MARKUP = re.compile(
    rf"<(?P<closes>/?)(?P<tag>[^\s/>!?]++)(?P<attributes>(?:[^>\"']++|{_QUOTED})*+)>"
    rf"|{_COMMENT}|<!\[CDATA\[(?P<data>.*?)\]\]>|<\?.*?\?>|{_DOCTYPE}",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"([^\s=]+)\s*=\s*({_QUOTED})")
_REFERENCE = re.compile(r"&(?:#x([0-9a-fA-F]+)|#(\d+)|(?:lt|gt|amp|quot|apos));")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""")
_NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class Tag:
    """An element. One that closes itself has no `inner`."""

    name: str
    attributes: str
    at: int  # of its attributes
    start: int  # with the line break and the comment before it
    end: int  # with a comment on the same line
    notes: str
    inner: Span | None = None
    children: list["Tag"] = field(default_factory=list)

    def get(self, name: str) -> str:
        found = self._attribute(name)
        return unescaped(found[2][1:-1]) if found else ""

    def span_of(self, name: str) -> Span | None:
        found = self._attribute(name)
        return (self.at + found.start(2) + 1, self.at + found.end(2) - 1) if found else None

    def child(self, name: str) -> "Tag | None":
        return next((child for child in self.children if child.name == name), None)

    def as_fixed(self, name: str) -> Node:
        return Node(name, "fixed", self.start, self.end)

    def _attribute(self, name: str) -> re.Match[str] | None:
        if name not in self.attributes:
            return None
        return next((found for found in _ATTRIBUTE.finditer(self.attributes) if found[1] == name), None)


class XmlSyntax(KeyedFile):
    root_name: ClassVar[str]

    def decoded(self, data: bytes) -> tuple[str, Saved]:
        if data.strip():
            read_xml(self.path)
        declared = found[1].decode().lower() if (found := _DECLARED.match(data)) else "utf-8"
        if declared.startswith("utf"):
            return super().decoded(data)
        try:
            text, saved = super().decoded(data.decode(declared).encode())
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{self.path}: cannot be read as {declared}; save it as UTF-8") from error
        return text, saved._replace(codec=declared)

    def scanned(self) -> Tag:
        text, stack = self.text, [Tag("", "", 0, 0, 0, "")]
        comment, described_after, done = None, 0, 0
        for found in MARKUP.finditer(text):
            (closes, name, attributes, said), (start, end) = found.group(1, 2, 3, 4), found.span()
            siblings = stack[-1].children
            if closes:
                tag = stack.pop()
                tag.inner, tag.end = (tag.end, start), end
            elif name:
                is_described = comment is not None and text.count("\n", done, start) < 2
                first, before = (comment.start(), described_after) if comment and is_described else (start, done)
                line = text.rfind("\n", before, first)
                notes = " ".join(comment[4].split()) if comment and is_described else ""
                siblings.append(Tag(name, attributes, found.start(3), first if line < 0 else line, end, notes))
                if not attributes.endswith("/"):
                    stack.append(siblings[-1])
            if said is not None and siblings and siblings[-1].end == done and not text[done:start].strip(" \t"):
                siblings[-1].end, siblings[-1].notes, said = end, siblings[-1].notes or " ".join(said.split()), None
            comment, described_after, done = None if said is None else found, done, end
        root = stack[0].children[0]
        if root.name != self.root_name:
            raise InputError(f"{self.path}: starts with <{root.name}>, where this format has <{self.root_name}>")
        return root

    def text_in(self, tag: Tag | None) -> str:
        raw = self.text[slice(*tag.inner)] if tag and tag.inner else ""
        if "<" not in raw:
            return unescaped(raw)
        pieces, done = list[str](), 0
        for found in MARKUP.finditer(raw):
            pieces += unescaped(raw[done : found.start()]), found["data"] or ""
            done = found.end()
        return "".join([*pieces, unescaped(raw[done:])])

    def spell(self, content: Content, node: Node) -> str:
        return escaped("".join(part if isinstance(part, str) else part.native for part in content))


def unescaped(text: str) -> str:
    """Entities that the file declares stay."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(found: re.Match[str]) -> str:
    return chr(int(found[1], 16) if found[1] else int(found[2])) if found[1] or found[2] else html.unescape(found[0])


def escaped(text: str) -> str:
    if _NO_CHARACTER.search(text):
        raise UnitError("its translation holds a control character, which XML cannot")
    return html.escape(text, quote=False).replace("\r", "&#13;")
