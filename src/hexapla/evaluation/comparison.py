"""All systems under one metric, one judge or the raters: scores, gains, head-to-head tests, and gain by length."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np

from hexapla.core.arrays import Bools, Floats, Ints, bounds_of, owners_of
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Judgment, Segment
from hexapla.evaluation.results import Gain, LengthBand, Measure, MeasureKind, SystemScore
from hexapla.evaluation.systems import SystemOutputs
from hexapla.metrics.registry import label_of, make_metric
from hexapla.metrics.significance import Bootstrap, Difference, mean_score
from hexapla.selection.ratings import Ratings

HUMAN = "human"
SIGNIFICANT = 0.05
_SMALL_SCALE = 2  # scores from about 0 to 1, such as COMET's, are shown times 100, or every gain would read 0.00


@dataclass
class Comparison:
    name: str
    label: str
    signature: str
    sign: int  # 1 where higher is better, else -1
    formula: Callable[[Floats], Floats]
    statistics: Floats  # [system, segment, number], zero where not `counted`
    counted: Bools  # [system, segment]: whether there is a reference, or a rating
    text_scores: Floats  # for each pooled text on its own, or NaN
    note: str | None = None
    kind: MeasureKind = "metric"
    took_part: bool = False

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.formula, self.statistics[:, self.counted.any(0)])

    def gains(self, systems: list[int], baseline: int, within: Bools | None = None) -> list[Gain | None]:
        """Each system against the baseline, on the segments (of those `within`) that count for both."""
        if within is None and (self.counted == self.counted[0]).all():
            return [self._gain(self.bootstrap.difference(system, baseline)) for system in systems]
        shared = self.counted[systems] & self.counted[baseline] & (True if within is None else within)
        used = shared.any(0)
        if not used.any():
            return [None] * len(systems)
        sides = [
            (self.statistics[side] * both[:, None])[used]
            for system, both in zip(systems, shared, strict=True)
            for side in (system, baseline)
        ]
        paired = Bootstrap(self.formula, sides)
        return [
            self._gain(paired.difference(2 * n, 2 * n + 1)) if both.any() else None for n, both in enumerate(shared)
        ]

    def _gain(self, difference: Difference) -> Gain:
        outcome: Literal["better", "worse", "unclear", "same"] = "unclear"
        if difference.low == difference.high == difference.value == 0:
            outcome = "same"
        elif difference.p < SIGNIFICANT:
            outcome = "better" if self.sign * difference.value > 0 else "worse"
        value, low, high, p = (round(number, 4) for number in difference)
        return Gain(value, low, high, p, outcome)


def metric_comparison(outputs: SystemOutputs, name: str, language: LanguagePair | None) -> Comparison:
    references = [segment.references for segment in outputs.pool]
    metric = make_metric(name, language, [own for own in references if own])
    known = np.repeat(list(map(bool, references)), [len(segment.texts) for segment in outputs.pool])
    rows = np.zeros((len(known), metric.width))
    rows[known] = metric.statistics([s.texts if s.references else () for s in outputs.pool], references)
    text_scores = np.where(known, metric.sentence_scores(rows), np.nan)
    sign = 1 if metric.higher_is_better else -1
    statistics, counted = _by_system(outputs, rows, sign * text_scores)
    note = metric.note(statistics[outputs.result].sum(0))
    return Comparison(
        metric.name, label_of(name), metric.signature, sign, metric.score, statistics, counted, text_scores, note
    )


def human_comparison(outputs: SystemOutputs) -> Comparison | None:
    ratings = Ratings(outputs.pool)
    as_given = _one_scale([judgment for segment in outputs.pool for judgment in segment.judgments])
    values, scale = (ratings.points, "points as given") if as_given else (ratings.standard, "standardised judgments")
    return _mean_comparison(outputs, values, "human", HUMAN, "Human score", f"mean of {scale}")


def judge_comparison(outputs: SystemOutputs, judge: str, took_part: bool) -> Comparison | None:
    pairs = zip(outputs.judged, outputs.pool, strict=True)
    values = np.array([score for segment, pooled in pairs for score in _judged(segment, judge, pooled.texts)])
    scale = "as given"
    if not (abs(values) > _SMALL_SCALE).any():
        values, scale = 100 * values, "times 100"
    signature = f"mean of its scores, {scale}"
    found = _mean_comparison(outputs, values, "judge", f"judge:{judge}", f"Judge {judge}", signature)
    return found and replace(found, took_part=took_part)


def _judged(segment: Segment, judge: str, texts: Sequence[str]) -> list[float]:
    """The score of each of these texts, or NaN. Equal texts share their scores, as they do ratings."""
    given: dict[str, list[float]] = {}
    for text, score in zip(segment.texts, (segment.scores or {}).get(judge, ()), strict=False):
        if math.isfinite(score):
            given.setdefault(text.strip(), []).append(score)
    return [fmean(given.get(text.strip(), [math.nan])) for text in texts]


def _mean_comparison(
    outputs: SystemOutputs, values: Floats, kind: MeasureKind, name: str, label: str, signature: str
) -> Comparison | None:
    """`values` has one for each pooled text, or NaN. None if no engine's text has any."""
    rated = ~np.isnan(values)
    if not rated[outputs.places[: outputs.engine_count]].any():
        return None
    statistics, counted = _by_system(outputs, np.stack([np.where(rated, values, 0), rated], axis=1), values)
    return Comparison(name, label, signature, 1, mean_score, statistics, counted, values, kind=kind)


