"""Inverted indexes of the training segments: by n-gram, and by the TF-IDF cosine of their sources."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hexapla.core.arrays import Floats, Floats32, Ints, Ints32, Keys, bounds_of
from hexapla.core.kernels import kernel
from hexapla.core.segment import source_lengths
from hexapla.text.ngrams import bucket_shift, buckets_of, ngram_table, place_of
from hexapla.text.tokens import CHARACTERS


class Postings(Struct, frozen=True, dict=True):
    keys: Keys  # sorted
    bounds: Ints32  # of each key's entries
    segments: NDArray[np.uint16]  # for each entry
    values: Floats32  # [entry, value]

    def __post_init__(self) -> None:
        fits = len(self.bounds) == len(self.keys) + 1 and self.bounds[-1] == len(self.segments) == len(self.values)
        if not fits or self.bounds[0] or (np.diff(self.bounds) < 0).any():
            raise ValueError("an index does not fit its entries")

    def check(self, segments: int, values: int) -> None:
        """Kernels do not check their indices, so whoever loads an index does."""
        if self.segments.max(initial=0) >= max(segments, 1) or self.values.shape[1:] != (values,):
            raise ValueError("an index does not fit its segments")

    @cached_property
    def _buckets(self) -> Ints32:
        return buckets_of(self.keys)

    def find(self, keys: Keys) -> Ints32:
        """[key, 2]: where each key's entries start and end. An unknown key has none."""
        spans = np.zeros((len(keys), 2), np.int32)
        _find(keys, self.keys, self._buckets, bucket_shift(self.keys), self.bounds, spans)
        return spans


def build_index(keys: Keys, segments: NDArray[np.integer], values: NDArray[np.floating], most: int) -> Postings:
    """Keep at most `most` entries for a key, evenly spaced: that bounds a look-up, and more would tell little."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    counts = np.diff(firsts, append=len(keys))
    ranks, sizes = np.arange(len(keys)) - np.repeat(firsts, counts), np.repeat(counts, counts)
    kept = order[ranks * most % sizes < most]
    bounds = bounds_of(np.minimum(counts, most)).astype(np.int32)
    return Postings(
        keys[firsts], bounds, segments[kept].astype(np.uint16), values.take(kept, 0).astype(np.float32, copy=False)
    )


@kernel
def _find(wanted: Keys, keys: Keys, buckets: Ints32, shift: np.uint64, bounds: Ints32, spans: Ints32) -> None:
    for row in range(len(wanted)):
        at = place_of(wanted[row], keys, buckets, shift)
        if at >= 0:
            spans[row, 0], spans[row, 1] = bounds[at], bounds[at + 1]


ORDERS = 4
MAX_DOCUMENT_FREQUENCY = 0.25  # an n-gram in more of the sources than this says little, and is slow to look up
NEIGHBOURS = 30  # the similarity of all training segments adds up to about this


class NeighbourIndex(Struct, frozen=True):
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

    def similarity(self, cosines: Floats32) -> Floats32:
        """Cubed, so that the closest few count most."""
        return cosines * cosines * cosines * np.float32(self.scale)

    def sizes(self, sources: Sequence[str] | None = None) -> Floats:
        """Lengths relative to the usual one, within the range seen; by default of the training sources."""
        lengths = (
            self.lengths
            if sources is None
            else np.clip(source_lengths(sources), self.lengths.min(), self.lengths.max())
        )
        return np.asarray(lengths / self.lengths.mean())


def index_sources(sources: Sequence[str]) -> NeighbourIndex:
    keys, owners = _ngrams_of(sources)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    ngrams = build_index(
        keys, owners, _weights(counts[inverse], owners, len(sources))[:, None], _frequency_limit(len(sources))
    )
    unscaled = NeighbourIndex(source_lengths(sources), ngrams, 1.0)
    similarity = unscaled.similarity(unscaled.cosines(sources[:: 1 + len(sources) // 300]))
    usual = float(np.mean(similarity * (similarity < 0.9))) * len(sources)  # without each source's own copy
    return NeighbourIndex(unscaled.lengths, ngrams, NEIGHBOURS / (usual + 1e-3))


def _ngrams_of(sources: Sequence[str]) -> tuple[Keys, Ints]:
    table = ngram_table(CHARACTERS(sources), np.arange(len(sources) + 1), ORDERS)
    first = table.repeats == 0
    return table.keys[first], table.row_groups()[first]


def _frequency_limit(total: int) -> int:
    return max(5, int(MAX_DOCUMENT_FREQUENCY * total))


def _weights(counts: Ints | Ints32, owners: Ints, total: int) -> Floats:
    idf = (1 + np.log((1 + total) / (1 + counts))) * (counts < _frequency_limit(total))
    return np.asarray(idf / np.sqrt(np.bincount(owners, idf**2) + 1e-9)[owners])


@kernel
def _add_products(
    spans: Ints32, owners: Ints, weights: Floats32, segments: NDArray[np.uint16], values: Floats32, cosines: Floats32
) -> None:
    for row in range(len(spans)):
        weight, own = weights[row], cosines[owners[row]]
        for entry in range(np.uint32(spans[row, 0]), np.uint32(spans[row, 1] if weight else 0)):
            own[segments[entry]] += weight * values[entry, 0]
