"""The choice among near-equal candidates that agrees best with the rest, by local search."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hexapla.selection.consistency.terms import Renderings

KNOWN_WEIGHT = 2  # of an existing translation, beside a new one
_TERM_WEIGHT = 1.0  # the worth of going from no agreement on a term to full agreement
_DOUBT = 4  # added to a term's count, so that one or two other uses make no rule
_ROUNDS = 5

Usage = defaultdict[int, Counter[int]]  # for each term, how often it has each variant
Move = dict[int, list[int]]  # some segments, each with the options of which it is to take the best


class Option(NamedTuple):
    worth: float  # beside the first option's, in standard deviations of a rating for a short string
    renderings: Renderings


def _usage_of(translations: Iterable[Renderings]) -> Usage:
    usage: Usage = defaultdict(Counter)
    for renderings in translations:
        _count(usage, renderings, 1)
    return usage


def _count(usage: Usage, renderings: Renderings, weight: int) -> None:
    for term, variant in renderings.items():
        usage[term][variant] += weight


def most_consistent(options: Sequence[Sequence[Option]], known: Sequence[Renderings]) -> list[int]:
    """For each segment, the option to take. A tie goes to the first, which is the choice as it was."""
    search = _Search(options, known)
    for _ in range(_ROUNDS):
        before = search.taken.copy()
        for moves in search.moves:
            search.attempt(moves)
        if search.taken == before:
            break
    return search.taken


class _Search:
    def __init__(self, options: Sequence[Sequence[Option]], known: Sequence[Renderings]) -> None:
        self._options = options
        self._usage = _usage_of([*(own[0].renderings for own in options), *(list(known) * KNOWN_WEIGHT)])
        self._disputed = list(map(_disputed, options))
        self.taken = [0] * len(options)
        # One segment at a time would leave a term split for good between two variants that are each common.
        together: dict[tuple[int, int], Move] = defaultdict(lambda: defaultdict(list))
        for at, own in enumerate(options):
            for place, option in enumerate(own):
                for term in option.renderings.keys() & self._disputed[at]:
                    together[term, option.renderings[term]][at].append(place)
        self.moves = [{at: list(range(len(own)))} for at, own in enumerate(options) if len(own) > 1]
        self.moves += [move for move in together.values() if len(move) > 1]

    def attempt(self, move: Move) -> None:
        """It is undone unless it gains as a whole."""
        before = {at: [self.taken[at]] for at, places in move.items() if len(move) == 1 or self.taken[at] not in places}
        if sum(self._take_best(at, move[at]) for at in before) < 1e-9:
            for at, places in before.items():
                self._take_best(at, places)

    def _take_best(self, at: int, places: list[int]) -> float:
        """Returns the gain."""
        own, old = self._options[at], self.taken[at]
        _count(self._usage, own[old].renderings, -1)
        values = {place: own[place].worth + _TERM_WEIGHT * self._agreement(at, place) for place in (*places, old)}
        self.taken[at] = new = max(places, key=values.__getitem__)
        _count(self._usage, own[new].renderings, 1)
        return values[new] - values[old]

    def _agreement(self, at: int, place: int) -> float:
        """Summed over terms, the share of the other translations that have the same variant."""
        renderings, usage = self._options[at][place].renderings, self._usage
        terms = (term for term in self._disputed[at] if term in renderings)
        return sum(usage[term][renderings[term]] / (usage[term].total() + _DOUBT) for term in terms)


def _disputed(options: Sequence[Option]) -> list[int]:
    """A term that one option merely lacks is no reason to change: most likely its word was not aligned."""
    return [term for term, variants in _usage_of(option.renderings for option in options).items() if len(variants) > 1]
