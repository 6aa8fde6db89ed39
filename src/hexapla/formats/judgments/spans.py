"""Raters' error spans, as in errors.tsv: a row for each error, placed by characters."""

from collections.abc import Iterator
from typing import Literal

from hexapla.core.console import log
from hexapla.core.segment import ErrorSpan
from hexapla.formats.judgments.native import ENGINE, SEGMENT
from hexapla.formats.judgments.rows import ColumnReader, ErrorRow, JudgmentRow, as_label

SEVERITIES: dict[str, Literal["minor", "major"] | None] = {
    "critical": "major",
    "major": "major",
    "minor": "minor",
    "neutral": None,
    "no-error": None,
}
_UNSTATED = ("", "unknown")  # word-level quality estimation marks errors without weighing them


def is_span_table(columns: ColumnReader) -> bool:
    return all(map(columns.has, ("start", "end", "severity")))


def read_spans(columns: ColumnReader) -> Iterator[ErrorRow]:
    labels = columns.read(["severity"], _severity)
    if unstated := sum(map(labels.count, _UNSTATED)):
        log.warning("%s: %d of %d errors have no severity, and count as minor", columns.path, unstated, len(labels))
    places = zip(columns.offsets("start"), columns.offsets("end"), strict=True)
    rows = zip(columns.table.places, columns.counts(*SEGMENT), columns.names(*ENGINE), places, labels, strict=True)
    for line, segment, engine, (start, end), label in rows:
        if not (severity := SEVERITIES.get(label, "minor")):
            continue
        if (start is None) != (end is None):
            raise columns.refusal(line, "the span has only one end; give both start and end or, for an omission, none")
        error = ErrorSpan(engine, start or 0, end or 0, severity)
        if error.end < error.start:
            raise columns.refusal(line, f"the span ends at {end}, before its start at {start}; check both columns")
        yield ErrorRow(line, segment, error)


def _severity(cell: str) -> str:
    if (label := as_label(cell)) not in (*SEVERITIES, *_UNSTATED):
        raise ValueError(f"is '{cell[:40]}'; write one of {', '.join(SEVERITIES)}")
    return label


def errors_of(entry: JudgmentRow, text: str) -> tuple[ErrorSpan, ...]:
    """A row's errors, placed in `text`, which may be spaced otherwise than the candidate that the row holds."""
    rated = entry.texts[1] if entry.texts else text
    return tuple(_moved(error, rated, text)._replace(engine=entry.judgment.engine) for error in entry.errors)


def _moved(error: ErrorSpan, old: str, new: str) -> ErrorSpan:
    if old == new:
        return error
    first, last = (len("".join(old[:at].split())) for at in (error.start, error.end))
    visible = [at for at, character in enumerate(new) if not character.isspace()]
    start = visible[first] if first < len(visible) else len(new)
    return error._replace(start=start, end=visible[:last][-1] + 1 if first < min(last, len(visible)) else start)
