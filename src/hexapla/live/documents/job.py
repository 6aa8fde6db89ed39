"""Translating a file: plain text, a table, XLIFF, PO or TMX."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hexapla.base.limits import SEGMENT_CHARACTERS
from hexapla.base.progress import log
from hexapla.corpus.choice import Choice
from hexapla.corpus.language import LanguagePair, as_pair, check_trained_for
from hexapla.formats.explain import explanation
from hexapla.formats.lines import open_output
from hexapla.formats.localisation.codes import Tagged, plain
from hexapla.formats.localisation.document import Translation, Unit, UnitError
from hexapla.formats.localisation.files import is_bilingual, open_document
from hexapla.formats.localisation.message import Message, message_of
from hexapla.formats.localisation.xliff1 import Xliff1
from hexapla.formats.localisation.xliff2 import Xliff2
from hexapla.formats.output import check_outputs
from hexapla.formats.tables.json_lines import json_line
from hexapla.guards.checks import Check, Guard
from hexapla.live.documents.fitting import fits, offers_for, translation_of, ways_to_fill
from hexapla.live.documents.memory import Memory
from hexapla.live.request import Item, Options, Result
from hexapla.live.translator import DEFAULTS, Translator

MEMORY = "memory"  # in place of an engine's name


class Failure(NamedTuple):
    unit: int  # counted from 1
    place: str
    reason: str


@dataclass
class Report:
    """What became of a file's units."""

    translated: int = 0  # by engines
    from_memory: int = 0
    copied: int = 0  # blank, or nothing but codes and punctuation
    kept: int = 0  # had a translation already
    locked: int = 0
    failures: list[Failure] = field(default_factory=list)  # left untranslated
    flags: Counter[str] = field(default_factory=Counter)  # how many translations tripped each guard
    choices: list[tuple[int, Choice]] = field(default_factory=list)  # for each sentence, with its unit's number

    def count(self, translation: Translation) -> None:
        if translation.machine:
            self.translated += 1
        elif translation.origin == MEMORY:
            self.from_memory += 1
        else:
            self.copied += 1
        for flag in translation.flags:
            self.flags[flag] += 1

    def explain(self, path: Path) -> None:
        """Write the reasons for each choice, as `combine --explain` does."""
        with open_output(path) as stream:
            stream.writelines(json_line(explanation(number, choice)) for number, choice in self.choices)


class _Task(NamedTuple):
    number: int
    unit: Unit
    messages: list[Message]
    sentences: list[tuple[Tagged, Choice | None]]  # each with its answer, where that takes no call


