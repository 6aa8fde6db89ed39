"""The router, which ranks the engines for a source, and its training.

Training cross-validates a fixed order, the regression in `advantage` and the `classifiers`, and keeps the simplest
that no other clearly beats.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arguments import checked_fields
from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment, source_lengths
from hexapla.metrics.base import Metric
from hexapla.metrics.registry import make_metric
from hexapla.routing.advantage import AdvantageRegression, fit_advantage
from hexapla.routing.classifiers import EngineClassifiers, fit_classifiers
from hexapla.routing.features import RouterResources, SourceFeatureExtractor, fit_source_extractor
from hexapla.text.syntax import syntax_features


class ClassifierRouter(Struct, frozen=True, rename={"extractor": "describer"}):
    learner: str
    extractor: SourceFeatureExtractor
    classifiers: EngineClassifiers


class Router(Struct, frozen=True, rename={"by_classifiers": "classified", "held_out_gains": "trials"}):
    """It goes by the classifiers where it has them, else by the wording where that helps, else by a fixed order."""

    engines: tuple[str, ...]  # best first
    advantage: AdvantageRegression
    by_wording: bool
    by_classifiers: ClassifierRouter | None
    held_out_gains: dict[
        str, tuple[float, float]
    ]  # by learner: its held-out gain over the best engine, and the standard error

    def __post_init__(self) -> None:
        if len(self.advantage.base) != len(self.engines):
            raise ValueError("the router's weights do not fit its engines")

    def preferences(self, sources: Sequence[str], advantages: Floats | None = None) -> Floats:
        """[source, engine]: higher is better, on no particular scale. Pass `advantages` if they are known already."""
        by_classifiers = self._usable()
        if not by_classifiers and not self.by_wording:
            return fixed_preferences(len(sources), len(self.engines))
        advantages = self.advantage.predict(sources) if advantages is None else advantages
        if not by_classifiers:
            return advantages
        features = by_classifiers.extractor.extract(sources)
        return by_classifiers.classifiers.predict(features, advantages / source_lengths(sources)[:, None])

    def expected_gains(self, sources: Sequence[str]) -> Floats:
        """[source, engine]: the advantages, made to agree with the router on the best engine."""
        advantages = self.advantage.predict(sources)
        return put_first(advantages, self.preferences(sources, advantages))

    def summary(self) -> str:
        """What the router goes by, in a sentence."""
        if by_classifiers := self._usable():
            names, columns = [*by_classifiers.extractor.names(), "wording"], by_classifiers.classifiers.columns
            used = ", ".join(names[column] for column, _ in Counter(columns.T.ravel().tolist()).most_common())
            parser = f"the parser {by_classifiers.extractor.parser}" if by_classifiers.extractor.parser else "no parser"
            return (
                f"Routing by {by_classifiers.learner} classifiers, with {parser}. Each reads {columns.shape[1]} "
                f"of these features: {used}."
            )
        if self.by_wording:
            return "Routing by the source's length and its character and word n-grams, with no parser."
        return "Routing in a fixed order, best engine first: cross-validation showed no gain from reading the source."

    def _usable(self) -> ClassifierRouter | None:
        parser = self.by_classifiers.extractor.parser if self.by_classifiers else None
        return self.by_classifiers if parser is None or _parser_works(parser) else None


def fixed_preferences(sources: int, engines: int) -> Floats:
    return np.tile(-np.arange(engines, dtype=np.float64), (sources, 1))


def put_first(advantages: Floats, preferences: Floats) -> Floats:
    """The advantages, with each source's preferred engine lifted just above the rest."""
    lifted = advantages.copy()
    lifted[np.arange(len(lifted)), preferences.argmax(1)] = advantages.max(1) + 1e-6
    return lifted


@cache
def _parser_works(name: str) -> bool:
    try:
        syntax_features(["."], name)
    except InputError as error:
        log.warning("Routing without the parser. %s", error)
        return False
    return True


CLASSIFIERS = {"maxent": "logistic", "svm": "svm", "rbf": "rbf", "trees": "trees"}
ROUTERS = ("auto", "wording", *CLASSIFIERS)
FEWEST_TO_ROUTE = 100
# Standard errors by which a learner must win. The classifiers' gain is the best of several tries, and so flatters them.
_WORDING_MARGIN, _CLASSIFIER_MARGIN = 1.0, 2.5


