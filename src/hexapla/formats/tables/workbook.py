"""Excel workbooks."""

import datetime
import io
import re
import tempfile
import traceback
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_cell_to_rowcol

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.formats.lines import read_bytes
from hexapla.formats.tables.table import (
    TITLE_ROWS,
    Cell,
    NoHeaderError,
    Row,
    Table,
    check_size,
    find_header,
    make_table,
    text_of,
)

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")
# Besides its own error, zipfile raises any of the last five on a damaged archive.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ValueError, RuntimeError, EOFError, OSError)
_DATE_FORMATS = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}


def read_workbook(path: Path, keys: Sequence[str]) -> Table:
    """The one visible sheet that has a key column."""
    sheets = _sheets(path)
    found = {name: at for name, rows in sheets.items() if (at := find_header(rows[:TITLE_ROWS], keys)) is not None}
    if not found:
        raise NoHeaderError(path, keys)
    if len(found) > 1:
        raise InputError(f"{path}: the sheets {', '.join(found)} each have a {keys[0]} column; hide all but one")
    [(name, at)] = found.items()
    return make_table(path, sheets[name][at], enumerate(sheets[name][at + 1 :], at + 2))._replace(for_excel=True)


def write_workbook(stream: BinaryIO, path: Path, header: Row, rows: Iterable[Row]) -> None:
    """After a failure XlsxWriter deletes none of its files and leaves its archive open, so both are kept apart."""
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="hexapla-") as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        try:
            _fill(book, path, header, rows)
            book.close()
        except BaseException as error:
            cause = error.args[0] if isinstance(error, FileCreateError) else error
            traceback.clear_frames(cause.__traceback__)  # closes the archive, while what it writes to is still open
            if isinstance(cause, OSError):
                cause.filename = cause.filename or tempfile.gettempdir()
            raise cause from None
    stream.write(packed.getbuffer())


def _fill(book: Any, path: Path, header: Row, rows: Iterable[Row]) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.set_column(0, len(header) - 1, 40, book.add_format({"text_wrap": True, "valign": "top"}))
    dates = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
    for number, row in enumerate(chain([header], rows)):
        for column, cell in enumerate(row):
            if _write_cell(sheet, number, column, cell, dates):
                raise InputError(
                    f"{path}, row {number + 1}: Excel holds 32,767 characters in a cell and 1,048,576 rows; "
                    "write .csv or .jsonl instead"
                )


def _write_cell(sheet: Any, row: int, column: int, cell: Cell, dates: dict[type, Any]) -> Any:
    """Text is written as text, never as a formula or link. The result is XlsxWriter's status: 0 if it fits."""
    if type(cell) in dates:
        return sheet.write_datetime(row, column, cell, dates[type(cell)])
    if isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel would round a longer number
        return sheet.write(row, column, cell)
    text = text_of(cell)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes such a string for its own markup
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return text and sheet.write_string(row, column, text)


def _sheets(path: Path) -> dict[str, Sequence[Row]]:
    data = io.BytesIO(read_bytes(path))
    try:
        _check_extent(path, data)
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
        return {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: not a readable workbook ({error}); save it as .xlsx with no password") from error


def _check_extent(path: Path, data: BinaryIO) -> None:
    """Calamine lays a sheet out in full, so one far cell in a tiny file could take all memory."""
    with zipfile.ZipFile(data) as archive:
        sizes = [(part.file_size, part.compress_size) for part in archive.infolist()]
        limits.check_unpacked(path, sum(size for size, _ in sizes), sum(packed for _, packed in sizes), whole=True)
        for part in archive.infolist():
            if cells := _FILLED_CELL.findall(archive.read(part)):
                _, letters = max((len(letters), letters) for letters, _ in cells)
                columns = xl_cell_to_rowcol(letters[:3].decode() + "1")[1] + 1
                check_size(path, max(int(digits[:12]) for _, digits in cells), columns)
