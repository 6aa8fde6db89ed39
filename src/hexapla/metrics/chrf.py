"""chrF and chrF++ (Popović, 2015 and 2017), as sacreBLEU computes them."""

import string

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.metrics.base import Metric, MetricBatch, MetricSettings, ratio
from hexapla.text.ngrams import ngram_table
from hexapla.text.tokens import TOKENISERS, Tokens

CHARACTER_ORDERS = 6
BETA = 2
_PUNCTUATION = [ord(mark) for mark in string.punctuation]


class Chrf(Metric):
    """A row: for each order, the n-grams of the output, of its best reference, and of both."""

    name = "chrf"
    word_orders = 0
    width = 3 * CHARACTER_ORDERS

    def __init__(self, settings: MetricSettings) -> None:
        super().__init__(settings._replace(tokeniser="char"))

    def details(self) -> dict[str, object]:
        return {"nc": CHARACTER_ORDERS, "nw": self.word_orders, "beta": BETA}

    def count(self, batch: MetricBatch) -> Floats:
        characters = self.tokens(batch.texts)
        pairs = _pair_counts(batch, characters, CHARACTER_ORDERS)
        if self.word_orders:
            pairs = np.hstack([pairs, _pair_counts(batch, _words(characters), self.word_orders)])
        return pairs[batch.least(-self.score(pairs))] if len(pairs) > len(batch.outputs) else pairs

    def score(self, statistics: Floats) -> Floats:
        given, wanted, matches = statistics[..., 0::3], statistics[..., 1::3], statistics[..., 2::3]
        orders = ((given > 0) & (wanted > 0)).sum(-1)
        # Summed left to right, so that references that tie fall the same way as in sacreBLEU.
        precision, recall = (ratio(ratio(matches, total).cumsum(-1)[..., -1], orders) for total in (given, wanted))
        return f_score(precision, recall)


class ChrfPlusPlus(Chrf):
    name = "chrf++"
    word_orders = 2
    width = 3 * (CHARACTER_ORDERS + word_orders)


def f_score(precision: Floats, recall: Floats) -> Floats:
    return 100 * ratio((1 + BETA**2) * precision * recall, BETA**2 * precision + recall)


def _pair_counts(batch: MetricBatch, tokens: Tokens, orders: int) -> Floats:
    table = ngram_table(tokens, batch.group_bounds, orders)
    totals = table.totals()
    counts = np.empty((len(batch.pair_turns), orders, 3))
    counts[..., 1] = totals[batch.pair_references]
    counts[..., 0] = totals[batch.pair_outputs] * (counts[..., 1] > 0)  # an order that the reference lacks is skipped
    counts[..., 2] = batch.pair_matches(table)
    return counts.reshape(len(counts), -1)


def _words(characters: Tokens) -> Tokens:
    """Words between spaces, each with one punctuation mark split from its end or else from its start."""
    codes, bounds = characters.codes, characters.text_bounds
    words = TOKENISERS["none"].cut(codes, bounds)
    at_end, at_start = np.isin(codes[words.ends - 1], _PUNCTUATION), np.isin(codes[words.starts], _PUNCTUATION)
    cuts = np.where(at_end, words.ends - 1, words.starts + 1)[(at_end | at_start) & (words.ends - words.starts > 1)]
    return TOKENISERS["none"].cut(np.insert(codes, cuts, ord(" ")), bounds + np.searchsorted(cuts, bounds))
