"""The two ways to review: a gateway's traffic, and a corpus with no engines behind it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

from fastapi import APIRouter
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from hexapla.base.errors import InputError
from hexapla.corpus.language import LanguagePair
from hexapla.gateway.review.desk import Desk
from hexapla.gateway.review.recorder import Recorder
from hexapla.gateway.review.routes import Backend, routes
from hexapla.gateway.review.status import Running
from hexapla.gateway.review.submission import manner
from hexapla.gateway.service import Gateway, Order
from hexapla.live.request import PREFERRING, Options, spaced_like
from hexapla.store.feedback.cases import Cases
from hexapla.store.feedback.records import MOST_SHOWN, Case, filed_under
from hexapla.store.feedback.reviews import FeedbackStore


def traffic_routes(gateway: Gateway) -> APIRouter:
    """From here on the gateway records its traffic and serves corrections."""
    store = gateway.closing.enter_context(closing(FeedbackStore(gateway.config.data)))
    reader = gateway.closing.enter_context(closing(FeedbackStore(gateway.config.data)))  # never waits for a write
    backend = _Traffic(gateway, Desk(store, Cases(store)))
    gateway.closing.callback(backend.recorder.flush)
    gateway.recorders.append(backend.recorder)

    def corrections(pair: LanguagePair, order: Order) -> dict[str, str]:
        keys = {text: Case(pair, text.strip(), formality=manner(order.formality)).key for text in order.texts}
        found = reader.corrections(keys.values())
        return {text: spaced_like(text, found[key]) for text, key in keys.items() if key in found}

    @asynccontextmanager
    async def recording(_: object) -> AsyncIterator[None]:
        task = asyncio.create_task(backend.recorder.run())
        yield
        task.cancel()

    gateway.corrections = corrections
    router = APIRouter(lifespan=recording)
    router.include_router(routes(backend))
    return router


@contextmanager
def corpus_routes(folder: Path, corpus: Iterable[Case]) -> Iterator[APIRouter]:
    with closing(FeedbackStore(folder)) as store:
        yield routes(Backend(Desk(store, Cases(store, corpus))))


class _Traffic(Backend):
    def __init__(self, gateway: Gateway, desk: Desk) -> None:
        super().__init__(desk)
        self._gateway = gateway
        self.recorder = Recorder(desk.cases, keep_text=gateway.config.gateway.record)

    def catch_up(self) -> None:
        self.recorder.flush()

    def can_widen(self, case: Case) -> bool:
        """Not with markup, whose protected parts only the request could tell."""
        try:
            serving = self._gateway.translator.jobs(case.pair, self._options(case))
        except InputError:
            return False
        return not case.markup and len(case.shortlist()) < MOST_SHOWN and not {*serving} <= {*case.engines}

    async def widened(self, case: Case) -> Case:
        unasked = [name for name in self._gateway.config.engines if name not in case.engines]
        options = self._options(case)._replace(engines=unasked)
        [segment] = await self._gateway.translator.fetch_async([case.source], case.pair, options)
        if not segment.texts:
            raise HTTPException(502, "No other engine answered; the gateway's log says why")
        texts, engines = map(str.strip, segment.texts), map(str, segment.engines)
        return replace(case, texts=(*case.texts, *texts), engines=(*case.engines, *engines))

    def running(self) -> Running:
        config, setups = self._gateway.config, self._gateway.pairs.setups
        models = {
            filed_under(pair): (one.model, setups[pair].version) for pair, one in config.pairs.items() if one.model
        }
        return Running(models, self._gateway.spending.spent, config.gateway.monthly_cap)

    def _options(self, case: Case) -> Options:
        glossary = self._gateway.pairs.setup(case.pair).options.glossary
        formality = PREFERRING.get(case.formality, "default")
        return Options(glossary=glossary, formality=formality, deadline=self._gateway.config.gateway.deadline)
