"""Writing a keyed translation: the existing file with only its changed spans replaced, or else the source so."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hexapla.localisation.resources.slots import Layout, Slot, stem_of
from hexapla.localisation.resources.tree import LANGUAGE, KeyedFile, Node

_Piece = tuple[str, str | None]  # what lies before a member, and the member, unless it is left out


class _Shift(NamedTuple):
    """From the source's indentation to the translation's."""

    old: str = ""
    new: str = ""

    def apply(self, text: str, starts_line: bool = False) -> str:
        if self.old == self.new:
            return text
        line = r"(?m:^)(?=.*\S)" if starts_line else r"(?<=\n)(?=.)"
        return re.sub(line + re.escape(self.old), self.new, text)


class Writer(NamedTuple):
    source: KeyedFile
    existing: KeyedFile | None
    path: Path | None
    language: str
    layout: Layout
    filled: Mapping[str, str]  # by key, as the file spells it
    dropped: Collection[int]  # the id() of nodes of the existing file

    def text(self) -> str:
        root = self.layout.root
        if self.existing and root.kept:
            return self._updated(self.existing, root.kept, root) or ""
        return self._created(root, _Shift()) or ""

    def _created(self, slot: Slot, shift: _Shift) -> str | None:
        """A node of the source, translated. None if none of its texts is."""
        node, text = slot.node, self.source.text
        if node.kind == "fixed":
            if not self.source.copies(node, self.path):
                return None
            return shift.apply(self._head(node, node.end))
        inner = self.filled.get(slot.key) if node.kind == "text" else self._created_members(slot, shift)
        if inner is None:
            return None
        return shift.apply(self._head(node, node.inner[0])) + inner + shift.apply(text[node.inner[1] : node.end])

    def _head(self, node: Node, end: int) -> str:
        text = self.source.text
        if not node.label:
            return text[node.start : end]
        label = self.source.spell_language(self.language) if node.name == LANGUAGE else node.form
        return text[node.start : node.label[0]] + label + text[node.label[1] : end]

    def _created_members(self, parent: Slot, shift: _Shift) -> str | None:
        texts = self._new(parent, parent.members, shift)
        if parent is not self.layout.root and not _is_worth_writing(parent, texts):
            if not (parent.node.name == LANGUAGE and (node := parent.node)):
                return None
            return self.source.text[node.inner[0] : node.inner[0]]
        gaps = _gaps(self.source.text, parent.node)
        pieces = [(shift.apply(gaps.pop(slot.node.start, "")), texts.get(id(slot))) for slot in parent.members]
        return self._joined(pieces, parent.node.separator)

    def _new(self, parent: Slot, slots: Iterable[Slot], shift: _Shift) -> dict[int, str]:
        """Those of these members that can be written, by id()."""
        texts = {id(slot): text for slot in slots if (text := self._created(slot, shift)) is not None}
        lacking = [slot for slot in parent.members if id(slot) not in texts and not slot.kept]
        if not lacking:
            return texts
        # A plural without one of its forms fails for some numbers, and a list with a hole has its items shifted.
        stems = {stem_of(slot.node) for slot in lacking if slot.node.form}
        names = {slot.node.name for slot in lacking}
        is_short = False
        for slot in parent.members:
            node = slot.node
            is_short |= parent.node.kind == "list" and node.name in names
            if is_short or node.owner in names or (node.form and stem_of(node) in stems):
                texts.pop(id(slot), None)
        return texts

    def _updated(self, file: KeyedFile, old: Node, slot: Slot | None) -> str | None:
        """A node of the existing file, as it is to be. None if it goes."""
        inner = None
        if old.members or old.kind == "group":
            inner = self._updated_members(file, old, slot)
        elif slot is None or (inner := self.filled.get(slot.key) if old.kind == "text" else None) is None:
            return None if id(old) in self.dropped else file.text[old.start : old.end]
        if inner is None:
            return None
        return file.text[old.start : old.inner[0]] + inner + file.text[old.inner[1] : old.end]

    def _updated_members(self, file: KeyedFile, old: Node, parent: Slot | None) -> str | None:
        slots = parent.members if parent else ()
        by_old = {id(slot.old): slot for slot in slots if slot.old}
        new = self._additions(file, old, parent) if parent else {}
        after: dict[int | None, list[_Piece]] = {}
        anchor = None
        for slot in slots:
            if slot.old:
                anchor = id(slot.old)
            if id(slot) in new:
                after.setdefault(anchor, []).append(("", new[id(slot)]))
        pieces, gaps, gone = [*after.get(None, ())], _gaps(file.text, old), set[str | None]()
        for member in old.members:
            own = by_old.get(id(member))
            text = None if own and id(own) in new else self._updated(file, member, own if own and own.kept else None)
            if text is None and not (own and id(own) in new):
                gone.add(member.name)
            pieces += (gaps[member.start], None if member.owner in gone else text), *after.get(id(member), ())
        is_emptied = gone and not new and all(one.name in gone or one.kind == "fixed" for one in old.members)
        is_needed = old is file.root or old.name == LANGUAGE or (parent and any(text for _, text in pieces))
        return None if is_emptied and not is_needed else self._joined(pieces, old.separator)

    def _additions(self, file: KeyedFile, old: Node, parent: Slot) -> dict[int, str]:
        """What is fixed is added only to hold a place in a list, or where the file describes its other keys too."""
        describes = any(member.owner is not None for member in old.members)
        slots = [
            slot
            for slot in parent.members
            if not slot.kept
            and (has_text(slot) or (not slot.old and (old.kind == "list" or (describes and slot.node.owner))))
        ]
        if not slots:
            return {}
        first = old.members[0] if old.members else parent.node.members[0]
        shift = _Shift(
            self.source.indent_of(parent.node.members[0]), (file if old.members else self.source).indent_of(first)
        )
        whole = self.source.indents_text
        new = self._new(parent, slots, _Shift() if whole else shift)
        names = {slot.node.name for slot in slots if id(slot) in new}
        added = (slot for slot in slots if id(slot) in new and slot.node.owner in (None, *names))
        return {id(slot): shift.apply(new[id(slot)], True) if whole else new[id(slot)] for slot in added}

    def _joined(self, pieces: Sequence[_Piece], separator: str) -> str:
        if separator:
            kept = [(gap or separator) + text for gap, text in pieces if text is not None]
            first = next((text for _, text in pieces if text is not None), "")
            return "".join([first, *kept[1:]])
        parts = [part for piece in pieces for part in piece if part]
        if self.source.by_lines:
            parts[:-1] = [part if part.endswith("\n") else f"{part}\n" for part in parts[:-1]]
        return "".join(parts)


def has_text(slot: Slot) -> bool:
    return slot.node.kind == "text" or any(map(has_text, slot.members))


def _is_worth_writing(parent: Slot, texts: Mapping[int, str]) -> bool:
    """A part of a list would hide the whole one that the program could fall back on."""
    if parent.node.kind == "list":
        return len(texts) == len(parent.members)
    translatable = [id(slot) in texts for slot in parent.members if has_text(slot)]
    return any(translatable) or not translatable


def _gaps(text: str, node: Node) -> dict[int, str]:
    """What lies before each member, by its start."""
    ends = [node.inner[0], *[member.end for member in node.members]]
    return {member.start: text[end : member.start] for end, member in zip(ends, node.members, strict=False)}
