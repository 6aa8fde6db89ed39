"""What the risk of each choice is worth to a reviewer: errors caught against text reviewed, and what can be left."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.labels import major_errors
from hexapla.evaluation.results import Plot, Series, TableOrPlot, TextTable

SHARES = tuple(tenths / 10 for tenths in range(11))  # of the text
USUAL_SHARE = 0.3
LIMITS = (0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
RISKIEST, SHORTEST, RANDOM = "riskiest first", "shortest first", "random"

Truth = Literal["raters", "judge", "expected"]


class Unreviewed(Struct, frozen=True):
    """The choices that a limit on risk leaves unmarked."""

    max_risk: float
    segments: float  # as a share of all
    text: float  # as a share of the source's characters
    expected_rate: float | None  # their mean risk
    rated: int  # how many of them are known to have a major error or none
    error_rate: float | None  # the share of those that have one
    interval: tuple[float, float] | None


class ReviewStudy(Struct, frozen=True):
    truth: Truth  # who says where the major errors are; with "expected" nobody does, and the risks stand in
    segments: int  # that the curves rest on
    errors: float  # how many of them have a major error
    reviewed: tuple[float, ...]  # shares of the text
    caught: dict[str, tuple[float, ...]]  # for each order of review, the share of the errors at each; empty with none
    limits: tuple[Unreviewed, ...]

    def tables_and_plots(self) -> list[TableOrPlot]:
        return [*self._plot(), self._table()]

    def _plot(self) -> Iterator[Plot]:
        if not self.caught:
            return
        lines = (
            Series(order, tuple((round(100 * x), round(100 * y)) for x, y in zip(self.reviewed, own, strict=True)))
            for order, own in self.caught.items()
        )
        ours, theirs = (self.caught[order][self.reviewed.index(USUAL_SHARE)] for order in (RISKIEST, SHORTEST))
        title, catches = ("Errors caught against text reviewed", "catches")
        if self.truth == "expected":
            title, catches = f"Expected {title.lower()}", "is expected to catch"
        note = (
            f"Reviewing {USUAL_SHARE:.0%} of the text, highest risk per character first, {catches} {ours:.0%} of the "
            f"segments with a major error (shortest first: {theirs:.0%}). {self._basis()}"
        )
        yield Plot(title, "% of text reviewed", "% of major errors caught", tuple(lines), note)

    def _basis(self) -> str:
        found = f"a major error in {self.errors:,.0f} of {self.segments:,} choices."
        return {
            "raters": f"Raters found {found}",
            "judge": f"A judge, not a person, found {found} Its verdicts also inform the risks, which flatters them.",
            "expected": "Nobody marked errors here, so this takes the stated risks on trust and does not test them.",
        }[self.truth]

    def _table(self) -> TextTable:
        tested = self.truth != "expected"
        header = "--max-risk", "segments", "text", *("errors", "95% interval", "rated") * tested, "expected errors"
        notes = [
            "The share that each limit leaves unreviewed, and the share of those segments with a major error.",
            "A segment with a flag or an unknown risk is always reviewed.",
        ]
        if not self.caught:
            notes.append(self._basis())
        if any(limit.interval and limit.interval[0] > limit.max_risk for limit in self.limits):
            notes.append("The stated risks are too low for this text: go by the errors found, not by the limit.")
        rows = tuple(_cells(limit, tested) for limit in self.limits)
        title = "What could go unreviewed" + ("" if tested else ", by the expected risks alone")
        return TextTable(title, header, rows, " ".join(notes))


def _cells(limit: Unreviewed, tested: bool) -> tuple[str, ...]:
    interval = " to ".join(map(_percent, limit.interval or ()))
    found = (_percent(limit.error_rate), interval, f"{limit.rated:,}") if tested else ()
    return f"{limit.max_risk:g}", _percent(limit.segments), _percent(limit.text), *found, _percent(limit.expected_rate)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def study_review(segments: Sequence[Segment], choices: Sequence[Choice]) -> ReviewStudy | None:
    """None if no choice has a risk."""
    risks = np.array([choice.risk for choice in choices], np.float64)
    if np.isnan(risks).all():
        return None
    lengths = np.array([len(segment.source) + 1 for segment in segments], np.float64)
    truth, found = _truth(segments, choices)
    errors = risks if truth == "expected" else found
    known = ~np.isnan(errors)
    unflagged = np.array([not choice.flags for choice in choices])
    limits = tuple(_unreviewed(limit, unflagged & (risks <= limit), risks, lengths, found) for limit in LIMITS)
    caught = _curves(risks[known], lengths[known], errors[known])
    return ReviewStudy(truth, int(known.sum()), _rounded(errors[known].sum()), SHARES, caught, limits)


def _truth(segments: Sequence[Segment], choices: Sequence[Choice]) -> tuple[Truth, Floats]:
    """Whether each choice has a major error, or NaN."""
    by_raters = _of_choices(segments, choices, major_errors(segments).tolist())
    if not np.isnan(by_raters).all():
        return "raters", by_raters
    by_judges = _of_choices(segments, choices, list(_judged_errors(segments)))
    return "expected" if np.isnan(by_judges).all() else "judge", by_judges


def _judged_errors(segments: Sequence[Segment]) -> Iterator[float]:
    """For each candidate, the share of its judges that marked a major error. Only judges that mark errors count."""
    judges = {error.judge for segment in segments for error in segment.errors if error.judge}
    for segment in segments:
        scores = {name: row for name, row in (segment.scores or {}).items() if name in judges}
        for at, engine in enumerate(segment.engines):
            marks = [error for error in segment.errors if error.engine == engine and error.judge]
            looked = {error.judge for error in marks} | {name for name, row in scores.items() if np.isfinite(row[at])}
            yield len({error.judge for error in marks if error.severity == "major"}) / len(looked) if looked else np.nan


def _of_choices(segments: Sequence[Segment], choices: Sequence[Choice], labels: list[float]) -> Floats:
    """From all candidates to the chosen texts. Equal texts share their labels, and a fused one has none."""
    rest, means = iter(labels), []
    for segment, choice in zip(segments, choices, strict=True):
        pairs = zip(segment.texts, rest, strict=False)
        own = [label for text, label in pairs if text == choice.text and not np.isnan(label)]
        means.append(sum(own) / len(own) if own else np.nan)
    return np.array(means)


def _curves(risks: Floats, lengths: Floats, errors: Floats) -> dict[str, tuple[float, ...]]:
    if not errors.sum():
        return {}
    urgency = np.where(np.isnan(risks), np.inf, risks / lengths)
    return {RISKIEST: _caught(urgency, lengths, errors), SHORTEST: _caught(-lengths, lengths, errors), RANDOM: SHARES}


def _caught(urgency: Floats, lengths: Floats, errors: Floats) -> tuple[float, ...]:
    """Only a segment that is read to its end counts."""
    order = np.argsort(-urgency, kind="stable")
    read = np.searchsorted(lengths[order].cumsum() / lengths.sum(), SHARES, side="right")
    return tuple(map(_rounded, np.append(0, errors[order].cumsum())[read] / errors.sum()))


def _unreviewed(limit: float, left: Bools, risks: Floats, lengths: Floats, errors: Floats) -> Unreviewed:
    rated = errors[left & ~np.isnan(errors)]
    return Unreviewed(
        max_risk=limit,
        segments=_rounded(left.mean()),
        text=_rounded(lengths[left].sum() / lengths.sum()),
        expected_rate=_rounded(risks[left].mean()) if left.any() else None,
        rated=len(rated),
        error_rate=_rounded(rated.mean()) if len(rated) else None,
        interval=_interval(rated) if len(rated) else None,
    )


def _interval(errors: Floats) -> tuple[float, float]:
    """Wilson's, which holds near zero too. Where raters differ the count is a fraction, and is rounded outwards."""
    from scipy.stats import binomtest

    counts = int(np.floor(errors.sum())), int(np.ceil(errors.sum()))
    fewer, more = (binomtest(count, len(errors)).proportion_ci(method="wilson") for count in counts)
    return _rounded(fewer.low), _rounded(more.high)


def _rounded(value: float) -> float:
    return round(float(value), 4)