class FileJob:
    """Reads and checks the file and the memories. No engine is asked before `run`."""

    def __init__(
        self,
        path: Path | str,
        output: Path | str | None,
        language: LanguagePair | str | None = None,
        *,
        memories: Sequence[Path | str] = (),
        context: str = "",
        encoding: str = "utf-8",
    ) -> None:
        path, memory_paths = Path(path), list(map(Path, memories))
        self._output = None if output is None else Path(output)
        others = [memory for memory in memory_paths if memory.resolve() != path.resolve()]
        check_outputs([self._output], others if is_bilingual(path) else [path, *others])
        self._document = open_document(path, encoding, self._output)
        self.pair = self._document.language(as_pair(language))
        self._report = Report()
        self._tasks = list(self._plan(Memory(memory_paths, self.pair, encoding)))
        self.items = [  # what engines will be asked, for `Translator.estimate`
            Item(sentence.text, f"{context}\n{task.unit.context}".strip(), sentence.markup)
            for task in self._tasks
            for sentence, answer in task.sentences
            if answer is None
        ]

    def run(self, translator: Translator, options: Options = DEFAULTS, *, alternatives: bool = False) -> Report:
        """Translate and write the file; call it once. `alternatives` adds the runners-up to XLIFF."""
        check_trained_for(options.model.language if options.model else None, self.pair)
        if alternatives and not isinstance(self._document, Xliff1 | Xliff2):
            log.warning("Only XLIFF has a place for alternatives, so none are written.")
        if options.limited:  # a budget asks another engine when the answers so far trip a guard
            options = options._replace(guards=(*options.guards, _usability(self._tasks)))
        results = iter(translator.translate(self.items, self.pair, options) if self.items else ())
        check = options.check
        for task in self._tasks:
            answers = [answer or next(results) for _, answer in task.sentences]
            try:
                self._settle(task, answers, check, alternatives)
            except UnitError as error:
                self._report.failures.append(Failure(task.number, task.unit.place, str(error)))
                self._report.choices += [(task.number, _no_choice(answer)) for answer in answers]
        self._document.write(self._output)
        self._report.failures.sort()
        return self._report

    def _plan(self, memory: Memory) -> Iterator[_Task]:
        for number, unit in enumerate(self._document.units(self.pair), 1):
            if unit.status != "wanted":
                self._report.locked += unit.status == "locked"
                self._report.kept += unit.status != "locked"
                continue
            try:
                yield _task(number, unit, self.pair, memory)
            except UnitError as error:
                self._report.failures.append(Failure(number, unit.place, str(error)))

    def _settle(self, task: _Task, answers: list[Choice | Result], check: Check, alternatives: bool) -> None:
        """Fill a unit with the best translation that it can take."""
        unit, messages = task.unit, task.messages
        best, others = [], []
        for (sentence, _), answer in zip(task.sentences, answers, strict=True):
            others.append(offers := offers_for(sentence, answer, check))
            if (first := next(offers, None)) is None:
                raise UnitError(_why_unusable(answer))
            best.append(first)
        ways = (way for way in ways_to_fill(best, others) if fits(unit, messages, way))
        if (chosen := next(ways, None)) is None:
            raise UnitError("no translation fits its length limit")
        translation = translation_of(messages, chosen)
        unit.fill(translation, [translation_of(messages, way) for way in ways] if alternatives else [])
        self._report.count(translation)
        self._report.choices += [(task.number, offer.choice) for offer in chosen]


def _task(number: int, unit: Unit, pair: LanguagePair, memory: Memory) -> _Task:
    task = _Task(number, unit, [], [])
    for source, match in zip(unit.sources, memory.matches(unit), strict=True):
        message = Message([match.source]) if match else message_of(source, unit.syntax, pair)
        task.messages.append(message)
        for sentence in message.sentences:
            if len(sentence.text) > SEGMENT_CHARACTERS:
                raise UnitError(f"it has more than {SEGMENT_CHARACTERS:,} characters; split it")
            answer = None
            if match:
                answer = Choice(match.translation, MEMORY, None, (), ())
            elif not sentence.has_words:
                answer = Choice(sentence.text, None, None, (), ())
            task.sentences.append((sentence, answer))
    return task


def _usability(tasks: list[_Task]) -> Guard:
    """Flags a text that no unit with this source could take."""
    uses: dict[str, list[tuple[Tagged, _Task]]] = defaultdict(list)
    for task in tasks:
        for sentence, _ in task.sentences:
            uses[sentence.text].append((sentence, task))

    def takes(sentence: Tagged, task: _Task, text: str) -> bool:
        content = sentence.restore(text)
        return content is not None and (len(task.messages) > 1 or task.unit.fits([plain(content)]))

    return cache(lambda source, text: None if any(takes(*use, text) for use in uses[source]) else "unusable")


def _why_unusable(answer: Choice | Result) -> str:
    if isinstance(answer, Result) and not answer.translated:
        errors = "; ".join(f"{engine}: {error}" for engine, error in answer.errors.items())
        return f"no engine translated it ({errors})"
    return "no translation kept its inline codes and placeholders intact"


def _no_choice(answer: Choice | Result) -> Choice:
    choice = answer.choice if isinstance(answer, Result) else answer
    return choice._replace(text="", engine=None, candidate=None, flags=("failed",), spans=())
