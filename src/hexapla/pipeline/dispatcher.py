"""The queue in front of one paid service. All requests to it share its batches, retries, cache and spending cap.

A service that is down is left alone for a while, so that it does not hold up the others.
"""

import asyncio
import hashlib
import time
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from hexapla.core.console import log
from hexapla.engines.service import EngineError, Recovery, Reply, Service
from hexapla.pipeline.batching import BatchLimit
from hexapla.pipeline.calls import (
    LONGEST_PAUSE,
    CapError,
    TooMuchError,
    UnwantedError,
    call_once,
    call_with_retries,
    explained,
)
from hexapla.store.cache import Cache
from hexapla.store.spending import Caps, Spending

SHORTEST_COOLDOWN, LONGEST_COOLDOWN = 2, 60  # seconds
SECONDS_BETWEEN_WARNINGS = 600
REGROWTH = 1.05  # of batches that a rate limit shrank, at each answer


class _Outage(NamedTuple):
    reason: str
    since: float
    cooldown: float  # seconds


class Outages:
    """By kind of job, since a service can be down for one language pair alone."""

    def __init__(self) -> None:
        self._latest: dict[object, _Outage] = {}
        self._answered: set[object] = set()

    def begin(self, kind: object, reason: str, submitted: float) -> None:
        """The first outage only fails what is waiting. Each further one in a row doubles the cooldown."""
        last = self._latest.get(kind)
        if not last or last.since < submitted:
            cooldown = min(max(2 * last.cooldown, SHORTEST_COOLDOWN), LONGEST_COOLDOWN) if last else 0
            self._latest[kind] = _Outage(reason, time.monotonic(), cooldown)

    def end(self, kind: object) -> None:
        self._latest.pop(kind, None)
        self._answered.add(kind)

    def current(self) -> bool:
        """Whether something failed lately that used to work. Any client can ask for a pair that never did."""
        recent = {kind for kind, outage in self._latest.items() if time.monotonic() < outage.since + LONGEST_COOLDOWN}
        return bool(recent & self._answered if self._answered else recent)

    def reason(self, kind: object, submitted: float) -> str:
        """Why something that was asked at this time is not to be sent, if so."""
        outage = self._latest.get(kind)
        return outage.reason if outage and submitted < outage.since + outage.cooldown else ""

    def __len__(self) -> int:
        return len(self._latest)


class Request(msgspec.Struct, frozen=True, gc=False):
    input: Any
    job: Hashable  # what the inputs of one call share
    key: bytes  # as `Dispatcher.key` gives it
    other_keys: tuple[bytes, ...] = ()  # under which a cached answer will also do, the best first


class CostEstimate(NamedTuple):
    engine: str
    texts: int  # distinct ones still to ask for
    cached: int
    calls: int
    characters: int
    cost: float


class PendingCall(msgspec.Struct, eq=False):
    """A request on its way. Once `done`, it has a text or an error."""

    request: Request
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

    def claim_cost(self) -> float:
        """A shared call is charged to the first that claims it."""
        cost, self.cost = self.cost, 0
        return cost

    def finish(self, text: str, error: str) -> None:
        self.done, self.text, self.error = True, text, error
        if self._future:
            self._future.set_result(None)


