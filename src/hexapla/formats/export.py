"""Labelled pairs for other people's learners, as libSVM, ARFF or CSV."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats, Ints
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.formats.lines import open_output, suffix_of, write_lines
from hexapla.formats.tables import write_table
from hexapla.formats.tables.delimited import delimited_cells

PAIR_COLUMNS = ("segment", "engine_a", "engine_b")
_DIALECTS = {".csv": (",", "\r\n"), ".tsv": ("\t", "\n")}
_BLOCK = 1_000  # rows


class PairRows(NamedTuple):
    names: list[str]  # of the columns of a vector
    pairs: list[tuple[int, str, str]]  # the segment from 1, and two engines
    labels: Ints  # 1 if the first engine's candidate is better, -1 if worse, 0 if tied or unknown
    vectors_at: Callable[[slice], Floats]  # they are made as needed, being many times the size of the features

    def numbers(self) -> Iterator[str]:
        """Each row's vector to six places, with commas between. A JSON encoder is the quickest way to write them."""
        for first in range(0, len(self.pairs), _BLOCK):
            block = self.vectors_at(slice(first, first + _BLOCK)).round(6) + 0.0
            text = msgspec.json.encode(block.tolist()).decode()
            yield from text.replace(".0,", ",").replace(".0]", "]")[2:-2].split("],[")


def export_paths(path: Path) -> list[Path]:
    """A table holds everything. The other formats need files beside it for the test rows, and for what they are."""
    if suffix_of(path) in _DIALECTS:
        return [path]
    if suffix_of(path) not in _WRITERS:
        raise InputError(f"{path}: the name does not tell the format; end it in .csv, .tsv, {', '.join(_WRITERS)}")
    cut = path.name.lower().rindex(suffix_of(path))
    stem, suffixes = path.name[:cut], path.name[cut:]
    return [path, path.with_name(f"{stem}.test{suffixes}"), path.with_name(f"{stem}.test-pairs.tsv")]


@checked
def write_export(path: Location, train: PairRows, test: PairRows) -> None:
    path = Path(path)
    _, *beside = export_paths(path)
    if beside:
        write_lines(_WRITERS[suffix_of(path)](train), path)
        write_lines(_WRITERS[suffix_of(path)](test), beside[0])
        write_table(beside[1], PAIR_COLUMNS, test.pairs)
    else:
        with open_output(path) as stream:
            stream.writelines(map(str.encode, _table(train, test, *_DIALECTS[suffix_of(path)])))


def _table(train: PairRows, test: PairRows, delimiter: str, ending: str) -> Iterator[str]:
    yield delimited_cells((*PAIR_COLUMNS, "split", "label", *train.names), delimiter) + ending
    named = cache(lambda *engines: delimited_cells(engines, delimiter))
    for split, part in ("train", train), ("test", test):
        for (segment, *engines), label, numbers in zip(part.pairs, part.labels.tolist(), part.numbers(), strict=True):
            cells = str(segment), named(*engines), split, str(label), numbers.replace(",", delimiter)
            yield delimiter.join(cells) + ending


def _libsvm(rows: PairRows) -> Iterator[str]:
    """Zeros are left out but for the last column, from which readers take the width."""
    *places, last = (f" {at}:" for at in range(1, len(rows.names) + 1))
    for label, numbers in zip(rows.labels.tolist(), rows.numbers(), strict=True):
        cells = numbers.split(",")
        values = [place + cell for place, cell in zip(places, cells, strict=False) if cell != "0"]
        yield f"{label}{''.join(values)}{last}{cells[-1]}"


def _arff(rows: PairRows) -> Iterator[str]:
    yield "@relation hexapla_pairs"
    for name in rows.names:
        escaped = " ".join(name.split()).replace("\\", "\\\\").replace("'", "\\'")
        yield f"@attribute '{escaped}' numeric"
    yield from ("@attribute label {-1,1}", "@data")
    for label, numbers in zip(rows.labels.tolist(), rows.numbers(), strict=True):
        yield f"{numbers},{label or '?'}"


_WRITERS: dict[str, Callable[[PairRows], Iterator[str]]] = {".arff": _arff, ".svm": _libsvm, ".libsvm": _libsvm}
