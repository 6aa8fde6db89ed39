"""What every translatable file offers: its languages, its units, and a way to write it again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from hexapla.base.errors import InputError
from hexapla.corpus.language import LanguagePair, normal_tag
from hexapla.formats.localisation.codes import Content, Syntax

# A draft has a translation that nobody has approved: it stays, but is no match for other units and no reference.
Status = Literal["wanted", "translated", "draft", "locked"]

_SCRIPTS = {"latin": "Latn", "latn": "Latn", "cyrillic": "Cyrl"}  # as gettext's locales name them


class UnitError(ValueError):
    """Why one unit cannot be translated. The rest of its file still is."""


class Translation(NamedTuple):
    contents: list[Content]  # one for each of the unit's sources
    origin: str  # the engines that wrote it
    machine: bool = True  # False where all of it came from a memory
    flags: tuple[str, ...] = ()  # what the guards found wrong with it

    def remark(self) -> str:
        """A line for the reviewer."""
        doubts = f" Check: {', '.join(self.flags)}." if self.flags else ""
        return f"Machine translation by {self.origin}, to be reviewed.{doubts}"


class Limit(NamedTuple):
    most: int
    encoding: str | None = None  # counts bytes in this encoding; without one, characters

    def size(self, text: str) -> int:
        return len(text.encode(self.encoding) if self.encoding else text)


def is_size(text: str) -> bool:
    """Whether a length limit is a number that a text could reach."""
    return text.isdecimal() and len(text) < 16


class Unit(NamedTuple):
    place: str  # for messages, such as "line 12"
    status: Status
    sources: list[Content]  # its segments or plural forms; of a wanted unit, those that lack a translation
    targets: list[Content]  # one for each source, where the unit has a translation
    fill: Callable[[Translation, Sequence[Translation]], None]  # takes the translation and its runners-up
    context: str = ""
    syntax: Syntax = Syntax()
    fits: Callable[[list[str]], bool] = lambda texts: True  # given a text for each source


class Document(Protocol):
    def language(self, asked: LanguagePair | None) -> LanguagePair:
        """The pair to work in: the one asked for, unless the file contradicts it, or else the file's own."""

    def units(self, pair: LanguagePair) -> Iterator[Unit]: ...

    def write(self, path: Path | None) -> None:
        """Write the file with what was filled in, whole or not at all; without a path, to standard output."""


@lru_cache  # a memory names its languages in every unit
def clean_tag(tag: str) -> str:
    """BCP 47 for what files say: pt-BR for pt_BR.UTF-8, sr-Latn for sr@latin."""
    locale, _, modifier = tag.strip().partition("@")
    language, *details = normal_tag(locale.partition(".")[0]).split("-")
    script = _SCRIPTS.get(modifier.lower())
    return "-".join([language, script, *details] if script else [language, *details])


def agree(one: str, other: str) -> bool:
    """pt agrees with pt-BR, and pt-BR does not agree with pt-PT."""
    (language, *details), (other_language, *other_details) = one.split("-"), other.split("-")
    same_kind = (
        (mine, theirs) for mine in details for theirs in other_details if (len(mine) == 4) == (len(theirs) == 4)
    )
    return language == other_language and all(mine == theirs for mine, theirs in same_kind)


def settle(
    path: Path, asked: LanguagePair | None, sources: Iterable[str | None], targets: Iterable[str | None]
) -> LanguagePair:
    """`Document.language` for a file that declares these languages."""
    declared = [sorted({clean_tag(tag) for tag in tags if tag and tag.strip()}) for tags in (sources, targets)]
    if asked is None:
        if any(len(tags) != 1 for tags in declared):
            raise InputError(f"{path}: does not name one source and one target language; give --lang, such as en-es")
        return LanguagePair(declared[0][0], declared[1][0])
    for side, wanted, tags in zip(LanguagePair._fields, asked, declared, strict=True):
        if other := [tag for tag in tags if not agree(tag, wanted)]:
            raise InputError(f"{path}: its {side} language is {other[0]}, not {wanted}; mend --lang or the file")
    # Asked for zh, a file that says zh-Hant must not get Simplified Chinese.
    return asked._replace(target=max([asked.target, *declared[1]], key=len)) if len(declared[1]) == 1 else asked


def variant_of(path: Path, wanted: str, tags: Iterable[str]) -> str | None:
    """Of the languages in a multilingual file, the one that is meant."""
    fitting = sorted({tag for tag in tags if agree(tag, wanted)})
    if wanted in fitting:
        return wanted
    if len(fitting) > 1:
        raise InputError(f"{path}: {wanted} may mean {' or '.join(fitting)}; name one in --lang, as in en-GB:pt-BR")
    return next(iter(fitting), None)
