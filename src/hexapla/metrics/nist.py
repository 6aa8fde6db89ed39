"""NIST (Doddington, 2002), as mteval-v13a computes it: matches weigh by how rare they are in the references."""

from collections.abc import Iterable

import numpy as np

from hexapla.core.arrays import Floats, Keys
from hexapla.core.errors import InputError
from hexapla.core.parallel import chunks, map_in_order
from hexapla.metrics.base import Metric, MetricBatch, Texts, ratio
from hexapla.text.ngrams import ngram_table
from hexapla.text.tokens import TOKENISERS, Tokens

ORDERS = 5
_STEEPNESS = np.log(2) / np.log(1.5) ** 2  # an output of two thirds the length scores half


class Nist(Metric):
    """A row: the mean reference length, information matched by order, n-grams by order."""

    name = "nist"
    width = 1 + 2 * ORDERS
    lowercase = True

    def details(self) -> dict[str, object]:
        return {"case": "lc-ascii"} if self.lowercase else {}

    def tokens(self, texts: Texts) -> Tokens:
        if self.lowercase:  # mteval folds only A to Z, and so do bytes
            texts = [text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass") for text in texts]
        return TOKENISERS[self.tokeniser](texts)

    def prepare(self, references: Iterable[Texts]) -> None:
        texts = (text for own in references for text in own)
        found = list(map_in_order(self._occurrences, chunks(texts, len)))
        self._words = sum(words for words, _ in found)
        self._seen = np.concatenate([np.zeros(0, np.uint64), *(keys for _, keys in found)])
        self._seen.sort()

    def _occurrences(self, texts: Texts) -> tuple[int, Keys]:
        """The number of words, and a key for each n-gram as often as it occurs."""
        tokens = self.tokens(texts)
        return len(tokens.keys), ngram_table(tokens, np.arange(len(texts) + 1), ORDERS).keys

    def _frequencies(self, keys: Keys) -> Floats:
        distinct, places = np.unique(keys, return_inverse=True)  # in order, the searches stay in the cache
        counts = self._seen.searchsorted(distinct, "right") - self._seen.searchsorted(distinct, "left")
        if not counts.all():
            raise InputError("NIST was set up with other references; make the metric from those that it scores against")
        return counts[places].astype(np.float64)

    def count(self, batch: MetricBatch) -> Floats:
        tokens = self.tokens(batch.texts)
        table = ngram_table(tokens, batch.group_bounds, ORDERS)
        matched = np.flatnonzero(table.spread(batch.is_reference) * table.spread(1 - batch.is_reference))
        orders, firsts = table.row_orders()[matched], table.firsts[matched]
        prefix_rows = table.rows_at[np.maximum(orders - 1, 0), firsts]
        frequencies, prefixes = self._frequencies(table.keys[np.append(matched, prefix_rows)]).reshape(2, -1)
        # mteval takes the prefix "0" for no prefix, since Perl holds that string false.
        unprefixed = (orders == 0) | ((orders == 1) & (tokens.keys[firsts] == self.tokens(["0"]).keys[0]))
        information = np.zeros(len(table.keys))
        information[matched] = np.log2(np.where(unprefixed, self._words, prefixes) / frequencies)
        wanted = batch.mean(tokens.counts()[batch.pair_references])
        return np.column_stack([wanted, table.collect(information)[batch.outputs], table.totals()[batch.outputs]])

    def score(self, statistics: Floats) -> Floats:
        information, totals = statistics[..., 1 : 1 + ORDERS], statistics[..., 1 + ORDERS :]
        share = np.clip(ratio(totals[..., 0], statistics[..., 0]), 1e-300, 1)
        scores: Floats = ratio(information, totals).sum(-1) * np.exp(-_STEEPNESS * np.log(share) ** 2)
        return scores
