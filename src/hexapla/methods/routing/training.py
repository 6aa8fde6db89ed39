"""Training routers, and keeping the simplest that no other clearly beats on held-out folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Floats, Ints
from hexapla.base.errors import InputError
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment
from hexapla.features.source.describer import Resources, fit_describer
from hexapla.features.source.size import sizes_of
from hexapla.methods.routing.advantage import Advantage, fit_advantage
from hexapla.methods.routing.classifiers import fit_classifiers
from hexapla.methods.routing.router import Classified, Router, fixed_preferences, put_first
from hexapla.metrics.base import Metric
from hexapla.metrics.registry import make_metric

CLASSIFIERS = {"maxent": "logistic", "svm": "svm", "rbf": "rbf", "trees": "trees"}
LEARNERS = ("auto", "wording", *CLASSIFIERS)
FEWEST_SEGMENTS = 100
# Standard errors by which a learner must win. The classifiers' gain is the best of several tries, and so flatters them.
_WORDING_MARGIN, _CLASSIFIER_MARGIN = 1.0, 2.5


class RouterSettings(NamedTuple):
    learner: str = "auto"  # tries the wording and maximum entropy
    metric: str | None = None  # says which engines are among a segment's best; by default the training gains do
    resources: Resources = Resources()


class FittedRouter(NamedTuple):
    router: Router
    preferences: Floats  # [segment, engine], each from the other folds
    expected_gains: Floats  # likewise


def fit_router(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    engines: Sequence[str],
    gains: Floats,
    folds: Ints,
    settings: RouterSettings = RouterSettings(),  # noqa: B008
    advantage: tuple[Advantage, Floats] | None = None,
) -> FittedRouter:
    """`engines` come best first, and `gains` [segment, engine] is NaN where one is missing."""
    check_settings(settings, engines)
    sources = [segment.source for segment in segments]
    fitted, advantages = advantage or fit_advantage(sources, gains, folds)
    preferences = fixed_preferences(*gains.shape)
    by_wording, classified, trials = False, None, {}
    if len(segments) >= FEWEST_SEGMENTS and len(engines) > 1:
        worth = filled(gains)
        fixed = incumbent = _best_elsewhere(worth, folds)
        trials["wording"] = lead(reaped(worth, advantages), fixed)
        if settings.learner not in CLASSIFIERS and _wins(trials["wording"], _WORDING_MARGIN):
            by_wording, preferences, incumbent = True, advantages, reaped(worth, advantages)
        if settings.learner != "wording":
            rival, margins = _fit_classified(segments, language, engines, gains, folds, settings, advantages)
            trials[rival.learner] = lead(reaped(worth, margins), fixed)
            margin = _CLASSIFIER_MARGIN if settings.learner == "auto" else 0
            if _wins(lead(reaped(worth, margins), incumbent), margin):
                classified, preferences = rival, margins
    router = Router(tuple(engines), fitted, by_wording, classified, trials)
    return FittedRouter(router, preferences, put_first(advantages, preferences))


def check_settings(settings: RouterSettings, engines: Sequence[str]) -> None:
    if settings.learner not in LEARNERS:
        raise InputError(f"'{settings.learner}' is not a router; use one of {', '.join(LEARNERS)}")
    for engine in settings.resources.engine_texts:
        if engine not in engines:
            raise InputError(f"There is a text for '{engine}', which is no engine here; use {', '.join(engines)}")


def by_engine(segments: Sequence[Segment], engines: Sequence[str], values: Floats) -> Floats:
    """[segment, engine, ...] from a value or row for each candidate; NaN where an engine did not answer."""
    places: dict[str | None, int] = {engine: at for at, engine in enumerate(engines)}
    rows = np.repeat(np.arange(len(segments)), [len(segment.texts) for segment in segments])
    columns = np.array([places.get(engine, -1) for segment in segments for engine in segment.engines], np.int64)
    matrix = np.full((len(segments), len(engines), *values.shape[1:]), np.nan)
    matrix[rows[columns >= 0], columns[columns >= 0]] = values[columns >= 0]
    return matrix


def sentence_quality(metric: Metric, statistics: Floats) -> Floats:
    """Sentence scores, turned so that higher is better."""
    return metric.sentence_scores(statistics) * (1 if metric.higher_is_better else -1)


def filled(gains: Floats) -> Floats:
    """Where an engine is missing, the next one in order would be asked, so it is worth what that one is."""
    first = np.nan_to_num(gains[np.arange(len(gains)), np.isnan(gains).argmin(1)])
    return np.where(np.isnan(gains), first[:, None], gains)


def reaped(gains: Floats, preferences: Floats) -> Floats:
    """For each segment, the gain of its preferred engine."""
    return np.take_along_axis(gains, preferences.argmax(1)[:, None], axis=1)[:, 0]


def lead(ours: Floats, theirs: Floats) -> tuple[float, float]:
    """The mean of the paired differences, and its standard error."""
    return float(np.mean(ours - theirs)), float(np.std(ours - theirs) / np.sqrt(len(ours)))


def _wins(trial: tuple[float, float], margin: float) -> bool:
    return trial[0] > margin * trial[1]


def _best_elsewhere(gains: Floats, folds: Ints) -> Floats:
    """For each segment, the gain of the engine that is best on the other folds."""
    totals = np.array([gains[folds != fold].sum(0) for fold in range(folds.max() + 1)])
    return reaped(gains, totals[folds])


def _fit_classified(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    engines: Sequence[str],
    gains: Floats,
    folds: Ints,
    settings: RouterSettings,
    advantages: Floats,
) -> tuple[Classified, Floats]:
    quality = gains
    if settings.metric:
        references = [segment.references for segment in segments]
        metric = make_metric(settings.metric, language, references)
        statistics = metric.statistics([segment.texts for segment in segments], references)
        quality = by_engine(segments, engines, sentence_quality(metric, statistics))
    describer, features = fit_describer(segments, folds, settings.resources)
    wording = advantages / sizes_of([segment.source for segment in segments])[:, None]
    learner = "maxent" if settings.learner == "auto" else settings.learner
    classifiers, margins = fit_classifiers(CLASSIFIERS[learner], features, wording, quality, filled(gains), folds)
    return Classified(learner, describer, classifiers), margins
