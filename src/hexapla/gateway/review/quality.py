"""How the chosen text, or one engine's, has fared with reviewers."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from hexapla.store.feedback.records import Review


class Quality(NamedTuple):
    """Counts, which add up over reviews."""

    duels: int = 0
    wins: float = 0  # a tie is half of one
    marks: int = 0
    goods: int = 0

    @property
    def won(self) -> float | None:
        return self.wins / self.duels if self.duels else None

    @property
    def good(self) -> float | None:
        return self.goods / self.marks if self.marks else None


class Outcome(NamedTuple):
    """What one review says, with none of its text."""

    number: int
    reviewer: str
    version: str
    corrected: bool
    chosen: Quality
    engines: dict[str, Quality]

    @classmethod
    def of(cls, number: int, review: Review) -> "Outcome":
        case, texts = review.case, _by_text(review)
        engines = {engine: texts.get(text, _UNJUDGED) for engine, text in zip(case.engines, case.texts, strict=True)}
        chosen = texts.get(case.chosen, _UNJUDGED)
        return cls(number, review.reviewer, case.version, bool(review.correction), chosen, engines)


_UNJUDGED = Quality()


def total(qualities: Iterable[Quality]) -> Quality:
    return Quality(*map(sum, zip(*qualities, strict=True)))


def of_chosen(outcomes: Iterable[Outcome]) -> Quality:
    return total(outcome.chosen for outcome in outcomes)


def of_engines(outcomes: Iterable[Outcome]) -> dict[str, Quality]:
    qualities: dict[str, list[Quality]] = defaultdict(list)
    for outcome in outcomes:
        for engine, quality in outcome.engines.items():
            qualities[engine].append(quality)
    return {engine: total(own) for engine, own in qualities.items()}


def _by_text(review: Review) -> dict[str, Quality]:
    wins: dict[str, list[float]] = {verdict.text: [] for verdict in review.verdicts}
    for screen in review.screens():
        for (one, rank), (other, other_rank) in combinations(screen.items(), 2):
            won = 0.5 if rank == other_rank else float(rank < other_rank)
            wins[one].append(won)
            wins[other].append(1 - won)
    return {
        one.text: Quality(len(wins[one.text]), sum(wins[one.text]), int(one.good is not None), int(bool(one.good)))
        for one in review.verdicts
    }
