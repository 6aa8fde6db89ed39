import gzip
import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.files import corpus_folder, put

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.core.segment import Segment
from hexapla.formats import lines
from hexapla.formats.lines import LineFile, read_lines, write_lines
from hexapla.formats.opening import open_corpus, read_corpus


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("red\rdoor\n", ["red\rdoor"]),
        ("red\r\ndoor\r\n", ["red", "door"]),
        *((f"red{mark}door\n", [f"red{mark}door"]) for mark in "\u2028\u2029\x85\x0c"),
        ("\ufeffGood day\n", ["Good day"]),
        ("a\n\nb\n", ["a", "", "b"]),
        ("a\n\nb", ["a", "", "b"]),
        ("Grüße\r\n今天".encode("utf-16"), ["Grüße", "今天"]),
        ("\ufeffGrüße\n".encode("utf-16-be"), ["Grüße"]),
    ],
)
def test_lines_are_read_and_written_unchanged(tmp_path, content, expected):
    assert read_lines(put(tmp_path / "a.txt", content)) == expected
    write_lines(expected, tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == "".join(f"{line}\n" for line in expected).encode()


@given(
    st.lists(st.text("a ü今🎉\u2028", max_size=9), max_size=9),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 9),
)
def test_where_a_block_ends_does_not_matter(tmp_path_factory, texts, ending, encoding, block):
    path = put(tmp_path_factory.getbasetemp() / "blocks.txt", "".join(text + ending for text in texts).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_BLOCK", block)
        file = LineFile(path)
        assert (len(file), list(file), list(file)) == (len(texts), texts, texts)


def test_gzip_both_ways_and_cut_short(tmp_path):
    write_lines(["eins", "zwei"], tmp_path / "a.txt.gz")
    packed = (tmp_path / "a.txt.gz").read_bytes()
    assert gzip.decompress(packed) == b"eins\nzwei\n"
    assert read_lines(tmp_path / "a.txt.gz") == ["eins", "zwei"]
    with pytest.raises(InputError, match="not a whole gzip"):
        read_lines(put(tmp_path / "b.gz", packed[:-6]))


@pytest.mark.parametrize(("encoding", "place"), [("windows-1252", "line 2"), ("utf-16le", "line 2")])
def test_another_encoding_is_named_not_guessed(tmp_path, encoding, place):
    path = put(tmp_path / "a.txt", "gut\nGrüße\n".encode(encoding))
    with pytest.raises(InputError, match=f"a.txt, {place}.*--encoding"):
        read_lines(path)
    assert read_lines(path, encoding) == ["gut", "Grüße"]


def test_utf16_without_a_mark_is_not_taken_for_utf8(tmp_path):
    with pytest.raises(InputError, match="NUL"):
        read_lines(put(tmp_path / "a.txt", "plain\n".encode("utf-16le")))


def test_the_limit_on_a_line(tmp_path):
    longest = "x" * limits.SEGMENT_CHARACTERS
    assert read_lines(put(tmp_path / "a.txt", f"a\n{longest}\nb")) == ["a", longest, "b"]
    with pytest.raises(InputError, match=r"line 2: longer than"):
        LineFile(put(tmp_path / "a.txt", f"a\n{longest}x\nb"))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = put(tmp_path / "out.txt", "old\n")
    with pytest.raises(InputError, match="Segment 2 holds a line break"):
        write_lines(["a", "b\nc"], path)
    assert path.read_text() == "old\n"


def test_a_folder(tmp_path):
    corpus_folder(tmp_path, ["s1", "s2"], {"b": ["b1", ""], "a.v2": ["a1", "a2"]}, ["r1", "r2"], ["q1", ""])
    put(tmp_path / "engines/._a.txt", b"\0\5")
    assert read_corpus(tmp_path) == [
        Segment("s1", ("a1", "b1"), ("a.v2", "b"), ("r1", "q1")),
        Segment("s2", ("a2", ""), ("a.v2", "b"), ("r2",)),
    ]
    assert read_corpus(tmp_path, engines=["b"])[0].texts == ("b1",)
    with pytest.raises(InputError, match=r"no engine c; choose from a\.v2, b"):
        open_corpus(tmp_path, engines=["c"])


def test_unequal_files_are_refused_with_each_count(tmp_path):
    corpus_folder(tmp_path, "abc", {"good": "abc", "long": "abcd"})
    with pytest.raises(InputError, match=r"3 in .*source.txt, .*good.txt; 4 in .*long.txt"):
        open_corpus(tmp_path)


def test_combining_needs_no_sound_labels(tmp_path):
    put(corpus_folder(tmp_path, "ab", {"one": "ab"}, "abc") / "human.tsv", "nonsense")
    assert [segment.references for segment in open_corpus(tmp_path, labels=False)] == [(), ()]


@pytest.mark.parametrize("content", ["", "\ufeff"])
def test_no_records_is_an_error(tmp_path, content):
    with pytest.raises(InputError, match="no segments"):
        open_corpus(put(tmp_path / "a.txt", content), source=put(tmp_path / "s.txt", content))


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["a.de", "b.de"], ("a", "b")),
        (["out.a", "out.b"], ("out.a", "out.b")),
        (["a/out.txt", "b/out.txt"], ("a", "b")),
    ],
)
def test_loose_files_get_distinct_names_and_the_reference_is_no_engine(tmp_path, files, names):
    source, reference, *outputs = (put(tmp_path / name, "x\n") for name in ["src", "ref", *files])
    assert open_corpus([*outputs, reference, source], source=source, references=reference).engines == names


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "piped")
    threading.Thread(target=put, args=(tmp_path / "piped", "eins\nzwei\n"), daemon=True).start()
    corpus = open_corpus(tmp_path / "piped", source=put(tmp_path / "source.txt", "one\ntwo\n"))
    assert [segment.texts for segment in corpus] == [("eins",), ("zwei",)]


