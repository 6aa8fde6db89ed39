"""The wording of sources, as hashed character and word n-grams weighted by their rarity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Floats, Floats32, Ints, Ints32, Keys
from hexapla.base.jit import kernel
from hexapla.text.ngrams import ngram_table
from hexapla.text.tokens import CHARACTERS, WORDS

_BITS = 15
BUCKETS = 2**_BITS
_CHARACTER_ORDERS, _WORD_ORDERS = 4, 2


class SparseRows(NamedTuple):
    """Row i has `values[bounds[i]:bounds[i + 1]]` in those `columns`."""

    values: Floats32
    columns: Ints32
    bounds: Ints

    def times(self, weights: Floats32) -> Floats32:
        """The product with a [bucket, output] matrix."""
        sums = np.zeros((len(self.bounds) - 1, weights.shape[1]), np.float32)
        _multiply(self.values, self.columns, self.bounds, weights, sums)
        return sums

    def add_transposed(self, factors: Floats32, sums: Floats32) -> None:
        """Add to `sums` [bucket, output] each row times its `factors` [row, output]."""
        _multiply_transposed(self.values, self.columns, self.bounds, factors, sums)


def hashed_ngrams(sources: Sequence[str], rarity: Floats32) -> list[SparseRows]:
    """The character n-grams and the word n-grams of each source. Each kind makes a row of length 1."""
    words = WORDS([f" {source} " for source in sources])
    characters = CHARACTERS.cut(words.codes, words.text_bounds)
    kinds = []
    for tokens, orders in ((characters, _CHARACTER_ORDERS), (words, _WORD_ORDERS)):
        table = ngram_table(tokens, np.arange(len(sources) + 1), orders)
        values, columns = np.empty(len(table.keys), np.float32), np.empty(len(table.keys), np.int32)
        bounds = np.zeros(len(sources) + 1, np.int64)
        _hash(table.keys, table.repeats, table.row_bounds[::orders].copy(), rarity, values, columns, bounds)
        kinds.append(SparseRows(values[: bounds[-1]].copy(), columns[: bounds[-1]].copy(), bounds))
    return kinds


def rarity_of(counts: Floats, sources: int) -> Floats32:
    """Inverse document frequency, from how often each bucket was met in so many sources."""
    return np.log((sources + 1) / np.clip(counts, 1, max(sources, 1))).astype(np.float32) + np.float32(0.01)


@kernel
def _hash(
    keys: Keys, repeats: Ints32, row_bounds: Ints, rarity: Floats32, values: Floats32, columns: Ints32, bounds: Ints
) -> None:
    count = 0
    for source in range(len(row_bounds) - 1):
        squares = 0.0
        for row in range(row_bounds[source], row_bounds[source + 1]):
            if repeats[row] == 0:
                bucket = keys[row] >> np.uint64(64 - _BITS)
                columns[count], values[count] = bucket, rarity[bucket]
                squares += rarity[bucket] ** 2
                count += 1
        for at in range(bounds[source], count):
            values[at] /= np.float32(np.sqrt(squares))
        bounds[source + 1] = count


@kernel
def _multiply(values: Floats32, columns: Ints32, bounds: Ints, weights: Floats32, sums: Floats32) -> None:
    for row in range(len(sums)):
        for at in range(bounds[row], bounds[row + 1]):
            _add_multiple(values[at], weights[np.uint32(columns[at])], sums[row])


@kernel
def _multiply_transposed(values: Floats32, columns: Ints32, bounds: Ints, factors: Floats32, sums: Floats32) -> None:
    for row in range(len(factors)):
        for at in range(bounds[row], bounds[row + 1]):
            _add_multiple(values[at], factors[row], sums[np.uint32(columns[at])])


@kernel
def _add_multiple(factor: np.float32, values: Floats32, sums: Floats32) -> None:
    for at in range(len(sums)):
        sums[at] += factor * values[at]
