"""How to translate, and what comes of it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hexapla.core.arguments import checked_fields, without_arrays
from hexapla.core.errors import InputError
from hexapla.core.segment import Choice, Segment
from hexapla.engines.engine import Formality
from hexapla.guards.checks import Check, Guard
from hexapla.guards.glossary import Glossary
from hexapla.model.model import Model
from hexapla.model.untrained import untrained_model
from hexapla.routing.budget import Budget
from hexapla.selection.ranking import rankings

CORRECTION = "correction"  # in place of an engine's name
PREFERRING: dict[str, Formality] = {"more": "prefer_more", "less": "prefer_less"}  # rules out no engine


@checked_fields
@dataclass(frozen=True)
class Options:
    model: Model | None = None
    budget: Budget | float | None = None  # a number is of calls for each segment, on average
    fuse: bool = False
    formality: Formality = "default"  # "more" and "less" rule out the engines that cannot obey
    glossary: Glossary | None = None
    guards: Sequence[Guard] = ()
    engines: Collection[str] | None = None  # the only ones that may be asked
    deadline: float | None = None  # seconds, after which the candidates so far have to do
    first_only: bool = False  # ask one engine, and the next only if it fails
    guessed_source: bool = False  # engines that detect the language themselves are left to do so
    corrections: bool = True  # a reviewer's correction answers its source, with no call
    prefer: str | None = None  # the engine to keep to, unless it fails a guard or the evidence against it is strong
    max_risk: float | None = None  # a translation with no more risk of a major error than this needs no review
    judges: bool = True  # ask the configuration's judges, where a verdict could matter
    repair: bool = True  # ask the configuration's model for repair, where no candidate will do
    client: str = ""  # who is asking, where several share a cache: a language model's answers stay with their client
    spend: InitVar[float | None] = None  # the other two ways to write a budget
    match: InitVar[str | None] = None

    def __post_init__(self, spend: float | None, match: str | None) -> None:
        object.__setattr__(self, "budget", Budget.of(self.budget, spend, match))
        object.__setattr__(self, "engines", without_arrays(self.engines))
        if isinstance(self.deadline, int | float) and not self.deadline > 0:
            raise InputError(f"The deadline must be above 0 seconds, not {self.deadline}; None means no deadline")
        if isinstance(self.max_risk, int | float) and not 0 <= self.max_risk <= 1:
            raise InputError(f"The limit on risk is a probability from 0 to 1, such as 0.1, not {self.max_risk}")

    @property
    def engine_order(self) -> tuple[str, ...]:
        """Best first, as far as a preference or the model says. It breaks ties."""
        return tuple(dict.fromkeys(filter(None, (self.prefer, *(self.model.engines if self.model else ())))))

    @property
    def all_guards(self) -> tuple[Guard, ...]:
        return (*self.guards, *filter(None, [self.glossary]))

    @cached_property
    def check(self) -> Check:
        return (self.model or untrained_model()).check(self.all_guards)

    def ranking(self, result: "Result") -> Iterator[Choice]:
        """The choice, and then all its candidates in the order in which `combine` would fall back on them."""
        if result.segment.texts:
            yield result.choice
            [ranking] = rankings([result.segment], np.array(result.choice.scores), self.engine_order, self.check)
            yield from (choice for choice in ranking if choice.text != result.choice.text)


DEFAULTS = Options()


class Result(NamedTuple):
    segment: Segment
    choice: Choice
    cost: float  # of the calls made for it; nothing for a cached or shared answer
    errors: Mapping[str, str]  # why each failed engine failed

    @property
    def translated(self) -> bool:
        return bool(self.segment.texts or self.choice.text) or not self.segment.source.strip()


def spaced_like(source: str, text: str) -> str:
    """The text with the white space that is around the source, which is not blank."""
    return source[: -len(source.lstrip())] + text + source[len(source.rstrip()) :]
