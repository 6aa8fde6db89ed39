"""Trying each engine and judge on one short text, to say what is wrong with it."""

import asyncio
import time
from contextlib import closing
from typing import NamedTuple

from hexapla.core.arguments import checked
from hexapla.core.languages import LanguagePair, as_pair, parse_pair
from hexapla.core.parallel import run_blocking
from hexapla.core.segment import REPAIR
from hexapla.engines.engine import PROBE, Engine, Job
from hexapla.engines.service import EngineError
from hexapla.judges.judge import Judge, JudgeVerdict, label_of
from hexapla.pipeline.calls import call_once, explained, redacted
from hexapla.pipeline.config import Config
from hexapla.pipeline.judging import warn_of_own_work
from hexapla.store.spending import MonthlySpending, Spending

USUAL_PAIR = LanguagePair("en", "es")


class EngineCheck(NamedTuple):
    engine: str  # or "judge NAME", or "repair"
    pair: LanguagePair
    works: bool
    message: str


@checked
def check_engines(config: Config, pair: LanguagePair | str | None = None) -> list[EngineCheck]:
    """With no pair given, each engine and judge is tried on one that it should know. The cache plays no part."""
    warn_of_own_work(config)
    judges = [(label_of(name), judge) for name, judge in config.judges.items()]
    services: list[tuple[str, Engine | Judge]] = [*config.engines.items(), *judges]
    services += [(REPAIR, config.repair)] if config.repair else []

    async def check_all() -> list[EngineCheck]:
        given, secrets = as_pair(pair), config.secrets()
        checks = (_check(name, one, given or _likely_pair(one, config), month, secrets) for name, one in services)
        return await asyncio.gather(*checks)

    with closing(MonthlySpending(config.data, config.gateway.monthly_cap)) as month:
        return run_blocking(check_all())


def _likely_pair(service: Engine | Judge, config: Config) -> LanguagePair:
    named = [*config.pairs, *(parse_pair(pair) for other in config.engines.values() for pair in other.pairs)]
    pairs = service.known_pairs() or named or [USUAL_PAIR]
    return min(pairs, key=lambda pair: (pair not in config.pairs, pair not in named, pair.source != "en"))


async def _check(
    name: str, service: Engine | Judge, pair: LanguagePair, month: Spending, secrets: list[str]
) -> EngineCheck:
    start = time.monotonic()
    try:
        probe, job = service.probe_for(Job(*service.codes_for(pair)))
        (answer,) = (await call_once(service, [probe], job, month)).texts
        if isinstance(answer, EngineError):
            raise answer
    except EngineError as error:
        return EngineCheck(name, pair, False, explained(error, secrets))
    finally:
        await service.close()
    said = f"scores {JudgeVerdict.of(answer).score:g} untranslated" if isinstance(service, Judge) else answer
    return EngineCheck(name, pair, True, f"{PROBE}: {redacted(said, secrets)} ({time.monotonic() - start:.1f} s)")
