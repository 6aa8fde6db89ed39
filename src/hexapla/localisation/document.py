"""What every translatable file offers: its languages, its units, and a way to write it again."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import category

from hexapla.core.languages import LanguagePair, agree, clean_tag, primary
from hexapla.core.segment import Context
from hexapla.localisation.directives import StringFormat
from hexapla.text.codes.masking import Content, is_blank

# A draft has a translation that nobody has approved: it stays, but is no match for other units and no reference.
UnitStatus = Literal["wanted", "translated", "draft", "locked"]
# In the state that a tool or a person has given a translation.
UNAPPROVED = re.compile(
    r"(?i)draft|fuzzy|reject|machine|\bn?mt\b|needs\W|pending|\b(?:un|dis|not\W?)(?:approv|review|confirm|verif|translat)"
)
# In the remark on a machine translation that no state or flag marks. It stays a draft for as long as this is there.
UNREVIEWED = "left unreviewed by hexapla"
_WORDS_SHOWN = 12
_LONGEST_SHOWN = 80


class UnitError(ValueError):
    """Why one unit cannot be translated. The rest of its file still is."""


class Failure(NamedTuple):
    unit: int  # counted from 1
    place: str
    reason: str


class UnitTranslation(NamedTuple):
    contents: list[Content]  # one for each of the unit's sources
    origin: str  # the engines that wrote it
    machine: bool = True  # False where all of it came from a memory
    flags: tuple[str, ...] = ()  # what the guards found wrong with it, or what a match differs in
    quality: float | None = None  # of its machine translation, as in `Choice`
    risk: float | None = None
    errors: tuple[tuple[int, int], ...] = ()  # of a unit with one source, where its doubtful words are
    words: tuple[str, ...] = ()  # the doubtful words
    triage: Literal["safe", "review"] | None = None  # of a machine translation, where the user set a limit on risk

    @property
    def needs_review(self) -> bool:
        return (self.machine and self.triage != "safe") or bool(self.flags)

    def remark(self) -> str:
        """A line for the reviewer."""
        doubts = f" Check: {', '.join(self.flags)}." if self.flags else ""
        origin = f"Machine translation by {self.origin}" if self.machine else f"From the {self.origin or 'source'}"
        review = "to be reviewed" if self.needs_review else UNREVIEWED
        return f"{origin}, {review}.{doubts}{self._estimate() if self.triage else ''}"

    def _estimate(self) -> str:
        risk = f" Risk of a major error: {'unknown' if self.risk is None else format(self.risk, '.1%')}."
        if not (self.needs_review and self.words):
            return risk
        more = len(self.words) - _WORDS_SHOWN
        words = ", ".join(map(_quoted, self.words[:_WORDS_SHOWN])) + (f" and {more} more" if more > 0 else "")
        return f"{risk} Doubtful words: {words}."


def _quoted(words: str) -> str:
    """On one line, and with no character that XML or a comment could not hold."""
    line = " ".join("".join(" " if category(char) in ("Cc", "Cs", "Cn") else char for char in words).split())
    return f'"{line}"' if len(line) <= _LONGEST_SHOWN else f'"{line[:_LONGEST_SHOWN]}..."'


class PluralForm(NamedTuple):
    name: str = ""  # in its file
    shown: str = ""  # what sets it apart from other forms with its wording, such as its sample number
    wordings: tuple[str, ...] = ()  # those whose arguments it may use, if not only its own
    needed: bool = True  # one that no number takes is filled only from a memory


class LengthLimit(NamedTuple):
    most: int
    encoding: str | None = None  # counts bytes in this encoding; without one, characters

    def size(self, text: str) -> int:
        return len(text.encode(self.encoding) if self.encoding else text)


def is_size(text: str) -> bool:
    """Whether a length limit is a number that a text could reach."""
    return text.isdecimal() and len(text) < 16


class Unit(NamedTuple):
    place: str  # for messages, such as "line 12"
    status: UnitStatus
    sources: list[Content]  # its segments or plural forms; of a wanted unit, those that lack a translation
    targets: list[Content]  # one for each source, where the unit has a translation
    fill: Callable[[UnitTranslation, Sequence[UnitTranslation]], None]  # takes the translation and its runners-up
    context: Context = Context()  # its notes and key
    format: StringFormat = StringFormat()
    fits: Callable[[list[str]], bool] = lambda texts: True  # given a text for each source
    meaning: str = ""  # tells it from other units with its text, as msgctxt does
    forms: Sequence[PluralForm] = ()  # of a plural, one for each source
    keeps_draft: bool = False  # a wanted unit has other parts that nobody has approved, and one mark for all

    def translated_parts(self) -> "Unit":
        """With only the sources that have a translation. It is wanted if there are none."""
        places = [at for at, target in enumerate(self.targets) if not is_blank(target)]
        if self.status in ("wanted", "locked") or len(places) == len(self.sources):
            return self
        return self.only(places) if places else self._replace(status="wanted")

    def only(self, places: Sequence[int]) -> "Unit":
        """For reading some of its translations."""
        return self._replace(
            sources=[self.sources[at] for at in places],
            targets=[self.targets[at] for at in places],
            forms=self.forms and [self.forms[at] for at in places],
        )


def names_source(declared: str | None, asked: LanguagePair | None) -> bool:
    """Whether a file gives its source language as its target, as one that was only extracted may."""
    return bool(
        asked and primary(asked.source) != primary(asked.target) and agree(clean_tag(declared or ""), asked.source)
    )


class Document(ABC):
    """A format is a subclass of this, and a line in `registry`."""

    takes_alternatives = False  # whether `Unit.fill` has a place for the runners-up
    marks_for_review = True  # whether a translation that needs no review can be written otherwise than one that does

    @abstractmethod
    def language(self, asked: LanguagePair | None) -> LanguagePair:
        """The pair to work in: the one asked for, unless the file contradicts it, or else the file's own."""

    @abstractmethod
    def units(self, pair: LanguagePair) -> Iterator[Unit]: ...

    def approved(self, pair: LanguagePair) -> Iterator[Unit]:
        """Its units as a memory: with only the translations that a person has approved."""
        return (unit for unit in self.existing(pair) if unit.status == "translated")

    def existing(self, pair: LanguagePair) -> Iterator[Unit]:
        """Every unit, with the translations that it has, approved or not. One that has none is wanted."""
        return map(Unit.translated_parts, self.units(pair))

    @abstractmethod
    def write(self, path: Path | None) -> None:
        """Write the file with what was filled in, whole or not at all; without a path, to standard output."""
