"""What every monolingual format offers.

    source = read_source(path)            # in `registry`; parsed once, for any number of languages
    target = source.target(other_path)    # a `Document`; that file need not exist
    for unit in target.units(pair): ...   # unit.fill(...) works whether or not it has a translation
    target.drop(target.obsolete(pair))
    target.write(other_path)

A format with keys is a `KeyedFile` (`tree`), and one without is a `ProseFile`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from hexapla.core.files import is_stream
from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.formats.lines import open_output
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import Document, Unit, UnitTranslation
from hexapla.localisation.resources.prose.content import check_content
from hexapla.text.codes.masking import Content


def existing_file(path: Path | None) -> Path | None:
    return path if path and path.is_file() and not is_stream(path) else None


class SourceFile(ABC):
    """A parsed file. It never changes, so all its targets can share it."""

    keyed: ClassVar[bool] = False  # whether a key ties a translation to its source
    multilingual: ClassVar[bool] = False  # whether it holds its own translations, and so is its own target
    language: str | None = None  # if the file names its own

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path, self.encoding = path, encoding

    @abstractmethod
    def target(self, path: Path | None) -> "TargetFile":
        """Its translation into one language, starting from what `path` holds, if there is such a file."""


class TargetFile(Document):
    """Each unit has one source, and a `context.key` that no other has. A plural form or list item is its own unit.

    Any unit can be filled, also with the content of another key or of an earlier translation:
    `unit.fill(UnitTranslation([content], "", machine=False), ())`. The content may be `[plain(content)]`.
    """

    marks_for_review = False

    def __init__(self, source: SourceFile, path: Path | None) -> None:
        self.source = source
        self._existing = existing_file(path)

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return declared_pair(self.source.path, asked, [self.source.language], [])

    @abstractmethod
    def obsolete(self, pair: LanguagePair) -> dict[str, Content]:
        """The existing file's texts that belong to no unit, by key and in order. Without keys, that is all of them."""

    @abstractmethod
    def drop(self, keys: Iterable[str]) -> None:
        """Leave out the existing translations of these keys, obsolete or not, unless they are filled."""

    @abstractmethod
    def rendered(self) -> bytes:
        """What `write` would write. Call `units` first."""

    def write(self, path: Path | None) -> None:
        data = self.rendered()
        with open_output(path) as stream:
            stream.write(data)


class Passage(NamedTuple):
    """A stretch of prose that is translated as one, such as a paragraph or a heading."""

    place: str
    content: Content
    notes: str = ""
    format: StringFormat = StringFormat()


class ProseFile(SourceFile):
    """A format without keys. Its units are always wanted, and their keys count from "1"."""

    shares_markup: ClassVar[bool] = True  # whether a code of one file means the same in another

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        super().__init__(path, encoding)
        self.passages: list[Passage] = []

    @abstractmethod
    def render(self, translations: Mapping[int, Content], pair: LanguagePair) -> bytes:
        """The file with these passages, counted from 0, replaced. A content may be a passage of an earlier result."""

    def layout(self, pair: LanguagePair) -> bytes:
        """All of it but the passages, for comparing."""
        return self.render({at: ["\ufffd"] for at in range(len(self.passages))}, pair)

    def check(self, at: int, content: Content) -> None:
        """Raises `UnitError` if the passage cannot hold this translation."""
        check_content(content, self.passages[at].content)

    def target(self, path: Path | None) -> TargetFile:
        return _ProseTarget(self, path)


class _ProseTarget(TargetFile):
    source: ProseFile

    def __init__(self, source: ProseFile, path: Path | None) -> None:
        super().__init__(source, path)
        self._filled: dict[int, Content] = {}

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        self._pair = pair
        for at, (place, content, notes, string_format) in enumerate(self.source.passages):
            yield Unit(
                place, "wanted", [content], [], partial(self._fill, at), Context(notes, str(at + 1)), string_format
            )

    def obsolete(self, pair: LanguagePair) -> dict[str, Content]:
        passages = type(self.source)(self._existing, self.source.encoding).passages if self._existing else ()
        return {str(number): passage.content for number, passage in enumerate(passages, 1)}

    def drop(self, keys: Iterable[str]) -> None:
        """Nothing of the existing file is kept but what is filled in."""

    def rendered(self) -> bytes:
        return self.source.render(self._filled, self._pair)

    def _fill(self, at: int, new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
        self.source.check(at, new.contents[0])
        self._filled[at] = new.contents[0]
