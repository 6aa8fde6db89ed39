"""The interface of a judge."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import msgspec
from msgspec import Struct

from hexapla.core.languages import LanguagePair, own_code
from hexapla.engines.engine import PROBE, Engine, Job
from hexapla.engines.service import EngineError, Reply, Service


class JudgeInput(Struct, frozen=True):
    """All that a judge is told: never the engine, or the other candidates."""

    source: str
    text: str
    notes: str = ""

    def __len__(self) -> int:
        return len(self.source) + len(self.text)


class Mark(NamedTuple):
    """An error in a candidate's text."""

    start: int
    end: int
    severity: Literal["minor", "major"]


class JudgeVerdict(Struct, frozen=True):
    """The cache holds it as JSON, so these names are stored."""

    score: float  # higher is better
    marks: tuple[Mark, ...] = ()

    @staticmethod
    def of(answer: str) -> "JudgeVerdict":
        return msgspec.json.decode(answer, type=JudgeVerdict)


JudgeVerdicts = Sequence[JudgeVerdict | EngineError]


class Judge(Service, kw_only=True):
    """Subclass this and write `judge`. The dispatcher gets a verdict or a failure, and so caches only verdicts."""

    role: ClassVar[str] = "Judge"
    takes_notes: ClassVar[bool] = False

    async def judge(self, candidates: Sequence[JudgeInput], job: Job) -> tuple[JudgeVerdicts, float | None]:
        """One for each candidate, and the cost where it is known. Or raise `EngineError`."""
        raise NotImplementedError

    def usual_scale(self) -> str | None:
        """The name of a shipped scale that its scores follow, so that even a lone score can be read."""
        return None

    def is_same_as(self, engine: Engine) -> bool:
        raise NotImplementedError

    async def answer_batch(self, inputs: Sequence[JudgeInput], job: Job) -> Reply:
        verdicts, cost = await self.judge(inputs, job)
        return Reply(
            [msgspec.json.encode(one).decode() if isinstance(one, JudgeVerdict) else one for one in verdicts], cost
        )

    def probe_for(self, job: Job) -> tuple[JudgeInput, Job]:
        return JudgeInput(PROBE, PROBE), job

    def serves(self, pair: LanguagePair) -> bool:
        try:
            self.check_listed(pair)
        except EngineError:
            return False
        return True

    def codes_for(self, pair: LanguagePair) -> tuple[str, str]:
        self.check_listed(pair)
        source, target = own_code(self.codes, pair.source, is_source=True), own_code(self.codes, pair.target)
        return source or pair.source, target or pair.target


def label_of(judge: str) -> str:
    """In reports that also list the engines, one of which may have its name."""
    return f"judge {judge}"
