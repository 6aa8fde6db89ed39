"""Learning what one more answer adds, and calibrating thresholds by running the policy on held-out segments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.core.arrays import Bools, Floats, Ints
from hexapla.core.errors import InputError
from hexapla.core.segment import Segment, source_lengths
from hexapla.learners.trees import Trees, fit_trees
from hexapla.routing.policy import (
    Calibration,
    MatchPoint,
    Policy,
    PolicyState,
    Pricing,
    differences_of,
    disagreement_of,
    first_calls,
    further_calls,
    money_costs,
    policy_features,
    untrained_policy,
)
from hexapla.routing.router import FEWEST_TO_ROUTE, by_engine, impute_missing, paired_difference

POOL = 32  # the best engines; others are asked only when all of these have failed
_SAMPLE, _PRICED_SAMPLE = 1_500, 5_000  # segments
_SUBSET_SIZES = (1, 2, 3, 5, 8)
_MATCH_MARGIN = 0.5  # standard errors; the cheapest of many policies to pass is likely to have been lucky
_NOTABLY_DEARER = 1.04  # than the last policy tried, since each try runs the reranker

# For the training segments at these places, cut down to some engines: the engine that held-out rerankers choose.
Pick = Callable[[Ints, Sequence[Segment]], Sequence[str | None]]


class _Sample(NamedTuple):
    places: Ints
    start: PolicyState  # before any call
    differences: Floats  # [segment, engine, engine]

    def after(self, policy: Policy, answered: Bools) -> PolicyState:
        differences = np.einsum("se,sef,sf->s", answered, self.differences, answered)
        disagreement = disagreement_of(policy, self.start.sizes, answered, differences)
        return self.start._replace(answered=answered, open=self.start.open & ~answered, disagreement=disagreement)


def fit_policy(
    segments: Sequence[Segment],
    ranking: tuple[str, ...],
    expected: Floats,
    gains: Floats,
    scores: Floats,
    prices: Mapping[str, float] | None = None,
    pick: Pick | None = None,
    *,
    compares: bool = True,
) -> Policy | None:
    """The router's `expected` gains, the real ones and the reranker's `scores` are [segment, engine], as in `ranking`.

    The last two are NaN where missing. `pick` is needed with `prices`. Returns None with too little to learn from.
    """
    engines = ranking[:POOL]
    gains, scores = gains[:, :POOL], scores[:, :POOL]
    check_prices(prices, engines)
    usable = np.flatnonzero(np.isfinite(gains).any(1))
    if len(usable) < FEWEST_TO_ROUTE or len(engines) < 2:
        return None
    count = min(len(usable), _PRICED_SAMPLE if prices else _SAMPLE)
    places = usable[np.arange(count) * len(usable) // count]
    sample = _sample(segments, places, engines, expected[:, :POOL], np.isfinite(gains))
    policy = _learn(sample, engines, _in_gain_units(scores[places], gains[places]))
    policy = replace(policy, compares=compares)
    thresholds, masks = zip(*_sweep(policy, sample, 2.0), strict=True)
    policy = replace(policy, calls=_calibration(thresholds, [mask.sum(1).mean() for mask in masks]))
    if prices and pick:
        listed = np.array([prices[engine] for engine in engines], np.float64)
        policy = replace(
            policy, pricing=_pricing(policy, sample, segments, listed, impute_missing(gains[places]), pick)
        )
    return policy


def check_prices(prices: Mapping[str, float] | None, engines: Sequence[str]) -> None:
    if prices and (missing := [engine for engine in engines if engine not in prices]):
        raise InputError(f"No price for {', '.join(missing)}; add --price {missing[0]}=AMOUNT, with 0 for a free one")
    for engine, price in (prices or {}).items():
        if not 0 <= price < np.inf:
            raise InputError(f"The price of {engine} is {price}; give a number from 0 up")


def _sample(
    segments: Sequence[Segment], places: Ints, engines: Sequence[str], expected: Floats, known: Bools
) -> _Sample:
    # Every segment gets every engine, in order, so that a candidate's place is its engine.
    full = [Segment("", tuple(segments[at].text_of(name) or "" for name in engines), tuple(engines)) for at in places]
    present, sizes = known[places], source_lengths([segments[at].source for at in places])
    differences = by_engine(full, engines, differences_of(full)) * present[:, :, None] * present[:, None]
    nothing = np.zeros_like(present)
    start = PolicyState(
        sizes, expected[places], np.ones(present.shape), nothing, present, np.ones(len(sizes)), nothing[:, 0]
    )
    return _Sample(places, start, differences)


def _in_gain_units(scores: Floats, gains: Floats) -> Floats:
    """The reranker's scores, scaled to predict gains. They are far steadier to learn from than the gains themselves."""
    scores = np.where(np.isfinite(gains), np.nan_to_num(scores, nan=0, posinf=0, neginf=0), np.nan)
    x, y = (np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True)) for values in (scores, gains))
    scaled: Floats = np.where(np.isfinite(gains), x * max((x * y).sum(), 0) / max((x * x).sum(), 1e-12), -np.inf)
    return scaled


