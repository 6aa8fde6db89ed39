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


def offers_for(sentence: Tagged, answer: Choice | Result, check: Check) -> Iterator[Offer]:
    """The distinct candidates whose codes can be restored, best first. Most units need only the first."""
    seen = set()
    for choice in _ranked(answer, check) if isinstance(answer, Result) else [answer]:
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


def ways_to_fill(best: list[Offer], others: Sequence[Iterator[Offer]]) -> Iterator[list[Offer]]:
    """An offer for each sentence of a unit: all the best, all the second best ... and all the shortest."""
    yield best
    offers = [[first, *rest] for first, rest in zip(best, others, strict=True)]
    ways = [[row[min(rank, len(row) - 1)] for row in offers] for rank in range(max(map(len, offers)))]
    yield from ways[1:]
    shortest = [min(row, key=lambda offer: len(plain(offer.content))) for row in offers]
    if shortest not in ways:
        yield shortest


def fits(unit: Unit, messages: Sequence[Message], way: Sequence[Offer]) -> bool:
    """Of an ICU message, the longest case counts."""
    texts = iter([plain(offer.content) for offer in way])
    return unit.fits([max(islice(texts, len(message.sentences)), key=len) for message in messages])


def translation_of(messages: Sequence[Message], way: Sequence[Offer]) -> Translation:
    engines: list[str | None] = []
    flags: list[str] = []
    machine = False
    for _, choice in way:
        engines += choice.engine, *[span.engine for span in choice.spans]
        flags += choice.flags
        machine |= bool(choice.consulted)
    contents = iter([offer.content for offer in way])
    origin = ", ".join(dict.fromkeys(filter(None, engines)))
    return Translation([message.assemble(contents) for message in messages], origin, machine, (*dict.fromkeys(flags),))
