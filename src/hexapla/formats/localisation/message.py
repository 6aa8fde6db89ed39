"""A source as the sentences that engines get: one, or one for each case of an ICU message."""

from collections.abc import Iterator
from typing import NamedTuple

from hexapla.corpus.language import LanguagePair
from hexapla.formats.localisation import icu
from hexapla.formats.localisation.codes import Content, Syntax, Tagged, joined


class Message(NamedTuple):
    sentences: list[Tagged]
    frame: list[str | Content] | None = None  # of an ICU message

    def assemble(self, translations: Iterator[Content]) -> Content:
        """The translated message. Takes one translation for each sentence."""
        if self.frame is None:
            return next(translations)
        parts = (icu.quoted(next(translations)) if isinstance(part, list) else [part] for part in self.frame)
        return joined(piece for part in parts for piece in part)


def message_of(source: Content, syntax: Syntax, pair: LanguagePair) -> Message:
    """Raises `UnitError` for an ICU message that cannot be taken apart."""
    if not icu.is_icu(source):
        return Message([Tagged(source, syntax)])
    frame = icu.take_apart(source, pair)
    return Message([Tagged(part, icu.SYNTAX) for part in frame if isinstance(part, list)], frame)
