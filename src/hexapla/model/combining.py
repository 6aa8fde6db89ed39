"""Combining a corpus of any length, on all cores or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from hexapla.base.parallel import chunks, map_in_order
from hexapla.base.progress import log
from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment, engines_in
from hexapla.guards.checks import Guard
from hexapla.model.budget.asking import Budget, ask_within
from hexapla.model.decision import choose
from hexapla.model.model import Model
from hexapla.model.untrained import prefix_of, untrained_model


def combine(
    segments: Iterable[Segment],
    model: Model | None = None,
    *,
    fuse: bool = False,
    budget: float | None = None,
    spend: float | None = None,
    match: str | None = None,
    guards: Sequence[Guard] = (),
    scheduler: str | None = None,
) -> Iterator[Choice]:
    """A choice for each segment, in order. `budget`, `spend` and `match` limit which outputs are read; see `Budget`.

    With the address of a Dask `scheduler`, its workers choose. The budget is kept here, so the result is the same.
    """
    rest = iter(segments)
    prefix = prefix_of(rest)
    engines, stream = engines_in(prefix), chain(prefix, rest)
    limited = (budget, spend, match) != (None, None, None)
    if model is None:
        model = untrained_model([] if limited else prefix)  # under a budget, the prefix is not ours to read
    elif prefix:
        _tell_of_changes(model.engines, engines)
    asked = ask_within(Budget(model, budget, spend=spend, match=match, engines=engines), stream) if limited else stream
    work = partial(choose, model=model, fuse=fuse, guards=guards)
    parts = chunks(asked, Segment.work)
    if scheduler:
        from hexapla.model.cluster import map_on_cluster

        return chain.from_iterable(map_on_cluster(work, parts, scheduler))
    return chain.from_iterable(map_in_order(work, parts))


def _tell_of_changes(known: Sequence[str], present: Sequence[str]) -> None:
    if missing := [name for name in known if name not in present]:
        best = f", among them its best, {known[0]}" if missing[0] == known[0] else ""
        log.warning(f"Missing engines of the model{best}: {', '.join(missing)}. Choosing among the rest.")
    if new := [name for name in present if name not in known]:
        log.warning(f"Engines new to the model: {', '.join(new)}. They get little trust until you train on them.")
