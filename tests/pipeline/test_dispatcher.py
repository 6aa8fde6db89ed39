"""The dispatcher serves any paid call. This service scores pairs of texts, and knows nothing of translating."""

import asyncio
from contextlib import closing, suppress

import pytest

from hexapla.engines.service import EngineError, Recovery, Reply, Service
from hexapla.pipeline.calls import CapError, call_once
from hexapla.pipeline.dispatcher import Dispatcher, Request
from hexapla.store.cache import Cache
from hexapla.store.spending import Spending

PAIRS = [("One", "Eins"), ("Two", "Zwei"), ("One", "Eins"), ("Three", "Drei"), ("Four", "")]


class LengthRatio(Service, kw_only=True):
    async def answer_batch(self, inputs, job):
        self.calls.append(list(inputs))
        if self.faults:
            raise self.faults.pop()
        return Reply([f"{len(source) / len(text):.2f}" for source, text in inputs])

    def probe_for(self, job):
        return ("a", "b"), job

    def cost(self, text, job):
        return 1


def run(pairs, cache=None, spending=None, faults=(), **settings):
    service = LengthRatio(concurrency=1, **settings)
    service.calls, service.faults = [], list(faults)
    dispatcher = Dispatcher("ratio", service, cache, spending or Spending(), [])

    async def submit():
        pending = dispatcher.submit([Request(pair, "characters", dispatcher.key(*pair)) for pair in pairs])
        await asyncio.gather(*(one.future() for one in pending if not one.done))
        return [one.text or one.error for one in pending]

    return asyncio.run(submit()), service.calls


def test_repeats_share_a_call_and_answers_are_cached(tmp_path):
    with closing(Cache(tmp_path)) as cache:
        assert run(PAIRS[:4], cache, batch=2) == (["0.75", "0.75", "0.75", "1.25"], [PAIRS[:2], [PAIRS[3]]])
        assert run(PAIRS[:4], cache, batch=2) == (["0.75", "0.75", "0.75", "1.25"], [])


def test_a_call_is_tried_again_and_a_bad_input_fails_alone(monkeypatch):
    monkeypatch.setattr("hexapla.pipeline.calls.FIRST_PAUSE", 0.001)
    answers, _ = run(PAIRS, faults=[EngineError("busy", Recovery.RETRY)])
    assert answers == ["0.75", "0.75", "0.75", "1.25", "it raised ZeroDivisionError"]


def test_an_empty_input_is_answered_like_any_other():
    class Constant(LengthRatio):
        async def answer_batch(self, inputs, job):
            return Reply(["1"])

    async def submit():
        [pending] = Dispatcher("one", Constant(), None, Spending(), []).submit([Request("", "job", b"key")])
        await pending.future()
        return pending.text, pending.cost

    assert asyncio.run(submit()) == ("1", 1)


def test_the_cap_holds():
    spending = Spending(2)
    answers, _ = run(PAIRS[:4], spending=spending, batch=1)
    assert (answers[-2:], spending.spent) == (["0.75", "the spending cap is reached"], 2)


def test_the_call_that_looks_for_an_outage_is_under_the_cap_too():
    spending = Spending(1)
    _, calls = run(PAIRS[:1], spending=spending, faults=[EngineError("garbled", billed=True)])
    assert (calls, spending.spent) == ([PAIRS[:1]], 1)


def test_what_nobody_waits_for_any_more_is_not_paid_for():
    service, spending = LengthRatio(), Spending()
    service.calls, service.faults = [], []
    dispatcher = Dispatcher("ratio", service, None, spending, [])

    async def abandon_the_first():
        first, second = dispatcher.submit([Request(pair, "characters", dispatcher.key(*pair)) for pair in PAIRS[:2]])
        first.waiters -= 1
        await second.future()

    asyncio.run(abandon_the_first())
    assert (service.calls, spending.spent) == ([[PAIRS[1]]], 1)


class Metered(Service, kw_only=True):
    """An input is the outcome of its call, or None to hang. It is expected to cost 2, and may cost 5."""

    async def answer_batch(self, inputs, job):
        if isinstance(inputs[0], Exception):
            raise inputs[0]
        return inputs[0] or await asyncio.Future()

    def size(self, text):
        return 1

    def cost(self, text, job):
        return 2

    def most_cost(self, text, job):
        return 5


@pytest.mark.parametrize(
    ("outcome", "spent"),
    [
        pytest.param(Reply(["Eins"]), 2, id="as estimated"),
        pytest.param(Reply(["Eins"], 3), 3, id="as the service says"),
        pytest.param(EngineError("refused"), 0, id="refused"),
        pytest.param(EngineError("garbled", billed=True), 5, id="billed though it failed"),
        pytest.param(ValueError(), 5, id="a fault in a plug-in"),
        pytest.param(Reply([]), 5, id="too few answers"),
        pytest.param(None, 5, id="timed out"),
    ],
)
def test_a_call_counts_for_what_it_may_have_been_billed(outcome, spent):
    spending = Spending(5)
    with suppress(EngineError):
        asyncio.run(call_once(Metered(timeout=0.01), [outcome], "job", spending))
    assert (spending.spent, spending.held) == (spent, 0)


def test_a_call_is_not_made_if_its_highest_cost_would_pass_the_cap():
    with pytest.raises(CapError):
        asyncio.run(call_once(Metered(), [Reply(["Eins"])], "job", Spending(4)))
