"""hexapla's own tables: ratings as in human.tsv, preferences, rankings, and a learner's verdicts on exported pairs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.segment import Judgment, Segment
from hexapla.formats.export import PAIR_COLUMNS
from hexapla.formats.judgments.rows import ColumnReader, JudgmentRow
from hexapla.formats.tables import read_table, write_table

SEGMENT = ("segment", "segment id", "seg id", "line")
ENGINE = ("engine", "system")
_RATER = ("rater", "annotator", "judge")
_PAIR = ("engine a", "engine1", "system a", "a"), ("engine b", "engine2", "system b", "b")
_KINDS = ("score", "rank", "good")
_LAYOUTS = (
    "engine with score, rank or good; engine with start, end and severity; better and worse; "
    "engine_a, engine_b and winner; or ranking"
)

_Tiers = list[list[str]]  # engines from best to worst, those that tie together


def read_native(columns: ColumnReader) -> list[JudgmentRow]:
    segments, raters = columns.counts(*SEGMENT), columns.texts(*_RATER)
    if columns.has(*ENGINE) and any(map(columns.has, _KINDS)):
        return list(_ratings(columns, segments, raters))
    return [
        JudgmentRow(line, segment, Judgment(engine, rank, "rank", rater, f"line {line}"))
        for line, segment, rater, tiers in zip(columns.table.places, segments, raters, _orders(columns), strict=True)
        for rank, tier in enumerate(tiers, 1)
        for engine in tier
    ]


def is_score_table(columns: ColumnReader) -> bool:
    """Whether it holds engines' scores and no other kind of judgment."""
    return columns.has(*ENGINE) and [kind for kind in _KINDS if columns.has(kind)] == ["score"]


def write_judgments(path: Path, segments: Iterable[Segment]) -> None:
    """Write a table, in the format that its name tells, that reads back as the same judgments."""
    rows = (
        (number, said.engine, *(said.value if said.kind == kind else None for kind in _KINDS), said.rater, said.screen)
        for number, segment in enumerate(segments, 1)
        for said in segment.judgments
    )
    write_table(path, ("segment", "engine", *_KINDS, "rater", "screen"), rows)


def _ratings(columns: ColumnReader, segments: list[int], raters: list[str]) -> Iterator[JudgmentRow]:
    blank = [None] * len(segments)
    scores, ranks = (columns.numbers(kind) if columns.has(kind) else blank for kind in ("score", "rank"))
    marks = columns.truths("good") if columns.has("good") else blank
    rows = zip(columns.table.places, segments, columns.names(*ENGINE), raters, columns.texts("screen"), strict=True)
    for (line, segment, engine, rater, screen), score, rank, mark in zip(rows, scores, ranks, marks, strict=True):
        for kind, value in ("score", score), ("rank", rank), ("good", mark):
            if value is not None:
                yield JudgmentRow(line, segment, Judgment(engine, value, kind, rater, screen))  # type: ignore[arg-type]


def _orders(columns: ColumnReader) -> Iterable[_Tiers]:
    if columns.has("ranking"):
        return [[re.split(r"\s*=\s*", tier.strip()) for tier in cell.split(">")] for cell in columns.names("ranking")]
    if columns.has("better", "winner") and columns.has("worse", "loser"):
        pairs = zip(columns.names("better", "winner"), columns.names("worse", "loser"), strict=True)
        return [[[better], [worse]] for better, worse in pairs]
    if columns.has("winner") and columns.has(*_PAIR[0]):
        return _pairs(columns)
    raise InputError(f"{columns.path}: no judgments under this header; beside segment, name the columns {_LAYOUTS}")


def _pairs(columns: ColumnReader) -> Iterator[_Tiers]:
    sides = (columns.names(*names) for names in _PAIR)
    for line, a, b, winner in zip(columns.table.places, *sides, columns.texts("winner"), strict=True):
        outcomes: dict[str, _Tiers] = {"": [], "tie": [[a, b]], "a": [[a], [b]], "b": [[b], [a]]}
        outcomes |= {a.casefold(): [[a], [b]], b.casefold(): [[b], [a]]}
        if winner.casefold() not in outcomes:
            raise columns.refusal(line, f"the winner is '{winner[:40]}'; write {a}, {b} or tie")
        yield outcomes[winner.casefold()]


def read_verdicts(
    path: Path, segments: Sequence[Segment], encoding: str = "utf-8"
) -> list[dict[tuple[str, str], float]]:
    """For each segment, how far one engine is ahead of another."""
    columns = ColumnReader(path, read_table(path, encoding, key=PAIR_COLUMNS))
    pairs = zip(columns.names(PAIR_COLUMNS[1]), columns.names(PAIR_COLUMNS[2]), strict=True)
    rows = zip(columns.table.places, columns.counts(PAIR_COLUMNS[0]), pairs, columns.numbers("verdict"), strict=True)
    verdicts: list[dict[tuple[str, str], float]] = [defaultdict(float) for _ in segments]
    for line, number, pair, verdict in rows:
        if not (1 <= number <= len(segments) and set(pair) <= set(segments[number - 1].engines)):
            cure = "combine the corpus whose pairs were exported"
            raise columns.refusal(line, f"the corpus has no segment {number} with {pair[0]} and {pair[1]}; {cure}")
        if verdict is not None:
            verdicts[number - 1][pair] += verdict
    if not any(verdicts):
        raise InputError(f"{path}: holds no verdicts; fill the column verdict with numbers, above 0 if engine_a wins")
    return verdicts
