"""Traffic on its way to the store. A request only leaves it in a buffer, and never waits for the disk."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import Sequence

from msgspec.structs import replace

from hexapla.base.progress import log
from hexapla.gateway.review.submission import manner
from hexapla.gateway.service import Served
from hexapla.store.feedback.cases import Cases, Tally, today
from hexapla.store.feedback.records import Case, filed_under

SECONDS_BETWEEN_WRITES = 1
TEXTS_A_WRITE = 1_000  # kept for review, of the latest; all are counted
MOST_WAITING = 5_000  # requests, should the disk stall


class Recorder:
    def __init__(self, cases: Cases, *, keep_text: bool) -> None:
        self._cases, self._keep_text = cases, keep_text
        self._waiting: deque[Sequence[Served]] = deque(maxlen=MOST_WAITING)
        self._lock = threading.Lock()
        self._failing = False

    def __call__(self, answers: Sequence[Served]) -> None:
        self._waiting.append(answers)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_WRITES)
            if self._waiting:
                await asyncio.to_thread(self.flush)

    def flush(self) -> None:
        with self._lock:
            answers = [served for _ in range(len(self._waiting)) for served in self._waiting.popleft()]
            answers = [served for served in answers if served.result.segment.texts or served.corrected]
            if answers:
                self._write(answers)

    def _write(self, answers: list[Served]) -> None:
        kept = answers[-TEXTS_A_WRITE:] if self._keep_text else []
        try:
            self._cases.add([_case(served) for served in kept if not served.corrected], _tallies(answers))
            self._failing = False
        except (OSError, UnicodeError) as error:  # translation goes on, and so does the next write
            if not self._failing:
                reason = error.strerror if isinstance(error, OSError) else "a text is not valid Unicode"
                log.warning(f"Some traffic could not be stored for review: {reason}")
            self._failing = True


def _case(served: Served) -> Case:
    case, order = Case.of(served.pair, served.result.segment, served.result.choice), served.order
    return replace(case, version=served.version, formality=manner(order.formality), markup=order.markup != "text")


def _tallies(answers: list[Served]) -> list[Tally]:
    texts: Counter[tuple[str, str, str]] = Counter()
    costs: dict[tuple[str, str, str], float] = {}
    for served in answers:
        group = filed_under(served.pair), served.version, served.result.choice.engine or ""
        texts[group] += 1
        costs[group] = costs.get(group, 0) + served.result.cost
    return [Tally(group[0], today(), *group[1:], count, costs[group]) for group, count in texts.items()]
