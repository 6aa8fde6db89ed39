"""The pipeline over live engines, behind `hexapla translate` and the gateway."""

import asyncio
import os
import threading
from collections import Counter, deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from functools import lru_cache, partial
from typing import Self, TypeVar

from hexapla.core.arguments import checked
from hexapla.core.console import progress
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, parse_pair
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.parallel import CHUNK_CHARACTERS, CORES, run_blocking
from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.engines.engine import Formality, Job
from hexapla.engines.service import EngineError
from hexapla.judges.judge import label_of
from hexapla.model.decision import choose_all
from hexapla.model.model import Model
from hexapla.model.untrained import PREFIX_CHARACTERS, model_for, text_size, untrained_model
from hexapla.pipeline.config import Config
from hexapla.pipeline.dispatcher import CostEstimate, Dispatcher, PendingCall, Request
from hexapla.pipeline.fetching import Fetch, Route, fetch_all
from hexapla.pipeline.judging import (
    Deadline,
    JudgedSegment,
    Mapper,
    Panel,
    Places,
    checked_places,
    likely_judged,
    places_worth_judging,
    with_stand_ins,
)
from hexapla.pipeline.options import CORRECTION, DEFAULTS, Options, Result, spaced_like
from hexapla.pipeline.repair.stage import Repair, RepairStage
from hexapla.pipeline.requests import job_for, requests_for
from hexapla.routing.budget import Allocator, Budget
from hexapla.store.cache import open_cache
from hexapla.store.corrections import Corrections
from hexapla.store.spending import Caps, MonthlySpending, Spending

T = TypeVar("T")
CHUNK_SEGMENTS = 400  # waited for together
CHUNKS_A_TURN = 25  # queued before any call may leave, so that batches are full
INLINE_CHARACTERS = 5_000  # choosing among so few takes less time than handing them to a thread
# Chosen at once, while later segments are still being asked for: enough for every core, and for an untrained model.
PIECE_CHARACTERS = max(4 * CORES * CHUNK_CHARACTERS, PREFIX_CHARACTERS)

_NO_MODEL = untrained_model()

Sources = Iterable[Segment | str]