class Dispatcher:
    def __init__(
        self, name: str, service: Service, cache: Cache | None, spending: Spending | Caps, secrets: list[str]
    ) -> None:
        self.name, self.service, self._fingerprint = name, service, service.fingerprint()
        self.counts: Counter[str] = Counter()  # of calls, and of texts: cached, answered, failed
        self.outages = Outages()
        self.capped = False  # a cap refused its latest call
        self._cache, self._spending, self._secrets = cache if service.cache else None, spending, secrets
        self._open: dict[bytes, PendingCall] = {}
        self._waiting: OrderedDict[Hashable, deque[PendingCall]] = OrderedDict()
        self._workers: set[asyncio.Task[None]] = set()
        self._most_size: float = service.most_size  # less after a rate limit
        self._concurrency = 1 if service.may_overrun() else service.concurrency  # until its first answer
        self._last_progress = 0.0  # when a worker last took a batch
        self._warned: dict[str, float] = {}
        learns = self._cache if service.shares_prompt else None
        self._limit = BatchLimit(min(service.batch, service.most_texts), learns, self.key("batch", service.batch))

    def refresh(self) -> None:
        """Before keys are made: the service's files may have been edited."""
        self._fingerprint = self.service.fingerprint()

    def key(self, *parts: object) -> bytes:
        """The cache key: a hash of the service and of these parts, which are all that can change an answer."""
        return hashlib.sha256(self._fingerprint + msgspec.json.encode(parts)).digest()[:20]

    def estimate(self, requests: Iterable[Request]) -> CostEstimate:
        """What submitting these would cost. It makes no call."""
        distinct = {request.key: request for request in requests}
        cached = self.cached(distinct.values())
        new = [request for key, request in distinct.items() if key not in cached]
        costs = [self.service.batch_cost([one.input for one in batch], batch[0].job) for batch in self._batches(new)]
        characters = sum(len(one.input) for one in new)
        return CostEstimate(self.name, len(new), len(cached), len(costs), characters, sum(costs))

    def cached(self, requests: Collection[Request]) -> dict[bytes, str]:
        """By each request's own key."""
        if not self._cache:
            return {}
        found = self._cache.get([request.key for request in requests])
        others = [(key, one.key) for one in requests if one.key not in found for key in reversed(one.other_keys)]
        also = self._cache.get([key for key, _ in others])
        return found | {own: also[key] for key, own in others if key in also}

    def submit(self, requests: Sequence[Request]) -> list[PendingCall]:
        """Each call counts the caller among its `waiters`. Subtract one when the answer is no longer wanted."""
        cached, now, calls = self.cached(requests), time.monotonic(), []
        for request in requests:
            if text := cached.get(request.key):
                self.counts["cached"] += 1
                pending = PendingCall(request, now, done=True, text=text)
            else:
                pending = self._open.get(request.key) or self._queue(PendingCall(request, now))
            pending.waiters += 1
            calls.append(pending)
        return calls

    def stalled(self, seconds: float) -> bool:
        """Whether every call that it may have in flight has been out for longer than this."""
        return len(self._workers) == self._concurrency and time.monotonic() - self._last_progress > seconds

    async def close(self, grace: float = 0) -> None:
        """Calls in flight are paid for, so they get this long to reach the cache."""
        if grace and self._workers:
            await asyncio.wait(self._workers, timeout=grace)
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
        for held in (self._workers, self._waiting, self._open):
            held.clear()
        await self.service.close()

    def _queue(self, pending: PendingCall) -> PendingCall:
        self._open[pending.request.key] = pending
        if reason := self._down(pending):
            self._finish(pending, error=reason)
            return pending
        if (job := pending.request.job) not in self._waiting:
            self._waiting[job] = deque()
        self._waiting[job].append(pending)
        if len(self._workers) < self._concurrency:
            self._last_progress = pending.time
            self._workers.add(asyncio.create_task(self._work()))
        return pending

    async def _work(self) -> None:
        while self._waiting:
            batch, self._last_progress = self._next_batch(), time.monotonic()
            try:
                await self._send(batch)
            except Exception as error:  # such as a full disk: nobody may be left waiting
                self._fail(batch, f"its call could not be completed ({type(error).__name__})")
        self._workers.discard(asyncio.current_task())

    def _next_batch(self) -> list[PendingCall]:
        job, queue = self._waiting.popitem(last=False)
        batch = [queue.popleft() for _ in range(self._batch_length(pending.request for pending in queue))]
        if queue:
            self._waiting[job] = queue  # at the back, so that a long job does not starve the others
        return batch

    def _batches(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        queues: dict[Hashable, deque[Request]] = defaultdict(deque)
        for request in requests:
            queues[request.job].append(request)
        for queue in queues.values():
            while queue:
                yield [queue.popleft() for _ in range(self._batch_length(queue))]

    def _batch_length(self, requests: Iterable[Request]) -> int:
        """How many of these, from the front, fit in one call. An input that is too large goes alone."""
        count, size, share, most = 0, 0, 0.0, int(self._limit)
        for request in requests:
            size += self.service.size(request.input)
            share += self.service.share(request.input)
            if count and (count == most or size > self._most_size or share > 1):
                break
            count += 1
        return count

    async def _send(self, batch: list[PendingCall]) -> None:
        limit = int(self._limit)
        if garbled := await self._try(batch):
            await self._send_in_parts(garbled, limit)

    async def _send_in_parts(self, batch: list[PendingCall], limit: int | None) -> None:
        """The halves show what is to blame: the size if both work, the model if neither does, and else one text.

        `limit` is the one that the batch was made under; None once a text is known to be to blame.
        """
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        garbled = [await self._try(half) for half in halves]
        failed = [bool(rest) for half, rest in zip(halves, garbled, strict=True) if len(half) > 1]
        if limit and len(set(failed)) < 2:
            self._limit.shrink(limit / (8 if any(failed) else 2))
        for rest in filter(None, garbled):
            if len(rest) <= int(self._limit):
                await self._send_in_parts(rest, int(self._limit) if all(failed) and limit else None)
                continue
            while rest:
                part, rest = rest[: int(self._limit)], rest[int(self._limit) :]
                await self._send(part)

    async def _try(self, batch: list[PendingCall]) -> list[PendingCall]:
        """See a batch through, unless the reply mixes up its answers. Returns the calls that this leaves open."""
        for pending in batch:
            if reason := self._down(pending) or ("" if pending.waiters else UnwantedError().reason):
                self._finish(pending, error=reason)
        if not (batch := [pending for pending in batch if not pending.done]):
            return []
        texts, job = [pending.request.input for pending in batch], batch[0].request.job
        answered = self.counts["answered"]
        try:
            self.counts["calls"] += 1
            reply = await call_with_retries(
                self.service, texts, job, self._spending, lambda: any(a.waiters for a in batch)
            )
        except UnwantedError:
            await self._send(batch)
        except TooMuchError:
            self._most_size = min(self._most_size, sum(map(self.service.size, texts)) / 2)
            await self._send_halves(batch)
        except EngineError as error:
            patient = error.then is Recovery.WAIT and error.wait <= LONGEST_PAUSE and self.service.retries
            # While other calls get through a rate limit, this one has only been unlucky.
            await (self._send(batch) if patient and self.counts["answered"] > answered else self._recover(batch, error))
        else:
            again = self._deliver(batch, reply)
            for pending in again[Recovery.ALONE]:
                await self._send([pending])
            return again[Recovery.IN_PARTS]
        return []

    async def _recover(self, batch: list[PendingCall], error: EngineError) -> None:
        """Find out whether the service is down or an input is to blame, and in that case halve the batch around it."""
        if len(batch) == 1:
            self._fail(batch, error.reason)
        if isinstance(error, CapError):
            self.counts["calls"] -= 1
            self.capped = True
        elif reason := await self._diagnose(batch[0].request.job, error):
            self.outages.begin(self._scope(batch[0]), reason, batch[0].time)
            self._fail(batch, reason)
            return
        elif error.billed and self.service.shares_prompt and len(batch) > 1:  # as a slow model's timeout is
            self._limit.shrink(len(batch) / 2)
        if len(batch) > 1:
            await self._send_halves(batch)

    async def _send_halves(self, batch: list[PendingCall]) -> None:
        await self._send(batch[: len(batch) // 2])
        await self._send(batch[len(batch) // 2 :])

    async def _diagnose(self, job: Hashable, error: EngineError) -> str:
        """Why the service is down; nothing if it answers a harmless input."""
        if error.then in (Recovery.STOP, Recovery.WAIT):
            return error.reason
        try:
            probe, job = self.service.probe_for(job)
            await call_once(self.service, [probe], job, self._spending)
        except EngineError as failure:
            return explained(failure, self._secrets)
        return ""

    def _deliver(self, batch: Sequence[PendingCall], reply: Reply) -> dict[Recovery, list[PendingCall]]:
        """Returns those that are to be asked again."""
        again: dict[Recovery, list[PendingCall]] = defaultdict(list)
        self.outages.end(self._scope(batch[0]))
        for _ in range(self._concurrency, self.service.concurrency):
            self._concurrency += 1
            self._workers.add(asyncio.create_task(self._work()))
        self.capped, self._most_size = False, min(REGROWTH * self._most_size, self.service.most_size)
        shares = [len(pending.request.input) or 1 for pending in batch]
        rate = (reply.cost or 0) / sum(shares)
        for pending, share, answer in zip(batch, shares, reply.texts, strict=True):
            pending.cost += rate * share
            if isinstance(answer, str):
                self._finish(pending, text=answer)
            elif answer.then in (Recovery.ALONE, Recovery.IN_PARTS) and len(batch) > 1:
                again[answer.then].append(pending)
            else:
                self._fail([pending], answer.reason)
        if not again[Recovery.IN_PARTS]:
            self._limit.grow(len(batch))
        try:
            if self._cache:
                self._cache.put([(pending.request.key, pending.text) for pending in batch if pending.text])
        except OSError as error:
            self._warn(f"its answers could not be kept in {error.filename}: {error.strerror}")
        return again

    def _scope(self, pending: PendingCall) -> Hashable:
        return self.service.probe_for(pending.request.job)[1]

    def _down(self, pending: PendingCall) -> str:
        return self.outages.reason(self._scope(pending), pending.time) if self.outages else ""

    def _fail(self, batch: Sequence[PendingCall], reason: str) -> None:
        self._warn(reason)
        for pending in batch:
            if not pending.done:
                self._finish(pending, error=reason)

    def _finish(self, pending: PendingCall, text: str = "", error: str = "") -> None:
        self.counts["answered" if text else "failed"] += 1
        pending.finish(text, error)
        del self._open[pending.request.key]

    def _warn(self, reason: str) -> None:
        if time.monotonic() >= self._warned.get(reason, 0):
            self._warned[reason] = time.monotonic() + SECONDS_BETWEEN_WARNINGS
            log.warning(f"{self.service.role} {self.name}: {reason}")