def _one_scale(judgments: list[Judgment]) -> bool:
    """Whether all are scores in one range: no ranks or marks, and no rater's 1 to 5 beside another's 0 to 100."""
    tops: dict[str, float] = {}
    for judgment in judgments:
        if judgment.value > 0:  # penalties, as in MQM, have no top
            tops[judgment.rater] = max(tops.get(judgment.rater, 0), judgment.value)
    alike = not tops or max(tops.values()) < 2 * min(tops.values())
    return alike and all(judgment.kind == "score" for judgment in judgments)


def _by_system(outputs: SystemOutputs, rows: Floats, values: Floats) -> tuple[Floats, Bools]:
    """From pooled texts to systems. The random choice is its expected value, so it has no luck of its own."""
    bounds = bounds_of(len(segment.texts) for segment in outputs.pool)
    owners, known = owners_of(bounds), ~np.isnan(values)
    offered = np.array([max(len(segment.texts), 1) for segment in outputs.segments])  # with no candidate, the blank
    eligible = known & (np.arange(len(rows)) - bounds[owners] < offered[owners])
    counts = np.bincount(owners, eligible)
    random = np.add.reduceat(rows * eligible[:, None], bounds[:-1]) / np.maximum(counts, 1)[:, None]
    best: Ints = np.lexsort((np.where(eligible, -values, np.inf), owners))[bounds[:-1]]
    statistics = np.concatenate([rows[outputs.places], [random, rows[best] * eligible[best, None]]])
    return statistics, np.concatenate([known[outputs.places], [counts > 0, counts > 0]])


HEAD_TO_HEAD_ENGINES = 25  # the best ones; a larger square cannot be read
LENGTH_BANDS = 4


def system_ranking(outputs: SystemOutputs, comparisons: Sequence[Comparison]) -> list[int]:
    """All systems, with the engines first and best first by the sum of these scores. An unrated engine is last."""
    values = sum(np.where(c.counted.any(1), c.sign * c.bootstrap.scores, -np.inf) for c in comparisons)
    engines = np.argsort(-np.asarray(values)[: outputs.engine_count], kind="stable").tolist()
    return [*engines, *range(outputs.engine_count, len(outputs.systems))]


def measure(outputs: SystemOutputs, comparison: Comparison, order: list[int]) -> Measure:
    """`order` is a ranking, whose first engine is the one to beat."""
    best = order[0]
    counted = [system for system in order if comparison.counted[system].any()]
    gains = dict(zip(counted[1:], comparison.gains(counted[1:], best), strict=True))
    gain, room = gains.get(outputs.result), gains.get(len(outputs.systems) - 1)
    return Measure(
        name=comparison.name,
        label=comparison.label,
        signature=comparison.signature,
        higher_is_better=comparison.sign > 0,
        best_engine=outputs.systems[best].name,
        result=outputs.systems[outputs.result].name,
        scores=tuple(_score(outputs, comparison, system, gains.get(system)) for system in counted),
        gain=gain,
        oracle_share=round(gain.value / room.value, 4) + 0
        if gain and room and comparison.sign * room.value > 0
        else None,
        by_length=tuple(_by_length(outputs, comparison, best)),
        head_to_head=_head_to_head(outputs, comparison, counted),
        kind=comparison.kind,
        took_part=comparison.took_part,
    )


def _score(outputs: SystemOutputs, comparison: Comparison, system: int, gain: Gain | None) -> SystemScore:
    numbers = (comparison.bootstrap.scores[system], *comparison.bootstrap.interval(system))
    score, low, high = (round(float(number), 4) for number in numbers)
    who = outputs.systems[system]
    return SystemScore(who.name, who.kind, score, low, high, int(comparison.counted[system].sum()), gain)


def _by_length(outputs: SystemOutputs, comparison: Comparison, best: int) -> Iterator[LengthBand]:
    """Bands of about equal size, by characters, which every script has."""
    lengths = np.array([len(segment.source) for segment in outputs.segments])
    both = comparison.counted[outputs.result] & comparison.counted[best]
    if not both.any():
        return
    bands = np.searchsorted(np.quantile(lengths[both], np.arange(1, LENGTH_BANDS) / LENGTH_BANDS), lengths)
    for band in range(LENGTH_BANDS):
        within = both & (bands == band)
        if gain := comparison.gains([outputs.result], best, within)[0]:
            yield LengthBand(int(lengths[within].min()), int(lengths[within].max()), int(within.sum()), gain)


def _head_to_head(outputs: SystemOutputs, comparison: Comparison, order: list[int]) -> dict[str, dict[str, Gain]]:
    kinds = "combination", "fused", "unaided", "compared"
    rivals = [system for system in order if outputs.systems[system].kind in kinds]
    rivals += [system for system in order if system < outputs.engine_count][:HEAD_TO_HEAD_ENGINES]
    names = {system: outputs.systems[system].name for system in rivals}
    head_to_head: dict[str, dict[str, Gain]] = {name: {} for name in names.values()}
    for baseline in rivals:
        for system, gain in zip(rivals, comparison.gains(rivals, baseline), strict=True):
            if gain and system != baseline:
                head_to_head[names[system]][names[baseline]] = gain
    return head_to_head
