"""The two levels at which candidates are compared: words, and short overlapping pieces of their characters.

Pieces give credit for a stem whose ending differs, and learn preferences in spelling and punctuation.
"""

from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Bools, Floats, Ints, Keys
from hexapla.base.jit import kernel
from hexapla.methods.consensus.voters import Ballots
from hexapla.text.batch import Batch
from hexapla.text.ngrams import NgramTable, extend_key, ngram_table

PIECE_CHARACTERS, PIECE_ORDERS = 3, 2  # so 3- and 4-grams; chrF's other orders tell nothing more


class Level(NamedTuple):
    """An n-gram table, and some values for each of its rows."""

    table: NgramTable
    orders: Ints
    segments: Ints
    trusted: Floats  # the votes for it, of each kind
    equal: Floats

    def hits(self, batch: Batch) -> Bools:
        """Whether a reference has it."""
        return self.table.spread(batch.is_reference) > 0


def levels_of(batch: Batch, ballots: Ballots) -> list[Level]:
    """A piece starts at every character, as a word n-gram does at every token."""
    characters, keys = batch.characters, np.zeros_like(batch.characters.keys)
    _join(characters.keys, characters.bounds, PIECE_CHARACTERS, keys)
    pieces = ngram_table(characters._replace(keys=keys), batch.group_bounds, PIECE_ORDERS, batch.is_source)
    tables = batch.word_table, pieces
    trusted, equal = batch.per_text(ballots.trusted), batch.per_text(ballots.equal)
    return [Level(t, t.row_orders(), t.row_groups(), t.spread(trusted), t.spread(equal)) for t in tables]


@kernel
def _join(characters: Keys, bounds: Ints, length: int, pieces: Keys) -> None:
    for text in range(len(bounds) - 1):
        for at in range(bounds[text], bounds[text + 1]):
            key = np.uint64(0)
            for step in range(at, min(at + length, bounds[text + 1])):
                key = extend_key(key, characters[step])
            pieces[at] = key
