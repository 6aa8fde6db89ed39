"""Refusing options of training before there is a corpus, since its candidates may cost money."""

from collections.abc import Mapping, Sequence

import numpy as np

from hexapla.corpus.segment import Segment
from hexapla.features.candidate.describer import fit_describer
from hexapla.features.syntax import syntax_features
from hexapla.methods.consensus.untrained import untrained_consensus
from hexapla.methods.objective import DEFAULT_METRICS
from hexapla.methods.routing.training import RouterSettings, check_settings
from hexapla.methods.tournament.cascade import Cascade
from hexapla.methods.tournament.examples import USUAL_FEATURES
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.model.budget.training import check_prices
from hexapla.model.fitting import check_method
from hexapla.text.batch import Batch


def check_training(
    engines: Sequence[str],
    method: str,
    tournament: TournamentSettings | None = None,
    router: RouterSettings | None = None,
    prices: Mapping[str, float] | None = None,
) -> None:
    """Training's own checks, on a stand-in segment with a reference and these engines."""
    tournament, router = tournament or TournamentSettings(), router or RouterSettings()
    segments = [Segment("a", ("b",) * len(engines), tuple(engines), ("b",))]
    check_method(segments, method, DEFAULT_METRICS, tournament)
    check_settings(router, engines)
    check_prices(prices, engines)
    batch, gains = Batch(segments), {"metrics": np.zeros(len(engines))}
    Cascade(batch, None, tournament.cascade, tournament.prefer)
    consensus = untrained_consensus(segments).assess(batch).features()
    fit_describer(batch, consensus, gains, np.zeros(1, np.int64), tournament.features, USUAL_FEATURES)
    if router.resources.parser:
        syntax_features(["a"], router.resources.parser)
