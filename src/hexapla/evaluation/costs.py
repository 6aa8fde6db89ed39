"""Quality against cost: budgets beside the K best engines and random extra calls, and the engines that could go."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Ints
from hexapla.core.console import progress
from hexapla.core.segment import Choice, Segment
from hexapla.evaluation.results import Plot, Series, TableOrPlot, TextTable
from hexapla.model.model import Model
from hexapla.routing.budget import Budget, select_within
from hexapla.selection.objective import Objective

BUDGETS = (1, 1.5, 2, 3, 4, 6)
TOLERANCE = 0.1  # the most that dropping engines may cost on either metric
_SPENDS = 5  # points on the curve of money


class Point(Struct, frozen=True):
    calls: float  # for each segment
    price: float | None  # for a million source characters, where the model knows prices
    scores: dict[str, float]  # by metric

    def quality(self) -> float:
        return fmean(self.scores.values())


class Costs(Struct, frozen=True):
    everything: Point
    curves: dict[str, tuple[Point, ...]]  # by way to choose the calls
    spends: tuple[Point, ...]
    kept: tuple[str, ...]
    dropped: tuple[str, ...]
    without_dropped: Point


Choose = Callable[[Ints, Sequence[Segment]], Sequence[Choice]]  # for the segments at these places, each cut down


class CostExperiment:
    def __init__(self, objective: Objective, parts: Sequence[tuple[Model, Ints]], choose: Choose) -> None:
        """`parts` say which model is to budget for which of the objective's segments."""
        self.objective, self.parts, self._choose = objective, parts, choose
        self._picked: dict[tuple[int, tuple[str | None, ...]], str | None] = {}

    def picks(self, cut: Sequence[Segment]) -> list[str | None]:
        """The engine chosen for each segment. The points of the curves ask about many of the same cuts."""
        new = [at for at, one in enumerate(cut) if len(one.texts) > 1 and (at, one.engines) not in self._picked]
        choices = self._choose(np.array(new), [cut[at] for at in new]) if new else ()
        self._picked |= {(at, cut[at].engines): choice.engine for at, choice in zip(new, choices, strict=True)}
        return [self._picked.get((at, one.engines), one.engines[0]) for at, one in enumerate(cut)]

    def ask(self, cut: Callable[[Model, list[Segment]], Iterable[Segment]]) -> list[Segment]:
        asked: dict[int, Segment] = {}
        for model, places in self.parts:
            asked.update(zip(places, cut(model, [self.objective.segments[at] for at in places]), strict=True))
        return [asked[at] for at in range(len(asked))]

    def within(self, budget: Budget) -> Point:
        engines = self.objective.ranking
        return self.point(
            self.ask(lambda model, part: select_within(model.allocator(budget, engines), part, model.check()))
        )

    def first(self, orders: Iterable[Sequence[str]], count: int) -> Point:
        """Each segment with the first `count` engines of its order that answered it."""
        pairs = zip(self.objective.segments, orders, strict=True)
        return self.point([one.only([name for name in order if name in one.engines][:count]) for one, order in pairs])

    def point(self, cut: Sequence[Segment]) -> Point:
        objective, prices = self.objective, self.prices()
        pairs = zip(objective.segments, self.picks(cut), strict=True)
        picks = objective.bounds[:-1] + np.array([one.engines.index(engine) for one, engine in pairs])
        scores = {
            criterion.label: round(float(criterion.score(criterion.statistics[picks].sum(0))), 4)
            for criterion in objective.criteria
        }
        price = None
        if prices:
            bill = sum(len(one.source) * prices[str(engine)] for one in cut for engine in one.engines)
            price = round(bill / max(sum(len(one.source) for one in cut), 1), 4)
        return Point(round(fmean(len(one.texts) for one in cut), 4), price, scores)

    def prices(self) -> dict[str, float]:
        """Of the engines here; none unless the model knows them all."""
        policy = self.parts[0][0].policy
        if not (policy and policy.pricing and set(self.objective.ranking) <= set(policy.engines)):
            return {}
        return {name: float(policy.pricing.prices[policy.engines.index(name)]) for name in self.objective.ranking}


