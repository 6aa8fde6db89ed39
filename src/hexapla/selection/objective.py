"""What training aims at: the mean of some corpus scores, and each candidate's share in it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment, engines_in
from hexapla.estimation.judges import Scales, standard_scores
from hexapla.metrics.base import ratio
from hexapla.metrics.registry import label_of, make_metric
from hexapla.selection.ranking import engine_order_scores
from hexapla.selection.ratings import Ratings

DEFAULT_METRICS = ("chrf", "bleu")


class Criterion(NamedTuple):
    label: str
    statistics: Floats  # [candidate, number]; they add up
    score: Callable[[Floats], Floats]
    sign: int = 1  # -1 where lower is better


class Objective:
    """Every segment has candidates. They are numbered through the corpus, as in a `Batch`."""

    def __init__(
        self, segments: Sequence[Segment], criteria: Sequence[Criterion], weights: Floats | None = None
    ) -> None:
        """A segment's weight, up to 1, scales its statistics."""
        self.segments = segments
        self.weights = np.ones(len(segments)) if weights is None else weights
        self.bounds = bounds_of(len(segment.texts) for segment in segments)
        self.segment_of = owners_of(self.bounds)
        self._scale = (self.weights / self.weights.mean())[self.segment_of]
        self.statistics = np.hstack([criterion.statistics for criterion in criteria])
        self.statistics *= self._scale[:, None]
        self._cuts = np.cumsum([criterion.statistics.shape[1] for criterion in criteria])[:-1]
        parts = np.split(self.statistics, self._cuts, axis=1)
        self.criteria = [criterion._replace(statistics=part) for criterion, part in zip(criteria, parts, strict=True)]

    def scores(self, sums: Floats) -> list[Floats]:
        """Each criterion's score for summed rows of `statistics`."""
        parts = np.split(sums, self._cuts, axis=-1)
        return [criterion.score(part) for criterion, part in zip(self.criteria, parts, strict=True)]

    def value(self, sums: Floats) -> Floats:
        signed = [criterion.sign * score for criterion, score in zip(self.criteria, self.scores(sums), strict=True)]
        return np.asarray(np.mean(signed, axis=0))

    def ranking_on(self, counted: Floats) -> tuple[str, ...]:
        """Engines, best first, on the segments that count 1. Where one gave no answer, it is taken to be average."""
        average = np.add.reduceat(self.statistics, self.bounds[:-1]) / np.diff(self.bounds)[:, None]
        usual, values = counted @ average, {}
        for name, own in self._candidates_by_engine.items():
            owners = self.segment_of[own]
            values[name] = self.value(usual + counted[owners] @ (self.statistics[own] - average[owners]))
        return tuple(sorted(values, key=lambda name: -round(float(values[name]), 9)))

    @cached_property
    def _candidates_by_engine(self) -> dict[str, Ints]:
        engines = np.array([engine for segment in self.segments for engine in segment.engines], object)
        return {name: np.flatnonzero(engines == name) for name in engines_in(self.segments)}

    @cached_property
    def ranking(self) -> tuple[str, ...]:
        return self.ranking_on(np.ones(len(self.segments)))

    def difference(self, ours: Ints, theirs: Ints) -> tuple[float, float]:
        """How much better one set of picks scores than another, and the paired standard error of that."""
        gain = self.value(self.statistics[ours].sum(0)) - self.value(self.statistics[theirs].sum(0))
        return float(gain), float(np.std(self.gains[ours] - self.gains[theirs]) / np.sqrt(len(ours)))

    def best_engine_picks(self, ranking: tuple[str, ...]) -> Ints:
        """Each segment's candidate from the best engine that answered, or the head of its n-best list."""
        places = (engine_order_scores(segment.engines, ranking).argmax() for segment in self.segments)
        return self.bounds[:-1] + np.fromiter(places, np.int64)

    @cached_property
    def gains(self) -> Floats:
        """For each candidate, what taking it in place of the best engine's would add, times the segments."""
        own = self.statistics[self.best_engine_picks(self.ranking)]
        total, parts = own.sum(0), np.array_split(np.arange(len(self.statistics)), len(self.statistics) // 2**14 + 1)
        swapped = [self.value(total - own[self.segment_of[part]] + self.statistics[part]) for part in parts]
        return (np.concatenate(swapped) - self.value(total)) * len(own)

    @property
    def unweighted_gains(self) -> Floats:
        return np.asarray(self.gains / self._scale)


def metric_objective(
    segments: Sequence[Segment], language: LanguagePair | None, names: Sequence[str], weights: Floats | None = None
) -> Objective:
    """A segment without references adds nothing to any sum."""
    references = [segment.references for segment in segments]
    outputs = [segment.texts if segment.references else () for segment in segments]
    scored = np.repeat([bool(own) for own in references], [len(segment.texts) for segment in segments])
    criteria = []
    for metric in (make_metric(name, language, references) for name in names):
        statistics = np.zeros((len(scored), metric.width))
        statistics[scored] = metric.statistics(outputs, references)
        criteria.append(
            Criterion(label_of(metric.name), statistics, metric.score, 1 if metric.higher_is_better else -1)
        )
    return Objective(segments, criteria, weights)


def rating_objective(
    segments: Sequence[Segment], ratings: Floats | None = None, weights: Floats | None = None
) -> Objective:
    """The mean rating over the rated segments."""
    ratings, counted = Ratings(segments).standard if ratings is None else ratings, [bool(s.judgments) for s in segments]
    return Objective(segments, [_mean("sd of human ratings", segments, ratings, counted)], weights)


def judge_objective(segments: Sequence[Segment], judges: Scales, weights: Floats | None = None) -> Objective:
    """The judges' mean standard score over the segments that they scored."""
    label, counted = f"sd of {' and '.join(judges)} scores", [segment.is_judged for segment in segments]
    return Objective(segments, [_mean(label, segments, standard_scores(segments, judges), counted)], weights)


def _mean(label: str, segments: Sequence[Segment], ratings: Floats, counted: Sequence[bool]) -> Criterion:
    """In a segment that counts, a candidate with no rating gets its engine's mean."""
    _, engines = np.unique([str(engine) for segment in segments for engine in segment.engines], return_inverse=True)
    rated = np.isfinite(ratings)
    usual = np.bincount(engines, np.where(rated, ratings, 0)) / (np.bincount(engines, rated) + 1)
    judged = np.repeat(counted, [len(segment.texts) for segment in segments])
    statistics = np.column_stack([np.where(rated, ratings, usual[engines]) * judged, judged])
    return Criterion(label, statistics, lambda sums: ratio(sums[..., 0], sums[..., 1]))


def known_gains(objective: Objective) -> Floats:
    """Each candidate's gain, or NaN where its segment has nothing to judge it by."""
    known = np.add.reduceat(np.abs(objective.statistics).sum(1), objective.bounds[:-1]) > 0
    return np.where(known[objective.segment_of], objective.gains, np.nan)
