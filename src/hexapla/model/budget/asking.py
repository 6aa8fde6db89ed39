"""Keeping to a budget of calls or money: a threshold from training, and a running cap."""

import threading
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from hexapla.base.arrays import Bools, Floats, bounds_of, owners_of
from hexapla.base.errors import InputError
from hexapla.base.parallel import chunks
from hexapla.base.progress import log
from hexapla.corpus.segment import Segment
from hexapla.features.source.size import sizes_of
from hexapla.guards.checks import Check, Guard
from hexapla.methods.routing.router import fixed_preferences
from hexapla.model.budget.policy import (
    Pricing,
    State,
    differences_of,
    disagreement_of,
    first_asks,
    further_asks,
    money_costs,
    untrained_policy,
)
from hexapla.model.model import Model

_CHEAPEST = 1e12  # a threshold at which only cost counts
_WINDOW_CHARACTERS = 300_000  # of sources, among which the worthiest calls are chosen


class Budget:
    """Says which engines to ask. Give one of `calls`, `spend` and `match`; `engines` are those that can be asked.

    `calls` is the most for each segment on average, and `spend` the most money for a million source characters.
    `match` names an engine whose quality is to be had for less. Each new segment adds to `allowed` and each call to
    `spent`, which never passes it, unless a failure leaves only dearer engines to answer at all.
    """

    def __init__(
        self,
        model: Model,
        calls: float | None = None,
        *,
        spend: float | None = None,
        match: str | None = None,
        engines: Collection[str] | None = None,
    ) -> None:
        if [calls, spend, match].count(None) != 2:
            raise InputError("Give just one of a budget of calls, a sum to spend and an engine to match")
        at_hand = model.engines if engines is None else engines
        self._engines = list(dict.fromkeys([*(name for name in model.engines if name in at_hand), *sorted(at_hand)]))
        if not self._engines:
            raise InputError("A budget chooses among named engines, and there are none; name them or drop the budget")
        self._router, self._policy = model.router, untrained_policy(self._engines, model.compares)
        if model.policy and not set(model.policy.engines).isdisjoint(self._engines):
            self._policy = model.policy
        self._check_with = model.check
        self._open = np.isin(self._policy.engines, self._engines)
        self._prices: Floats | None = None
        self._all_at_once = calls is not None and calls >= len(self._engines)
        if calls is None:
            self._rate, self._threshold = self._settle_money(spend, match)
        elif calls >= 1:
            self._rate, self._threshold = min(calls, len(self._engines)), self._policy.calls.threshold_for(calls)
        else:
            raise InputError(f"A budget of {calls:g} calls cannot translate every segment; give 1 or more")
        self._earned = self.spent = 0.0
        self._lock = threading.Lock()

    @property
    def allowed(self) -> float:
        """Like `spent`, in calls or in millionths of the prices' currency."""
        return self._earned * self._rate

    def wanted(self, segments: Sequence[Segment], guards: Sequence[Guard] = ()) -> list[tuple[str, ...]]:
        """For each segment, the engines to ask next. Call again with their answers or failures until none is wanted.

        A segment with neither counts as new. One with failures alone always gets another engine, in their place.
        """
        if self._all_at_once or not segments:
            return self._everything(segments)
        state = self._state(segments, self._check_with(guards))
        unanswered = np.array([not segment.texts for segment in segments])
        opening = state._replace(open=state.open & unanswered[:, None])
        best, cheapest = first_asks(opening, self._threshold), first_asks(opening, _CHEAPEST)
        worths = further_asks(self._policy, state, self._threshold, best)
        with self._lock:
            self._enter(segments, state.costs)
            first = self._afford_first(opening, best, cheapest)
            worths[(first != best).any(1)] = 0
            asks = first | self._afford(state.costs, worths)
        names = np.array(self._policy.engines, object)
        return [tuple(names[row]) or self._last_resort(segment) for segment, row in zip(segments, asks, strict=True)]

    def _settle_money(self, spend: float | None, match: str | None) -> tuple[float, float]:
        """The cap for each character, and the threshold."""
        pricing = self._policy.pricing
        if pricing is None:
            raise InputError(
                "This needs a model that has learned these engines' prices; "
                "train one on 100 segments or more, with --price ENGINE=AMOUNT for each engine"
            )
        self._prices = pricing.prices
        if spend is None:
            return self._settle_match(pricing, str(match))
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
        reason = f"The match was measured with {absent} at hand" if found else f"Nothing cheaper matched {engine}"
        if engine not in self._engines:
            raise InputError(f"{reason}, and {engine} itself is absent; train on the engines that are here")
        log.warning("%s, so only %s is asked.", reason, engine)
        self._open = np.array(names) == engine
        return price, 0.0

    def _everything(self, segments: Sequence[Segment]) -> list[tuple[str, ...]]:
        asks = [self._untried(segment) for segment in segments]
        with self._lock:
            self._earned += sum(map(_is_new, segments))
            self.spent += sum(map(len, asks))
        return asks

    def _untried(self, segment: Segment) -> tuple[str, ...]:
        return tuple(name for name in self._engines if name not in segment.engines and name not in segment.failed)

    def _last_resort(self, segment: Segment) -> tuple[str, ...]:
        """An engine outside the policy, where none of its own has answered."""
        return () if segment.texts else self._untried(segment)[:1]

    def _state(self, segments: Sequence[Segment], check: Check) -> State:
        policy, sources = self._policy, [segment.source for segment in segments]
        answered = np.array([[name in segment.engines for name in policy.engines] for segment in segments])
        failed = np.array([[name in segment.failed for name in policy.engines] for segment in segments])
        sizes, expected = sizes_of(sources), fixed_preferences(*answered.shape)
        if self._router and self._router.engines[: len(policy.engines)] == policy.engines:
            expected = self._router.expected_gains(sources)[:, : len(policy.engines)]
        costs = np.ones(answered.shape) if self._prices is None else money_costs(sources, self._prices)
        disagreement = np.ones(len(segments))
        if answered.sum(1).max() > 1:
            owners = owners_of(bounds_of(len(segment.texts) for segment in segments))
            differences = np.bincount(owners, differences_of(segments).sum(1), len(segments)).astype(np.float64)
            disagreement = disagreement_of(policy, sizes, answered, differences)
        troubled = np.array([_is_troubled(segment, check) for segment in segments])
        return State(sizes, expected, costs, answered, self._open & ~answered & ~failed, disagreement, troubled)

    def _enter(self, segments: Sequence[Segment], costs: Floats) -> None:
        """Credit the new segments, and take back the charge for a first call that failed."""
        for segment, row in zip(segments, costs, strict=True):
            if _is_new(segment):
                self._earned += 1 if self._prices is None else len(segment.source)
            elif not segment.texts and segment.failed[-1] in self._policy.engines:
                self.spent -= row[self._policy.engines.index(segment.failed[-1])]

    def _afford_first(self, state: State, best: Bools, cheapest: Bools) -> Bools:
        """Every segment gets one call: to its best engine as far as the money goes, else to the cheapest."""
        self.spent += state.costs[cheapest].sum()
        extra, benefit = (((best * 1.0 - cheapest) * values).sum(1) for values in (state.costs, state.expected))
        upgraded = self._afford(extra, np.divide(benefit, extra, out=np.zeros(len(extra)), where=extra > 0))
        return np.where(upgraded[:, None], best, cheapest)

    def _afford(self, costs: Floats, worths: Floats) -> Bools:
        """Of the calls that have a worth, the worthiest that the cap allows."""
        order = np.argsort(-worths, axis=None, kind="stable")[: np.count_nonzero(worths > 0)]
        bills = costs.ravel()[order]
        granted = np.zeros(worths.shape, np.bool_)
        granted.flat[order] = (self.spent + np.cumsum(bills) <= self.allowed) | (bills == 0)
        self.spent += float(costs[granted].sum())
        return granted


def ask_within(budget: Budget, segments: Iterable[Segment]) -> Iterator[Segment]:
    """Treat stored outputs as engines: each segment, cut down to those that the budget asked."""
    # Cut by the sources alone: even the length of an output that was not asked for must not steer the cap.
    for stored in chunks(segments, lambda segment: len(segment.source) + 50, _WINDOW_CHARACTERS):
        known = [Segment(segment.source) for segment in stored]
        waiting = list(range(len(stored)))
        while waiting:
            asks = budget.wanted([known[at] for at in waiting])
            for at, engines in zip(waiting, asks, strict=True):
                absent = tuple(engine for engine in engines if engine not in stored[at].engines)
                answered = stored[at].only({*known[at].engines, *engines})  # type: ignore[arg-type]
                known[at] = answered._replace(failed=known[at].failed + absent)
            waiting = [at for at, engines in zip(waiting, asks, strict=True) if engines]
        yield from known


def _is_new(segment: Segment) -> bool:
    return not segment.texts and not segment.failed


def _is_troubled(segment: Segment, check: Check) -> bool:
    return bool(segment.texts) and all(check(segment, text) for text in segment.texts)
