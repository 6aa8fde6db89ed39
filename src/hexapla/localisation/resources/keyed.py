"""The translation of a keyed file: its units, and what has been done to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.localisation.document import Unit, UnitStatus, UnitTranslation
from hexapla.localisation.resources.base import TargetFile
from hexapla.localisation.resources.slots import Layout, Slot, is_own_plural
from hexapla.localisation.resources.tree import KeyedFile, Raw
from hexapla.localisation.resources.writing import Writer
from hexapla.text.codes.masking import Content, is_blank, joined


class KeyedTarget(TargetFile):
    source: KeyedFile

    def __init__(self, source: KeyedFile, path: Path | None) -> None:
        super().__init__(source, path)
        self._path = path
        self._file = self._read()
        self._pair: LanguagePair | None = None
        self._filled: dict[str, str] = {}
        self._dropped: set[str] = set()

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        own = self._file.language if self._file else None
        return (
            super().language(asked)
            if asked or not own
            else declared_pair(self.source.path, None, [self.source.language], [own])
        )

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        source = self.source
        for key, slot in self._laid_out(pair).texts.items():
            node, old = slot.node, slot.kept
            status: UnitStatus = "locked" if slot.old and is_own_plural(slot) else "wanted"
            if old and (not is_blank([*old.content]) or is_blank([*node.content])):
                status = "draft" if old.draft else "translated"
            yield Unit(
                f"line {source.line_of(node.inner[0])}",
                status,
                [[*node.content]],
                [[*old.content]] if old and status != "wanted" else [],
                partial(self._fill, slot),
                Context(node.notes, key),
                node.format or source.string_format,
                forms=slot.forms,
            )

    def obsolete(self, pair: LanguagePair) -> dict[str, Content]:
        return {key: [*node.content] for key, node in self._laid_out(pair).obsolete.items()}

    def drop(self, keys: Iterable[str]) -> None:
        self._dropped.update(keys)

    def rendered(self) -> bytes:
        assert self._pair, "units() comes first"
        layout = self._layout
        olds = (layout.texts[key].kept if key in layout.texts else None for key in self._dropped)
        dropped = {id(node) for node in (*olds, *map(layout.obsolete.get, self._dropped)) if node}
        text = Writer(self.source, self._file, self._path, self._pair.target, layout, self._filled, dropped).text()
        file = self._file if self._file and layout.root.kept else self.source
        return file.saved.encoded(file.finished(text))

    def _read(self) -> KeyedFile | None:
        return type(self.source)(self._existing, self.source.encoding, self.source) if self._existing else None

    def _laid_out(self, pair: LanguagePair) -> Layout:
        if pair != self._pair:
            self._pair, self._layout = pair, Layout(self.source, self._file.root if self._file else None, pair)
        return self._layout

    def _fill(self, slot: Slot, new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
        old = slot.kept
        if raw := [part for part in (*(old.content if old else ()), *slot.node.content) if isinstance(part, Raw)]:
            new = new._replace(contents=[_with_raw(new.contents[0], raw)])
        file, node = (self._file, old) if self._file and old else (self.source, slot.node)
        self._filled[slot.key] = file.spell_translation(new, node)


def _with_raw(content: Content, codes: Sequence[Raw]) -> Content:
    """A memory gives plain text, in which the file's own markup has to be found again."""
    if any(isinstance(part, Raw) for part in content):
        return content
    known = {code.native: code for code in codes}
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(known, key=len, reverse=True)))})")
    pieces = (pattern.split(part if isinstance(part, str) else part.native) for part in content)
    return joined(known.get(piece, piece) for part in pieces for piece in part)
