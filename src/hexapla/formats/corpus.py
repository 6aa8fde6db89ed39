"""A corpus that has been opened and checked, whatever its format."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.limits import check_segment
from hexapla.core.segment import Segment
from hexapla.formats.tables.table import Table


@dataclass(frozen=True)
class Corpus:
    """Iterate over it as often as needed. Line files and long tables are streamed; other formats are held."""

    name: str
    engines: tuple[str, ...]  # none for an n-best list
    length: int
    segments: Callable[[], Iterator[Segment]]
    files: tuple[Path, ...] = ()  # all that it is made of, which no output may replace
    language: LanguagePair | None = None  # as given, or else as the file names it
    table: Table | None = None  # a row for each segment, to be written back
    line_break: int | None = None  # the first segment, from 1, with a candidate of several lines

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Segment]:
        return self.segments()


def checked_corpus(
    path: Path | None,
    engines: Sequence[str],
    segments: Iterable[Segment],
    language: LanguagePair | None = None,
    table: Table | None = None,
) -> Corpus:
    """A corpus of one file or list, checked against the limits. `segments` must start anew on each iteration."""
    name, number, line_break = str(path or "The corpus"), 0, None
    for number, segment in enumerate(segments, 1):
        check_segment(segment, f"{name}, segment {number}")
        if line_break is None and "\n" in "".join(segment.texts):
            line_break = number
    return Corpus(name, tuple(engines), number, segments.__iter__, (path,) if path else (), language, table, line_break)


def narrowed(name: object, present: Collection[str], wanted: Collection[str] | None) -> list[str]:
    """The engines that `--engines` leaves, in the corpus's order."""
    if unknown := [engine for engine in wanted or () if engine not in present]:
        raise InputError(f"{name} has no engine {', '.join(unknown)}; choose from {', '.join(present)}")
    return [engine for engine in present if not wanted or engine in wanted]


def references_among(texts: Sequence[str]) -> tuple[str, ...]:
    """A blank beside a real reference is a gap in its column, and must not count as a very short translation."""
    return tuple(texts) if len(texts) < 2 else tuple(filter(str.strip, texts)) or ("",)
