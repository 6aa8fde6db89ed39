"""Plain text, a segment on each line, and tables, a segment in each row. Engines get the text as it is."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from hexapla.base.errors import InputError
from hexapla.corpus.language import LanguagePair
from hexapla.formats.columns import SOURCE_NAMES
from hexapla.formats.lines import write_lines
from hexapla.formats.localisation.codes import VERBATIM, plain
from hexapla.formats.localisation.document import Status, Translation, Unit, settle
from hexapla.formats.output import result_columns
from hexapla.formats.tables import is_table, write_table
from hexapla.formats.tables.table import Table, is_nested, text_of

TARGET_NAMES = ("target", "target text", "translation")
_TO_REVIEW = "needs-review"


class Text:
    def __init__(self, path: Path, lines: list[str]) -> None:
        self._path, self._lines = path, lines

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return settle(self._path, asked, [], [])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        for at, line in enumerate(self._lines):
            yield Unit(f"line {at + 1}", "wanted", [[line]], [], partial(self._fill, at), syntax=VERBATIM)

    def write(self, path: Path | None) -> None:
        write_lines(self._lines, path)

    def _fill(self, at: int, new: Translation, _: Sequence[Translation]) -> None:
        self._lines[at] = plain(new.contents[0]).replace("\r\n", " ").replace("\n", " ")


class Sheet:
    """Fills the first of the `targets` columns that the table has, or else the column that `combine` writes."""

    def __init__(self, path: Path, table: Table, targets: Sequence[str] = TARGET_NAMES) -> None:
        self._path, self._original = path, table
        own = table.column(*targets)
        names = result_columns(table.header) if own is None else (table.header[own], "hexapla_engine", "hexapla_flags")
        added = [name for name in names if table.column(name) is None]
        self._table = table._replace(header=(*table.header, *added))
        self._rows = [[*row, *[None] * len(added)] for row in table.rows]
        self._source = table.column(*SOURCE_NAMES) or 0
        self._results = [self._table.column(name) or 0 for name in names]

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return settle(self._path, asked, [], [])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        about = [at for at in map(self._table.column, ("context", "notes", "note", "description")) if at is not None]
        limit = self._table.column("max length", "maxlength", "character limit")
        for place, row in zip(self._table.places, self._rows, strict=True):
            if is_nested([row[self._source]]):
                raise InputError(f"{self._path}, line {place}: the source is not text; make it a string")
            target, _, flags = [text_of(row[at]) for at in self._results]
            status: Status = "wanted" if not target.strip() else "draft" if _TO_REVIEW in flags else "translated"
            context = "\n".join(filter(None, [text_of(row[at]).strip() for at in about]))
            fits = partial(_fits, None if limit is None else self._limit(place, text_of(row[limit]).strip()))
            source = text_of(row[self._source])
            yield Unit(
                f"line {place}", status, [[source]], [[target]], partial(self._fill, row), context, VERBATIM, fits
            )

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

    def _fill(self, row: list[object], new: Translation, _: Sequence[Translation]) -> None:
        flags = " ".join([*[_TO_REVIEW] * new.machine, *new.flags])
        for at, text in zip(self._results, (plain(new.contents[0]), new.origin, flags), strict=True):
            row[at] = text


def _fits(most: int | None, texts: list[str]) -> bool:
    return not most or len(texts[0]) <= most
