"""What cross-validation says that a model will gain."""

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Ints
from hexapla.metrics.significance import Bootstrap
from hexapla.selection.objective import Criterion, Objective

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

    def fusion_summary(self) -> str:
        gains = " and ".join(map(str, self.gains))
        return f"--fuse would add {gains}." if self.pays else f"--fuse shows no gain, and so will only pick: {gains}."


def forecast_of(objective: Objective, picks: Ints, folds: Ints, segments: int, correlation: float = 0) -> Forecast:
    """Held-out picks against the best engine, which is itself chosen without the fold, as it will be in use."""
    baseline = np.zeros(len(folds), np.int64)
    for fold in np.unique(folds):
        held_out = folds == fold
        baseline[held_out] = objective.best_engine_picks(objective.ranking_on(1.0 * ~held_out))[held_out]
    gain, error = objective.difference(picks, baseline)
    shown, correlated = gain > _MARGIN * error, bool(correlation > _CORRELATION and gain > -_TOLERANCE * error)
    return Forecast(segments, _gains(objective, picks, baseline), shown or correlated, correlated and not shown)


def fusion_forecast(objective: Objective, paragraphs: int, *, must_gain: bool) -> Forecast:
    """Each segment has its picked text and then its fused one. Fusing is allowed unless it loses, or `must_gain`."""
    picked = objective.bounds[:-1]
    gain, error = objective.difference(picked + 1, picked)
    return Forecast(
        paragraphs, _gains(objective, picked + 1, picked), gain > (1 if must_gain else -1) * _MARGIN * error
    )


def _gains(objective: Objective, ours: Ints, theirs: Ints) -> tuple[ExpectedGain, ...]:
    def gain(criterion: Criterion) -> ExpectedGain:
        found = Bootstrap(criterion.score, [criterion.statistics[ours], criterion.statistics[theirs]]).difference(0, 1)
        return ExpectedGain(criterion.label, found.value, found.low, found.high)

    return tuple(map(gain, objective.criteria))
