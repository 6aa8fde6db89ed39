"""Fitting a reranker, with an out-of-fold score for every training candidate."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log
from hexapla.core.languages import LanguagePair
from hexapla.core.parallel import map_in_order
from hexapla.core.segment import Choice, Segment
from hexapla.model.decision import choose
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import BestEngine, Model, Reranker
from hexapla.model.settings import TrainingSettings
from hexapla.selection.consensus.scorer import Consensus
from hexapla.selection.consensus.training import FittedConsensus, fit_consensus
from hexapla.selection.fusion.fusion import fuse_choices
from hexapla.selection.human import fit_human
from hexapla.selection.objective import Objective, known_gains, metric_objective, rating_objective
from hexapla.selection.ranking import best_engine_scores, pick
from hexapla.selection.tournament.training import fit_tournament
from hexapla.text.batch import Batch
from hexapla.text.codes.compare import prose_tags


class Labels(NamedTuple):
    """How many distinct sources have each kind of label."""

    referenced: int
    rated: int

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> "Labels":
        return cls(len({s.source for s in segments if s.references}), len({s.source for s in segments if s.judgments}))

    @property
    def by_ratings(self) -> bool:
        """Training aims at human ratings where there are enough of them, or no references."""
        return self.rated >= min(FEWEST_SEGMENTS, max(self.referenced, 1))


class FittedReranker(NamedTuple):
    model: Model  # so far without router, budget or forecast
    objective: Objective
    consensus: FittedConsensus
    scores: Floats  # for each candidate, from a reranker that never saw its fold
    labels: Labels

    @property
    def evidence(self) -> int:
        """The distinct segments that the objective rests on."""
        return self.labels.rated if self.labels.by_ratings else self.labels.referenced

    def picks(self) -> list[Choice]:
        """The out-of-fold choice for each training segment."""
        return pick(self.objective.segments, self.scores, self.model.engines, self.model.check())

    def choose(self, places: Ints, segments: Sequence[Segment]) -> list[Choice]:
        """Choices for the training segments at `places`, perhaps cut down, by a consensus that never saw them."""

        def decide(consensus: Consensus, own: list[int]) -> list[Choice]:
            return choose([segments[at] for at in own], replace(self.model, consensus=consensus))

        return self._out_of_fold(places, decide)

    def fused(self, picks: Sequence[Choice]) -> list[Choice]:
        """A pick for each training segment, fused by a consensus that never saw it."""

        def decide(consensus: Consensus, own: list[int]) -> list[Choice]:
            batch = Batch([self.objective.segments[at] for at in own])
            predicted, check = consensus.predict(batch), self.model.check()
            return fuse_choices(batch, predicted, [picks[at] for at in own], consensus.language_model, check)

        return self._out_of_fold(np.arange(len(picks)), decide)

    def _out_of_fold(self, places: Ints, decide: Callable[[Consensus, list[int]], list[Choice]]) -> list[Choice]:
        jobs = list(self.consensus.out_of_fold_batches(places, self.objective.segments))
        made = chain.from_iterable(map_in_order(lambda job: decide(*job), jobs))
        choices = dict(zip(chain.from_iterable(own for _, own in jobs), made, strict=True))
        return [choices[at] for at in range(len(places))]


def fit_reranker(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    settings: TrainingSettings = TrainingSettings(),  # noqa: B008
    weights: Floats | None = None,
    *,
    may_fall_back: bool = True,
) -> FittedReranker:
    """Every segment has candidates. With too few for a reranker, the best engine decides, or else the consensus."""
    settings.check(segments)
    labels = Labels.of(segments)
    if labels.rated and not labels.by_ratings:
        log.info(f"Only {labels.rated} segments have judgments, so training aims at the references.")
    by_metrics = metric_objective(segments, language, settings.metrics, weights) if labels.referenced else None
    objective = by_metrics if by_metrics and not labels.by_ratings else rating_objective(segments, weights=weights)
    consensus = fit_consensus(segments, by_metrics if labels.referenced >= FEWEST_SEGMENTS else None)
    model = Model(language, objective.ranking, consensus.consensus, prose_tags=prose_tags(segments))
    fit = FittedReranker(model, objective, consensus, consensus.held_out["score"], labels)
    gains = known_gains(by_metrics) if by_metrics else None
    reranker: Reranker
    if fit.evidence < FEWEST_SEGMENTS:
        if not may_fall_back:
            return fit
        reranker, scores = BestEngine(), best_engine_scores(segments, objective.ranking)
    elif settings.method == "tournament":
        reranker, scores = fit_tournament(segments, language, consensus.held_out, gains, settings.tournament)
    elif labels.by_ratings:
        reranker, scores = fit_human(segments, consensus.held_out, gains, settings.tournament.features)
    else:
        return fit
    return fit._replace(model=replace(model, reranker=reranker), scores=scores)
