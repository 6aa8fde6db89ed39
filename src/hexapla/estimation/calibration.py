"""Fitting the stated risk to a user's own ratings: Platt scaling, with an offset for each engine."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from hexapla.core.arrays import Floats, bounds_of
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import Segment
from hexapla.estimation.estimator import Calibrations, PlattScaling, Signals
from hexapla.estimation.judges import Scales
from hexapla.estimation.weights import shipped_weights
from hexapla.learners.logistic import fit_logistic
from hexapla.text.batch import Batch

# Of the priors, by how far the rated corpora differ from each other.
_SLOPE_PRECISION, _OFFSET_PRECISION, _ENGINE_PRECISION = 25.0, 2.0, 15.0
_FEWEST_JUDGED = 50


def fit_calibrations(
    segments: Sequence[Segment], labels: Floats, votes_of: Callable[[Batch], Floats], scales: Scales
) -> Calibrations:
    """`labels` are by candidate, as `major_errors` gives them."""
    sizes = np.array([len(segment.texts) for segment in segments])
    if not np.isfinite(labels).any():
        return Calibrations()
    used = np.diff(np.append(0, np.isfinite(labels).cumsum())[bounds_of(sizes)]) > 0
    segments, labels = list(compress(segments, used)), labels[np.repeat(used, sizes)]

    def log_odds(part: list[Segment]) -> Floats:
        batch, risk = Batch(part), shipped_weights().risk
        signals = Signals.of(batch, votes_of(batch), np.arange(len(batch.text_of)), scales)
        unjudged = signals._replace(judge=np.full(len(signals.judge), np.nan)).log_odds(risk)
        judged = np.where(np.isnan(signals.judge), np.nan, signals.log_odds(risk))
        return np.where(batch.words.counts()[batch.text_of] > 0, [unjudged, judged], np.nan)

    unjudged, judged = np.hstack(list(map_in_order(log_odds, chunks(segments, Segment.work))))
    engines = [engine or "" for segment in segments for engine in segment.engines]
    has_judged = np.isfinite(judged + labels).sum() >= _FEWEST_JUDGED
    return Calibrations(_fit(unjudged, engines, labels), _fit(judged, engines, labels) if has_judged else None)


def _fit(log_odds: Floats, engines: Sequence[str], labels: Floats) -> PlattScaling:
    known = np.isfinite(log_odds + labels)
    names, numbers = np.unique(np.array(engines)[known], return_inverse=True)
    x = np.column_stack([log_odds[known], np.ones(known.sum()), np.eye(len(names))[numbers]])
    precisions = np.array([_SLOPE_PRECISION, _OFFSET_PRECISION, *[_ENGINE_PRECISION] * len(names)])
    slope, offset, *own = fit_logistic(x, labels[known], np.eye(len(precisions))[0], precisions).round(6).tolist()
    return PlattScaling(max(slope, 0), offset, dict(zip(names.tolist(), own, strict=True)))
