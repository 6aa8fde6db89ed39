"""Fitting all of the consensus but its networks: vote weights, the datastore and the utility weights.

Without references there are only votes, of which an engine and its copies share one. With them, each pass lays the
blocks out anew, as holding all their n-gram tables would take 50 times the memory of their text.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import chain, compress

import numpy as np
from msgspec.structs import replace

from hexapla.core.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.core.parallel import map_in_order
from hexapla.core.segment import Segment
from hexapla.selection.consensus.datastore import (
    Datastore,
    EnginePriorRegression,
    NgramOutcomes,
    index_outcomes,
    ngram_outcomes,
)
from hexapla.selection.consensus.index import index_sources
from hexapla.selection.consensus.scorer import Consensus, UtilityWeights, match_counts
from hexapla.selection.consensus.votes import Voters, count_votes, ngram_levels, voters_in
from hexapla.selection.objective import Objective
from hexapla.text.batch import WORD_ORDERS, Batch
from hexapla.text.language_model import LanguageModel, train_language_model
from hexapla.text.tokens import WORDS


def fit_statistics(
    blocks: Sequence[Sequence[Segment]], gains: Floats, weights: Floats
) -> tuple[Consensus, list[Consensus]]:
    """From every block, and without each.

    The segments' `weights` down-weight what they show of the engines. What they show of the references' wording stays.
    """
    segments, bounds = list(chain.from_iterable(blocks)), bounds_of(map(len, blocks))
    names, sizes = voters_in(segments), np.array([len(segment.texts) for segment in segments])
    counts = list(map_in_order(partial(_weighted_vote_counts, names), blocks, np.split(weights, bounds[1:-1])))
    voters = reduce(Voters.plus, counts)
    outcomes, matches, authors = zip(
        *map_in_order(partial(_reference_matches, voters), blocks, bounds.tolist()), strict=True
    )
    ngrams = tuple(map(index_outcomes, zip(*outcomes, strict=True)))
    sources, visible = [segment.source for segment in segments], np.ones(len(segments), np.float32)
    neighbours, by_voter = index_sources(sources), _by_voter(gains, np.concatenate(authors), sizes, len(names))
    priors = EnginePriorRegression(neighbours.cosines(sources), neighbours.sizes(), by_voter, weights)
    datastore = Datastore(visible, neighbours, ngrams, priors.coefficients)
    utility = fit_utility_weights(np.vstack(matches), gains, sizes)

    def without(block: int) -> Consensus:
        hidden = owners_of(bounds) == block
        out_of_fold = replace(datastore, weights=visible * ~hidden, priors=priors.without(hidden))
        return Consensus(voters.plus(counts[block], -1), utility, out_of_fold)

    return Consensus(voters, utility, datastore), list(map(without, range(len(blocks))))


def _reference_matches(
    voters: Voters, segments: Sequence[Segment], first: int = 0
) -> tuple[list[NgramOutcomes], Floats, Ints]:
    """What the references show of each level's n-grams; and each candidate's real `match_counts`, and its voter."""
    batch = Batch(segments, with_references=True)
    votes = voters.votes(batch)
    levels = ngram_levels(batch, votes)
    matches = match_counts(batch, levels, [level.hits(batch).astype(np.float64) for level in levels])
    return [ngram_outcomes(batch, level, first) for level in levels], matches, votes.voters


def reference_language_model(segments: Iterable[Segment]) -> LanguageModel:
    return train_language_model(WORDS([reference for segment in segments for reference in segment.references]))


def _by_voter(gains: Floats, voters: Ints, sizes: Ints, voter_count: int) -> Floats:
    """[segment, voter]: the mean gain, or NaN where it did not vote."""
    cells = (np.repeat(np.arange(len(sizes)), sizes) * voter_count + voters)[voters >= 0]
    sums, counts = (np.bincount(cells, x, len(sizes) * voter_count) for x in (gains[voters >= 0], None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan).reshape(len(sizes), voter_count)


def _weighted_vote_counts(names: tuple[str, ...], segments: Sequence[Segment], weights: Floats) -> Voters:
    """Counts are by the batch, so down-weighted and fresh segments are counted apart."""
    votes = Voters(names, *np.zeros((2, len(names) + 1, len(names) + 1)))
    for weight in np.unique(weights):
        batch = Batch(list(compress(segments, weights == weight)), with_references=True)
        votes = votes.plus(count_votes(batch, names), weight)
    return votes


# All in units of what a matched word earns.
_PENALTY_STEPS = np.linspace(-0.6, 0.4, 41)
_TEMPERATURE = 0.1


def fit_utility_weights(counts: Floats, gains: Floats, sizes: Ints) -> UtilityWeights:
    """Regress candidates' gains on their real matches and lengths, within segments. Rewards cannot be negative."""
    from scipy.optimize import lsq_linear

    bounds = bounds_of(sizes)
    table = np.column_stack([counts, gains])
    table -= (np.add.reduceat(table, bounds[:-1]) / sizes[:, None])[owners_of(bounds)]
    scale, ridge = np.sqrt(np.mean(table[:, :-1] ** 2, axis=0)) + 1e-9, np.eye(table.shape[1] - 1)
    x, y = np.vstack([table[:, :-1] / scale, ridge]), np.append(table[:, -1], np.zeros(len(ridge)))
    lowest = [*[0] * (len(ridge) - 2), -np.inf, -np.inf]
    *rewards, for_word, for_character = (lsq_linear(x, y, (lowest, np.inf)).x / scale).tolist()
    words, trigrams = tuple(rewards[:WORD_ORDERS]), tuple(rewards[WORD_ORDERS:])
    unit = sum(words) + sum(trigrams) * float(counts[:, -1].sum() / max(counts[:, -2].sum(), 1)) + 1e-9
    return UtilityWeights(words, trigrams, -for_word, -for_character, unit)


