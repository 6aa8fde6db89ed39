"""Translating a file: its units go through the pipeline, and each gets the best translation that it can hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.files import Location, claimed, stamp_of
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.segment import Choice, Context, Segment
from hexapla.formats.lines import open_output
from hexapla.formats.output import check_outputs, explanation
from hexapla.guards.checks import Guard
from hexapla.localisation.directives import format_of
from hexapla.localisation.document import Unit, UnitError, UnitTranslation
from hexapla.localisation.icu import Message, is_icu, is_simple_message, message_of
from hexapla.localisation.memory import TranslationMemory, whole_source
from hexapla.localisation.registry import is_bilingual, open_document
from hexapla.pipeline.options import CORRECTION, DEFAULTS, Options, Result
from hexapla.pipeline.translator import Translator
from hexapla.selection.ranking import is_translation, rankings
from hexapla.store.corrections import Corrections
from hexapla.text.codes.accelerators import usual_mark
from hexapla.text.codes.masking import Code, Content, Masked, plain
from hexapla.text.codes.patterns import VERBATIM, Syntax

MEMORY = "memory"  # in place of an engine's name
_CHOICE_FORMAT = re.compile(r"\{\s*\w+\s*,\s*choice\s*,")


class Failure(NamedTuple):
    unit: int  # counted from 1
    place: str
    reason: str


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
    choices: list[Choice] = field(default_factory=list)  # one for each sentence; `segment` is its unit's number

    def _count(self, translation: UnitTranslation) -> None:
        if translation.machine:
            self.translated += 1
        elif translation.origin:
            self.from_memory += 1
        else:
            self.copied += 1
        for flag in translation.flags:
            self.flags[flag] += 1

    def explain(self, path: Location) -> None:
        """Write the reasons for each choice, as `combine --explain` does."""
        with open_output(Path(path)) as stream:
            stream.writelines(map(explanation, self.choices))


class _Restored(NamedTuple):
    """A usable translation of one sentence."""

    content: Content
    choice: Choice


class _Task(NamedTuple):
    number: int
    unit: Unit
    messages: list[Message]
    sentences: list[tuple[Masked, _Restored | None]]  # each with its answer, where that takes no call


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
        self._tasks = list(self._plan(TranslationMemory(memory_paths, self.pair, encoding)))
        self._name, self._about = path.name, context

    @property
    def items(self) -> list[Segment]:
        """What engines will be asked, for `Translator.estimate`."""
        segments = []
        for task in self._tasks:
            context, asked = self._context(task.unit), (one for one, answer in task.sentences if answer is None)
            shared = Segment("", document=self._name, context=context, accelerator=self._mark)
            segments += [shared._replace(source=one.text, markup=one.markup) for one in asked]
        return segments

    @checked
    def run(self, translator: Translator, options: Options = DEFAULTS, *, alternatives: bool = False) -> FileReport:
        """Translate and write the file; call it once. `alternatives` adds the runners-up to XLIFF."""
        check_trained_for(options.model.language if options.model else None, self.pair)
        if alternatives and not self._document.takes_alternatives:
            log.warning("This format has no place for alternatives, so none are written. XLIFF has one.")
        if options.corrections:
            self._take_corrections(translator.corrections, options.formality)
        if options.budget:  # a budget asks another engine when the answers so far fail a guard
            options = replace(options, guards=(*options.guards, _usability_guard(self._tasks)))
        items, options = self.items, replace(options, corrections=False)
        results = iter(translator.translate(items, self.pair, options) if items else ())
        for task in self._tasks:
            answers = [answer or next(results) for _, answer in task.sentences]
            try:
                self._fill(task, answers, options, alternatives)
            except UnitError as error:
                self._report.failures.append(Failure(task.number, task.unit.place, str(error)))
                self._report.choices += [_no_choice(answer)._replace(segment=task.number) for answer in answers]
        with claimed(self._output, self._stamp):
            self._document.write(self._output)
        self._report.failures.sort()
        return self._report

    def _context(self, unit: Unit) -> Context:
        return unit.context._replace(notes=f"{self._about}\n{unit.context.notes}".strip())

    def _take_corrections(self, corrections: Corrections, formality: str) -> None:
        """Reviewers saw the source unmasked. One correction cannot serve several plural forms."""
        tasks = [one for one in self._tasks if len(one.messages) == 1 and not (one.unit.forms or one.sentences[0][1])]
        segments = [Segment(plain(task.unit.sources[0]), context=self._context(task.unit)) for task in tasks]
        for task, text in zip(tasks, corrections.find(segments, self.pair, formality), strict=True):
            source = whole_source(task.unit.sources[0], task.unit.format.syntax) if text else None
            content = source.restore(source.tag_translation([text])) if source and text else None
            if source and content and task.unit.fits([plain(content)]):
                task.messages[:] = [Message([source])]
                task.sentences[:] = [(source, _Restored(content, Choice(plain(content), CORRECTION)))]

    def _plan(self, memory: TranslationMemory) -> Iterator[_Task]:
        units = list(self._document.units(self.pair))
        sources = ["", *(plain(unit.sources[0]) for unit in units), ""]
        self._mark = usual_mark(sources)
        icu_file = any(is_icu(source) for unit in units for source in unit.sources)
        for number, unit in enumerate(units, 1):
            if unit.status != "wanted":
                self._report.locked += unit.status == "locked"
                self._report.kept += unit.status != "locked"
                continue
            try:
                context = unit.context._replace(before=sources[number - 1], after=sources[number + 1])
                if unit.format.syntax in (Syntax(), VERBATIM) and is_simple_message(unit.sources[0], icu_file):
                    unit = unit._replace(format=format_of(("icu",)))
                yield _task(number, unit._replace(context=context), self.pair, memory)
            except UnitError as error:
                self._report.failures.append(Failure(number, unit.place, str(error)))

    def _fill(self, task: _Task, answers: list[_Restored | Result], options: Options, alternatives: bool) -> None:
        """Fill a unit with the best translation that it can take."""
        unit, messages = task.unit, task.messages
        best, others = [], []
        for (sentence, _), answer in zip(task.sentences, answers, strict=True):
            others.append(ranked := _restorable(sentence, answer, options))
            if (first := next(ranked, None)) is None:
                raise UnitError(_why_unusable(answer))
            best.append(first)
        combinations = (
            combination for combination in _combinations(best, others) if _fits(unit, messages, combination)
        )
        if (chosen := next(combinations, None)) is None:
            raise UnitError("no translation fits its length limit")
        translation = _translation_of(messages, chosen)
        unit.fill(
            translation,
            [_translation_of(messages, combination) for combination in combinations] if alternatives else [],
        )
        self._report._count(translation)
        self._report.choices += [restored.choice._replace(segment=task.number) for restored in chosen]


def _task(number: int, unit: Unit, pair: LanguagePair, memory: TranslationMemory) -> _Task:
    task = _Task(number, unit, [], [])
    for at, (source, match) in enumerate(zip(unit.sources, memory.matches(unit), strict=True)):
        known = None
        if match:
            known = _Restored(match.content, Choice(plain(match.content), MEMORY, flags=match.flags))
        elif unit.forms and not unit.forms[at].needed:
            known = _Restored([], Choice(""))
        message = Message([Masked([], VERBATIM)]) if known else message_of(source, unit.format.syntax, pair)
        task.messages.append(message)
        for sentence in message.sentences:
            if len(sentence.text) > SEGMENT_CHARACTERS:
                raise UnitError(f"it has more than {SEGMENT_CHARACTERS:,} characters; split it")
            task.sentences.append((sentence, known or (None if sentence.has_words else _copy_of(sentence))))
    return task


def _copy_of(sentence: Masked) -> _Restored:
    content = sentence.restore(sentence.text)
    if content is None:
        raise UnitError("its placeholders are malformed")
    return _Restored(content, Choice(sentence.text))


def _usability_guard(tasks: list[_Task]) -> Guard:
    """Flags a text that no unit with this source could take."""
    uses: dict[str, list[tuple[Masked, _Task]]] = defaultdict(list)
    for task in tasks:
        for sentence, _ in task.sentences:
            uses[sentence.text].append((sentence, task))

    def takes(sentence: Masked, task: _Task, text: str) -> bool:
        content = sentence.restore(text)
        return content is not None and (len(task.messages) > 1 or task.unit.fits([plain(content)]))

    return cache(lambda source, text: None if any(takes(*use, text) for use in uses[source]) else "unusable")


def _why_unusable(answer: _Restored | Result) -> str:
    if isinstance(answer, Result) and not answer.translated:
        errors = "; ".join(f"{engine}: {error}" for engine, error in answer.errors.items())
        return f"no engine translated it ({errors})"
    return "no translation kept its inline codes and placeholders intact"


def _no_choice(answer: _Restored | Result) -> Choice:
    return answer.choice._replace(text="", engine=None, candidate=None, flags=("failed",), spans=())


def _restorable(sentence: Masked, answer: _Restored | Result, options: Options) -> Iterator[_Restored]:
    """The ranking, less the candidates whose codes cannot be restored. Most units need only the first.

    A unit had better stay untranslated than fall back from a translation on a copy of its source.
    """
    if not isinstance(answer, Result):
        yield answer
        return
    first = None
    for choice in _ranking(sentence, answer, options):
        if is_translation(first := first or choice) and not is_translation(choice):
            return
        if (content := sentence.restore(choice.text)) is not None:
            yield _Restored(content, choice)


def _ranking(sentence: Masked, result: Result, options: Options) -> Iterator[Choice]:
    """The guards do not know that a figure may be left out, so they judge such a candidate with it put back."""
    flagged = result.choice.flags or result.choice.rejected
    source = (flagged and sentence.restore(sentence.text)) or []
    optional = [part for part in source if isinstance(part, Code) and part.optional]
    if not optional:
        return options.ranking(result)
    figures = _figures_in(source) | {code.sample for code in optional}

    def check(segment: Segment, text: str) -> tuple[str, ...]:
        content = sentence.restore(text) or source
        if (lost := [code for code in optional if code not in content]) and _figures_in(content) <= figures:
            text = sentence.tag_translation([*lost, " ", *content])
        return options.check(segment, text)

    if not any(code.sample for code in optional):  # an engine that saw no number has lost it by accident
        return (choice._replace(flags=check(result.segment, choice.text)) for choice in options.ranking(result))
    engines = options.model.engines if options.model else ()
    return next(rankings([result.segment], np.array(result.choice.scores), engines, check))


def _figures_in(content: Content) -> set[str]:
    return {str(int(figure[:9])) for figure in re.findall(r"\d+", plain(content))}


def _combinations(best: list[_Restored], others: Sequence[Iterator[_Restored]]) -> Iterator[list[_Restored]]:
    """A translation for each sentence of a unit: all the best, all the second best ... and all the shortest."""
    yield best
    ranked = [[first, *rest] for first, rest in zip(best, others, strict=True)]
    combinations = [[row[min(rank, len(row) - 1)] for row in ranked] for rank in range(max(map(len, ranked)))]
    yield from combinations[1:]
    shortest = [min(row, key=lambda restored: len(plain(restored.content))) for row in ranked]
    if shortest not in combinations:
        yield shortest


def _fits(unit: Unit, messages: Sequence[Message], combination: Sequence[_Restored]) -> bool:
    """Of an ICU message, the longest case counts."""
    texts = iter([plain(restored.content) for restored in combination])
    return unit.fits([max(islice(texts, len(message.sentences)), key=len) for message in messages])


def _translation_of(messages: Sequence[Message], combination: Sequence[_Restored]) -> UnitTranslation:
    engines: list[str | None] = []
    flags: list[str] = []
    machine = False
    for content, choice in combination:
        if choice.engine not in (MEMORY, CORRECTION) and _CHOICE_FORMAT.search(plain(content)):
            flags.append("untranslated")  # Java's choice format is kept whole, with the words in it
        engines += choice.engine, *[span.engine for span in choice.spans]
        flags += choice.flags
        machine |= bool(choice.consulted)
    contents = iter([restored.content for restored in combination])
    origin = ", ".join(dict.fromkeys(filter(None, engines)))
    return UnitTranslation(
        [message.assemble(contents) for message in messages], origin, machine, (*dict.fromkeys(flags),)
    )
