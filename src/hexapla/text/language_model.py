"""An n-gram language model with backoff, as plain arrays over the keys of `Tokens`.

Training is interpolated modified Kneser-Ney (Chen and Goodman 1998). All logarithms are to base 10, as in ARPA files.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Floats32, Ints, Ints32, Keys, bounds_of, owners_of
from hexapla.core.kernels import kernel
from hexapla.text.ngrams import bucket_shift, buckets_of, extend_key, place_of
from hexapla.text.tokens import Tokens

# No token has these keys, so a literal "<s>" in a text is an ordinary word.
START, END, UNKNOWN = np.uint64(1), np.uint64(2), np.uint64(3)
NEVER = -99.0  # ARPA's logarithm of zero


class TextScores(NamedTuple):
    """One value for each text."""

    log_probability: Floats  # the end of the text included
    unknown: Floats  # how many tokens the model has never seen
    worst: Floats  # the lowest log-probability of a token
    matched: Floats  # the mean length of the longest n-gram found at each token


class LanguageModel(Struct, frozen=True):
    order: int
    keys: Keys  # of the n-grams of all orders, sorted
    values: Floats32  # [n-gram]: its log-probability, and its backoff weight as a context
    buckets: Ints32  # keys whose leading bits are b start at `buckets[b]`
    lowercase: bool = False  # it knows only lower-case text

    def __post_init__(self) -> None:
        if self.order < 1 or self.values.shape != (len(self.keys), 2):
            raise ValueError("the language model's arrays do not fit together")
        if not np.array_equal(self.buckets, buckets_of(self.keys)):
            raise ValueError("the language model's index does not fit its n-grams")

    def score_tokens(self, tokens: Tokens) -> tuple[Floats, Ints]:
        """Each token's log-probability and the length of the n-gram that gave it. One more entry ends each text."""
        return _score(
            tokens.keys, tokens.bounds, self.order, self.keys, self.values, self.buckets, bucket_shift(self.keys)
        )

    def score(self, tokens: Tokens) -> TextScores:
        scores, lengths = self.score_tokens(tokens)
        firsts = tokens.bounds[:-1] + np.arange(len(tokens.bounds) - 1)
        return TextScores(
            np.add.reduceat(scores, firsts),
            np.add.reduceat(lengths == 0, firsts, dtype=np.float64),
            np.minimum.reduceat(scores, firsts),
            np.add.reduceat(lengths, firsts) / (tokens.counts() + 1),
        )


def language_model(order: int, keys: Keys, values: Floats, lowercase: bool = False) -> LanguageModel:
    """Index n-grams given in any order, each with its log-probability and backoff weight."""
    keys, places = np.unique(keys, return_index=True)
    return LanguageModel(order, keys, values[places].astype(np.float32), buckets_of(keys), lowercase)


def ngram_keys(words: Keys) -> Keys:
    """The key of each row of words [n-gram, place]."""
    keys = np.zeros(len(words), np.uint64)
    for column in words.T:
        _extend(keys, np.ascontiguousarray(column))
    return keys


def train_language_model(tokens: Tokens, order: int = 3) -> LanguageModel:
    levels = _count(tokens, order)
    below = np.array([1 / max(len(levels[0].keys), 1)])  # uniform over the words, UNKNOWN taking START's share
    tables = [np.zeros((1, 2))]  # the empty n-gram stands in for UNKNOWN
    for level, above in zip(levels, [*levels[1:], None], strict=True):
        counts = level.counts
        if above is not None:  # a lower order counts the words that came before it, where any can
            counts = np.where(level.opening, counts, np.bincount(above.suffixes, minlength=len(counts)))
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(level.contexts, counts, len(below))
        freed = np.bincount(level.contexts, discounts, len(below))
        backoffs = np.divide(freed, totals, out=np.ones(len(below)), where=totals > 0)
        if level is levels[0]:
            tables[0][0, 0] = np.log10(backoffs[0] * below[0])
        else:
            tables[-1][:, 1] = np.log10(backoffs)
        own = (counts - discounts) / np.maximum(totals, 1)[level.contexts]
        below = own + backoffs[level.contexts] * below[level.suffixes]
        tables.append(np.column_stack([np.log10(below), np.zeros(len(below))]))
    keys = np.concatenate([ngram_keys(np.array([[UNKNOWN]])), *(level.keys for level in levels)])
    return language_model(order, keys, np.concatenate(tables))


