"""All of the consensus but its networks: the votes' weights, the memory and the tariff.

Each pass lays the blocks out anew, as holding all their n-gram tables would take 50 times the memory of their text.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import chain, compress

import numpy as np
from msgspec.structs import replace

from hexapla.base.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.base.parallel import map_in_order
from hexapla.corpus.segment import Segment
from hexapla.features.language_model import LanguageModel, train_language_model
from hexapla.methods.consensus.consensus import Consensus, counts_of
from hexapla.methods.consensus.form import FormFit
from hexapla.methods.consensus.lessons import Sightings, index_outcomes, sightings_of
from hexapla.methods.consensus.levels import levels_of
from hexapla.methods.consensus.memory import Memory
from hexapla.methods.consensus.neighbours import index_sources
from hexapla.methods.consensus.tariff import linearised
from hexapla.methods.consensus.voters import Voters, count_votes, voters_in
from hexapla.text.batch import Batch
from hexapla.text.tokens import WORDS


def study(blocks: Sequence[Sequence[Segment]], gains: Floats, weights: Floats) -> tuple[Consensus, list[Consensus]]:
    """From every block, and without each.

    The segments' `weights` fade what they show of the engines. What they show of the references' wording stays.
    """
    segments, bounds = list(chain.from_iterable(blocks)), bounds_of(map(len, blocks))
    names, sizes = voters_in(segments), np.array([len(segment.texts) for segment in segments])
    counts = list(map_in_order(partial(_votes, names), blocks, np.split(weights, bounds[1:-1])))
    voters = reduce(Voters.plus, counts)
    sightings, matches, authors = zip(*map_in_order(partial(observe, voters), blocks, bounds.tolist()), strict=True)
    ngrams = tuple(map(index_outcomes, zip(*sightings, strict=True)))
    sources, strengths = [segment.source for segment in segments], np.ones(len(segments), np.float32)
    neighbours, by_voter = index_sources(sources), _by_voter(gains, np.concatenate(authors), sizes, len(names))
    form = FormFit(neighbours.cosines(sources), neighbours.sizes(), by_voter, weights)
    memory = Memory(strengths, neighbours, ngrams, form.coefficients)
    tariff = linearised(np.vstack(matches), gains, sizes)

    def without(block: int) -> Consensus:
        hidden = owners_of(bounds) == block
        blind = replace(memory, strengths=strengths * ~hidden, form=form.without(hidden))
        return Consensus(voters.plus(counts[block], -1), tariff, blind)

    return Consensus(voters, tariff, memory), list(map(without, range(len(blocks))))


def observe(voters: Voters, segments: Sequence[Segment], first: int = 0) -> tuple[list[Sightings], Floats, Ints]:
    """What the references show of each level's n-grams; and each candidate's real `counts_of`, and its voter."""
    batch = Batch(segments, with_references=True)
    ballots = voters.ballots(batch)
    levels = levels_of(batch, ballots)
    matches = counts_of(batch, levels, [level.hits(batch).astype(np.float64) for level in levels])
    return [sightings_of(batch, level, first) for level in levels], matches, ballots.voters


def fluency_of(segments: Iterable[Segment]) -> LanguageModel:
    return train_language_model(WORDS([reference for segment in segments for reference in segment.references]))


def _by_voter(gains: Floats, voters: Ints, sizes: Ints, voter_count: int) -> Floats:
    """[segment, voter]: the mean gain, or NaN where it did not vote."""
    cells = (np.repeat(np.arange(len(sizes)), sizes) * voter_count + voters)[voters >= 0]
    sums, counts = (np.bincount(cells, x, len(sizes) * voter_count) for x in (gains[voters >= 0], None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan).reshape(len(sizes), voter_count)


def _votes(names: tuple[str, ...], segments: Sequence[Segment], weights: Floats) -> Voters:
    """Counts are by the batch, so faded and fresh segments are counted apart."""
    votes = Voters(names, *np.zeros((2, len(names) + 1, len(names) + 1)))
    for weight in np.unique(weights):
        batch = Batch(list(compress(segments, weights == weight)), with_references=True)
        votes = votes.plus(count_votes(batch, names), weight)
    return votes