class Translator:
    """Use it in one process: either through the plain methods, or through the `_async` ones on one event loop."""

    @checked
    def __init__(
        self, config: Config, *, cache: bool = True, max_cost: float | None = None, spending: Spending | None = None
    ) -> None:
        self.config = config
        self.spending = spending or Spending(max_cost)
        self.month = MonthlySpending(config.data, config.gateway.monthly_cap)
        self.caching = cache and config.cache
        self._cache = open_cache(config.data) if self.caching else None
        caps, secrets = Caps(self.spending, self.month), config.secrets()
        self.dispatchers = {
            name: Dispatcher(name, engine, self._cache, caps, secrets) for name, engine in config.engines.items()
        }
        self.panel = Panel(config, self._cache, caps)
        self.repair_stage = config.repair and RepairStage(
            config, config.repair, Dispatcher(REPAIR, config.repair, self._cache, caps, secrets), self.panel
        )
        self.corrections = Corrections(config.data)
        self._process, self._turn = os.getpid(), threading.Lock()
        self._threads = ThreadPoolExecutor(CORES)  # kept, since malloc holds on to memory for each new thread
        self._allocators: dict[LanguagePair, tuple[object, Allocator]] = {}
        self._jobs = lru_cache(256)(self._find_jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False)
        self.month.close()
        self.corrections.close()
        if self._cache:
            self._cache.close()

    @property
    def all_dispatchers(self) -> dict[str, Dispatcher]:
        """By engine, by "judge NAME", and "repair"."""
        judges = {label_of(name): dispatcher for name, dispatcher in self.panel.dispatchers.items()}
        return self.dispatchers | judges | ({REPAIR: self.repair_stage.dispatcher} if self.repair_stage else {})

    @property
    def calls(self) -> Counter[str]:
        """By the names of `all_dispatchers`."""
        return +Counter({name: dispatcher.counts["calls"] for name, dispatcher in self.all_dispatchers.items()})

    @property
    def can_store(self) -> bool:
        """Whether the cache and the month's spending were written when that was last tried."""
        return not (self.month.failing or (self._cache.failing if self._cache else self.caching))

    def translate(self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Result]:
        """One result for each item, in order."""
        return self._run(partial(self.translate_async, items, pair, options))

    def fetch(self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Segment]:
        """Every engine's candidates and no choice, as training needs them."""
        return self._run(partial(self.fetch_async, items, pair, options))

    def judge(
        self,
        segments: Iterable[Segment],
        pair: LanguagePair | str,
        options: Options = DEFAULTS,
        places: Places | None = None,
    ) -> list[Segment]:
        """The segments with each judge's scores and errors: for all candidates, or those at each one's `places`."""
        return self._run(partial(self.judge_async, segments, pair, options, places))

    @checked
    def repair(
        self,
        segments: Sequence[Segment],
        choices: Sequence[Choice],
        pair: LanguagePair | str,
        options: Options = DEFAULTS,
    ) -> dict[int, Repair]:
        """The last stage of `translate`, for choices made elsewhere: by place, those that needed a repair."""
        results = [Result(segment, choice, 0, {}) for segment, choice in zip(segments, choices, strict=True)]
        model = model_for(segments, options.model, self.panel.scales)
        return self._run(partial(self._repairs, results, model, parse_pair(pair), options, None))

    @checked
    def estimate(self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[CostEstimate]:
        """What `translate` would ask, found without a call. Under a budget it asks less, as do judges and repair."""
        jobs = self.jobs(pair, options)
        asked = [fetch for fetch in self._fetches(items, pair, options) if not fetch.known]
        names = _first_round(list(jobs), options)
        found = [self.dispatchers[name].estimate(self._requests(name, jobs[name], options, asked)) for name in names]
        if self._has_judges(pair := parse_pair(pair), options):
            segments = self._cached(asked, {name: jobs[name] for name in names}, options)
            found += self.panel.estimate(*likely_judged(segments, len(names), options), pair)
        return found + self.estimate_repair((fetch.asked for fetch in asked), pair, options)

    @checked
    def estimate_repair(
        self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS
    ) -> list[CostEstimate]:
        """The part of `estimate` that is for repairs, and for verdicts on them."""
        if not self.repairs_in(pair := parse_pair(pair), options) or not self.repair_stage:
            return []
        jobs, asked = self.jobs(pair, options), [one for one in self._fetches(items, pair, options) if not one.known]
        names = _first_round(list(jobs), options)
        segments = self._cached(asked, {name: jobs[name] for name in names}, options)
        return self.repair_stage.estimate(segments, len(names), pair, options)

    def repairs_in(self, pair: LanguagePair, options: Options = DEFAULTS) -> bool:
        return bool(self.repair_stage and self.repair_stage.job(pair, options))

    @checked
    def estimate_judging(
        self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS, places: Places | None = None
    ) -> list[CostEstimate]:
        """What `judge` would ask, found without a call. An item with no candidates counts as if it had been fetched."""
        if not self._has_judges(pair := parse_pair(pair), options):
            return []
        segments = [Segment(one) if isinstance(one, str) else one for one in items]
        if bare := [one for one in segments if not one.texts and places is None]:
            jobs, fetches = self.jobs(pair, options), self._fetches(bare, pair, replace(options, corrections=False))
            foreseen = [with_stand_ins(one, len(jobs)) for one in self._cached(fetches, jobs, options)]
            segments = [one for one in segments if one.texts] + foreseen
        return self.panel.estimate(segments, checked_places(segments, places), pair)

    def jobs(self, pair: LanguagePair | str, options: Options = DEFAULTS) -> dict[str, Job]:
        """The engines that can serve a pair, the preferred first and then as configured. It is an error if none can."""
        self._check_process()
        only = tuple(options.engines or ())
        return self._jobs(parse_pair(pair), options.formality, options.guessed_source, only, options.prefer)

    @checked
    async def translate_async(
        self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS
    ) -> list[Result]:
        """As `translate`. With no model, the engines' weights come from the first segments, as in `combine`."""
        model = options.model or (_NO_MODEL if options.budget or options.first_only else None)
        pair, deadline, results = parse_pair(pair), Deadline.after(options.deadline), list[Result]()
        async with aclosing(self._fetched(items, pair, options)) as fetched:
            async for fetches, segments in _pieces(fetched):
                start, costs = model or await asyncio.to_thread(untrained_model, segments), [0.0] * len(segments)
                if self._has_judges(pair, options):
                    judged = await self._judge_few(segments, start, pair, options, deadline)
                    segments, costs = [one.segment for one in judged], [one.cost for one in judged]
                    model = await self._compute(partial(self._with_scales, segments, model), segments)
                model = model or start
                choices = iter(await self._choose([one for one in segments if one.texts], model, options))
                piece = []
                for fetch, segment, cost in zip(fetches, segments, costs, strict=True):
                    choice = next(choices) if segment.texts else fetch.known or Choice("")
                    piece.append(Result(segment, choice, cost + fetch.claim_cost(), fetch.errors(segment.failed)))
                for at, repair in (await self._repairs(piece, model, pair, options, deadline)).items():
                    piece[at] = repair.result._replace(cost=repair.result.cost + repair.cost)
                results += piece
        return [one._replace(choice=one.choice._replace(segment=number)) for number, one in enumerate(results, 1)]

    @checked
    async def fetch_async(self, items: Sources, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Segment]:
        everything = replace(options, model=None, budget=None, first_only=False, corrections=False)
        async with aclosing(self._fetched(items, parse_pair(pair), everything)) as fetched:
            return [fetch.segment() async for chunk in fetched for fetch in chunk]

    @checked
    async def judge_async(
        self,
        segments: Iterable[Segment],
        pair: LanguagePair | str,
        options: Options = DEFAULTS,
        places: Places | None = None,
    ) -> list[Segment]:
        segments = list(segments)
        places = checked_places(segments, places)
        if not self._has_judges(pair := parse_pair(pair), options):
            return segments
        return [one.segment for one in await self.panel.judge(segments, places, pair, Deadline.after(options.deadline))]

    async def finish(self, grace: float = 0) -> None:
        """End the calls and connections of the running event loop."""
        await asyncio.gather(*(dispatcher.close(grace) for dispatcher in self.all_dispatchers.values()))

    async def _repairs(
        self, results: Sequence[Result], model: Model, pair: LanguagePair, options: Options, deadline: Deadline | None
    ) -> dict[int, Repair]:
        stage = self.repair_stage
        return await stage.repairs(results, model, pair, options, deadline, self._compute) if stage else {}

    def _has_judges(self, pair: LanguagePair, options: Options) -> bool:
        return options.judges and bool(self.config.judges_for(pair))

    def _cached(self, fetches: Sequence[Fetch], jobs: dict[str, Job], options: Options) -> list[Segment]:
        """With the candidates that take no call."""
        for name, job in jobs.items():
            requests = self._requests(name, job, options, fetches)
            answers = self.dispatchers[name].cached(requests)
            for fetch, request in zip(fetches, requests, strict=True):
                fetch.calls[name] = PendingCall(request, 0, done=True, text=answers.get(request.key, ""))
        return [fetch.segment() for fetch in fetches]

    async def _judge_few(
        self, segments: Sequence[Segment], model: Model, pair: LanguagePair, options: Options, deadline: Deadline | None
    ) -> list[JudgedSegment]:
        places = await self._compute(partial(places_worth_judging, segments, model, options), segments)
        asked = [at for at, own in enumerate(places) if own]
        found = await self.panel.judge([segments[at] for at in asked], [places[at] for at in asked], pair, deadline)
        judged = dict(zip(asked, found, strict=True))
        return [judged.get(at) or JudgedSegment(segment, 0) for at, segment in enumerate(segments)]

    def _fetches(self, items: Sources, pair: LanguagePair | str, options: Options) -> list[Fetch]:
        custom = self.config.codes.compiled(options.glossary)
        segments = _as_segments(items, pair := parse_pair(pair))
        fetches = [Fetch(segment, custom) for segment in segments]
        corrections = self.corrections.find(segments, pair, options.formality) if options.corrections else ()
        for fetch, text in zip(fetches, corrections, strict=False):
            if text:
                fetch.known = Choice(spaced_like(fetch.asked.source, text), CORRECTION)
        return fetches

    async def _fetched(
        self, sources: Sources, pair: LanguagePair, options: Options
    ) -> AsyncGenerator[list[Fetch], None]:
        """The items with their candidates, a chunk at a time. All are queued at once, so repeats share a call."""
        jobs, items = self.jobs(pair, options), self._fetches(sources, pair, options)
        timeout = options.deadline and options.deadline / 2
        stalled = [name for name in jobs if timeout and self.dispatchers[name].stalled(timeout)]
        ready = [name for name in jobs if name not in stalled]
        scope = object()  # so that no prompt holds the texts of two callers
        submitters = {name: self._submitter(name, jobs[name], options, scope) for name in (*ready, *stalled)}
        fetch_chunk = partial(
            fetch_all, submitters=submitters, route=self._route(pair, ready, options), options=options
        )
        # A budget is spent in the order of asking, which must not depend on who answers first.
        if options.budget or len(items) <= CHUNK_SEGMENTS:
            yield await fetch_chunk(items)
            return
        tasks: deque[asyncio.Task[list[Fetch]]] = deque()
        try:
            for start in range(0, len(items), CHUNK_SEGMENTS):
                tasks.append(asyncio.create_task(fetch_chunk(items[start : start + CHUNK_SEGMENTS])))
                if len(tasks) % CHUNKS_A_TURN == 0:
                    await asyncio.sleep(0.001)
            for _ in progress(range(len(tasks)), "Translating", len(tasks), "chunk"):
                yield await tasks.popleft()
        finally:
            for task in tasks:
                task.cancel()

    def _find_jobs(
        self, pair: LanguagePair, formality: Formality, guessed: bool, only: Sequence[str], prefer: str | None
    ) -> dict[str, Job]:
        if unknown := [name for name in (*only, *filter(None, [prefer])) if name not in self.dispatchers]:
            raise InputError(f"No engine is named {unknown[0]}; the configuration has {', '.join(self.dispatchers)}")
        jobs, reasons, style = {}, [], self.config.style_for(pair.target)
        allowed = (name for name in self.dispatchers if not only or name in only)
        for name in sorted(allowed, key=lambda name: name != prefer):
            try:
                jobs[name] = job_for(self.config.engines[name], pair, formality, guessed, style)
            except EngineError as error:
                reasons.append(f"{name}: {error.reason}")
        if not jobs:
            raise InputError(f"No engine translates {pair}. {'. '.join(reasons)}")
        return jobs

    def _requests(self, name: str, job: Job, options: Options, fetches: Iterable[Fetch]) -> list[Request]:
        self.dispatchers[name].refresh()
        return requests_for(self.config.engines[name], self.dispatchers[name].key, job, options, fetches)

    def _submitter(
        self, name: str, job: Job, options: Options, scope: object
    ) -> Callable[[Sequence[Fetch]], list[PendingCall]]:
        job = job._replace(scope=scope) if self.config.engines[name].shares_prompt else job
        return lambda fetches: self.dispatchers[name].submit(self._requests(name, job, options, fetches))

    def _route(self, pair: LanguagePair, ready: list[str], options: Options) -> Route:
        names, budget = _first_round(ready, options), Budget.of(options.budget)
        if not budget or not names:
            return lambda fetches: [() if fetch.calls else names for fetch in fetches]
        terms = options.model or _NO_MODEL, budget, names, options.prefer
        if pair not in self._allocators or self._allocators[pair][0] != terms:  # what was spent counts across calls
            self._allocators[pair] = terms, terms[0].preferring(options.prefer).allocator(budget, names)
        allocator = self._allocators[pair][1]
        return lambda fetches: allocator.next_engines([fetch.segment() for fetch in fetches], options.check)

    def _with_scales(self, segments: Sequence[Segment], model: Model | None, _: Mapper) -> Model:
        return model_for(segments, model, self.panel.scales)

    async def _choose(self, segments: Sequence[Segment], model: Model, options: Options) -> list[Choice]:
        model = model.preferring(options.prefer)
        choices = partial(choose_all, segments, model, fuse=options.fuse, guards=options.all_guards)
        return await self._compute(lambda mapper: list(choices(mapper=mapper)), segments)

    async def _compute(self, work: Callable[[Mapper], T], segments: Sequence[Segment]) -> T:
        if sum(map(Segment.size, segments)) < INLINE_CHARACTERS:
            return work(map)
        return await asyncio.to_thread(work, self._threads.map)

    def _run(self, work: Callable[[], Awaitable[T]]) -> T:
        async def to_the_end() -> T:
            try:
                return await work()
            finally:
                await self.finish()

        self._check_process()
        with self._turn:  # each run has an event loop of its own, and the dispatchers serve one at a time
            return run_blocking(to_the_end())

    def _check_process(self) -> None:
        """Threads and open databases do not survive a fork, and each child would spend `max_cost` anew."""
        if os.getpid() != self._process:
            raise InputError("This Translator was made before the process forked; make one in each process")


def _as_segments(texts: Sources, pair: LanguagePair) -> list[Segment]:
    """With no candidates: those are the engines' to give."""
    segments = [Segment(one) if isinstance(one, str) else one.only(()) if one.texts else one for one in texts]
    for number, segment in enumerate(segments, 1):
        if len(segment.source) > SEGMENT_CHARACTERS:
            raise InputError(f"Text {number} has more than {SEGMENT_CHARACTERS:,} characters; split it")
    return [segment._replace(language=pair, scores=None) for segment in segments]


def _first_round(names: list[str], options: Options) -> list[str]:
    """An engine that the model never met is asked only when the others have failed or been flagged."""
    if options.first_only:
        return names[:1]
    met = options.model.engines if options.model else ()
    return names if set(met).isdisjoint(names) else [name for name in names if name in options.engine_order]


async def _pieces(fetched: AsyncIterable[list[Fetch]]) -> AsyncIterator[tuple[list[Fetch], list[Segment]]]:
    fetches, segments, size = list[Fetch](), list[Segment](), 0
    async for chunk in fetched:
        new = [fetch.segment() for fetch in chunk]
        fetches += chunk
        segments += new
        size += sum(map(text_size, new))
        if size >= PIECE_CHARACTERS:
            yield fetches, segments
            fetches, segments, size = [], [], 0
    if fetches:
        yield fetches, segments
