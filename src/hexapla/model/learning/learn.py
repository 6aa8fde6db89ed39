"""Learning more, without the files that a model was trained on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hexapla.base.errors import InputError
from hexapla.base.limits import check_segment
from hexapla.base.progress import log
from hexapla.corpus.language import LanguagePair, as_pair, check_trained_for
from hexapla.corpus.segment import Segment, engines_in
from hexapla.model.budget.training import check_prices
from hexapla.model.learning.experience import Experience, Record, newest, sampled
from hexapla.model.learning.growth import added_to, can_add, retrained, with_partners
from hexapla.model.learning.intake import admitted, arrivals_among, as_they_stand, key_of, without
from hexapla.model.learning.line_up import follow_engines, missing
from hexapla.model.learning.trial import Trial, trial_of
from hexapla.model.model import Model
from hexapla.model.untrained import untrained_model


class Reviews(NamedTuple):
    """Stored feedback."""

    segments: Sequence[Segment] = ()  # what is new since `latest_review(model)`
    latest: int = 0
    standing: Sequence[Segment] | None = None  # all that there is, if a review has been undone since


class Update(NamedTuple):
    model: Model  # the one to use: the new version if it passed its trial, and else the old one
    candidate: Model  # the new version; give it as `start` next time, so that no evidence is lost
    trial: Trial | None  # None for a first version, and for one that only unlearns undone reviews
    segments: int  # the new ones
    news: tuple[str, ...]  # of engines that joined, changed or left, and the like
    retrained: bool  # in full, from the sample

    @property
    def took_over(self) -> bool:
        return self.model is self.candidate


def learn(
    model: Model | None,
    segments: Iterable[Segment] = (),
    language: LanguagePair | str | None = None,
    *,
    start: Model | None = None,
    reviews: Reviews = Reviews(),  # noqa: B008
    changed: Collection[str] = (),
    retire: Collection[str] = (),
    vote_with: Sequence[Model] | None = None,
    prices: Mapping[str, float] | None = None,
) -> Update | None:
    """Make a new version of the model in use, if any, and try it against that. None if there is nothing new.

    `start` is a later version to build on, such as one that was held back. `vote_with` replaces the partners.
    """
    base = start or model or untrained_model([])
    base = replace(base, language=_language(base, as_pair(language), vote_with or ()))
    before, news = _revised(Experience.unpacked(base.experience), reviews, retire, changed, prices)
    new = arrivals_among(before.records, _offered(segments, reviews, retire))
    if not (new or (model and (news or changed or vote_with is not None))):
        return None
    after, events = _taken_in(before, new, changed) if model else (_first(before, new), [])
    news += events
    fresh = _fresh(before, after)
    in_full = bool(news) or (bool(fresh) and not can_add(base, after, fresh))
    candidate, after = retrained(base, after) if in_full else added_to(base, after, fresh)
    candidate = with_partners(candidate, base.partners if vote_with is None else vote_with)
    candidate = replace(candidate, experience=replace(after, records=newest(after.records)).packed())
    if vote_with is not None:
        news.append(f"Other models voting with it: {len(candidate.partners)}.")
    # An undo is not on trial: the version in use holds the withdrawn reviews, however well it scores.
    only_undone = reviews.standing is not None and not new and vote_with is None and start in (None, model)
    trial = trial_of(candidate, model, after) if model and not only_undone else None
    kept = model if model and trial and not trial.passed else candidate
    return Update(kept, candidate, trial, len(new), tuple(news), in_full)


def latest_review(model: Model | None) -> int:
    """The number up to which it has learned stored feedback."""
    return Experience.unpacked(model.experience).latest_review if model else 0


def _language(model: Model, named: LanguagePair | None, partners: Sequence[Model]) -> LanguagePair | None:
    pairs = [pair for pair in (model.language, named, *(partner.language for partner in partners)) if pair]
    for pair in pairs[1:]:
        check_trained_for(pairs[0], pair)
    return pairs[0] if pairs else None


def _revised(
    experience: Experience,
    reviews: Reviews,
    retire: Collection[str],
    changed: Collection[str],
    prices: Mapping[str, float] | None,
) -> tuple[Experience, list[str]]:
    """Before any new segment: less what was undone or retired, and with any new prices."""
    records, recipe = list(experience.records), experience.recipe
    known = engines_in(record.segment for record in records)
    if unknown := sorted({*retire, *changed}.difference(known, experience.engines)):
        raise InputError(f"The model has no engine '{unknown[0]}'; it has {', '.join(known) or 'none'}")
    if retire and not set(known).difference(retire):
        raise InputError("That would retire every engine; keep at least one, or train a new model")
    news = [f"{engine} has left." for engine in retire]
    if reviews.standing is not None:
        records = as_they_stand(records, reviews.standing, known)
        news.append("Reviews that were undone are unlearned.")
    if prices and {**recipe.prices, **prices} != recipe.prices:
        check_prices(prices, ())
        recipe = replace(recipe, prices={**recipe.prices, **prices})
        news.append("Prices have changed.")
    return replace(
        experience,
        recipe=recipe,
        records=tuple(without(records, retire) if retire else records),
        engines=tuple(engine for engine in experience.engines if engine not in retire),
        latest_review=max(experience.latest_review, reviews.latest),
    ), news


def _offered(segments: Iterable[Segment], reviews: Reviews, retire: Collection[str]) -> list[Record]:
    records = [*map(Record, sampled(segments)), *(Record(one, reviewed=True) for one in sampled(reviews.segments))]
    for segment in (record.segment for record in records):
        check_segment(segment.source, segment.texts, segment.references)
    return without(records, retire)


def _first(empty: Experience, new: Sequence[Record]) -> Experience:
    return replace(empty, records=tuple(new), engines=tuple(engines_in(record.segment for record in new)))


def _taken_in(before: Experience, new: Sequence[Record], changed: Collection[str]) -> tuple[Experience, list[str]]:
    records = tuple(admitted(before.records, new, before.arrivals))
    after, news = follow_engines(
        before, replace(before, records=records, arrivals=before.arrivals + len(new)), new, changed
    )
    if news:
        fading = after.records and after.records[0].weight < 1
        log.warning(" ".join(news) + " What older segments showed of the engines now counts for less." * bool(fading))
    if absent := missing(before, new):
        log.warning(f"Absent from the new segments: {', '.join(absent)}. If one is gone for good, --retire it.")
    return after, news


def _fresh(before: Experience, after: Experience) -> list[Segment]:
    """The segments to learn now: new ones, changed ones, and those that are no longer held out."""
    learned = {key_of(one): one.segment for one in before.records if not one.held_out}
    return [one.segment for one in after.records if not one.held_out and learned.get(key_of(one)) is not one.segment]
