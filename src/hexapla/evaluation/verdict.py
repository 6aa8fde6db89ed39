"""The findings in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hexapla.core.segment import Segment
from hexapla.evaluation.comparison import HUMAN
from hexapla.evaluation.results import Measure, Summary
from hexapla.model.model import Model

PAYS = "Combining beats the best engine"
SAME = "Combining gives the same as the best engine"
BEHIND = "Combining falls behind the best engine"
UNCLEAR = "No clear gain over the best engine"
MIXED = "The measures disagree on whether combining pays"

_TOO_FAMILIAR = 0.25  # test sets share a few stock phrases with any training data


def verdict(measures: Sequence[Measure], seen_share: float) -> str:
    """Combining pays if some measure shows a significant gain and none points the other way."""
    if seen_share > _TOO_FAMILIAR:
        return "No verdict: the model was trained on this data"
    gains = [(measure.gain, 1 if measure.higher_is_better else -1) for measure in measures if measure.gain]
    outcomes = {gain.outcome for gain, _ in gains}
    if not gains:
        return "No verdict: nobody rated the combination's choices"
    if outcomes == {"same"}:
        return SAME
    if "better" in outcomes:
        agreed = all(sign * gain.value >= 0 for gain, sign in gains)
        return PAYS if agreed else MIXED
    return BEHIND if "worse" in outcomes else UNCLEAR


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
    for measure in measures:
        if measure.name == HUMAN and (fewest := min(score.segments for score in measure.scores)) < len(segments):
            yield (
                f"Each human score rests on the segments where that text was rated (as few as {fewest:,}), "
                "and each gain on those where both were."
            )
    yield from filter(None, map(_other_leader, measures))
    if changes := list(filter(None, map(_change_by_fusion, measures))):
        yield f"These findings are for --fuse. Against picking alone, it changes {' and '.join(changes)}."
    first = measures[0]
    expected = next((engine for engine in model.engines if engine in answers), None) if model else None
    if model and model.forecast and expected and expected != first.best_engine:
        yield f"In training the best engine was {expected}. Here it is {first.best_engine}, picked with hindsight."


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
    first = summary.measures[0]
    if summary.verdict == PAYS:
        yield f"Use the combination in place of {first.best_engine}, the best single engine."
    elif summary.verdict in (SAME, BEHIND):
        lost = [measure for measure in summary.measures if measure.gain and measure.gain.outcome == "worse"] or [first]
        yield f"Keep to {lost[-1].best_engine}, the best single engine by {lost[-1].label}."
    elif summary.verdict in (UNCLEAR, MIXED):
        yield f"{first.best_engine} alone is a fair choice. More segments would show whether combining does better."
    ours, theirs = summary.defective[first.result], summary.defective[first.best_engine]
    if ours or theirs:
        review = " Have those reviewed: they are under “flagged” below." if ours else ""
        yield f"Segments with a defect: {theirs:,} from {first.best_engine}, {ours:,} after combining.{review}"
    if droppable and summary.verdict == PAYS:
        yield f"You could drop {', '.join(droppable)} and lose next to nothing: see “Engines to drop” below."
