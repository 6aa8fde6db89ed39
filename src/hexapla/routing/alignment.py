"""Word alignment by IBM Model 2 with a prior for the diagonal (Dyer, Chahuneau and Smith 2013).

The kernels go through the corpus source word by source word. That word's row of the translation table is spread over
the target vocabulary once, so the inner loops need no hashing and memory grows only with the table.
"""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Floats32, Ints, Ints32, bounds_of, owners_of
from hexapla.core.kernels import kernel
from hexapla.text.tokens import Tokens

LONGEST = 500  # tokens on either side; the work on a pair is the product of its lengths, so longer ones are left out
_FLAT_ROUNDS, _ROUNDS = 2, 5  # the first are Model 1's, or the prior would hide the words that always move far
_TENSION = 4.0
_NULL_WEIGHT = 0.03  # of the empty word, for each source token: 8% of all under the prior
_SMOOTHING = 1.0  # added to a source word's total, so that a rare word does not collect its neighbours' translations


class _Layout(NamedTuple):
    word_bounds: Ints  # the source tokens go word by word
    tokens: Ints  # [source token]: its place, and where the target tokens of its pair start and end
    target_words: Ints32
    row_bounds: Ints  # the translation table: for each source word, the target words that it was seen with
    columns: Ints32


def align(sources: Tokens, targets: Tokens) -> Ints:
    """For each target token, the source token that it translates, or -1."""
    layout, count = _lay_out(sources, targets), len(targets.keys)
    flat = np.ones(len(sources.keys)), np.ones(count)
    diagonal = _position_factors(sources), _position_factors(targets)
    frequencies = np.bincount(layout.target_words) / max(count, 1)
    table, scratch = np.ones(len(layout.columns), np.float32), np.zeros((2, len(frequencies)))
    lengths = sources.counts()[owners_of(targets.bounds)]
    null = _NULL_WEIGHT * lengths * frequencies[layout.target_words]  # the empty word translates by frequency
    for turn in range(_ROUNDS + 1):
        factors = flat if turn < _FLAT_ROUNDS else diagonal
        totals, best, links = np.zeros(count), np.zeros(count), np.full(count, -1)
        _e_step(layout, factors, table, scratch[0], totals, best, links)
        if turn < _ROUNDS:
            _m_step(layout, factors, table, scratch[1], 1 / np.maximum(totals + null, 1e-300))
    return np.where(best > null, links, -1)


def alignable(sources: Tokens, targets: Tokens) -> Ints:
    """For each pair, 1 if it is aligned and 0 if a side is empty or too long."""
    counts = np.stack([sources.counts(), targets.counts()])
    return np.asarray(((counts > 0) & (counts <= LONGEST)).all(0), np.int64)


def _lay_out(sources: Tokens, targets: Tokens) -> _Layout:
    from scipy import sparse

    kept = alignable(sources, targets)
    words = [np.unique(side.keys, return_inverse=True)[1] for side in (sources, targets)]
    presence = [
        sparse.csr_array(
            (kept[owners_of(side.bounds)] > 0, (owners_of(side.bounds), ids)), (len(kept), ids.max(initial=0) + 1)
        )
        for side, ids in zip((sources, targets), words, strict=True)
    ]
    for matrix in presence:
        matrix.eliminate_zeros()
    together = presence[0].T.tocsr() @ presence[1]
    places = np.argsort(words[0], kind="stable")
    pairs = owners_of(sources.bounds)[places]
    starts = targets.bounds[pairs]
    return _Layout(
        bounds_of(np.bincount(words[0])),
        np.column_stack([places, starts, starts + (targets.counts() * kept)[pairs]]),
        words[1].astype(np.int32),
        together.indptr.astype(np.int64),
        together.indices.astype(np.int32, copy=False),
    )


def _position_factors(tokens: Tokens) -> Floats:
    """e to the tension times the relative position. The prior is the lesser ratio of two of these."""
    texts = owners_of(tokens.bounds)
    return np.exp(_TENSION * (np.arange(len(texts)) - tokens.bounds[texts] + 0.5) / tokens.counts()[texts])


@kernel
def _prior(source_factor: float, target_factor: float) -> float:
    return min(source_factor, target_factor) / max(source_factor, target_factor)


@kernel
def _e_step(
    layout: _Layout,
    factors: tuple[Floats, Floats],
    table: Floats32,
    row: Floats,
    totals: Floats,
    best: Floats,
    links: Ints,
) -> None:
    """For each target token, the weight of all its links together, and its heaviest link."""
    (word_bounds, tokens, target_words, row_bounds, columns), (source_factor, target_factor) = layout, factors
    for word in range(len(word_bounds) - 1):
        for cell in range(row_bounds[word], row_bounds[word + 1]):
            row[columns[cell]] = table[cell]
        for at in range(word_bounds[word], word_bounds[word + 1]):
            source, factor = tokens[at, 0], source_factor[tokens[at, 0]]
            for target in range(tokens[at, 1], tokens[at, 2]):
                weight = row[target_words[target]] * _prior(factor, target_factor[target])
                totals[target] += weight
                if weight > best[target]:
                    best[target], links[target] = weight, source


@kernel
def _m_step(layout: _Layout, factors: tuple[Floats, Floats], table: Floats32, counts: Floats, shares: Floats) -> None:
    """Replace each row of the table by its expected counts, normalised. `counts` comes and goes as zeros."""
    (word_bounds, tokens, target_words, row_bounds, columns), (source_factor, target_factor) = layout, factors
    for word in range(len(word_bounds) - 1):
        for at in range(word_bounds[word], word_bounds[word + 1]):
            factor = source_factor[tokens[at, 0]]
            for target in range(tokens[at, 1], tokens[at, 2]):
                counts[target_words[target]] += _prior(factor, target_factor[target]) * shares[target]
        total = _SMOOTHING
        for cell in range(row_bounds[word], row_bounds[word + 1]):
            total += counts[columns[cell]] * table[cell]
        for cell in range(row_bounds[word], row_bounds[word + 1]):
            table[cell] *= counts[columns[cell]] / total
            counts[columns[cell]] = 0
