"""Telling a file of judgments by what it holds."""

from pathlib import Path
from typing import NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.formats.corpus import Corpus
from hexapla.formats.judgments import appraise, mqm, native, spans
from hexapla.formats.judgments.joining import joined_errors, joined_judgments
from hexapla.formats.judgments.rows import ColumnReader, ErrorRow, JudgmentRow
from hexapla.formats.lines import suffix_of
from hexapla.formats.tables import read_table


class LabelRows(NamedTuple):
    """One file's rows, under a corpus's names and numbers."""

    judgments: list[JudgmentRow]
    errors: list[ErrorRow]


class LabelFile:
    """A file in any of the formats."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self._encoding = path, encoding
        self._separator = "" if suffix_of(path) == ".xlsx" else appraise.score_separator(path, encoding) or ""
        keys = (*native.SEGMENT, *mqm.SEGMENT, "srcIndex")
        self._columns = None if self._separator else ColumnReader(path, read_table(path, encoding, key=keys))

    def score_table(self) -> ColumnReader | None:
        """Its columns, if it is a plain table of scores."""
        columns = self._columns
        plain = columns and native.is_score_table(columns) and not columns.has("severity")
        return columns if plain else None

    def labels(self, corpus: Corpus, language: LanguagePair | None) -> LabelRows:
        columns = self._columns
        if columns and spans.is_span_table(columns) and not (mqm.is_mqm(columns.table) and columns.has("target")):
            return LabelRows([], joined_errors(corpus, self.path, list(spans.read_spans(columns))))
        rows = joined_judgments(corpus, self.path, self._judgments(language), self._encoding)
        return LabelRows(rows, [ErrorRow(row.line, row.segment, error) for row in rows for error in row.errors])

    def _judgments(self, language: LanguagePair | None) -> list[JudgmentRow]:
        if not (columns := self._columns):
            return appraise.read_scores(self.path, self._encoding, self._separator, language)
        if columns.has("srcIndex"):
            return appraise.read_rankings(columns, language)
        return mqm.read_mqm(columns) if mqm.is_mqm(columns.table) else native.read_native(columns)
