import csv
import json

import pytest
from msgspec.structs import replace
from support.documents import shout, translated, translator_of
from support.files import put

from hexapla.core.errors import InputError
from hexapla.core.languages import parse_pair
from hexapla.localisation.job import FileJob
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.options import Options


def rows(path):
    return list(csv.reader(path.read_text().splitlines(keepends=True)))


def test_lines_keep_their_places(tmp_path):
    engine = {"one": lambda text: {"bad": None, "two": "DOS\nMÁS"}.get(text, shout(text))}
    output, report, asked = translated(tmp_path / "a.txt", "\ufeffone\r\n\n  two \nbad\n---\nred\x0cdoor\none", engine)
    assert output.read_bytes().decode() == "ONE\n\n  DOS MÁS \nbad\n---\nRED\x0cDOOR\nONE\n"
    assert report.failures == [(4, "line 4", "no engine translated it (one: no answer)")]
    assert sorted({text for text, _ in asked}) == ["bad", "one", "red\x0cdoor", "two"]
    report.explain(tmp_path / "why.jsonl")
    reasons = [json.loads(line) for line in (tmp_path / "why.jsonl").read_text().splitlines()]
    assert [reason["segment"] for reason in reasons] == [1, 2, 3, 4, 5, 6, 7]
    assert (reasons[0]["consulted"], reasons[3]["flags"]) == (["one"], ["failed"])


def test_a_table_keeps_its_columns_and_translations(tmp_path):
    table = "id,Source,Translation,context,max length\n1,Open,,A verb,\n2,Yes,Sí,,\n3,Close,,,3.0\n"
    output, report, asked = translated(tmp_path / "a.csv", table)
    added = "engine", "flags", "quality", "risk", "errors"
    assert rows(output) == [
        ["id", "Source", "Translation", "context", "max length", *(f"hexapla_{name}" for name in added)],
        ["1", "Open", "OPEN", "A verb", "", "loud", "needs-review", "", "", "[]"],
        ["2", "Yes", "Sí", "", "", "", "", "", "", ""],
        ["3", "Close", "", "", "3.0", "", "", "", "", ""],
    ]
    assert (report.kept, len(report.failures), dict(asked)["Open"].context) == (1, 1, "A verb")
    assert translated(tmp_path / "b.csv", output.read_bytes())[0].read_bytes() == output.read_bytes()


def test_a_table_without_a_target_gets_the_columns_of_combine(tmp_path):
    output, _, _ = translated(tmp_path / "a.csv", 'source\n"Two\nlines"\n=sum\n')
    assert [row[:3] for row in rows(output)] == [
        ["source", "choice", "engine"],
        ["Two\nlines", "TWO\nLINES", "loud"],
        ["=sum", "'=SUM", "loud"],
    ]
    assert translated(tmp_path / "b.csv", output.read_bytes())[0].read_bytes() == output.read_bytes()


def test_a_model_of_another_pair_is_refused(tmp_path):
    model = replace(untrained_model([]), language=parse_pair("en-de"))
    with pytest.raises(InputError, match="trained for en-de, not en-es"):
        translated(tmp_path / "a.txt", "one", options=Options(model))


def test_text_can_become_a_table_and_a_table_text(tmp_path):
    with translator_of() as translator:
        FileJob(put(tmp_path / "a.txt", "one\n"), tmp_path / "b.xlsx", "en-es").run(translator)
        assert FileJob(tmp_path / "b.xlsx", tmp_path / "c.txt", "en-es").run(translator).kept == 1
    assert (tmp_path / "c.txt").read_text() == "ONE\n"


@pytest.mark.parametrize(
    ("name", "content", "output", "message"),
    [
        ("a.txt", "one", "a.txt", "already reads"),
        ("a.txt", "", "b.txt", "is empty"),
        ("a.txt", "one", "b.po", "cannot be written in that format"),
        ("a.txt", "one", "no/b.txt", "does not exist"),
        ("a.po", 'msgid "a"\nmsgstr ""', "b.xlsx", "end the name in .po"),
        ("a.toml", 'key = "one"', "b.toml", "export the text"),
        *((name, "one", "b.txt", "export the text") for name in ("a.mdx", "a.SBV", "a.rst", "a.tex", "a.ass")),
        ("a.csv", 'source\n"a\nb"', "b.txt", "line break"),
        ("a.csv", "source,max length\na,short", "b.csv", "line 2: the length limit"),
    ],
)
def test_mistakes_show_before_any_call(tmp_path, name, content, output, message):
    with pytest.raises(InputError, match=message):
        FileJob(put(tmp_path / name, content), tmp_path / output, "en-es")
