"""Long input is not held. Spooling starts early here, so that short files stand for long ones."""

import gzip
import io
import sys
import tracemalloc
from collections import deque
from functools import partial
from pathlib import Path

import pytest
from support.files import corpus_folder

from hexapla import Choice, Segment, read_corpus
from hexapla.core import files as spool
from hexapla.core import parallel
from hexapla.formats.lines import LineFile
from hexapla.formats.opening import open_corpus
from hexapla.formats.output import write_choices
from hexapla.pipeline import combining

TABLES = ["tsv", "csv.gz", "jsonl"]


@pytest.fixture(autouse=True)
def early_spooling(monkeypatch):
    monkeypatch.setattr(spool, "HELD_CHUNKS", 2)
    monkeypatch.setattr(spool, "chunks", partial(parallel.chunks, limit=20_000))


def corpus_of(folder, count):
    def lines(mark):
        return [f'{mark} {number}, "{"word " * 200}"' for number in range(count)]

    return open_corpus(corpus_folder(folder, lines("source"), {"a": lines("one"), "b": lines("two")}))


def copy(corpus, path):
    choices = (Choice(segment.texts[0], "a", 1, segment.engines, (1.0, 0.0)) for segment in corpus)
    write_choices(corpus, choices, path, path.with_name("why.jsonl.gz"))


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", [*TABLES, "txt.gz", "xlsx"])
def test_four_times_the_corpus_takes_no_more_memory(suffix, tmp_path):
    path, again, peaks = tmp_path / f"out.{suffix}", tmp_path / f"again.{suffix}", []
    for count in 250, 1_000:  # 1 MB and 4 MB as a table
        corpus = corpus_of(tmp_path, count)
        peaks.append([peak_of(partial(copy, corpus, path))])
        if suffix in TABLES:
            peaks[-1].append(peak_of(lambda: copy(open_corpus(path), again)))
            assert read_corpus(path) == read_corpus(again) == list(corpus)
    assert all(long < short + 500_000 for short, long in zip(*peaks, strict=True)), peaks


def test_pipes_and_gzip_are_read_in_flat_memory(tmp_path, monkeypatch):
    data = "".join(f"{number} {'word ' * 200}\n" for number in range(4_000)).encode()
    (tmp_path / "lines.gz").write_bytes(gzip.compress(data))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    files = []
    assert peak_of(lambda: files.extend(map(LineFile, [Path("-"), tmp_path / "lines.gz"]))) < 1_000_000
    assert peak_of(lambda: deque(zip(*files, strict=True), 1)) < 1_000_000
    assert list(files[0]) == list(files[1]) == data.decode().splitlines()


def test_batches_of_very_short_segments_stay_small(monkeypatch):
    sizes = []
    monkeypatch.setattr("hexapla.model.decision.choose", lambda segments, **_: sizes.append(len(segments)) or [])
    list(combining.combine([Segment("", ("",), ("a",))] * 20_000))
    assert sum(sizes) == 20_000
    assert max(sizes) <= 3_000
