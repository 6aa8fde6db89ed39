"""From a document's units to the sentences that engines get."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.segment import Choice, Context, Segment
from hexapla.localisation.directives import format_of
from hexapla.localisation.document import Unit, UnitError
from hexapla.localisation.fuzzy import NearestMatches
from hexapla.localisation.hints import as_neighbour, with_hints
from hexapla.localisation.icu import Message, is_icu, is_simple_message, message_of
from hexapla.localisation.memory import TranslationMemory
from hexapla.text.codes.accelerators import usual_mark
from hexapla.text.codes.masking import Content, Masked, plain
from hexapla.text.codes.patterns import VERBATIM, Syntax

MEMORY = "memory"  # in place of an engine's name


class Restored(NamedTuple):
    """A usable translation of one sentence."""

    content: Content
    choice: Choice


class Task(NamedTuple):
    number: int
    unit: Unit
    messages: list[Message]
    sentences: list[tuple[Masked, Restored | None]]  # each with its answer, where that takes no call


class Outline:
    """A file's units, and what only the whole file tells of each: its neighbours, its syntax and its accelerators."""

    def __init__(self, units: Iterable[Unit], name: str, about: str) -> None:
        self.units = list(units)
        self._name, self._about = name, about
        self._neighbours = ["", *map(as_neighbour, self.units), ""]
        self._mark = usual_mark(plain(unit.sources[0]) for unit in self.units)
        self._is_icu = any(is_icu(source) for unit in self.units for source in unit.sources)

    def in_context(self, number: int) -> Unit:
        """The unit of this number, counted from 1."""
        unit = self.units[number - 1]
        if unit.format.syntax in (Syntax(), VERBATIM) and is_simple_message(unit.sources[0], self._is_icu):
            unit = unit._replace(format=format_of(("icu",)))
        before, after = self._neighbours[number - 1], self._neighbours[number + 1]
        return unit._replace(context=unit.context._replace(before=before, after=after))

    def context_of(self, unit: Unit) -> Context:
        return unit.context._replace(notes=f"{self._about}\n{unit.context.notes}".strip())

    def segments(self, unit: Unit, sentences: Sequence[Masked]) -> Iterator[Segment]:
        """Some sentences of a unit, as the pipeline takes them."""
        shared, context = Segment("", document=self._name, accelerator=self._mark), self.context_of(unit)
        for one in sentences:
            yield shared._replace(source=one.text, markup=one.markup, context=with_hints(context, unit, one))


def task_of(number: int, unit: Unit, pair: LanguagePair, memory: TranslationMemory) -> Task:
    if memory.fuzzy:
        unit = unit._replace(context=unit.context._replace(matches=NearestMatches(memory.fuzzy)))
    task = Task(number, unit, [], [])
    for at, (source, match) in enumerate(zip(unit.sources, memory.matches(unit), strict=True)):
        known = None
        if match:
            known = Restored(match.content, Choice(plain(match.content), MEMORY, flags=match.flags))
        elif unit.forms and not unit.forms[at].needed:
            known = Restored([], Choice(""))
        message = Message([Masked([], VERBATIM)]) if known else message_of(source, unit.format.syntax, pair)
        task.messages.append(message)
        for sentence in message.sentences:
            check_length(sentence.text)
            task.sentences.append((sentence, known or (None if sentence.has_words else _copy_of(sentence))))
    return task


def check_length(text: str) -> None:
    if len(text) > SEGMENT_CHARACTERS:
        raise UnitError(f"it has more than {SEGMENT_CHARACTERS:,} characters; split it")


def _copy_of(sentence: Masked) -> Restored:
    content = sentence.restore(sentence.text)
    if content is None:
        raise UnitError("its placeholders are malformed")
    return Restored(content, Choice(sentence.text))
