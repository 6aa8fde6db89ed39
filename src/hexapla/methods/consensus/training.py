"""Training the consensus so that every training segment can also be assessed as if it were new.

A block's features come from the other blocks alone. Each fold has its own networks, and the model averages them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.base.arrays import Floats, Ints, ranges
from hexapla.base.parallel import chunks, map_in_order, one_core_each
from hexapla.base.progress import progress
from hexapla.corpus.folds import FOLDS, blocks_of
from hexapla.corpus.sampling import REMEMBERED, sample_of
from hexapla.corpus.segment import Segment
from hexapla.learners.network import averaged
from hexapla.methods.consensus.consensus import Consensus, features_of
from hexapla.methods.consensus.examples import fit_networks
from hexapla.methods.consensus.lessons import distinct_pairs
from hexapla.methods.consensus.study import fluency_of, study
from hexapla.methods.consensus.tariff import tuned
from hexapla.methods.consensus.untrained import untrained_consensus
from hexapla.methods.objective import Objective
from hexapla.text.batch import Batch


class FittedConsensus(NamedTuple):
    consensus: Consensus
    held_out: dict[str, Floats]  # `features_of` every candidate, as if its segment were new
    blocks: Ints  # of the segments
    blind: dict[int, Consensus]  # for each block that was learned from, a consensus that never saw it

    def blind_to(self, places: Ints, segments: Sequence[Segment]) -> Iterator[tuple[Consensus, list[int]]]:
        """Split places in the training segments into batches, each with a consensus that never saw them."""
        blocks = np.where(np.isin(self.blocks[places], list(self.blind)), self.blocks[places], -1)
        for block in np.unique(blocks).tolist():
            for own in chunks(np.flatnonzero(blocks == block).tolist(), lambda at: segments[places[at]].work()):
                yield self.blind.get(block, self.consensus), own


def fit_consensus(segments: Sequence[Segment], objective: Objective | None) -> FittedConsensus:
    """Every segment has candidates. With no objective to aim at, the consensus stays untrained."""
    blocks = blocks_of([segment.source for segment in segments])
    if objective is None:
        fitted = FittedConsensus(untrained_consensus(list(sample_of(segments, REMEMBERED).values())), {}, blocks, {})
        tallies = _tallies(fitted, segments)
        return fitted._replace(held_out=features_of(tallies, (tallies * fitted.consensus.tariff.terms()).sum(1)))
    with one_core_each():
        fitted = _learn(segments, objective, blocks)
        tallies = _tallies(fitted, segments)
        counted = [1.0 * (blocks % FOLDS != fold) for fold in range(FOLDS + 1)]  # the last leaves nothing out
        *by_fold, overall = map_in_order(partial(tuned, fitted.consensus.tariff, tallies, objective), counted)
    terms = np.array([tariff.terms() for tariff in by_fold])[blocks % FOLDS][objective.segment_of]
    held_out = features_of(tallies, (tallies * terms).sum(1))
    blind = {block: replace(own, tariff=by_fold[block % FOLDS]) for block, own in fitted.blind.items()}
    return FittedConsensus(replace(fitted.consensus, tariff=overall), held_out, blocks, blind)


def _learn(segments: Sequence[Segment], objective: Objective, blocks: Ints) -> FittedConsensus:
    places = _remembered(segments, blocks)
    parts, studied = [[segments[at] for at in own] for own in places.values()], np.concatenate(list(places.values()))
    candidates = ranges(objective.bounds[studied], np.diff(objective.bounds)[studied])
    whole, blind = study(parts, objective.unweighted_gains[candidates], objective.weights[studied])
    folds = np.array(list(places)) % FOLDS
    networks = fit_networks(parts, blind, folds)
    fluency = [fluency_of(segments[at] for at in studied if blocks[at] % FOLDS != fold) for fold in range(FOLDS + 1)]
    blind = [
        replace(own, networks=networks[at], language_model=fluency[at]) for own, at in zip(blind, folds, strict=True)
    ]
    whole = replace(whole, networks=tuple(map(averaged, zip(*networks, strict=True))), language_model=fluency[-1])
    return FittedConsensus(whole, {}, blocks, dict(zip(places, blind, strict=True)))


def _remembered(segments: Sequence[Segment], blocks: Ints) -> dict[int, list[int]]:
    """By block, the places of the segments to learn from."""
    distinct, places = distinct_pairs(segments), defaultdict(list)
    for drawn in sample_of((segments[at]._replace(judgments=()) for at in distinct), REMEMBERED):
        places[int(blocks[distinct[drawn]])].append(distinct[drawn])
    return dict(sorted(places.items()))


def _tallies(fitted: FittedConsensus, segments: Sequence[Segment]) -> Floats:
    """Of every candidate, each from a consensus that never saw its segment."""
    jobs = list(fitted.blind_to(np.arange(len(segments)), segments))
    work = map_in_order(lambda job: job[0].assess(Batch([segments[at] for at in job[1]])).tallies, jobs)
    tallies = np.concatenate(list(progress(work, "Cross-validating", len(jobs))))
    owners = np.concatenate([np.repeat(part, [len(segments[at].texts) for at in part]) for _, part in jobs])
    return tallies[np.argsort(owners, kind="stable")]
