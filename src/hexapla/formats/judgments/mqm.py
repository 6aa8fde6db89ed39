"""MQM error annotations (Freitag et al. 2021), a row for each error. They hold the texts too, and so are a corpus."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from hexapla.core.segment import ErrorSpan, Judgment, Segment
from hexapla.formats.corpus import Corpus, checked_corpus, narrowed
from hexapla.formats.judgments.rows import ColumnReader, JudgmentRow, as_label, as_name, folded
from hexapla.formats.judgments.spans import SEVERITIES, errors_of
from hexapla.formats.tables.table import Table

SEGMENT = ("seg_id", "globalSegId")
_PENALTIES = {"critical": 5.0, "major": 5.0, "minor": 1.0, "neutral": 0.0, "no-error": 0.0}
_RATER_CHECK = "hotw-test"
_MARKED = re.compile(r"<v>(.*?)(?:</v>|\Z)", re.DOTALL)
_REFERENCE = re.compile(r"(?i)(?:ref(?:erence)?|human)(?:[-_.]?[a-z])?(?:\.\d+)?")


def is_mqm(table: Table) -> bool:
    """One that lacks its target or its raters is still no table of engines."""
    return None not in (*map(table.column, ("system", "category", "severity")), table.column("target", "rater"))


def read_mqm(columns: ColumnReader) -> list[JudgmentRow]:
    """One score for each rater's look at a candidate: the penalties of its errors, summed and negated."""
    spellings: dict[str, str] = {}
    systems = columns.read(["system"], lambda name: spellings.setdefault(folded(as_name(name)), name))
    keys = zip(_segment_ids(columns), systems, columns.texts("rater"), strict=True)
    errors = zip(columns.read(["category"], as_label), columns.read(["severity"], _severity), strict=True)
    texts = zip(columns.read(["source"], _unmarked), columns.read(["target"], _unmarked), strict=True)
    rows = zip(columns.table.places, keys, errors, texts, columns.texts("target"), strict=True)
    entries: dict[tuple[int, str, str], JudgmentRow] = {}
    for line, key, (category, severity), pair, marked in rows:
        if severity != _RATER_CHECK:
            score = (entries[key].judgment.value if key in entries else 0) - _penalty(category, severity)
            earlier = errors_of(entries[key], pair[1]) if key in entries else ()
            spans = (*earlier, *_spans(key[1], marked, category, severity))
            entries[key] = JudgmentRow(line, key[0], Judgment(key[1], round(score, 6), "score", key[2]), pair, spans)
    return list(entries.values())


def open_mqm(path: Path, table: Table, engines: Collection[str] | None) -> Corpus:
    """Segments in the order of their ids. Systems with names like refA or Human-B are the references."""
    by_segment: dict[int, list[JudgmentRow]] = defaultdict(list)
    for entry in read_mqm(ColumnReader(path, table)):
        by_segment[entry.segment].append(entry)
    systems = sorted({entry.judgment.engine for entries in by_segment.values() for entry in entries})
    names = narrowed(path, [system for system in systems if not _REFERENCE.fullmatch(system)], engines)
    segments = [_segment(by_segment[number], names) for number in sorted(by_segment)]
    return checked_corpus(path, names, segments)


def _segment(entries: list[JudgmentRow], names: list[str]) -> Segment:
    texts = {entry.judgment.engine: entry.texts for entry in entries if entry.texts}
    engines = tuple(name for name in names if name in texts)
    rated = [entry for entry in entries if entry.judgment.engine in engines]
    errors = (error for entry in rated for error in errors_of(entry, texts[entry.judgment.engine][1]))
    return Segment(
        next(iter(texts.values()))[0],
        tuple(texts[engine][1] for engine in engines),
        engines,
        tuple(texts[system][1] for system in sorted(texts) if _REFERENCE.fullmatch(system)),
        judgments=tuple(entry.judgment for entry in rated),
        errors=tuple(dict.fromkeys(errors)),
    )


def _segment_ids(columns: ColumnReader) -> list[int]:
    """Ids that start again in each document would pool the errors of different segments."""
    ids = columns.counts(*SEGMENT)
    documents: dict[int, str] = {}
    for line, number, document in zip(columns.table.places, ids, columns.texts("doc"), strict=True):
        if document and documents.setdefault(number, document) != document:
            cure = "number the segments through the whole file"
            raise columns.refusal(line, f"segment {number} is in both {documents[number]} and {document}; {cure}")
    return ids


def _severity(cell: str) -> str:
    if (severity := as_label(as_name(cell))) not in (*_PENALTIES, _RATER_CHECK):
        raise ValueError(f"is '{cell[:40]}'; write one of {', '.join(_PENALTIES)}")
    return severity


def _unmarked(text: str) -> str:
    return text.replace("<v>", "").replace("</v>", "")


def _spans(engine: str, marked: str, category: str, severity: str) -> Iterator[ErrorSpan]:
    """What one row marks in its target. An omission is marked in the source, and so has no length."""
    weight = SEVERITIES["major" if category.startswith("non-translation") else severity]
    if weight and _penalty(category, severity):
        for place in [found.span(1) for found in _MARKED.finditer(marked)] or [(0, 0)]:
            start, end = (len(_unmarked(marked[:at])) for at in place)
            yield ErrorSpan(engine, start, end, weight)


def _penalty(category: str, severity: str) -> float:
    if category.startswith("non-translation"):
        return 25.0
    if category.startswith("source-issue") or category.endswith("reinterpretation"):
        return 0.0
    return 0.1 if (category, severity) == ("fluency-punctuation", "minor") else _PENALTIES[severity]
