"""What stands behind the review pages: a gateway's recorded traffic, or a corpus with no engines."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

from fastapi import APIRouter
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.feedback import MOST_SHOWN, Case, formality_key
from hexapla.core.languages import LanguagePair, canonical_pair
from hexapla.core.segment import REPAIR, Context, Segment
from hexapla.gateway.review.queue import CodeRules, ReviewQueue
from hexapla.gateway.review.routes import Backend, routes
from hexapla.gateway.review.status import GatewayState
from hexapla.gateway.service import ClientRequest, Gateway, Served
from hexapla.pipeline.options import PREFERRING, Options, spaced_like
from hexapla.store.cases import CaseStore, DailyCount, today
from hexapla.store.reviews import FeedbackStore
from hexapla.text.codes.markup import mask_protected


def traffic_routes(gateway: Gateway) -> APIRouter:
    """From here on the gateway records its traffic and serves corrections."""
    store = gateway.closing.enter_context(closing(FeedbackStore(gateway.config.data)))
    reader = gateway.translator.corrections  # its own connection, which never waits for a write
    backend = _Traffic(gateway, ReviewQueue(store, CaseStore(store)))
    gateway.closing.callback(backend.recorder.flush)
    gateway.recorders.append(backend.recorder)

    def corrections(pair: LanguagePair, request: ClientRequest) -> dict[str, str]:
        segments = [Segment(text, context=Context(request.context), markup=request.markup) for text in request.texts]
        found = zip(request.texts, reader.find(segments, pair, request.formality), strict=True)
        return {text: spaced_like(text, correction) for text, correction in found if correction}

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
def corpus_routes(folder: Path, corpus: Iterable[Case], rules: CodeRules) -> Iterator[APIRouter]:
    with closing(FeedbackStore(folder)) as store:
        yield routes(Backend(ReviewQueue(store, CaseStore(store, corpus)), lambda _: rules))


class _Traffic(Backend):
    def __init__(self, gateway: Gateway, queue: ReviewQueue) -> None:
        super().__init__(queue, self._code_rules)
        self._gateway = gateway
        self.unstored = {name for name, engine in gateway.config.engines.items() if not engine.cache}
        keep_text = gateway.config.gateway.record and gateway.translator.caching
        self._storable = gateway.config.engines.keys() - self.unstored if keep_text else set()
        repairer = gateway.config.repair
        self.unstored |= {REPAIR} if repairer and (self.unstored or not repairer.cache) else set()
        repairs = {REPAIR} if repairer and self._storable and not self.unstored else set()  # they may quote any engine
        self.recorder = Recorder(queue.cases, self._storable | repairs)

    def _code_rules(self, pair: LanguagePair) -> CodeRules:
        options = self._gateway.pairs.setup(pair).options
        custom = self._gateway.config.codes.compiled(options.glossary)
        return CodeRules(options.model.prose_tags if options.model else (), custom)

    def catch_up(self) -> None:
        self.recorder.flush()

    def can_widen(self, case: Case) -> bool:
        """Not with markup, whose protected parts only the request could tell."""
        try:
            serving = self._gateway.translator.jobs(case.pair, self._options(case))
        except InputError:
            return False
        return (
            not case.markup
            and len(case.shortlist()) < MOST_SHOWN
            and bool(self._storable.intersection(serving).difference(case.engines))
        )

    async def widened(self, case: Case) -> Case:
        unasked = sorted(self._storable.difference(case.engines))
        options = self._options(case, unasked)
        asked = Segment(case.source, context=Context(case.context))
        [segment] = await self._gateway.translator.fetch_async([asked], case.pair, options)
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

    def __init__(self, cases: CaseStore, engines: Collection[str]) -> None:
        """Only the answers of these `engines` are kept. Those of all are counted."""
        self._cases, self._engines = cases, engines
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
        kept = answers[-TEXTS_A_WRITE:] if self._engines else []
        try:
            self._cases.add(filter(None, (_case(served, self._engines) for served in kept)), _daily_counts(answers))
            self._failing = False
        except (OSError, InputError, UnicodeError) as error:  # translation goes on, and so does the next write
            if not self._failing:
                reason = "a text is not valid Unicode" if isinstance(error, UnicodeError) else error
                log.warning(f"Some traffic could not be stored for review: {reason}")
            self._failing = True


def _case(served: Served, engines: Collection[str]) -> Case | None:
    """None if no engine's answer may be kept, or if the client had a part of the text hidden from engines."""
    case, request = Case.of(served.pair, served.result.segment, served.result.choice), served.request
    kept = {name: text for name, text in zip(case.engines, case.texts, strict=True) if name in engines}
    if not kept or mask_protected(case.source, request.markup, request.ignore_tags):
        return None
    is_whole = len(kept) == len(case.texts)  # else a fused text may hold words of the others
    return replace(
        case,
        texts=tuple(kept.values()),
        engines=tuple(kept),
        chosen=case.chosen if is_whole or case.chosen in kept.values() else "",
        version=served.setup.version,
        formality=formality_key(request.formality),
        markup=request.markup != "text",
        context=request.context.strip(),
    )


def _daily_counts(answers: list[Served]) -> list[DailyCount]:
    texts: Counter[tuple[str, str, str]] = Counter()
    costs: dict[tuple[str, str, str], float] = {}
    for served in answers:
        group = canonical_pair(served.pair), served.setup.version, served.result.choice.engine or ""
        texts[group] += 1
        costs[group] = costs.get(group, 0) + served.result.cost
    return [DailyCount(group[0], today(), *group[1:], count, costs[group]) for group, count in texts.items()]
