"""Building the memory's indexes: how each n-gram did against what its votes alone expected."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Bools, Bytes, Ints32, Keys
from hexapla.corpus.segment import Segment
from hexapla.methods.consensus.levels import Level
from hexapla.methods.consensus.postings import Postings, index
from hexapla.text.batch import Batch

MOST_ENTRIES = 200  # for one n-gram
_VOTE_STEPS, _CELLS = 12, 100


class Sightings(NamedTuple):
    """The rows of one level that a candidate or a reference has."""

    keys: Keys
    segments: Ints32
    cells: Bytes  # the same for rows of like order and votes
    voted: Bools
    hits: Bools


def distinct_pairs(segments: Sequence[Segment]) -> list[int]:
    """The places of the segments that have references, a repeated pair only once."""
    return sorted(
        {(s.source, s.references): at for at, s in reversed(list(enumerate(segments))) if s.references}.values()
    )


def sightings_of(batch: Batch, level: Level, first: int = 0) -> Sightings:
    """The batch has references, and its segments are numbered from `first`."""
    voted, hits = level.equal > 0, level.hits(batch)
    steps = np.rint((level.trusted + level.equal) * (_VOTE_STEPS - 2) / 2).astype(np.int64) + voted
    cells = (level.orders * _VOTE_STEPS + steps) * 2 + (level.table.repeats > 0)
    columns = level.table.keys, (level.segments + first).astype(np.int32), cells.astype(np.uint8), voted, hits
    return Sightings(*(column[voted | hits] for column in columns))  # type: ignore[arg-type]


def index_outcomes(parts: Sequence[Sightings]) -> Postings:
    """The chance of a match is its rate in the row's cell, scaled to how literal the segment's reference is."""
    keys, segments, cells, voted, hits = map(np.concatenate, zip(*parts, strict=True))
    rates = (np.bincount(cells, hits & voted, _CELLS) / (np.bincount(cells, None, _CELLS) + 1))[cells]
    literalness = (np.bincount(segments, hits & voted) + 5) / (np.bincount(segments, rates) + 5)
    chances = np.minimum(rates * literalness[segments], 0.98).astype(np.float32)
    values = np.column_stack([(hits - chances) * voted, chances * (1 - chances), hits])
    return index(keys, segments, values, MOST_ENTRIES)
