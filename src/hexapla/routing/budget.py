"""Budgets: asking only so many engines, or spending only so much.

The policy's threshold from training aims at the budget, and a running cap makes sure that it holds.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.arguments import checked_fields
from hexapla.core.arrays import Bools, Floats, bounds_of, owners_of
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.parallel import chunks
from hexapla.core.segment import Segment, source_lengths
from hexapla.guards.checks import Check, flags_of
from hexapla.routing.policy import (
    Policy,
    PolicyState,
    Pricing,
    differences_of,
    disagreement_of,
    first_calls,
    further_calls,
    money_costs,
)
from hexapla.routing.router import Router, fixed_preferences


@checked_fields
class Budget(NamedTuple):
    """Exactly one of these."""

    calls: float | None = None  # for each segment, on average
    spend: float | None = None  # money for a million source characters
    match: str | None = None  # an engine whose quality is to be had for less

    @classmethod
    def of(
        cls, budget: "Budget | float | None", spend: float | None = None, match: str | None = None
    ) -> "Budget | None":
        """From the options of these names, as commands, the configuration and the Python API have them."""
        parts = (*budget, spend, match) if isinstance(budget, Budget) else (budget, spend, match)
        if (given := len(parts) - parts.count(None)) > 1:
            raise InputError("Give just one of a budget of calls, a sum to spend and an engine to match")
        return None if not given else budget if isinstance(budget, Budget) else cls(budget, spend, match)


_MOST_RETRIES = 3  # answers that all fail a guard; by then the cause is more likely the source
_CHEAPEST = 1e12  # a threshold at which only cost counts
_WINDOW_CHARACTERS = 300_000  # of sources, among which the most valuable calls are chosen


class Allocator:
    """Says which engines to ask next within a budget. `engines` are those that can be asked, best first.

    Each new segment adds to `allowed` and each call to `spent`, which never passes it, unless a failure leaves only
    dearer engines to answer at all.
    """

    def __init__(self, budget: Budget, engines: list[str], router: Router | None, policy: Policy) -> None:
        if not engines:
            raise InputError("A budget chooses among named engines, and there are none; name them or drop the budget")
        self._engines, self._router, self._policy = engines, router, policy
        self._open = np.isin(policy.engines, engines)
        self._prices: Floats | None = None
        self._all_at_once = budget.calls is not None and budget.calls >= len(engines)
        if budget.calls is None:
            self._rate, self._threshold = self._settle_money(budget)
        elif budget.calls >= 1:
            self._rate, self._threshold = min(budget.calls, len(engines)), policy.calls.threshold_for(budget.calls)
        else:
            raise InputError(f"A budget of {budget.calls:g} calls cannot translate every segment; give 1 or more")
        self._earned = self.spent = 0.0
        self._lock = threading.Lock()

    @property
    def allowed(self) -> float:
        """Like `spent`, in calls or in millionths of the prices' currency."""
        return self._earned * self._rate

    def next_engines(self, segments: Sequence[Segment], check: Check = flags_of) -> list[tuple[str, ...]]:
        """For each segment, the engines to ask next. Call again with their answers or failures until none is wanted.

        A segment with neither counts as new. One with failures alone always gets another engine, in their place.
        """
        if self._all_at_once or not segments:
            return self._everything(segments)
        state = self._state(segments, check)
        unanswered = np.array([not segment.texts for segment in segments])
        opening = state._replace(open=state.open & unanswered[:, None])
        best, cheapest = first_calls(opening, self._threshold), first_calls(opening, _CHEAPEST)
        values = further_calls(self._policy, state, self._threshold, best)
        with self._lock:
            self._enter(segments, state.costs)
            first = self._afford_first(opening, best, cheapest)
            values[(first != best).any(1)] = 0
            calls = first | self._afford(state.costs, values)
        names = np.array(self._policy.engines, object)
        return [tuple(names[row]) or self._last_resort(segment) for segment, row in zip(segments, calls, strict=True)]

    def _settle_money(self, budget: Budget) -> tuple[float, float]:
        """The cap for each character, and the threshold."""
        pricing, spend = self._policy.pricing, budget.spend
        if pricing is None:
            raise InputError(
                "This needs a model that has learned these engines' prices; "
                "train one on 100 segments or more, with --price ENGINE=AMOUNT for each engine"
            )
        self._prices = pricing.prices
        if spend is None:
            return self._settle_match(pricing, str(budget.match))
        if not (least := pricing.prices[self._open].min()) <= spend < np.inf:
            raise InputError(f"The cheapest engine costs {least:g} for a million characters; spend at least that")
        return spend, pricing.calibration.threshold_for(spend)

    def _settle_match(self, pricing: Pricing, engine: str) -> tuple[float, float]:
        names = self._policy.engines
        if engine not in names:
            raise InputError(f"The model has no engine '{engine}' to match; name one of {', '.join(names)}")
        price, found = float(pricing.prices[names.index(engine)]), pricing.matches.get(engine)
        absent = ", ".join(name for name in names if name not in self._engines)
        if found and not absent:
            log.info("Cross-validation matched %s at %.3g in place of its price of %g.", engine, found.cost, price)
            return price, found.threshold
        reason = f"The match was measured with {absent} available" if found else f"Nothing cheaper matched {engine}"
        if engine not in self._engines:
            raise InputError(f"{reason}, and {engine} itself is absent; train on the engines that are here")
        log.warning("%s, so only %s is asked.", reason, engine)
        self._open = np.array(names) == engine
        return price, 0.0

    def _everything(self, segments: Sequence[Segment]) -> list[tuple[str, ...]]:
        calls = [self._untried(segment) for segment in segments]
        with self._lock:
            self._earned += sum(map(_is_new, segments))
            self.spent += sum(map(len, calls))
        return calls

    def _untried(self, segment: Segment) -> tuple[str, ...]:
        return tuple(name for name in self._engines if name not in segment.engines and name not in segment.failed)

    def _last_resort(self, segment: Segment) -> tuple[str, ...]:
        """An engine outside the policy, where none of its own has answered."""
        return () if segment.texts else self._untried(segment)[:1]

    def _state(self, segments: Sequence[Segment], check: Check) -> PolicyState:
        policy, sources = self._policy, [segment.source for segment in segments]
        answered = np.array([[name in segment.engines for name in policy.engines] for segment in segments])
        failed = np.array([[name in segment.failed for name in policy.engines] for segment in segments])
        sizes, expected = source_lengths(sources), fixed_preferences(*answered.shape)
        if self._router and self._router.engines[: len(policy.engines)] == policy.engines:
            expected = self._router.expected_gains(sources)[:, : len(policy.engines)]
        costs = np.ones(answered.shape) if self._prices is None else money_costs(sources, self._prices)
        disagreement = np.ones(len(segments))
        if answered.sum(1).max() > 1:
            owners = owners_of(bounds_of(len(segment.texts) for segment in segments))
            differences = np.bincount(owners, differences_of(segments).sum(1), len(segments)).astype(np.float64)
            disagreement = disagreement_of(policy, sizes, answered, differences)
        retrying = answered.sum(1) < _MOST_RETRIES
        needs_retry = np.array([few and _all_flagged(one, check) for one, few in zip(segments, retrying, strict=True)])
        return PolicyState(
            sizes, expected, costs, answered, self._open & ~answered & ~failed, disagreement, needs_retry
        )

    def _enter(self, segments: Sequence[Segment], costs: Floats) -> None:
        """Credit the new segments, and take back the charge for a first call that failed."""
        for segment, row in zip(segments, costs, strict=True):
            if _is_new(segment):
                self._earned += 1 if self._prices is None else len(segment.source)
            elif not segment.texts and segment.failed[-1] in self._policy.engines:
                self.spent -= row[self._policy.engines.index(segment.failed[-1])]

    def _afford_first(self, state: PolicyState, best: Bools, cheapest: Bools) -> Bools:
        """Every segment gets one call: to its best engine as far as the money goes, else to the cheapest."""
        self.spent += state.costs[cheapest].sum()
        extra, benefit = (((best * 1.0 - cheapest) * values).sum(1) for values in (state.costs, state.expected))
        upgraded = self._afford(extra, np.divide(benefit, extra, out=np.zeros(len(extra)), where=extra > 0))
        return np.where(upgraded[:, None], best, cheapest)

    def _afford(self, costs: Floats, values: Floats) -> Bools:
        """Of the calls that have a value, the most valuable that the cap allows."""
        order = np.argsort(-values, axis=None, kind="stable")[: np.count_nonzero(values > 0)]
        bills = costs.ravel()[order]
        granted = np.zeros(values.shape, np.bool_)
        granted.flat[order] = (self.spent + np.cumsum(bills) <= self.allowed) | (bills == 0)
        self.spent += float(costs[granted].sum())
        return granted


def select_within(allocator: Allocator, segments: Iterable[Segment], check: Check = flags_of) -> Iterator[Segment]:
    """Treat stored outputs as engines: each segment, cut down to those that the budget asked."""
    # Cut by the sources alone: even the length of an output that was not asked for must not steer the cap.
    for stored in chunks(segments, lambda segment: len(segment.source) + 50, _WINDOW_CHARACTERS):
        known = [Segment(segment.source) for segment in stored]
        waiting = list(range(len(stored)))
        while waiting:
            calls = allocator.next_engines([known[at] for at in waiting], check)
            for at, engines in zip(waiting, calls, strict=True):
                absent = tuple(engine for engine in engines if engine not in stored[at].engines)
                answered = stored[at].only({*known[at].engines, *engines})  # type: ignore[arg-type]
                known[at] = answered._replace(failed=known[at].failed + absent)
            waiting = [at for at, engines in zip(waiting, calls, strict=True) if engines]
        yield from known


def _is_new(segment: Segment) -> bool:
    return not segment.texts and not segment.failed


def _all_flagged(segment: Segment, check: Check) -> bool:
    return bool(segment.texts) and all(check(segment, text) for text in segment.texts)
