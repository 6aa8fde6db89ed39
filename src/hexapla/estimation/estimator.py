"""A text's quality, risk and doubtful words, from the shipped weights and whatever a model has learned beside them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats, Ints, owners_of
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import FEWEST_SCORES, Scales, by_text, standard_scores
from hexapla.estimation.texts import Evidence, Features, evidence_of
from hexapla.estimation.weights import Regressions, shipped_weights
from hexapla.guards.checks import NO_TRANSLATION
from hexapla.learners.logistic import sigmoid
from hexapla.text.batch import Batch

Spans = tuple[tuple[int, int], ...]
# The least risk of a text with a flag or a judge's major error. About half of such alarms are true.
_FLAGGED_RISK = 0.5
_USUAL_SUPPORT = 0.5  # the share of the others' votes for its words that nearly every sound text has
DOUBTFUL = 0.4  # the log-odds above those of a usual word at which a word is marked; 0.2 to 0.6 do about as well


class PlattScaling(Struct, frozen=True):
    """A correction of the shipped log-odds of a major error."""

    slope: float = 1
    offset: float = 0
    engines: dict[str, float] = {}  # a further offset for each

    def __call__(self, log_odds: Floats, engines: Sequence[str | None]) -> Floats:
        return np.asarray(self.slope * log_odds + [self.offset + self.engines.get(name or "", 0) for name in engines])


class Calibrations(Struct, frozen=True):
    unjudged: PlattScaling = PlattScaling()
    judged: PlattScaling | None = None  # None where people rated nothing that a judge had scored


class Signals(NamedTuple):
    """What is known of some candidates before any calibration."""

    evidence: Evidence
    judge: Floats  # the standard score, or NaN
    has_peers: np.ndarray

    @classmethod
    def of(cls, batch: Batch, votes: Floats, candidates: Ints, scales: Scales) -> "Signals":
        texts, known = batch.text_of[candidates], {n: s for n, s in scales.items() if s.count >= FEWEST_SCORES}
        judge = by_text(batch, standard_scores(batch.segments, known))[texts] if known else np.full(len(texts), np.nan)
        evidence = evidence_of(batch, votes, texts, shipped_weights().words)
        answered = (batch.words.counts()[batch.text_of] > 0).astype(np.float64)
        return cls(evidence, judge, (batch.per_segment(answered)[batch.segment_of] - answered)[candidates] > 0)

    def contradiction(self) -> Floats:
        """Near 1 for a text that shares nothing with the others. Rated texts are too seldom short to teach it."""
        support, ratio = (self.evidence.features[name] for name in ("support", "length ratio"))
        return np.asarray(self.has_peers * np.clip(1 - support * np.minimum(ratio, 1) / _USUAL_SUPPORT, 0, 1))

    def log_odds(self, regressions: Regressions) -> Floats:
        """NaN where there is neither another candidate nor a judge."""
        peers = regressions.peers(self.evidence.features)
        if np.isnan(self.judge).all():
            return np.where(self.has_peers, peers, np.nan)
        features: Features = self.evidence.features | {"peers": peers, "judge": self.judge}
        compared = np.where(np.isnan(self.judge), peers, regressions.both(features))
        return np.where(self.has_peers, compared, regressions.judge(features))


def estimate(
    batch: Batch, votes: Floats, choices: Sequence[Choice], scales: Scales, calibrations: Calibrations
) -> list[Choice]:
    """A choice for each segment, whose text is that of its candidate."""
    weights, places = shipped_weights(), np.array([choice.place for choice in choices])
    signals = Signals.of(batch, votes, batch.bounds[:-1] + places, scales)
    log_odds, engines = signals.log_odds(weights.risk), [choice.engine for choice in choices]
    judged = (calibrations.judged or calibrations.unjudged)(log_odds, engines)
    risks = sigmoid(np.where(np.isnan(signals.judge), calibrations.unjudged(log_odds, engines), judged))
    risks = np.maximum(risks, _FLAGGED_RISK * signals.contradiction())
    qualities = 100 * sigmoid(signals.log_odds(weights.quality))
    spans = _doubtful_spans(batch, signals)
    rows = zip(batch.segments, choices, qualities.tolist(), risks.tolist(), spans, strict=True)
    return [_with_estimate(*row) for row in rows]


def _with_estimate(segment: Segment, choice: Choice, quality: float, risk: float, doubtful: Spans) -> Choice:
    if not NO_TRANSLATION.isdisjoint(choice.flags):
        return choice._replace(quality=0.0, risk=1.0, errors=((0, len(choice.text)),) if choice.text.strip() else ())
    if not segment.source.strip() and not choice.flags:
        return choice._replace(quality=100.0, risk=0.0, errors=())
    judged = [error for error in segment.errors if error.judge and segment.text_of(error.engine) == choice.text]
    is_major, marked = any(error.severity == "major" for error in judged), [(one.start, one.end) for one in judged]
    if isnan(risk) and not is_major:
        return choice._replace(quality=None, risk=None, errors=())
    if choice.flags or is_major:
        quality, risk = (50 if isnan(quality) else quality) * (1 - _FLAGGED_RISK), max(_FLAGGED_RISK, risk)
    errors = _joined(choice.text, sorted([*doubtful, *marked])) if marked else doubtful
    return choice._replace(quality=round(quality, 2), risk=round(risk, 4), errors=errors)


def _doubtful_spans(batch: Batch, signals: Signals) -> Iterator[Spans]:
    """For each text, its runs of doubtful words."""
    words, (tokens, bounds, _) = batch.words, signals.evidence.words
    owners = owners_of(bounds)
    runs = np.where((signals.evidence.doubts > DOUBTFUL) & signals.has_peers[owners], owners + 1, 0)
    firsts, lasts = np.flatnonzero(runs * np.diff(runs, prepend=0)), np.flatnonzero(runs * np.diff(runs, append=0))
    origins = words.text_bounds[np.searchsorted(words.bounds, tokens[firsts], "right") - 1]
    starts, ends = words.starts[tokens[firsts]] - origins, words.ends[tokens[lasts]] - origins
    spans = tuple(zip(starts.tolist(), ends.tolist(), strict=True))
    return (spans[first:end] for first, end in pairwise(np.searchsorted(firsts, bounds).tolist()))


def _joined(text: str, spans: Sequence[tuple[int, int]]) -> Spans:
    """Spans with at most white space between them become one. An omission has no place to show."""
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif end > start:
            joined.append((start, end))
    return tuple(joined)
