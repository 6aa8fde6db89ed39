"""Apple's .strings files, in UTF-8 or UTF-16."""

import re

from hexapla.localisation.directives import format_in
from hexapla.localisation.resources.saved import paired
from hexapla.localisation.resources.tree import KeyedFile, Node, group
from hexapla.text.codes.masking import Content, plain

_COMMENT = r"/\*.*?\*/|//[^\n]*+"
_SPACE = rf"\s*+(?:(?:{_COMMENT})\s*+)*+"
_STRING = r"""("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$+/:.-]++)"""
_AFTER = r"[ \t]*+(/\*(?:(?!\*/)[^\n])*+\*/|//[^\n]*+)(?=[ \t\r]*+(?:\n|\Z))"
_ENTRY = re.compile(rf"({_SPACE}){_STRING}{_SPACE}(?:={_SPACE}{_STRING}{_SPACE})?;(?:{_AFTER})?", re.DOTALL)
_COMMENTS = re.compile(_COMMENT, re.DOTALL)
_BLANK = re.compile(_SPACE, re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[Uu]([0-9a-fA-F]{4})|([0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPES = {code: f"\\U{code:04X}" for code in range(32)} | str.maketrans(
    {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}
)
_NO_COMMENT = "No comment provided by engineer."


class Strings(KeyedFile):
    def parse(self) -> Node:
        members, at = [], 0
        while found := _ENTRY.match(self.text, at):
            members.append(self._entry(found))
            at = found.end()
        if (blank := _BLANK.match(self.text, at)) and blank.end() < len(self.text):
            raise self.error(blank.end(), 'not an entry like "key" = "text"; mend its quotation marks or semicolon')
        return group("", 0, len(self.text), members, "\n\n" if ";\n\n/*" in self.text else "\n")

    def spell(self, content: Content, node: Node) -> str:
        return f'"{plain(content).translate(_ESCAPES)}"'

    def _entry(self, found: re.Match[str]) -> Node:
        lead, key, value, after = found.groups()
        start, comment = found.start(2), after or ""
        if "/" in lead and (last := [*_COMMENTS.finditer(lead)][-1]) and lead.count("\n", last.end()) < 2:
            start, comment = found.start() + last.start(), last[0]
        if value is None:
            return Node(_unquoted(key), "fixed", start, found.end())
        text, notes = _unquoted(value), comment.strip("/* \t\r\n").replace(_NO_COMMENT, "")
        string_format = format_in(text, "apple") if "%" in text else None
        return Node(
            _unquoted(key), "text", start, found.end(), found.span(3), [text], notes=notes, format=string_format
        )


def _unquoted(string: str) -> str:
    text = string[1:-1] if string[0] in "\"'" else string
    return paired(_ESCAPE.sub(_meaning, text)) if "\\" in text else text


def _meaning(found: re.Match[str]) -> str:
    code, octal, letter = found.groups()
    return _LETTERS.get(letter, letter) if letter else chr(int(code, 16) if code else int(octal, 8))
