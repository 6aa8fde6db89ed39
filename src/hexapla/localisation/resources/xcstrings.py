"""Xcode's string catalogues, which hold every language. One language at a time is read as a JSON file of its own."""

import json
from copy import copy
from pathlib import Path
from typing import Any, Self

from hexapla.core.errors import InputError
from hexapla.core.languages import LANGUAGE_TAG, LanguagePair, same_variant
from hexapla.localisation.directives import format_in
from hexapla.localisation.document import UnitTranslation
from hexapla.localisation.resources.base import TargetFile, existing_file
from hexapla.localisation.resources.json_syntax import JsonSyntax, member, string_at
from hexapla.localisation.resources.keyed import KeyedTarget
from hexapla.localisation.resources.slots import Layout
from hexapla.localisation.resources.tree import Node, fixed, mark_plural
from hexapla.text.codes.masking import plain

_Entries = dict[str, dict[str, Any]]


class _Catalogue(JsonSyntax):
    """The file as it is."""

    def parse(self) -> Node:
        try:
            data = json.loads(self.text)
        except (ValueError, RecursionError):
            self.scanned()  # which says where
            data = None
        strings = data.get("strings") if isinstance(data, dict) else None
        if not (
            isinstance(strings, dict)
            and isinstance(data.get("sourceLanguage"), str)
            and all(map(_is_entry, strings.values()))
        ):
            raise InputError(f"{self.path}: not a string catalogue, with sourceLanguage and strings; open it in Xcode")
        self.language, self.entries = data["sourceLanguage"], strings
        return Node("", "fixed", 0, len(self.text))

    def with_localizations(self, changed: _Entries) -> bytes:
        """Only these entries are written again, and as Xcode writes them."""
        strings = member(self.scanned(), "strings") if changed else None
        parts, done = list[str](), 0
        colon = " : " if '"strings" :' in self.text else ": "
        for node in (node for node in (strings.members if strings else ()) if node.name in changed):
            entry = {**self.entries[node.name], "localizations": dict(sorted(changed[node.name].items()))}
            indent = self.indent_of(node)
            step = indent[: len(indent) // 2] or None
            text = json.dumps(dict(sorted(entry.items())), ensure_ascii=False, indent=step, separators=(",", colon))
            parts += self.text[done : self.text.index("{", self.key_end(node))], text.replace("\n", f"\n{indent}")
            done = node.end
        return self.saved.encoded("".join([*parts, self.text[done:]]))


class StringCatalogue(JsonSyntax):
    """Its `text` is a view of the catalogue: each key with its localization in one language."""

    multilingual = explicit_zero = mirrors = True

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path, self.encoding = path, encoding
        self.source: StringCatalogue = self
        self.catalogue = _Catalogue(path, encoding)
        self.language, entries = self.catalogue.language, self.catalogue.entries
        self.keys = [key for key, entry in entries.items() if key and _is_translatable(entry)]
        own = {key: _localizations(entries[key]).get(self.language or "") for key in self.keys}
        self.originals = {key: one or _unit("translated", key) for key, one in own.items()}
        self._view(self.originals)

    def viewed(self, localizations: _Entries) -> Self:
        view = copy(self)
        vars(view).pop("_line_starts", None)
        view.language = None
        view._view(localizations)
        return view

    def parse(self) -> Node:
        root = self.scanned()
        entries = self.source.catalogue.entries
        root.members = [self._read(one, str(entries[one.name].get("comment", ""))) for one in root.members]
        return root

    def spell_translation(self, new: UnitTranslation, node: Node) -> str:
        state = "needs_review" if new.needs_review else "translated"
        return json.dumps(_unit(state, plain(new.contents[0]))["stringUnit"])

    def place_of(self, node: Node, key: str) -> str:
        return f"key {json.dumps(key[:80], ensure_ascii=False)}"

    def error(self, at: int, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def target(self, path: Path | None) -> TargetFile:
        return _Translation(self, path)

    def _view(self, localizations: _Entries) -> None:
        self.text = json.dumps(localizations, separators=(",", ":"))
        self.root = self.parse()

    def _read(self, node: Node, notes: str) -> Node:
        if node.name == "stringUnit" and (value := member(node, "value")) and value.kind == "text":
            inner, state = (node.inner[0] - 1, node.end), string_at(node, "state")
            content = [] if state == "new" and self.source is not self else value.content
            unit = Node("", "text", node.start, node.end, inner, content, notes=notes, draft=state != "translated")
            unit.format = format_in(plain(content), "apple")
            return unit
        if node.kind != "group" or node.name == "stringSet":
            return fixed(node)
        node.members, node.whole = [self._read(one, notes) for one in node.members], True
        if len(node.members) == 1 and (unit := node.members[0]).name == "":
            unit.name, unit.start, unit.end = node.name, node.start, node.end
            return unit
        if node.name == "plural":
            mark_plural(node, self.key_end)
        return node


class _Translation(KeyedTarget):
    source: StringCatalogue
    marks_for_review = True

    def __init__(self, source: StringCatalogue, path: Path | None) -> None:
        super().__init__(source, None)
        self._all = {key: _localizations(entry) for key, entry in source.catalogue.entries.items()}
        if (other := existing_file(path)) and not other.samefile(source.path):  # an earlier output
            for key, entry in _Catalogue(other, source.encoding).entries.items():
                if key in self._all:
                    theirs = {tag: one for tag, one in _localizations(entry).items() if tag != source.language}
                    self._all[key] = self._all[key] | theirs

    def rendered(self) -> bytes:
        catalogue, written, now = self.source.catalogue, json.loads(self._text() or "{}"), dict(self._all)
        for key in self.source.keys:
            if written.get(key) != self._found.get(key):
                others = {tag: one for tag, one in now[key].items() if tag != self._tag}
                now[key] = others | ({self._tag: _sorted(written[key])} if key in written else {})
        return catalogue.with_localizations(
            {key: own for key, own in now.items() if own != _localizations(catalogue.entries[key])}
        )

    def _laid_out(self, pair: LanguagePair) -> Layout:
        if pair != self._pair:
            tags = sorted({tag for own in self._all.values() for tag in own if LANGUAGE_TAG.fullmatch(tag)})
            alike = (tag for tag in tags if same_variant(tag, pair.target) and tag != self.source.language)
            self._tag = pair.target if pair.target in tags else next(alike, pair.target)
            found = {key: self._all[key][self._tag] for key in self.source.keys if self._tag in self._all[key]}
            self._found = self.source.originals if self._tag == self.source.language else found
            self._file = self.source.viewed(self._found)
        return super()._laid_out(pair)


def _is_entry(entry: Any) -> bool:
    own = entry.get("localizations", {}) if isinstance(entry, dict) else None
    return isinstance(own, dict) and all(isinstance(one, dict) for one in own.values())


def _is_translatable(entry: dict[str, Any]) -> bool:
    has_phrases = any("stringSet" in one for one in _localizations(entry).values())  # Siri's, which are no translations
    return entry.get("shouldTranslate") is not False and entry.get("extractionState") != "stale" and not has_phrases


def _localizations(entry: dict[str, Any]) -> _Entries:
    own: _Entries = entry.get("localizations", {})
    return own


def _unit(state: str, value: str) -> dict[str, Any]:
    return {"stringUnit": {"state": state, "value": value}}


def _sorted(value: Any) -> Any:
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value