def costs_of(experiment: CostExperiment) -> Costs:
    segments, here = experiment.objective.segments, experiment.objective.ranking
    ranking = list(dict.fromkeys([*(name for name in experiment.parts[0][0].engines if name in here), *here]))
    rng = random.Random(0)
    shuffled = [[ranking[0], *rng.sample(ranking[1:], len(ranking) - 1)] for _ in segments]
    budgets, everything = [budget for budget in BUDGETS if budget < len(ranking)], experiment.point(segments)
    counts = [int(budget) for budget in budgets if budget == int(budget)]
    curves = {
        "budget": [experiment.within(Budget(budget)) for budget in progress(budgets, "Trying budgets")],
        "K best engines": [experiment.first([ranking] * len(segments), count) for count in counts],
        "random extra calls": [experiment.first(shuffled, count) for count in counts],
    }
    spends = []
    prices = list(experiment.prices().values())
    if any(prices):
        cheapest = min(price for price in prices if price)
        spends = [
            experiment.within(Budget(spend=spend))
            for spend in np.geomspace(cheapest, sum(prices), _SPENDS, endpoint=False)
        ]
    finished = {name: (*points, everything) for name, points in curves.items()}
    return Costs(everything, finished, tuple(spends), *_dropping(experiment, ranking, everything))


def _dropping(
    experiment: CostExperiment, ranking: Sequence[str], everything: Point
) -> tuple[tuple[str, ...], tuple[str, ...], Point]:
    """Keep the engines picked most often: an order that owes nothing to these references."""
    picked = Counter(experiment.picks(experiment.objective.segments))
    order = tuple(sorted(ranking, key=lambda name: -picked[name]))

    @cache
    def keeping(count: int) -> Point:
        return experiment.first([order] * len(experiment.objective.segments), count)

    def suffices(count: int) -> bool:
        return all(keeping(count).scores[name] >= score - TOLERANCE for name, score in everything.scores.items())

    count = 1 + bisect_left(range(1, len(order)), True, key=suffices)
    return order[:count], order[count:], keeping(count)


def cost_plots(costs: Costs, segments: int) -> Iterator[TableOrPlot]:
    quality = "mean of " + " and ".join(costs.everything.scores)
    lines = tuple(Series(name, _line((p.calls, p) for p in points)) for name, points in costs.curves.items())
    note = f"On {segments:,} segments. Random extra calls are the best engine and others drawn by chance."
    yield Plot("Quality against cost", "calls a segment", quality, lines, note)
    if costs.spends:
        curves = costs.curves | {"budget": (*costs.spends, costs.everything)}
        lines = tuple(Series(name, _line((p.price or 0, p) for p in points)) for name, points in curves.items())
        yield Plot("Quality against money", "price of a million characters", quality, lines, "See --spend.")
    yield _drop_table(costs)


def _line(points: Iterable[tuple[float, Point]]) -> tuple[tuple[float, float], ...]:
    return tuple(sorted({(round(x, 2), round(point.quality(), 2)) for x, point in points}))


def _drop_table(costs: Costs) -> TextTable:
    full, fewer = costs.everything, costs.without_dropped
    points = {"all engines": full} | ({f"the {len(costs.kept)} kept": fewer} if costs.dropped else {})
    rows = tuple(
        (name, f"{p.calls:.1f}", *([f"{p.price:g}"] if full.price else []), *(f"{s:.2f}" for s in p.scores.values()))
        for name, p in points.items()
    )
    note = f"Dropping the engines picked least would lose more than {TOLERANCE} points. A budget still saves calls."
    if costs.dropped:
        money = f" and {1 - (fewer.price or 0) / full.price:.0%} of the money" if full.price else ""
        note = (
            f"You could drop {', '.join(costs.dropped)}, and keep {', '.join(costs.kept)}. That saves "
            f"{1 - fewer.calls / full.calls:.0%} of the calls{money}, and loses at most {TOLERANCE} points here."
        )
    return TextTable(
        "Engines to drop", ("engines", "calls", *(["price"] if full.price else []), *full.scores), rows, note
    )
