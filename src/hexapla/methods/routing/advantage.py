"""How much better than the average engine each engine is expected to do on a source, from its wording and length.

A gain in a corpus score grows with the segment, and so does its variance. Hence a ridge regression of the gain for
each character, in which a segment weighs as much as it is long.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from hexapla.base.arrays import Floats, Floats32, Ints
from hexapla.base.parallel import chunks
from hexapla.features.source.ngrams import BUCKETS, hashed_ngrams, rarity_of
from hexapla.features.source.size import sizes_of

_PENALTY = 6.0  # against rows of squared length 2: one for characters, one for words
_LENGTH_WEIGHT = 0.4
_CHUNK_CHARACTERS = 50_000
_STEPS = 40  # of conjugate gradients; only a very large corpus uses them all, and stopping there merely regularises


class Advantage(Struct, frozen=True):
    rarity: Floats32  # [bucket]
    weights: Floats32  # [bucket, engine]
    base: Floats  # [engine]: the gain on a source of the usual size, whatever its wording
    slopes: Floats  # [engine]: its change with the logarithm of the size
    sizes: tuple[float, float, float]  # the least, the mean and the greatest in training

    def __post_init__(self) -> None:
        engines = len(self.base)
        if (self.rarity.shape, self.weights.shape, len(self.slopes)) != ((BUCKETS,), (BUCKETS, engines), engines):
            raise ValueError("the router's weights do not fit together")

    def predict(self, sources: Sequence[str]) -> Floats:
        """[source, engine], in the units of the gains that it was fitted to."""
        parts = [self._wording(part) for part in chunks(sources, len, _CHUNK_CHARACTERS)]
        wording = np.concatenate([np.zeros((0, len(self.base))), *parts])
        least, usual, greatest = self.sizes
        sizes = sizes_of(sources)[:, None]
        length = np.log(np.clip(sizes, least, greatest) / usual)
        expected: Floats = (self.base + self.slopes * length + wording) * sizes / usual
        return expected

    def _wording(self, sources: list[str]) -> Floats32:
        characters, words = hashed_ngrams(sources, self.rarity)
        return characters.times(self.weights) + words.times(self.weights)


def fit_advantage(sources: Sequence[str], gains: Floats, folds: Ints) -> tuple[Advantage, Floats]:
    """Fit to gains [source, engine], NaN where missing. Also returns each source's prediction from the other folds."""
    sizes = sizes_of(sources)
    scale = (sizes / sizes.mean())[:, None]
    rarity, x = _design(sources, _LENGTH_WEIGHT * np.log(scale))
    known, advantages = ~np.isnan(gains), _centred(gains)
    held_out = np.zeros(gains.shape)
    for fold in np.unique(folds):
        rest = known & (folds != fold)[:, None]
        base, weights = _ridge(x, advantages / scale, scale * rest)
        held_out[folds == fold] = ((base + x @ weights) * scale)[folds == fold]
    base, weights = _ridge(x, advantages / scale, scale * known)
    slopes = _LENGTH_WEIGHT * weights[BUCKETS].astype(np.float64)
    extent = float(sizes.min()), float(sizes.mean()), float(sizes.max())
    return Advantage(rarity, weights[:BUCKETS].copy(), base + weights[BUCKETS + 1], slopes, extent), held_out


def _centred(gains: Floats) -> Floats:
    """Gains less each segment's level, which allows for who answered it. Missing ones become 0."""
    known, values = ~np.isnan(gains), np.nan_to_num(gains)
    strengths = np.zeros(gains.shape[1])
    for _ in range(1 if known.all() else 10):
        levels = ((values - strengths) * known).sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
        centred: Floats = (values - levels) * known
        strengths = centred.sum(0) / np.maximum(known.sum(0), 1)
    return centred


def _design(sources: Sequence[str], length: Floats) -> tuple[Floats32, Any]:
    """The rarities, and a sparse matrix of the buckets, the length and a constant."""
    from scipy import sparse

    parts, counts = list(chunks(sources, len, _CHUNK_CHARACTERS)), np.zeros(BUCKETS)
    for part in parts:
        for kind in hashed_ngrams(part, np.ones(BUCKETS, np.float32)):
            counts += np.bincount(kind.columns, minlength=BUCKETS)
    rarity = rarity_of(counts, len(sources))
    rows = [
        sum(sparse.csr_array(tuple(kind), shape=(len(part), BUCKETS)) for kind in hashed_ngrams(part, rarity))
        for part in parts
    ]
    dense = sparse.csr_array(np.column_stack([length, np.ones(len(sources))]))
    return rarity, sparse.hstack([sparse.vstack(rows), dense], format="csr", dtype=np.float32)


def _ridge(x: Any, targets: Floats, row_weights: Floats) -> tuple[Floats, Floats32]:
    """Each engine's weighted mean, and weights for the rest. Solved in the dual, for all engines at once."""
    from scipy.sparse.linalg import LinearOperator, cg

    base = (row_weights * targets).sum(0) / np.maximum(row_weights.sum(0), 1e-9)
    roots = np.sqrt(row_weights).astype(np.float32)

    def primal(dual: Floats32) -> Any:
        return x.T @ (roots * dual.reshape(roots.shape))

    def apply(dual: Floats32) -> Any:
        return (roots * (x @ primal(dual))).ravel() + _PENALTY * dual

    operator = LinearOperator((roots.size, roots.size), apply, dtype=np.float32)
    dual, _ = cg(operator, (roots * (targets - base)).astype(np.float32).ravel(), rtol=0.01, maxiter=_STEPS)
    return base, primal(dual)
