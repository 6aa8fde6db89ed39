"""Engines that join, change or go missing, and giving older segments less weight when they do.

Services change without notice. Both signs of it come from the outputs alone, so bad references cannot imitate one.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from statistics import median

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from hexapla.core.arrays import Floats
from hexapla.core.segment import Segment, engines_in
from hexapla.model.learning.replay import ReplayBuffer, ReplayEntry

FEWEST_TO_COMPARE = 50  # segments on each side of a change
_WINDOW, _COMPARED_CHARACTERS = 400, 1_000
_BLOCK = 5  # neighbouring segments are alike, so a block of them counts as one observation
# A shift counts only past all three: standard errors, standard deviations among segments, and a share of characters.
_MIN_Z, _MIN_EFFECT_SIZE, _MIN_SHIFT = 5.0, 0.5, 0.01
_FEWEST_REPEATS = 20
_OLD_WEIGHT = 0.3  # the most that old evidence keeps of its weight
_LARGE_SHIFT = 2  # times the least that counts; a smaller one may be a new domain, where old evidence still helps


def rewritten(known: Iterable[Segment], new: Iterable[Segment]) -> dict[str, str]:
    """The engines that now translate most known sources otherwise, each with the sign in words."""
    latest = {segment.source: segment for segment in known}
    asked, differed = Counter[str](), Counter[str]()
    for segment in new:
        old = latest.get(segment.source, Segment(""))
        for engine, text in zip(segment.engines, segment.texts, strict=True):
            if engine and (before := old.text_of(engine)) is not None:
                asked[engine] += 1
                differed[engine] += before.strip() != text.strip()
    return {
        engine: f"it translates {differed[engine]} of {count} known sources differently"
        for engine, count in sorted(asked.items())
        if count >= _FEWEST_REPEATS and differed[engine] > count / 2
    }


def drifted(before: Sequence[Segment], recent: Sequence[Segment]) -> dict[str, float]:
    """The engines whose agreement with the others has shifted, and by how many times the least that counts."""
    before, recent = before[-_WINDOW:], recent[-_WINDOW:]
    engines = sorted(frequent_engines(before) & frequent_engines(recent))
    found = {}
    while len(engines) > 2:  # between two, there is no telling which one moved
        shifts = list(map(_shift, _agreement(before, engines).T, _agreement(recent, engines).T))
        shift = max(shifts, key=abs)
        if abs(shift) <= 1:
            break
        found[engines.pop(shifts.index(shift))] = shift  # it moves the rest too, so they are compared again without it
    return found


def frequent_engines(segments: Iterable[Segment]) -> set[str]:
    counts = Counter(engine for segment in segments for engine in segment.engines if engine)
    return {engine for engine, count in counts.items() if count >= FEWEST_TO_COMPARE}


def down_weighted(
    entries: Sequence[ReplayEntry], recent: int, changed: Collection[str], certain: bool
) -> list[ReplayEntry]:
    """All but the `recent` last ones lose weight: after a `certain` change, until they weigh no more than those."""
    old = entries[: max(len(entries) - recent, 0)]
    balance = max(recent, FEWEST_TO_COMPARE) / max(sum(entry.weight for entry in old), 1)
    factor = min(_OLD_WEIGHT, balance) if certain else _OLD_WEIGHT
    return [
        replace(one, weight=max(one.weight * factor, 1e-3), outdated=tuple(sorted({*one.outdated, *changed})))
        for one in old
    ] + list(entries[len(old) :])


def _agreement(segments: Sequence[Segment], engines: Sequence[str]) -> Floats:
    """[segment, engine]: its similarity to the rest, less the segment's median, which takes out how hard that is."""
    agreement = np.full((len(segments), len(engines)), np.nan)
    for row, segment in zip(agreement, segments, strict=True):
        texts = {
            at: text[:_COMPARED_CHARACTERS]
            for at, name in enumerate(engines)
            if (text := segment.text_of(name)) is not None
        }
        if len(texts) > 2:
            sums = dict.fromkeys(texts, 0.0)
            for one, other in combinations(texts, 2):
                similarity = Indel.normalized_similarity(texts[one], texts[other])
                sums[one] += similarity
                sums[other] += similarity
            means = np.array(list(sums.values())) / (len(texts) - 1)
            row[list(sums)] = means - median(means.tolist())
    return agreement


def _shift(before: Floats, recent: Floats) -> float:
    """Of the mean, in units of the least that counts as a change."""
    old, new = before[np.isfinite(before)], recent[np.isfinite(recent)]
    if min(len(old), len(new)) < FEWEST_TO_COMPARE:
        return 0
    error, spread = np.hypot(_standard_error(old), _standard_error(new)), np.sqrt((old.var() + new.var()) / 2)
    return float((new.mean() - old.mean()) / max(_MIN_Z * error, _MIN_EFFECT_SIZE * spread, _MIN_SHIFT))


def _standard_error(values: Floats) -> float:
    blocks = values[len(values) % _BLOCK :].reshape(-1, _BLOCK).mean(1)
    return float(blocks.std(ddof=1) / np.sqrt(len(blocks)))


def follow_engines(
    before: ReplayBuffer, after: ReplayBuffer, new: Sequence[ReplayEntry], declared: Collection[str]
) -> tuple[ReplayBuffer, list[str]]:
    """`after` ends with the `new` entries. Returns it, down-weighted if need be, and a sentence for each cause."""
    recent, changed, certain = len(new), dict.fromkeys(declared, "as declared"), True
    changed = changed or rewritten((one.segment for one in before.entries), (one.segment for one in new))
    if new and not changed:
        current = [entry.segment for entry in after.entries if entry.weight == 1]
        recent = max(recent, FEWEST_TO_COMPARE)
        shifts = drifted(current[:-recent], current[-recent:])
        for engine, shift in shifts.items():
            changed[engine] = f"it agrees {'more' if shift > 0 else 'less'} with the others than it did"
        certain = not shifts or max(map(abs, shifts.values())) >= _LARGE_SHIFT
    joined = sorted(frequent_engines(entry.segment for entry in after.entries).difference(after.engines))
    if joined and not changed:  # only the segments from before its first one lose weight
        first = next(at for at, entry in enumerate(after.entries) if set(joined) & set(entry.segment.engines))
        recent = len(after.entries) - first
    news = [f"{engine} has changed: {sign}." for engine, sign in changed.items()]
    news += [f"{engine} has joined." for engine in joined]
    entries = tuple(down_weighted(after.entries, recent, changed, certain)) if news else after.entries
    return replace(after, entries=entries, engines=(*after.engines, *joined)), news


def missing(replay_buffer: ReplayBuffer, new: Sequence[ReplayEntry]) -> list[str]:
    """Absence need not be for good, as under a budget or in an outage, so only the user retires an engine."""
    present = engines_in(entry.segment for entry in new)
    return (
        [engine for engine in replay_buffer.engines if engine not in present] if len(new) >= FEWEST_TO_COMPARE else []
    )
