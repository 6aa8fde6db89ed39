"""The features of each n-gram, from which a network predicts whether a reference would have it.

None names an engine, so a network serves any set of engines. Stored networks expect the columns in this order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexapla.core.arrays import Floats, Floats32, Ints, Ints32, bounds_of, owners_of
from hexapla.core.kernels import kernel
from hexapla.selection.consensus.datastore import NgramStatistics, Retrieved
from hexapla.selection.consensus.votes import NgramLevel, Votes
from hexapla.text.batch import Batch
from hexapla.text.tokens import classes_of

Columns = dict[str, NDArray[Any]]


class _SubNgrams(NamedTuple):
    """For each row, the rows of its n-gram less its last token and less its first. A single token is its own."""

    prefixes: Ints
    suffixes: Ints

    def of_parts(self, name: str, values: Floats32) -> Columns:
        return _both(name, values.take(self.prefixes), values.take(self.suffixes))

    def over_tokens(self, values: NDArray[Any]) -> Floats32:
        """For each row, the sum of the values of its tokens' own rows."""
        sums = np.empty((2, len(values)), np.float32)
        _over_tokens(self.prefixes, self.suffixes, values.astype(np.float32, copy=False), *sums)
        total: Floats32 = sums[0]
        return total


def ngram_features(batch: Batch, levels: list[NgramLevel], votes: Votes, retrieved: Retrieved) -> list[Floats32]:
    """[feature, row] for each level."""
    priors = np.round(retrieved.priors * votes.uniform * 2**24) / 2**24  # on the votes' grid
    sub_ngrams = list(map(_sub_ngrams, levels))
    words, trigrams = (
        _vote_features(batch, level, parts, priors)
        | _segment_features(batch, level, votes)
        | _datastore_features(parts, statistics)
        for level, parts, statistics in zip(levels, sub_ngrams, retrieved.statistics, strict=True)
    )
    characters = bounds_of(batch.words.ends - batch.words.starts)  # where each word starts among the characters
    trigram_votes = np.add.reduceat(levels[1].weighted[levels[1].table.rows_at[0]], characters[:-1])
    words |= _spelling(batch, levels[0], sub_ngrams[0], trigram_votes)
    trigrams |= _words_around(levels[1], levels[0], owners_of(characters), words)
    return [np.array(list(columns.values()), np.float32) for columns in (words, trigrams)]


def _vote_features(batch: Batch, level: NgramLevel, parts: _SubNgrams, priors: Floats) -> Columns:
    table, weighted, uniform = level.table, level.weighted.astype(np.float32), level.uniform.astype(np.float32)
    prior_votes = table.spread(batch.per_text(priors)) - weighted * batch.per_segment(priors)[level.segments]
    left, right = np.zeros((2, len(weighted)), np.float32)
    _best_extensions(*parts, weighted, left, right)
    return {
        "weighted": weighted,
        "uniform": uniform,
        "engine priors": _damped(16 * prior_votes.astype(np.float32)),
        **parts.of_parts("weighted part", weighted),
        **parts.of_parts("uniform part", uniform),
        **_both("weighted extension", left, right),
        "order": level.orders,
        "single": level.orders == 0,
        "repeated": table.repeats > 0,
        "in source": table.spread(batch.is_source) > 0,
    }


def _segment_features(batch: Batch, level: NgramLevel, votes: Votes) -> Columns:
    """What all the rows of a segment share. The spread of the weights would give away the block held out."""
    totals, squares = (np.bincount(level.segments, x, len(batch.segments)) for x in (level.weighted, level.weighted**2))
    values = {
        "agreement": squares / np.maximum(totals, 1e-9),
        "length": np.log1p(totals),
        "few engines": batch.per_segment(votes.uniform**2),
    }
    sizes = np.diff(level.table.row_bounds[:: level.table.orders])
    return {name: np.repeat(value.astype(np.float32), sizes) for name, value in values.items()}


def _datastore_features(parts: _SubNgrams, statistics: NgramStatistics) -> Columns:
    mean_residual = _damped(statistics.residual / (statistics.variance + 1))
    near_mean_residual = _damped(statistics.near_residual / (statistics.near_variance + 0.3))
    hits = np.log(1 + statistics.hits)
    return {
        "residual": mean_residual,
        "variance": np.log(1 + statistics.variance),
        **parts.of_parts("residual of part", mean_residual),
        "residual of tokens": parts.over_tokens(mean_residual),
        "near residual": near_mean_residual,
        "near residual of parts": near_mean_residual.take(parts.prefixes) + near_mean_residual.take(parts.suffixes),
        "hits": hits,
        "near hits": np.log(1 + statistics.near_hits),
        "hits of part": np.minimum(hits.take(parts.prefixes), hits.take(parts.suffixes)),
    }


def _spelling(batch: Batch, words: NgramLevel, parts: _SubNgrams, trigram_votes: Floats) -> Columns:
    tokens, firsts, count = batch.words, words.table.firsts, (words.orders + 1).astype(np.float32)
    signs = classes_of(tokens.codes[tokens.starts], (1, r"\p{P}\p{S}"))
    length = parts.over_tokens((tokens.ends - tokens.starts).take(firsts))
    return {
        "weighted tokens": parts.over_tokens(words.weighted) / count,
        "weighted trigrams": parts.over_tokens(trigram_votes.take(firsts)) / length,
        "characters": np.log(length / count),
        "signs": parts.over_tokens(signs.take(firsts)) / count,
    }


def _words_around(trigrams: NgramLevel, words: NgramLevel, word_of: Ints, columns: Columns) -> Columns:
    """Features of the words in which a trigram was first seen."""
    first = word_of.take(trigrams.table.firsts)
    spanned = word_of.take(trigrams.table.firsts + trigrams.orders) - first
    rows = _rows(words.table.rows_at, spanned, first)
    names = ("weighted", "residual", "near residual", "variance", "signs")
    return {"words spanned": spanned} | {f"{name} of words": columns[name].take(rows) for name in names}


def _sub_ngrams(level: NgramLevel) -> _SubNgrams:
    rows_at, firsts, longer = level.table.rows_at, level.table.firsts, level.orders > 0
    return _SubNgrams(
        _rows(rows_at, level.orders - longer, firsts), _rows(rows_at, level.orders - longer, firsts + longer)
    )


def _rows(rows_at: Ints32, orders: Ints, tokens: NDArray[np.signedinteger]) -> Ints:
    return np.asarray(rows_at.take(orders * rows_at.shape[1] + tokens), np.int64)


def _both(name: str, one: Floats32, other: Floats32) -> Columns:
    return {f"least {name}": np.minimum(one, other), f"most {name}": np.maximum(one, other)}


def _damped(values: Floats32) -> Floats32:
    """The inverse hyperbolic sine, by the functions that NumPy runs many rows at a time."""
    return np.asarray(np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values))


@kernel
def _best_extensions(prefixes: Ints, suffixes: Ints, votes: Floats32, left: Floats32, right: Floats32) -> None:
    for row in range(len(votes)):
        if prefixes[row] != row:
            left[suffixes[row]] = max(left[suffixes[row]], votes[row])
            right[prefixes[row]] = max(right[prefixes[row]], votes[row])


@kernel
def _over_tokens(prefixes: Ints, suffixes: Ints, values: Floats32, sums: Floats32, lasts: Floats32) -> None:
    """A row's parts come before it."""
    for row in range(len(values)):
        is_single = prefixes[row] == row
        lasts[row] = values[row] if is_single else lasts[suffixes[row]]
        sums[row] = lasts[row] if is_single else sums[prefixes[row]] + lasts[row]
