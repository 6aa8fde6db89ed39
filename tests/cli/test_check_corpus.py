import csv
import json
from pathlib import Path

import pytest
from support.command import hexapla, run
from support.files import corpus_folder, put

from hexapla import InputError

SOURCES = ["Open the red door of the house", "", "Close the window before you leave"]
USUAL = ["Abre la puerta roja de la casa", "", "Cierra la ventana antes de salir"]
ODD = [*USUAL[:2], "=Compra tres manzanas verdes para mañana"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus_folder(Path("corpus"), SOURCES, {"a": USUAL, "b": USUAL, "c": USUAL, "odd": ODD})


def test_a_line_for_each_segment_and_a_summary():
    done = hexapla("check", "corpus", "--engine", "odd", "--lang", "en-es")
    agreed, blank, odd = map(json.loads, done.stdout.splitlines())
    assert list(odd) == ["segment", "quality", "risk", "errors", "flags"]
    assert (agreed["errors"], blank["segment"], agreed["risk"] < odd["risk"]) == ([], 2, True)
    assert all(0 <= start < end <= len(ODD[2]) for start, end in odd["errors"])
    assert done.stderr.splitlines()[-1].startswith("Checked 3 segments: mean risk")


def test_a_table_has_the_same_figures_and_the_texts():
    lines = [json.loads(line) for line in run("check corpus --engine odd").stdout.splitlines()]
    for name in ("found.csv", "found.jsonl"):
        run(f"check corpus --engine odd -o {name}")
    assert list(map(json.loads, Path("found.jsonl").read_text().splitlines())) == lines
    row = list(csv.DictReader(Path("found.csv").read_text().splitlines()))[2]
    assert (float(row["risk"]), json.loads(row["errors"])) == (lines[2]["risk"], lines[2]["errors"])
    assert (row["source"], row["text"]) == (SOURCES[2], f"'{ODD[2]}")


def test_one_candidate_and_no_judge_cannot_tell():
    done = hexapla("check", "corpus", "--engines", "odd")
    assert {(line["quality"], line["risk"]) for line in map(json.loads, done.stdout.splitlines()[::2])} == {
        (None, None)
    }
    assert "Cannot tell" in done.stderr and "--scores" in done.stderr


def test_a_glossary_flags():
    put(Path("terms.csv"), "en,es\nwindow,ventana\n")
    lines = run("check corpus --engine odd --glossary terms.csv --lang en-es").stdout.splitlines()
    assert "glossary" in json.loads(lines[2])["flags"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("corpus", "with --engine; choose from a, b, c, odd"),
        ("corpus --engine z", "has no engine z"),
        ("corpus --engine a --max-cost 0", "for live engines"),
        ("corpus --engine a --glossary terms.csv", "add --lang"),
        ("corpus --engine a -o corpus/source.txt", "already reads or writes"),
        ("corpus --engine a -o found.po", "cannot be written as"),
        ("a.nbest --source one.txt", "n-best list has no engine"),
    ],
)
def test_a_mistake_gets_a_clear_error(words, message):
    put(Path("a.nbest"), "0 ||| uno ||| lm= -1 ||| -1.5\n")
    put(Path("one.txt"), "one\n")
    with pytest.raises(InputError, match=message):
        run(f"check {words}")
