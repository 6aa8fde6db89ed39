import csv
import datetime
import io
import json
import logging
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.files import corpus_folder, put

from hexapla.core.errors import InputError
from hexapla.core.segment import Choice, Context, Rejection, Segment, Span
from hexapla.formats.opening import open_corpus, read_corpus
from hexapla.formats.output import write_choices
from hexapla.formats.tables import read_table, write_table
from hexapla.formats.tables.table import text_of

HEADER = ["id", "source", "reference", "one", "two"]
ROWS = [["7", 'Say "hi", Jo', "Sag „hi“; Jo", 'Sag "hi"', ""], ["8", "Größe", "4711", "a, b", "c"]]
CLEAN = [Segment(row[1], tuple(row[3:]), ("one", "two"), (row[2],), context=Context(key=row[0])) for row in ROWS]
RESULTS, ESTIMATES = ("choice", "engine", "flags"), ("quality", "risk", "errors")
SUFFIXES = [".tsv", ".csv", ".xlsx", ".jsonl", ".csv.gz"]


def saved(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def first_choices(corpus):
    return (Choice(s.texts[0], s.engines[0], 1, s.engines, (1.0,) * len(s.texts), ("loop",)) for s in corpus)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", saved([HEADER, *ROWS])),
        ("plain.tsv", "\ufeff" + "\n".join(map("\t".join, [HEADER, *ROWS]))),
        ("excel.tsv", saved([HEADER, *ROWS], delimiter="\t")),
        ("quoted.tsv", saved([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL)),
        ("unicode.txt", saved([HEADER, *ROWS], "utf-16", delimiter="\t")),
        ("semicolons.CSV", b"sep=;\r\n" + saved([HEADER, *ROWS], delimiter=";")),
        ("mac.csv", saved([HEADER, *ROWS], lineterminator="\r")),
        ("title.csv", saved([["Review, May"], ["Source", "export.xlsx"], [], HEADER, *ROWS])),
        ("gaps.csv", saved([[*row, "", ""] for row in (HEADER, ROWS[0], [""] * 5, HEADER, ROWS[1], [" "])])),
        ("case.csv", saved([["ID", " Source ", "REFERENCE", "one", "two"], *ROWS])),
        ("index.csv", saved([["", *HEADER], ["0", *ROWS[0]], ["1", *ROWS[1]]])),
        ("lines.jsonl", "\n\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_tables_as_people_save_them(tmp_path, name, content):
    assert read_corpus(put(tmp_path / name, content)) == CLEAN


def test_a_workbook_with_a_cover_sheet_and_typed_cells(tmp_path):
    rows = [["Review"], [], HEADER, ROWS[0], [], [8, "Größe", 4711, "a, b", "c"]]
    assert read_corpus(workbook(tmp_path / "a.xlsx", cover=[["Read me"]], data=rows)) == CLEAN
    with pytest.raises(InputError, match="sheets de, fr"):
        open_corpus(workbook(tmp_path / "a.xlsx", de=rows, fr=rows))


def test_a_far_cell_is_refused_before_it_takes_all_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    book.active["ZZ40000"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="40,000 rows by 702 columns"):
        open_corpus(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    "cells", [['"Wait, he said', "fine"], ['"Wait, he said', 'fine"'], ['"Wait"', '"Go, now"'], ['"a" or "b"', '""']]
)
def test_in_tsv_a_quote_is_ordinary_text(tmp_path, cells):
    path = put(tmp_path / "a.tsv", f"id\tsource\n1\t{cells[0]}\n2\t{cells[1]}\n")
    assert read_table(path).rows == [("1", cells[0]), ("2", cells[1])]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "text,one\na,b\n", "no column is named source"),
        ("a.csv", "source,one\n", "no rows"),
        ("a.csv", "source,one,one\nab,cd,ef\n", "two columns are named one"),
        ("a.csv", "source,Source,one\nab,cd,ef\n", "both source and Source"),
        ("a.csv", "source,one\nab,cd\nab,cd,ef\n", "line 3: 3 cells"),
        ("a.csv", 'source,one\nab,"cd\nab,cd\n', "line 2: a cell cannot be read"),
        ("a.tsv", "source\tone\nab\tcd\nbroken\n", "line 3: no cell for one"),
        ("a.csv", "source,notes\nab,cd\n", "no column holds an engine"),
        ("a.jsonl", '{"source": "ab", "one": "cd"}\n[1]\n', "line 2: not a JSON object"),
        ("a.jsonl", '{"source": ' + "[" * 100_000, "line 1: not a JSON object"),
        ("a.xlsx", "source,one\n", "not a readable workbook"),
        ("a.ods", "", "use .xlsx"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        open_corpus(put(tmp_path / name, content))


def test_roles_are_printed_and_engines_overrides_them(tmp_path, caplog):
    header = "String ID,source,Reference 2,reference,notes,words,DeepL,context"
    path = put(tmp_path / "a.csv", f"{header}\nhome.title,Hi,Tag,Hallo,short,1,Moin,Servus\n")
    with caplog.at_level(logging.INFO, "hexapla"):
        assert read_corpus(path) == [
            Segment("Hi", ("Moin",), ("DeepL",), ("Hallo", "Tag"), context=Context("Servus\nshort", "home.title"))
        ]
    assert "engines: DeepL; carried along: String ID, notes, words, context" in caplog.text
    assert read_corpus(path, engines=["context", "deepl"])[0].texts == ("Moin", "Servus")


@pytest.mark.parametrize("name", ["document", "Doc ID", "doc_name", "Document name"])
def test_a_document_column_is_no_engine(tmp_path, name):
    path = put(tmp_path / "a.csv", f"id,{name},notes,source,one\n7,Start page,A button,Hi,Tag\n")
    assert read_corpus(path) == [
        Segment("Hi", ("Tag",), ("one",), document="Start page", context=Context("A button", "7"))
    ]


def test_in_json_an_absent_engine_was_not_asked(tmp_path):
    path = put(tmp_path / "a.jsonl", '{"source":"Hi","one":"Tag","two":null}\n{"source":"Ho","one":"","two":"Ha"}')
    assert [segment.engines for segment in read_corpus(path)] == [("one",), ("one", "two")]


PIECES = [*"a,;\t\n\"'=-+@ 1ü\u2028\x0c", "_x000D_", "<r>", "</r>", "&"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
# With an apostrophe in front, a text such as -' would read as the user's own quoted sign, which is kept.
TEXTS = TEXTS.filter(lambda text: not re.match(r"[-=+@][^\s']*'(?!\w)", text))


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=60)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS, st.just("one"), TEXTS), min_size=1, max_size=4))
def test_any_text_comes_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    write_table(path, ["source", "choice", "engine", "flags"], rows)
    assert [tuple(map(text_of, row)) for row in read_table(path).rows] == rows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_written_table_is_the_same_corpus_and_can_be_combined_again(tmp_path, suffix):
    path = put(tmp_path / "a.csv", saved([HEADER, *ROWS]))
    for name in ("once", "twice"):
        corpus, path = open_corpus(path), tmp_path / f"{name}{suffix}"
        write_choices(corpus, first_choices(corpus), path)
    assert read_corpus(path) == CLEAN
    assert read_table(path).header == (*HEADER, *RESULTS, *ESTIMATES)
    assert list(map(text_of, read_table(path).rows[1])) == [*ROWS[1], "a, b", "one", "loop", "", "", "[]"]


