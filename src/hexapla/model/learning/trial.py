"""The trial that a new version must pass: no worse than the one in use, on evidence that neither can recall."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.corpus.segment import Segment
from hexapla.methods.human.ratings import Ratings
from hexapla.methods.objective import Objective, metric_objective, rating_objective
from hexapla.model.decision import choose_all
from hexapla.model.fitting import aims_at_people
from hexapla.model.learning.experience import Experience, Record
from hexapla.model.model import Model, fingerprints_of

FEWEST_SEGMENTS = 10
_MOST_OLD = 150
_CLEAR_GAIN, _CLEAR_LOSS = 1.5, 3.0  # in standard errors; old segments favour the old version a little
_SAME_SOURCE = 0.9  # as a cosine


class Trial(NamedTuple):
    segments: int
    leads: dict[str, float]  # by measure, the new version's score less the old one's; none with too few segments
    margin: float = 0  # the mean lead, in standard errors
    forgets: bool = False  # it is clearly worse on older segments, and not clearly better on new ones

    @property
    def passed(self) -> bool:
        return bool(self.leads) and self.margin >= 0 and not self.forgets

    def __str__(self) -> str:
        if not self.leads:
            return f"too few held-out segments to test it ({self.segments} of {FEWEST_SEGMENTS})"
        leads = " and ".join(f"{lead:+.2f} {label}" for label, lead in self.leads.items())
        return f"{leads} on {self.segments} held-out segments" + ", but clearly worse on older ones" * self.forgets


def trial_of(new: Model, old: Model, experience: Experience) -> Trial:
    """By people's judgments if the new version aims at those, and else by its metrics.

    Bad new evidence cannot expose itself, so segments that both versions have learned are a second check.
    """
    by_people = aims_at_people([record.evidence() for record in experience.records if not record.held_out])
    held_out, known = _evidence(experience.records, new, old, by_people)
    unrouted = replace(new, router=None), replace(old, router=None)  # a router cannot be made blind to a source
    if len(held_out) < FEWEST_SEGMENTS:
        return _compare(*unrouted, held_out + known, experience, by_people)
    trial = _compare(new, old, held_out, experience, by_people)
    if 0 <= trial.margin < _CLEAR_GAIN and not by_people:
        return trial._replace(forgets=_compare(*unrouted, known, experience, by_people).margin < -_CLEAR_LOSS)
    return trial


def _evidence(
    records: Sequence[Record], new: Model, old: Model, by_people: bool
) -> tuple[list[Segment], list[Segment]]:
    """The held-out segments, and the latest that both versions have learned. A new partner must have seen none."""
    usable = [one for one in records if (one.evidence().judgments if by_people else one.segment.references)]
    marks = fingerprints_of(record.segment for record in usable)
    fair, settled = np.ones(len(usable), bool), [partner.fingerprints.tobytes() for partner in old.partners]
    for partner in new.partners:
        if partner.fingerprints.tobytes() not in settled:
            fair &= ~np.isin(marks, partner.fingerprints)
    held_out = [one.evidence() for one in compress(usable, fair) if one.held_out]
    seen = compress(usable, fair & np.isin(marks, old.fingerprints))
    return held_out, [one.evidence() for one in seen if one.weight == 1 and not one.held_out][-_MOST_OLD:]


def _compare(new: Model, old: Model, segments: Sequence[Segment], experience: Experience, by_people: bool) -> Trial:
    if len(segments) < FEWEST_SEGMENTS:
        return Trial(len(segments), {})
    metrics = experience.recipe.metrics
    objective = _rated(segments, experience) if by_people else metric_objective(segments, new.language, metrics)
    picks = [objective.bounds[:-1] + _picks(model, segments) for model in (new, old)]
    ours, theirs = (objective.statistics[own].sum(0) for own in picks)
    scores = zip(objective.aims, objective.scores(ours), objective.scores(theirs), strict=True)
    error = np.std(objective.gains[picks[0]] - objective.gains[picks[1]]) / np.sqrt(len(segments))
    margin = round(float(objective.value(ours) - objective.value(theirs)), 9) / (float(error) + 1e-9)
    return Trial(len(segments), {aim.label: float(one - other) for aim, one, other in scores}, margin)


def _rated(segments: Sequence[Segment], experience: Experience) -> Objective:
    """The other judged segments come last. They only help to tell each rater's scale."""
    sources = {segment.source for segment in segments}
    others = [
        one.evidence() for one in experience.records if one.segment.judgments and one.segment.source not in sources
    ]
    ratings = Ratings([*segments, *others]).standard
    return rating_objective(segments, ratings[: sum(len(segment.texts) for segment in segments)])


def _picks(model: Model, segments: Sequence[Segment]) -> list[int]:
    blind = _blind(model, [segment.source for segment in segments])
    return [choice.candidate or 0 for choice in choose_all(segments, blind)]


def _blind(model: Model, sources: Sequence[str]) -> Model:
    """With its memory of these sources hidden, and no language model, since that may know their references."""
    memory, partners = model.consensus.memory, tuple(_blind(partner, sources) for partner in model.partners)
    if memory:
        kept = memory.neighbours.cosines(sources).max(0) < _SAME_SOURCE
        memory = replace(memory, strengths=memory.strengths * kept, form=memory.form * kept[:, None])
    return replace(model, consensus=replace(model.consensus, memory=memory, language_model=None), partners=partners)
