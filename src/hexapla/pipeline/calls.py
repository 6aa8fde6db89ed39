"""One paid call: under the spending cap, within its time, and tried again where that can help."""

import asyncio
import random
from collections.abc import Callable, Hashable, Sequence

from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.engines.service import EngineError, Recovery, Reply, Service
from hexapla.store.spending import Caps, Spending

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120
RATE_LIMIT_RETRIES = 5  # more than for an outage: together they outlast a quota that is counted by the minute
SMALL_CALL = 5_000  # in the service's measure of size; a rate limit splits only a larger batch


class CapError(EngineError):
    def __init__(self) -> None:
        super().__init__("the spending cap is reached")


class TooMuchError(EngineError):
    """A rate limit met a large batch. It may count characters, and never admit so many at once."""


class UnwantedError(EngineError):
    def __init__(self) -> None:
        super().__init__("nobody waited for it")


async def call_once(
    service: Service,
    inputs: Sequence[object],
    job: Hashable,
    spending: Spending | Caps,
    wanted: Callable[[], bool] = lambda: True,
) -> Reply:
    """One attempt. In the reply the cost is known, and an empty text has become a failure."""
    if sum(map(service.size, inputs)) > service.most_size:
        return Reply([EngineError("the text is longer than it takes in one call; split it")] * len(inputs), 0)
    cost = most = service.most_batch_cost(inputs, job)  # stands unless the outcome shows otherwise
    await _reserve(spending, most)
    try:
        if not wanted():  # any more, after a pause or a wait for money
            raise UnwantedError
        reply = await _timed(service, inputs, job)
        cost = service.batch_cost(inputs, job) if reply.cost is None else reply.cost
    except EngineError as error:
        cost = most if error.billed else 0
        raise
    finally:
        spending.settle(most, cost)
    return Reply(list(map(_checked, reply.texts)), cost)


async def call_with_retries(
    service: Service, inputs: Sequence[object], job: Hashable, spending: Spending | Caps, wanted: Callable[[], bool]
) -> Reply:
    """Exponential backoff with jitter, for as long as somebody wants the answer."""
    attempt = 0
    while True:
        try:
            return await call_once(service, inputs, job, spending, wanted)
        except EngineError as error:
            if attempt >= _retries(service, error) or error.wait > LONGEST_PAUSE or not wanted():
                raise
            backoff = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
            await asyncio.sleep(max(backoff, error.wait))
            if error.then is Recovery.WAIT and len(inputs) > 1 and sum(map(service.size, inputs)) > SMALL_CALL:
                raise TooMuchError(error.reason) from None
            attempt += 1


async def _reserve(spending: Spending | Caps, most: float) -> None:
    try:
        if not await spending.reserve(most):
            raise CapError
    except OSError:
        raise EngineError("its cost cannot be recorded, as monthly_cap needs; check the disk", Recovery.STOP) from None


def explained(error: EngineError, secrets: Sequence[str]) -> str:
    """With the service's own words. Only for a failure on a probe, where they cannot quote a user's text."""
    return f"{error.reason}: {detail}" if (detail := redacted(error.detail, secrets)) else error.reason


def redacted(text: str, secrets: Sequence[str]) -> str:
    """A service's words as one short line that shows no key."""
    for secret in secrets:
        text = text.replace(secret, "[key]")
    text = " ".join(text.split())
    return text if len(text) < 300 else "..." + text[-300:]


def _retries(service: Service, error: EngineError) -> int:
    if error.then is Recovery.WAIT and service.retries:
        return service.retries + RATE_LIMIT_RETRIES
    return service.retries if error.then is Recovery.RETRY else 0


async def _timed(service: Service, inputs: Sequence[object], job: Hashable) -> Reply:
    try:
        async with asyncio.timeout(service.timeout):
            reply = await service.answer_batch(inputs, job)
    except TimeoutError:
        raise EngineError(
            f"no answer in {service.timeout:g} seconds; if it is slow, raise timeout", billed=True
        ) from None
    except EngineError:
        raise
    except Exception as error:  # a fault in one service, which may be a plug-in, must not end the run
        raise EngineError(f"it raised {type(error).__name__}", detail=str(error), billed=True) from None
    if len(reply.texts) != len(inputs):
        raise EngineError("it gave the wrong number of answers", billed=True)
    return reply


def _checked(answer: str | EngineError) -> str | EngineError:
    if isinstance(answer, EngineError):
        return answer
    if len(answer := answer.strip()) > SEGMENT_CHARACTERS:
        return EngineError(f"its answer has more than {SEGMENT_CHARACTERS:,} characters")
    return answer or EngineError("its answer was empty")
