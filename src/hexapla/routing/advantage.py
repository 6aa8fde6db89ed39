"""How much better than the average engine each engine is expected to do on a source.

It is a ridge regression on the source's length and its hashed, IDF-weighted character and word n-grams, which
recognise a domain. A gain in a corpus score grows with the segment, and so does its variance, so the target is the
gain for each character, and a segment weighs as much as it is long. The model is hexapla's own.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats, Floats32, Ints, bounds_of
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import source_lengths
from hexapla.text.ngrams import ngram_table
from hexapla.text.tokens import CHARACTERS, WORDS

_BITS = 15
BUCKETS = 2**_BITS
_CHARACTER_ORDERS, _WORD_ORDERS = 4, 2


def hashed_ngrams(sources: Sequence[str], idf: Floats32) -> list[Any]:
    """Two sparse matrices [source, bucket], of character and of word n-grams. Each row has length 1."""
    from scipy import sparse

    words = WORDS([f" {source} " for source in sources])
    kinds = []
    for tokens, orders in (CHARACTERS.cut(words.codes, words.text_bounds), _CHARACTER_ORDERS), (words, _WORD_ORDERS):
        table = ngram_table(tokens, np.arange(len(sources) + 1), orders)
        first = table.repeats == 0
        rows, buckets = table.row_groups()[first], (table.keys[first] >> np.uint64(64 - _BITS)).astype(np.int32)
        lengths = np.sqrt(np.bincount(rows, idf[buckets] ** 2, len(sources))).astype(np.float32)
        bounds = bounds_of(np.bincount(rows, minlength=len(sources))).astype(np.int32)
        kinds.append(sparse.csr_array((idf[buckets] / lengths[rows], buckets, bounds), (len(sources), BUCKETS)))
    return kinds


_PENALTY = 6.0  # against rows of squared length 2: one for characters, one for words
_LENGTH_WEIGHT = 0.4
_CHUNK_CHARACTERS, _PART_CHARACTERS = 50_000, 500_000  # in predicting, and in fitting
_TOLERANCE, _TINY = 0.01, 1e-30
_STEPS = 40  # of conjugate gradients; only a very large corpus uses them all, and stopping there merely regularises


class AdvantageRegression(Struct, frozen=True, rename={"idf": "rarity"}):
    idf: Floats32  # [bucket]
    weights: Floats32  # [bucket, engine]
    base: Floats  # [engine]: the gain on a source of the usual size, whatever its wording
    slopes: Floats  # [engine]: its change with the logarithm of the size
    sizes: tuple[float, float, float]  # the least, the mean and the greatest in training

    def __post_init__(self) -> None:
        engines = len(self.base)
        if (self.idf.shape, self.weights.shape, len(self.slopes)) != ((BUCKETS,), (BUCKETS, engines), engines):
            raise ValueError("the router's weights do not fit together")

    def predict(self, sources: Sequence[str]) -> Floats:
        """[source, engine], in the units of the gains that it was fitted to."""
        rows = (hashed_ngrams(part, self.idf) for part in chunks(sources, len, _CHUNK_CHARACTERS))
        parts = [characters @ self.weights + words @ self.weights for characters, words in rows]
        wording = np.concatenate([np.zeros((0, len(self.base))), *parts])
        least, usual, greatest = self.sizes
        sizes = source_lengths(sources)[:, None]
        length = np.log(np.clip(sizes, least, greatest) / usual)
        expected: Floats = (self.base + self.slopes * length + wording) * sizes / usual
        return expected


def fit_advantage(sources: Sequence[str], gains: Floats, folds: Ints) -> tuple[AdvantageRegression, Floats]:
    """Fit to gains [source, engine], NaN where missing. Also returns each source's prediction from the other folds."""
    sizes = source_lengths(sources)
    scale = (sizes / sizes.mean())[:, None]
    design, known = _Design(sources, _LENGTH_WEIGHT * np.log(scale)), ~np.isnan(gains)
    targets = (_centred(gains) / scale)[:, None]
    numbers, turns = np.unique(folds, return_inverse=True)
    used = turns[:, None] != np.arange(len(numbers) + 1)  # the last fit leaves nothing out
    row_weights = (scale * known)[:, None] * used[:, :, None]  # [source, fit, engine]
    base = (row_weights * targets).sum(0) / np.maximum(row_weights.sum(0), 1e-9)
    weights = _ridge(design, (targets - base).reshape(len(sizes), -1), row_weights.reshape(len(sizes), -1))
    held_out = (base + design.times(weights).reshape(row_weights.shape))[np.arange(len(sizes)), turns] * scale
    whole, extent = weights[:, -gains.shape[1] :], (float(sizes.min()), float(sizes.mean()), float(sizes.max()))
    slopes = _LENGTH_WEIGHT * whole[BUCKETS].astype(np.float64)
    return AdvantageRegression(
        design.idf, whole[:BUCKETS].copy(), base[-1] + whole[BUCKETS + 1], slopes, extent
    ), held_out


