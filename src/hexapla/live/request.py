"""What goes into the live pipeline, and what comes out."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment
from hexapla.engines.engine import Formality, Markup
from hexapla.guards.checks import Check, Guard, flags_of
from hexapla.guards.glossary import Glossary
from hexapla.model.model import Model

Guards = tuple[Guard, ...]
PREFERRING: dict[str, Formality] = {"more": "prefer_more", "less": "prefer_less"}  # rules out no engine


class Item(NamedTuple):
    """One text to translate. With markup it is a fragment of XML or HTML, and so are its candidates."""

    source: str
    context: str = ""
    markup: Markup = "text"


class Options(NamedTuple):
    model: Model | None = None
    budget: float | None = None  # calls for each segment, on average
    fuse: bool = False
    formality: Formality = "default"  # "more" and "less" rule out the engines that cannot obey
    glossary: Glossary | None = None
    guards: Guards = ()
    engines: Collection[str] | None = None  # the only ones that may be asked
    deadline: float | None = None  # seconds, after which the candidates so far have to do
    first_only: bool = False  # ask one engine, and the next only if it fails
    guessed_source: bool = False  # engines that detect the language themselves are left to do so
    spend: float | None = None  # in place of `budget`, as `Budget` has them
    match: str | None = None

    @property
    def limited(self) -> bool:
        return (self.budget, self.spend, self.match) != (None, None, None)

    @property
    def all_guards(self) -> Guards:
        return (*self.guards, self.glossary) if self.glossary else self.guards

    @property
    def check(self) -> Check:
        return self.model.check(self.all_guards) if self.model else partial(flags_of, guards=self.all_guards)


class Result(NamedTuple):
    segment: Segment
    choice: Choice
    cost: float  # of the calls made for it; nothing for a cached or shared answer
    errors: Mapping[str, str]  # why each failed engine failed

    @property
    def translated(self) -> bool:
        return bool(self.segment.texts) or not self.segment.source.strip()


class Estimate(NamedTuple):
    engine: str
    texts: int  # distinct ones still to ask for
    cached: int
    calls: int
    characters: int
    cost: float


def spaced_like(source: str, text: str) -> str:
    """The text with the white space that is around the source, which is not blank."""
    return source[: -len(source.lstrip())] + text + source[len(source.rstrip()) :]
