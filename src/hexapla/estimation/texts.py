"""Features of whole texts: their words' doubts added up, and what their fellow candidates have that they lack."""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Ints, owners_of
from hexapla.estimation.weights import WeightedSum
from hexapla.estimation.words import WORD_FEATURES, Peers, Words, words_of
from hexapla.text.batch import Batch

Features = dict[str, Floats]


class Evidence(NamedTuple):
    """What disagreement shows of some texts."""

    words: Words
    doubts: Floats  # for each word, its log-odds of being in an error, above those of a usual word
    features: Features  # for each text


def evidence_of(batch: Batch, votes: Floats, texts: Ints, word_weights: WeightedSum) -> Evidence:
    """`votes` are the candidates' shares of their segment's vote."""
    peers = Peers.of(batch, votes)
    words = words_of(batch, peers, texts)
    doubts = word_weights(dict(zip(WORD_FEATURES, words.features, strict=True)))
    whole = _against_peers(batch, peers, batch.per_text(votes))
    return Evidence(words, doubts, _over_words(words, doubts) | {name: own[texts] for name, own in whole.items()})


def _over_words(words: Words, doubts: Floats) -> Features:
    owners, counts = owners_of(words.bounds), np.diff(words.bounds)

    def total(values: np.ndarray) -> Floats:
        return np.bincount(owners, values, len(counts)).astype(np.float64)

    odds, lone = np.exp(doubts), total(words.column("lone characters"))
    unspaced = 1 - 0.4 * words.column("unspaced")  # such a character is less than a word
    size, strong = np.log1p(total(unspaced)), np.log(total(odds**2.5 * unspaced) + 0.3)
    return {
        "words": size,
        "doubt": np.log(total(odds * unspaced) + 0.3),
        "strong doubt": strong,
        "strong doubt a word": strong - size,
        "mean doubt": total(doubts) / (counts + 1),
        "bigram votes": total(words.column("worst bigram")) / (counts + 1),
        "lone share": lone / (counts - total(words.column("character votes")) + 0.05 * counts + 0.1),
        "support": total(np.maximum(words.column("votes") ** 2, words.column("character votes")))
        / np.maximum(counts, 1),
        "capitals": total(words.column("capital")),
    }


def _against_peers(batch: Batch, peers: Peers, weights: Floats) -> Features:
    """For every text of the batch. Characters that nearly all the others have point to an omission."""
    table, lengths = batch.trigram_table, batch.characters.counts()
    common = peers.trigrams**3 * (table.row_orders() == 0)
    missing = np.bincount(table.row_groups(), common, len(batch.segments))[batch.group_of] - table.collect(common)[:, 0]
    usual = (np.bincount(batch.group_of, weights * lengths)[batch.group_of] - peers.own * lengths) / peers.others
    stretch = np.log((lengths + 5) / (np.maximum(usual, 0) + 5))
    return {
        "missing": np.maximum(missing, 0),
        "missing share": np.maximum(missing, 0) / (np.maximum(usual, 0) + 20),
        "shorter": np.clip(-stretch, 0, 0.3),
        "length ratio": np.exp(stretch),
        "longer": np.clip(stretch, 0, 0.3),
        "few peers": 1 / peers.voters,
    }
