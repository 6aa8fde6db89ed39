"""Whether repair pays: how often it is asked for, how often it wins, what that changes, and what it costs."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from hexapla.core.segment import Choice
from hexapla.evaluation.comparison import Comparison
from hexapla.evaluation.results import Gain, TextTable
from hexapla.evaluation.systems import SystemOutputs
from hexapla.pipeline.repair.stage import Repair


class RepairChange(Struct, frozen=True):
    measure: str
    label: str
    gain: Gain  # over the same choices without repair


class RepairStudy(Struct, frozen=True):
    segments: int
    asked: int  # those whose choice had a flag, was too long or had a high risk
    answered: int
    won: int
    cleared: int  # choices that had a flag, and now have none
    cost: float  # of this run's calls for repairs and for their verdicts
    cached: int  # answers that cost nothing this time
    changes: tuple[RepairChange, ...]

    def tables_and_plots(self) -> list[TextTable]:
        counts = (f"{count:,}" for count in (self.asked, self.answered, self.won, self.cleared, self.cached))
        header = "", "asked", "answered", "won", "flags cleared", "cached", "cost"
        rows = tuple(
            (label, f"{gain.value:+.2f}", f"{gain.low:+.2f} to {gain.high:+.2f}", f"{gain.p:.3f}")
            for label, gain in ((change.label, change.gain) for change in self.changes)
        )
        return [
            TextTable("Repair", header, ((f"{self.segments:,} segments", *counts, f"{self.cost:.4f}"),)),
            TextTable("What repair changes", ("measure", "change", "95% interval", "p"), rows, self._finding()),
        ]

    def _finding(self) -> str:
        better, worse = (
            ", ".join(change.label for change in self.changes if change.gain.outcome == outcome)
            for outcome in ("better", "worse")
        )
        found = [f"{verb} {labels}" for verb, labels in (("improves", better), ("harms", worse)) if labels]
        flatters = any(change.measure.startswith("judge:") for change in self.changes)
        caveat = " A judge helps to decide which repairs win, and so favours them." if flatters else ""
        return f"Repair {' and '.join(found) or 'makes no significant difference'}.{caveat}"


def study_repair(
    outputs: SystemOutputs, comparisons: Sequence[Comparison], choices: Sequence[Choice], repairs: Mapping[int, Repair]
) -> RepairStudy:
    system = [system.kind for system in outputs.systems].index("repaired")
    gains = ((one, one.gains([system], outputs.result)[0]) for one in comparisons)
    return RepairStudy(
        segments=len(choices),
        asked=len(repairs),
        answered=sum(repair.answered for repair in repairs.values()),
        won=sum(repair.won for repair in repairs.values()),
        cleared=sum(bool(choices[at].flags) and not repair.result.choice.flags for at, repair in repairs.items()),
        cost=round(sum(repair.cost for repair in repairs.values()), 6),
        cached=sum(repair.cached for repair in repairs.values()),
        changes=tuple(RepairChange(one.name, one.label, gain) for one, gain in gains if gain),
    )
