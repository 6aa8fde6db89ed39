"""Android's string resources, read as aapt2 reads them."""

import re
from collections.abc import Iterator
from pathlib import Path

from hexapla.localisation.directives import format_in
from hexapla.localisation.resources.saved import paired
from hexapla.localisation.resources.tree import Node, Raw, group, mark_plural
from hexapla.localisation.resources.xml_syntax import MARKUP, Tag, XmlSyntax, escaped, unescaped
from hexapla.text.codes.masking import Content, joined, placeholder_code, plain

_REFERENCE = re.compile(r"\s*[@?][^\s<]+\s*")
_ENTITY = re.compile(r"(&(?!lt;|gt;|amp;|quot;|apos;|#)[^;]+;)")
_SPECIAL = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)
_NOT_PLAIN = re.compile(r'[\\"<&\t\r\n]|  ')
# Outside quotation marks, Android trims white space and collapses its runs.
_TO_ESCAPE = re.compile(r"""[\\'"\x00-\x1f\ufffe\uffff]|(?<= ) |[^\S \xa0\u202f]""")
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", "'": "\\'", '"': '\\"', "@": "\\@", "?": "\\?"}
_LETTERS = {"n": "\n", "t": "\t"}
_SPACE = "\0"  # stands for white space that is trimmed at the ends; XML cannot hold it
_DECLARATION = re.compile(r"""<!ENTITY\s+(\S+)\s+("[^"]*"|'[^']*')""")
_NAMESPACE = re.compile(r"""xmlns:([\w.-]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


class Android(XmlSyntax):
    root_name = "resources"

    def parse(self) -> Node:
        root = self.scanned()
        self._namespaces = {found[1]: found[0] for found in _NAMESPACE.finditer(root.attributes)}
        self._entities = dict(_DECLARATION.findall(self.text, 0, root.at))
        return group("", 0, len(self.text), [self._resource(tag) for tag in root.children])

    def spell(self, content: Content, node: Node) -> str:
        parts = joined(part if isinstance(part, str | Raw) else part.native for part in content)
        texts = [_TO_ESCAPE.sub(_escape, part) if isinstance(part, str) else part for part in parts]
        for at, edge in ((0, r"\A[ @?]"), (-1, r" \Z")):
            if texts and isinstance(text := texts[at], str):
                texts[at] = re.sub(edge, _escape, text)
        if self.text[slice(*node.inner)].lstrip().startswith("<![CDATA[") and all(isinstance(p, str) for p in texts):
            return f"<![CDATA[{plain([*texts]).replace(']]>', ']]]]><![CDATA[>')}]]>"
        return "".join(escaped(part) if isinstance(part, str) else part.native for part in texts)

    def copies(self, node: Node, target: Path | None) -> bool:
        """In a language's folder a copy would hide every later change to the original, and lint objects to it."""
        return node.name.isdecimal() or not (target and target.parent.name.startswith("values-"))

    def finished(self, text: str) -> str:
        """A new string may have the first <xliff:g>, or an entity that only the source declares."""
        for name, value in self.source._entities.items():
            text = text if name in self._entities else text.replace(f"&{name};", value[1:-1])
        needed = [
            own for name, own in self.source._namespaces.items() if name not in self._namespaces and f"{name}:" in text
        ]
        at = next(found.start(3) for found in MARKUP.finditer(text) if found["tag"])
        return " ".join([text[:at], *needed]) + text[at:]

    def _resource(self, tag: Tag) -> Node:
        kind = tag.get("type") if tag.name == "item" else tag.name.removeprefix("string-")
        name = tag.get("name") + (f"@{product}" if (product := tag.get("product")) else "")
        name = name if kind == "string" else f"{kind}/{name}"
        if tag.get("translatable") == "false" or not (kind in ("string", "plurals") or tag.name == "string-array"):
            return tag.as_fixed(name)
        if kind == "string":
            return self._string(name, tag, tag.notes)
        items = [self._string(item.get("quantity"), item, item.notes or tag.notes) for item in tag.children]
        if all(item.kind == "fixed" for item in items):
            return tag.as_fixed(name)
        node = group(name, tag.start, tag.end, items, listed=kind == "array")
        spans = {item.start: item.span_of("quantity") or (0, 0) for item in tag.children}
        mark_plural(node, lambda item: spans[item.start][1])
        node.whole = True
        return node

    def _string(self, name: str, tag: Tag, notes: str) -> Node:
        if not tag.inner or _REFERENCE.fullmatch(raw := self.text[slice(*tag.inner)]):
            return tag.as_fixed(name)
        content: Content = _decoded(self._parts(*tag.inner)) if _NOT_PLAIN.search(raw) else [raw.strip(" ")]
        is_formatted = "%" in raw and tag.get("formatted") != "false"
        string_format = format_in(plain(content), "java-printf") if is_formatted else None
        return Node(name, "text", tag.start, tag.end, tag.inner, content, notes=notes, format=string_format)

    def _parts(self, done: int, end: int) -> Iterator[str | Raw]:
        """Its text as XML gives it, and its markup. What <xliff:g> holds is not translated."""
        text = self.text
        while found := MARKUP.search(text, done, end):
            yield from _with_entities(text[done : found.start()])
            done, name = found.end(), found["tag"]
            if name and (found["attributes"].endswith("/") or not name.endswith(":g")):
                role = "close" if found["closes"] else "alone" if found["attributes"].endswith("/") else "open"
                yield Raw(found[0], f"<{name}>", role)  # type: ignore[arg-type]
            elif name:
                closing = re.compile(rf"</{re.escape(name)}\s*>").search(text, done, end) or found
                inside, done = text[done : closing.start()], closing.end()
                yield Raw(text[found.start() : done], inside, ordered=placeholder_code(inside).ordered)
            else:
                yield found["data"] or ""
        yield from _with_entities(text[done:end])


def _with_entities(text: str) -> Iterator[str | Raw]:
    return (Raw(piece, piece) if at % 2 else unescaped(piece) for at, piece in enumerate(_ENTITY.split(text)))


def _decoded(parts: Iterator[str | Raw]) -> Content:
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        code, letter, quote, space = found.groups()
        is_quoted ^= bool(quote)
        if space:
            return space if is_quoted else _SPACE
        return chr(int(code, 16)) if code else _LETTERS.get(letter, letter) if letter else ""

    content = joined(_SPECIAL.sub(meaning, part) if isinstance(part, str) else part for part in joined(parts))
    for at, trim in ((0, str.lstrip), (-1, str.rstrip)):
        if content and isinstance(edge := content[at], str):
            content[at] = trim(edge, _SPACE)
    return joined(paired(part.replace(_SPACE, " ")) if isinstance(part, str) else part for part in content) or [""]


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04X}"
