"""A unit's translation out of those of its sentences, with their estimates brought to the text that is written."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

from hexapla.core.segment import Choice
from hexapla.formats.output import doubtful_words
from hexapla.localisation.document import UnitTranslation
from hexapla.localisation.planning import MEMORY, Restored, Task
from hexapla.pipeline.options import CORRECTION
from hexapla.text.codes.masking import Content, Masked, plain
from hexapla.text.codes.offsets import Spans, moved_spans, without_codes, without_tags

_CHOICE_FORMAT = re.compile(r"\{\s*\w+\s*,\s*choice\s*,")


def translation_of(task: Task, combination: Sequence[Restored]) -> UnitTranslation:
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
        [message.assemble(contents) for message in task.messages], origin, machine, (*dict.fromkeys(flags),)
    )


def as_written(task: Task, combination: Sequence[Restored]) -> Iterator[Choice]:
    """Each sentence's choice, with the text in the file and spans of that. An ICU case has its whole message."""
    rest = iter(combination)
    for message in task.messages:
        own = [next(rest) for _ in message.sentences]
        text, placed = message.placed([restored.content for restored in own])
        for sentence, (start, content), (_, choice) in zip(message.sentences, placed, own, strict=True):
            errors = tuple((start + first, start + end) for first, end in errors_in(content, choice, sentence))
            yield choice._replace(text=text, errors=errors, segment=task.number)


def errors_in(content: Content, choice: Choice, sentence: Masked) -> Spans:
    """The doubtful words of a masked translation, in the plain text of its `content`."""
    if not choice.errors or choice.text == plain(content):
        return choice.errors
    masked = choice.text if sentence.markup == "text" else without_tags(choice.text)
    return moved_spans(choice.errors, masked, without_codes(content))


def with_estimate(translation: UnitTranslation, choices: Sequence[Choice]) -> UnitTranslation:
    """A unit has an error if any of its sentences has, and is as good as the worst."""
    made = [one for one in choices if one.consulted]
    known = [(one.quality, one.risk) for one in made if one.quality is not None and one.risk is not None]
    quality = risk = None
    if known and len(known) == len(made):
        qualities, risks = zip(*known, strict=True)
        quality, risk = min(qualities), reduce(lambda so_far, one: so_far + one - so_far * one, risks)
    return translation._replace(
        quality=quality,
        risk=risk,
        errors=tuple(span for one in made for span in one.errors),
        words=(*dict.fromkeys(word for one in made for word in doubtful_words(one)),),
    )