def combined(path, output):
    corpus = open_corpus(path)
    choices = [Choice(one.texts[0], "one", quality=71.256, risk=0.00012, errors=((0, 1), (2, 3))) for one in corpus]
    write_choices(corpus, choices, output)
    table = read_table(output)
    return dict(zip(table.header, map(text_of, table.rows[0]), strict=True))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("source", ["Hi", "12"])
def test_estimates_are_replaced_and_never_read_as_engines(tmp_path, suffix, source):
    released = put(tmp_path / "a.csv", f"source,one,choice,engine,flags\n{source},a b,old,one,\n")
    once, twice = tmp_path / f"once{suffix}", tmp_path / f"twice{suffix}"
    cells = combined(released, once)
    assert list(cells.values()) == [source, "a b", "a b", "one", "", "71.26", "0.0001", "[[0,1],[2,3]]"]
    assert (combined(once, twice), open_corpus(twice).engines) == (cells, ("one",))


@pytest.mark.parametrize("earlier", [{}, dict.fromkeys(RESULTS, "")], ids=["new", "combined before"])
@pytest.mark.parametrize(
    "own",
    [{"Risk": "3"}, {"quality": "4", "risk": "0.5", "errors": "2"}, {"quality": "4", "risk": "1", "errors": ""}],
    ids=range(3),
)
def test_a_users_own_quality_risk_or_errors_is_kept(tmp_path, own, earlier):
    given = {"source": "Hi", "one": "a b"} | earlier | own
    cells = combined(put(tmp_path / "a.csv", saved([given.keys(), given.values()])), tmp_path / "b.csv")
    assert list(cells) == ["source", "one", *own, *RESULTS, *(f"hexapla_{name}" for name in ESTIMATES)]
    assert own.items() <= cells.items() and combined(tmp_path / "b.csv", tmp_path / "c.csv") == cells


