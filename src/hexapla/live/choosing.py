"""From rows of candidates to results, by the same decision that `hexapla combine` makes."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence

from hexapla.base.parallel import CHUNK_CHARACTERS, CORES
from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment
from hexapla.live.gathering import Row
from hexapla.live.request import Options, Result
from hexapla.model.decision import choose_all
from hexapla.model.model import Model
from hexapla.model.untrained import PREFIX_CHARACTERS, text_size, untrained_model

INLINE_CHARACTERS = 5_000  # choosing among so few takes less time than handing them to a thread
# Chosen at once, while later rows are still being asked for: enough for every core, and for an untrained model.
PIECE_CHARACTERS = max(4 * CORES * CHUNK_CHARACTERS, PREFIX_CHARACTERS)


async def results_of(chunks: AsyncIterable[list[Row]], model: Model | None, options: Options) -> list[Result]:
    """With no model, one is made from the same prefix as in `combine`."""
    results: list[Result] = []
    async for rows, segments in _pieces(chunks):
        model = model or await asyncio.to_thread(untrained_model, segments)
        results += await _results(rows, segments, model, options)
    return results


async def _pieces(chunks: AsyncIterable[list[Row]]) -> AsyncIterator[tuple[list[Row], list[Segment]]]:
    rows, segments, size = list[Row](), list[Segment](), 0
    async for chunk in chunks:
        new = [row.segment() for row in chunk]
        rows += chunk
        segments += new
        size += sum(text_size(segment) + 1 for segment in new)
        if size >= PIECE_CHARACTERS:
            yield rows, segments
            rows, segments, size = [], [], 0
    if rows:
        yield rows, segments


async def _results(rows: Sequence[Row], segments: Sequence[Segment], model: Model, options: Options) -> list[Result]:
    if sum(map(Segment.size, segments)) < INLINE_CHARACTERS:
        choices = _choices(segments, model, options)
    else:
        choices = await asyncio.to_thread(_choices, segments, model, options)
    parts = zip(rows, segments, choices, strict=True)
    return [Result(segment, choice, row.claim_cost(), row.errors(segment.failed)) for row, segment, choice in parts]


def _choices(segments: Sequence[Segment], model: Model, options: Options) -> list[Choice]:
    answered = [segment for segment in segments if segment.texts]
    chosen = iter(choose_all(answered, model, fuse=options.fuse, guards=options.all_guards))
    return [next(chosen) if segment.texts else _no_choice(segment.source) for segment in segments]


def _no_choice(source: str) -> Choice:
    """A blank comes back as it is."""
    return Choice("" if source.strip() else source, None, None, (), ())
