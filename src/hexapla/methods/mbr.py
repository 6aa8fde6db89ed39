"""Plain consensus, the usual baseline: the candidate with the best mean chrF against all the candidates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hexapla.base.arrays import bounds_of
from hexapla.base.parallel import chunks, map_in_order
from hexapla.corpus.segment import Segment
from hexapla.metrics.base import ratio
from hexapla.metrics.chrf import CHARACTER_ORDERS, f_score
from hexapla.text.ngrams import ngram_table
from hexapla.text.overlaps import overlaps_of
from hexapla.text.tokens import CHARACTERS


def mbr_choices(segments: Sequence[Segment]) -> list[int]:
    """For each segment, a place in its texts."""
    parts = chunks(segments, lambda segment: segment.size() + len(segment.texts) ** 2)
    return [place for part in map_in_order(_choose, parts) for place in part]


def _choose(segments: Sequence[Segment]) -> list[int]:
    copies = [Counter(segment.texts) for segment in segments]
    texts, bounds = [text for own in copies for text in own], bounds_of(map(len, copies))
    table = ngram_table(CHARACTERS(texts), bounds, CHARACTER_ORDERS)
    totals = table.totals().astype(np.float64)
    pairs, orders = overlaps_of(table, bounds, ratio(np.ones_like(totals), totals)), (totals > 0).sum(1)
    precisions = pairs.shared / np.maximum(np.minimum(orders[pairs.first], orders[pairs.second]), 1)
    votes = np.array([count for own in copies for count in own.values()])[pairs.second]
    utility = np.bincount(pairs.first, votes * f_score(precisions, precisions[pairs.mirror]), len(texts)).round(9)
    return [
        segment.texts.index(texts[first + own.argmax()]) if len(own) else 0
        for segment, first, own in zip(segments, bounds, np.split(utility, bounds[1:-1]), strict=False)
    ]
