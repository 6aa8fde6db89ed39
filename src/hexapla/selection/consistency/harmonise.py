"""The pass itself: among unflagged candidates of nearly equal worth, take those that agree on terms and address."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.guards.checks import Check, flags_of
from hexapla.selection.consistency.report import Inconsistency, mixed_address, mixed_terms
from hexapla.selection.consistency.search import KNOWN_WEIGHT, Option, most_consistent
from hexapla.selection.consistency.terms import Aligner, Renderings, Terms
from hexapla.selection.ranking import is_translation, rankings
from hexapla.text.address import Address, forms_of_address

# In standard deviations of a rating.
_USUAL_SPREAD = 0.2  # of one segment's scores
_REACH = 0.5  # a candidate that is further behind is never taken
_USUAL_ADDRESS = 0.25  # what the other form costs; little, since it may be meant, as in a dialogue
_ASKED_ADDRESS = 100.0  # more than any terms, of which "your" may be one

_SHORT_STRING = 45  # bytes, which compare between scripts better than characters do

Forms = tuple[Address, ...]
Worths = dict[Choice, float]
ScoreKind = Literal["ratings", "sums", "other"]  # in standard deviations; growing with a text's length; on any scale


class ConsistencyRules(NamedTuple):
    align: Aligner
    language: LanguagePair | None = None
    check: Check = flags_of
    engines: tuple[str, ...] = ()  # best first, for ties
    preferred: str | None = None  # where its text was chosen, that stays
    address: Address | None = None  # if none is asked for, the commoner one
    scores: ScoreKind = "ratings"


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
    known_forms = Counter(form for _, text in terms.known for form in forms(text))
    usual = rules.address or _usual_address([forms(choices[at].text) for at in distinct], known_forms)

    scales = _scales(segments, choices, rules.scores)
    near = [_near_equals(one, choices[at], scales[at], rules) for at, one in distinct.items()]
    weight = _ASKED_ADDRESS if rules.address else _USUAL_ADDRESS
    worths = (_less_address(own, forms, usual, weight) for own in near)
    options = list(map(_options, worths, terms.renderings))
    best = most_consistent(options, list(terms.known.values()))
    taken = {at: list(own)[place] for at, own, place in zip(distinct, near, best, strict=True)}

    final = list(map(_with_text_of, (taken[at] for at in leaders), segments, choices))
    remaining = mixed_address(segments, [forms(choice.text) for choice in final], known_forms, usual)
    return final, remaining + mixed_terms(segments, {at: choice.text for at, choice in taken.items()}, terms)


def _leaders(segments: Sequence[Segment], choices: Sequence[Choice], preferred: str | None) -> list[int]:
    """For each segment, the one with the soundest choice among those of its source and context, neighbours aside."""
    groups: dict[object, list[int]] = defaultdict(list)
    for at, one in enumerate(segments):
        same = one.source, one.context._replace(before="", after="", matches=()), one.markup, one.kept, one.accelerator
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


def _scales(segments: Sequence[Segment], choices: Sequence[Choice], kind: ScoreKind) -> list[float]:
    """For each segment, what turns its scores into ratings. Those with a judge's verdict are on a scale of their own.

    The spread is the whole document's: by a segment's own, two candidates would always be equally far apart.
    """
    scales = np.ones(len(segments))
    if kind != "ratings":
        judged = np.array([segment.is_judged for segment in segments], bool)
        sizes = np.where(judged | (kind == "other"), 1.0, [_size(choice) for choice in choices])
        spreads = np.array([np.std(choice.scores or 0) for choice in choices])
        for part in (judged, ~judged):
            if (varied := part & (spreads > 1e-9)).any():
                scales[part] = _USUAL_SPREAD * sizes[varied].sum() / spreads[varied].sum() / sizes[part]
    return list(scales.tolist())


def _size(choice: Choice) -> float:
    return (len(choice.text.encode(errors="replace")) + 5) / _SHORT_STRING


def _near_equals(segment: Segment, choice: Choice, scale: float, rules: ConsistencyRules) -> Worths:
    """The choice and the candidates that may replace it, each with its worth beside the choice's."""
    is_preferred = rules.preferred is not None and segment.text_of(rules.preferred) == choice.text
    if is_preferred or choice.flags or choice.spans or choice.candidate is None or not choice.scores:
        return {choice: 0.0}
    worths = [scale * (score - choice.scores[choice.place]) for score in choice.scores]
    near = {choice: 0.0}
    if any(worth > -_REACH and text != choice.text for text, worth in zip(segment.texts, worths, strict=True)):
        [ranking] = rankings([segment], np.array(choice.scores), rules.engines, rules.check)
        close = takewhile(lambda one: worths[one.place] > -_REACH and not one.flags, ranking)
        near |= {one: min(worths[one.place], 0.0) for one in close if one.text != choice.text and one.engine != REPAIR}
    return near


def _less_address(near: Worths, forms: Callable[[str], Forms], usual: Address | None, weight: float) -> Worths:
    """Beside a text with the wrong address, one that shows none may only hide it, and so counts as half wrong."""
    if usual is None or len(near) == 1:
        return near
    wrong = {one: any(form != usual for form in forms(one.text)) for one in near}
    return {one: near[one] - weight * (wrong[one] if forms(one.text) else any(wrong.values()) / 2) for one in near}


def _options(near: Worths, renderings: dict[str, Renderings]) -> list[Option]:
    size = _size(next(iter(near)))  # a long text has more to lose for one term's sake
    return [Option(size * worth, renderings[choice.text]) for choice, worth in near.items()]
