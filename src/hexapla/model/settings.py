"""The options of training, as a model keeps them, and their checks."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.errors import InputError
from hexapla.core.limits import check_segment
from hexapla.core.segment import Segment, engines_in
from hexapla.routing.features import RouterResources
from hexapla.routing.policy_training import check_prices
from hexapla.routing.router import RouterSettings, check_router_settings
from hexapla.selection.consensus.sentences import consensus_scores
from hexapla.selection.consensus.statistics import untrained_consensus
from hexapla.selection.features import FeatureSettings, fit_extractor
from hexapla.selection.objective import DEFAULT_METRICS
from hexapla.selection.tournament.classifier import TournamentSettings
from hexapla.selection.tournament.labels import USUAL_FEATURES, Cascade
from hexapla.text.batch import Batch
from hexapla.text.syntax import syntax_features

T = TypeVar("T")

METHODS = ("consensus", "tournament")
MOST_RESOURCE_LINES = 20_000  # kept of each text that was given to the router


class TrainingSettings(Struct, frozen=True):
    """The arguments of `train`."""

    method: str = "consensus"
    metrics: Sequence[str] = DEFAULT_METRICS
    tournament: TournamentSettings = TournamentSettings()
    router: RouterSettings = RouterSettings()
    prices: Mapping[str, float] = {}

    def for_engines(self, engines: Collection[str]) -> "TrainingSettings":
        """The settings to store: those of other engines are dropped, and the router's texts are cut to a limit."""
        parser, parallel, texts = self.router.resources
        kept = {engine: _spaced(lines) for engine, lines in texts.items() if engine in engines}
        return replace(
            self,
            tournament=replace(
                self.tournament, prefer=tuple(name for name in self.tournament.prefer if name in engines)
            ),
            router=self.router._replace(resources=RouterResources(parser, _spaced(parallel), kept)),
            prices=dict(self.prices),
        )

    def check(self, segments: Sequence[Segment]) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method '{self.method}'; choose from {', '.join(METHODS)}")
        if not self.metrics:
            raise InputError("Name the metrics to train towards in a list, such as chrf and bleu")
        if not any(segment.is_labelled for segment in segments):
            raise InputError(
                "Training needs references, judgments or a judge's scores; add reference.txt, --judgments or --scores, "
                "or name a judge in --config. Without them, `hexapla combine` works with no model."
            )
        if self.method != "tournament":
            if replace(self.tournament, features=FeatureSettings()) != TournamentSettings():
                raise InputError("Those options are the tournament's; add --method tournament")
            if self.tournament.features != FeatureSettings() and not any(segment.judgments for segment in segments):
                raise InputError("Candidate features serve the tournament and human judgments; add --method tournament")
        check_router_settings(self.router, engines_in(segments))
        check_prices(self.prices, engines_in(segments))
        for segment in segments:
            check_segment(segment)

    def check_before_fetching(self, engines: Sequence[str]) -> None:
        """Candidates may cost money, so training's checks first run on a made-up segment with these engines."""
        segments = [Segment("a", ("b",) * len(engines), tuple(engines), ("b",))]
        self.check(segments)
        batch, gains = Batch(segments), {"metrics": np.zeros(len(engines))}
        Cascade(batch, None, self.tournament.cascade, self.tournament.prefer)
        consensus = consensus_scores(untrained_consensus(segments), batch, None).features()
        fit_extractor(batch, consensus, gains, np.zeros(1, np.int64), self.tournament.features, USUAL_FEATURES)
        if self.router.resources.parser:
            syntax_features(["a"], self.router.resources.parser)


def _spaced(lines: Sequence[T]) -> list[T]:
    return list(lines[:: 1 + len(lines) // (MOST_RESOURCE_LINES + 1)])
