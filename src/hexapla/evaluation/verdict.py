"""The findings in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from hexapla.core.segment import Segment
from hexapla.evaluation.results import Measure, Summary
from hexapla.evaluation.systems import UNAIDED
from hexapla.model.model import Model

PAYS = "Combining beats the best engine"
SAME = "Combining gives the same as the best engine"
BEHIND = "Combining falls behind the best engine"
UNCLEAR = "No clear gain over the best engine"
MIXED = "The measures disagree on whether combining pays"
FLATTERED = "No clear gain, except by a judge that took part in the choices"

_TOO_FAMILIAR = 0.25  # test sets share a few stock phrases with any training data
_RANKS = {"metric": 0, "judge": 1, "human": 2}  # whose word counts for more


def verdict(measures: Sequence[Measure], seen_share: float) -> str:
    """Combining pays if some measure shows a significant gain, and none that has a say against it disagrees."""
    if seen_share > _TOO_FAMILIAR:
        return "No verdict: the model was trained on this data"
    outcomes = {measure.gain.outcome for measure in measures if measure.gain}
    if not outcomes:
        return "No verdict: nobody rated the combination's choices"
    if outcomes == {"same"}:
        return SAME
    wins, losses = list(filter(_shows_gain, measures)), [m for m in measures if _outcome(m) == "worse"]
    if _rank(losses) > _rank(wins):
        return BEHIND
    if not wins:
        return FLATTERED if "better" in outcomes else UNCLEAR
    # A lesser measure is outranked, but a judge's clear objection is still no ground to announce a win on.
    contested = _rank(filter(_points_back, measures)) >= _rank(wins) or _rank(losses) >= _RANKS["judge"]
    return MIXED if contested else PAYS


def _outcome(measure: Measure) -> str | None:
    return measure.gain.outcome if measure.gain else None


def _shows_gain(measure: Measure) -> bool:
    """A judge that took part must also prefer the choices made without it."""
    gains = [measure.gain, measure.unaided_gain] if measure.took_part else [measure.gain]
    return all(gain and gain.outcome == "better" for gain in gains)


def _points_back(measure: Measure) -> bool:
    return bool(measure.gain and measure.gain.value * (1 if measure.higher_is_better else -1) < 0)


def _rank(measures: Iterable[Measure]) -> int:
    return max((_RANKS[measure.kind] for measure in measures), default=-1)


def _best_engine(measures: Sequence[Measure]) -> str:
    return max(measures, key=lambda measure: _RANKS[measure.kind]).best_engine


def disagreement(measures: Sequence[Measure]) -> str | None:
    """Where some measure shows a significant gain and another points the other way."""
    wins, against = list(filter(_shows_gain, measures)), list(filter(_points_back, measures))
    if not (wins and against):
        return None
    order = " People's ratings outrank a judge's scores, and those outrank overlap with a reference."
    ranked = len({measure.kind for measure in (*wins, *against)}) > 1
    return f"For combining: {_listed(wins)}. Against: {_listed(against)}.{order if ranked else ''}"


def _listed(measures: Sequence[Measure]) -> str:
    return ", ".join(f"{m.label} ({m.gain.value:+.2f}, p = {m.gain.p:.3f})" for m in measures if m.gain)


def caveats(
    given: int, segments: Sequence[Segment], measures: Sequence[Measure], model: Model | None, seen: int
) -> Iterator[str]:
    """What a reader needs to know before trusting the numbers. `segments` are those left of the `given` many."""
    if seen:
        yield (
            f"{seen:,} of these {len(segments):,} segments are in the model's own training data, where it looks "
            "better than it will on new text. Use other data, or leave out --model to cross-validate."
        )
    if given > len(segments):
        yield f"Left out, with neither a reference nor a judgment: {given - len(segments):,} of {given:,} segments."
    answers = Counter(engine for segment in segments for engine in segment.engines if engine is not None)
    if gaps := [f"{engine} ({len(segments) - count:,})" for engine, count in answers.items() if count < len(segments)]:
        yield f"Missing output is scored as empty: {', '.join(gaps)}."
    yield from (_flattery(measure) for measure in measures if measure.took_part)
    for measure in measures:
        if measure.kind != "metric" and (fewest := min(score.segments for score in measure.scores)) < len(segments):
            score = "human score" if measure.kind == "human" else f"score by {measure.label}"
            yield (
                f"Each {score} rests on the segments where that text was rated (as few as {fewest:,}), "
                "and each gain on those where both were."
            )
    yield from filter(None, map(_other_leader, measures))
    if changes := list(filter(None, map(_change_by_fusion, measures))):
        yield f"These findings are for --fuse. Against picking alone, it changes {' and '.join(changes)}."
    best = _best_engine(measures)
    expected = next((engine for engine in model.engines if engine in answers), None) if model else None
    if model and model.forecast and expected and expected not in {measure.best_engine for measure in measures}:
        yield f"In training the best engine was {expected}. Here it is {best}, picked with hindsight."


def _flattery(measure: Measure) -> str:
    note = f"{measure.label} took part in the choices, so its own score flatters them."
    if gain := measure.unaided_gain:
        note += f" With judges' scores hidden (“{UNAIDED}”) the gain is {gain.value:+.2f} (p = {gain.p:.3f})."
    return note


def _other_leader(measure: Measure) -> str | None:
    """The best engine is one for all metrics, so a gain over it may flatter on one of them."""
    engines = (score for score in measure.scores if score.kind == "engine")
    leader = (max if measure.higher_is_better else min)(engines, key=lambda score: score.score).system
    gain = measure.head_to_head.get(measure.result, {}).get(leader)
    if leader == measure.best_engine or not gain:
        return None
    return f"On {measure.label} alone {leader} leads. Against it the gain is {gain.value:+.2f} (p = {gain.p:.3f})."


def _change_by_fusion(measure: Measure) -> str | None:
    named = {score.kind: score.system for score in measure.scores}
    gain = measure.head_to_head.get(named.get("fused", ""), {}).get(named.get("combination", ""))
    return f"{measure.label} by {gain.value:+.2f} (p = {gain.p:.3f})" if gain else None


def basis(summary: Summary) -> str:
    how = (
        "by cross-validation: no choice was learned from its own segment" if summary.cross_validated else "with a model"
    )
    return f"Measured on {summary.segments:,} segments{f' of {summary.language}' if summary.language else ''}, {how}."


def advice(summary: Summary, droppable: Sequence[str]) -> Iterator[str]:
    """What to do next."""
    first, best = summary.measures[0], _best_engine(summary.measures)
    if summary.verdict == PAYS:
        yield f"Use the combination in place of {best}, the best single engine."
    elif summary.verdict in (SAME, BEHIND):
        lost = [measure for measure in summary.measures if measure.gain and measure.gain.outcome == "worse"] or [first]
        yield f"Keep to {lost[-1].best_engine}, the best single engine by {lost[-1].label}."
    elif summary.verdict in (UNCLEAR, MIXED):
        yield f"{best} alone is a fair choice. More segments would show whether combining does better."
    elif summary.verdict == FLATTERED:
        yield f"{best} alone is a fair choice. More ratings, or a judge that took no part, would settle it."
    ours, theirs = summary.defective[first.result], summary.defective[first.best_engine]
    if ours or theirs:
        review = " Have those reviewed: they are under “flagged” below." if ours else ""
        yield f"Segments with a defect: {theirs:,} from {first.best_engine}, {ours:,} after combining.{review}"
    if droppable and summary.verdict == PAYS:
        yield f"You could drop {', '.join(droppable)} and lose next to nothing: see “Engines to drop” below."
