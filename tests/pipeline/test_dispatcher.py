"""The dispatcher serves any paid call. This service scores pairs of texts, and knows nothing of translating."""

import asyncio
from contextlib import closing

from hexapla.engines.service import EngineError, Recovery, Reply, Service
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


def test_the_cap_holds():
    spending = Spending(2)
    answers, _ = run(PAIRS[:4], spending=spending, batch=1)
    assert (answers[-2:], spending.spent) == (["0.75", "the spending cap is reached"], 2)
