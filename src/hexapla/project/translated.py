"""One file in one language: which of its translations stand, and how it is to be written."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import Unit, UnitTranslation
from hexapla.project.lock import MACHINE, PEOPLE, Record
from hexapla.project.paths import ProjectFile
from hexapla.project.texts import stored, wording_of
from hexapla.text.codes.masking import Content


@dataclass(slots=True)
class Entry:
    key: str
    unit: Unit
    source: str  # its digest
    state: Literal["current", "missing", "stale", "locked"]
    record: Record | None = None  # of the text that it had
    new: UnitTranslation | None = None
    by: str = MACHINE  # of the new text
    is_moved: bool = False

    @property
    def is_wanted(self) -> bool:
        return self.state in ("missing", "stale") and self.new is None

    @property
    def is_by_a_person(self) -> bool:
        return (self.by if self.new else self.record.by if self.record and self.state == "current" else "") in PEOPLE

    @property
    def texts(self) -> Sequence[Content]:
        return self.new.contents if self.new else self.unit.targets

    def record_of(self, text: str, by: str) -> Record:
        return Record(self.key, self.source, text, by, wording_of(self.unit))

    def fill(self, new: UnitTranslation, others: Sequence[UnitTranslation] = ()) -> None:
        self.unit.fill(new, others)
        self.new = new

    def as_unit(self) -> Unit:
        return self.unit._replace(status="wanted" if self.is_wanted else "translated", fill=partial(Entry.fill, self))


class Displaced(NamedTuple):
    """A translation whose key is gone, or has another source now."""

    record: Record
    contents: Sequence[Content] = ()  # none if only the lock has it

    def kept(self) -> Record:
        return self.record._replace(kept=self.record.kept or tuple(map(stored, self.contents)))


class TranslatedFile(ABC):
    keyed_by_source = False  # so that a changed source looks like one key removed and another added
    takes_foreign_markup = False  # whether a text from another file can bring its codes along

    def __init__(self, file: ProjectFile, pair: LanguagePair) -> None:
        self.file, self.pair, self.path = file, pair, file.targets[pair.target]
        self.entries: list[Entry] = []
        self.displaced: list[Displaced] = []
        self.removed: list[str] = []  # the keys that are to go
        self.obstacle = ""  # why it cannot be brought up to date
        self.lags = False  # something other than its texts is out of date
        self.loses_edits = False  # writing it may undo a person's work for which the source has no place
        self.saved_as = ""  # where that version went, from the project's folder

    def records(self) -> Iterator[Record]:
        """Of the file as it was read."""
        yield from (entry.record for entry in self.entries if entry.state == "current" and entry.record)
        yield from (one.record for one in self.displaced if not one.record.kept)

    def label_of(self, entry: Entry) -> str:
        """For a person to find it by."""
        return entry.key

    def has_changed(self) -> bool:
        return bool(self.removed or self.lags) or any(entry.new for entry in self.entries)

    @abstractmethod
    def rendered(self) -> bytes: ...

    @abstractmethod
    def records_in(self, copy: Path) -> Iterator[Record]:
        """Of the rendered file, read back, since a digest must be of what the next run will read."""

    def final(self, rendered: bytes) -> bytes:
        """What to write, just before that is done."""
        return rendered
