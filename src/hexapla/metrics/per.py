"""PER, the position-independent error rate (Tillmann et al., 1997), pooled over a corpus as Moses does."""

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.metrics.base import Metric, MetricBatch, error_rate
from hexapla.text.ngrams import ngram_table


class Per(Metric):
    """A row: the words of the output, of its best reference, and of both. Words are cut as for TER."""

    name = "per"
    width = 3
    higher_is_better = False
    tokeniser = "none"
    lowercase = True

    def count(self, batch: MetricBatch) -> Floats:
        tokens = self.tokens(batch.texts)
        lengths, matches = tokens.counts(), batch.pair_matches(ngram_table(tokens, batch.group_bounds, 1))
        pairs = np.column_stack([lengths[batch.pair_outputs], lengths[batch.pair_references], matches])
        return pairs[batch.least(self.score(pairs))]

    def score(self, statistics: Floats) -> Floats:
        return error_rate(statistics[..., :2].max(-1) - statistics[..., 2], statistics[..., 1])