def test_an_engine_may_be_named_quality(tmp_path):
    cells = combined(put(tmp_path / "a.csv", "source,one,quality\nHi,Tag,Moin\n"), tmp_path / "b.csv")
    assert (cells["quality"], open_corpus(tmp_path / "b.csv").engines) == ("Moin", ("one", "quality"))


def test_text_stays_text_in_spreadsheets(tmp_path):
    texts = ["=1+1", "- Hello", "@home", "https://example.org", "007", "<r>a & b</r>"]
    corpus = open_corpus(corpus_folder(tmp_path, texts, {"one": texts}))
    for name in ("out.xlsx", "out.csv"):
        write_choices(corpus, first_choices(corpus), tmp_path / name)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["C"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None) for text in texts]
    written = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert [row["choice"] for row in written] == ["'=1+1", "'- Hello", "'@home", *texts[3:]]


@pytest.mark.parametrize("name", ["b.csv", "b.tsv"])
def test_carried_cells_are_written_back_as_they_were_however_often(tmp_path, name):
    rows = [
        ["source", "one", "notes", "+49 id"],
        ["- Done", "- Hecho", "+49 30 123", "=A1"],
        ["@me", "=B1", "'-' x", "'+1 2"],
    ]
    path = put(tmp_path / "a.csv", saved(rows))
    for turn in "12":
        corpus, path = open_corpus(path), tmp_path / f"{turn}{name}"
        write_choices(corpus, first_choices(corpus), path)
        written = list(csv.reader(io.StringIO(path.read_text()), delimiter="," if "csv" in name else "\t"))
        assert [row[:5] for row in written] == [[*rows[0], "choice"], [*rows[1], "- Hecho"], [*rows[2], "=B1"]]


@pytest.mark.parametrize(
    ("source", "new", "written"),
    [
        ("- Done", "- Hecho", "- Hecho"),
        ("Done", "- Hecho", "'- Hecho"),
        ("- Done", "-SUM(A1)", "'-SUM(A1)"),
        ("=A1", "=A2", "'=A2"),
        ("'=A1", "=A1", "'=A1"),
    ],
)
def test_only_a_formula_that_is_new_to_its_row_is_escaped(tmp_path, source, new, written):
    table = read_table(put(tmp_path / "a.csv", f"source,engine,flags\n{source},,\n"))
    write_table(tmp_path / "b.csv", table.header, [(row[0], new, "") for row in table.rows], like=table)
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == f"{source},{written},"


