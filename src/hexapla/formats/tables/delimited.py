"""CSV and TSV, as programs write them and as spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path
from typing import BinaryIO

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.core.files import spooled
from hexapla.formats.lines import is_utf8, read_rows, suffix_of
from hexapla.formats.tables.table import (
    TITLE_ROWS,
    NoHeaderError,
    Row,
    Table,
    filled,
    find_header,
    make_table,
    plain_name,
    row_size,
    text_of,
)

_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_QUOTED_TSV = re.compile(rf'(?:(?:{_QUOTED.pattern}|[^"\t\n]*+)(?:[\t\n]|\Z))*+')
# What a spreadsheet would run, behind any apostrophes, so that adding one can be undone.
# Numbers are harmless, and so is a quoted word such as '--force'.
_FORMULA = re.compile(r"""(?!'[-=+@][^\s']*+'(?!\w))'*+(?![-+]?[\d.,]+\Z)(?:[\t\r]|[\s"]*+[-=+@])""")
_INERT = re.compile(r"[-+@][^(|\[\\]*+")  # it can call no function, program or other file


def read_delimited(path: Path, encoding: str, keys: Sequence[str], *, headless: bool = False) -> Table:
    """If `headless`, the row that holds a key is the first of the data, and the columns have no names."""
    stretches, marked = read_rows(path, encoding)
    lines = _lines_of(stretches)
    delimiter, spaced = _dialect(path, lines(), keys)
    plain = delimiter == "\t" and not (any('"' in text for text in stretches) and _has_quoting(lines()))
    rows = _plain_rows(lines()) if plain else _quoted_rows(path, lines(), delimiter, spaced)
    top = list(islice(rows, TITLE_ROWS))
    at = find_header([row for _, row in top], keys)
    if at is None:
        raise NoHeaderError(path, keys)
    header = [""] * len(top[at][1]) if headless else top[at][1]
    rows = chain(top[at if headless else at + 1 :], rows)
    names = set(map(plain_name, header))
    escaped: set[str] = set()
    if "hexapla flags" in names or {"engine", "flags"} <= names:  # hexapla wrote this file
        rows = ((line, [_unguarded(cell, escaped) if cell[:1] == "'" else cell for cell in row]) for line, row in rows)
    table = make_table(path, header, rows)
    return table._replace(delimiter=delimiter, for_excel=marked or not is_utf8(encoding), escaped=escaped)


def write_delimited(stream: BinaryIO, header: Row, rows: Iterable[Row], delimiter: str, like: Table | None) -> None:
    out = codecs.getwriter("utf-8-sig" if like and like.for_excel else "utf-8")(stream)
    escaped = like.escaped if like else None
    originals = chain([like.header], like.rows) if like and escaped is not None else ()
    both = zip(chain([header], rows), chain(originals, repeat(())), strict=False)
    cells = (_guarded_row(row, original, escaped or ()) for row, original in both)
    if delimiter != "\t":
        csv.writer(out, delimiter=delimiter).writerows(cells)
        return
    whole = spooled(cells, row_size)  # its last cell may decide whether the first is quoted
    if any(map(_has_separator, whole)) or _has_quoting(map(_plain_line, whole)):
        csv.writer(out, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(whole)
    else:
        for row in whole:
            out.write(_plain_line(row))


def delimited_cells(row: Row, delimiter: str) -> str:
    """The start of a line, for a writer that has only numbers to add."""
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(_guarded(text_of(cell)) for cell in row)
    return line.getvalue().removesuffix("\r\n")


def _has_separator(row: list[str]) -> bool:
    text = "".join(row)
    return "\t" in text or "\n" in text or "\r" in text


def _plain_line(row: list[str]) -> str:
    return "\t".join(row) + "\n"


def _lines_of(stretches: Collection[str]) -> Callable[[], Iterator[str]]:
    """Each ends in a line feed. In a file with none of its own, a carriage return stands for one."""
    if len(stretches) == 1 and (text := next(iter(stretches))).count("\n") == 1:
        stretches = [text.replace("\r\n", "\n").replace("\r", "\n")]
    return lambda: chain.from_iterable(io.StringIO(text.replace("\r\n", "\n")) for text in stretches)


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _guarded_row(row: Row, original: Row, escaped: Collection[str]) -> list[str]:
    """What the `original` row held with no apostrophe gets none, and nor does a bullet that follows its example."""
    texts = list(map(text_of, row))
    if not any(map(_FORMULA.match, texts)):
        return texts
    own = {text for text in map(text_of, original) if text not in escaped and _FORMULA.match(text)}
    signs = {text[0] for text in own}
    return [text if text in own or (text[:1] in signs and _INERT.fullmatch(text)) else _guarded(text) for text in texts]


def _unguarded(quoted: str, escaped: set[str]) -> str:
    if not _FORMULA.match(quoted):
        return quoted
    escaped.add(quoted[1:])
    return quoted[1:]


def _dialect(path: Path, lines: Iterable[str], keys: Sequence[str]) -> tuple[str, bool]:
    """The delimiter that gives the widest header, and whether a space follows it there."""
    top = [line[: 2**16] for line in islice(lines, TITLE_ROWS)]
    headers = {}
    for delimiter in ",;\t|" if suffix_of(path) == ".csv" else "\t,;|":
        with suppress(csv.Error):
            rows = [next(csv.reader([line.replace("\r", "")], delimiter=delimiter), []) for line in top]
            if (at := find_header(rows, keys)) is not None:
                headers[delimiter] = rows[at]
    if not headers:
        raise NoHeaderError(path, keys)
    best = max(headers, key=lambda delimiter: filled(headers[delimiter]))
    return best, len(headers[best]) > 1 and all(name.startswith(" ") for name in headers[best][1:])


def _has_quoting(lines: Iterable[str]) -> bool:
    """In TSV a quote is ordinary text, unless all quotes are placed as a spreadsheet places them, and for a reason."""
    widths, quoted_rows = set(), 0
    opens_quoted = holds_separator = holds_quote = has_bare_row = False
    only_for_commas = True  # Excel quotes exactly the cells that hold a comma
    for number, record in enumerate(_records(lines)):
        if '"' not in record:
            has_bare_row = has_bare_row or not record.isspace()
            only_for_commas = only_for_commas and "," not in record
            if record != "\n":
                widths.add(record.count("\t"))
            continue
        if not _QUOTED_TSV.fullmatch(record):
            return False
        quoted_rows += 1
        opens_quoted |= number == 0 and record.startswith('"')
        widths.update([line.count("\t") for line in record.split("\n") if line])
        for cell in _QUOTED.findall(record):
            holds_separator |= "\t" in cell or "\n" in cell
            holds_quote |= '""' in cell[1:-1]
            only_for_commas &= "," in cell
        only_for_commas = only_for_commas and "," not in _QUOTED.sub("", record)
    if holds_separator:  # or two stray quotes, if the rows are even without them
        return len(widths) > 1 or opens_quoted
    return quoted_rows > 0 and (not has_bare_row or holds_quote or (quoted_rows > 2 and only_for_commas))


def _records(lines: Iterable[str]) -> Iterator[str]:
    """Lines, joined while a quote is open. One that never closes ends them."""
    pending, quotes, size = [], 0, 0
    for line in lines:
        pending.append(line)
        quotes, size = quotes + line.count('"'), size + len(line) + 50
        if quotes % 2 == 0:
            yield "".join(pending)
            pending, size = [], 0
        elif size > limits.ROW_CHARACTERS:
            break
    if pending:
        yield "".join(pending)


def _plain_rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    return ((number, line[:-1].split("\t")) for number, line in enumerate(lines, 1))


def _quoted_rows(path: Path, lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        cure = "put the cell in double quotes, and double each quote inside it"
        raise InputError(f"{path}, line {line}: a cell cannot be read ({error}); {cure}") from error
