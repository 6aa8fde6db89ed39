"""Tables in any format, told by the file's name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.formats.lines import JSON_LINES, TABLES, WORKBOOKS, check_name, open_output, suffix_of
from hexapla.formats.tables.delimited import read_delimited, write_delimited
from hexapla.formats.tables.json_lines import read_json_lines, write_json_lines
from hexapla.formats.tables.table import Row, Table, text_of

__all__ = ["Table", "is_table", "read_table", "text_of", "write_table"]


def is_table(path: Path) -> bool:
    return suffix_of(path) in TABLES


def read_table(path: Path, encoding: str = "utf-8", key: Sequence[str] = ("source",)) -> Table:
    """The header is the first row that names one of the `key` columns, in any letter case."""
    suffix = _supported_suffix(path)
    if suffix == ".xlsx":
        from hexapla.formats.tables.workbook import read_workbook

        return read_workbook(path, key)
    return (read_json_lines if suffix in JSON_LINES else read_delimited)(path, encoding, key)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Row], like: Table | None = None) -> None:
    """Write so that no text becomes a formula. The rows extend those of the table that it is `like`, if any."""
    suffix = _supported_suffix(path)
    check_name(path, "table")
    with open_output(path) as stream:
        if suffix == ".xlsx":
            from hexapla.formats.tables.workbook import write_workbook

            write_workbook(stream, path, header, rows)
        elif suffix in JSON_LINES:
            write_json_lines(stream, header, rows)
        else:
            separator = ";" if like and like.delimiter == ";" else ","
            write_delimited(stream, header, rows, separator if suffix == ".csv" else "\t", like)


def _supported_suffix(path: Path) -> str:
    if suffix_of(path) in WORKBOOKS and suffix_of(path) != ".xlsx":
        raise InputError(f"{path}: this kind of workbook is not supported; use .xlsx or .csv")
    return suffix_of(path)
