"""The wanted units of several documents go through the pipeline together. Each gets the best that it can hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, check_trained_for
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import Scales
from hexapla.formats.lines import open_output
from hexapla.formats.output import explanation
from hexapla.localisation.assembling import as_written, translation_of, with_estimate
from hexapla.localisation.choosing import Answer, fitting, usability_guard
from hexapla.localisation.consistency import Inconsistency, consistent
from hexapla.localisation.document import Failure, Unit, UnitError, UnitTranslation
from hexapla.localisation.icu import Message
from hexapla.localisation.memory import TranslationMemory, whole_source
from hexapla.localisation.planning import Outline, Restored, Task, task_of
from hexapla.model.decision import estimated
from hexapla.model.model import Model
from hexapla.model.untrained import model_for
from hexapla.pipeline.options import CORRECTION, Options, Result
from hexapla.pipeline.translator import Translator
from hexapla.store.corrections import Corrections
from hexapla.text.codes.masking import plain


@dataclass
class FileReport:
    """What became of a file's units."""

    translated: int = 0  # by engines
    from_memory: int = 0  # or from reviewers' corrections
    copied: int = 0  # blank, or nothing but codes and punctuation
    kept: int = 0  # had a translation already
    locked: int = 0
    failures: list[Failure] = field(default_factory=list)  # left untranslated
    flags: Counter[str] = field(default_factory=Counter)  # how many translations failed each guard
    # One for each sentence. `segment` is its unit's number, and `text` is as the file has it, less XML elements.
    choices: list[Choice] = field(default_factory=list)
    unmarked: int = 0  # of those translated, how many were safe enough to need no review
    unknown_risk: int = 0  # and how many had one candidate and no judge
    inconsistencies: list[Inconsistency] = field(default_factory=list)  # in terms or address, that no choice could mend

    def _count(self, translation: UnitTranslation) -> None:
        if translation.machine:
            self.translated += 1
            self.unmarked += not translation.needs_review
            self.unknown_risk += translation.risk is None
        elif translation.origin:
            self.from_memory += 1
        else:
            self.copied += 1
        for flag in translation.flags:
            self.flags[flag] += 1

    def explain(self, path: Location) -> None:
        """Write the reasons for each choice, as `combine --explain` does, and the text that its spans are of."""
        with open_output(Path(path)) as stream:
            stream.writelines(explanation(choice, text=choice.text) for choice in self.choices)


class _Estimator:
    """The pipeline's estimate is of its own choice, and says nothing of a runner-up."""

    def __init__(self, results: Sequence[Result], model: Model | None, scales: Scales) -> None:
        self._results, self._given, self._scales = results, model, scales

    @cached_property
    def _model(self) -> Model:
        return model_for([result.segment for result in self._results], self._given, self._scales)

    def estimated(self, restored: Restored, answer: Answer) -> Restored:
        if not isinstance(answer, Result) or restored.choice == answer.choice:
            return restored
        return restored._replace(choice=estimated([answer.segment], [restored.choice], self._model)[0])


class FilePlan:
    """What one document's units need, and what became of them. Making it asks no engine."""

    def __init__(self, outline: Outline, pair: LanguagePair, memory: TranslationMemory) -> None:
        self._pair, self.report = pair, FileReport()
        self._outline = outline
        self._tasks = list(self._plan(memory))

    @property
    def items(self) -> list[Segment]:
        asked = ((task.unit, [one for one, answer in task.sentences if answer is None]) for task in self._tasks)
        return [segment for unit, sentences in asked for segment in self._outline.segments(unit, sentences)]

    def _fill_all(self, results: Iterator[Result], estimator: _Estimator, options: Options, alternatives: bool) -> None:
        for task in self._tasks:
            answers = [answer or next(results) for _, answer in task.sentences]
            try:
                self._fill(task, answers, estimator, options, alternatives)
            except UnitError as error:
                self.report.failures.append(Failure(task.number, task.unit.place, str(error)))
                self.report.choices += [_no_choice(answer.choice, task.number) for answer in answers]
        self.report.failures.sort()

    def _take_corrections(self, corrections: Corrections, formality: str) -> None:
        """Reviewers saw the source unmasked. One correction cannot serve several plural forms."""
        tasks = [one for one in self._tasks if len(one.messages) == 1 and not (one.unit.forms or one.sentences[0][1])]
        segments = [Segment(plain(task.unit.sources[0]), context=self._outline.context_of(task.unit)) for task in tasks]
        for task, text in zip(tasks, corrections.find(segments, self._pair, formality), strict=True):
            source = whole_source(task.unit.sources[0], task.unit.format.syntax) if text else None
            content = source.restore(source.tag_translation([text])) if source and text else None
            if source and content and task.unit.fits([plain(content)]):
                task.messages[:] = [Message([source])]
                task.sentences[:] = [(source, Restored(content, Choice(plain(content), CORRECTION)))]

    def _plan(self, memory: TranslationMemory) -> Iterator[Task]:
        for number, unit in enumerate(self._outline.units, 1):
            if unit.status != "wanted":
                self.report.locked += unit.status == "locked"
                self.report.kept += unit.status != "locked"
                continue
            try:
                yield task_of(number, self._outline.in_context(number), self._pair, memory)
            except UnitError as error:
                self.report.failures.append(Failure(number, unit.place, str(error)))

    def _fill(
        self, task: Task, answers: list[Answer], estimator: _Estimator, options: Options, alternatives: bool
    ) -> None:
        """Fill a unit with the best translation that it can take."""
        combinations = fitting(task, answers, options)
        if (chosen := next(combinations, None)) is None:
            raise UnitError("no translation fits its length limit")
        chosen = list(map(estimator.estimated, chosen, answers))
        choices = list(as_written(task, chosen))
        translation = _triaged(with_estimate(translation_of(task, chosen), choices), task.unit, options.max_risk)
        task.unit.fill(translation, [translation_of(task, other) for other in combinations] if alternatives else [])
        self.report._count(translation)
        self.report.choices += choices


def fill_units(
    plans: Sequence[FilePlan],
    pair: LanguagePair,
    translator: Translator,
    options: Options,
    known: Iterable[tuple[str, str]] = (),
    *,
    alternatives: bool = False,
) -> list[Inconsistency]:
    """All in one run of the pipeline, so that batches are full and a repeated text is asked for once.

    The choices are made to agree with each other and with the `known` translations. Returns what still does not.
    """
    check_trained_for(options.model.language if options.model else None, pair)
    for plan in plans if options.corrections else ():
        plan._take_corrections(translator.corrections, options.formality)
    if options.budget:  # a budget asks another engine when the answers so far fail a guard
        guard = usability_guard([task for plan in plans for task in plan._tasks])
        options = replace(options, guards=(*options.guards, guard))
    items, options = [item for plan in plans for item in plan.items], replace(options, corrections=False)
    scales = translator.panel.scales
    results, remaining = (
        consistent(translator.translate(items, pair, options), known, options, scales) if items else ([], [])
    )
    rest, estimator = iter(results), _Estimator(results, options.model, scales)
    for plan in plans:
        plan._fill_all(rest, estimator, options, alternatives)
    return remaining


def _triaged(translation: UnitTranslation, unit: Unit, max_risk: float | None) -> UnitTranslation:
    if max_risk is None or not translation.machine:
        return translation
    safe = translation.risk is not None and translation.risk <= max_risk and not (translation.flags or unit.keeps_draft)
    return translation._replace(triage="safe" if safe else "review")


def _no_choice(choice: Choice, number: int) -> Choice:
    return Choice("", None, None, choice.consulted, choice.scores, ("failed",), choice.rejected, segment=number)
