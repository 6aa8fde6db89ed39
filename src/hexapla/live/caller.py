"""The queue in front of one engine. Questions from all requests share its cache, its calls and its batches."""

import asyncio
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Iterable, Sequence

import msgspec

from hexapla.base.progress import log
from hexapla.engines.engine import Engine, EngineError, Job, Next, Reply
from hexapla.guards.glossary import Glossary
from hexapla.live.calls import PROBE, CapError, call, call_patiently, explained
from hexapla.live.outages import Outages
from hexapla.live.questions import Question, batch_length, questions_for
from hexapla.live.request import Item
from hexapla.store.cache import Cache
from hexapla.store.spending import Spending

SECONDS_BETWEEN_WARNINGS = 600


class Ask(msgspec.Struct, eq=False):
    """A question on its way. Once `done`, it has a text or an error."""

    question: Question
    time: float
    done: bool = False
    text: str = ""
    error: str = ""
    cost: float = 0
    waiters: int = 0  # with none left, it is not sent
    _future: asyncio.Future[None] | None = None

    def future(self) -> asyncio.Future[None]:
        """Of one that is not done. It is made on demand, since it is enough to wait for one in each batch."""
        self._future = self._future or asyncio.get_running_loop().create_future()
        return self._future

    def finish(self, text: str, error: str) -> None:
        self.done, self.text, self.error = True, text, error
        if self._future:
            self._future.set_result(None)


