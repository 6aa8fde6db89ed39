"""Translation memories: the approved translations in them, and exact matches."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hexapla.base.progress import log
from hexapla.corpus.language import LanguagePair
from hexapla.formats.localisation.codes import VERBATIM, Content, Syntax, Tagged, is_blank, plain
from hexapla.formats.localisation.document import Document, Unit
from hexapla.formats.localisation.files import open_memory
from hexapla.formats.localisation.icu import is_icu


class Match(NamedTuple):
    source: Tagged
    translation: str  # in the source's tags


def approved(document: Document, pair: LanguagePair) -> Iterator[tuple[Unit, int]]:
    """Each unit with the place of a translation in it. Fuzzy entries and unreviewed machine output are left out."""
    for unit in document.units(document.language(pair)):
        if unit.status == "translated":
            yield from ((unit, at) for at, target in enumerate(unit.targets) if not is_blank(target))


class Memory:
    """Where translations of one source differ, one with the same context wins, and then the last one read."""

    def __init__(self, paths: Iterable[Path], pair: LanguagePair, encoding: str = "utf-8") -> None:
        self._targets: dict[tuple[object, ...], str] = {}
        for path in paths:
            unit = None
            for unit, at in approved(open_memory(path, encoding), pair):
                self._add(unit, at)
            if unit is None:
                log.warning(f"{path}: holds no approved translation for {pair}, so it can give no match.")

    def matches(self, unit: Unit) -> list[Match | None]:
        """One for each source of a unit, where codes and length limit allow."""
        found: list[Match | None] = [None] * len(unit.sources)
        if not self._targets:
            return found
        texts = [""] * len(found)
        for at, content in enumerate(unit.sources):
            source = _whole(content, unit.syntax)
            for target in filter(None, map(self._targets.get, _keys(source, unit, at))):
                if restored := source.restore(target):
                    found[at], texts[at] = Match(source, target), plain(restored)
                    break
        return found if any(found) and unit.fits(texts) else [None] * len(found)

    def _add(self, unit: Unit, at: int) -> None:
        """Under each way in which a document may show the source, so that matches cross formats."""
        for syntax in dict.fromkeys([unit.syntax, Syntax(), VERBATIM]):
            source = _whole(unit.sources[at], syntax)
            self._targets.update(dict.fromkeys(_keys(source, unit, at), source.tag_translation(unit.targets[at])))
            if source.markup == "text" and not syntax.doubled:
                break  # with no code in it, it looks the same everywhere


def _whole(source: Content, syntax: Syntax) -> Tagged:
    return Tagged(source, VERBATIM if is_icu(source) else syntax)


def _keys(source: Tagged, unit: Unit, at: int) -> list[tuple[object, ...]]:
    """The closest first. Two plural forms can have one source, so the place in the unit counts as context."""
    return [(source.markup, source.text, unit.context, at), (source.markup, source.text)]
