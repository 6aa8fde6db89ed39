"""Fitting a picker, and scoring every training segment as if it were new."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.base.arrays import Floats, Ints
from hexapla.base.errors import InputError
from hexapla.base.limits import check_segment
from hexapla.base.parallel import map_in_order
from hexapla.base.progress import log
from hexapla.corpus.choice import Choice
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment
from hexapla.features.candidate.describer import FeatureSettings
from hexapla.guards.markup import prose_tags
from hexapla.methods.consensus.consensus import Consensus
from hexapla.methods.consensus.training import FittedConsensus, fit_consensus
from hexapla.methods.fusion.fusion import fuse_choices
from hexapla.methods.human.ratings import Ratings
from hexapla.methods.human.scorer import fit_human
from hexapla.methods.objective import DEFAULT_METRICS, Objective, metric_objective, rating_objective, standings
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.methods.tournament.training import fit_tournament
from hexapla.model.decision import choose
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import BestEngine, Model, Picker
from hexapla.text.batch import Batch

METHODS = ("consensus", "tournament")


class Fit(NamedTuple):
    model: Model  # so far without router, budget or forecast
    objective: Objective
    consensus: FittedConsensus
    scores: Floats  # for each candidate, from a picker that never saw its fold
    evidence: int  # the distinct segments that the objective rests on

    def choose(self, places: Ints, segments: Sequence[Segment]) -> list[Choice]:
        """Choices for the training segments at `places`, perhaps cut down, by a consensus that never saw them."""

        def decide(consensus: Consensus, own: list[int]) -> list[Choice]:
            return choose([segments[at] for at in own], replace(self.model, consensus=consensus))

        return self._blindly(places, decide)

    def fused(self, picks: Sequence[Choice]) -> list[Choice]:
        """A pick for each training segment, fused by a consensus that never saw it."""

        def decide(consensus: Consensus, own: list[int]) -> list[Choice]:
            batch = Batch([self.objective.segments[at] for at in own])
            assessment, check = consensus.assess(batch), self.model.check()
            return fuse_choices(batch, assessment, [picks[at] for at in own], consensus.language_model, check)

        return self._blindly(np.arange(len(picks)), decide)

    def _blindly(self, places: Ints, decide: Callable[[Consensus, list[int]], list[Choice]]) -> list[Choice]:
        jobs = list(self.consensus.blind_to(places, self.objective.segments))
        made = chain.from_iterable(map_in_order(lambda job: decide(*job), jobs))
        choices = dict(zip(chain.from_iterable(own for _, own in jobs), made, strict=True))
        return [choices[at] for at in range(len(places))]


def fit_picker(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    method: str = "consensus",
    metrics: Sequence[str] = DEFAULT_METRICS,
    tournament: TournamentSettings | None = None,
    weights: Floats | None = None,
    *,
    may_fall_back: bool = True,
) -> Fit:
    """Every segment has candidates. With too few for a picker, the best engine decides, or else the consensus."""
    settings = tournament or TournamentSettings()
    check_method(segments, method, metrics, settings)
    (referenced, judged), by_people = _counts(segments), aims_at_people(segments)
    if judged and not by_people:
        log.info(f"Only {judged} segments have judgments, so training aims at the references.")
    objective = objective_of(segments, language, metrics, weights)
    by_metrics = metric_objective(segments, language, metrics, weights) if by_people and referenced else objective
    consensus = fit_consensus(segments, by_metrics if referenced >= FEWEST_SEGMENTS else None)
    evidence, gains = judged if by_people else referenced, known_gains(by_metrics) if referenced else None
    picker: Picker | None = None
    scores = consensus.held_out["score"]
    if evidence < FEWEST_SEGMENTS:
        if may_fall_back:
            picker, scores = BestEngine(), np.concatenate([standings(s.engines, objective.ranking) for s in segments])
    elif method == "tournament":
        picker, scores = fit_tournament(segments, language, consensus.held_out, gains, settings)
    elif by_people:
        picker, scores = fit_human(segments, consensus.held_out, gains, settings.features)
    model = Model(language, objective.ranking, consensus.consensus, picker, prose_tags=prose_tags(segments))
    return Fit(model, objective, consensus, scores, evidence)


def objective_of(
    segments: Sequence[Segment], language: LanguagePair | None, metrics: Sequence[str], weights: Floats | None
) -> Objective:
    """Judgments are the aim where there are enough, or no references."""
    if aims_at_people(segments):
        return rating_objective(segments, Ratings(segments).standard, weights)
    return metric_objective(segments, language, metrics, weights)


def aims_at_people(segments: Sequence[Segment]) -> bool:
    referenced, judged = _counts(segments)
    return judged >= min(FEWEST_SEGMENTS, max(referenced, 1))


def _counts(segments: Sequence[Segment]) -> tuple[int, int]:
    """The distinct sources that have references, and those that have judgments."""
    return len({s.source for s in segments if s.references}), len({s.source for s in segments if s.judgments})


def known_gains(objective: Objective) -> Floats:
    """Each candidate's gain, or NaN where its segment has nothing to judge it by."""
    known = np.add.reduceat(np.abs(objective.statistics).sum(1), objective.bounds[:-1]) > 0
    return np.where(known[objective.segment_of], objective.gains, np.nan)


def check_method(
    segments: Sequence[Segment], method: str, metrics: Sequence[str], settings: TournamentSettings
) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method '{method}'; choose from {', '.join(METHODS)}")
    if isinstance(metrics, str) or not metrics:
        raise InputError("Name the metrics to train towards in a list, such as chrf and bleu")
    if not any(segment.references or segment.judgments for segment in segments):
        raise InputError(
            "Training needs references or judgments of the engines' output; add reference.txt, a reference column "
            "or --reference. Without them, `hexapla combine` works with no model."
        )
    if method != "tournament":
        if replace(settings, features=FeatureSettings()) != TournamentSettings():
            raise InputError("Those options are the tournament's; add --method tournament")
        if settings.features != FeatureSettings() and not any(segment.judgments for segment in segments):
            raise InputError("Candidate features serve the tournament and human judgments; add --method tournament")
    for segment in segments:
        check_segment(segment.source, segment.texts, segment.references)
