"""The one ranking of a segment's candidates, for the choice, for alternatives, and for what to take if it does not fit.

Candidates that pass the guards come first, by score. Flagged ones follow: the mildest flags first, then the fewest,
then by score. Equal scores go to the engine that was better in training.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hexapla.core.arrays import Floats, bounds_of, owners_of
from hexapla.core.segment import Choice, Rejection, Segment
from hexapla.guards.checks import NO_TRANSLATION, Check, flags_of


def pick(
    segments: Sequence[Segment], scores: Floats, engines: tuple[str, ...], check: Check = flags_of
) -> list[Choice]:
    """The first of each segment's ranking. `scores` run through the batch, and `engines` come best first."""
    return [next(ranking) for ranking in rankings(segments, scores, engines, check)]


def rankings(
    segments: Sequence[Segment], scores: Floats, engines: tuple[str, ...], check: Check
) -> Iterator[Iterator[Choice]]:
    """For each segment, its distinct candidates, best first. The guards run only as far as a ranking is read."""
    bounds = bounds_of(len(segment.texts) for segment in segments)
    owners = owners_of(bounds)
    ties = best_engine_scores(segments, engines)
    orders, values = (np.lexsort((-ties, -scores, owners)) - bounds[owners]).tolist(), scores.tolist()
    for segment, (first, end) in zip(segments, pairwise(bounds.tolist()), strict=True):
        yield _ranking(segment, orders[first:end], tuple(values[first:end]), check)


def _ranking(segment: Segment, by_score: list[int], scores: tuple[float, ...], check: Check) -> Iterator[Choice]:
    if not by_score:
        yield Choice("", flags=("empty",) if segment.source.strip() else ())
    flags: dict[str, tuple[str, ...]] = {}
    rejected: list[Rejection] = []
    flagged = []
    for at in by_score:
        text, engine = segment.texts[at], segment.engines[at]
        if text not in flags:
            flags[text] = check(segment, text)
            choice = Choice(text, engine, at + 1, segment.engines, scores, flags[text], tuple(rejected))
            if choice.flags:
                flagged.append(choice)
            else:
                yield choice
        if flags[text]:
            rejected.append(Rejection(engine, at + 1, flags[text]))
    yield from sorted(flagged, key=_severity)


def _severity(choice: Choice) -> tuple[bool, bool, int]:
    return "empty" in choice.flags, not is_translation(choice), len(choice.flags)


def is_translation(choice: Choice) -> bool:
    """Not a blank, a copy of the source or a loop."""
    return NO_TRANSLATION.isdisjoint(choice.flags)


@lru_cache(4096)
def engine_order_scores(engines: tuple[str | None, ...], ranking: tuple[str, ...]) -> Floats:
    """Scores that put candidates in the order of a ranking, then new engines by name, then n-best entries."""
    order = [*ranking, *sorted({engine for engine in engines if engine is not None}.difference(ranking))]
    return np.array(
        [-len(order) - at if name is None else -order.index(name) for at, name in enumerate(engines)], float
    )


def best_engine_scores(segments: Sequence[Segment], engines: tuple[str, ...]) -> Floats:
    return np.concatenate([engine_order_scores(segment.engines, engines) for segment in segments])
