"""The translation of a keyed file: its units, and what has been done to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.localisation.document import Unit, UnitStatus, UnitTranslation, names_source
from hexapla.localisation.icu import is_copy
from hexapla.localisation.resources.base import TargetFile
from hexapla.localisation.resources.slots import Layout, Slot
from hexapla.localisation.resources.tree import KeyedFile, Raw
from hexapla.localisation.resources.writing import Writer
from hexapla.text.codes.masking import Content, is_blank, joined, plain

_COMMENTS = re.compile(r"(?:(?:(?:[#!]|//).*+|/\*(?>[\s\S]*?\*/))\s*+)++")


class KeyedTarget(TargetFile):
    source: KeyedFile

    def __init__(self, source: KeyedFile, path: Path | None) -> None:
        super().__init__(source, path)
        self._path = path
        self._file = type(source)(self._existing, source.encoding, source) if self._existing else None
        self._pair = LanguagePair("", "")
        self._filled: dict[str, str] = {}
        self._dropped: set[str] = set()

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        if asked or not (self._file and self._file.language):
            asked = super().language(asked)
        file = self._file or self.source
        return declared_pair(file.path, asked, [self.source.language], [file.language if self._file else None])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        source = self.source
        for key, slot in self._laid_out(pair).texts.items():
            node, old = slot.node, slot.kept
            status: UnitStatus = "locked" if slot.locked else "wanted"
            targets = []
            if old and old.content and (not is_blank(old.content) or is_blank(node.content)):
                status, targets = "draft" if old.draft else "translated", [old.content]
            context, fill = Context(node.notes, key), partial(self._fill, slot)
            string_format = node.format or source.string_format
            yield Unit(
                source.place_of(node, key),
                status,
                [node.content],
                targets,
                fill,
                context,
                string_format,
                forms=slot.forms,
            )

    def approved(self, pair: LanguagePair) -> Iterator[Unit]:
        """Many tools fill what is untranslated with its source."""
        return (unit for unit in super().approved(pair) if plain(unit.sources[0]) != plain(unit.targets[0]))

    def obsolete(self, pair: LanguagePair) -> dict[str, Content]:
        return {key: node.content for key, node in self._laid_out(pair).obsolete.items()}

    def drop(self, keys: Iterable[str]) -> None:
        self._dropped.update(keys)

    def rendered(self) -> bytes:
        file = self._file if self._file and self._layout.root.kept else self.source
        if file is self._file and not (self._filled or self._dropped):
            return file.saved.encoded(file.text)
        return file.saved.encoded(file.finished(self._with_header(self._text())))

    def _with_header(self, text: str) -> str:
        """A translation with no entries is made anew from the source, but its comments, such as a licence, stay."""
        header = self._file.text.strip() if self._file and not self._file.root.members else ""
        return f"{header}\n\n{text}" if _COMMENTS.fullmatch(header) and header not in text else text

    def _text(self) -> str:
        layout = self._layout
        olds = (layout.texts[key].kept for key in self._dropped if key in layout.texts)
        dropped = {id(node) for node in (*olds, *map(layout.obsolete.get, self._dropped)) if node}
        return Writer(self.source, self._path, self._pair.target, layout, self._filled, dropped).text(self._file)

    def _laid_out(self, pair: LanguagePair) -> Layout:
        if pair != self._pair:
            if self._file and names_source(self._file.language, pair):
                raise InputError(f"{self._file.path}: its language is {self._file.language}; make that {pair.target}")
            self._pair, self._layout = pair, Layout(self.source, self._file.root if self._file else None, pair)
        return self._layout

    def _fill(self, slot: Slot, new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
        old, source, content = slot.kept, slot.node.content, new.contents[0]
        if raw := [part for part in (*(old.content if old else ()), *source) if isinstance(part, Raw)]:
            new = new._replace(contents=[_with_raw(content, raw)])
        elif "{" in plain(source) and is_copy(content, source, self._pair):
            new = new._replace(contents=[source])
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
