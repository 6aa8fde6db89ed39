"""A memory that also takes units one by one, and can list what it holds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import Unit
from hexapla.localisation.memory import TranslationMemory, _Entry
from hexapla.text.codes.masking import plain


class KnownTranslations(TranslationMemory):
    def __init__(self, paths: Iterable[Path], pair: LanguagePair, encoding: str = "utf-8") -> None:
        self._added: list[_Entry] = []
        super().__init__(paths, pair, encoding)

    def add(self, unit: Unit) -> None:
        """One with a target for each source."""
        for at in range(len(unit.sources)):
            self._add(_Entry(unit, at))

    def pairs(self) -> Iterator[tuple[str, str]]:
        return ((plain(unit.sources[at]), plain(unit.targets[at])) for unit, at, _ in self._added)

    def _add(self, entry: _Entry) -> None:
        self._added.append(entry)
        super()._add(entry)


def pairs_in(units: Iterable[Unit]) -> Iterator[tuple[str, str]]:
    """The sources and texts of those that have a translation."""
    for unit in units:
        if unit.status in ("translated", "draft") and len(unit.sources) == len(unit.targets):
            yield from zip(map(plain, unit.sources), map(plain, unit.targets), strict=True)
