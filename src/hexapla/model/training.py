"""Training: a reranker checked by cross-validation, then the router and the budget."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log
from hexapla.core.languages import LanguagePair, as_pair
from hexapla.core.sampling import RERANKER_SAMPLE, ROUTER_SAMPLE, folds_of, sample_of
from hexapla.core.segment import Choice, Segment, numbered
from hexapla.model.fitting import FittedReranker, Labels, fit_reranker
from hexapla.model.forecast import FEWEST_SEGMENTS, Forecast, forecast_of
from hexapla.model.learning.replay import ReplayBuffer
from hexapla.model.model import BestEngine, Model, fingerprints_of
from hexapla.model.settings import TrainingSettings
from hexapla.routing.policy import Policy
from hexapla.routing.policy_training import fit_policy
from hexapla.routing.router import RouterSettings, by_engine, fit_router
from hexapla.selection.human import rating_correlation
from hexapla.selection.objective import DEFAULT_METRICS, Objective, known_gains, metric_objective, rating_objective
from hexapla.selection.ranking import best_engine_scores, pick
from hexapla.selection.tournament.classifier import TournamentSettings


@checked
def train(
    segments: Iterable[Segment],
    language: LanguagePair | str | None = None,
    *,
    method: str = "consensus",
    metrics: Sequence[str] = DEFAULT_METRICS,
    tournament: TournamentSettings | None = None,
    router: RouterSettings | None = None,
    prices: Mapping[str, float] | None = None,
) -> Model:
    """Learn from references, judgments or both. `prices` are for a million source characters."""
    drawn = sample_of((segment for segment in segments if segment.texts), ROUTER_SAMPLE)
    segments = list(drawn.values())
    if len(segments) <= max(drawn, default=-1):
        log.info(f"Learning from a sample of {len(segments):,} segments.")
    settings = TrainingSettings(
        method, metrics, tournament or TournamentSettings(), router or RouterSettings(), prices or {}
    )
    fit = fit_model(segments, as_pair(language), settings)
    for name in sorted({name for segment in segments for name in segment.scores or ()}):
        if not settings.uses_scores(name, rated=fit.labels.by_ratings):
            log.warning(f"The scores '{name}' are not used: they are a feature of the tournament and the human scorer.")
    return replace(fit.model, replay_buffer=ReplayBuffer.of(segments, settings).packed())


def takes_scores(model: Model, name: str) -> bool:
    """Whether it reads the user's scores of this name, or had them as a feature and did better without."""
    extractors = (getattr(one.reranker, "extractor", None) for one in (model, *model.ensemble))
    if any(name in extractor.usual_scores for extractor in extractors if extractor):
        return True
    buffer = ReplayBuffer.unpacked(model.replay_buffer)
    scored = [entry.segment for entry in buffer.entries if name in (entry.segment.scores or ())]
    return bool(scored) and buffer.settings.takes_scores(name, rated=Labels.of(scored).by_ratings)


def fit_model(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    settings: TrainingSettings,
    weights: Floats | None = None,
    *,
    may_fall_back: bool = True,
) -> FittedReranker:
    """The whole model, with its out-of-fold scores. Every segment has candidates, and may have a weight below 1."""
    drawn = np.array(list(sample_of(segments, RERANKER_SAMPLE)), np.int64)
    sample, own_weights = [segments[at] for at in drawn], None if weights is None else weights[drawn]
    fit = fit_reranker(sample, language, settings, own_weights, may_fall_back=may_fall_back)
    forecast, fingerprints = _forecast(fit), np.unique(fingerprints_of(segments))
    model = replace(fit.model, forecast=forecast, fingerprints=fingerprints)
    if may_fall_back and not forecast.pays:
        model = replace(model, reranker=BestEngine())
    if model.engines:
        whole = fit.objective if len(sample) == len(segments) else _objective(fit, segments, settings, weights)
        model = _with_routing(fit._replace(model=model), whole, drawn, settings)
    if forecast.pays or not model.compares:
        log.info(forecast.summary(_baseline(model)))
    return fit._replace(model=model, scores=fit.scores if model.compares else best_engine_scores(sample, model.engines))


def _objective(
    fit: FittedReranker, segments: Sequence[Segment], settings: TrainingSettings, weights: Floats | None
) -> Objective:
    """The fit's own objective, on more segments."""
    if fit.labels.by_ratings:
        return rating_objective(segments, weights=weights)
    return metric_objective(segments, fit.model.language, settings.metrics, weights)


def held_out_choices(fit: FittedReranker, segments: Sequence[Segment], *, fuse: bool = False) -> list[Choice]:
    """`fit` was made from those of the segments that have candidates."""
    picks = fit.picks()
    choices = iter(fit.fused(picks) if fuse and fit.model.can_fuse else picks)
    return list(numbered(next(choices) if one.texts else pick([one], np.zeros(0), ())[0] for one in segments))


def _baseline(model: Model) -> str:
    if not model.engines:
        return "the top of each list"
    if not model.compares and model.router and (model.router.by_wording or model.router.by_classifiers):
        return "the router's engine for each source"
    return f"the best engine, {model.engines[0]}"


def _forecast(fit: FittedReranker) -> Forecast:
    if fit.evidence < FEWEST_SEGMENTS:
        return Forecast(fit.evidence, (), pays=False)
    segments = fit.objective.segments
    places = np.array([choice.place for choice in fit.picks()])
    correlated = rating_correlation(segments, fit.scores) if fit.labels.by_ratings else 0
    folds = folds_of([segment.source for segment in segments])
    return forecast_of(fit.objective, fit.objective.bounds[:-1] + places, folds, fit.evidence, correlated)


def _with_routing(fit: FittedReranker, whole: Objective, drawn: Ints, settings: TrainingSettings) -> Model:
    """The router learns from the `whole`, of which the fit's segments are those at the places `drawn`."""
    model, gains = fit.model, by_engine(whole.segments, fit.model.engines, known_gains(whole))
    known = np.asarray(np.isfinite(gains).any(1))
    if not known[drawn].any():
        return model
    folds, labelled = folds_of([segment.source for segment in whole.segments]), list(compress(whole.segments, known))
    routed = fit_router(labelled, model.language, model.engines, gains[known], folds[known], settings.router)
    log.info(routed.router.summary())
    expected = np.zeros(gains.shape)
    expected[known] = routed.expected_gains
    fit = fit._replace(model=replace(model, router=routed.router))
    return replace(fit.model, policy=_policy(fit, gains[drawn], expected[drawn], settings.prices))


def _policy(fit: FittedReranker, gains: Floats, expected: Floats, prices: Mapping[str, float]) -> Policy | None:
    """`gains` and the router's held-out expectation of them are [segment, engine]."""
    model, segments = fit.model, fit.objective.segments
    scores = by_engine(segments, model.engines, fit.scores)
    if isinstance(model.reranker, BestEngine):
        scores = np.where(np.isnan(scores), np.nan, expected)

    def engines_picked(places: Ints, cut: Sequence[Segment]) -> list[str | None]:
        return [choice.engine for choice in fit.choose(places, cut)]

    return fit_policy(segments, model.engines, expected, gains, scores, prices, engines_picked, compares=model.compares)
