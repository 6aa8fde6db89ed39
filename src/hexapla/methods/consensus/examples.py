"""Rows for the networks to learn from, and the networks of each fold."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hexapla.base.arrays import Bools, Floats32, Ints
from hexapla.base.parallel import map_in_order
from hexapla.base.progress import progress
from hexapla.corpus.folds import FOLDS
from hexapla.corpus.segment import Segment
from hexapla.learners.network import Network, fit_network
from hexapla.methods.consensus.consensus import Consensus
from hexapla.methods.consensus.evidence import gather_evidence
from hexapla.methods.consensus.levels import levels_of
from hexapla.text.batch import Batch

SUBSETS = 0.3  # the share of rows kept from the copies with engines hidden
_MOST_ROWS = 800_000  # for a level, which bounds the memory that training takes


class Examples(NamedTuple):
    rows: Floats32  # [row, feature]
    hits: Bools


def fit_networks(
    blocks: Sequence[Sequence[Segment]], blind: Sequence[Consensus], folds: Ints
) -> list[tuple[Network, ...]]:
    """For each fold, a network for each level, from the other folds' blocks as their `blind` consensus sees them."""
    sizes = np.array([sum(map(Segment.work, block)) for block in blocks])
    quotas = (_MOST_ROWS * sizes // sizes.sum() + 1).tolist()
    by_level = list(zip(*map_in_order(_examples_of, blocks, blind, quotas, range(len(blocks))), strict=True))

    def fit(fold: int) -> tuple[Network, ...]:
        others = folds != fold if (folds != fold).any() else folds == fold
        return tuple(fit_network(*_joined(list(compress(level, others))), seed=fold) for level in by_level)

    return list(progress(map_in_order(fit, range(FOLDS)), "Training", FOLDS, "fold"))


def _examples_of(segments: Sequence[Segment], consensus: Consensus, most: int, seed: int) -> list[Examples]:
    """For each level, at most so many rows, of the segments and of copies with engines hidden."""
    random = np.random.default_rng(seed)
    fewer = [_some_engines(segment, random) for segment in segments if len(segment.texts) > 2]
    parts = [_thinned(own, consensus, share, random) for own, share in ((segments, 1), (fewer, SUBSETS)) if own]
    levels = list(map(_joined, zip(*parts, strict=True)))
    draws = (random.permutation(len(level.hits))[:most] for level in levels)
    return [Examples(rows[drawn], hits[drawn]) for (rows, hits), drawn in zip(levels, draws, strict=True)]


def _thinned(segments: Sequence[Segment], consensus: Consensus, share: float, random: Generator) -> list[Examples]:
    """That share of the rows, and fewer of those that few vote for."""
    assert consensus.memory
    batch = Batch(segments, with_references=True)
    ballots = consensus.voters.ballots(batch)
    levels, examples = levels_of(batch, ballots), []
    evidence = gather_evidence(batch, levels, ballots, consensus.memory.recall(batch, levels, ballots))
    for level, columns in zip(levels, evidence, strict=True):
        kept = random.random(len(level.equal)) < share * np.minimum(0.15 + 3 * level.trusted, 1) * (level.equal > 0)
        examples.append(Examples(columns.T[kept], level.hits(batch)[kept]))
    return examples


def _some_engines(segment: Segment, random: Generator) -> Segment:
    """Two or more of the candidates, and more often few than many. Drawn by name, so their order does not matter."""
    count = int(2 * (len(segment.texts) / 2) ** random.random())
    if None in segment.engines:
        return segment._replace(texts=segment.texts[:count], engines=segment.engines[:count])
    return segment.only(random.permutation(sorted(map(str, segment.engines)))[:count].tolist())


def _joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