def test_text_from_another_format_does_not_become_a_formula(tmp_path):
    corpus = open_corpus(put(tmp_path / "a.jsonl", '{"source": "=A1", "one": "=B1"}'))
    write_choices(corpus, first_choices(corpus), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == "'=A1,'=B1,'=B1,one,loop,,,[]"


def test_a_users_own_apostrophe_and_flags_column_are_kept(tmp_path):
    corpus = open_corpus(put(tmp_path / "a.csv", "source;flags;one\n'-' is bad;fuzzy;'-' ist schlecht\n"))
    write_choices(corpus, first_choices(corpus), tmp_path / "b.csv")
    table = read_table(tmp_path / "b.csv")
    assert (table.delimiter, table.header[1], table.header[5]) == (";", "flags", "hexapla_flags")
    assert table.rows[0][:6] == ("'-' is bad", "fuzzy", "'-' ist schlecht", "'-' ist schlecht", "one", "loop")


def test_numbers_and_dates_are_carried_as_such(tmp_path):
    row = [7, datetime.datetime(2024, 2, 1, 9, 30), "Hi", "Tag"]
    corpus = open_corpus(workbook(tmp_path / "a.xlsx", data=[["id", "due", "source", "one"], row]))
    write_choices(corpus, first_choices(corpus), tmp_path / "b.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]][:4] == row


def test_excel_never_gets_a_cut_text(tmp_path):
    with pytest.raises(InputError, match="row 2: Excel holds 32,767"):
        write_table(tmp_path / "a.xlsx", ["source"], [["x" * 40_000]])
    assert not list(tmp_path.iterdir())


def test_a_line_break_needs_table_output(tmp_path, capsys):
    corpus = open_corpus(put(tmp_path / "a.csv", 'source,one\nab,cd\nab,"cd\r\nef"\n'))
    with pytest.raises(InputError, match="Segment 2 holds a line break"):
        write_choices(corpus, first_choices(corpus))
    assert capsys.readouterr().out == ""


def test_no_output_replaces_an_input(tmp_path):
    corpus = open_corpus(corpus_folder(tmp_path, "ab", {"one": "cd"}, "ef"), labels=False)
    for output, explain in [("reference.txt", "why"), ("out", "engines/one.txt"), ("out", "out")]:
        with pytest.raises(InputError, match="already reads or writes"):
            write_choices(corpus, first_choices(corpus), tmp_path / output, tmp_path / explain)


def test_explain(tmp_path, capsys):
    corpus = open_corpus(corpus_folder(tmp_path, ["s"], {"a": ["x"], "b": ["y"]}))
    choice = Choice(
        "y z", "b", 2, ("a", "b"), (2.0, 1.0), (), (Rejection("a", 1, ("loop",)),), (Span("y ", "b"), Span("z", "a"))
    )
    write_choices(corpus, [choice._replace(quality=80.0, risk=0.25, errors=((2, 3),))], explain=tmp_path / "why.jsonl")
    assert capsys.readouterr().out == "y z\n"
    assert json.loads((tmp_path / "why.jsonl").read_text()) == {
        "segment": 1,
        "engine": "b",
        "candidate": 2,
        "consulted": ["a", "b"],
        "scores": [2.0, 1.0],
        "flags": [],
        "rejected": [{"engine": "a", "candidate": 1, "flags": ["loop"]}],
        "spans": [{"text": "y ", "engine": "b"}, {"text": "z", "engine": "a"}],
        "quality": 80,
        "risk": 0.25,
        "errors": [[2, 3]],
    }


def test_a_blank_reference_cell_is_no_reference(tmp_path):
    path = put(tmp_path / "a.csv", "source,reference,one\nHi,Tag,Moin\nBye,,Ciao\n")
    assert [segment.references for segment in read_corpus(path)] == [("Tag",), ()]


@pytest.mark.parametrize("encoding", ["utf-8", "UTF-8", "utf8"])
def test_no_spelling_of_utf8_adds_a_byte_order_mark(tmp_path, encoding):
    assert not read_table(put(tmp_path / "a.csv", "source,one\na,b\n"), encoding).for_excel
