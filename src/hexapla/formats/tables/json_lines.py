"""JSON Lines: an object on each line, whose keys are the columns."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from hexapla.core.errors import InputError
from hexapla.formats.lines import read_rows, split_lines
from hexapla.formats.tables.table import Cell, NoHeaderError, Row, Table, check_size, find_header, is_nested, table_of

NESTING = 100
_DECODER = msgspec.json.Decoder(dict[str, object])
_LINE_SEPARATORS = [(char.encode(), b"\\u%04x" % ord(char)) for char in "\x85\u2028\u2029"]


def read_json_lines(path: Path, encoding: str, keys: Sequence[str]) -> Table:
    stretches = read_rows(path, encoding)[0]

    def records() -> Iterator[tuple[int, dict[str, Cell]]]:
        lines = enumerate(split_lines(stretches), 1)
        return ((number, _record(path, number, line)) for number, line in lines if line.strip())

    header: dict[str, Cell] = {}
    present = 0
    for count, (_, record) in enumerate(records(), 1):
        header |= record
        present += len(record)
        check_size(path, count, len(header), present)
    if find_header([list(header)], keys) is None:
        raise NoHeaderError(path, keys)
    return table_of(header, ((number, tuple(map(record.get, header))) for number, record in records()))


def write_json_lines(stream: BinaryIO, header: Sequence[str], rows: Iterable[Row]) -> None:
    names = [name if name and name not in header[:at] else f"column {at + 1}" for at, name in enumerate(header)]
    for row in rows:
        stream.write(json_line(dict(zip(names, row, strict=True))))


def json_line(value: object) -> bytes:
    """One line, even for a reader that ends lines at Unicode's other separators."""
    line = msgspec.json.encode(value)
    for separator, escape in () if line.isascii() else _LINE_SEPARATORS:
        line = line.replace(separator, escape)
    return line + b"\n"


def _record(path: Path, number: int, line: str) -> dict[str, Cell]:
    try:
        record = _DECODER.decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}, line {number}: not a JSON object ({error}); write one on each line") from error
    if is_nested(record.values()) and _is_too_deep(record):
        raise InputError(f"{path}, line {number}: nested deeper than the limit of {NESTING}; flatten it")
    return record


def _is_too_deep(record: dict[str, Cell]) -> bool:
    level: list[Cell] = [record]
    for _ in range(NESTING):
        inner = (cell.values() if isinstance(cell, dict) else cell for cell in level if isinstance(cell, dict | list))
        if not (level := [cell for cells in inner for cell in cells]):
            return False
    return True
