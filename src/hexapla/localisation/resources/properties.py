"""Java's .properties files, read as `Properties.load` reads them."""

import re

from hexapla.localisation.directives import format_in
from hexapla.localisation.resources.saved import Saved, is_utf8_data, paired
from hexapla.localisation.resources.tree import KeyedFile, Node, group
from hexapla.text.codes.masking import Content, plain

_JOIN = r"\\(?:\r\n?|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_JOIN})*+"
_KEY = rf"(?:[^\\=: \t\f\r\n]++|{_JOIN}|\\.)*+"
_VALUE = rf"(?:[^\\\r\n]++|{_JOIN}|\\.?)*+"
_LINE = re.compile(rf"[ \t\f]*+(?:[#!]([^\r\n]*+)|({_KEY})({_SPACE}[=:]?{_SPACE})({_VALUE}))(\r\n?|\n|\Z)")
_ESCAPE = re.compile(rf"{_JOIN}|\\(?:u(.{{0,4}})|(.?))")
_LETTERS = dict(zip("fnrt", "\f\n\r\t", strict=True))
_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | str.maketrans(
    {"\\": "\\\\", **{char: f"\\{letter}" for letter, char in _LETTERS.items()}}
)


class Properties(KeyedFile):
    def decoded(self, data: bytes) -> tuple[str, Saved]:
        """As Java does since version 9, what is not UTF-8 is read as ISO 8859-1."""
        if is_utf8_data(data) or b"\0" in data or self.encoding != "utf-8":
            return super().decoded(data)
        text, saved = super().decoded(data.decode("latin-1").encode())
        return text, saved._replace(codec="latin-1")

    def parse(self) -> Node:
        members, comments = [], list[re.Match[str]]()
        for line in _LINE.finditer(self.text):
            comment, key, between, value, _ = line.groups()
            if comment is not None:
                comments.append(line)
                continue
            if key or between:
                start, name = (comments[0] if comments else line).start(), self._unescaped(key, line.start())
                node = Node(name, "text" if between else "fixed", start, line.end(4), line.span(4))
                node.content = [text := self._unescaped(value, line.start(4))]
                node.notes = "\n".join(one[1].strip("#! \t") for one in comments).strip() if comments else ""
                node.format = format_in(text, "java", "java-printf") if "{" in text or "%" in text else None
                members.append(node)
            comments = []
        return group("", 0, len(self.text), members, "\n")

    def spell(self, content: Content, node: Node) -> str:
        text = plain(content).translate(_ESCAPES)
        return f"\\{text}" if text.startswith((" ", "=", ":")) else text

    def finished(self, text: str) -> str:
        """Escapes are read rightly by every version of Java, so only a file that is in UTF-8 already does without."""
        if self.saved.codec == "latin-1":
            return re.sub(r"[^\0-\xff]", _escape, text)
        return re.sub(r"[^\0-\x7f]", _escape, text) if self.text.isascii() and not self.saved.mark else text

    def _unescaped(self, text: str, at: int) -> str:
        def meaning(found: re.Match[str]) -> str:
            code, letter = found.groups()
            if code is not None and not re.fullmatch("[0-9a-fA-F]{4}", code):
                raise self.error(at, "\\u needs four hexadecimal digits; write a backslash as \\\\")
            return chr(int(code, 16)) if code else _LETTERS.get(letter, letter or "")

        return paired(_ESCAPE.sub(meaning, text)) if "\\" in text else text


def _escape(found: re.Match[str]) -> str:
    return "\\u" + found[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
