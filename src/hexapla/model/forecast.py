"""What cross-validation says that a model will gain."""

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Ints
from hexapla.metrics.significance import Bootstrap
from hexapla.selection.objective import Objective

FEWEST_SEGMENTS = 50
# In standard errors.
_MARGIN = 0.5  # by which the held-out gain must pass zero
_CORRELATION = 2.0  # what `rating_correlation` must reach instead
_TOLERANCE = 2.5  # the loss that such a correlation outweighs


class ExpectedGain(Struct, frozen=True):
    label: str
    value: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.2f} {self.label} (95%: {self.low:+.2f} to {self.high:+.2f})"


class Forecast(Struct, frozen=True, rename={"by_correlation": "by_foresight"}):
    segments: int
    gains: tuple[ExpectedGain, ...]  # none where there was too little to learn from
    pays: bool
    by_correlation: bool = False  # it pays, though the gains alone are too noisy to show it

    def summary(self, best: str) -> str:
        gains = " and ".join(map(str, self.gains))
        if not gains:
            cure = f"give at least {FEWEST_SEGMENTS}, and better 1,000"
            return f"{self.segments} distinct segments are too few to learn from; {cure}. The model keeps to {best}."
        if not self.pays:
            return f"Cross-validation shows no gain from combining: {gains}. The model keeps to {best}."
        if self.by_correlation:
            return (
                f"The ratings are too few to measure the gain over {best}: {gains}. Still, on held-out segments "
                "the model predicts ratings better than the engines' averages do, so it chooses for each segment."
            )
        return f"Expect {gains} over {best}, by cross-validation on {self.segments:,} segments."


def forecast_of(objective: Objective, picks: Ints, folds: Ints, segments: int, correlation: float = 0) -> Forecast:
    """Held-out picks against the best engine, which is itself chosen without the fold, as it will be in use."""
    baseline = np.zeros(len(folds), np.int64)
    for fold in np.unique(folds):
        held_out = folds == fold
        baseline[held_out] = objective.best_engine_picks(objective.ranking_on(1.0 * ~held_out))[held_out]
    gains = []
    for criterion in objective.criteria:
        difference = Bootstrap(
            criterion.score, [criterion.statistics[picks], criterion.statistics[baseline]]
        ).difference(0, 1)
        gains.append(ExpectedGain(criterion.label, difference.value, difference.low, difference.high))
    gain, error = objective.difference(picks, baseline)
    shown, correlated = gain > _MARGIN * error, bool(correlation > _CORRELATION and gain > -_TOLERANCE * error)
    return Forecast(segments, tuple(gains), shown or correlated, correlated and not shown)