@checked_fields
class RouterSettings(NamedTuple):
    learner: str = "auto"  # tries the wording and maximum entropy
    metric: str | None = None  # says which engines are among a segment's best; by default the training gains do
    resources: RouterResources = RouterResources()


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
) -> FittedRouter:
    """`engines` come best first, and `gains` [segment, engine] is NaN where one is missing."""
    check_router_settings(settings, engines)
    sources = [segment.source for segment in segments]
    fitted, advantages = fit_advantage(sources, gains, folds)
    preferences = fixed_preferences(*gains.shape)
    by_wording, by_classifiers, held_out_gains = False, None, {}
    if len(segments) >= FEWEST_TO_ROUTE and len(engines) > 1:
        values = impute_missing(gains)
        fixed = incumbent = _best_elsewhere(values, folds)
        held_out_gains["wording"] = paired_difference(realised_gains(values, advantages), fixed)
        if settings.learner not in CLASSIFIERS and _wins(held_out_gains["wording"], _WORDING_MARGIN):
            by_wording, preferences, incumbent = True, advantages, realised_gains(values, advantages)
        if settings.learner != "wording":
            rival, margins = _fit_classified(segments, language, engines, gains, folds, settings, advantages)
            held_out_gains[rival.learner] = paired_difference(realised_gains(values, margins), fixed)
            margin = _CLASSIFIER_MARGIN if settings.learner == "auto" else 0
            if _wins(paired_difference(realised_gains(values, margins), incumbent), margin):
                by_classifiers, preferences = rival, margins
    router = Router(tuple(engines), fitted, by_wording, by_classifiers, held_out_gains)
    return FittedRouter(router, preferences, put_first(advantages, preferences))


def check_router_settings(settings: RouterSettings, engines: Sequence[str]) -> None:
    if settings.learner not in ROUTERS:
        raise InputError(f"'{settings.learner}' is not a router; use one of {', '.join(ROUTERS)}")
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


def impute_missing(gains: Floats) -> Floats:
    """A missing engine gets the gain of the best engine that answered, which would be asked in its place."""
    first = np.nan_to_num(gains[np.arange(len(gains)), np.isnan(gains).argmin(1)])
    return np.where(np.isnan(gains), first[:, None], gains)


def realised_gains(gains: Floats, preferences: Floats) -> Floats:
    """For each segment, the gain of its preferred engine."""
    return np.take_along_axis(gains, preferences.argmax(1)[:, None], axis=1)[:, 0]


def paired_difference(ours: Floats, theirs: Floats) -> tuple[float, float]:
    """The mean of the paired differences, and its standard error."""
    return float(np.mean(ours - theirs)), float(np.std(ours - theirs) / np.sqrt(len(ours)))


def _wins(trial: tuple[float, float], margin: float) -> bool:
    return trial[0] > margin * trial[1]


def _best_elsewhere(gains: Floats, folds: Ints) -> Floats:
    """For each segment, the gain of the engine that is best on the other folds."""
    totals = np.array([gains[folds != fold].sum(0) for fold in range(folds.max() + 1)])
    return realised_gains(gains, totals[folds])


def _fit_classified(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    engines: Sequence[str],
    gains: Floats,
    folds: Ints,
    settings: RouterSettings,
    advantages: Floats,
) -> tuple[ClassifierRouter, Floats]:
    quality = gains
    if settings.metric:
        references = [segment.references for segment in segments]
        metric = make_metric(settings.metric, language, references)
        statistics = metric.statistics([segment.texts for segment in segments], references)
        quality = by_engine(segments, engines, sentence_quality(metric, statistics))
    extractor, features = fit_source_extractor(segments, folds, settings.resources)
    wording = advantages / source_lengths([segment.source for segment in segments])[:, None]
    learner = "maxent" if settings.learner == "auto" else settings.learner
    classifiers, margins = fit_classifiers(
        CLASSIFIERS[learner], features, wording, quality, impute_missing(gains), folds
    )
    return ClassifierRouter(learner, extractor, classifiers), margins
