"""What every judgment file comes down to, and the reading of its cells."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.segment import ErrorSpan, Judgment
from hexapla.formats.tables.table import Table, text_of

T = TypeVar("T")

_MISSING = {"", "-", "none", "nan", "na", "n/a", "#n/a", "null"}
_TRUTHS = {"yes": 1.0, "true": 1.0, "y": 1.0, "1": 1.0, "no": 0.0, "false": 0.0, "n": 0.0, "0": 0.0}
_WHOLE = re.compile(r"(\d{1,12})(?:[.,]00?)?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")  # a thousand times as much in some countries as in others


class JudgmentRow(NamedTuple):
    line: int
    segment: int  # from 1
    judgment: Judgment
    texts: tuple[str, str] | None = None  # the source and the candidate, where the file holds them
    errors: tuple[ErrorSpan, ...] = ()  # placed in that candidate


class ErrorRow(NamedTuple):
    line: int
    segment: int  # from 1
    error: ErrorSpan


def folded(name: str) -> str:
    """A name without the differences of case and Unicode form that typing and file systems bring."""
    return unicodedata.normalize("NFKC", name).casefold()


class ColumnReader(NamedTuple):
    """A table's columns by any of their names. A cell that cannot be read is refused with its line."""

    path: Path
    table: Table

    def has(self, *names: str) -> bool:
        return self.table.column(*names) is not None

    def texts(self, *names: str) -> list[str]:
        """Blank throughout where there is no such column. Equal cells share one string."""
        at = self.table.column(*names)
        if at is None:
            return [""] * len(self.table.rows)
        shared: dict[str, str] = {}
        cells = (text_of(row[at]).strip() for row in self.table.rows)
        return [shared.setdefault(cell, cell) for cell in cells]

    def names(self, *names: str) -> list[str]:
        return self.read(names, as_name)

    def counts(self, *names: str) -> list[int]:
        return self.read(names, _as_count)

    def truths(self, *names: str) -> list[float | None]:
        return self.read(names, _as_truth)

    def offsets(self, *names: str) -> list[int | None]:
        return self.read(names, lambda cell: None if cell.lower() in _MISSING else _as_count(cell))

    def numbers(self, *names: str, quiet: bool = False) -> list[float | None]:
        """None where a value is missing. Unless `quiet`, how many are is reported."""
        with_commas = [cell for cell in set(self.texts(*names)) if "," in cell]
        decimal = self.table.delimiter == ";" or not all(map(_GROUPED.fullmatch, with_commas))
        values = self.read(names, partial(_as_number, commas=bool(with_commas), decimal=decimal))
        if not quiet and sum(map(self.has, ("score", "rank", "good"))) < 2:
            self.report_missing(names[0], values.count(None))
        return values

    def report_missing(self, name: str, count: int) -> None:
        if count:
            log.warning("%s: %d of %d rows have no %s", self.path, count, len(self.table.rows), name)

    def parts(self, size: int) -> Iterator["ColumnReader"]:
        """So many rows at a time, for a table too long to hold as objects."""
        rows, places = iter(self.table.rows), iter(self.table.places)
        while part := list(islice(rows, size)):
            yield ColumnReader(self.path, self.table._replace(rows=part, places=list(islice(places, size))))

    def read(self, names: Sequence[str], convert: Callable[[str], T]) -> list[T]:
        """A column that must be there. `convert` sees each distinct cell once, and complains with a ValueError."""
        if not self.has(*names):
            raise InputError(f"{self.path}: no column is named {names[0]}; add it")
        cells, values = self.texts(*names), {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = convert(cell)
            except ValueError as complaint:
                line = list(self.table.places)[cells.index(cell)]
                raise self.refusal(line, f"the column {names[0]} {complaint}") from None
        return [values[cell] for cell in cells]

    def refusal(self, line: int, complaint: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {complaint}")


def as_name(cell: str) -> str:
    if not cell:
        raise ValueError("is empty; fill it in, or delete the row")
    return cell


def as_label(cell: str) -> str:
    """Its words alone: non-translation for `Non-translation!` and for `Non translation`."""
    return "-".join(re.findall(r"[^\W_]+", folded(cell)))


def _as_count(cell: str) -> int:
    if not (whole := _WHOLE.fullmatch(cell)):
        raise ValueError(f"is '{cell[:40]}'; write a whole number in plain digits")
    return int(whole[1])


def _as_truth(cell: str) -> float | None:
    if cell.lower() not in _TRUTHS and cell.lower() not in _MISSING:
        raise ValueError(f"is '{cell[:40]}'; write yes or no, or 1 or 0")
    return _TRUTHS.get(cell.lower())


def _as_number(cell: str, commas: bool, decimal: bool) -> float | None:
    """`commas` says whether its column has any, and `decimal` whether they are known to be decimal commas."""
    text = cell.replace("−", "-")
    if text.lower() in _MISSING:
        return None
    if commas and "." in text:
        raise ValueError("has both points and commas; write numbers like 1250.5")
    try:
        value = float(text.replace(",", ".") if decimal else text)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e15:
        raise ValueError(f"is '{cell[:40]}'; write a number such as -2.5, or leave it empty")
    return value
