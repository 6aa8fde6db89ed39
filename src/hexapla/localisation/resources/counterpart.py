"""A translated file that is named alone, as a memory or for `check`. Its source is found by the platforms' customs."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair, primary
from hexapla.formats.lines import read_bytes
from hexapla.localisation.document import Document, Unit
from hexapla.localisation.resources.base import SourceFile


class WithSource(Document):
    def __init__(self, path: Path, read: Callable[[Path], SourceFile]) -> None:
        self._path, self._read = path, read
        if not path.is_file():
            read_bytes(path)  # which says what is wrong with it

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        pair = declared_pair(self._path, asked, [], [])
        others = (path for path in _sources(self._path, pair) if path.is_file() and not path.samefile(self._path))
        if not (source := next(others, None)):
            raise InputError(
                f"{self._path}: holds one language, and its source was not found; give the {pair.target} file, "
                f"at a path that differs from that of the {pair.source} file only in the language"
            )
        self._target = self._read(source).target(self._path)
        return self._target.language(pair)

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        return self._target.units(pair)

    def approved(self, pair: LanguagePair) -> Iterator[Unit]:
        return self._target.approved(pair)

    def write(self, path: Path | None) -> None:
        self._target.write(path)


def _sources(path: Path, pair: LanguagePair) -> Iterator[Path]:
    """en.json for de.json, values for values-pt-rBR, Strings.resx for Strings.de.resx, and Base.lproj for de.lproj."""
    details = r"(?:[-_+](?:[A-Z][a-z]{3}|r?[A-Z]{2}|\d{3}))*"
    tag = re.compile(rf"([-_.]?)(?:b\+)?(?<![^\W_]){primary(pair.target)}{details}(?![^\W_])")
    text = str(path.absolute())
    for found in reversed([*tag.finditer(text)]):
        names = (pair.source, pair.source.replace("-", "_"), primary(pair.source), "Base")
        for name in (*(found[1] + name for name in names), ""):
            yield Path(text[: found.start()] + name + text[found.end() :])
