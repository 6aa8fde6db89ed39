"""A judge's scores, held as one array so that a corpus of millions of segments can still be streamed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hexapla.core.arrays import Floats, Ints
from hexapla.core.errors import InputError
from hexapla.formats.corpus import Corpus
from hexapla.formats.judgments import native
from hexapla.formats.judgments.joining import check_number, engine_names
from hexapla.formats.judgments.reading import LabelFile
from hexapla.formats.judgments.rows import ColumnReader

PART = 100_000  # rows that are objects at one time

_Scores = tuple[Ints, Ints, Floats]  # for each row: its segment from 0, its place in the corpus's engines, its score


def read_scores(corpus: Corpus, path: Path, encoding: str) -> Floats:
    """[segment, engine]: the mean score, or NaN."""
    file = LabelFile(path, encoding)
    columns = file.score_table()
    shape = corpus.length, len(corpus.engines)
    sums, counts = np.zeros(shape), np.zeros(shape, np.int32)
    for segments, engines, values in _table_parts(corpus, columns) if columns else [_other_format(corpus, file)]:
        np.add.at(sums, (segments, engines), values)
        np.add.at(counts, (segments, engines), 1)
    with np.errstate(invalid="ignore"):
        sums /= counts
    return sums


def _table_parts(corpus: Corpus, columns: ColumnReader) -> Iterator[_Scores]:
    written = {name for part in columns.parts(PART) for name in part.names(*native.ENGINE)}
    places = {name: corpus.engines.index(own) for name, own in engine_names(corpus, columns.path, written).items()}
    missing = 0
    for part in columns.parts(PART):
        numbers, values = np.array(part.counts(*native.SEGMENT)), np.array(part.numbers("score", quiet=True), float)
        engines = np.array([places.get(name, -1) for name in part.names(*native.ENGINE)])
        used = (engines >= 0) & ~np.isnan(values)
        for at in np.flatnonzero(used & ((numbers < 1) | (numbers > corpus.length))):
            check_number(corpus, columns.path, list(part.table.places)[at], numbers[at])
        missing += int(np.isnan(values).sum())
        yield numbers[used] - 1, engines[used], values[used]
    if missing == len(columns.table.rows):
        raise InputError(f"{columns.path}: holds no judgments or scores; fill them in, or leave the file out")
    columns.report_missing("score", missing)


def _other_format(corpus: Corpus, file: LabelFile) -> _Scores:
    rows = file.labels(corpus, None).judgments
    if not rows or any(row.judgment.kind != "score" for row in rows):
        cure = "a file of scores has the columns segment, engine and score"
        raise InputError(f"{file.path}: holds {'ranks or marks' if rows else 'error spans'}; {cure}")
    engines = [corpus.engines.index(row.judgment.engine) for row in rows]
    return np.array([row.segment - 1 for row in rows]), np.array(engines), np.array([r.judgment.value for r in rows])
