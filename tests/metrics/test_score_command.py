import gzip
import json
from pathlib import Path

import pytest
import sacrebleu
from support.command import hexapla, run

from hexapla import score
from hexapla.core.errors import InputError
from hexapla.formats.lines import read_lines

CORPUS = Path(__file__).parents[2] / "examples/en-es"
REFERENCE, DIRECT, PIVOT = (
    CORPUS / f"{name}.txt" for name in ("reference", "engines/apertium", "engines/apertium-via-galician")
)


def test_standard_input_against_two_references_one_gzipped(tmp_path):
    (tmp_path / "second.gz").write_bytes(gzip.compress(PIVOT.read_bytes().replace(b"\n", b"\r\n")))
    done = hexapla(
        "score", "-r", REFERENCE, "-r", tmp_path / "second.gz", "-m", "BLEU", "--json", input=DIRECT.read_text("utf-8")
    )
    found = json.loads(done.stdout)["-"]["bleu"]
    expected = sacrebleu.corpus_bleu(read_lines(DIRECT), [read_lines(REFERENCE), read_lines(PIVOT)])
    assert found["score"] == pytest.approx(expected.score)
    assert found["signature"].startswith("nrefs:2|case:mixed|tok:13a|smooth:exp|version:hexapla-")


def test_paired_tests_as_json_and_as_a_table():
    found = run(f"score {DIRECT} {REFERENCE} {DIRECT} -r {REFERENCE} --paired --json").stdout
    baseline, perfect, copy = (row["chrf"] for row in json.loads(found).values())
    assert baseline["interval"][0] < baseline["score"] < baseline["interval"][1]
    assert "difference" not in baseline
    assert perfect["difference"]["value"] == pytest.approx(100 - baseline["score"])
    assert (perfect["difference"]["p"], copy["difference"]["p"]) == (1 / 1001, 1)
    lines = run(f"score {DIRECT} {DIRECT} -r {REFERENCE} -m chrf --paired").stdout.splitlines()
    assert f"{baseline['score']:.2f} [" in lines[1]
    assert lines[2].endswith("+0.00 p=1")
    assert lines[-1] == f"chrF: {baseline['signature']}"


def test_a_line_for_each_segment():
    lines = run(f"score {REFERENCE} {DIRECT} -r {REFERENCE} -m chrf,ter --segments").stdout.splitlines()
    rows = [list(map(float, line.split("\t"))) for line in lines]
    last = sacrebleu.sentence_ter(read_lines(DIRECT)[-1], read_lines(REFERENCE)[-1:]).score
    assert [row[:2] for row in rows] == [[100, 0]] * 300
    assert rows[-1][3] == pytest.approx(last, abs=1e-4)
    lines = run(f"score {DIRECT} -r {REFERENCE} -m ter --segments --json").stdout.splitlines()
    assert json.loads(lines[-1]) == {str(DIRECT): {"ter": pytest.approx(last)}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (DIRECT, "-r FILE"),
        (f"{__file__} -r {REFERENCE}", "300 in .*reference.txt"),
        (f"absent.txt -r {REFERENCE}", "absent.txt"),
        (f"{DIRECT} -r {REFERENCE} -m blue", "no metric 'blue'"),
        (f"{DIRECT} -r {REFERENCE} --tokeniser mecab", "no tokeniser 'mecab'"),
        (f"{DIRECT} -r {REFERENCE} --lang spanish", "like en-de"),
        (f"{DIRECT} -r {REFERENCE} --paired", "at least two"),
        (f"{DIRECT} -r {REFERENCE} --segments --intervals", "leave out --segments"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(InputError, match=message):
        run(f"score {options}")


def test_empty_files_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    assert "are empty" in hexapla("score", tmp_path / "empty", "-r", tmp_path / "empty", status=2).stderr


def test_references_laid_out_by_segment_are_refused_also_where_the_lengths_fit():
    tea, walk, others = "The tea is cold now.", "We walked to the station.", ["Cold tea, that.", "We went on foot."]
    by_segment = [[tea, others[0]], [walk, others[1]]]
    for references in by_segment, [[others[0], tea], [others[1], walk]]:
        with pytest.raises(InputError, match="a list for each segment"):
            score([tea, walk], references)
    for references in [[tea, walk], others], list(zip(*by_segment, strict=True)), {"a": [tea, walk], "b": others}:
        assert score([tea, walk], references)["bleu"].score == pytest.approx(100)
    assert score([tea, walk], dict(zip("ab", by_segment, strict=True)))["bleu"].score < 100


@pytest.mark.parametrize(
    ("outputs", "references"), [({"a", "b"}, ["a", "b"]), ({"a": "b"}, ["b"]), (["a"], {"x": "a"})]
)
def test_texts_with_no_order_of_segments_are_refused(outputs, references):
    with pytest.raises(InputError):
        score(outputs, references)
