"""What each feature is worth: the pairwise accuracy lost, on held-out pairs, when its values are shuffled."""

from collections.abc import Collection, Mapping

import numpy as np

from hexapla.base.arrays import Floats, Ints
from hexapla.methods.tournament.examples import Examples
from hexapla.methods.tournament.referee import Pairs, fit_referee
from hexapla.methods.tournament.round_robin import seats_of
from hexapla.methods.tournament.settings import TournamentSettings

_TRIALS = 10_000  # held-out pairs


def feature_worth(examples: Examples, engines: Ints, pairs: Pairs, settings: TournamentSettings) -> Floats:
    """The last fold among `pairs` is held out. Values are shuffled within a segment, since only rivals are compared."""
    folds, chance = examples.folds[pairs.first], np.random.default_rng(0)
    held_out = folds == folds.max(initial=0)
    referee = fit_referee(examples.x, engines, pairs.where(~held_out), settings)
    trials = pairs.where(chance.permutation(np.flatnonzero(held_out))[:_TRIALS])
    seats = seats_of(examples.batch)
    shuffled = seats[np.lexsort((chance.random(len(seats)), examples.batch.segment_of))]
    x = examples.x.copy()
    worth = np.full(x.shape[1], trials.accuracy(referee.judge(x, engines)))
    for column in range(x.shape[1]):
        x[seats, column] = examples.x[shuffled, column]
        worth[column] -= trials.accuracy(referee.judge(x, engines))
        x[:, column] = examples.x[:, column]
    return worth


def worth_table(worth: Mapping[str, float], kept: Collection[str]) -> str:
    width = max(map(len, worth))
    rows = (
        f"  {name:{width}} {100 * worth[name]:+6.2f}{'' if name in kept else '  dropped'}"
        for name in sorted(worth, key=lambda name: -worth[name])
    )
    return "\n".join(["Points of held-out pairwise accuracy lost when a feature is shuffled:", *rows])
