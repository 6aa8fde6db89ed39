"""A program as a judge, such as a wrapper around COMET or MetricX: JSON Lines in, and a score out for each."""

import json
from collections.abc import Sequence
from typing import ClassVar, Literal

import msgspec
from msgspec import Struct

from hexapla.engines.command import Program, check_line_count
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import Count, EngineError, Seconds
from hexapla.judges.judge import Judge, JudgeInput, JudgeVerdict, JudgeVerdicts, Mark


class _Span(Struct):
    start: int
    end: int
    severity: Literal["minor", "major", "critical"] = "minor"

    def mark(self) -> Mark:
        return Mark(self.start, self.end, "minor" if self.severity == "minor" else "major")


class _Line(Struct):
    score: float | None
    errors: list[_Span] | None = None


_DECODER = msgspec.json.Decoder(float | _Line | None)
_SHAPE = 'write a number, or an object such as {"score": 0.8, "errors": [{"start": 0, "end": 4, "severity": "major"}]}'


class CommandJudge(Program, Judge, kw_only=True):
    lower_is_better: bool = False
    scale: Literal["comet", "metricx", "mqm"] | None = None  # with none, its first scores show what is usual
    # Each run loads a large model, so there are few runs, one at a time.
    batch: Count = 1_000
    concurrency: Count = 1
    timeout: Seconds = 3_600

    most_size: ClassVar[int] = 2_000_000

    def usual_scale(self) -> str | None:
        return self.scale

    async def judge(self, candidates: Sequence[JudgeInput], job: Job) -> tuple[JudgeVerdicts, None]:
        languages = {"source_language": job.source, "target_language": job.target}
        # As ASCII, so that neither the program's locale nor its idea of a line break matters.
        asked = [json.dumps({"source": one.source, "translation": one.text} | languages) for one in candidates]
        lines = await self.run(asked, job)
        check_line_count(lines, asked)
        return [self._verdict(line, one.text) for line, one in zip(lines, candidates, strict=True)], None

    def is_same_as(self, engine: Engine) -> bool:
        return isinstance(engine, Program) and engine.command == self.command

    def _verdict(self, line: str, text: str) -> JudgeVerdict | EngineError:
        try:
            said = _DECODER.decode(line)
        except (msgspec.DecodeError, RecursionError):
            return EngineError(f"it wrote a line that is no score; {_SHAPE}", detail=line)
        said = said if isinstance(said, _Line) else _Line(said)
        if said.score is None:
            return EngineError("it gave no score")
        marks = tuple(span.mark() for span in said.errors or ())
        if not all(0 <= start <= end <= len(text) for start, end, _ in marks):
            return EngineError("it marked an error outside the translation; count characters from 0, not bytes")
        return JudgeVerdict(0 - said.score if self.lower_is_better else said.score, marks)
