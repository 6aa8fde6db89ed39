"""Rows of cells under a header, whichever file they came from."""

import datetime
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from hexapla.core.errors import InputError
from hexapla.core.files import spooled

Cell = object  # text, or None where absent; a spreadsheet or JSON may also hold numbers, dates and more
Row = Sequence[Cell]

CELLS = 20_000_000  # the limit on a sheet's rows times columns, and on the cells that a text table leaves out
TITLE_ROWS = 50  # how far down the header may be


class NoHeaderError(InputError):
    def __init__(self, path: Path, keys: Sequence[str]) -> None:
        super().__init__(f"{path}: no column is named {keys[0]}; add a header row that names it, and the others")


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: Collection[tuple[Cell, ...]]  # each as long as the header; empty rows are left out
    places: Collection[int]  # for each row, its line or row number in the file
    delimiter: str = ","
    for_excel: bool = False  # whether text written back needs a byte-order mark
    escaped: Collection[str] | None = None  # of CSV or TSV: the texts whose escaping apostrophe was removed

    def column(self, *names: str) -> int | None:
        """The place of the first of these names that the header has, whatever its case and spacing."""
        have = list(map(plain_name, self.header))
        return next((have.index(name) for name in map(plain_name, names) if name in have), None)


def plain_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def text_of(cell: Cell) -> str:
    """A cell as a spreadsheet shows it by default."""
    if isinstance(cell, str):
        return cell
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).upper()
        case float():
            return f"{cell:.15g}"
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(cell)
        case _:
            return msgspec.json.encode(cell).decode()


def has_text(cell: Cell) -> bool:
    return bool(text_of(cell).strip())


def is_nested(cells: Iterable[Cell]) -> bool:
    """Whether any is a JSON array or object."""
    return not {list, dict}.isdisjoint(map(type, cells))


def columns_where(rows: Iterable[Row], columns: Iterable[int], test: Callable[[Cell], object]) -> set[int]:
    """Those of the columns in which some cell passes the test. One pass serves all, since rows may be on disk."""
    asked = set(columns)
    undecided = list(asked)
    for row in rows:
        undecided = [at for at in undecided if not test(row[at])]
        if not undecided:
            break
    return asked.difference(undecided)


def filled(row: Row) -> int:
    return sum(map(has_text, row))


def find_header(rows: Sequence[Row], keys: Collection[str]) -> int | None:
    """The first row that names a key column. A much narrower one is a title, such as `Source | export.xlsx`."""
    names = set(map(plain_name, keys))
    longest = max(map(len, keys)) + 100  # room for padding; normalising whole paragraphs would be slow
    short = ([text for text in map(text_of, row) if len(text) < longest] for row in rows)
    widths = {at: filled(rows[at]) for at, texts in enumerate(short) if not names.isdisjoint(map(plain_name, texts))}
    return next((at for at, width in widths.items() if 2 * width > max(widths.values())), None)


def check_size(path: Path, rows: int, columns: int, present: int = 0) -> None:
    """Squaring off must not make a great table of a small file."""
    if rows * columns - present > CELLS:
        raise InputError(
            f"{path}: {rows:,} rows by {columns:,} columns is over the limit of {CELLS:,} cells; "
            "split the table, or clear stray cells far from it"
        )


def row_size(row: Row) -> int:
    """About the memory that a row takes."""
    size = 50 * len(row)
    for cell in row:
        size += len(cell if isinstance(cell, str) else repr(cell))
    return size


def make_table(path: Path, names: Row, numbered_rows: Iterable[tuple[int, Row]]) -> Table:
    """Square off the rows, leaving out empty ones and the header's repeats, which joining files leaves."""
    header = [text_of(name).strip() for name in names]
    if repeats := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path}: two columns are named {repeats[0]}; rename one")
    table = table_of(header, _squared(path, names, numbered_rows))
    nameless = columns_where(table.rows, (at for at, name in enumerate(header) if not name), has_text)
    used = [at for at, name in enumerate(header) if name or at in nameless]
    if len(used) == len(header):
        return table
    rows = spooled((tuple(row[at] for at in used) for row in table.rows), row_size)
    return Table(tuple(header[at] for at in used), rows, table.places)


def table_of(header: Iterable[str], numbered_rows: Iterable[tuple[int, tuple[Cell, ...]]]) -> Table:
    places = array("I")

    def rows() -> Iterator[tuple[Cell, ...]]:
        for place, row in numbered_rows:
            places.append(place)
            yield row

    return Table(tuple(header), spooled(rows(), row_size), places)


def _squared(path: Path, names: Row, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, tuple[Cell, ...]]]:
    header, width, count, present = list(names), len(names), 0, 0
    for place, row in rows:
        if not any(map(has_text, row)) or (width > 1 and row == header):
            continue
        count, present = count + 1, present + len(row)
        if len(row) < width:
            check_size(path, count, width, present)
            row = [*row, *[None] * (width - len(row))]
        elif len(row) > width and filled(row[width:]):
            raise InputError(
                f"{path}, line {place}: {len(row)} cells under a header of {width}; "
                "name every column, and quote text that holds the separator"
            )
        yield place, tuple(row[:width])
