"""A source segment with its candidate translations, and the choice among them. A corpus is a sequence of segments."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from math import isfinite
from typing import Literal, NamedTuple

import numpy as np

from hexapla.core.arguments import checked, checked_fields
from hexapla.core.arrays import Floats
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair

Markup = Literal["text", "xml", "html"]
REPAIR = "repair"  # in place of an engine's name: a last candidate, by a model that has read the others


@checked_fields
class Judgment(NamedTuple):
    """What one rater said of one engine's candidate."""

    engine: str
    value: float
    # A score is better when higher, on any scale. A rank is better when lower. "good" is a mark, 1 or 0.
    kind: Literal["score", "rank", "good"] = "score"
    rater: str = ""
    screen: str = ""  # ranks compare only within one rater's screen; a preference is a screen of two


@checked_fields
class ErrorSpan(NamedTuple):
    """An error that a rater or a judge marked in one engine's candidate. An omission has no length."""

    engine: str
    start: int  # in characters from 0; the end is excluded
    end: int
    severity: Literal["minor", "major"] = "minor"
    judge: str = ""  # empty where a person marked it


@checked_fields
class FuzzyMatch(NamedTuple):
    """A person's translation of a similar source. Both texts have their codes masked as the segment has."""

    source: str
    target: str
    similarity: float  # of the sources, from 0 to 1


@checked_fields
class Context(NamedTuple):
    """What a translator would be told about a segment. Language models get all of it."""

    notes: str = ""  # from developers or the user; engines that take a context get these
    key: str = ""  # the string's id in its file
    before: str = ""  # the neighbouring sources in its document
    after: str = ""
    placeholders: tuple[tuple[str, str], ...] = ()  # each tag of a masked source, and what it stands for
    max_length: int | None = None  # of the translation; in XML or HTML, of the text between its tags
    length_unit: Literal["characters", "bytes"] = "characters"  # bytes of UTF-8
    matches: Iterable[FuzzyMatch] = ()  # the nearest first; a memory is searched only once they are read


@checked_fields
class Segment(NamedTuple):
    """An engine that was not asked is absent, one that failed is in `failed`, and an empty answer is a text."""

    source: str
    texts: tuple[str, ...] = ()
    engines: tuple[str | None, ...] = ()  # one for each text; None for an entry of an n-best list
    references: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    judgments: tuple[Judgment, ...] = ()
    scores: Mapping[str, tuple[float, ...]] | None = None  # by judge: one for each text, or NaN
    document: str = ""
    context: Context = Context()
    markup: Markup = "text"  # unless it is "text", the source and the candidates are fragments of XML or HTML
    language: LanguagePair | None = None  # where the guards are to go by another pair than the model's
    kept: tuple[str, ...] = ()  # names and codes of the source that a translation must have, beyond the usual ones
    accelerator: str = ""  # the mark, & or _, if its file's labels have one
    errors: tuple[ErrorSpan, ...] = ()

    @property
    def is_judged(self) -> bool:
        return any(map(isfinite, chain.from_iterable(self.scores.values()))) if self.scores else False

    @property
    def is_labelled(self) -> bool:
        return bool(self.references or self.judgments) or self.is_judged

    def size(self) -> int:
        """Characters in all."""
        return len(self.source) + sum(map(len, self.texts)) + sum(map(len, self.references))

    def work(self) -> int:
        """What batches are cut by. Even a blank segment is compared with every training segment."""
        return self.size() + 100

    def text_of(self, engine: str) -> str | None:
        return self.texts[self.engines.index(engine)] if engine in self.engines else None

    def only(self, engines: Collection[str]) -> "Segment":
        """The segment as it would be had only these engines been asked."""
        kept = [at for at, engine in enumerate(self.engines) if engine in engines]
        return self._replace(
            texts=tuple(self.texts[at] for at in kept),
            engines=tuple(self.engines[at] for at in kept),
            failed=tuple(engine for engine in self.failed if engine in engines),
            judgments=tuple(judgment for judgment in self.judgments if judgment.engine in engines),
            scores=self.scores and {name: tuple(row[at] for at in kept) for name, row in self.scores.items()},
            errors=tuple(error for error in self.errors if error.engine in engines),
        )


def engines_in(segments: Iterable[Segment]) -> list[str]:
    """The names of the engines that answered anywhere, sorted."""
    combinations = {segment.engines for segment in segments}
    return sorted({engine for engines in combinations for engine in engines if engine is not None})


def with_neighbours(segments: Sequence[Segment]) -> list[Segment]:
    """Each with the sources before and after it, as far as they are of its document."""

    def beside(segment: Segment, at: int) -> str:
        return segments[at].source if 0 <= at < len(segments) and segments[at].document == segment.document else ""

    return [
        one._replace(context=one.context._replace(before=beside(one, at - 1), after=beside(one, at + 1)))
        for at, one in enumerate(segments)
    ]


@checked
def make_corpus(
    sources: Sequence[str], outputs: Mapping[str, Sequence[str]], *references: Sequence[str]
) -> list[Segment]:
    """Segments from lists of strings: the sources, each engine's output by name, and any sets of references."""
    columns = [("sources", sources), *outputs.items()]
    columns += [(f"reference set {number}", lines) for number, lines in enumerate(references, 1)]
    if len({len(lines) for _, lines in columns}) > 1:
        counts = ", ".join(f"{name} has {len(lines)}" for name, lines in columns)
        raise InputError(f"The numbers of segments differ: {counts}. Give one string for each segment in each.")
    engines, split = tuple(outputs), len(outputs) + 1
    rows = zip(*(lines for _, lines in columns), strict=True)
    return [Segment(row[0], row[1:split], engines, row[split:]) for row in rows]


class Span(NamedTuple):
    """A stretch of fused text, and the engine that wrote it."""

    text: str
    engine: str | None


class Rejection(NamedTuple):
    """A candidate that scored higher than the chosen one, but failed a guard."""

    engine: str | None
    candidate: int
    flags: tuple[str, ...]


class Choice(NamedTuple):
    """The outcome for one segment, and the reasons for it. Numbers count from 1, as in `--explain`."""

    text: str  # empty where the segment had no candidate
    engine: str | None = None  # of the picked candidate, which is also a fused text's backbone
    candidate: int | None = None  # its number in `consulted`
    consulted: tuple[str | None, ...] = ()  # the engines whose output was read, as in `Segment.engines`
    scores: tuple[float, ...] = ()  # one for each consulted candidate; higher is better
    flags: tuple[str, ...] = ()  # what the guards found wrong with `text`
    rejected: tuple[Rejection, ...] = ()
    spans: tuple[Span, ...] = ()  # only where fusion changed the picked candidate
    segment: int = 1
    # The estimate. With one candidate and no judge nothing can be told, and the first two are None.
    quality: float | None = None  # from 0 to 100; higher is better, and it compares between segments
    risk: float | None = None  # the probability of a major error
    errors: tuple[tuple[int, int], ...] = ()  # where the doubtful words start and end in `text`

    @property
    def place(self) -> int:
        """The picked candidate's index in `Segment.texts`."""
        return (self.candidate or 1) - 1


def numbered(choices: Iterable[Choice]) -> Iterator[Choice]:
    return (choice._replace(segment=number) for number, choice in enumerate(choices, 1))


def source_lengths(sources: Sequence[str]) -> Floats:
    """Characters, and a few more so that a blank has a size."""
    return np.fromiter(map(len, sources), np.float64, len(sources)) + 5
