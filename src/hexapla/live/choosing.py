"""From rows of candidates to results, by the same decision that `hexapla combine` makes."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from hexapla.base.parallel import CHUNK_CHARACTERS, CORES, chunks
from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment
from hexapla.live.gathering import Row
from hexapla.live.request import Options, Result
from hexapla.model.decision import choose
from hexapla.model.model import Model
from hexapla.model.untrained import PREFIX_CHARACTERS, text_size, untrained_model

INLINE_CHARACTERS = 5_000  # choosing among so few takes less time than handing them to a thread
# Chosen at once, while later rows are still being asked for: enough for every core, and for an untrained model.
PIECE_CHARACTERS = max(4 * CORES * CHUNK_CHARACTERS, PREFIX_CHARACTERS)


class Chooser:
    """It keeps its threads, since the allocator holds on to a batch's worth of memory for each new one."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(CORES)

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    async def results(self, gathered: AsyncIterable[list[Row]], model: Model | None, options: Options) -> list[Result]:
        """With no model, one is made from the same prefix as in `combine`."""
        results = []
        async for rows, segments in _pieces(gathered):
            model = model or await asyncio.to_thread(untrained_model, segments)
            choices = iter(await self._choose([segment for segment in segments if segment.texts], model, options))
            for row, segment in zip(rows, segments, strict=True):
                choice = next(choices) if segment.texts else _no_choice(segment.source)
                results.append(Result(segment, choice, row.claim_cost(), row.errors(segment.failed)))
        return results

    async def _choose(self, segments: Sequence[Segment], model: Model, options: Options) -> list[Choice]:
        work = partial(choose, model=model, fuse=options.fuse, guards=options.all_guards)
        if sum(map(Segment.size, segments)) < INLINE_CHARACTERS:
            return work(segments)
        batches = [asyncio.wrap_future(self._threads.submit(work, batch)) for batch in chunks(segments, Segment.work)]
        return list(chain.from_iterable(await asyncio.gather(*batches)))


async def _pieces(gathered: AsyncIterable[list[Row]]) -> AsyncIterator[tuple[list[Row], list[Segment]]]:
    rows, segments, size = list[Row](), list[Segment](), 0
    async for chunk in gathered:
        new = [row.segment() for row in chunk]
        rows += chunk
        segments += new
        size += sum(map(text_size, new))
        if size >= PIECE_CHARACTERS:
            yield rows, segments
            rows, segments, size = [], [], 0
    if rows:
        yield rows, segments


def _no_choice(source: str) -> Choice:
    """A blank comes back as it is."""
    return Choice("" if source.strip() else source, None, None, (), ())