def tune_word_penalty(
    utility: UtilityWeights, expected_counts: Floats, objective: Objective, counted: Floats
) -> UtilityWeights:
    """Set the word penalty by held-out expected counts of the segments that count 1.

    BLEU's brevity penalty is a kink that no line can follow. Choices are softened, so that the search sees less noise.
    """
    owners, unit = objective.segment_of, utility.unit

    def value(trial: UtilityWeights) -> float:
        scores = expected_counts @ trial.terms() / (_TEMPERATURE * unit)
        odds = np.exp(scores - np.maximum.reduceat(scores, objective.bounds[:-1])[owners])
        return round(
            float(objective.value((odds * (counted / np.bincount(owners, odds))[owners]) @ objective.statistics)), 6
        )

    steps = np.array(sorted(_PENALTY_STEPS, key=abs))  # a tie goes to the least change
    penalties = utility.word_penalty + unit * steps
    return max((replace(utility, word_penalty=penalty) for penalty in penalties.tolist()), key=value)


MOST_COMPARED = 100  # engines: finding copies among them takes time for each pair


def untrained_consensus(segments: Sequence[Segment]) -> Consensus:
    names, batch = voters_in(segments), Batch(segments)
    if not names:
        return Consensus(Voters(names, *np.zeros((2, 1, 1))), _default_weights(5))
    uncompared = Voters(names, np.zeros((0, 0)), np.zeros((0, 0)), np.ones(len(names)))
    voters = count_votes(batch, names) if len(names) <= MOST_COMPARED else uncompared
    word_length = (len(batch.characters.keys) + 5) / (len(batch.words.keys) + 1)
    return Consensus(replace(voters, priors=np.ones(len(names))), _default_weights(word_length))


def _default_weights(word_length: float) -> UtilityWeights:
    """A word earns 1 when all agree on it, and costs nearly half of that."""
    return UtilityWeights((0.15,) * 4, (0.2 / word_length,) * 2, 0.45, 0.0, 1.0)
