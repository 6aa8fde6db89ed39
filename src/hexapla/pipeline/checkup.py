"""Trying each engine on one short text, to say what is wrong with it."""

import asyncio
import time
from contextlib import closing
from typing import NamedTuple

from hexapla.core.arguments import checked
from hexapla.core.languages import LanguagePair, as_pair, parse_pair
from hexapla.core.parallel import run_blocking
from hexapla.engines.engine import PROBE, Engine, Job
from hexapla.engines.service import EngineError
from hexapla.pipeline.calls import call_once, explained, redacted
from hexapla.pipeline.config import Config
from hexapla.store.spending import MonthlySpending, Spending

USUAL_PAIR = LanguagePair("en", "es")


class EngineCheck(NamedTuple):
    engine: str
    pair: LanguagePair
    works: bool
    message: str


@checked
def check_engines(config: Config, pair: LanguagePair | str | None = None) -> list[EngineCheck]:
    """With no pair given, each engine is tried on one that it should know. The cache plays no part."""
    secrets = config.secrets()

    async def check_all() -> list[EngineCheck]:
        pairs = {name: as_pair(pair) or _likely_pair(engine, config) for name, engine in config.engines.items()}
        checks = (_check(name, config.engines[name], pairs[name], month, secrets) for name in pairs)
        return await asyncio.gather(*checks)

    with closing(MonthlySpending(config.data, config.gateway.monthly_cap)) as month:
        return run_blocking(check_all())


def _likely_pair(engine: Engine, config: Config) -> LanguagePair:
    named = [*config.pairs, *(parse_pair(pair) for other in config.engines.values() for pair in other.pairs)]
    pairs = engine.known_pairs() or named or [USUAL_PAIR]
    return min(pairs, key=lambda pair: (pair not in config.pairs, pair not in named, pair.source != "en"))


async def _check(name: str, engine: Engine, pair: LanguagePair, month: Spending, secrets: list[str]) -> EngineCheck:
    start = time.monotonic()
    try:
        (answer,) = (await call_once(engine, [PROBE], Job(*engine.codes_for(pair)), month)).texts
        if isinstance(answer, EngineError):
            raise answer
    except EngineError as error:
        return EngineCheck(name, pair, False, explained(error, secrets))
    finally:
        await engine.close()
    return EngineCheck(name, pair, True, f"{PROBE}: {redacted(answer, secrets)} ({time.monotonic() - start:.1f} s)")
