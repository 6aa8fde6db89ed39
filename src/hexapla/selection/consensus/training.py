"""Training the consensus so that every training segment also gets an out-of-fold score.

A block's features come from the other blocks alone. Each fold has its own networks, and the model averages them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from hexapla.core.arrays import Bools, Floats, Floats32, Ints, ranges
from hexapla.core.console import progress
from hexapla.core.languages import LanguagePair
from hexapla.core.parallel import chunks, map_in_order, one_core_each
from hexapla.core.sampling import DATASTORE_SAMPLE, FOLDS, blocks_of, sample_of
from hexapla.core.segment import Segment
from hexapla.learners.network import Network, averaged, fit_network
from hexapla.selection.consensus.datastore import distinct_pairs
from hexapla.selection.consensus.features import ngram_features
from hexapla.selection.consensus.scorer import Consensus
from hexapla.selection.consensus.sentences import ConsensusScores
from hexapla.selection.consensus.statistics import (
    fit_statistics,
    reference_language_model,
    tune_word_penalty,
    untrained_consensus,
)
from hexapla.selection.consensus.votes import ngram_levels
from hexapla.selection.objective import Objective, metric_objective
from hexapla.text.batch import Batch
from hexapla.text.pieces import cut_segments, flattened


class _Models(NamedTuple):
    whole: Consensus
    out_of_fold: dict[int, Consensus]  # for each block that was learned from, a consensus that never saw it

    def batches(self, blocks: Ints, segments: Sequence[Segment]) -> Iterator[tuple[Consensus, list[int]]]:
        blocks = np.where(np.isin(blocks, list(self.out_of_fold)), blocks, -1)
        for block in np.unique(blocks).tolist():
            for own in chunks(np.flatnonzero(blocks == block).tolist(), lambda at: segments[at].work()):
                yield self.out_of_fold.get(block, self.whole), own


class FittedConsensus(NamedTuple):
    consensus: Consensus
    held_out: ConsensusScores  # of every segment, as if it were new
    blocks: Ints  # of the segments
    out_of_fold: dict[int, Consensus]

    def out_of_fold_batches(self, places: Ints, segments: Sequence[Segment]) -> Iterator[tuple[Consensus, list[int]]]:
        """Split the training segments at `places` into batches, each with a consensus that never saw them."""
        return _Models(self.consensus, self.out_of_fold).batches(self.blocks[places], segments)


def fit_consensus(
    segments: Sequence[Segment], language: LanguagePair | None, metrics: Sequence[str], weights: Floats | None = None
) -> FittedConsensus:
    """It learns from the pieces of paragraphs, as it will read them. With no metrics to aim at, it stays untrained."""
    blocks = blocks_of([segment.source for segment in segments])
    cut = [
        one
        for part in map_in_order(partial(cut_segments, language=language), chunks(segments, Segment.work))
        for one in part
    ]
    pieces, owners = flattened(cut), np.repeat(np.arange(len(cut)), [len(one.segments) for one in cut])
    if metrics:
        objective = metric_objective(pieces, language, metrics, None if weights is None else weights[owners])
        fitted, counts, terms = _trained(pieces, objective, blocks[owners])
    else:
        fitted = _Models(untrained_consensus(list(sample_of(segments, DATASTORE_SAMPLE).values())), {})
        counts, terms = _held_out_counts(fitted, pieces, blocks[owners]), fitted.whole.utility.terms()
    held_out = ConsensusScores(cut, counts, (counts * terms).sum(1), fitted.whole.utility.unit)
    return FittedConsensus(fitted.whole, held_out, blocks, fitted.out_of_fold)


def _trained(segments: Sequence[Segment], objective: Objective, blocks: Ints) -> tuple[_Models, Floats, Floats]:
    """Also each candidate's out-of-fold expected counts, and their weights."""
    with one_core_each():
        fitted = _fit_blocks(segments, objective, blocks)
        counts = _held_out_counts(fitted, segments, blocks)
        counted = [1.0 * (blocks % FOLDS != fold) for fold in range(FOLDS + 1)]  # the last leaves nothing out
        *by_fold, overall = map_in_order(partial(tune_word_penalty, fitted.whole.utility, counts, objective), counted)
    terms = np.array([utility.terms() for utility in by_fold])[blocks % FOLDS][objective.segment_of]
    out_of_fold = {block: replace(own, utility=by_fold[block % FOLDS]) for block, own in fitted.out_of_fold.items()}
    return _Models(replace(fitted.whole, utility=overall), out_of_fold), counts, terms


