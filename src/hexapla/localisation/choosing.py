"""Among a sentence's candidates, those that its unit can hold: their codes come back, and they fit its length."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from hexapla.core.segment import Choice, Segment
from hexapla.guards.checks import Check, Guard
from hexapla.localisation.document import UnitError
from hexapla.localisation.planning import Restored, Task
from hexapla.pipeline.options import Options, Result
from hexapla.selection.ranking import is_translation, rankings
from hexapla.text.codes.masking import Code, Content, Masked, plain

Answer = Restored | Result


def fitting(task: Task, answers: Sequence[Answer], options: Options) -> Iterator[list[Restored]]:
    """The translations that a unit can take, best first, each with a part for each of its sentences."""
    best, others = [], []
    for (sentence, _), answer in zip(task.sentences, answers, strict=True):
        others.append(ranked := _restorable(sentence, answer, options))
        if (first := next(ranked, None)) is None:
            raise UnitError(_why_unusable(answer))
        best.append(first)
    return (combination for combination in _combinations(best, others) if _fits(task, combination))


def usability_guard(tasks: list[Task]) -> Guard:
    """Flags a text that no unit with this source could take."""
    uses: dict[str, list[tuple[Masked, Task]]] = defaultdict(list)
    for task in tasks:
        for sentence, _ in task.sentences:
            uses[sentence.text].append((sentence, task))

    def takes(sentence: Masked, task: Task, text: str) -> bool:
        content = sentence.restore(text)
        return content is not None and (len(task.messages) > 1 or task.unit.fits([plain(content)]))

    return cache(lambda source, text: None if any(takes(*use, text) for use in uses[source]) else "unusable")


def lenient_check(sentence: Masked, usual: Check) -> Check:
    """The guards do not know that a figure may be left out, so they judge such a candidate with it put back."""
    source = sentence.restore(sentence.text) or []
    if not (optional := _optional_in(source)):
        return usual
    figures = _figures_in(source) | {code.sample for code in optional}

    def check(segment: Segment, text: str) -> tuple[str, ...]:
        content = sentence.restore(text) or source
        if (lost := [code for code in optional if code not in content]) and _figures_in(content) <= figures:
            text = sentence.tag_translation([*lost, " ", *content])
        return usual(segment, text)

    return check


def _why_unusable(answer: Answer) -> str:
    if isinstance(answer, Result) and not answer.translated:
        errors = "; ".join(f"{engine}: {error}" for engine, error in answer.errors.items())
        return f"no engine translated it ({errors})"
    return "no translation kept its inline codes and placeholders intact"


def _restorable(sentence: Masked, answer: Answer, options: Options) -> Iterator[Restored]:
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
            yield Restored(content, choice)


def _ranking(sentence: Masked, result: Result, options: Options) -> Iterator[Choice]:
    flagged = result.choice.flags or result.choice.rejected
    if not (optional := _optional_in((flagged and sentence.restore(sentence.text)) or [])):
        return options.ranking(result)
    check = lenient_check(sentence, options.check)
    if not any(code.sample for code in optional):  # an engine that saw no number has lost it by accident
        return (choice._replace(flags=check(result.segment, choice.text)) for choice in options.ranking(result))
    return next(rankings([result.segment], np.array(result.choice.scores), options.engine_order, check))


def _optional_in(content: Content) -> list[Code]:
    return [part for part in content if isinstance(part, Code) and part.optional]


def _figures_in(content: Content) -> set[str]:
    return {str(int(figure[:9])) for figure in re.findall(r"\d+", plain(content))}


def _combinations(best: list[Restored], others: Sequence[Iterator[Restored]]) -> Iterator[list[Restored]]:
    """A translation for each sentence of a unit: all the best, all the second best ... and all the shortest."""
    yield best
    ranked = [[first, *rest] for first, rest in zip(best, others, strict=True)]
    combinations = [[row[min(rank, len(row) - 1)] for row in ranked] for rank in range(max(map(len, ranked)))]
    yield from combinations[1:]
    shortest = [min(row, key=lambda restored: len(plain(restored.content))) for row in ranked]
    if shortest not in combinations:
        yield shortest


def _fits(task: Task, combination: Sequence[Restored]) -> bool:
    """Of an ICU message, the longest case counts."""
    texts = iter([plain(restored.content) for restored in combination])
    return task.unit.fits([max(islice(texts, len(message.sentences)), key=len) for message in task.messages])
