"""Every candidate meets every other that reads differently."""

from collections.abc import Callable, Iterator

import numpy as np

from hexapla.core.arrays import Floats, Ints
from hexapla.core.kernels import kernel
from hexapla.text.batch import Batch

# For pairs of candidates, how far the first is ahead; NaN if there is no telling.
Comparator = Callable[[Ints, Ints], Floats]

_TIE_BREAK = 1e-3  # far less than any win


def canonical_order(batch: Batch) -> Ints:
    """The candidates by segment and engine name, so that the order in which engines were given never matters."""
    return np.lexsort((batch.text_of, batch.engine_numbers, batch.segment_of))


def rounds(batch: Batch) -> Iterator[tuple[Ints, Ints]]:
    """All the pairs, the engine first by name in front. In one round a candidate is at most once on each side."""
    order = canonical_order(batch)
    segments, texts = batch.segment_of[order], batch.text_of[order]
    for distance in range(1, int(np.diff(batch.bounds).max(initial=0))):
        meet = (segments[:-distance] == segments[distance:]) & (texts[:-distance] != texts[distance:])
        yield order[:-distance][meet], order[distance:][meet]


def round_robin(batch: Batch, comparator: Comparator) -> Floats:
    """Each candidate's wins, a draw counting half. Between equal wins, as in a cycle, the mean margin decides.

    Opponents that read the same count as one between them, so copies of an engine change nothing.
    """
    shares = 1 / batch.per_text(np.ones(len(batch.text_of)))[batch.text_of]
    wins, margins, played = totals = np.zeros((3, len(shares)))
    for first, second in rounds(batch):
        _add_results(first, second, np.asarray(comparator(first, second), np.float64), shares, *totals)
    scores: Floats = wins.round(9) + _TIE_BREAK * margins / (played + abs(margins) + 1)
    return scores


@kernel
def _add_results(
    first: Ints, second: Ints, ahead: Floats, shares: Floats, wins: Floats, margins: Floats, played: Floats
) -> None:
    for match in range(len(first)):
        margin = 0.0 if np.isnan(ahead[match]) else ahead[match]
        for side, other, own in (first[match], second[match], margin), (second[match], first[match], -margin):
            wins[side] += shares[other] * (np.sign(own) + 1) / 2
            margins[side] += shares[other] * own
            played[side] += shares[other]
