"""Judges' part in the choices. A judge that helped to choose will favour its own picks, so it is also left out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging import WARNING, LogRecord
from typing import NamedTuple

from hexapla.core.console import log
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import judges_in
from hexapla.evaluation.systems import picked_text
from hexapla.model.decision import choose_all
from hexapla.model.fitting import FittedReranker, fit_reranker
from hexapla.model.model import Model
from hexapla.model.settings import TrainingSettings


class JudgesPart(NamedTuple):
    judges: tuple[str, ...] = ()  # those that had a say, if their scores changed any choice
    unaided: Sequence[str] = ()  # then, the texts picked with all scores hidden


def judges_part(
    segments: Sequence[Segment], choices: Sequence[Choice], trained: Model | FittedReranker, settings: TrainingSettings
) -> JudgesPart:
    """`choices` are by a model, or by a fit to these same segments with these `settings`."""
    model = trained if isinstance(trained, Model) else trained.model
    idle = {name for name, scale in model.judges.items() if not scale.weight} - _features(model)
    judges = tuple(name for name in judges_in(segments) if name not in idle)
    if not judges:
        return JudgesPart()
    with _quiet():
        picks = iter(_without_judges([s._replace(scores=None) for s in segments if s.texts], trained, settings))
    unaided = [next(picks).text if segment.texts else "" for segment in segments]
    return JudgesPart() if unaided == list(map(picked_text, segments, choices)) else JudgesPart(judges, unaided)


def _features(model: Model) -> set[str]:
    """The judges whose scores a reranker reads itself."""
    extractors = (getattr(one.reranker, "extractor", None) for one in (model, *model.ensemble))
    return {name for extractor in extractors if extractor for name in extractor.usual_scores}


def _without_judges(hidden: list[Segment], trained: Model | FittedReranker, settings: TrainingSettings) -> list[Choice]:
    if isinstance(trained, Model):
        return list(choose_all(hidden, trained, estimate=False))
    if _features(trained.model):  # its out-of-fold scores have the judges' in them
        return fit_reranker(hidden, trained.model.language, settings).picks()
    return trained.picks()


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
