"""What every translatable file offers: its languages, its units, and a way to write it again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Context
from hexapla.text.codes.masking import Content
from hexapla.text.codes.patterns import Syntax

# A draft has a translation that nobody has approved: it stays, but is no match for other units and no reference.
UnitStatus = Literal["wanted", "translated", "draft", "locked"]


class UnitError(ValueError):
    """Why one unit cannot be translated. The rest of its file still is."""


class UnitTranslation(NamedTuple):
    contents: list[Content]  # one for each of the unit's sources
    origin: str  # the engines that wrote it
    machine: bool = True  # False where all of it came from a memory
    flags: tuple[str, ...] = ()  # what the guards found wrong with it

    def remark(self) -> str:
        """A line for the reviewer."""
        doubts = f" Check: {', '.join(self.flags)}." if self.flags else ""
        return f"Machine translation by {self.origin}, to be reviewed.{doubts}"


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
    syntax: Syntax = Syntax()
    fits: Callable[[list[str]], bool] = lambda texts: True  # given a text for each source


class Document(ABC):
    """A format is a subclass of this, and a line in `registry`."""

    takes_alternatives = False  # whether `Unit.fill` has a place for the runners-up

    @abstractmethod
    def language(self, asked: LanguagePair | None) -> LanguagePair:
        """The pair to work in: the one asked for, unless the file contradicts it, or else the file's own."""

    @abstractmethod
    def units(self, pair: LanguagePair) -> Iterator[Unit]: ...

    @abstractmethod
    def write(self, path: Path | None) -> None:
        """Write the file with what was filled in, whole or not at all; without a path, to standard output."""
