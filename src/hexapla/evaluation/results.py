"""What an evaluation finds, as plain data. The terminal, `--json` and the web page each show it in their own way."""

from typing import Literal

from msgspec import Struct

SystemKind = Literal[
    "engine", "combination", "fused", "repaired", "unaided", "compared", "consensus", "random", "oracle"
]
MeasureKind = Literal["metric", "judge", "human"]


class System(Struct, frozen=True):
    """A row of the table: one way to get a translation of each segment."""

    name: str
    kind: SystemKind


class Gain(Struct, frozen=True):
    """One score less another, with the 95% interval and p-value of a paired bootstrap. For TER, less is better."""

    value: float
    low: float
    high: float
    p: float
    outcome: Literal["better", "worse", "unclear", "same"]


class SystemScore(Struct, frozen=True):
    system: str
    kind: SystemKind
    score: float
    low: float
    high: float
    segments: int  # that it rests on; with raters or a judge, those where this system's text was rated
    gain: Gain | None  # over the best engine; None for that engine, or if no segment has both rated


class LengthBand(Struct, frozen=True):
    shortest: int  # source characters
    longest: int
    segments: int
    gain: Gain


class Measure(Struct, frozen=True, rename={"head_to_head": "duels"}):
    """Every system under one metric, one judge, or human judgment."""

    name: str
    label: str
    signature: str
    higher_is_better: bool
    best_engine: str
    result: str  # the system in question: the fused text if there is one, else the combination
    scores: tuple[SystemScore, ...]
    gain: Gain | None  # of the result over the best engine
    oracle_share: float | None  # that gain as a share of the oracle's
    by_length: tuple[LengthBand, ...]
    head_to_head: dict[str, dict[str, Gain]]  # the first system's gain over the second
    kind: MeasureKind = "metric"
    took_part: bool = False  # whether this judge's scores changed choices, which it then flatters

    @property
    def unaided_gain(self) -> Gain | None:
        """That of the choices made with judges' scores hidden."""
        return next((score.gain for score in self.scores if score.kind == "unaided"), None)

    def score_of(self, system: str) -> SystemScore | None:
        return next((score for score in self.scores if score.system == system), None)


class Summary(Struct, frozen=True):
    segments: int
    language: str | None
    cross_validated: bool
    seen_in_training: int
    verdict: str
    notes: tuple[str, ...]
    systems: tuple[System, ...]  # engines first, best first
    measures: tuple[Measure, ...]
    picked: dict[str, float]  # each engine's share of the choices
    defects: dict[str, dict[str, int]]  # for each system, the segments with each flag
    defective: dict[str, int]  # for each system, the segments with any
    disagreement: str | None = None  # which measures find a gain, and which point the other way


class TextTable(Struct, frozen=True):
    """A table of finished text. The first cell of a row names it."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""  # how to read it, or what to do about it


class Series(Struct, frozen=True):
    name: str
    points: tuple[tuple[float, float], ...]  # (x, y), in order of x


class Plot(Struct, frozen=True):
    """Lines on shared axes. The first is the one that matters, and the rest are its baselines."""

    title: str
    x_label: str
    y_label: str
    lines: tuple[Series, ...]
    note: str = ""


TableOrPlot = TextTable | Plot
