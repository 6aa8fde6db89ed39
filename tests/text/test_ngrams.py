from collections import Counter
from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hexapla.core.arrays import bounds_of
from hexapla.text.ngrams import ngram_table, overlaps_of
from hexapla.text.tokens import CHARACTERS


def grams(text, n):
    return Counter(text[at : at + n] for at in range(len(text) - n + 1))


GROUPS = st.lists(
    st.lists(st.text("abc", max_size=15) | st.text("abcdefg", min_size=90), min_size=1, max_size=4), max_size=4
)


@given(GROUPS)
def test_shared_rows_are_clipped_matches_within_a_group(groups):
    texts, bounds = [text for group in groups for text in group], bounds_of(map(len, groups))
    table = ngram_table(CHARACTERS(texts), bounds, 4)
    is_first = np.isin(np.arange(len(texts)), bounds[:-1])
    expected = [
        [(grams(text, n) & grams(group[0], n)).total() for n in range(1, 5)] for group in groups for text in group
    ]
    assert table.collect(table.spread(is_first)).tolist() == expected
    assert table.totals().tolist() == [[grams(text, n).total() for n in range(1, 5)] for text in texts]


@given(GROUPS)
def test_a_probe_changes_no_match_of_the_texts_before_it(groups):
    texts, bounds = [text for group in groups for text in group], bounds_of(map(len, groups))
    is_last = np.isin(np.arange(len(texts)), bounds[1:] - 1)
    whole, probed = (ngram_table(CHARACTERS(texts), bounds, 4, probes) for probes in (None, is_last))
    for holders in is_last, ~is_last:
        assert (whole.collect(whole.spread(holders)) == probed.collect(probed.spread(holders)))[~is_last].all()


@given(GROUPS)
def test_overlaps_are_clipped_matches_of_every_pair(groups):
    texts, bounds = [text for group in groups for text in group], bounds_of(map(len, groups))
    weights = np.arange(2.0 * len(texts)).reshape(-1, 2)
    first, second, shared, mirror = overlaps_of(ngram_table(CHARACTERS(texts), bounds, 2), bounds, weights)
    pairs = [pair for start, end in pairwise(bounds) for pair in product(range(start, end), repeat=2)]
    assert list(zip(first, second, strict=True)) == list(zip(second[mirror], first[mirror], strict=True)) == pairs
    assert shared.tolist() == [
        sum(weights[a, n - 1] * (grams(texts[a], n) & grams(texts[b], n)).total() for n in (1, 2)) for a, b in pairs
    ]
