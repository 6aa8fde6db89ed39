"""Translation memories: the approved translations in them, and exact matches."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hexapla.core.console import log
from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import Document, Unit
from hexapla.localisation.icu import is_icu
from hexapla.localisation.registry import open_memory
from hexapla.text.codes.masking import Content, Masked, is_blank, plain
from hexapla.text.codes.patterns import VERBATIM, Syntax


class MemoryMatch(NamedTuple):
    source: Masked
    translation: str  # in the source's tags


def approved(document: Document, pair: LanguagePair) -> Iterator[tuple[Unit, int]]:
    """Each unit with the place of a translation in it. Fuzzy entries and unreviewed machine output are left out."""
    for unit in document.units(document.language(pair)):
        if unit.status == "translated":
            yield from ((unit, at) for at, target in enumerate(unit.targets) if not is_blank(target))


class TranslationMemory:
    """Where translations of one source differ, one with the same context wins, and then the last one read."""

    def __init__(self, paths: Iterable[Path], pair: LanguagePair, encoding: str = "utf-8") -> None:
        self._targets: dict[tuple[object, ...], str] = {}
        for path in paths:
            unit = None
            for unit, at in approved(open_memory(path, encoding), pair):
                self._add(unit, at)
            if unit is None:
                log.warning(f"{path}: holds no approved translation for {pair}, so it can give no match.")

    def matches(self, unit: Unit) -> list[MemoryMatch | None]:
        """One for each source of a unit, where codes and length limit allow."""
        found: list[MemoryMatch | None] = [None] * len(unit.sources)
        if not self._targets:
            return found
        texts = [""] * len(found)
        for at, content in enumerate(unit.sources):
            source = _whole(content, unit.syntax)
            for target in filter(None, map(self._targets.get, _keys(source, unit, at))):
                if restored := source.restore(target):
                    found[at], texts[at] = MemoryMatch(source, target), plain(restored)
                    break
        return found if any(found) and unit.fits(texts) else [None] * len(found)

    def _add(self, unit: Unit, at: int) -> None:
        """Under each way in which a document may show the source, so that matches cross formats."""
        for syntax in dict.fromkeys([unit.syntax, Syntax(), VERBATIM]):
            source = _whole(unit.sources[at], syntax)
            self._targets.update(dict.fromkeys(_keys(source, unit, at), source.tag_translation(unit.targets[at])))
            if source.markup == "text" and not syntax.doubled:
                break  # with no code in it, it looks the same everywhere


def _whole(source: Content, syntax: Syntax) -> Masked:
    return Masked(source, VERBATIM if is_icu(source) else syntax)


def _keys(source: Masked, unit: Unit, at: int) -> list[tuple[object, ...]]:
    """The closest first. Two plural forms can have one source, so the place in the unit counts as context."""
    return [(source.markup, source.text, unit.context.notes, at), (source.markup, source.text)]