def _centred(gains: Floats) -> Floats:
    """Gains less each segment's level, which allows for who answered it. Missing ones become 0."""
    known, values = ~np.isnan(gains), np.nan_to_num(gains)
    strengths = np.zeros(gains.shape[1])
    for _ in range(1 if known.all() else 10):
        levels = ((values - strengths) * known).sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
        centred: Floats = (values - levels) * known
        strengths = centred.sum(0) / np.maximum(known.sum(0), 1)
    return centred


class _Design:
    """The matrix [source, column] of the buckets, the length and a constant, in parts for the cores to share."""

    def __init__(self, sources: Sequence[str], length: Floats) -> None:
        parts, ones = list(chunks(sources, len, _PART_CHARACTERS)), np.ones(BUCKETS, np.float32)
        kinds = chain.from_iterable(map_in_order(lambda part: hashed_ngrams(part, ones), parts))
        counts = np.zeros(BUCKETS)
        for kind in kinds:
            counts += np.bincount(kind.indices, minlength=BUCKETS)
        self.idf = np.log((len(sources) + 1) / np.clip(counts, 1, len(sources))).astype(np.float32) + np.float32(0.01)
        self._parts = list(map_in_order(lambda part: hashed_ngrams(part, self.idf), parts))
        self._cuts = bounds_of(map(len, parts))[1:-1]
        self._dense = np.column_stack([length, np.ones(len(sources))]).astype(np.float32)

    def times(self, weights: Floats32) -> Floats32:
        products = np.concatenate(
            list(map_in_order(lambda kinds: sum(kind @ weights[:BUCKETS] for kind in kinds), self._parts))
        )
        return np.asarray(products + np.einsum("sc,co->so", self._dense, weights[BUCKETS:]))

    def transposed_times(self, factors: Floats32) -> Floats32:
        parts = np.split(factors, self._cuts)
        sums = map_in_order(lambda kinds, own: sum(kind.T @ own for kind in kinds), self._parts, parts)
        return np.vstack([reduce(iadd, sums), np.einsum("sc,so->co", self._dense, factors)])


def _ridge(design: _Design, targets: Floats, row_weights: Floats) -> Floats32:
    """A fit for each column, by conjugate gradients in the dual. Unlike SciPy's, they share each pass over the data."""
    roots = np.sqrt(row_weights, dtype=np.float32)
    residual = roots * targets.astype(np.float32)
    dual, direction, error = np.zeros_like(residual), residual, np.square(residual).sum(0)
    enough = _TOLERANCE**2 * error
    for _ in range(_STEPS):
        if not (going := error > enough).any():
            break
        image = roots * design.times(design.transposed_times(roots * direction)) + _PENALTY * direction
        step = going * error / ((direction * image).sum(0) + _TINY)
        dual, residual = dual + step * direction, residual - step * image
        error, before = np.square(residual).sum(0), error
        direction = residual + error / (before + _TINY) * direction
    return design.transposed_times(roots * dual)
