"""One call to one engine: under the spending cap, within its time, and tried again where that can help."""

import asyncio
import random
from collections.abc import Callable, Sequence

from hexapla.base.limits import SEGMENT_CHARACTERS
from hexapla.engines.engine import Engine, EngineError, Job, Next, Reply
from hexapla.engines.markup import tidied
from hexapla.store.spending import Spending

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120
RATE_LIMIT_RETRIES = 5  # more than for an outage: together they outlast a quota that is counted by the minute
PROBE = "Good morning"


class CapError(EngineError):
    def __init__(self) -> None:
        super().__init__("the spending cap is reached")


async def call(engine: Engine, texts: Sequence[str], job: Job, spending: Spending) -> Reply:
    """One attempt. In the reply the cost is known, and an empty text has become a failure."""
    if sum(map(engine.size, texts)) > engine.most_size:
        return Reply([EngineError("the text is longer than it takes in one call; split it")] * len(texts), 0)
    most = sum(engine.most_cost(text, job) for text in texts)
    if not await spending.reserve(most):
        raise CapError
    cost = sum(engine.cost(text, job) for text in texts)
    try:
        reply = await _timed(engine, texts, job)
        cost = cost if reply.cost is None else reply.cost
    except EngineError as error:
        cost = cost if error.billed else 0
        raise
    finally:
        spending.settle(most, cost)
    return Reply([_checked(answer, text, job) for answer, text in zip(reply.texts, texts, strict=True)], cost)


async def call_patiently(
    engine: Engine, texts: Sequence[str], job: Job, spending: Spending, wanted: Callable[[], bool]
) -> Reply:
    """Exponential backoff with jitter, for as long as somebody wants the answer."""
    attempt = 0
    while True:
        try:
            return await call(engine, texts, job, spending)
        except EngineError as error:
            if attempt >= _retries(engine, error) or error.wait > LONGEST_PAUSE or not wanted():
                raise
            backoff = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
            await asyncio.sleep(max(backoff, error.wait))
            attempt += 1


def explained(error: EngineError, secrets: Sequence[str]) -> str:
    """With the engine's own words. Only for a failure on `PROBE`, where they cannot quote a user's text."""
    detail = error.detail
    for secret in secrets:
        detail = detail.replace(secret, "[key]")
    detail = " ".join(detail.split())
    return f"{error.reason}: {detail if len(detail) < 300 else '...' + detail[-300:]}" if detail else error.reason


def _retries(engine: Engine, error: EngineError) -> int:
    if error.then is Next.WAIT and engine.retries:
        return engine.retries + RATE_LIMIT_RETRIES
    return engine.retries if error.then is Next.RETRY else 0


async def _timed(engine: Engine, texts: Sequence[str], job: Job) -> Reply:
    try:
        async with asyncio.timeout(engine.timeout):
            reply = await engine.translate(texts, job)
    except TimeoutError:
        raise EngineError(
            f"no answer in {engine.timeout:g} seconds; if it is slow, raise timeout", billed=True
        ) from None
    except EngineError:
        raise
    except Exception as error:  # a fault in one engine, which may be a plug-in, must not end the run
        raise EngineError(f"it raised {type(error).__name__}", detail=str(error), billed=True) from None
    if len(reply.texts) != len(texts):
        raise EngineError("it gave the wrong number of answers", billed=True)
    return reply


def _checked(answer: str | EngineError, text: str, job: Job) -> str | EngineError:
    if isinstance(answer, EngineError):
        return answer
    answer = (answer if job.markup == "text" else tidied(answer, text)).strip()
    if len(answer) > SEGMENT_CHARACTERS:
        return EngineError(f"its answer has more than {SEGMENT_CHARACTERS:,} characters")
    return answer or EngineError("its answer was empty")
