"""The pass itself: among unflagged candidates of nearly equal worth, take those that agree on terms and address."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Choice, Segment
from hexapla.guards.checks import Check, flags_of
from hexapla.selection.consistency.report import Inconsistency, mixed_address, mixed_terms
from hexapla.selection.consistency.search import KNOWN_WEIGHT, Option, most_consistent
from hexapla.selection.consistency.terms import Aligner, Renderings, Terms
from hexapla.selection.ranking import is_translation, rankings
from hexapla.text.address import Address, forms_of_address

# In standard deviations of a rating.
_USUAL_SPREAD = 0.25  # of one segment's scores
_REACH = 0.4  # a candidate that is further behind is never taken
_ADDRESS_WEIGHT = 0.4  # what the wrong form of address costs

Forms = tuple[Address, ...]


class ConsistencyRules(NamedTuple):
    align: Aligner
    language: LanguagePair | None = None
    check: Check = flags_of
    engines: tuple[str, ...] = ()  # best first, for ties
    preferred: str | None = None  # where its text was chosen, that stays
    address: Address | None = None  # if none is asked for, the commoner one
    rated: bool = True  # whether scores are in standard deviations of a rating; if not, their spread gives the scale


def harmonise(
    segments: Sequence[Segment], choices: Sequence[Choice], known: Iterable[tuple[str, str]], rules: ConsistencyRules
) -> tuple[list[Choice], list[Inconsistency]]:
    """The choices of one document or project, and what is still inconsistent. A changed choice has no estimate.

    `known` are existing translations with their sources, the most telling first.
    """
    leaders = _leaders(segments, choices, rules.preferred)
    distinct = {at: segments[at] for at in sorted(set(leaders))}
    candidates = [(one.source, list(dict.fromkeys((choices[at].text, *one.texts)))) for at, one in distinct.items()]
    terms = Terms(candidates, known, rules.language, rules.align)
    forms = cache(partial(forms_of_address, language=rules.language.target if rules.language else ""))
    known_forms = Counter(form for text in terms.known_texts for form in forms(text))
    usual = rules.address or _usual_address([forms(choices[at].text) for at in distinct], known_forms)

    scales = _scales(segments, choices, rules.rated)
    near = [_near_equals(one, choices[at], scales[one.is_judged], rules) for at, one in distinct.items()]
    options = [_options(own, found, forms, usual) for own, found in zip(near, terms.renderings, strict=True)]
    best = most_consistent(options, terms.known)
    taken = {at: list(own)[place] for at, own, place in zip(distinct, near, best, strict=True)}

    final = list(map(_with_text_of, (taken[at] for at in leaders), segments, choices))
    remaining = mixed_address(segments, [forms(choice.text) for choice in final], known_forms, usual)
    return final, remaining + mixed_terms(segments, {at: choice.text for at, choice in taken.items()}, terms)


def _leaders(segments: Sequence[Segment], choices: Sequence[Choice], preferred: str | None) -> list[int]:
    """For each segment, the one with the soundest choice among those of the same source, key and notes."""
    groups: dict[object, list[int]] = defaultdict(list)
    for at, one in enumerate(segments):
        same = one.source, one.context.key, one.context.notes, one.markup, one.kept, one.accelerator
        groups[same if one.texts else at].append(at)

    def doubt(at: int) -> tuple[bool, int, bool, float]:
        one = choices[at]
        return not is_translation(one), len(one.flags), one.engine != preferred, one.risk or 0.0

    leaders = {at: best for group in groups.values() for best in [min(group, key=doubt)] for at in group}
    return [leaders[at] for at in range(len(segments))]


def _with_text_of(taken: Choice, segment: Segment, choice: Choice) -> Choice:
    """The text may be another segment's candidate, and none of this one's."""
    if taken.text == choice.text:
        return choice
    place = segment.texts.index(taken.text) if taken.text in segment.texts else None
    engine, number = (taken.engine, None) if place is None else (segment.engines[place], place + 1)
    return Choice(
        taken.text,
        engine,
        number,
        choice.consulted,
        choice.scores,
        taken.flags,
        choice.rejected,
        taken.spans,
        choice.segment,
    )


def _usual_address(chosen: Iterable[Forms], known: Counter[Address]) -> Address | None:
    counts = Counter(form for forms in chosen for form in forms)
    counts.update({form: KNOWN_WEIGHT * count for form, count in known.items()})
    return max(sorted(counts), key=counts.__getitem__, default=None)  # in a tie, formal gives less offence


def _scales(segments: Sequence[Segment], choices: Sequence[Choice], rated: bool) -> dict[bool, float]:
    """What turns scores into ratings, for segments without a judge's verdict and with one.

    The spread is that of the whole document: by a segment's own, two candidates would always be equally far apart.
    """
    spreads: dict[bool, list[float]] = {False: [], True: []}
    for segment, choice in () if rated else zip(segments, choices, strict=True):
        if len(set(choice.scores)) > 1:
            spreads[segment.is_judged].append(float(np.std(choice.scores)))
    return {judged: _USUAL_SPREAD / fmean(own) if own else 1.0 for judged, own in spreads.items()}


def _near_equals(segment: Segment, choice: Choice, scale: float, rules: ConsistencyRules) -> dict[Choice, float]:
    """The choice and the candidates that may replace it, each with its worth beside the choice's."""
    is_preferred = rules.preferred is not None and segment.text_of(rules.preferred) == choice.text
    if is_preferred or choice.flags or choice.spans or choice.candidate is None or not choice.scores:
        return {choice: 0.0}
    worths = [scale * (score - choice.scores[choice.place]) for score in choice.scores]
    near = {choice: 0.0}
    if any(worth > -_REACH and text != choice.text for text, worth in zip(segment.texts, worths, strict=True)):
        [ranking] = rankings([segment], np.array(choice.scores), rules.engines, rules.check)
        close = takewhile(lambda one: worths[one.place] > -_REACH and not one.flags, ranking)
        near |= {one: min(worths[one.place], 0.0) for one in close if one.text != choice.text}
    return near


def _options(
    near: dict[Choice, float], renderings: dict[str, Renderings], forms: Callable[[str], Forms], usual: Address | None
) -> list[Option]:
    """Beside a text with the wrong address, one that shows none may only hide it, and so counts as half wrong."""
    shown = [forms(choice.text) if usual and len(near) > 1 else () for choice in near]
    wrong = [any(form != usual for form in own) for own in shown]
    costs = [_ADDRESS_WEIGHT * (bad if own else any(wrong) / 2) for own, bad in zip(shown, wrong, strict=True)]
    return [Option(worth - cost, renderings[one.text]) for (one, worth), cost in zip(near.items(), costs, strict=True)]