class _NgramCounts(NamedTuple):
    """The distinct n-grams of one order."""

    keys: Keys
    counts: Ints
    contexts: Ints  # where the order below has it without its last word
    suffixes: Ints  # and without its first
    opening: Bools  # whether it begins with START


def _count(tokens: Tokens, order: int) -> list[_NgramCounts]:
    bounds = bounds_of(tokens.counts() + 2)
    places = np.arange(bounds[-1]) - bounds[owners_of(bounds)]
    words = np.full(bounds[-1], END)
    words[bounds[:-1]] = START
    words[np.arange(len(tokens.keys)) + 2 * owners_of(tokens.bounds) + 1] = tokens.keys
    running, ids = np.zeros(len(words), np.uint64), np.zeros(len(words), np.int64)  # of what ends at each word
    levels = []
    for length in range(1, order + 1):
        running = np.roll(running, 1)
        _extend(running, words)
        ends = np.flatnonzero(places >= length - 1)
        keys, inverse, counts = np.unique(running[ends], return_inverse=True, return_counts=True)
        seen = np.empty(len(keys), np.int64)
        seen[inverse] = ends
        counts[places[seen] == 0] = 0  # START is given, never predicted
        levels.append(_NgramCounts(keys, counts, ids[seen - 1], ids[seen], places[seen] == length - 1))
        ids[ends] = inverse
    return levels


def _discounts(counts: Ints) -> Floats:
    """What to take off a count of 0, 1, 2 and more. Too little text for the estimate gets half."""
    often, sizes = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    if often.all():
        estimate = sizes - (sizes + 1) * often[0] / (often[0] + 2 * often[1]) * often[1:] / often[:-1]
        if (estimate > 0).all():
            return np.append(0.0, estimate)
    return np.append(0.0, sizes / 2)


@kernel
def _extend(keys: Keys, words: Keys) -> None:
    for at in range(len(keys)):
        keys[at] = extend_key(keys[at], words[at])


@kernel
def _score(
    words: Keys, bounds: Ints, order: int, keys: Keys, values: Floats32, buckets: Ints32, shift: np.uint64
) -> tuple[Floats, Ints]:
    """`contexts[n]` is the key of the last n words, and `found[n]` their place in the model or -1."""
    contexts, found = np.zeros(order + 1, np.uint64), np.zeros(order + 1, np.int64)
    scores, lengths = np.empty(len(words) + len(bounds) - 1), np.empty(len(words) + len(bounds) - 1, np.int64)
    unknown = place_of(extend_key(contexts[0], UNKNOWN), keys, buckets, shift)
    for text in range(len(bounds) - 1):
        found[:] = -1
        contexts[1] = extend_key(contexts[0], START)
        found[1] = place_of(contexts[1], keys, buckets, shift)
        for at in range(bounds[text], bounds[text + 1] + 1):
            word = words[at] if at < bounds[text + 1] else END
            score, length = 0.0, 0
            for size in range(order, 0, -1):  # longest first, so each context is read before it is replaced
                found[size] = -1
                if size == 1 or found[size - 1] >= 0:
                    contexts[size] = extend_key(contexts[size - 1], word)
                    found[size] = place_of(contexts[size], keys, buckets, shift)
                    if length == 0 and found[size] >= 0:
                        score, length = score + values[found[size], 0], size
                    elif length == 0 and size > 1:
                        score += values[found[size - 1], 1]
            if length == 0:
                score += values[unknown, 0] if unknown >= 0 else NEVER
                contexts[1], found[1] = extend_key(contexts[0], UNKNOWN), unknown
            scores[at + text], lengths[at + text] = score, length
    return scores, lengths
