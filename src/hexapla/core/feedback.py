"""What reviewers are shown and what they say. Both are stored as JSON: add fields with defaults, and rename none."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from msgspec import Struct

from hexapla.core.languages import LanguagePair, canonical_pair
from hexapla.core.segment import Choice, Judgment, Segment

MOST_SHOWN = 5


class Case(Struct, frozen=True, omit_defaults=True):
    """A source with its candidates, the best-scoring first. No text has outer whitespace."""

    pair: LanguagePair
    source: str
    texts: tuple[str, ...] = ()
    engines: tuple[str, ...] = ()
    chosen: str = ""  # what was served; a fused text is not among `texts`
    version: str = ""  # of the model that chose
    formality: str = ""  # "more" or "less", if one was asked for
    markup: bool = False
    context: str = ""  # as the request gave it

    SOURCE_KEY: ClassVar[int] = 32  # the characters of `key` that all contexts share

    @classmethod
    def of(cls, pair: LanguagePair, segment: Segment, choice: Choice) -> "Case":
        order = sorted(range(len(segment.texts)), key=lambda at: -choice.scores[at])
        texts, engines = (segment.texts[at].strip() for at in order), (segment.engines[at] or "" for at in order)
        return cls(pair, segment.source.strip(), tuple(texts), tuple(engines), choice.text.strip())

    @property
    def key(self) -> str:
        """The same for all requests for one source in one context."""
        source = _digest(f"{canonical_pair(self.pair)} {self.formality} {self.source}", self.SOURCE_KEY)
        return source + _digest(self.context, 24) if self.context else source

    def shortlist(self) -> list[str]:
        """The distinct texts that a reviewer sees: the chosen one and its closest rivals."""
        return list(dict.fromkeys(filter(None, (self.chosen, *self.texts))))[:MOST_SHOWN]

    def named(self) -> list[tuple[str, str]]:
        """Each engine with its text, in an order that does not tell the scores."""
        return sorted(zip(self.engines, self.texts, strict=True))

    def segment(self) -> Segment:
        named = self.named()
        return Segment(self.source, tuple(text for _, text in named), tuple(engine for engine, _ in named))


def _digest(text: str, characters: int) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=characters // 2).hexdigest()


def formality_key(formality: str) -> str:
    return "" if formality == "default" else formality.removeprefix("prefer_")


class Verdict(Struct, frozen=True, omit_defaults=True):
    text: str
    better: bool = False  # than each of the review's other texts, of whose order that says nothing
    rank: int | None = None
    good: bool | None = None


class Review(Struct, frozen=True, omit_defaults=True):
    """It holds its own case, so it outlives the stored traffic."""

    case: Case
    reviewer: str
    verdicts: tuple[Verdict, ...] = ()
    correction: str | None = None

    def screens(self) -> list[dict[str, int]]:
        """Ranks by text, which compare only within one screen."""
        ranks = {verdict.text: verdict.rank for verdict in self.verdicts if verdict.rank}
        best = [verdict.text for verdict in self.verdicts if verdict.better]
        preferences = [{text: 1, other.text: 2} for text in best for other in self.verdicts if not other.better]
        return [ranks, *preferences] if len(ranks) > 1 else preferences

    def judgments(self, number: int) -> Iterator[Judgment]:
        """A verdict on a text counts for every engine that gave it."""
        marks = {verdict.text: verdict.good for verdict in self.verdicts if verdict.good is not None}
        named = self.case.named()
        for at, ranks in enumerate(self.screens(), 1):
            screen = f"review {number}/{at}"
            yield from (
                Judgment(name, ranks[text], "rank", self.reviewer, screen) for name, text in named if text in ranks
            )
        yield from (Judgment(name, float(marks[text]), "good", self.reviewer) for name, text in named if text in marks)


def as_segments(reviews: Iterable[tuple[int, Review]]) -> list[Segment]:
    """One for each set of candidates. Its corrections, newest first, are its references."""
    merged: dict[Segment, tuple[list[str], list[Judgment]]] = {}
    for number, review in reviews:
        corrections, judgments = merged.setdefault(review.case.segment(), ([], []))
        corrections += filter(None, [review.correction])
        judgments += review.judgments(number)
    return [
        segment._replace(references=tuple(dict.fromkeys(reversed(corrections))), judgments=tuple(judgments))
        for segment, (corrections, judgments) in merged.items()
    ]


class Feedback(NamedTuple):
    """All that reviewers have said about one language pair. Reviews and withdrawals share one rising numbering."""

    reviews: Mapping[int, Review] = {}  # those that stand, oldest first
    withdrawals: Mapping[int, int] = {}  # by its own number, the review that each undid

    @property
    def segments(self) -> list[Segment]:
        """With corrections as references, and all else as judgments."""
        return [one for one in as_segments(self.reviews.items()) if one.texts and one.is_labelled]

    @property
    def latest(self) -> int:
        return max([0, *self.reviews, *self.withdrawals])

    def split(self, number: int) -> tuple["Feedback", "Feedback"]:
        """The reviews up to a number, with their later withdrawals; and the reviews after it."""
        undone = {own: review for own, review in self.withdrawals.items() if review <= number < own}
        earlier = {own: review for own, review in self.reviews.items() if own <= number}
        return Feedback(earlier, undone), Feedback({own: one for own, one in self.reviews.items() if own > number})
