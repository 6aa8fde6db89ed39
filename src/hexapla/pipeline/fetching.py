"""The first two stages, with live engines: route, fetch, and route again on what came back."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from hexapla.core.segment import Choice, Segment
from hexapla.pipeline.dispatcher import PendingCall
from hexapla.pipeline.options import Options, spaced_like
from hexapla.text.codes.patterns import Custom
from hexapla.text.codes.protection import Protected

Submitters = Mapping[str, Callable[[Sequence["Fetch"]], list[PendingCall]]]
Route = Callable[[Sequence["Fetch"]], Sequence[Collection[str]]]  # the engines to ask next, for each segment


class Fetch:
    """One segment, and its call to each engine that was asked."""

    def __init__(self, asked: Segment, custom: Custom) -> None:
        self.custom = custom
        self.sent = Protected(asked.source, asked.markup, custom, asked.accelerator)
        self.asked = asked._replace(kept=(*asked.kept, *self.sent.kept)) if self.sent.kept else asked
        self.calls: dict[str, PendingCall] = {}
        self.known = None if asked.source.strip() else Choice(asked.source)  # an answer that takes no call

    def answered(self, options: Options) -> bool:
        """With a text that passes the guards. Under a budget any text does: the budget says what a flag is worth."""
        if options.budget:
            return any(call.text for call in self.calls.values())
        segment = self.segment()
        return any(not options.check(segment, text) for text in segment.texts)

    def pending(self) -> list[PendingCall]:
        return [call for call in self.calls.values() if not call.done]

    def errors(self, failed: Sequence[str]) -> dict[str, str]:
        """For the engines that had not answered when the segment was made, though they may have since."""
        return {name: self.calls[name].error or "no answer by the deadline" for name in failed}

    def segment(self) -> Segment:
        """Engines never see the codes of a source or the white space around it; every candidate gets them back."""
        source = self.asked.source
        texts = {name: self.sent.restore(call.text) for name, call in sorted(self.calls.items()) if call.text}
        if source != source.strip():
            texts = {name: spaced_like(source, text) for name, text in texts.items()}
        failed = tuple(name for name in self.calls if name not in texts)
        return self.asked._replace(texts=tuple(texts.values()), engines=tuple(texts), failed=failed)

    def claim_cost(self) -> float:
        return sum(call.claim_cost() for call in self.calls.values())


async def fetch_all(fetches: list[Fetch], submitters: Submitters, route: Route, options: Options) -> list[Fetch]:
    """Ask the engines that `route` names, round by round, until the deadline.

    A segment left with no good candidate tries the rest in order, early enough for them to answer in time.
    """
    active = with_text = [fetch for fetch in fetches if not fetch.known]
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(options.deadline) as deadline:
                while active := _submit_round(active, route, submitters):
                    if not await _all_answers(active, _half_left(deadline)):
                        await _fall_back(active, submitters, options, deadline)
                        if not options.first_only:
                            await _all_answers(active, None)
                await _fall_back(with_text, submitters, options, deadline)
        return fetches
    finally:
        for fetch in fetches:
            for call in fetch.calls.values():
                call.waiters -= 1


def _submit_round(fetches: Sequence[Fetch], route: Route, submitters: Submitters) -> list[Fetch]:
    """One round. Returns the fetches that wanted something."""
    wanted = [(fetch, names) for fetch, names in zip(fetches, route(fetches), strict=True) if names]
    by_engine: dict[str, list[Fetch]] = defaultdict(list)
    for fetch, names in wanted:
        for name in names:
            by_engine[name].append(fetch)
    calls = {name: iter(submitters[name](own)) for name, own in by_engine.items()}
    for fetch, names in wanted:
        for name in names:
            fetch.calls[name] = next(calls[name])
    return [fetch for fetch, _ in wanted]


async def _fall_back(
    fetches: Sequence[Fetch], submitters: Submitters, options: Options, deadline: asyncio.Timeout
) -> None:
    """Ask one more engine whenever the others have failed, been flagged or kept us waiting."""

    async def try_in_order(fetch: Fetch) -> None:
        for name in [name for name in submitters if name not in fetch.calls]:
            [fetch.calls[name]] = submitters[name]([fetch])
            if await _first_answer(fetch, options, _half_left(deadline)):
                return
        await _first_answer(fetch, options, None)

    hopeful = (fetch for fetch in fetches if len(fetch.calls) < len(submitters) or fetch.pending())
    await asyncio.gather(*(try_in_order(fetch) for fetch in hopeful if not fetch.answered(options)))


def _half_left(deadline: asyncio.Timeout) -> float | None:
    end = deadline.when()
    return end and (end - asyncio.get_running_loop().time()) / 2


async def _first_answer(fetch: Fetch, options: Options, timeout: float | None) -> bool:
    while not fetch.answered(options):
        futures = [call.future() for call in fetch.pending()]
        if not futures or not (await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED))[0]:
            return False
    return True


async def _all_answers(fetches: Sequence[Fetch], timeout: float | None) -> bool:
    """Whether they came in time. From the back: once the last segment has its answers, so have most of the others."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            for fetch in reversed(fetches):
                if pending := fetch.pending():
                    await asyncio.wait([call.future() for call in pending])
        return True
    return False
