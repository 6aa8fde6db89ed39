"""Features of each word of a text: how far the other candidates bear it out, and what kind of word it is."""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bytes, Floats, Floats32, Ints, bounds_of, ranges
from hexapla.core.kernels import kernel
from hexapla.text.batch import Batch
from hexapla.text.ngrams import NgramTable
from hexapla.text.tokens import UNSPACED, classes_of

WORD_FEATURES = (
    *("votes", "best bigram", "worst bigram", "best trigram", "character votes", "first characters", "lone characters"),
    *("votes nearby", "character votes nearby", "in source", "characters in source"),
    *("length", "length by votes", "length nearby", "sign", "capital", "digit", "unspaced", "repeat"),
    *("few peers", "few peers by votes"),
)
_CHARACTER_VOTES = WORD_FEATURES.index("character votes")
_SIGN, _CAPITAL, _DIGIT, _UNSPACED = 1, 2, 4, 8


class Peers(NamedTuple):
    """The votes of each text's fellow candidates. Arrays are by text, and then by row of each table."""

    own: Floats  # one engine's vote, which a text does not get to cast for itself
    others: Floats
    voters: Floats  # of the other engines, where copies count as one
    words: Floats
    trigrams: Floats

    @classmethod
    def of(cls, batch: Batch, votes: Floats) -> "Peers":
        """`votes` are by candidate, and add up to 1 in each segment."""
        whole = np.zeros(len(batch.segments))
        np.maximum.at(whole, batch.segment_of, votes)
        weights, whole = batch.per_text(votes), whole[batch.group_of]
        own = np.where(weights < 1.3 * whole, weights, whole)  # copies add up to a little more than one
        others = np.maximum(batch.per_segment(votes)[batch.group_of] - own, 1e-9)
        voters = np.maximum(others / np.maximum(whole, 1e-9), 1)
        return cls(own, others, voters, batch.word_table.spread(weights), batch.trigram_table.spread(weights))


class Words(NamedTuple):
    """Those of some texts, end to end."""

    tokens: Ints  # their places in `Batch.words`
    bounds: Ints  # of each text's words
    features: Floats32  # [feature, word]

    def column(self, name: str) -> Floats32:
        return np.asarray(self.features[WORD_FEATURES.index(name)])


def words_of(batch: Batch, peers: Peers, texts: Ints) -> Words:
    words, tables = batch.words, (batch.word_table, batch.trigram_table)
    counts = words.counts()[texts]
    tokens, bounds = ranges(words.bounds[texts], counts), bounds_of(counts)
    classes = (_SIGN, r"\p{P}\p{S}"), (_CAPITAL, r"\p{Lu}"), (_DIGIT, r"\p{N}"), (_UNSPACED, UNSPACED)
    kinds = classes_of(words.codes[words.starts[tokens]], *classes)
    features = np.empty((len(WORD_FEATURES), len(tokens)), np.float32)
    in_source = tables[0].spread(batch.is_source), tables[1].spread(batch.is_source)
    _fill(tables, peers, in_source, texts, bounds_of(words.ends - words.starts), kinds, features)
    return Words(tokens, bounds, features)


@kernel
def _fill(
    tables: tuple[NgramTable, NgramTable],
    peers: Peers,
    in_source: tuple[Floats, Floats],
    texts: Ints,
    characters: Ints,
    kinds: Bytes,
    features: Floats32,
) -> None:
    """`characters` are the bounds of each word's. A root makes the first vote count for more than further ones."""
    (rows, trigram_rows), first = (tables[0].rows_at, tables[1].rows_at[0]), 0
    for text in texts:
        start, end = tables[0].token_bounds[text], tables[0].token_bounds[text + 1]
        own, scale, few = peers.own[text], 1 / peers.others[text], 1 / peers.voters[text]
        shares = np.zeros((3, end - start + 2))  # of the n-grams that start at each word, after two blanks
        for order in range(3):
            for at in range(start, end - order):
                shares[order, at - start + 2] = max(peers.words[rows[order, at]] - own, 0) * scale
        for at in range(start, end):
            place, length = at - start + 2, characters[at + 1] - characters[at]
            inside, spelled, lone, copied = max(length - 2, 1), 0.0, 0.0, 0.0
            for row in trigram_rows[characters[at] : characters[at] + inside]:
                share = (peers.trigrams[row] - own) * scale
                spelled, lone, copied = spelled + share, lone + (share < 1e-3), copied + in_source[1][row]
            votes, kind = shares[0, place], kinds[first + at - start]
            left = shares[1, place - 1] if at > start else votes
            right = shares[1, place] if at + 1 < end else votes
            trigram = max(shares[2, place - 2], shares[2, place - 1], shares[2, place]) if end - start > 2 else votes
            low, high = max(at - 2, start), min(at + 3, end)
            nearby, size = 0.0, np.log(length)
            for other in range(low, high):
                nearby += shares[0, other - start + 2]
            before, after = max(at - 1, start), min(at + 1, end - 1)
            beside = characters[before + 1] - characters[before] + characters[after + 1] - characters[after]
            values = (
                np.sqrt(votes),
                np.sqrt(max(left, right)),
                np.sqrt(min(left, right)),
                trigram,
                spelled / inside,
                (peers.trigrams[trigram_rows[characters[at]]] - own) * scale,
                lone / inside,
                nearby / (high - low),
                0.0,  # set below
                in_source[0][rows[0, at]],
                copied / inside * (length > 3 and not kind & _DIGIT),
                size,
                size * np.sqrt(votes),
                min(beside, 30) / 10,
                1.0 * (kind & _SIGN > 0),
                1.0 * (kind & _CAPITAL > 0 and at > start),
                1.0 * (kind & _DIGIT > 0),
                1.0 * (kind & _UNSPACED > 0),
                1.0 * (tables[0].repeats[rows[0, at]] > 0),
                few,
                few * votes,
            )
            for feature, value in enumerate(values):
                features[feature, first + at - start] = value
        last = first + end - start
        _average_nearby(features[_CHARACTER_VOTES, first:last], features[_NEARBY, first:last])
        first = last


_NEARBY, _REACH = WORD_FEATURES.index("character votes nearby"), 4


@kernel
def _average_nearby(values: Floats32, means: Floats32) -> None:
    for at in range(len(values)):
        low, high, total = max(at - _REACH, 0), min(at + _REACH + 1, len(values)), 0.0
        for other in range(low, high):
            total += values[other]
        means[at] = total / (high - low)
