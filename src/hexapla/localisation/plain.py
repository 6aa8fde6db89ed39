"""Plain text, a segment on each line, and tables, a segment in each row. Engines get the text as it is."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair, primary
from hexapla.core.segment import Choice
from hexapla.formats.columns import (
    ESTIMATE_COLUMNS,
    SOURCE_NAMES,
    TARGET_NAMES,
    context_reader,
    prefixed,
    result_columns,
)
from hexapla.formats.lines import line_break_error, read_lines, write_lines
from hexapla.formats.output import estimate_of
from hexapla.formats.tables import is_table, read_table, write_table
from hexapla.formats.tables.table import Table, is_nested, text_of
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import UNAPPROVED, Document, Unit, UnitStatus, UnitTranslation
from hexapla.text.codes.masking import plain
from hexapla.text.codes.patterns import VERBATIM

_TO_REVIEW = "needs-review"
_SAFE = "low-risk-mt"
_AS_IT_IS = StringFormat(VERBATIM, None)


def open_plain(path: Path, encoding: str, to_table: bool) -> Document:
    if is_table(path):
        table = read_table(path, encoding, SOURCE_NAMES)
        _check_rows(path, table, to_table)
        return TableFile(path, table, marks_for_review=to_table)
    if not (lines := read_lines(path, encoding)):
        raise InputError(f"{path}: is empty; give a file with text to translate")
    if to_table:
        return TableFile(path, Table(("source",), [(line,) for line in lines], range(1, len(lines) + 1)))
    return TextFile(path, lines)


def _check_rows(path: Path, table: Table, to_table: bool) -> None:
    if not table.rows:
        raise InputError(f"{path}: has a header but no rows; add a row for each segment")
    written = [at for at in (table.column(*SOURCE_NAMES), table.column(*TARGET_NAMES)) if at is not None]
    for number, row in enumerate(() if to_table else table.rows, 1):
        if any("\n" in text_of(row[at]) for at in written):
            raise line_break_error(number)


class TextFile(Document):
    marks_for_review = False

    def __init__(self, path: Path, lines: list[str]) -> None:
        self._path, self._lines = path, lines

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return declared_pair(self._path, asked, [], [])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        for at, line in enumerate(self._lines):
            yield Unit(f"line {at + 1}", "wanted", [[line]], [], partial(self._fill, at), format=_AS_IT_IS)

    def write(self, path: Path | None) -> None:
        write_lines(self._lines, path)

    def _fill(self, at: int, new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
        self._lines[at] = plain(new.contents[0]).replace("\r\n", " ").replace("\n", " ")


class TableFile(Document):
    """Fills the first of the `targets` columns that the table has, or else the column that `combine` writes."""

    def __init__(
        self, path: Path, table: Table, targets: Sequence[str] = TARGET_NAMES, *, marks_for_review: bool = True
    ) -> None:
        self._path, self._original, self.marks_for_review = path, table, marks_for_review
        own = table.column(*targets)
        names = (
            result_columns(table)
            if own is None
            else [table.header[own], *prefixed(("engine", "flags", *ESTIMATE_COLUMNS))]
        )
        added = [name for name in names if table.column(name) is None]
        self._table = table._replace(header=(*table.header, *added))
        self._rows = [[*row, *[None] * len(added)] for row in table.rows]
        self._source = table.column(*SOURCE_NAMES) or 0
        self._results = [self._table.column(name) or 0 for name in names]

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return declared_pair(self._path, asked, [], [])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        context_of = context_reader(self._table)
        limit = self._table.column("max length", "maxlength", "character limit")
        named = self._table.column("context"), self._table.column("status", "state")
        for place, row in zip(self._table.places, self._rows, strict=True):
            if is_nested([row[self._source]]):
                raise InputError(f"{self._path}, line {place}: the source is not text; make it a string")
            target, _, flags = [text_of(row[at]) for at in self._results[:3]]
            source = text_of(row[self._source])
            meaning, state = ("" if at is None else text_of(row[at]).strip() for at in named)
            copied = target.strip() == source.strip() and primary(pair.source) != primary(pair.target)
            doubtful = copied or _TO_REVIEW in flags or _SAFE in flags or UNAPPROVED.search(state)
            status: UnitStatus = "wanted" if not target.strip() else "draft" if doubtful else "translated"
            fits = partial(_fits, None if limit is None else self._limit(place, text_of(row[limit]).strip()))
            fill = partial(self._fill, row)
            yield Unit(f"line {place}", status, [[source]], [[target]], fill, context_of(row), _AS_IT_IS, fits, meaning)

    def write(self, path: Path | None) -> None:
        """As `combine` does, a line for each row unless the output is named like a table."""
        if path and is_table(path):
            write_table(path, self._table.header, self._rows, like=self._original)
        else:
            write_lines((text_of(row[self._results[0]]) for row in self._rows), path)

    def _limit(self, place: int, cell: str) -> int | None:
        if re.fullmatch(r"(?i)-?|n/?a|nan|none|null", cell):
            return None
        if not re.fullmatch(r"(?i)\d{1,9}(\.\d*)?(e\+?0?\d)?", cell):
            raise InputError(f"{self._path}, line {place}: the length limit '{cell}' is not a number; mend or clear it")
        return int(float(cell))

    def _fill(self, row: list[object], new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
        marks = [_TO_REVIEW] if new.needs_review else [_SAFE] * new.machine
        estimate = estimate_of(Choice("", quality=new.quality, risk=new.risk, errors=new.errors))
        cells = plain(new.contents[0]), new.origin, " ".join([*marks, *new.flags]), *estimate.values()
        for at, cell in zip(self._results, cells, strict=True):
            row[at] = cell


def _fits(most: int | None, texts: list[str]) -> bool:
    return not most or len(texts[0]) <= most
