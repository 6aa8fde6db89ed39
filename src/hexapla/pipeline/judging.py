"""Asking the configured judges about candidates, each through a `Dispatcher` of its own."""

import asyncio
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from hexapla.core.console import log, progress
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.limits import check_segment
from hexapla.core.parallel import chunks
from hexapla.core.segment import ErrorSpan, Segment
from hexapla.engines.engine import Job
from hexapla.estimation.judges import shipped_scale
from hexapla.judges.judge import JudgeInput, JudgeVerdict, label_of
from hexapla.judges.prose import Prose
from hexapla.model.decision import worth_judging
from hexapla.model.model import Model
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.config import Config
from hexapla.pipeline.dispatcher import CostEstimate, Dispatcher, PendingCall, Request
from hexapla.pipeline.options import Options
from hexapla.store.cache import Cache
from hexapla.store.spending import Caps

Places = Sequence[Collection[int]]  # for each segment, which of its candidates to judge
Mapper = Callable[..., Iterable[Any]]  # like `map`
CALLS_WITH_A_BAR = 100


class JudgedSegment(NamedTuple):
    segment: Segment
    cost: float  # a shared call is charged to the first segment that has it


class Deadline(NamedTuple):
    end: float  # by the event loop's clock
    seconds: float  # that it allowed at first

    @staticmethod
    def after(seconds: float | None) -> "Deadline | None":
        return Deadline(asyncio.get_running_loop().time() + seconds, seconds) if seconds else None


class _Question:
    """One segment as judges see it. Candidates that read the same share a verdict, and a blank gets none."""

    def __init__(self, segment: Segment, places: Collection[int]) -> None:
        self.segment, self.source = segment, Prose(segment.source, segment.markup).text
        self.shown = [Prose(text, segment.markup) for text in segment.texts]
        self.texts = [*dict.fromkeys(self.shown[at].text for at in places if self.source and self.shown[at].text)]

    def record(self, judge: str, verdicts: Mapping[str, JudgeVerdict]) -> None:
        """Where there is no new verdict, an earlier one stays."""
        segment, scores = self.segment, self.segment.scores or {}
        row, errors = list(scores.get(judge) or [math.nan] * len(self.shown)), list(segment.errors)
        for at, (engine, shown) in enumerate(zip(segment.engines, self.shown, strict=True)):
            if verdict := verdicts.get(shown.text):
                row[at] = verdict.score
                errors = [error for error in errors if (error.engine, error.judge) != (engine, judge)]
                errors += _spans(verdict, shown, engine, judge) if engine else ()
        self.segment = segment._replace(scores={**scores, judge: tuple(row)}, errors=tuple(errors))


def _spans(verdict: JudgeVerdict, shown: Prose, engine: str, judge: str) -> Iterator[ErrorSpan]:
    for start, end, severity in verdict.marks:
        yield ErrorSpan(engine, *shown.original_span(start, end), severity, judge)


class Panel:
    """All the judges of a configuration."""

    def __init__(self, config: Config, cache: Cache | None, caps: Caps) -> None:
        self._config, self._warned = config, False
        self.dispatchers = {
            name: Dispatcher(name, judge, cache, caps, config.secrets()) for name, judge in config.judges.items()
        }
        usual = {name: judge.usual_scale() for name, judge in config.judges.items()}
        self.scales = {name: shipped_scale(scale, len(usual)) for name, scale in usual.items() if scale}

    def estimate(self, segments: Sequence[Segment], places: Places, pair: LanguagePair) -> list[CostEstimate]:
        questions = list(map(_Question, segments, places))
        return [
            self.dispatchers[name].estimate(self._requests(name, questions, pair))._replace(engine=label_of(name))
            for name in self._judges(pair)
        ]

    def cached(self, segments: Sequence[Segment], places: Places, pair: LanguagePair) -> list[Segment | None]:
        """Each with its verdicts, or None if one of them would take a call."""
        questions, open_questions = list(map(_Question, segments, places)), set()
        for name in self._judges(pair):
            requests = self._requests(name, questions, pair)
            found, keys = self.dispatchers[name].cached(requests), (request.key for request in requests)
            for question in questions:
                answers = {text: found.get(next(keys), "") for text in question.texts}
                if all(answers.values()):
                    question.record(name, {text: JudgeVerdict.of(answer) for text, answer in answers.items()})
                else:
                    open_questions.add(question)
        return [None if question in open_questions else question.segment for question in questions]

    async def judge(
        self, segments: Sequence[Segment], places: Places, pair: LanguagePair, deadline: Deadline | None
    ) -> list[JudgedSegment]:
        """A verdict that fails or comes too late is a missing score."""
        questions, names = list(map(_Question, segments, places)), self._judges(pair)
        stalled = {name for name in names if deadline and self.dispatchers[name].stalled(deadline.seconds / 2)}
        calls = {name: self.dispatchers[name].submit(self._requests(name, questions, pair)) for name in names}
        try:
            awaited = [call for name in names if name not in stalled for call in calls[name]]
            await wait_for(awaited, deadline, "Judging")
        finally:
            for call in (call for own in calls.values() for call in own):
                call.waiters -= 1
        answers = {name: iter(own) for name, own in calls.items()}
        return [_judged(question, answers) for question in questions]

    def _judges(self, pair: LanguagePair) -> list[str]:
        if not self._warned:
            self._warned = True
            warn_of_own_work(self._config)
        return self._config.judges_for(pair)

    def _requests(self, name: str, questions: Sequence[_Question], pair: LanguagePair) -> list[Request]:
        judge, dispatcher = self._config.judges[name], self.dispatchers[name]
        dispatcher.refresh()
        job = Job(*judge.codes_for(pair))
        candidates = (
            JudgeInput(one.source, text, one.segment.context.notes if judge.takes_notes else "")
            for one in questions
            for text in one.texts
        )
        return [Request(one, job, dispatcher.key(job.source, job.target, one)) for one in candidates]


