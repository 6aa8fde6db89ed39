"""Learning more: new evidence joins the sample that a model keeps, and the model is trained again from that."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.feedback import Feedback
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.limits import check_segment
from hexapla.core.segment import Segment, engines_in
from hexapla.estimation.labels import with_corrections_as_marks
from hexapla.model.fitting import FittedReranker, Labels
from hexapla.model.learning.changes import follow_engines, missing
from hexapla.model.learning.replay import (
    ReplayBuffer,
    ReplayEntry,
    add_entries,
    new_entries,
    newest,
    sampled,
    without_engines,
    without_withdrawn,
)
from hexapla.model.learning.trial import Trial, trial_of
from hexapla.model.model import Model
from hexapla.model.training import calibrated, fit_model
from hexapla.model.untrained import untrained_model
from hexapla.routing.policy_training import check_prices
from hexapla.selection.consensus.votes import voters_in

_UNLEARNED = "Reviews that were undone are unlearned."


class Update(NamedTuple):
    model: Model  # the one to use: the new version if it passed its trial, and else the old one
    candidate: Model  # the new version; give it as `start` next time, so that no evidence is lost
    trial: Trial | None  # None for a first version, and for one that only unlearns undone reviews
    segments: int  # the new ones
    news: tuple[str, ...]  # of engines that joined, changed or left, and the like
    unlearned: bool = False  # the old version held reviews that were undone, and `model` does not

    @property
    def took_over(self) -> bool:
        return self.model is self.candidate


@checked
def learn(
    model: Model | None,
    segments: Iterable[Segment] = (),
    language: LanguagePair | str | None = None,
    *,
    start: Model | None = None,
    reviews: Feedback = Feedback(),  # noqa: B008
    changed: Collection[str] = (),
    retire: Collection[str] = (),
    vote_with: Sequence[Model] | None = None,
    prices: Mapping[str, float] | None = None,
) -> Update | None:
    """Make a new version of the model in use, if any, and try it against that. None if there is nothing new.

    `start` is a later version to build on, such as one that was held back. `vote_with` replaces the ensemble.
    """
    in_use = model and _without_undone(model, reviews)  # an undo does not wait for a trial
    base = start if start and start is not model else in_use or untrained_model()
    base = replace(base, language=_language(base, as_pair(language), vote_with or (), reviews))
    before, news = _apply_edits(ReplayBuffer.unpacked(base.replay_buffer), reviews, retire, changed, prices)
    new = new_entries(before.entries, _sample_entries(segments, reviews.split(before.latest_review)[1], retire))
    undone = [_UNLEARNED] * (in_use is not model)
    if not (new or ((model or start) and (news or changed or vote_with is not None))):
        return Update(in_use, in_use, None, 0, (_UNLEARNED,), True) if in_use and undone else None
    after, events = _add_to_buffer(before, new, changed) if model or start else (_first_buffer(before, new), [])
    after = replace(after, latest_review=max(after.latest_review, reviews.latest))
    candidate, fit = _retrain(base, after, base.ensemble if vote_with is None else vote_with)
    if vote_with is not None:
        events.append(f"Other models voting with it: {len(candidate.ensemble)}.")
    trial = trial_of(candidate, fit, in_use, after) if in_use and fit else None
    kept = in_use if in_use and trial and not trial.passed else candidate
    return Update(kept, candidate, trial, len(new), tuple(dict.fromkeys(undone + news + events)), bool(undone))


def _without_undone(model: Model, reviews: Feedback) -> Model:
    buffer = without_withdrawn(ReplayBuffer.unpacked(model.replay_buffer), reviews) if reviews.withdrawals else None
    return _retrain(model, buffer, model.ensemble)[0] if buffer else model


def without_reviews(model: Model) -> Model:
    """Trained again from its corpora alone, or the model itself if it has learned from no review.

    A model that votes with it keeps no evidence to train from, so it is dropped unless it is known to have none.
    """
    buffer = ReplayBuffer.unpacked(model.replay_buffer)
    voters = [one for one in model.ensemble if one.replay_buffer and not _latest_review(one)]
    if len(voters) < len(model.ensemble):
        log.warning("A voting model that may hold reviewed text is dropped; add it again with `learn --vote-with`.")
    if not buffer.latest_review:
        return model if len(voters) == len(model.ensemble) else _with_ensemble(model, voters)
    entries = tuple(entry for entry in buffer.entries if not entry.reviewed)
    left = engines_in(entry.segment for entry in entries)
    return _retrain(
        model, ReplayBuffer(buffer.settings, entries, tuple(e for e in buffer.engines if e in left)), voters
    )[0]


def _latest_review(model: Model) -> int:
    return ReplayBuffer.unpacked(model.replay_buffer).latest_review


def _retrain(base: Model, buffer: ReplayBuffer, ensemble: Sequence[Model]) -> tuple[Model, FittedReranker | None]:
    weighted = ((entry.evidence(), entry.weight) for entry in buffer.entries)
    useful = [(segment, weight) for segment, weight in weighted if segment.is_labelled]
    segments, fit = [segment for segment, _ in useful], None
    if segments:
        settings, weights = buffer.settings.for_engines(voters_in(segments)), np.array([weight for _, weight in useful])
        # A few reviews name a best engine by chance, so they only correct the shipped weights.
        fit = fit_model(segments, base.language, settings, weights, may_fall_back=Labels.of(segments).aim != "ratings")
        if any(entry.reviewed and entry.segment.references for entry in buffer.entries):
            reviews = with_corrections_as_marks([entry.evidence() for entry in buffer.entries if entry.reviewed])
            corpora = [entry.evidence() for entry in buffer.entries if not entry.reviewed]
            fit = fit._replace(model=calibrated(fit.model, [*corpora, *reviews]))
    model = _with_ensemble(fit.model if fit else replace(untrained_model(), language=base.language), ensemble)
    return replace(model, replay_buffer=replace(buffer, entries=newest(buffer.entries)).packed()), fit


def _with_ensemble(model: Model, others: Sequence[Model]) -> Model:
    """They keep only what they need to vote, and whether they learned from reviews.

    Under a budget, their votes may make further answers worth asking for.
    """
    voting = [one for other in others for one in (other, *other.ensemble)]
    marks = (one.replay_buffer and ReplayBuffer(latest_review=_latest_review(one)).packed() for one in voting)
    bare = (replace(one, policy=None, ensemble=(), replay_buffer=mark) for one, mark in zip(voting, marks, strict=True))
    model = replace(model, ensemble=tuple(bare))
    return replace(model, policy=model.policy and replace(model.policy, compares=model.compares))


def _language(
    model: Model, named: LanguagePair | None, ensemble: Sequence[Model], reviews: Feedback
) -> LanguagePair | None:
    reviewed = (review.case.pair for review in reviews.reviews.values())
    pairs = [*dict.fromkeys(filter(None, (model.language, named, *(one.language for one in ensemble), *reviewed)))]
    for pair in pairs[1:]:
        check_trained_for(pairs[0], pair)
    return pairs[0] if pairs else None


def _apply_edits(
    buffer: ReplayBuffer,
    reviews: Feedback,
    retire: Collection[str],
    changed: Collection[str],
    prices: Mapping[str, float] | None,
) -> tuple[ReplayBuffer, list[str]]:
    """Before any new segment: less what was undone or retired, and with any new prices."""
    known = engines_in(entry.segment for entry in buffer.entries)
    if unknown := sorted({*retire, *changed}.difference(known, buffer.engines)):
        raise InputError(f"The model has no engine '{unknown[0]}'; it has {', '.join(known) or 'none'}")
    if retire and not set(known).difference(retire):
        raise InputError("That would retire every engine; keep at least one, or train a new model")
    news = [f"{engine} has left." for engine in retire]
    if cleaned := without_withdrawn(buffer, reviews):
        buffer = cleaned
        news.append(_UNLEARNED)
    if prices and {**buffer.settings.prices, **prices} != buffer.settings.prices:
        check_prices(prices, ())
        buffer = replace(buffer, settings=replace(buffer.settings, prices={**buffer.settings.prices, **prices}))
        news.append("Prices have changed.")
    if retire:
        engines = tuple(engine for engine in buffer.engines if engine not in retire)
        buffer = replace(buffer, entries=tuple(without_engines(buffer.entries, retire)), engines=engines)
    return buffer, news


def _sample_entries(segments: Iterable[Segment], reviews: Feedback, retire: Collection[str]) -> list[ReplayEntry]:
    entries = [*map(ReplayEntry, sampled(segments)), *(ReplayEntry(one, True) for one in sampled(reviews.segments))]
    for entry in entries:
        check_segment(entry.segment)
    return without_engines(newest(entries), retire)


def _first_buffer(empty: ReplayBuffer, new: Sequence[ReplayEntry]) -> ReplayBuffer:
    return replace(empty, entries=tuple(new), engines=tuple(engines_in(entry.segment for entry in new)))


def _add_to_buffer(
    before: ReplayBuffer, new: Sequence[ReplayEntry], changed: Collection[str]
) -> tuple[ReplayBuffer, list[str]]:
    after, news = follow_engines(before, replace(before, entries=add_entries(before.entries, new)), new, changed)
    if news and any(entry.weight < 1 for entry in after.entries):
        log.warning(" ".join(news) + " Older segments now get less weight.")
    if absent := missing(before, new):
        log.warning(f"Absent from the new segments: {', '.join(absent)}. If one is gone for good, --retire it.")
    return after, news
