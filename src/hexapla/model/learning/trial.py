"""The test of a new version against the one in use. It takes over unless it is clearly worse.

On segments that the version in use has not learned, the new one answers out of fold. A test on new references cannot
tell whether they are bad, so both are also compared on older segments, with their datastores' entries for those hidden.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.core.arrays import Ints, ranges
from hexapla.core.parallel import chunks
from hexapla.core.segment import Choice, Segment
from hexapla.model.decision import choose_all
from hexapla.model.fitting import FittedReranker
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.learning.replay import ReplayBuffer
from hexapla.model.model import Model, fingerprints_of
from hexapla.selection.objective import Objective, rating_objective
from hexapla.selection.ranking import pick
from hexapla.selection.ratings import Ratings
from hexapla.text.batch import Batch
from hexapla.text.pieces import cut_segments, flattened

FEWEST_TO_TEST = 10
_MOST_NEW, _MOST_OLD = 1_000, 150
# In standard errors. Out-of-fold answers come from less data, and old segments favour the old version: hence the slack.
_CLEAR_GAIN, _CLEAR_LOSS, _CLEAR_OLD_LOSS = 1.5, 2.0, 3.0
_SAME_SOURCE = 0.9  # as a cosine

_Picks = Sequence[Sequence[Choice]]  # of the new version and of the old


class Trial(NamedTuple):
    segments: int
    gains: dict[str, float]  # by measure, the new version's score less the old one's; none with too few segments
    margin: float = 0  # the mean gain, in standard errors
    passed: bool = True
    older: bool = False  # measured on segments that both versions have learned

    def __str__(self) -> str:
        if not self.gains:
            return f"too few segments to test it ({self.segments} of {FEWEST_TO_TEST})"
        gains = " and ".join(f"{lead:+.2f} {label}" for label, lead in self.gains.items())
        return f"{gains} on {self.segments} {'older' if self.older else 'new'} segments"


def trial_of(new: Model, fit: FittedReranker, old: Model, buffer: ReplayBuffer) -> Trial:
    """By what the new version aims at. `fit` is the new version's."""
    new, old = (replace(one, router=None, judges={}) for one in (new, old))  # neither has out-of-fold answers
    segments, newcomers = fit.objective.segments, _newcomers(new, old)
    marks = fingerprints_of(segments)
    usable = np.array([fit.labels.counts(one) for one in segments])
    for member in newcomers:
        usable &= ~np.isin(marks, member.fingerprints)
    learned = np.isin(marks, old.fingerprints)
    unseen = np.flatnonzero(usable & ~learned)[-_MOST_NEW:]
    fresh = [segments[at] for at in unseen]
    trial = _compare(
        fresh, [_out_of_fold(new, fit, unseen), list(choose_all(fresh, old, estimate=False))], fit, buffer, _CLEAR_LOSS
    )
    if not trial.passed or (trial.margin >= _CLEAR_GAIN and trial.segments >= FEWEST_SEGMENTS):
        return trial
    known = [segments[at] for at in np.flatnonzero(usable & learned & (fit.objective.weights == 1))[-_MOST_OLD:]]
    picks = [list(choose_all(known, _without_sources(model, known), estimate=False)) for model in (new, old)]
    # A model that is to vote must show that it does no harm.
    older = _compare(known, picks, fit, buffer, 0 if newcomers else _CLEAR_OLD_LOSS)._replace(older=True)
    if newcomers and not (trial.gains or older.gains):
        return older._replace(passed=False)
    return trial if trial.gains and older.passed else older


def _newcomers(new: Model, old: Model) -> list[Model]:
    """The models that vote with the new version alone. The test must be new to them too."""
    settled = [member.fingerprints.tobytes() for member in old.ensemble]
    return [member for member in new.ensemble if member.fingerprints.tobytes() not in settled]


def _out_of_fold(model: Model, fit: FittedReranker, places: Ints) -> list[Choice]:
    segments, bounds, choices = fit.objective.segments, fit.objective.bounds, []
    for part in chunks(places.tolist(), lambda at: segments[at].work()):
        batch, own = Batch([segments[at] for at in part]), fit.scores[ranges(bounds[part], np.diff(bounds)[part])]
        choices += pick(batch.segments, model.with_ensemble(batch, own), model.engines, model.check())
    return choices


def _compare(
    segments: Sequence[Segment], choices: _Picks, fit: FittedReranker, buffer: ReplayBuffer, slack: float
) -> Trial:
    if len(segments) < FEWEST_TO_TEST:
        return Trial(len(segments), {})
    rated = _rated(segments, buffer) if fit.labels.aim == "ratings" else None
    objective = rated or fit.labels.objective(segments, fit.model, buffer.settings.metrics)
    picks = [objective.bounds[:-1] + np.array([choice.place for choice in own], np.int64) for own in choices]
    ours, theirs = (objective.statistics[own].sum(0) for own in picks)
    scores = zip(objective.criteria, objective.scores(ours), objective.scores(theirs), strict=True)
    gains = {criterion.label: float(one - other) for criterion, one, other in scores}
    gain, error = objective.difference(*picks)
    margin = round(gain, 9) / (error + 1e-9)
    return Trial(len(segments), gains, margin, margin >= -slack)


def _rated(segments: Sequence[Segment], replay_buffer: ReplayBuffer) -> Objective:
    """The other judged segments come last. They only help to tell each rater's scale."""
    sources = {segment.source for segment in segments}
    others = [
        one.evidence() for one in replay_buffer.entries if one.segment.judgments and one.segment.source not in sources
    ]
    ratings = Ratings([*segments, *others]).standard
    return rating_objective(segments, ratings[: sum(len(segment.texts) for segment in segments)])


def _without_sources(model: Model, segments: Sequence[Segment]) -> Model:
    """The model without its datastore's entries for these sources, or a language model that may know them."""
    datastore = model.consensus.datastore
    ensemble = tuple(_without_sources(member, segments) for member in model.ensemble)
    if datastore and segments:
        sources = {one.source for one in (*segments, *flattened(cut_segments(segments, model.language)))}
        kept = datastore.neighbours.cosines(sorted(sources)).max(0) < _SAME_SOURCE
        datastore = replace(datastore, weights=datastore.weights * kept, priors=datastore.priors * kept[:, None])
    return replace(
        model, consensus=replace(model.consensus, datastore=datastore, language_model=None), ensemble=ensemble
    )
