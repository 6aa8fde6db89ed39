"""Training: a reranker checked by cross-validation, then the router and the budget."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats, Ints, ranges
from hexapla.core.console import log
from hexapla.core.languages import LanguagePair, as_pair
from hexapla.core.parallel import chunks
from hexapla.core.sampling import RERANKER_SAMPLE, ROUTER_SAMPLE, folds_of, sample_of
from hexapla.core.segment import Choice, Segment, numbered
from hexapla.estimation.calibration import fit_calibrations
from hexapla.estimation.labels import major_errors
from hexapla.model.decision import choose, estimated
from hexapla.model.fitting import FittedReranker, fit_reranker
from hexapla.model.forecast import FEWEST_SEGMENTS, Forecast, forecast_of, fusion_forecast
from hexapla.model.learning.replay import ReplayBuffer
from hexapla.model.model import BestEngine, Model, fingerprints_of
from hexapla.model.settings import TrainingSettings
from hexapla.routing.policy import Policy
from hexapla.routing.policy_training import fit_policy
from hexapla.routing.router import RouterSettings, by_engine, fit_router
from hexapla.selection.human import rating_correlation
from hexapla.selection.objective import DEFAULT_METRICS, Objective, known_gains, metric_objective
from hexapla.selection.ranking import best_engine_scores, pick
from hexapla.selection.tournament.classifier import TournamentSettings
from hexapla.text.batch import Batch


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
    """Learn from any of references, judgments and judges' scores. `prices` are for a million source characters."""
    drawn = sample_of((segment for segment in segments if segment.texts), ROUTER_SAMPLE)
    segments = list(drawn.values())
    if len(segments) <= max(drawn, default=-1):
        log.info(f"Learning from a sample of {len(segments):,} segments.")
    settings = TrainingSettings(
        method, metrics, tournament or TournamentSettings(), router or RouterSettings(), prices or {}
    )
    fit = fit_model(segments, as_pair(language), settings)
    return replace(fit.model, replay_buffer=ReplayBuffer.of(segments, settings).packed())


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
    model = calibrated(replace(fit.model, forecast=forecast, fingerprints=fingerprints), sample)
    if may_fall_back and not forecast.pays:
        model = replace(model, reranker=BestEngine())
    scores = fit.scores if model.compares else best_engine_scores(sample, model.engines)
    model = replace(model, fusion=_fusion_forecast(fit._replace(model=model, scores=scores), settings))
    if model.engines:
        whole = (
            fit.objective
            if len(sample) == len(segments)
            else fit.labels.objective(segments, model, settings.metrics, weights)
        )
        model = _with_routing(fit._replace(model=model), whole, drawn, settings)
    if forecast.pays or not model.compares:
        log.info(forecast.summary(_baseline(model)))
    if model.fusion:
        log.info(model.fusion.fusion_summary())
    return fit._replace(model=model, scores=scores)


def calibrated(model: Model, segments: Sequence[Segment], labels: Floats | None = None) -> Model:
    """With its risks fitted to what people said of these segments' candidates."""
    labels = major_errors(segments) if labels is None else labels
    return replace(model, calibrations=fit_calibrations(segments, labels, model.votes, model.judges))


def held_out_choices(fit: FittedReranker, segments: Sequence[Segment], *, fuse: bool = False) -> list[Choice]:
    """`fit` was made from those of the segments that have candidates. Each risk is calibrated on the other folds."""
    model, answered, bounds = fit.model, fit.objective.segments, fit.objective.bounds
    picks: list[Choice] = []
    for part in chunks(range(len(answered)), lambda at: answered[at].work()):
        batch, scores = Batch([answered[at] for at in part]), fit.scores[ranges(bounds[part], np.diff(bounds)[part])]
        picks += pick(batch.segments, model.with_judges(batch, scores), model.engines, model.check())
    choices = iter(_with_held_out_risks(fit, fit.fused(picks) if fuse and model.can_fuse else picks))
    return list(numbered(next(choices) if one.texts else choose([one], model)[0] for one in segments))


def _with_held_out_risks(fit: FittedReranker, choices: Sequence[Choice]) -> list[Choice]:
    segments, found = fit.objective.segments, list(choices)
    folds, labels = folds_of([segment.source for segment in segments]), major_errors(segments)
    for fold in np.unique(folds):
        model = calibrated(fit.model, segments, np.where(folds[fit.objective.segment_of] == fold, np.nan, labels))
        for part in chunks(np.flatnonzero(folds == fold).tolist(), lambda at: segments[at].work()):
            own = estimated([segments[at] for at in part], [choices[at] for at in part], model)
            for at, choice in zip(part, own, strict=True):
                found[at] = choice
    return found


def _baseline(model: Model) -> str:
    if not model.engines:
        return "the top of each list"
    if not model.compares and model.router and (model.router.by_wording or model.router.by_classifiers):
        return "the router's engine for each source"
    return f"the best engine, {model.engines[0]}"


def _forecast(fit: FittedReranker) -> Forecast:
    if fit.labels.evidence < FEWEST_SEGMENTS:
        return Forecast(fit.labels.evidence, (), pays=False)
    segments = fit.objective.segments
    places = np.array([choice.place for choice in fit.picks()])
    correlated = rating_correlation(segments, fit.scores) if fit.labels.aim == "ratings" else 0
    folds = folds_of([segment.source for segment in segments])
    return forecast_of(fit.objective, fit.objective.bounds[:-1] + places, folds, fit.labels.evidence, correlated)


def _fusion_forecast(fit: FittedReranker, settings: TrainingSettings) -> Forecast | None:
    """Only references can measure a text that nobody has rated."""
    segments, cut = fit.objective.segments, fit.consensus.held_out.pieces
    paragraphs = sum(bool(one.references) and len(own.segments) > 1 for one, own in zip(segments, cut, strict=True))
    if paragraphs < FEWEST_SEGMENTS:
        return None
    picks = fit.picks()
    both = zip(segments, picks, fit.fused(picks), strict=True)
    pairs = [Segment(one.source, (a.text, b.text), ("picked", "fused"), one.references) for one, a, b in both]
    objective = metric_objective(pairs, fit.model.language, settings.metrics)
    return fusion_forecast(objective, paragraphs, must_gain=not fit.model.compares)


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

    unjudged = fit._replace(model=replace(model, judges={}))

    def engines_picked(places: Ints, cut: Sequence[Segment]) -> list[str | None]:
        return [choice.engine for choice in unjudged.choose(places, cut)]

    return fit_policy(segments, model.engines, expected, gains, scores, prices, engines_picked, compares=model.compares)
