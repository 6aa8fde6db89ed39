"""From engines' candidates to the translation of a unit: only what the file can hold, within its length limit."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from hexapla.corpus.choice import Choice
from hexapla.formats.localisation.codes import Content, Tagged, plain
from hexapla.formats.localisation.document import Translation, Unit
from hexapla.formats.localisation.message import Message
from hexapla.guards.checks import Check
from hexapla.live.request import Result


class Offer(NamedTuple):
    """A usable translation of one sentence."""

    content: Content
    choice: Choice


def offers_for(sentence: Tagged, result: Result, check: Check) -> Iterator[Offer]:
    """The distinct candidates whose codes can be restored, best first. Most units need only the first."""
    seen = set()
    for choice in _ranked(result, check):
        if choice.text not in seen and (content := sentence.restore(choice.text)) is not None:
            seen.add(choice.text)
            yield Offer(content, choice)


def _ranked(result: Result, check: Check) -> Iterator[Choice]:
    segment, choice = result.segment, result.choice
    if not segment.texts:
        return
    yield choice
    flags = [check(segment, text) for text in segment.texts]
    for at in sorted(range(len(flags)), key=lambda at: (len(flags[at]), -choice.scores[at])):
        yield choice._replace(
            text=segment.texts[at], engine=segment.engines[at], candidate=at, flags=flags[at], spans=()
        )


def fitting(unit: Unit, messages: Sequence[Message], offers: Sequence[Sequence[Offer]]) -> Iterator[list[Offer]]:
    """Ways to fill a unit, an offer for each sentence: all the best, all the second best ... and all the shortest."""
    ways = [[row[min(rank, len(row) - 1)] for row in offers] for rank in range(max(map(len, offers)))]
    shortest = [min(row, key=lambda offer: len(plain(offer.content))) for row in offers]
    for way in ways if shortest in ways else [*ways, shortest]:
        texts = (plain(offer.content) for offer in way)
        if unit.fits([max(islice(texts, len(message.sentences)), key=len) for message in messages]):
            yield way


def translation_of(messages: Sequence[Message], way: Sequence[Offer]) -> Translation:
    contents = (offer.content for offer in way)
    choices = [offer.choice for offer in way]
    engines = (engine for choice in choices for engine in (choice.engine, *(span.engine for span in choice.spans)))
    return Translation(
        [message.assemble(contents) for message in messages],
        ", ".join(dict.fromkeys(filter(None, engines))),
        machine=any(choice.consulted for choice in choices),
        flags=tuple(dict.fromkeys(flag for choice in choices for flag in choice.flags)),
    )
