"""BLEU (Papineni et al., 2002), with mteval's exponential smoothing, as sacreBLEU computes it."""

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.metrics.base import Metric, MetricBatch, ratio
from hexapla.text.ngrams import ngram_table

ORDERS = 4


class Bleu(Metric):
    """A row: the output's length, the closest reference length, matches by order, n-grams by order."""

    name = "bleu"
    width = 2 + 2 * ORDERS

    def details(self) -> dict[str, object]:
        return {"smooth": "exp"}

    def count(self, batch: MetricBatch) -> Floats:
        tokens = self.tokens(batch.texts)
        table = ngram_table(tokens, batch.group_bounds, ORDERS)
        matches = table.collect(np.minimum(table.spread(batch.is_reference), 1))
        lengths = tokens.counts()
        wanted = lengths[batch.pair_references]
        closest = wanted[batch.least(abs(wanted - lengths[batch.pair_outputs]), wanted)]
        own = batch.outputs
        return np.column_stack([lengths[own], closest, matches[own], table.totals()[own]])

    def score(self, statistics: Floats) -> Floats:
        return np.where(statistics[..., -1] > 0, self.sentence_scores(statistics), 0.0)

    def sentence_scores(self, statistics: Floats) -> Floats:
        """Only the orders that the output is long enough to have count."""
        length, wanted = statistics[..., 0], statistics[..., 1]
        matches, totals = statistics[..., 2 : 2 + ORDERS], statistics[..., 2 + ORDERS :]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, -1))
        logs = np.log(np.where(totals > 0, ratio(smoothed, totals), 1))
        brevity = np.minimum(1 - ratio(wanted, length), 0)
        return np.where(matches[..., 0] > 0, 100 * np.exp(brevity + ratio(logs.sum(-1), (totals > 0).sum(-1))), 0.0)

    def note(self, sums: Floats) -> str | None:
        if sums[0] and not sums[-1]:
            return f"corpus BLEU is 0 by definition, as no output has {ORDERS} tokens; chrF suits such short texts"
        return None