def _learn(sample: _Sample, engines: Sequence[str], values: Floats) -> Policy:
    present, sizes = sample.start.open, sample.start.sizes
    distances = sample.differences.sum(0) / np.maximum((present.T * sizes) @ present, 1)
    picked = values == values.max(1, keepdims=True)
    shares = (picked / picked.sum(1, keepdims=True)).mean(0)
    policy = replace(untrained_policy(engines), distances=distances, shares=shares)
    return replace(policy, trees=_fit_added_gain(policy, sample, values))


def _fit_added_gain(policy: Policy, sample: _Sample, values: Floats) -> Trees | None:
    """Regress by how much an engine's candidate beats the best of a random subset."""
    random, start = np.random.default_rng(0), sample.start
    rates = start.expected / start.sizes[:, None]
    features, targets, weights = [], [], []
    for count in _SUBSET_SIZES:
        # Mostly the promising engines, but any at times, since prices and failures can call for any.
        noise = random.normal(size=rates.shape) * rates.std(1, keepdims=True) * random.exponential(size=(len(rates), 1))
        ranks = np.argsort(np.argsort(np.where(start.open, noise - rates, np.inf), axis=1), axis=1)
        state = sample.after(policy, start.open & (ranks < count))
        added = np.maximum(values - np.where(state.answered, values, -np.inf).max(1, keepdims=True), 0)
        columns, scope = policy_features(policy, state, state.answered)
        cells = state.open & (scope > 0)
        features.append(columns[:, cells].T)
        targets.append(added[cells] / scope[cells])
        weights.append(scope[cells])
    x, y, weight = map(np.concatenate, (features, targets, weights))
    if not y.any():  # no further answer was ever better
        return None
    mean, weight = np.average(y, weights=weight), weight / weight.mean()  # regularisation must not depend on units
    trees = fit_trees(x, y / mean, weight, objective="poisson", trees=50, leaves=8, rate=0.3, smallest_leaf=100)
    return replace(trees, values=trees.values + np.float32(np.log(mean) / len(trees.values)))


def _simulate(policy: Policy, sample: _Sample, threshold: float) -> Bools:
    """[segment, engine]: what the policy asks, with no cap."""
    answered = first_calls(sample.start, threshold)
    answered |= further_calls(policy, sample.start, threshold, answered) > 0
    going = np.ones(len(answered), np.bool_)
    while going.any():
        state = sample.after(policy, answered).take(going)
        calls = further_calls(policy, state, threshold, np.zeros_like(state.open)) > 0
        answered[going] |= calls
        going[going] = calls.any(1)
    return answered


def _sweep(policy: Policy, sample: _Sample, step: float) -> Iterator[tuple[float, Bools]]:
    """Falling thresholds and what each asks, from the least possible to most of what there is."""
    start, costs = sample.start, sample.start.costs * sample.start.open
    least = costs[first_calls(start, 1e12)].sum()
    threshold = float(np.abs(start.expected).mean() / max(costs.mean(), 1e-9)) + 1e-9
    for _ in range(20):
        if costs[_simulate(policy, sample, threshold) & (costs > 0)].sum() <= least * 1.001:
            break
        threshold *= 4
    for _ in range(int(20 / np.log2(step))):
        asked = _simulate(policy, sample, threshold)
        yield threshold, asked
        if costs[asked].sum() > least + 0.6 * (costs.sum() - least):
            break
        threshold /= step


def _calibration(thresholds: Sequence[float], costs: Sequence[float]) -> Calibration:
    return Calibration(np.array(thresholds), np.maximum.accumulate(costs))


def _pricing(
    policy: Policy, sample: _Sample, segments: Sequence[Segment], prices: Floats, gains: Floats, pick: Pick
) -> Pricing:
    own, names = [segments[at] for at in sample.places], np.array(policy.engines, object)
    sources = [segment.source for segment in own]
    money, characters = money_costs(sources, prices), max(sum(map(len, sources)), 1)
    sample = sample._replace(start=sample.start._replace(costs=money))
    thresholds, costs, tried = [], [], -1.0
    matches: dict[str, MatchPoint] = {}
    for threshold, asked in _sweep(policy, sample, 2**0.25):
        cost = float(money[asked].sum() / characters)
        thresholds.append(threshold)
        costs.append(cost)
        rivals = [at for at, name in enumerate(policy.engines) if name not in matches and cost < prices[at]]
        if not rivals or cost <= _NOTABLY_DEARER * tried:
            continue
        picks = pick(sample.places, [one.only(set(names[row])) for one, row in zip(own, asked, strict=True)])
        ours = gains[np.arange(len(own)), [policy.engines.index(name or names[0]) for name in picks]]
        tried = cost
        for rival in rivals:
            gain, error = paired_difference(ours, gains[:, rival])
            if gain >= _MATCH_MARGIN * error:
                matches[policy.engines[rival]] = MatchPoint(threshold, cost)
    return Pricing(prices, _calibration(thresholds, costs), matches)
