"""Whom to ask next: any engine whose expected gain for each unit of cost is above a threshold.

What one more answer adds depends on how good its engine is for this source, how unlike the engines already asked it
tends to be, and how far those disagree here. The same function runs in calibration, on files and on live engines.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Floats32, bounds_of, owners_of
from hexapla.core.parallel import chunks
from hexapla.core.segment import Segment
from hexapla.learners.trees import Trees
from hexapla.text.ngrams import ngram_table, overlaps_of
from hexapla.text.tokens import WORDS

_PARALLEL_MARGIN = 2.0  # times the threshold: so valuable an engine is asked without waiting for the answers before it
_ORDERS = 2
_FREE = 1e-12


class Calibration(Struct, frozen=True):
    """The mean cost that each threshold led to on held-out segments. Thresholds fall and costs rise."""

    thresholds: Floats
    costs: Floats

    def threshold_for(self, cost: float) -> float:
        if not len(self.costs) or cost > self.costs[-1]:
            return 0.0
        return float(np.exp(np.interp(cost, self.costs, np.log(self.thresholds))))


class MatchPoint(Struct, frozen=True):
    """The cheapest policy that was as good as an engine on held-out segments."""

    threshold: float
    cost: float


class Pricing(Struct, frozen=True):
    prices: Floats  # for a million source characters, as is every sum of money here
    calibration: Calibration
    matches: dict[str, MatchPoint]  # only for the engines that can be matched for less


class Policy(Struct, frozen=True):
    engines: tuple[str, ...]  # the router's first engines
    distances: Floats  # [engine, engine]: the n-grams in which two usually differ, for each source character
    shares: Floats  # how often each engine is picked when all are asked
    trees: Trees | None  # the logarithm of one more answer's gain; None before training
    calls: Calibration
    pricing: Pricing | None = None
    compares: bool = True  # if the reranker only follows the router, just a failed guard is worth another call

    def __post_init__(self) -> None:
        count = len(self.engines)
        priced = len(self.pricing.prices) if self.pricing else count
        if (self.distances.shape, len(self.shares), priced) != ((count, count), count, count):
            raise ValueError("the budget's arrays do not fit its engines")


class PolicyState(NamedTuple):
    """What is known of some segments so far. Matrices are [segment, engine]."""

    sizes: Floats
    expected: Floats  # the router's expected gains
    costs: Floats
    answered: Bools
    open: Bools  # may still be asked
    disagreement: Floats  # among the answers, as a multiple of what is usual for those engines
    needs_retry: Bools  # every answer fails a guard, and they are still few

    def take(self, rows: Bools) -> "PolicyState":
        return PolicyState(*(field[rows] for field in self))  # type: ignore[arg-type]


def untrained_policy(engines: Sequence[str], compares: bool = True) -> Policy:
    """Engines in order, longer segments first, and no more once the answers agree."""
    count, uncalibrated = len(engines), Calibration(np.zeros(0), np.zeros(0))
    return Policy(tuple(engines), 1 - np.eye(count), np.zeros(count), None, uncalibrated, compares=compares)


def money_costs(sources: Sequence[str], prices: Floats) -> Floats:
    """[source, engine], in millionths of the prices' currency."""
    return np.fromiter(map(len, sources), np.float64, len(sources))[:, None] * prices


def first_calls(state: PolicyState, threshold: float) -> Bools:
    """For each segment the open engine with the best gain less cost, if any is open."""
    extra = state.costs - np.where(state.open, state.costs, state.costs.max(initial=0)).min(1, keepdims=True)
    net = np.where(state.open, state.expected - threshold * extra, -np.inf)
    calls: Bools = state.open & (np.arange(net.shape[1]) == net.argmax(1)[:, None])
    return calls