class Caller:
    def __init__(self, name: str, engine: Engine, cache: Cache | None, spending: Spending, secrets: list[str]) -> None:
        self.name, self.engine, self._fingerprint = name, engine, engine.fingerprint()
        self.counts: Counter[str] = Counter()  # of calls, and of texts: cached, answered, failed
        self.outages = Outages()
        self._cache, self._spending, self._secrets = cache if engine.cache else None, spending, secrets
        self._open: dict[bytes, Ask] = {}
        self._waiting: OrderedDict[Job, deque[Ask]] = OrderedDict()
        self._workers: set[asyncio.Task[None]] = set()
        self._last_progress = 0.0  # when a worker last took a batch
        self._warned: dict[str, float] = {}

    def questions(self, job: Job, glossary: Glossary | None, items: Iterable[Item]) -> list[Question]:
        return questions_for(self.engine, self._fingerprint, job, glossary, items)

    def cached(self, questions: Iterable[Question]) -> dict[bytes, str]:
        return self._cache.get([question.key for question in questions]) if self._cache else {}

    def ask(self, job: Job, glossary: Glossary | None, items: Iterable[Item]) -> list[Ask]:
        """The asker takes one from each one's `waiters` when it loses interest."""
        questions, now, asks = self.questions(job, glossary, items), time.monotonic(), []
        cached = self.cached(questions)
        for question in questions:
            if text := cached.get(question.key):
                self.counts["cached"] += 1
                ask = Ask(question, now, done=True, text=text)
            else:
                ask = self._open.get(question.key) or self._queue(Ask(question, now))
            ask.waiters += 1
            asks.append(ask)
        return asks

    def stalled(self, seconds: float) -> bool:
        """Whether every call that it may have in flight has been out for longer than this."""
        return len(self._workers) == self.engine.concurrency and time.monotonic() - self._last_progress > seconds

    async def close(self, grace: float = 0) -> None:
        """Calls in flight are paid for, so they get this long to reach the cache."""
        if grace and self._workers:
            await asyncio.wait(self._workers, timeout=grace)
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
        for held in (self._workers, self._waiting, self._open):
            held.clear()
        await self.engine.close()

    def _queue(self, ask: Ask) -> Ask:
        self._open[ask.question.key] = ask
        if reason := self._down(ask):
            self._finish(ask, error=reason)
            return ask
        if (job := ask.question.job) not in self._waiting:
            self._waiting[job] = deque()
        self._waiting[job].append(ask)
        if len(self._workers) < self.engine.concurrency:
            self._last_progress = ask.time
            self._workers.add(asyncio.create_task(self._work()))
        return ask

    async def _work(self) -> None:
        while self._waiting:
            batch, self._last_progress = self._next_batch(), time.monotonic()
            try:
                await self._send(batch)
            except Exception as error:  # such as a full disk: nobody may be left waiting
                self._fail(batch, f"its call could not be completed ({type(error).__name__})")
        self._workers.discard(asyncio.current_task())

    def _next_batch(self) -> list[Ask]:
        job, queue = self._waiting.popitem(last=False)
        batch = [queue.popleft() for _ in range(batch_length(self.engine, (ask.question.text for ask in queue)))]
        if queue:
            self._waiting[job] = queue  # at the back, so that a long job does not starve the others
        return batch

    async def _send(self, batch: list[Ask]) -> None:
        for ask in batch:
            if reason := self._down(ask) or ("" if ask.waiters else "nobody waited for it"):
                self._finish(ask, error=reason)
        if not (batch := [ask for ask in batch if not ask.done]):
            return
        texts, job = [ask.question.text for ask in batch], batch[0].question.job
        try:
            self.counts["calls"] += 1
            reply = await call_patiently(self.engine, texts, job, self._spending, lambda: any(a.waiters for a in batch))
        except EngineError as error:
            await self._recover(batch, error)
        else:
            self._deliver(batch, reply)

    async def _recover(self, batch: list[Ask], error: EngineError) -> None:
        """Find out whether the engine is down or a text is to blame, and in that case halve the batch around it."""
        if len(batch) == 1:
            self._fail(batch, error.reason)
        if isinstance(error, CapError):
            self.counts["calls"] -= 1
            self._spending.reached = True
        elif reason := await self._diagnose(batch[0].question.job, error):
            self.outages.begin(_kind(batch[0]), reason, batch[0].time)
            self._fail(batch, reason)
            return
        if len(batch) > 1:
            await self._send(batch[: len(batch) // 2])
            await self._send(batch[len(batch) // 2 :])

    async def _diagnose(self, job: Job, error: EngineError) -> str:
        """Why the engine is down; nothing if it translates a harmless text."""
        if error.then in (Next.STOP, Next.WAIT):
            return error.reason
        try:
            await call(self.engine, [PROBE], Job(*job[:4]), self._spending)
        except EngineError as failure:
            return explained(failure, self._secrets)
        return ""

    def _deliver(self, batch: Sequence[Ask], reply: Reply) -> None:
        self.outages.end(_kind(batch[0]))
        rate = (reply.cost or 0) / sum(len(ask.question.text) for ask in batch)
        for ask, answer in zip(batch, reply.texts, strict=True):
            ask.cost = rate * len(ask.question.text)
            if isinstance(answer, str):
                self._finish(ask, text=answer)
            else:
                self._fail([ask], answer.reason)
        try:
            if self._cache:
                self._cache.put([(ask.question.key, ask.text) for ask in batch if ask.text])
        except OSError as error:
            self._warn(f"its answers could not be kept in {error.filename}: {error.strerror}")

    def _down(self, ask: Ask) -> str:
        return self.outages.reason(_kind(ask), ask.time) if self.outages else ""

    def _fail(self, batch: Sequence[Ask], reason: str) -> None:
        self._warn(reason)
        for ask in batch:
            if not ask.done:
                self._finish(ask, error=reason)

    def _finish(self, ask: Ask, text: str = "", error: str = "") -> None:
        self.counts["answered" if text else "failed"] += 1
        ask.finish(text, error)
        del self._open[ask.question.key]

    def _warn(self, reason: str) -> None:
        if time.monotonic() >= self._warned.get(reason, 0):
            self._warned[reason] = time.monotonic() + SECONDS_BETWEEN_WARNINGS
            log.warning(f"Engine {self.name}: {reason}")


def _kind(ask: Ask) -> object:
    """Languages, markup and formality: what an engine may refuse as a whole."""
    return ask.question.job[:4]
