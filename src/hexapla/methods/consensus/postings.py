"""An inverted index from n-grams to the training segments that had them."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hexapla.base.arrays import Floats32, Ints32, Keys, bounds_of
from hexapla.base.jit import kernel
from hexapla.base.keys import bucket_shift, buckets_of, place_of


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


def index(keys: Keys, segments: NDArray[np.integer], values: NDArray[np.floating], most: int) -> Postings:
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


def merged(old: Postings, new: Postings, first: int, most: int) -> Postings:
    """As one index, with the segments of `new` numbered from `first`."""
    keys = np.concatenate([np.repeat(own.keys, np.diff(own.bounds)) for own in (old, new)])
    segments = np.concatenate([old.segments, new.segments + np.uint16(first)])
    return index(keys, segments, np.concatenate([old.values, new.values]), most)  # two sorted runs sort fast


@kernel
def _find(wanted: Keys, keys: Keys, buckets: Ints32, shift: np.uint64, bounds: Ints32, spans: Ints32) -> None:
    for row in range(len(wanted)):
        at = place_of(wanted[row], keys, buckets, shift)
        if at >= 0:
            spans[row, 0], spans[row, 1] = bounds[at], bounds[at + 1]