def test_a_file_that_shrinks_meanwhile_is_noticed(tmp_path):
    many = ["some words"] * 10_000
    corpus = open_corpus(corpus_folder(tmp_path, many, {"one": many}))
    put(tmp_path / "engines/one.txt", "short\n")
    with pytest.raises(InputError, match="changed while"):
        list(corpus)


def test_a_folders_judgments_join_by_number_and_count_once(tmp_path):
    human = put(corpus_folder(tmp_path, "ab", {"one": "cd"}) / "human.tsv", "segment\tengine\tscore\n2\tone\t80\n")
    put(tmp_path / "scores/comet.tsv", "segment\tengine\tscore\n2\tone\t0.5\n1\tone\t0.25\n")
    first, second = read_corpus(tmp_path, judgments=human)
    assert (first.judgments, [judgment.value for judgment in second.judgments]) == ((), [80])
    assert (first.scores, second.scores) == ({"comet": (0.25,)}, {"comet": (0.5,)})


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("test.xml", '<?xml version="1.0"?>\n<dataset/>\n', "test.xml: this is an XML or SGML document"),
        ("ref.sgm", '<refset setid="a">\n</refset>\n', "ref.sgm: this is an XML or SGML document"),
        ("book.xlsx", b"PK\x03\x04\x00", "book.xlsx: this is a workbook"),
        ("table.csv", "source,reference\na,b\nc,d\n", "table.csv: this is named like a table"),
    ],
)
def test_a_document_in_the_place_of_lines_is_named_as_the_cause(tmp_path, name, content, complaint):
    tagged = put(tmp_path / "output.xml", "<b>One</b>\n<dataset>\n")
    with pytest.raises(InputError, match=complaint):
        lines.check_counts((path, len(LineFile(path))) for path in (tagged, put(tmp_path / name, content)))


def test_a_segment_may_start_like_xml(tmp_path):
    (tmp_path / "source.txt").write_text("<dataset> is missing\nSave\n")
    assert list(LineFile(tmp_path / "source.txt")) == ["<dataset> is missing", "Save"]
