"""Collecting the candidates for a list of items: route, ask, and route again on what came back."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from hexapla.corpus.segment import Segment
from hexapla.live.caller import Ask
from hexapla.live.request import Item, spaced_like

Askers = Mapping[str, Callable[[Sequence[Item]], list[Ask]]]
Route = Callable[[Sequence["Row"]], Sequence[Collection[str]]]  # the engines to ask next, for each row


class Row:
    """One item, and what each engine was asked for it."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.asks: dict[str, Ask] = {}

    def answered(self) -> bool:
        return any(ask.text for ask in self.asks.values())

    def pending(self) -> list[Ask]:
        return [ask for ask in self.asks.values() if not ask.done]

    def errors(self, failed: Sequence[str]) -> dict[str, str]:
        """For the engines that had not answered when the segment was made, though they may have since."""
        return {name: self.asks[name].error or "no answer by the deadline" for name in failed}

    def segment(self) -> Segment:
        """Engines never see the white space around a source; every candidate gets it back."""
        source = self.item.source
        texts = {name: ask.text for name, ask in sorted(self.asks.items()) if ask.text}
        if source != source.strip():
            texts = {name: spaced_like(source, text) for name, text in texts.items()}
        failed = tuple(name for name in self.asks if name not in texts)
        return Segment(source, tuple(texts.values()), tuple(texts), failed=failed)

    def claim_cost(self) -> float:
        """A shared call is charged to the first row that claims it."""
        cost = sum(ask.cost for ask in self.asks.values())
        for ask in self.asks.values():
            ask.cost = 0
        return cost


async def gather(items: Sequence[Item], askers: Askers, route: Route, deadline: float | None) -> list[Row]:
    """A row for each item. Those that the route leaves with no candidate go down `askers` in order."""
    rows = [Row(item) for item in items]
    asking = with_text = [row for row in rows if row.item.source.strip()]
    end = deadline and time.monotonic() + deadline
    try:
        while (end is None or time.monotonic() < end) and (asking := _ask(asking, route, askers)):
            await _all_answers(asking, end and end - time.monotonic())
        await asyncio.gather(*(_ask_in_turn(row, askers, deadline) for row in with_text if not row.answered()))
        return rows
    finally:
        for row in rows:
            for ask in row.asks.values():
                ask.waiters -= 1


def _ask(rows: Sequence[Row], route: Route, askers: Askers) -> list[Row]:
    """One round. Returns the rows that wanted something."""
    wanted = [(row, names) for row, names in zip(rows, route(rows), strict=True) if names]
    items: dict[str, list[Item]] = defaultdict(list)
    for row, names in wanted:
        for name in names:
            items[name].append(row.item)
    asks = {name: iter(askers[name](own)) for name, own in items.items()}
    for row, names in wanted:
        for name in names:
            row.asks[name] = next(asks[name])
    return [row for row, _ in wanted]


async def _ask_in_turn(row: Row, askers: Askers, patience: float | None) -> None:
    """Ask one more engine whenever the others have failed or kept us waiting, until one answers."""
    for name in [name for name in askers if name not in row.asks]:
        [row.asks[name]] = askers[name]([row.item])
        await _first_answer(row, patience)
        if row.answered():
            return
    await _first_answer(row, None)


async def _first_answer(row: Row, timeout: float | None) -> None:
    while row.pending() and not row.answered():
        futures = [ask.future() for ask in row.pending()]
        done, _ = await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        if not done:
            return


async def _all_answers(rows: Sequence[Row], timeout: float | None) -> None:
    """From the back: once the last row has its answers, so have most of the others."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            for row in reversed(rows):
                if pending := row.pending():
                    await asyncio.wait([ask.future() for ask in pending])