def further_calls(policy: Policy, state: PolicyState, threshold: float, planned: Bools) -> Floats:
    """[segment, engine]: the gain for each unit of cost of the calls worth making now, and 0 for the others.

    `planned` are the calls already decided in this round.
    """
    values = np.zeros(planned.shape)
    asked, remaining = state.answered | planned, state.open & ~planned
    pending = np.asarray(planned.any(1))  # a call is planned whose answer is not yet known
    active, in_parallel = asked.any(1) & (state.needs_retry | policy.compares), threshold > 0 and policy.compares
    while (active := active & remaining.any(1) & (~pending | in_parallel)).any():
        part, rows = state.take(active), np.flatnonzero(active)
        rates = np.where(remaining[rows], _added_gains(policy, part, asked[rows]) / (part.costs + _FREE), -1)
        best = rates.argmax(1)
        rate = np.where(part.needs_retry & ~pending[rows], np.inf, rates.max(1))
        active[rows] = worthwhile = rate > threshold * np.where(pending[rows], _PARALLEL_MARGIN, 1)
        cells = rows[worthwhile], best[worthwhile]
        values[cells], asked[cells], remaining[cells], pending[rows] = rate[worthwhile], True, False, True
    return values


def policy_features(policy: Policy, state: PolicyState, asked: Bools) -> tuple[Floats32, Floats]:
    """For adding an engine to those asked, of which there is at least one: [feature, segment, engine], and the scope.

    The trees' estimate is a multiple of the scope, so a copy of an engine that was asked can add nothing.
    """
    counts, rates = asked.sum(1, keepdims=True), state.expected / state.sizes[:, None]
    rows, engines = np.nonzero(asked)
    starts = np.searchsorted(rows, np.arange(len(asked)))
    nearest = np.minimum.reduceat(policy.distances[engines], starts)
    columns = (
        counts,
        state.sizes[:, None],
        state.disagreement[:, None],
        rates - np.where(asked, rates, -np.inf).max(1, keepdims=True),
        rates - rates.max(1, keepdims=True),
        nearest,
        np.add.reduceat(policy.distances[engines], starts) / counts,
        policy.shares,
        (asked * policy.shares).sum(1, keepdims=True),
    )
    features = np.array([np.broadcast_to(column, asked.shape) for column in columns], np.float32)
    return features, state.sizes[:, None] * np.sqrt(nearest)


def _added_gains(policy: Policy, state: PolicyState, asked: Bools) -> Floats:
    if policy.trees is None:
        need = state.sizes * (state.disagreement > 0) / asked.sum(1)
        return np.outer(need, 1 - np.arange(asked.shape[1]) * 1e-6)  # the order of the engines settles ties
    features, scope = policy_features(policy, state, asked)
    logarithms = policy.trees.predict(features.reshape(len(features), -1).T).reshape(asked.shape)
    gains: Floats = np.exp(logarithms) * scope
    return gains


def disagreement_of(policy: Policy, sizes: Floats, answered: Bools, differences: Floats) -> Floats:
    """From each segment's differences, summed over all ordered pairs of its answers. 1 where there is no pair."""
    usual = np.einsum("se,ef,sf->s", answered, policy.distances, answered) * sizes
    return np.asarray(np.divide(differences, usual, out=np.ones(len(sizes)), where=usual > 0))


def differences_of(segments: Sequence[Segment]) -> Floats:
    """[candidate, place]: in how many word n-grams each candidate differs from each candidate of its segment."""
    widest = max((len(segment.texts) for segment in segments), default=0)
    parts = [np.zeros((0, widest))]
    for part in chunks(segments, Segment.size):
        bounds = bounds_of(len(segment.texts) for segment in part)
        table = ngram_table(WORDS([text for segment in part for text in segment.texts]), bounds, _ORDERS)
        totals = table.totals()
        first, second, shared, _ = overlaps_of(table, bounds, np.ones(totals.shape))
        sizes, differences = totals.sum(1), np.zeros((bounds[-1], widest))
        differences[first, second - bounds[owners_of(bounds)[first]]] = sizes[first] + sizes[second] - 2 * shared
        parts.append(differences)
    return np.concatenate(parts)
