"""YAML, plain or as Rails has it, under a key that names the language. No alias is ever expanded."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml
from babel import localedata

from hexapla.core.languages import LANGUAGE_TAG, primary
from hexapla.localisation.resources.tree import LANGUAGE, KeyedFile, Node, Span, group, mark_plural
from hexapla.text.codes.masking import Content, plain

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()
_STRING = "tag:yaml.org,2002:str"
_FLOW = ", "
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor or a tag
_COMMENT_AFTER = re.compile(r"[ \t]+#([^\r\n]*)")
_PLAIN = re.compile(r"[^\W\d_](?:[^:#,?\[\]{}]*[^\s:#,?\[\]{}])")  # in any context, and to YAML 1.1 and 1.2
_UNPRINTABLE = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_BLOCK_INDENT = re.compile(r"\n( +)\S")


class Yaml(KeyedFile):
    explicit_zero = True
    count_name = "count"

    def parse(self) -> Node:
        self._keys: dict[int, Span] = {}  # by the start of their nodes
        events = self._events(self.text)
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        root = self._node("", 0, first, events, 1) if first else Node("", "fixed", 0, 0)
        if second := next((event for event in events if isinstance(event, yaml.NodeEvent)), None):
            raise self.error(_start(second), "a second document starts here; give each its own file")
        if root.kind == "text":
            raise self.error(root.inner[0], "holds a text where keys should be; write them like key: text")
        root.end = len(self.text)
        if len(root.members) == 1 and root.kind == "group" and self._names_language(top := root.members[0]):
            self.language, top.name, top.label = top.name.lstrip(":"), LANGUAGE, self._keys[top.start]
        return root

    def spell(self, content: Content, node: Node) -> str:
        """In the style that the node has, if that can hold the text."""
        text, old = plain(content), self.text[slice(*node.inner)]
        if not _UNPRINTABLE.search(text):
            if old[0] in "|>" and (indent := _BLOCK_INDENT.search(old)) and re.fullmatch(r"(?s)\S(.*\S)?\n?", text):
                lines = text.removesuffix("\n").split("\n")
                head = (old[0] if len(lines) == 1 else "|") + ("" if text.endswith("\n") else "-")
                return "\n".join([head, *(line and indent[1] + line for line in lines)])
            if "\n" not in text and old[0] == "'":
                return "'{}'".format(text.replace("'", "''"))
            if "\n" not in text and old[0] != '"' and _is_plain(text):
                return text
        return _UNPRINTABLE.sub(lambda char: f"\\u{ord(char[0]):04X}", json.dumps(text, ensure_ascii=False))

    def spell_language(self, tag: str) -> str:
        return tag if _is_plain(tag) else f'"{tag}"'  # Norwegian would be false

    def adds(self, node: Node, existing: KeyedFile) -> bool:
        alias = re.search(r"\*([\w-]+)$", self.text[slice(*node.inner)])
        return bool(alias and re.search(rf"&{alias[1]}\s", existing.text))

    def moved(self, member: str, parent: Node, new_parent: Node) -> str:
        old, new = (" " * (len(node.separator) - 1) for node in (parent, new_parent))
        if new_parent.separator != _FLOW:
            return re.sub(rf"(?<=\n){old * (parent.separator != _FLOW)}(?=.)", new, member)
        if parent.separator == _FLOW:
            return member
        events = list(self._events(f"{parent.separator}{member}\n"))
        for event in events:
            event.flow_style = True
        return str(yaml.emit(events, width=2**30, allow_unicode=True)).strip()[1:-1]

    def finished(self, text: str) -> str:
        """An alias of something that was left out would make the whole file unreadable."""
        anchors, parts, done, before = set(), list[str](), 0, None
        for event in self._events(text) if "*" in text else ():
            if not isinstance(event, yaml.AliasEvent):
                anchors.add(getattr(event, "anchor", None))
            elif event.anchor not in anchors:
                parts += text[done : _start(event)], "{}" if getattr(before, "value", "") == "<<" else "null"
                done = _end(event)
            before = event
        return "".join([*parts, text[done:]])

    def _events(self, text: str) -> Iterator[Any]:
        try:
            yield from yaml.parse(text, _LOADER)
        except yaml.YAMLError as error:
            mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None)
            cause = cause or getattr(error, "reason", "")
            at = mark.index if mark else found.start() if (found := _UNPRINTABLE.search(text)) else 0
            raise self.error(at, f"cannot be read as YAML ({cause}); mend it there") from error

    def _names_language(self, top: Node) -> bool:
        name = top.name.lstrip(":")
        if top.kind in ("text", "list") or not LANGUAGE_TAG.fullmatch(name):
            return False
        return localedata.exists(primary(name)) if self.source is self else bool(self.source.language)

    def _node(self, name: str, start: int, event: Any, events: Iterator[Any], depth: int) -> Node:
        first, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionStartEvent):
            return self._collection(name, start, event, events, depth)
        end = first + len(self.text[first:end].rstrip(" \t\r\n"))
        if isinstance(event, yaml.AliasEvent) or not _is_text(event):
            return Node(name, "fixed", start, end, (first, end))
        if (event.anchor or event.tag) and (properties := _PROPERTIES.match(self.text, first, end)):
            first = properties.end()
        return Node(name, "text", start, end, (first, end), [event.value])

    def _collection(self, name: str, start: int, opening: Any, events: Iterator[Any], depth: int) -> Node:
        self.check_depth(opening.start_mark.index, depth)
        listed, members, lead = isinstance(opening, yaml.SequenceStartEvent), list[Node](), ""
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            at, column = event.start_mark.index, event.start_mark.column
            if listed:
                members.append(self._node("", at, event, events, depth + 1))
            elif isinstance(event, yaml.ScalarEvent):
                members.append(self._node(event.value, at, next(events), events, depth + 1))
            else:
                raise self.error(at, "this key is not a string; make it one")
            if not opening.flow_style:
                lead = lead or self.text[at - column : at]
                self._take_comments(members[-1], "" if listed else self.text[at - column : at])
            self._keys[members[-1].start] = at, _end(event)
        if opening.flow_style:
            node = group(name, start, _end(event), members, _FLOW, listed=listed)
        else:
            indent = re.sub(r"-(?=.*-)" if listed else "-", " ", lead)
            node = group(name, start, members[-1].end, members, f"\n{indent}", listed=listed)
        if len(members) > 1:
            mark_plural(node, lambda one: self.text.index(one.name, self._keys[one.start][0]) + len(one.name))
        return node

    def _take_comments(self, node: Node, indent: str) -> None:
        """Those on the lines just above a key, and the one after its value."""
        notes: list[str] = []
        while (end := node.start - len(indent) - 1) > 0 and self.text[end] == "\n" and not indent.strip():
            line = self.text.rfind("\n", 0, end) + 1
            if not self.text.startswith(f"{indent}#", line):
                break
            node.start = line + len(indent)
            notes.insert(0, self.text[node.start : end].strip("# \r"))
        if after := _COMMENT_AFTER.match(self.text, node.end):
            node.end = after.end()
            notes.append(after[1].strip())
        node.notes = "\n".join(notes)
        if notes and any(member.form for member in node.members):
            for member in node.members:
                member.notes = member.notes or node.notes


def _start(event: Any) -> int:
    return int(event.start_mark.index)


def _end(event: Any) -> int:
    return int(event.end_mark.index)


def _is_text(event: Any) -> bool:
    """Not a number, a truth value, a date, nothing, or one of Ruby's symbols."""
    if event.tag:
        return bool(event.value) and event.tag in ("!", _STRING)
    return bool(event.style) or (_is_string(event.value) and not event.value.startswith(":"))


def _is_string(text: str) -> bool:
    return bool(_RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _STRING)


def _is_plain(text: str) -> bool:
    """Ruby ignores the letter case of "yes" and "null"."""
    return bool(_PLAIN.fullmatch(text)) and _is_string(text.lower())
