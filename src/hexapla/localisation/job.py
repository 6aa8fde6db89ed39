"""Translating a file: its units go through the pipeline, and each gets the best translation that it can hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.files import Location, claimed, stamp_of
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import Scales
from hexapla.formats.lines import open_output
from hexapla.formats.output import check_outputs, explanation
from hexapla.localisation.assembling import as_written, translation_of, with_estimate
from hexapla.localisation.choosing import Answer, fitting, usability_guard
from hexapla.localisation.document import Failure, Unit, UnitError, UnitTranslation
from hexapla.localisation.icu import Message
from hexapla.localisation.memory import TranslationMemory, whole_source
from hexapla.localisation.planning import Outline, Restored, Task, task_of
from hexapla.localisation.registry import is_bilingual, open_document
from hexapla.model.decision import estimated
from hexapla.model.model import Model
from hexapla.model.untrained import model_for
from hexapla.pipeline.options import CORRECTION, DEFAULTS, Options, Result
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


class FileJob:
    """Reads and checks the file and the memories. No engine is asked before `run`."""

    @checked
    def __init__(
        self,
        path: Location,
        output: Location | None,
        language: LanguagePair | str | None = None,
        *,
        memories: Sequence[Location] = (),
        context: str = "",
        encoding: str = "utf-8",
    ) -> None:
        path, memory_paths = Path(path), list(map(Path, memories))
        self._output = None if output is None else Path(output)
        others = [memory for memory in memory_paths if memory.resolve() != path.resolve()]
        check_outputs([self._output], others if is_bilingual(path) else [path, *others])
        self._stamp = stamp_of(self._output)
        self._document = open_document(path, encoding, self._output)
        self.pair = self._document.language(as_pair(language))
        self._report = FileReport()
        memory = TranslationMemory(memory_paths, self.pair, encoding)
        self._outline = Outline(self._document.units(self.pair), path.name, context)
        self._tasks = list(self._plan(memory))

    @property
    def items(self) -> list[Segment]:
        """What engines will be asked, for `Translator.estimate`."""
        asked = ((task.unit, [one for one, answer in task.sentences if answer is None]) for task in self._tasks)
        return [segment for unit, sentences in asked for segment in self._outline.segments(unit, sentences)]

    @checked
    def run(self, translator: Translator, options: Options = DEFAULTS, *, alternatives: bool = False) -> FileReport:
        """Translate and write the file; call it once. `alternatives` adds the runners-up to XLIFF."""
        check_trained_for(options.model.language if options.model else None, self.pair)
        if alternatives and not self._document.takes_alternatives:
            log.warning("This format has no place for alternatives, so none are written. XLIFF has one.")
        if options.max_risk is not None and not self._document.marks_for_review:
            log.warning("This format has no mark for review to leave out, so the limit on risk changes nothing.")
            options = replace(options, max_risk=None)
        if options.corrections:
            self._take_corrections(translator.corrections, options.formality)
        if options.budget:  # a budget asks another engine when the answers so far fail a guard
            options = replace(options, guards=(*options.guards, usability_guard(self._tasks)))
        items, options = self.items, replace(options, corrections=False)
        results = translator.translate(items, self.pair, options) if items else []
        rest, estimator = iter(results), _Estimator(results, options.model, translator.panel.scales)
        for task in self._tasks:
            answers = [answer or next(rest) for _, answer in task.sentences]
            try:
                self._fill(task, answers, estimator, options, alternatives)
            except UnitError as error:
                self._report.failures.append(Failure(task.number, task.unit.place, str(error)))
                self._report.choices += [_no_choice(answer.choice, task.number) for answer in answers]
        with claimed(self._output, self._stamp):
            self._document.write(self._output)
        self._report.failures.sort()
        return self._report

    def _take_corrections(self, corrections: Corrections, formality: str) -> None:
        """Reviewers saw the source unmasked. One correction cannot serve several plural forms."""
        tasks = [one for one in self._tasks if len(one.messages) == 1 and not (one.unit.forms or one.sentences[0][1])]
        segments = [Segment(plain(task.unit.sources[0]), context=self._outline.context_of(task.unit)) for task in tasks]
        for task, text in zip(tasks, corrections.find(segments, self.pair, formality), strict=True):
            source = whole_source(task.unit.sources[0], task.unit.format.syntax) if text else None
            content = source.restore(source.tag_translation([text])) if source and text else None
            if source and content and task.unit.fits([plain(content)]):
                task.messages[:] = [Message([source])]
                task.sentences[:] = [(source, Restored(content, Choice(plain(content), CORRECTION)))]

    def _plan(self, memory: TranslationMemory) -> Iterator[Task]:
        for number, unit in enumerate(self._outline.units, 1):
            if unit.status != "wanted":
                self._report.locked += unit.status == "locked"
                self._report.kept += unit.status != "locked"
                continue
            try:
                yield task_of(number, self._outline.in_context(number), self.pair, memory)
            except UnitError as error:
                self._report.failures.append(Failure(number, unit.place, str(error)))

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
        self._report._count(translation)
        self._report.choices += choices


def _triaged(translation: UnitTranslation, unit: Unit, max_risk: float | None) -> UnitTranslation:
    if max_risk is None or not translation.machine:
        return translation
    safe = translation.risk is not None and translation.risk <= max_risk and not (translation.flags or unit.keeps_draft)
    return translation._replace(triage="safe" if safe else "review")


def _no_choice(choice: Choice, number: int) -> Choice:
    return Choice("", None, None, choice.consulted, choice.scores, ("failed",), choice.rejected, segment=number)