def _fit_blocks(segments: Sequence[Segment], objective: Objective, blocks: Ints) -> _Models:
    places = _datastore_blocks(segments, blocks)
    parts, kept = [[segments[at] for at in own] for own in places.values()], np.concatenate(list(places.values()))
    candidates = ranges(objective.bounds[kept], np.diff(objective.bounds)[kept])
    whole, out_of_fold = fit_statistics(parts, objective.unweighted_gains[candidates], objective.weights[kept])
    folds = np.array(list(places)) % FOLDS
    networks = fit_networks(parts, out_of_fold, folds)
    fluency = [
        reference_language_model(segments[at] for at in kept if blocks[at] % FOLDS != fold) for fold in range(FOLDS + 1)
    ]
    out_of_fold = [
        replace(own, networks=networks[at], language_model=fluency[at])
        for own, at in zip(out_of_fold, folds, strict=True)
    ]
    whole = replace(whole, networks=tuple(map(averaged, zip(*networks, strict=True))), language_model=fluency[-1])
    return _Models(whole, dict(zip(places, out_of_fold, strict=True)))


def _datastore_blocks(segments: Sequence[Segment], blocks: Ints) -> dict[int, list[int]]:
    """By block, the places of the segments to learn from."""
    distinct, places = distinct_pairs(segments), defaultdict(list)
    for drawn in sample_of((segments[at]._replace(judgments=(), scores=None) for at in distinct), DATASTORE_SAMPLE):
        places[int(blocks[distinct[drawn]])].append(distinct[drawn])
    return dict(sorted(places.items()))


def _held_out_counts(fitted: _Models, segments: Sequence[Segment], blocks: Ints) -> Floats:
    """Of every candidate, each from a consensus that never saw its segment."""
    jobs = list(fitted.batches(blocks, segments))
    work = map_in_order(lambda job: job[0].expected_counts(Batch([segments[at] for at in job[1]])), jobs)
    expected_counts = np.concatenate(list(progress(work, "Cross-validating", len(jobs))))
    owners = np.concatenate([np.repeat(part, [len(segments[at].texts) for at in part]) for _, part in jobs])
    return expected_counts[np.argsort(owners, kind="stable")]


SUBSETS = 0.3  # the share of rows kept from the copies with engines hidden
_MOST_ROWS = 800_000  # for a level, which bounds the memory that training takes


class _TrainingRows(NamedTuple):
    rows: Floats32  # [row, feature]
    hits: Bools


def fit_networks(
    blocks: Sequence[Sequence[Segment]], out_of_fold: Sequence[Consensus], folds: Ints
) -> list[tuple[Network, ...]]:
    """For each fold, a network for each level, from the other folds' blocks as they look out of fold."""
    sizes = np.array([sum(map(Segment.work, block)) for block in blocks])
    quotas = (_MOST_ROWS * sizes // sizes.sum() + 1).tolist()
    by_level = list(zip(*map_in_order(_training_rows, blocks, out_of_fold, quotas, range(len(blocks))), strict=True))

    def fit(fold: int) -> tuple[Network, ...]:
        others = folds != fold if (folds != fold).any() else folds == fold
        return tuple(fit_network(*_joined(list(compress(level, others))), seed=fold) for level in by_level)

    return list(progress(map_in_order(fit, range(FOLDS)), "Training", FOLDS, "fold"))


def _training_rows(segments: Sequence[Segment], consensus: Consensus, most: int, seed: int) -> list[_TrainingRows]:
    """For each level, at most so many rows, of the segments and of copies with engines hidden."""
    random = np.random.default_rng(seed)
    fewer = [_some_engines(segment, random) for segment in segments if len(segment.texts) > 2]
    parts = [_subsampled(own, consensus, share, random) for own, share in ((segments, 1), (fewer, SUBSETS)) if own]
    levels = list(map(_joined, zip(*parts, strict=True)))
    draws = (random.permutation(len(level.hits))[:most] for level in levels)
    return [_TrainingRows(rows[drawn], hits[drawn]) for (rows, hits), drawn in zip(levels, draws, strict=True)]


def _subsampled(
    segments: Sequence[Segment], consensus: Consensus, share: float, random: Generator
) -> list[_TrainingRows]:
    """That share of the rows, and fewer of those that few vote for."""
    assert consensus.datastore
    batch = Batch(segments, with_references=True)
    votes = consensus.voters.votes(batch)
    levels, examples = ngram_levels(batch, votes), []
    features = ngram_features(batch, levels, votes, consensus.datastore.retrieve(batch, levels, votes))
    for level, columns in zip(levels, features, strict=True):
        kept = random.random(len(level.uniform)) < share * np.minimum(0.15 + 3 * level.weighted, 1) * (
            level.uniform > 0
        )
        examples.append(_TrainingRows(columns.T[kept], level.hits(batch)[kept]))
    return examples


def _some_engines(segment: Segment, random: Generator) -> Segment:
    """Two or more of the candidates, and more often few than many. Drawn by name, so their order does not matter."""
    count = int(2 * (len(segment.texts) / 2) ** random.random())
    if None in segment.engines:
        return segment._replace(texts=segment.texts[:count], engines=segment.engines[:count])
    return segment.only(random.permutation(sorted(map(str, segment.engines)))[:count].tolist())


def _joined(parts: Sequence[_TrainingRows]) -> _TrainingRows:
    return _TrainingRows(*map(np.concatenate, zip(*parts, strict=True)))
