"""Which training segments have a source like this one: a cosine over character n-grams, weighed by their rarity."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hexapla.base.arrays import Floats, Floats32, Ints, Ints32, Keys
from hexapla.base.jit import kernel
from hexapla.features.source.size import sizes_of
from hexapla.methods.consensus.postings import Postings, index, merged
from hexapla.text.ngrams import ngram_table
from hexapla.text.tokens import CHARACTERS

ORDERS = 4
COMMONEST = 0.25  # an n-gram in more of the sources than this says little, and is slow to look up
NEIGHBOURS = 30  # the nearness of all training segments adds up to about this


class Neighbours(Struct, frozen=True):
    lengths: Floats  # of the training sources
    ngrams: Postings  # with each one's weight in its source
    scale: float

    def __post_init__(self) -> None:
        self.ngrams.check(len(self.lengths), 1)

    def cosines(self, sources: Sequence[str]) -> Floats32:
        """[source, training segment]"""
        keys, owners = _ngrams_of(sources)
        spans = self.ngrams.find(keys)
        weights = _weights(spans[:, 1] - spans[:, 0], owners, len(self.lengths)).astype(np.float32)
        cosines = np.zeros((len(sources), len(self.lengths)), np.float32)
        _add_products(spans, owners, weights, self.ngrams.segments, self.ngrams.values, cosines)
        return cosines

    def nearness(self, cosines: Floats32) -> Floats32:
        """Cubed, so that the closest few count most."""
        return cosines * cosines * cosines * np.float32(self.scale)

    def sizes(self, sources: Sequence[str] | None = None) -> Floats:
        """Lengths relative to the usual one, within the range seen; by default of the training sources."""
        lengths = (
            self.lengths if sources is None else np.clip(sizes_of(sources), self.lengths.min(), self.lengths.max())
        )
        return np.asarray(lengths / self.lengths.mean())


def index_sources(sources: Sequence[str]) -> Neighbours:
    keys, owners = _ngrams_of(sources)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    ngrams = index(keys, owners, _weights(counts[inverse], owners, len(sources))[:, None], _commonest(len(sources)))
    unscaled = Neighbours(sizes_of(sources), ngrams, 1.0)
    nearness = unscaled.nearness(unscaled.cosines(sources[:: 1 + len(sources) // 300]))
    usual = float(np.mean(nearness * (nearness < 0.9))) * len(sources)  # without each source's own copy
    return Neighbours(unscaled.lengths, ngrams, NEIGHBOURS / (usual + 1e-3))


def with_sources(known: Neighbours, sources: Sequence[str]) -> Neighbours:
    """The known sources keep their weights, since a few more sources hardly change what is rare."""
    keys, owners = _ngrams_of(sources)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    first, total, spans = len(known.lengths), len(known.lengths) + len(sources), known.ngrams.find(keys)
    weights = _weights(counts[inverse] + spans[:, 1] - spans[:, 0], owners, total)[:, None]
    ngrams = merged(known.ngrams, index(keys, owners, weights, len(sources)), first, _commonest(total))
    return Neighbours(np.append(known.lengths, sizes_of(sources)), ngrams, known.scale * first / total)


def _ngrams_of(sources: Sequence[str]) -> tuple[Keys, Ints]:
    table = ngram_table(CHARACTERS(sources), np.arange(len(sources) + 1), ORDERS)
    first = table.repeats == 0
    return table.keys[first], table.row_groups()[first]


def _commonest(total: int) -> int:
    return max(5, int(COMMONEST * total))


def _weights(counts: Ints | Ints32, owners: Ints, total: int) -> Floats:
    rarity = (1 + np.log((1 + total) / (1 + counts))) * (counts < _commonest(total))
    return np.asarray(rarity / np.sqrt(np.bincount(owners, rarity**2) + 1e-9)[owners])


@kernel
def _add_products(
    spans: Ints32, owners: Ints, weights: Floats32, segments: NDArray[np.uint16], values: Floats32, cosines: Floats32
) -> None:
    for row in range(len(spans)):
        weight, own = weights[row], cosines[owners[row]]
        for entry in range(np.uint32(spans[row, 0]), np.uint32(spans[row, 1] if weight else 0)):
            own[segments[entry]] += weight * values[entry, 0]
