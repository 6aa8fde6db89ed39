"""Asking for repairs, through a `Dispatcher` like any engine's."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.engines.engine import Job
from hexapla.engines.repairer import Repairer
from hexapla.engines.service import EngineError
from hexapla.model.decision import choose_all
from hexapla.model.model import Model
from hexapla.model.untrained import model_for
from hexapla.pipeline.config import Config
from hexapla.pipeline.dispatcher import CostEstimate, Dispatcher, Request
from hexapla.pipeline.judging import Deadline, Panel, likely_judged, wait_for, with_stand_ins
from hexapla.pipeline.options import Options, Result
from hexapla.pipeline.repair.contest import contested
from hexapla.pipeline.repair.faults import MOST_DRAFTS, RepairCase, needs_repair, with_length_applied
from hexapla.pipeline.requests import job_for

Compute = Callable[[Callable[[Any], Any], Sequence[Segment]], Awaitable[Any]]  # keeps long work off the event loop


class Repair(NamedTuple):
    """What became of one segment that needed a repair."""

    result: Result  # where the model wrote something new, that is the last candidate
    answered: bool
    cached: bool
    cost: float  # of the model and any judges; nothing for a cached answer

    @property
    def won(self) -> bool:
        return self.result.choice.engine == REPAIR


class RepairStage:
    def __init__(self, config: Config, repairer: Repairer, dispatcher: Dispatcher, panel: Panel) -> None:
        self._config, self._repairer, self.dispatcher, self._panel = config, repairer, dispatcher, panel

    def job(self, pair: LanguagePair, options: Options) -> Job | None:
        """None where nothing is to be repaired."""
        with suppress(EngineError):
            style = self._config.style_for(pair.target)
            return job_for(self._repairer, pair, options.formality, False, style) if options.repair else None
        return None

    def estimate(
        self, segments: Sequence[Segment], engines: int, pair: LanguagePair, options: Options
    ) -> list[CostEstimate]:
        """`segments` have their cached candidates. Any whose choice cannot be told from the cache may need a repair."""
        if not (job := self.job(pair, options)):
            return []
        known, unknown = self._by_cache(segments, engines, pair, options)
        model = model_for(known, options.model, self._panel.scales)
        choices = choose_all(known, model.preferring(options.prefer), fuse=options.fuse, guards=options.all_guards)
        results = [Result(segment, choice, 0, {}) for segment, choice in zip(known, choices, strict=True)]
        cases = list(self._cases(results, model, options).values())
        custom = self._config.codes.compiled(options.glossary)
        for segment in unknown:
            drafts = [Choice(text, candidate=1) for text in segment.texts[:MOST_DRAFTS]]
            cases.append(RepairCase.of(Result(segment, drafts[0], 0, {}), drafts, custom, options.glossary))
        requests = self._requests(cases, job, options)
        answers = self.dispatcher.cached(requests)
        judged = list(
            filter(None, (_foreseen(one, answers.get(r.key)) for one, r in zip(cases, requests, strict=True)))
        )
        verdicts = self._panel.estimate(*_to_judge(judged), pair) if options.judges else []
        return [
            self.dispatcher.estimate(requests),
            *(one._replace(engine=f"{one.engine}, repairs") for one in verdicts),
        ]

    async def repairs(
        self,
        results: Sequence[Result],
        model: Model,
        pair: LanguagePair,
        options: Options,
        deadline: Deadline | None,
        compute: Compute,
    ) -> dict[int, Repair]:
        """By place among the results. A repair that fails or comes too late leaves its result as it was."""
        job = self.job(pair, options)
        if not job or not (faulty := [one.segment for one in results if needs_repair(one, self._repairer)]):
            return {}
        cases: dict[int, RepairCase] = await compute(lambda _: self._cases(results, model, options), faulty)
        stalled = deadline and self.dispatcher.stalled(deadline.seconds / 2)
        calls = self.dispatcher.submit(self._requests(list(cases.values()), job, options))
        cached = [call.done and bool(call.text) for call in calls]
        try:
            await wait_for([] if stalled else calls, deadline, "Repairing")
        finally:
            for call in calls:
                call.waiters -= 1
        repairs, new = {}, {}
        for (at, case), call, known in zip(cases.items(), calls, cached, strict=True):
            repairs[at] = Repair(case.result, bool(call.text), known, call.claim_cost())
            if call.text and (segment := case.with_answer(call.text)):
                new[at] = segment
        if new and options.judges and self._config.judges_for(pair):
            asked = _to_judge([(new[at], cases[at].result.choice) for at in new])
            for at, (segment, cost) in zip(new, await self._panel.judge(*asked, pair, deadline), strict=True):
                new[at], repairs[at] = segment, repairs[at]._replace(cost=repairs[at].cost + cost)
        held, segments = [cases[at].result for at in new], list(new.values())
        outcomes = await compute(lambda _: contested(held, segments, model, options), segments)
        for at, result in zip(new, outcomes, strict=True):
            repairs[at] = repairs[at]._replace(result=result)
        return repairs

    def _by_cache(
        self, segments: Sequence[Segment], engines: int, pair: LanguagePair, options: Options
    ) -> tuple[list[Segment], list[Segment]]:
        """Those with all their candidates and verdicts cached; and the rest, with made-up candidates."""
        known = [one for one in segments if len(one.texts) == engines]
        unknown = [with_stand_ins(one, engines) for one in segments if len(one.texts) < engines]
        if options.judges and self._config.judges_for(pair):
            judged = self._panel.cached(*likely_judged(known, engines, options), pair)
            unknown += [one for one, scored in zip(known, judged, strict=True) if scored is None]
            known = list(filter(None, judged))
        return known, unknown

    def _cases(self, results: Sequence[Result], model: Model, options: Options) -> dict[int, RepairCase]:
        custom = self._config.codes.compiled(options.glossary)
        return {
            at: RepairCase.of(result, list(islice(options.ranking(result), MOST_DRAFTS)), custom, options.glossary)
            for at, result in self._faulty(results, model, options)
        }

    def _faulty(self, results: Sequence[Result], model: Model, options: Options) -> Iterator[tuple[int, Result]]:
        suspects = ((at, one) for at, one in enumerate(results) if needs_repair(one, self._repairer))
        settled = ((at, with_length_applied(one, model, options)) for at, one in suspects)
        return ((at, one) for at, one in settled if needs_repair(one, self._repairer))

    def _requests(self, cases: Sequence[RepairCase], job: Job, options: Options) -> list[Request]:
        return [case.request(self.dispatcher.key, job, options.client) for case in cases]


def _foreseen(case: RepairCase, cached: str | None) -> tuple[Segment, Choice] | None:
    segment, choice = case.result.segment, case.result.choice
    repaired = (
        case.with_answer(cached) if cached else with_stand_ins(segment._replace(scores=None), len(segment.texts) + 1)
    )
    return (repaired, choice) if repaired else None


def _to_judge(repaired: Sequence[tuple[Segment, Choice]]) -> tuple[list[Segment], list[tuple[int, int]]]:
    """Each repair, and the choice that it has to beat."""
    return [segment for segment, _ in repaired], [(held.place, len(one.texts) - 1) for one, held in repaired]
