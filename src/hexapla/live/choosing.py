"""From rows of candidates to results, by the same decision that `hexapla combine` makes."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment
from hexapla.live.gathering import Row
from hexapla.live.request import Guards, Options, Result
from hexapla.model.decision import choose_all
from hexapla.model.model import Model

INLINE_CHARACTERS = 5_000  # choosing among so few takes less time than handing them to a thread


async def results_of(rows: Sequence[Row], model: Model, options: Options) -> list[Result]:
    segments = [row.segment() for row in rows]
    work = partial(_choices, segments, [row.item.guards for row in rows], model, options)
    choices = work() if sum(map(Segment.size, segments)) < INLINE_CHARACTERS else await asyncio.to_thread(work)
    parts = zip(rows, segments, choices, strict=True)
    return [Result(segment, choice, row.claim_cost(), row.errors()) for row, segment, choice in parts]


def _choices(segments: Sequence[Segment], guards: Sequence[Guards], model: Model, options: Options) -> list[Choice]:
    choices = [Choice("" if segment.source.strip() else segment.source, None, None, (), ()) for segment in segments]
    groups: dict[Guards, list[int]] = defaultdict(list)
    for at, segment in enumerate(segments):
        if segment.texts:
            groups[guards[at]].append(at)
    for own, places in groups.items():
        part, all_guards = [segments[at] for at in places], (*options.all_guards, *own)
        chosen = choose_all(part, model, fuse=options.fuse, guards=all_guards)
        for at, choice in zip(places, chosen, strict=True):
            choices[at] = choice
    return choices