async def wait_for(calls: Sequence[PendingCall], deadline: Deadline | None, doing: str) -> None:
    """Past the deadline it does not yield at all, so that no call leaves whose answer would be of no use."""
    if deadline and deadline.end <= asyncio.get_running_loop().time():
        return
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline.end if deadline else None):
            for call in progress(calls, doing, len(calls), "text") if len(calls) > CALLS_WITH_A_BAR else calls:
                if not call.done:
                    await asyncio.wait([call.future()])  # which, unlike awaiting it, leaves it to its other waiters


def _judged(question: _Question, answers: Mapping[str, Iterator[PendingCall]]) -> JudgedSegment:
    cost = 0.0
    for judge, rest in answers.items():
        calls = {text: next(rest) for text in question.texts}
        question.record(judge, {text: JudgeVerdict.of(call.text) for text, call in calls.items() if call.text})
        cost += sum(call.claim_cost() for call in calls.values())
    return JudgedSegment(question.segment, cost)


def checked_places(segments: Sequence[Segment], places: Places | None) -> Places:
    for segment in segments:
        check_segment(segment)
    if places is None:
        return [range(len(segment.texts)) for segment in segments]
    if len(places) != len(segments):
        raise InputError(f"places has {len(places)} entries for {len(segments)} segments; give one for each")
    for number, (segment, own) in enumerate(zip(segments, places, strict=True), 1):
        if not all(0 <= at < len(segment.texts) for at in own):
            raise InputError(f"Segment {number} has {len(segment.texts)} candidates; count places among them from 0")
    return places


def places_worth_judging(segments: Sequence[Segment], model: Model, options: Options, mapper: Mapper = map) -> Places:
    model, chosen = model.preferring(options.prefer), options.max_risk is not None
    work = partial(worth_judging, model=model, guards=options.all_guards, chosen=chosen)
    places = chain.from_iterable(mapper(work, chunks((one for one in segments if one.texts), Segment.work)))
    return [next(places) if segment.texts else [] for segment in segments]


def likely_judged(segments: Sequence[Segment], engines: int, options: Options) -> tuple[list[Segment], Places]:
    """Of a segment whose candidates are all cached, those that will be judged. Of any other, all may be."""
    known = [one for one in segments if len(one.texts) == engines]
    compared = engines > 1 or options.max_risk is not None
    unknown = [with_stand_ins(one, engines) for one in segments if len(one.texts) < engines and compared]
    places = places_worth_judging(known, options.model or untrained_model(known), options) if known else []
    return known + unknown, [*places, *[range(engines)] * len(unknown)]


def with_stand_ins(segment: Segment, count: int) -> Segment:
    """For an estimate: made-up candidates, all different and half as long again as the source, up to this count."""
    filler = segment.source + segment.source[: len(segment.source) // 2]
    texts = [f"{filler} {number}" for number in range(len(segment.texts), count)]
    return segment._replace(texts=(*segment.texts, *texts), engines=(*segment.engines, *[None] * len(texts)))


def warn_of_own_work(config: Config) -> None:
    for name, judge in config.judges.items():
        if same := [engine for engine, settings in config.engines.items() if judge.is_same_as(settings)]:
            log.warning(
                f"The judge {name} is also the engine {', '.join(same)}. A model tends to favour its own "
                "translations; if you can, judge with another."
            )
