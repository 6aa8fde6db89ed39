"""Fitting a reranker, with an out-of-fold score for every training candidate."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.parallel import map_in_order
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import Scales, compares
from hexapla.model.decision import choose, fused
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import BestEngine, Model, Reranker
from hexapla.model.settings import TrainingSettings
from hexapla.selection.consensus.scorer import Consensus
from hexapla.selection.consensus.training import FittedConsensus, fit_consensus
from hexapla.selection.human import fit_human, weigh_judges
from hexapla.selection.judged import fit_scales
from hexapla.selection.objective import Objective, judge_objective, known_gains, metric_objective, rating_objective
from hexapla.selection.ranking import best_engine_scores, pick
from hexapla.selection.tournament.training import fit_tournament
from hexapla.text.codes.compare import prose_tags


class Labels(NamedTuple):
    """How many distinct sources have each kind of label."""

    referenced: int
    rated: int
    judged: int = 0

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> "Labels":
        kinds = ((s.references for s in segments), (s.judgments for s in segments), map(compares, segments))
        return cls(*(len({segment.source for segment in compress(segments, kind)}) for kind in kinds))

    @property
    def aim(self) -> Literal["ratings", "judges", "references"]:
        """People outrank judges, and judges references, where there are enough of them or no more of the rest."""
        if self.rated >= min(FEWEST_SEGMENTS, max(self.referenced, self.judged, 1)):
            return "ratings"
        return "judges" if self.judged >= min(FEWEST_SEGMENTS, max(self.referenced, 1)) else "references"

    @property
    def evidence(self) -> int:
        """The distinct segments that the objective rests on."""
        return {"ratings": self.rated, "judges": self.judged, "references": self.referenced}[self.aim]

    def counts(self, segment: Segment) -> bool:
        """Whether it has the kind of label that training aims at."""
        return bool(
            {"ratings": segment.judgments, "judges": segment.is_judged, "references": segment.references}[self.aim]
        )

    def objective(
        self, segments: Sequence[Segment], model: Model, metrics: Sequence[str], weights: Floats | None = None
    ) -> Objective:
        if self.aim == "references":
            return metric_objective(segments, model.language, metrics, weights)
        if self.aim == "judges":
            return judge_objective(segments, model.judges, weights)
        return rating_objective(segments, weights=weights)


class FittedReranker(NamedTuple):
    model: Model  # so far without router, budget or forecast
    objective: Objective
    consensus: FittedConsensus
    scores: Floats  # for each candidate, from a reranker that never saw its fold
    labels: Labels

    def picks(self) -> list[Choice]:
        """The out-of-fold choice for each training segment, with no judge at hand."""
        return pick(self.objective.segments, self.scores, self.model.engines, self.model.check())

    def choose(self, places: Ints, segments: Sequence[Segment]) -> list[Choice]:
        """Choices for the training segments at `places`, perhaps cut down, by a consensus that never saw them."""

        def decide(consensus: Consensus, own: list[int]) -> list[Choice]:
            return choose([segments[at] for at in own], replace(self.model, consensus=consensus), estimate=False)

        jobs = list(self.consensus.out_of_fold_batches(places, segments))
        made = chain.from_iterable(map_in_order(lambda job: decide(*job), jobs))
        choices = dict(zip(chain.from_iterable(own for _, own in jobs), made, strict=True))
        return [choices[at] for at in range(len(places))]

    def fused(self, picks: Sequence[Choice]) -> list[Choice]:
        """A pick for each training segment, fused by a consensus that never saw it."""
        return fused(self.objective.segments, self.consensus.held_out, picks, self.model, self.model.check())


def fit_reranker(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    settings: TrainingSettings = TrainingSettings(),  # noqa: B008
    weights: Floats | None = None,
    *,
    may_fall_back: bool = True,
) -> FittedReranker:
    """Every segment has candidates. With too few for a reranker, the best engine decides if it may."""
    settings.check(segments)
    judges = fit_scales(segments, {})
    labels = _usable_labels(segments, judges, settings)
    by_metrics = metric_objective(segments, language, settings.metrics, weights) if labels.referenced else None
    taught_by = by_metrics if labels.referenced >= FEWEST_SEGMENTS else None
    consensus = fit_consensus(segments, language, settings.metrics if taught_by else (), weights)
    features = consensus.held_out.features()
    model = Model(language, (), consensus.consensus, prose_tags=prose_tags(segments), judges=judges)
    aims_at_metrics = by_metrics and labels.aim == "references"
    objective = by_metrics if by_metrics and aims_at_metrics else labels.objective(segments, model, (), weights)
    model, scores = replace(model, engines=objective.ranking), features["score"]
    reranker: Reranker | None = None
    if labels.evidence < FEWEST_SEGMENTS and may_fall_back:
        reranker, scores = BestEngine(), best_engine_scores(segments, objective.ranking)
    elif labels.evidence >= FEWEST_SEGMENTS and settings.method == "tournament":
        gains = known_gains(by_metrics) if by_metrics else None
        reranker, scores = fit_tournament(segments, language, features, gains, settings.tournament)
    elif not aims_at_metrics:
        gains = known_gains(taught_by) if taught_by else None
        reranker, scores = fit_human(segments, features, gains, settings.tournament.features, judges)
        model = replace(model, judges=weigh_judges(segments, scores, judges))
    return FittedReranker(replace(model, reranker=reranker), objective, consensus, scores, labels)


def _usable_labels(segments: Sequence[Segment], judges: Scales, settings: TrainingSettings) -> Labels:
    """To the tournament, a judge's scores are a feature and a step of its cascade."""
    labels = Labels.of(segments)
    if not any(scale.weight for scale in judges.values()) or settings.method == "tournament":
        labels = labels._replace(judged=0)
    if not any(labels):
        cure = (
            "leave out --method tournament"
            if settings.method == "tournament"
            else "score several candidates of each segment, higher being better"
        )
        raise InputError(f"There are no references or ratings, and the judges' scores cannot serve alone; {cure}")
    if labels.rated and labels.aim != "ratings":
        log.info(f"Only {labels.rated} segments have judgments, so training aims at the {labels.aim}.")
    elif labels.referenced and labels.aim == "judges":
        log.info(f"Training aims at the scores of {', '.join(judges)}, which outrank overlap with the references.")
    return labels
