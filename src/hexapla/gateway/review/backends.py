"""What stands behind the review pages: a gateway's recorded traffic, or a corpus with no engines."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

from fastapi import APIRouter
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.feedback import MOST_SHOWN, Case
from hexapla.core.languages import LanguagePair, canonical_pair
from hexapla.gateway.review.queue import ReviewQueue, formality_key
from hexapla.gateway.review.routes import Backend, routes
from hexapla.gateway.review.status import GatewayState
from hexapla.gateway.service import ClientRequest, Gateway, Served
from hexapla.pipeline.options import PREFERRING, Options, spaced_like
from hexapla.store.cases import CaseStore, DailyCount, today
from hexapla.store.reviews import FeedbackStore


def traffic_routes(gateway: Gateway) -> APIRouter:
    """From here on the gateway records its traffic and serves corrections."""
    store = gateway.closing.enter_context(closing(FeedbackStore(gateway.config.data)))
    reader = gateway.closing.enter_context(closing(FeedbackStore(gateway.config.data)))  # never waits for a write
    backend = _Traffic(gateway, ReviewQueue(store, CaseStore(store)))
    gateway.closing.callback(backend.recorder.flush)
    gateway.recorders.append(backend.recorder)

    def corrections(pair: LanguagePair, request: ClientRequest) -> dict[str, str]:
        keys = {
            text: Case(pair, text.strip(), formality=formality_key(request.formality)).key for text in request.texts
        }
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
def corpus_routes(folder: Path, corpus: Iterable[Case], prose: Sequence[str] = ()) -> Iterator[APIRouter]:
    with closing(FeedbackStore(folder)) as store:
        yield routes(Backend(ReviewQueue(store, CaseStore(store, corpus)), lambda _: prose))


class _Traffic(Backend):
    def __init__(self, gateway: Gateway, queue: ReviewQueue) -> None:
        super().__init__(queue, self._prose_tags)
        self._gateway = gateway
        self.recorder = Recorder(queue.cases, keep_text=gateway.config.gateway.record)

    def _prose_tags(self, pair: LanguagePair) -> Sequence[str]:
        model = self._gateway.pairs.setup(pair).options.model
        return model.prose_tags if model else ()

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
        options = self._options(case, unasked)
        [segment] = await self._gateway.translator.fetch_async([case.source], case.pair, options)
        if not segment.texts:
            raise HTTPException(502, "No other engine answered; the gateway's log says why")
        texts, engines = map(str.strip, segment.texts), map(str, segment.engines)
        return replace(case, texts=(*case.texts, *texts), engines=(*case.engines, *engines))

    def running(self) -> GatewayState:
        config, setups = self._gateway.config, self._gateway.pairs.setups
        models = {
            canonical_pair(pair): (one.model, setups[pair].version) for pair, one in config.pairs.items() if one.model
        }
        return GatewayState(models, self._gateway.spending.spent, config.gateway.monthly_cap)

    def _options(self, case: Case, engines: list[str] | None = None) -> Options:
        glossary = self._gateway.pairs.setup(case.pair).options.glossary
        formality = PREFERRING.get(case.formality, "default")
        deadline = self._gateway.config.gateway.deadline
        return Options(glossary=glossary, formality=formality, engines=engines, deadline=deadline)


SECONDS_BETWEEN_WRITES = 1
TEXTS_A_WRITE = 1_000  # kept for review, of the latest; all are counted
MOST_WAITING = 5_000  # requests, should the disk stall


class Recorder:
    """Traffic on its way to the store. A request only leaves it in a buffer, and never waits for the disk."""

    def __init__(self, cases: CaseStore, *, keep_text: bool) -> None:
        self._cases, self._keep_text = cases, keep_text
        self._waiting: deque[Sequence[Served]] = deque(maxlen=MOST_WAITING)
        self._lock = threading.Lock()
        self._failing = False

    def __call__(self, answers: Sequence[Served]) -> None:
        self._waiting.append(answers)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_WRITES)
            if self._waiting:
                await asyncio.to_thread(self.flush)

    def flush(self) -> None:
        with self._lock:
            answers = [served for _ in range(len(self._waiting)) for served in self._waiting.popleft()]
            answers = [served for served in answers if served.result.segment.texts or served.corrected]
            if answers:
                self._write(answers)

    def _write(self, answers: list[Served]) -> None:
        kept = answers[-TEXTS_A_WRITE:] if self._keep_text else []
        try:
            self._cases.add([_case(served) for served in kept if not served.corrected], _daily_counts(answers))
            self._failing = False
        except (OSError, UnicodeError) as error:  # translation goes on, and so does the next write
            if not self._failing:
                reason = error.strerror if isinstance(error, OSError) else "a text is not valid Unicode"
                log.warning(f"Some traffic could not be stored for review: {reason}")
            self._failing = True


def _case(served: Served) -> Case:
    case, request = Case.of(served.pair, served.result.segment, served.result.choice), served.request
    return replace(
        case,
        version=served.setup.version,
        formality=formality_key(request.formality),
        markup=request.markup != "text",
    )


def _daily_counts(answers: list[Served]) -> list[DailyCount]:
    texts: Counter[tuple[str, str, str]] = Counter()
    costs: dict[tuple[str, str, str], float] = {}
    for served in answers:
        group = canonical_pair(served.pair), served.setup.version, served.result.choice.engine or ""
        texts[group] += 1
        costs[group] = costs.get(group, 0) + served.result.cost
    return [DailyCount(group[0], today(), *group[1:], count, costs[group]) for group, count in texts.items()]
