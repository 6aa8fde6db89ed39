"""Labelled pairs of candidates to train on.

A cascade of measures orders each pair: the first that tells the two apart decides (the paper's ord).
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bools, Floats, Ints
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.sampling import folds_of
from hexapla.core.segment import Segment
from hexapla.estimation.judges import judges_in, scores_of
from hexapla.metrics.base import Metric
from hexapla.metrics.registry import METRICS, make_metric
from hexapla.selection.features import FeatureExtractor, fit_extractor
from hexapla.selection.ratings import Ratings
from hexapla.selection.surface import Features
from hexapla.selection.tournament.classifier import LabelledPairs, TournamentSettings
from hexapla.selection.tournament.round_robin import Comparator, rounds
from hexapla.text.batch import Batch

HUMAN, _CORPUS = "human", "corpus-"


class PairLabels(NamedTuple):
    """One value for each pair."""

    margins: Floats  # on the deciding step's scale: above 0 if the first is better, 0 for a tie
    steps: Ints  # the deciding step's place in the cascade, the fixed preference being last, or -1


class Cascade:
    """A step is `human`, a metric on the sentence, `corpus-` and a metric, or the name of the user's scores."""

    def __init__(
        self, batch: Batch, language: LanguagePair | None, steps: Sequence[str], prefer: Sequence[str] = ()
    ) -> None:
        self._batch, self._language = batch, language
        self._statistics = cache(self._count)
        self._referenced: Bools = np.array([bool(segment.references) for segment in batch.segments])[batch.segment_of]
        self._own = judges_in(batch.segments)
        self.metric_steps = [*(step != HUMAN and step not in self._own for step in steps), False]
        self._comparators = [*map(self._comparator, steps), _by_value(self._preference(prefer))]

    def order(self, first: Ints, second: Ints) -> PairLabels:
        margins, steps = np.zeros(len(first)), np.full(len(first), -1)
        for step, comparator in enumerate(self._comparators):
            tied = np.flatnonzero(steps < 0)
            if len(tied):
                margins[tied] = np.nan_to_num(comparator(first[tied], second[tied])).round(9)
                steps[tied[margins[tied] != 0]] = step
        return PairLabels(margins, steps)

    def _comparator(self, step: str) -> Comparator:
        own, name = self._own, step.lower().removeprefix(_CORPUS)
        if step == HUMAN:
            return Ratings(self._batch.segments).margins
        if step in own:
            return _by_value(scores_of(self._batch.segments, step))
        if name not in METRICS:
            choices = f"{', '.join([HUMAN, *own, *METRICS])}, or a metric after {_CORPUS}"
            raise InputError(f"The cascade has no step '{step}'; choose from {choices}, or give --scores {step}.tsv")
        values = cache(lambda: self._metric_values(name, whole=name != step.lower()))  # a late step may never be asked
        return lambda first, second: _by_value(values())(first, second)

    def _metric_values(self, name: str, whole: bool) -> Floats:
        """Segments without a reference are left alone: an engine's corpus score says too little about them."""
        values = np.full(len(self._referenced), np.nan)
        if self._referenced.any():
            metric, rows = self._statistics(name)
            if whole:
                names = np.array([engine or "" for engine in self._batch.engines])[self._referenced]
                engines, numbers = np.unique(names, return_inverse=True)
                scores = metric.score(np.array([rows[names == engine].sum(axis=0) for engine in engines]))[numbers]
            else:
                scores = metric.sentence_scores(rows)
            values[self._referenced] = scores if metric.higher_is_better else -scores
        return values

    def _count(self, name: str) -> tuple[Metric, Floats]:
        segments = [segment for segment in self._batch.segments if segment.references]
        references = [segment.references for segment in segments]
        metric = make_metric(name, self._language, references)
        return metric, metric.statistics([segment.texts for segment in segments], references)

    def _preference(self, prefer: Sequence[str]) -> Floats:
        if unknown := set(prefer) - set(self._batch.engines):
            raise InputError(f"There is no engine {min(unknown)} to prefer; name engines of the corpus")
        places: dict[str | None, int] = {engine: place for place, engine in enumerate(prefer)}
        return -np.array([places.get(engine, len(prefer)) for engine in self._batch.engines], np.float64)


