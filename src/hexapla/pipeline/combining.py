"""The pipeline over stored candidates, for a corpus of any length: on all cores or on a cluster."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np
from msgspec.structs import replace

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import Choice, Segment, engines_in, numbered
from hexapla.guards.checks import Guard
from hexapla.model.decision import Mapper, choose_all, choose_engine, estimated
from hexapla.model.model import Model
from hexapla.model.untrained import model_for, prefix_of, untrained_model
from hexapla.pipeline.cluster import map_on_cluster
from hexapla.routing.budget import Budget, select_within
from hexapla.routing.router import fixed_preferences
from hexapla.selection.ranking import pick
from hexapla.selection.tournament.round_robin import round_robin
from hexapla.text.batch import Batch


@checked
def combine(
    segments: Iterable[Segment],
    model: Model | None = None,
    *,
    fuse: bool = False,
    budget: Budget | float | None = None,
    spend: float | None = None,
    match: str | None = None,
    guards: Sequence[Guard] = (),
    scheduler: str | None = None,
    language: LanguagePair | str | None = None,
    prefer: str | None = None,
    estimate: bool = True,
) -> Iterator[Choice]:
    """A choice for each segment, in order. A budget limits which outputs are read.

    It keeps to the engine named in `prefer` unless that fails a guard or the evidence against it is strong. Leaving
    out the `estimate` of quality, risk and doubtful words saves time.

    `language` tells the guards the pair, where the model does not. With the address of a Dask `scheduler`, its workers
    choose. The budget is kept here, so the result is the same.
    """
    rest, budget = iter(segments), Budget.of(budget, spend, match)
    prefix = prefix_of(rest)
    engines, segments = engines_in(prefix), chain(prefix, rest)
    if model and prefix:
        _tell_of_changes(model.engines, engines)
    if prefer:
        _require_engine(prefer, prefix)
    if budget:  # so only what it asks for is ours to read
        model = _in_language(model or untrained_model(), language).preferring(prefer)
        rest = iter(select_within(model.allocator(budget, engines), segments, model.check(guards)))
        prefix = prefix_of(rest)
        segments = chain(prefix, rest)
    model = _in_language(model_for(prefix, model), language).preferring(prefer)
    return numbered(choose_all(segments, model, fuse=fuse, guards=guards, estimate=estimate, mapper=_mapper(scheduler)))


@checked
def check(
    segments: Iterable[Segment],
    engine: str,
    model: Model | None = None,
    *,
    language: LanguagePair | str | None = None,
    guards: Sequence[Guard] = (),
    scheduler: str | None = None,
) -> Iterator[Choice]:
    """One engine's text for each segment, with its flags and its estimate. The other engines are second opinions."""
    rest = iter(segments)
    prefix = prefix_of(rest)
    _require_engine(engine, prefix)
    model = _in_language(model_for(prefix, model), language)
    work = partial(choose_engine, engine=engine, model=model, guards=guards)
    return numbered(chain.from_iterable(_mapper(scheduler)(work, chunks(chain(prefix, rest), Segment.work))))


def _require_engine(engine: str, prefix: Sequence[Segment]) -> None:
    if prefix and engine not in (engines := engines_in(prefix)):
        cure = f"choose from {', '.join(engines)}" if engines else "its candidates have no names"
        raise InputError(f"The corpus has no engine '{engine}'; {cure}")


def _in_language(model: Model, language: LanguagePair | str | None) -> Model:
    pair = as_pair(language)
    check_trained_for(model.language, pair)
    return replace(model, language=pair or model.language)


def _mapper(scheduler: str | None) -> Mapper:
    return partial(map_on_cluster, address=scheduler) if scheduler else map_in_order


def _tell_of_changes(known: Sequence[str], present: Sequence[str]) -> None:
    if missing := [name for name in known if name not in present]:
        best = f", among them its best, {known[0]}" if missing[0] == known[0] else ""
        log.warning(f"Missing engines of the model{best}: {', '.join(missing)}. Choosing among the rest.")
    if new := [name for name in present if name not in known]:
        log.warning(
            f"Engines new to the model: {', '.join(new)}. Their votes count for little until you train on them."
        )


PairMargins = Mapping[tuple[str, str], float]  # how far one engine is ahead of another on a segment


def combine_by_verdicts(
    segments: Sequence[Segment], margins: Sequence[PairMargins], model: Model | None = None
) -> Iterator[Choice]:
    """A round robin whose matches an outside learner has called.

    A pair with no verdict is a draw, and a segment with none is combined as usual.
    """
    cases = list(zip(segments, margins, strict=True))
    usual = combine([segment for segment, own in cases if not own], model)
    parts = chunks((case for case in cases if case[1]), lambda case: case[0].work())
    decided = (choice for part in parts for choice in _decide(part, model or untrained_model()))
    return numbered(next(decided if own else usual) for _, own in cases)


def _decide(cases: Sequence[tuple[Segment, PairMargins]], model: Model) -> list[Choice]:
    batch = Batch([segment for segment, _ in cases])
    engines = list(map(str, batch.engines))

    def ahead(a: int, b: int) -> float:
        return cases[int(batch.segment_of[a])][1].get((engines[a], engines[b]), 0.0)

    def comparator(first: Ints, second: Ints) -> Floats:
        return np.array([ahead(a, b) - ahead(b, a) for a, b in zip(first, second, strict=True)])

    choices = pick(batch.segments, round_robin(batch, comparator), model.engines, model.check())
    return estimated(batch.segments, choices, model, batch)


@checked
def route(
    sources: Iterable[str], model: Model, top: int = 1, engines: Collection[str] | None = None
) -> Iterator[tuple[str, ...]]:
    """For each source, its `top` most promising engines, best first. `engines` narrows the choice."""
    router = model.router
    known = router.engines if router else model.engines
    if not known:
        raise InputError("This model has no named engines to route to; train one on engines' outputs")
    if top < 1:
        raise InputError(f"--top {top} would name no engine; give 1 or more")
    if unknown := [engine for engine in engines or () if engine not in known]:
        raise InputError(f"The model has no engine '{unknown[0]}'; name some of {', '.join(known)}")
    columns = [at for at, engine in enumerate(known) if not engines or engine in engines]
    names = np.array(known, object)[columns]
    log.info(router.summary() if router else f"Routing everything to {names[0]}: this model has no router.")

    def rank(part: list[str]) -> list[tuple[str, ...]]:
        preferences = router.preferences(part) if router else fixed_preferences(len(part), len(known))
        return list(map(tuple, names[np.argsort(-preferences[:, columns], axis=1, kind="stable")[:, :top]].tolist()))

    return chain.from_iterable(map_in_order(rank, chunks(sources, len)))
