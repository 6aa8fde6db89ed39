"""The one pipeline behind `hexapla translate` and the gateway: route, ask, guard, choose."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncGenerator, Coroutine, Iterable, Sequence
from contextlib import aclosing
from functools import cached_property, lru_cache, partial
from typing import Any, Self, TypeVar

from hexapla.base.errors import InputError
from hexapla.base.limits import SEGMENT_CHARACTERS
from hexapla.base.progress import progress
from hexapla.corpus.language import LanguagePair, parse_pair
from hexapla.corpus.segment import Segment
from hexapla.engines.engine import EngineError, Formality, Job
from hexapla.live.blocking import run_blocking
from hexapla.live.caller import Caller
from hexapla.live.choosing import Chooser
from hexapla.live.config import Config
from hexapla.live.estimates import estimate_of
from hexapla.live.gathering import Route, Row, gather
from hexapla.live.questions import job_for
from hexapla.live.request import Estimate, Item, Options, Result
from hexapla.model.budget.asking import Budget
from hexapla.model.model import Model
from hexapla.model.untrained import untrained_model
from hexapla.store.cache import Cache
from hexapla.store.spending import Spending

T = TypeVar("T")
Items = Iterable[Item | str]
DEFAULTS = Options()
CHUNK_ROWS = 400  # waited for together
CHUNKS_A_TURN = 25  # queued before any call may leave, so that batches are full


class Translator:
    """Use it from one thread: either through the plain methods, or through the `_async` ones on one event loop."""

    def __init__(
        self, config: Config, *, cache: bool = True, max_cost: float | None = None, spending: Spending | None = None
    ) -> None:
        self.config = config
        self.spending = spending or Spending(max_cost)
        self._cache = Cache(config.data) if cache and config.cache else None
        secrets = config.secrets()
        self.callers = {
            name: Caller(name, engine, self._cache, self.spending, secrets) for name, engine in config.engines.items()
        }
        self._chooser = Chooser()
        self._budgets: dict[LanguagePair, tuple[Model, object, Budget]] = {}
        self._jobs = lru_cache(256)(self._find_jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._chooser.close()
        if self._cache:
            self._cache.close()

    @property
    def calls(self) -> Counter[str]:
        return +Counter({name: caller.counts["calls"] for name, caller in self.callers.items()})

    def translate(self, items: Items, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Result]:
        """One result for each item, in order."""
        return self._run(self.translate_async(items, pair, options))

    def fetch(self, items: Items, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Segment]:
        """Every engine's candidates and no choice, as training needs them."""
        return self._run(self.fetch_async(items, pair, options))

    def estimate(self, items: Items, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Estimate]:
        """What `translate` would ask, found without a call. Under a budget it asks less."""
        jobs, asked = self.jobs(pair, options), [item for item in _checked(items) if item.source.strip()]
        names = _line_up(list(jobs), options)
        return [estimate_of(self.callers[name], jobs[name], options.glossary, asked) for name in names]

    def jobs(self, pair: LanguagePair | str, options: Options = DEFAULTS) -> dict[str, Job]:
        """The engines that can serve a pair, in the configuration's order. It is an error if none can."""
        return self._jobs(parse_pair(pair), options.formality, options.guessed_source, tuple(options.engines or ()))

    async def translate_async(
        self, items: Items, pair: LanguagePair | str, options: Options = DEFAULTS
    ) -> list[Result]:
        model = options.model or (self._blank_model if options.limited or options.first_only else None)
        async with aclosing(self._gathered(_checked(items), parse_pair(pair), options)) as chunks:
            return await self._chooser.results(chunks, model, options)

    async def fetch_async(self, items: Items, pair: LanguagePair | str, options: Options = DEFAULTS) -> list[Segment]:
        everything = options._replace(model=None, budget=None, spend=None, match=None, first_only=False)
        async with aclosing(self._gathered(_checked(items), parse_pair(pair), everything)) as chunks:
            return [row.segment() async for chunk in chunks for row in chunk]

    async def finish(self, grace: float = 0) -> None:
        """End the calls and connections of the running event loop."""
        await asyncio.gather(*(caller.close(grace) for caller in self.callers.values()))

    async def _gathered(
        self, items: list[Item], pair: LanguagePair, options: Options
    ) -> AsyncGenerator[list[Row], None]:
        """The items with their candidates, a chunk at a time. All are queued at once, so repeats share a call."""
        jobs = self.jobs(pair, options)
        stalled = [name for name in jobs if options.deadline and self.callers[name].stalled(options.deadline)]
        ready = [name for name in jobs if name not in stalled]
        askers = {name: partial(self.callers[name].ask, jobs[name], options.glossary) for name in (*ready, *stalled)}
        rows_for = partial(gather, askers=askers, route=self._route(pair, ready, options), deadline=options.deadline)
        # A budget is spent in the order of asking, which must not depend on who answers first.
        if options.limited or len(items) <= CHUNK_ROWS:
            yield await rows_for(items)
            return
        tasks: deque[asyncio.Task[list[Row]]] = deque()
        try:
            for start in range(0, len(items), CHUNK_ROWS):
                tasks.append(asyncio.create_task(rows_for(items[start : start + CHUNK_ROWS])))
                if len(tasks) % CHUNKS_A_TURN == 0:
                    await asyncio.sleep(0.001)
            for _ in progress(range(len(tasks)), "Translating", len(tasks), "chunk"):
                yield await tasks.popleft()
        finally:
            for task in tasks:
                task.cancel()

    def _find_jobs(
        self, pair: LanguagePair, formality: Formality, guessed: bool, only: Sequence[str]
    ) -> dict[str, Job]:
        if unknown := [name for name in only if name not in self.callers]:
            raise InputError(f"No engine is named {unknown[0]}; the configuration has {', '.join(self.callers)}")
        jobs, reasons = {}, []
        for name in (name for name in self.callers if not only or name in only):
            try:
                jobs[name] = job_for(self.callers[name].engine, pair, formality, guessed)
            except EngineError as error:
                reasons.append(f"{name}: {error.reason}")
        if not jobs:
            raise InputError(f"No engine translates {pair}. {'. '.join(reasons)}")
        return jobs

    def _route(self, pair: LanguagePair, ready: list[str], options: Options) -> Route:
        names = _line_up(ready, options)
        if not options.limited or not names:
            return lambda rows: [() if row.asks else names for row in rows]
        model, terms = options.model or self._blank_model, (options.budget, options.spend, options.match, names)
        kept = self._budgets.get(pair)
        if not kept or kept[0] is not model or kept[1] != terms:
            budget = Budget(model, options.budget, spend=options.spend, match=options.match, engines=names)
            kept = self._budgets[pair] = model, terms, budget
        return lambda rows: kept[2].wanted([row.segment() for row in rows], options.all_guards)

    @cached_property
    def _blank_model(self) -> Model:
        return untrained_model([])

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        async def to_the_end() -> T:
            try:
                return await work
            finally:
                await self.finish()

        return run_blocking(to_the_end())


def _checked(items: Items) -> list[Item]:
    if isinstance(items, str | Item):
        raise TypeError("items must be a list of texts, not one text")
    listed = [Item(item) if isinstance(item, str) else item for item in items]
    for number, item in enumerate(listed, 1):
        if len(item.source) > SEGMENT_CHARACTERS:
            raise InputError(f"Text {number} has more than {SEGMENT_CHARACTERS:,} characters; split it")
    return listed


def _line_up(names: list[str], options: Options) -> list[str]:
    """An engine that the model never met is asked only when the others have failed."""
    if options.first_only:
        return names[:1]
    return [name for name in names if options.model and name in options.model.engines] or names