def _by_value(values: Floats) -> Callable[[Ints, Ints], Floats]:
    return lambda first, second: values[first] - values[second]


PAIRS = 100_000  # more are sampled
USUAL_FEATURES = ("consensus", "engine", "surface", "fluency", "marks")
_DISPUTED = 0.2  # the weight left to a pair that a metric of the cascade orders against the training metrics


class TrainingPairs(NamedTuple):
    batch: Batch
    extractor: FeatureExtractor
    x: Floats  # [candidate, feature]
    folds: Ints  # each candidate's
    pairs: LabelledPairs


class _SampledPairs(NamedTuple):
    """Pairs, the step of the cascade that decides each and by what margin, and a random rank within that step."""

    first: Ints
    second: Ints
    steps: Ints
    margins: Floats
    ranks: Floats

    def where(self, kept: Bools | Ints) -> "_SampledPairs":
        return _SampledPairs(
            self.first[kept], self.second[kept], self.steps[kept], self.margins[kept], self.ranks[kept]
        )


def training_pairs(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    consensus: Features,
    gains: Floats | None,
    settings: TournamentSettings,
    most: int | None = PAIRS,
) -> TrainingPairs:
    """`consensus` holds held-out features, and `gains` each candidate's gain under the training metrics."""
    batch, folds = Batch(segments), folds_of([segment.source for segment in segments])
    cascade = Cascade(batch, language, settings.cascade, settings.prefer)
    pairs = labelled_pairs(batch, cascade, gains, most)
    if not len(pairs.first) and settings.cascade != TournamentSettings().cascade:
        steps = ",".join(settings.cascade)
        raise InputError(f"The cascade {steps} orders no pair of this corpus; add a step that it has the data for")
    targets = {} if gains is None else {"metrics": gains}
    if any(segment.judgments for segment in segments):
        targets["human"] = Ratings(segments).standard
    extractor, x = fit_extractor(batch, consensus, targets, folds, settings.features, USUAL_FEATURES)
    return TrainingPairs(batch, extractor, x, folds[batch.segment_of], pairs)


def labelled_pairs(batch: Batch, cascade: Cascade, gains: Floats | None, most: int | None) -> LabelledPairs:
    """The pairs that the cascade orders. Past `most`, those of its early steps are kept first."""
    rng, worst = np.random.default_rng(0), np.inf
    found = [_SampledPairs(*np.zeros((3, 0), np.int64), *np.zeros((2, 0)))]
    for one, other in rounds(batch):
        margins, steps = cascade.order(one, other)
        ranks = steps + rng.random(len(steps))
        found.append(_SampledPairs(one, other, steps, margins, ranks).where((steps >= 0) & (ranks < worst)))
        if most and sum(len(part.ranks) for part in found) > 2 * most:
            found = [_lowest(found, most)]
            worst = found[0].ranks.max()
    first, second, steps, margins, _ = _lowest(found, most)
    stakes = np.zeros(len(first)) if gains is None else np.nan_to_num(gains[first] - gains[second])
    return LabelledPairs(first, second, margins > 0, _weights(cascade, margins, steps, stakes))


def _lowest(parts: Sequence[_SampledPairs], most: int | None) -> _SampledPairs:
    joined = _SampledPairs(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.where(np.sort(np.argsort(joined.ranks)[:most]))


def _weights(cascade: Cascade, margins: Floats, steps: Ints, stakes: Floats) -> Floats:
    """A pair weighs what a wrong call would cost: in people's or the user's scores, or else in the training metrics.

    One metric alone has a leaning, as Meteor has to long output, and the weights keep that from being learned.
    """
    by_metric = np.array(cascade.metric_steps)[steps] & stakes.any()
    weights = np.where(by_metric, abs(stakes) * np.where(stakes * margins > 0, 1, _DISPUTED), abs(margins))
    kinds = np.where(by_metric, len(cascade.metric_steps), steps)
    return weights / (np.bincount(kinds, weights)[kinds] / np.bincount(kinds)[kinds] + 1e-12) + 1e-3
