"""Writing a keyed translation: the existing file with only its changed spans replaced, or else the source so."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hexapla.localisation.resources.slots import Layout, Slot, stem_of, texts_of
from hexapla.localisation.resources.tree import LANGUAGE, KeyedFile, Node

_Piece = tuple[str, str | None]  # what lies before a member, and the member, unless it is left out
_INDENT = re.compile(r"(?<=\n)[ \t]+")


class _Shift(NamedTuple):
    """From the source's indentation to the translation's."""

    old: str
    new: str

    def scaled(self, text: str) -> str:
        """From two spaces for each level to four, or to a tab."""
        if not (self.old and self.new):
            return re.sub(rf"(?<=\n){self.old}(?=.)", self.new, text)
        return _INDENT.sub(lambda indent: self.new[0] * (len(indent[0]) * len(self.new) // len(self.old)), text)


class Writer(NamedTuple):
    source: KeyedFile
    path: Path | None
    language: str
    layout: Layout
    filled: Mapping[str, str]  # by key, as the file spells it
    dropped: Collection[int]  # the id() of nodes of the existing file
    shift: _Shift | None = None

    def text(self, existing: KeyedFile | None) -> str:
        root = self.layout.root
        return (self._updated(existing, root.kept, root) if existing and root.kept else self._created(root)) or ""

    def _created(self, slot: Slot) -> str | None:
        """A node of the source, translated. None if it has to be left out."""
        node, text = slot.node, self.source.text
        if node.kind == "fixed":
            is_copied = slot is self.layout.root or self.source.copies(node, self.path)
            return self._head(node, node.end) if is_copied else None
        inner = self.filled.get(slot.key) if node.kind == "text" else self._created_members(slot)
        if inner is None:
            return None
        return self._head(node, node.inner[0]) + inner + self._indented(text[node.inner[1] : node.end])

    def _head(self, node: Node, end: int) -> str:
        text = self.source.text
        if not node.label:
            return self._indented(text[node.start : end])
        label = self.source.spell_language(self.language) if node.name == LANGUAGE else node.form
        return self._indented(text[node.start : node.label[0]] + label + text[node.label[1] : end])

    def _indented(self, text: str) -> str:
        return self.shift.scaled(text) if self.shift else text

    def _created_members(self, parent: Slot) -> str | None:
        texts = self._new(parent, parent.members)
        if len(texts) < len(parent.members) and not self._is_worth_writing(parent, texts):
            return None
        gaps = _gaps(self.source.text, parent.node)
        pieces = [(self._indented(gaps.pop(slot.node.start, "")), texts.get(id(slot))) for slot in parent.members]
        return _joined(pieces, parent.node.separator)

    def _is_worth_writing(self, parent: Slot, texts: Mapping[int, str]) -> bool:
        if parent is self.layout.root or parent.node.name == LANGUAGE:
            return parent.node.kind != "list" or bool(texts)
        translatable = [id(slot) in texts for slot in parent.members if _has_text(slot)]
        return all(translatable) if parent.node.whole else any(translatable)

    def _new(self, parent: Slot, slots: Iterable[Slot]) -> dict[int, str]:
        """Those of these members that can be written, by id()."""
        texts = {id(slot): text for slot in slots if (text := self._created(slot)) is not None}
        if not (lacking := [slot.node for slot in parent.members if id(slot) not in texts and not slot.kept]):
            return texts
        # A plural without one of its forms fails for some numbers, and a list with a hole has its items shifted.
        stems, names = {stem_of(node) for node in lacking if node.form}, {node.name for node in lacking}
        is_short = False
        for slot in parent.members:
            node = slot.node
            is_short |= parent.node.kind == "list" and node.name in names
            if is_short or node.owner in names or (node.form and stem_of(node) in stems):
                texts.pop(id(slot), None)
        return texts

    def _updated(self, file: KeyedFile, old: Node, slot: Slot | None) -> str | None:
        """A node of the existing file, as it is to be. None if it goes."""
        if old.members:
            inner = self._updated_members(file, old, slot)
        elif (inner := self.filled.get(slot.key) if slot and old.kind == "text" else None) is None:
            return None if id(old) in self.dropped else file.text[old.start : old.end]
        if inner is None:
            return None
        return file.text[old.start : old.inner[0]] + inner + file.text[old.inner[1] : old.end]

    def _updated_members(self, file: KeyedFile, old: Node, parent: Slot | None) -> str | None:
        slots = parent.members if parent else ()
        new = self._additions(file, old, parent) if parent else {}
        own = {id(slot.old): slot for slot in slots if slot.old}
        texts = {}
        for member in old.members:
            slot = own.get(id(member))
            texts[member.name] = new.get(id(slot)) or self._updated(file, member, slot if slot and slot.kept else None)
        if None in texts.values():
            _mend_gaps(file, old, texts)
            is_emptied = not (new or any(texts[member.name] for member in old.members if member.kind != "fixed"))
            if is_emptied and old is not file.root and old.name != LANGUAGE:
                return None
        after, gaps = _by_predecessor(slots, new), _gaps(file.text, old)
        pieces = after.get(None, [])
        for member in old.members:
            pieces += (gaps[member.start], texts[member.name]), *after.get(id(member), ())
        return _joined(pieces, old.separator)

    def _additions(self, file: KeyedFile, old: Node, parent: Slot) -> dict[int, str]:
        """The members that come from the source, by id()."""
        slots = [slot for slot in parent.members if not slot.kept and _has_text(slot)]
        names = {slot.node.name for slot in slots}
        if not any(member.owner is not None for member in old.members):  # it does not describe its keys
            names.clear()
        is_changed = parent.node.whole and any(slot.key in self.filled for slot in texts_of(parent))
        for slot in (slot for slot in parent.members if slot.node.kind == "fixed"):
            if slot.node.owner is not None:
                is_added = not slot.old and slot.node.owner in names
            else:
                is_added = is_changed and (self.source.mirrors or not slot.kept)
            if is_added or (not slot.old and self.source.adds(slot.node, file)):
                slots.append(slot)
        if not slots:
            return {}
        shift = _Shift(self.source.indent_of(parent.node.members[0]), file.indent_of(old.members[0]))
        new = self._new(parent, slots)
        moved = {at: own for at, text in new.items() if (own := self.source.moved(text, parent.node, old))}
        return moved or (new if shift.old == shift.new else self._replace(shift=shift)._new(parent, slots))


def _has_text(slot: Slot) -> bool:
    return slot.node.kind == "text" or any(map(_has_text, slot.members))


def _by_predecessor(slots: Sequence[Slot], new: Mapping[int, str]) -> dict[int | None, list[_Piece]]:
    """New members, by the id() of the existing one that they follow in the source."""
    after: dict[int | None, list[_Piece]] = {}
    last = None
    for slot in slots if new else ():
        if slot.old:
            last = id(slot.old)
        elif id(slot) in new:
            after.setdefault(last, []).append(("", new[id(slot)]))
    return after


def _mend_gaps(file: KeyedFile, old: Node, texts: dict[str, str | None]) -> None:
    """What describes a key goes with it, and a list loses only its end."""
    is_followed = False
    for member in reversed(old.members):
        if member.owner in texts and texts[member.owner or ""] is None:
            texts[member.name] = None
        elif is_followed and texts[member.name] is None:
            texts[member.name] = file.text[member.start : member.end]
        is_followed = old.kind == "list" and texts[member.name] is not None


def _joined(pieces: Sequence[_Piece], separator: str) -> str:
    """Comments and blank lines before a member that is left out stay, and its separator goes."""
    parts: list[str] = []
    for gap, text in pieces:
        if not separator:
            parts += gap, text or ""
        elif text is None:
            if rest := gap.rpartition("\n")[0] * separator.startswith("\n"):
                parts.append(rest if parts else rest.lstrip())
        elif any(parts):
            parts += gap or separator, text
        else:
            parts += gap.lstrip() * separator.startswith("\n"), text
    return "".join(parts)


def _gaps(text: str, node: Node) -> dict[int, str]:
    """What lies before each member, by its start."""
    ends = [node.inner[0], *[member.end for member in node.members]]
    return {member.start: text[end : member.start] for end, member in zip(ends, node.members, strict=False)}
