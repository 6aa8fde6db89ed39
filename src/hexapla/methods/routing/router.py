"""The router: for a source alone, the engines from the most to the least promising."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from hexapla.base.arrays import Floats
from hexapla.base.errors import InputError
from hexapla.base.progress import log
from hexapla.features.source.describer import Describer
from hexapla.features.source.size import sizes_of
from hexapla.features.syntax import syntax_features
from hexapla.methods.routing.advantage import Advantage
from hexapla.methods.routing.classifiers import EngineClassifiers


class Classified(Struct, frozen=True):
    learner: str
    describer: Describer
    classifiers: EngineClassifiers


class Router(Struct, frozen=True):
    """It goes by the classifiers where it has them, else by the wording where that helps, else by a fixed order."""

    engines: tuple[str, ...]  # best first
    advantage: Advantage
    by_wording: bool
    classified: Classified | None
    trials: dict[str, tuple[float, float]]  # by learner: its held-out gain over the best engine, and the standard error

    def __post_init__(self) -> None:
        if len(self.advantage.base) != len(self.engines):
            raise ValueError("the router's weights do not fit its engines")

    def preferences(self, sources: Sequence[str], advantages: Floats | None = None) -> Floats:
        """[source, engine]: higher is better, on no particular scale. Pass the advantages if they are at hand."""
        classified = self._usable()
        if not classified and not self.by_wording:
            return fixed_preferences(len(sources), len(self.engines))
        advantages = self.advantage.predict(sources) if advantages is None else advantages
        if not classified:
            return advantages
        features = classified.describer.describe(sources)
        return classified.classifiers.predict(features, advantages / sizes_of(sources)[:, None])

    def expected_gains(self, sources: Sequence[str]) -> Floats:
        """[source, engine]: the advantages, made to agree with the router on the best engine."""
        advantages = self.advantage.predict(sources)
        return put_first(advantages, self.preferences(sources, advantages))

    def summary(self) -> str:
        """What the router goes by, in a sentence."""
        if classified := self._usable():
            names, columns = [*classified.describer.names(), "wording"], classified.classifiers.columns
            used = ", ".join(names[column] for column, _ in Counter(columns.T.ravel().tolist()).most_common())
            parser = f"the parser {classified.describer.parser}" if classified.describer.parser else "no parser"
            return (
                f"Routing by {classified.learner} classifiers, with {parser}. Each reads {columns.shape[1]} "
                f"of these features: {used}."
            )
        if self.by_wording:
            return "Routing by the source's length and its character and word n-grams, with no parser."
        return "Routing in a fixed order, best engine first: cross-validation showed no gain from reading the source."

    def _usable(self) -> Classified | None:
        parser = self.classified.describer.parser if self.classified else None
        return self.classified if parser is None or _parser_works(parser) else None


def fixed_preferences(sources: int, engines: int) -> Floats:
    return np.tile(-np.arange(engines, dtype=np.float64), (sources, 1))


def put_first(advantages: Floats, preferences: Floats) -> Floats:
    """The advantages, with each source's preferred engine lifted just above the rest."""
    lifted = advantages.copy()
    lifted[np.arange(len(lifted)), preferences.argmax(1)] = advantages.max(1) + 1e-6
    return lifted


@cache
def _parser_works(name: str) -> bool:
    try:
        syntax_features(["."], name)
    except InputError as error:
        log.warning("Routing without the parser. %s", error)
        return False
    return True
