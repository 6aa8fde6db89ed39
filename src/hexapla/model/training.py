"""Training: a picker checked by cross-validation, then the router and the budget."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from hexapla.base.arrays import Floats, Ints
from hexapla.base.progress import log
from hexapla.corpus.choice import Choice
from hexapla.corpus.folds import folds_of
from hexapla.corpus.language import LanguagePair, as_pair
from hexapla.corpus.sampling import PICKED, ROUTED, sample_of
from hexapla.corpus.segment import Segment, engines_in
from hexapla.methods.human.foresight import foresight
from hexapla.methods.objective import DEFAULT_METRICS, Objective
from hexapla.methods.routing.training import RouterSettings, by_engine, check_settings, fit_router
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.model.budget.policy import Policy
from hexapla.model.budget.training import check_prices, fit_policy
from hexapla.model.decision import pick
from hexapla.model.fitting import Fit, aims_at_people, fit_picker, known_gains, objective_of
from hexapla.model.forecast import FEWEST_SEGMENTS, Forecast, forecast_of
from hexapla.model.learning.experience import Experience, Recipe
from hexapla.model.model import BestEngine, Model, fingerprints_of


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
    drawn = sample_of((segment for segment in segments if segment.texts), ROUTED)
    segments = list(drawn.values())
    if len(segments) <= max(drawn, default=-1):
        log.info(f"Learning from a sample of {len(segments):,} segments.")
    recipe = Recipe(method, metrics, tournament or TournamentSettings(), router or RouterSettings(), prices or {})
    return replace(fit_model(segments, as_pair(language), recipe), experience=Experience.of(segments, recipe).packed())


def fit_model(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    recipe: Recipe,
    weights: Floats | None = None,
    *,
    may_fall_back: bool = True,
) -> Model:
    """Every segment has candidates, and may have a weight below 1."""
    check_settings(recipe.router, engines_in(segments))
    check_prices(recipe.prices, engines_in(segments))
    drawn = np.array(list(sample_of(segments, PICKED)), np.int64)
    sample, own_weights = [segments[at] for at in drawn], None if weights is None else weights[drawn]
    fit = fit_picker(
        sample, language, recipe.method, recipe.metrics, recipe.tournament, own_weights, may_fall_back=may_fall_back
    )
    whole = fit.objective if len(sample) == len(segments) else objective_of(segments, language, recipe.metrics, weights)
    forecast, fingerprints = _forecast(fit), np.unique(fingerprints_of(segments))
    model = replace(fit.model, forecast=forecast, fingerprints=fingerprints)
    if may_fall_back and not forecast.pays:
        model = replace(model, picker=BestEngine())
    if model.engines:
        model = _with_routing(fit._replace(model=model), whole, drawn, recipe)
    if forecast.pays or not model.compares:
        log.info(forecast.summary(_baseline(model)))
    return model


def cross_validate(
    segments: Sequence[Segment],
    language: LanguagePair | str | None = None,
    *,
    method: str = "consensus",
    metrics: Sequence[str] = DEFAULT_METRICS,
    fuse: bool = False,
) -> list[Choice]:
    """For each segment, the choice of a picker that was trained without its fold."""
    fit = fit_picker([segment for segment in segments if segment.texts], as_pair(language), method, metrics)
    return held_out_choices(fit, segments, fuse=fuse)


def held_out_choices(fit: Fit, segments: Sequence[Segment], *, fuse: bool = False) -> list[Choice]:
    """`fit` was made from those of the segments that have candidates."""
    picks = _held_out_picks(fit)
    choices = iter(fit.fused(picks) if fuse and fit.model.can_fuse else picks)
    return [next(choices) if segment.texts else pick([segment], np.zeros(0), ())[0] for segment in segments]


def _held_out_picks(fit: Fit) -> list[Choice]:
    return pick(fit.objective.segments, fit.scores, fit.model.engines, fit.model.check())


def _baseline(model: Model) -> str:
    if not model.engines:
        return "the top of each list"
    if not model.compares and model.router and (model.router.by_wording or model.router.classified):
        return "the router's engine for each source"
    return f"the best engine, {model.engines[0]}"


def _forecast(fit: Fit) -> Forecast:
    if fit.evidence < FEWEST_SEGMENTS:
        return Forecast(fit.evidence, (), pays=False)
    segments = fit.objective.segments
    places = np.array([choice.candidate for choice in _held_out_picks(fit)])
    foreseen = foresight(segments, fit.scores) if aims_at_people(segments) else 0
    folds = folds_of([segment.source for segment in segments])
    return forecast_of(fit.objective, fit.objective.bounds[:-1] + places, folds, fit.evidence, foreseen)


def _with_routing(fit: Fit, whole: Objective, drawn: Ints, recipe: Recipe) -> Model:
    """The router learns from the `whole`, of which the fit's segments are those at the places `drawn`."""
    model, gains = fit.model, by_engine(whole.segments, fit.model.engines, known_gains(whole))
    known = np.asarray(np.isfinite(gains).any(1))
    if not known[drawn].any():
        return model
    folds, labelled = folds_of([segment.source for segment in whole.segments]), list(compress(whole.segments, known))
    routed = fit_router(labelled, model.language, model.engines, gains[known], folds[known], recipe.router)
    log.info(routed.router.summary())
    expected = np.zeros(gains.shape)
    expected[known] = routed.expected_gains
    fit = fit._replace(model=replace(model, router=routed.router))
    return replace(fit.model, policy=_policy(fit, gains[drawn], expected[drawn], recipe.prices))


def _policy(fit: Fit, gains: Floats, expected: Floats, prices: Mapping[str, float]) -> Policy | None:
    """`gains` and the router's held-out expectation of them are [segment, engine]."""
    model, segments = fit.model, fit.objective.segments
    scores = by_engine(segments, model.engines, fit.scores)
    if isinstance(model.picker, BestEngine):
        scores = np.where(np.isnan(scores), np.nan, expected)

    def engines_picked(places: Ints, cut: Sequence[Segment]) -> list[str | None]:
        return [choice.engine for choice in fit.choose(places, cut)]

    return fit_policy(segments, model.engines, expected, gains, scores, prices, engines_picked, compares=model.compares)
