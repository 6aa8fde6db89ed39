"""What training aims at: the mean of some corpus scores, and each candidate's share in it."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment, engines_in
from hexapla.metrics.base import ratio
from hexapla.metrics.registry import label_of, make_metric

DEFAULT_METRICS = ("chrf", "bleu")


class Aim(NamedTuple):
    label: str
    statistics: Floats  # [candidate, number]; they add up
    score: Callable[[Floats], Floats]
    sign: int = 1  # -1 where lower is better


class Objective:
    """Every segment has candidates. They are numbered through the corpus, as in a `Batch`."""

    def __init__(self, segments: Sequence[Segment], aims: Sequence[Aim], weights: Floats | None = None) -> None:
        """A segment's weight, up to 1, scales its statistics."""
        self.segments = segments
        self.weights = np.ones(len(segments)) if weights is None else weights
        self.bounds = bounds_of(len(segment.texts) for segment in segments)
        self.segment_of = owners_of(self.bounds)
        self._scale = (self.weights / self.weights.mean())[self.segment_of]
        self.statistics = np.hstack([aim.statistics for aim in aims])
        self.statistics *= self._scale[:, None]
        self._cuts = np.cumsum([aim.statistics.shape[1] for aim in aims])[:-1]
        parts = np.split(self.statistics, self._cuts, axis=1)
        self.aims = [aim._replace(statistics=part) for aim, part in zip(aims, parts, strict=True)]

    def scores(self, sums: Floats) -> list[Floats]:
        """Each aim's score for summed rows of `statistics`."""
        parts = np.split(sums, self._cuts, axis=-1)
        return [aim.score(part) for aim, part in zip(self.aims, parts, strict=True)]

    def value(self, sums: Floats) -> Floats:
        signed = [aim.sign * score for aim, score in zip(self.aims, self.scores(sums), strict=True)]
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

    def following(self, ranking: tuple[str, ...]) -> Ints:
        """Each segment's candidate from the best engine that answered, or the head of its n-best list."""
        places = (standings(segment.engines, ranking).argmax() for segment in self.segments)
        return self.bounds[:-1] + np.fromiter(places, np.int64)

    @cached_property
    def gains(self) -> Floats:
        """For each candidate, what taking it in place of the best engine's would add, times the segments."""
        own = self.statistics[self.following(self.ranking)]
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
    aims = []
    for metric in (make_metric(name, language, references) for name in names):
        statistics = np.zeros((len(scored), metric.width))
        statistics[scored] = metric.statistics(outputs, references)
        aims.append(Aim(label_of(metric.name), statistics, metric.score, 1 if metric.higher_is_better else -1))
    return Objective(segments, aims, weights)


def rating_objective(segments: Sequence[Segment], ratings: Floats, weights: Floats | None = None) -> Objective:
    """The mean rating over the judged segments. There, a candidate that nobody rated gets its engine's mean."""
    _, engines = np.unique([str(engine) for segment in segments for engine in segment.engines], return_inverse=True)
    rated = np.isfinite(ratings)
    usual = np.bincount(engines, np.where(rated, ratings, 0)) / (np.bincount(engines, rated) + 1)
    judged = np.repeat([bool(segment.judgments) for segment in segments], [len(segment.texts) for segment in segments])
    statistics = np.column_stack([np.where(rated, ratings, usual[engines]) * judged, judged])
    aim = Aim("sd of human ratings", statistics, lambda sums: ratio(sums[..., 0], sums[..., 1]))
    return Objective(segments, [aim], weights)


@lru_cache(4096)
def standings(engines: tuple[str | None, ...], ranking: tuple[str, ...]) -> Floats:
    """Scores that put candidates in the order of a ranking, then new engines by name, then n-best entries."""
    order = [*ranking, *sorted({engine for engine in engines if engine is not None}.difference(ranking))]
    return np.array(
        [-len(order) - at if name is None else -order.index(name) for at, name in enumerate(engines)], float
    )
