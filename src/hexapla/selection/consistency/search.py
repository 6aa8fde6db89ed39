"""The choice among near-equal candidates that agrees best with the rest, by iterated conditional modes (Besag 1986)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hexapla.selection.consistency.terms import Renderings

KNOWN_WEIGHT = 2  # of an existing translation, beside a new one
_TERM_WEIGHT = 0.3  # the worth of going from no agreement on a term to full agreement
_ROUNDS = 8

Usage = defaultdict[int, Counter[int]]  # for each term, how often it has each variant


class Option(NamedTuple):
    worth: float  # beside the first option's, in standard deviations of a rating
    renderings: Renderings


def usage_of(translations: Iterable[Renderings]) -> Usage:
    usage: Usage = defaultdict(Counter)
    for renderings in translations:
        _count(usage, renderings, 1)
    return usage


def _count(usage: Usage, renderings: Renderings, weight: int) -> None:
    for term, variant in renderings.items():
        usage[term][variant] += weight


def most_consistent(options: Sequence[Sequence[Option]], known: Sequence[Renderings]) -> list[int]:
    """For each segment, the option to take. A tie goes to the first, which is the choice as it was."""
    usage = usage_of([*(own[0].renderings for own in options), *(list(known) * KNOWN_WEIGHT)])
    taken = [0] * len(options)
    open_ones = [(at, own, _disputed(own)) for at, own in enumerate(options) if len(own) > 1]
    # Those that lose least by changing go first, so that a tie between two variants is broken at the least cost.
    open_ones.sort(key=lambda one: -max(option.worth for option in one[1][1:]))
    for _ in range(_ROUNDS):
        before = taken.copy()
        for at, own, terms in open_ones:
            _count(usage, own[taken[at]].renderings, -1)
            values = [option.worth + _TERM_WEIGHT * _agreement(option.renderings, terms, usage) for option in own]
            taken[at] = values.index(max(values))
            _count(usage, own[taken[at]].renderings, 1)
        if taken == before:
            break
    return taken


def _disputed(options: Sequence[Option]) -> list[int]:
    """A term that one option merely lacks is no reason to change: most likely its word was not aligned."""
    return [term for term, variants in usage_of(option.renderings for option in options).items() if len(variants) > 1]


def _agreement(renderings: Renderings, terms: list[int], usage: Usage) -> float:
    """Summed over terms, the share of the other translations that have the same variant."""
    return sum(usage[term][renderings[term]] / (usage[term].total() + 0.5) for term in terms if term in renderings)
