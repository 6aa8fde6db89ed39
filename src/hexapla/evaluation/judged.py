"""Judges' part in the choices. A judge that helped to choose will favour its own picks, so it is also left out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from logging import WARNING, LogRecord
from typing import NamedTuple

import numpy as np

from hexapla.core.console import log
from hexapla.core.segment import Segment


class JudgesPart(NamedTuple):
    judges: tuple[str, ...] = ()  # those whose scores changed some choice
    unaided: Sequence[str] = ()  # the texts picked with all scores hidden, if there are such judges


def is_judged(segment: Segment) -> bool:
    return any(np.isfinite(row).any() for row in (segment.scores or {}).values())


def judges_in(segments: Sequence[Segment]) -> list[str]:
    return sorted({name for segment in segments for name in segment.scores or ()})


def judges_part(segments: Sequence[Segment], choose: Callable[[Sequence[Segment]], list[str]]) -> JudgesPart:
    """Found by trial, so it holds for any kind of model. `choose` picks texts, given some scores hidden."""
    judges = judges_in(segments)

    def picked(hidden: Collection[str]) -> list[str]:
        with _quiet():
            return choose([_without(segment, hidden) for segment in segments])

    if not judges or (aided := picked(())) == (unaided := picked(judges)):
        return JudgesPart()
    if len(judges) > 1:  # judges that agree can stand in for each other, and then all count
        judges = [judge for judge in judges if picked([judge]) != aided] or judges
    return JudgesPart(tuple(judges), unaided)


@contextmanager
def _quiet() -> Iterator[None]:
    """A model warns of scores that it misses, but these were hidden on purpose."""

    def hide(record: LogRecord) -> bool:
        return record.levelno > WARNING

    log.addFilter(hide)
    try:
        yield
    finally:
        log.removeFilter(hide)


def _without(segment: Segment, judges: Collection[str]) -> Segment:
    scores = {name: row for name, row in (segment.scores or {}).items() if name not in judges}
    errors = tuple(error for error in segment.errors if error.judge not in judges)
    return segment._replace(scores=scores or None, errors=errors)
