"""Judges in the choice: the scale of each, what its scores add, and which candidates are worth its while."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

import numpy as np
from msgspec.structs import replace

from hexapla.core.arrays import Floats
from hexapla.core.console import log
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import USUAL_WEIGHT, JudgeScale, Scales, Similarity, judges_in, scores_of, shipped_scale
from hexapla.selection.prior import prior_scores
from hexapla.selection.ratings import correlation_beyond_engines
from hexapla.text.batch import Batch

_BACKWARDS = -4.0  # standard errors of correlation with the shipped weights' scores
_FEWEST_TO_TELL, _MOST_TO_TELL = 20, 500  # segments
MOST_JUDGED = 4
# In standard deviations of a rating.
_REACH = 0.09  # the lead that is still worth a verdict
PREFERENCE = 0.3  # the lead that a judge has to give another candidate over the preferred engine's


def fit_scales(segments: Sequence[Segment], known: Scales) -> dict[str, JudgeScale]:
    """Those that are known, and one for each other judge of the segments. Judges share the weight of one."""
    names = judges_in(segments)
    new = {name: _scale(segments, name, USUAL_WEIGHT / len(names)) for name in names if name not in known}
    return {**known, **new}


def _scale(segments: Sequence[Segment], judge: str, weight: float) -> JudgeScale:
    scores = scores_of(segments, judge)
    scores = scores[np.isfinite(scores)]
    are_penalties = np.isin(scores, np.arange(-25, 1)).all()  # and so say how bad a text is, whatever the others got
    scale = shipped_scale("mqm") if are_penalties else JudgeScale.of(scores)
    scored = list(islice((segment for segment in segments if judge in (segment.scores or ())), _MOST_TO_TELL))
    if len(scored) >= _FEWEST_TO_TELL and _agreement(Batch(scored), judge, scale) < _BACKWARDS:
        log.warning(
            f"The scores '{judge}' are lower for the better candidates, so they get no weight unless ratings give "
            "them one. Negate them or, for a command, set lower_is_better."
        )
        weight = 0
    return replace(scale, weight=weight)


def _agreement(batch: Batch, judge: str, scale: JudgeScale) -> float:
    prior = prior_scores(batch, 1 / np.diff(batch.bounds)[batch.segment_of])
    standard = scale.standard(scores_of(batch.segments, judge))
    return correlation_beyond_engines(batch.segment_of, batch.engine_numbers, prior, standard)


def judges_leads(batch: Batch, scales: Scales) -> dict[str, Floats]:
    """By judge, each candidate's lead in standard scores. A judge that scored nothing here is left out."""
    names = [name for name in judges_in(batch.segments) if name in scales] if scales else []
    similarity = Similarity(batch) if names else None
    return {n: similarity.leads(scales[n].standard(scores_of(batch.segments, n))) for n in names if similarity}


def contenders(ranking: Iterator[Choice], preferred: str | None) -> list[int]:
    """The places of the first candidates, as far as a judge is likely to change their order.

    The preferred engine's lead is left out of account: it is there for a judge to overcome.
    """
    first = next(ranking)
    lowest = first.scores[first.place] - PREFERENCE * (first.engine == preferred is not None) - _REACH
    close = takewhile(lambda one: one.scores[one.place] > lowest and one.flags == first.flags, ranking)
    return [one.place for one in (first, *islice(close, 1 if preferred else MOST_JUDGED - 1))]
