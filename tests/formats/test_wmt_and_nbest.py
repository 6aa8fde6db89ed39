import pytest
from support.files import put

from hexapla.core.errors import InputError
from hexapla.core.segment import Context, Segment
from hexapla.formats.opening import open_corpus, read_corpus
from hexapla.formats.xml import read_xml

WMT = """<?xml version="1.0" encoding="utf-8"?>
<dataset id="sample"><collection id="general">
  <doc id="a" origlang="en">
    <src lang="en"><p><seg id="1">Tea &amp; cake</seg></p><p><seg id="2">Two</seg></p></src>
    <ref lang="de" translator="A"><p><seg id="1">Tee &amp; Kuchen</seg></p></ref>
    <hyp lang="de" system="y"><p><seg id="2">Zwei</seg><seg id="1"/></p></hyp>
    <hyp lang="de" system="x"><p><seg id="1">Tee</seg></p></hyp>
    <supplemental type="clean"><p><seg id="1">Unused</seg></p></supplemental>
  </doc>
  <doc id="b" origlang="en" testsuite="idioms">
    <src lang="en"><p><seg id="1">Three</seg></p></src>
    <ref lang="de"><p><seg id="1">NO REFERENCE AVAILABLE</seg></p></ref>
    <hyp lang="de" system="x"><p><seg id="1">Drei</seg></p></hyp>
  </doc>
</collection></dataset>"""
MOSES = """0 ||| ein Haus  ||| LM0= -9.5 TM0= -1 -2 ||| -4.5
0 ||| das Haus  ||| LM0= -8 TM0= -1 -2 ||| -3e0 ||| 0-0 1-1
1 ||| a ||| b ||| LM0= -1 ||| -1
"""
FAIRSEQ = """2024-01-01 10:00:00 | INFO | fairseq_cli.generate | loading model
S-1\tTwo
T-1\tZwei
H-1\t-0.5\tZw@@ ei
D-1\t-0.5\tZwei
P-1\t-0.4 -0.6
S-0\tOne
H-0\t-0.1\tEins
H-0\t-0.9\t
Generate test with beam=2: BLEU4 = 1.00
"""


def test_wmt_joins_on_ids_and_leaves_test_suites_unscored(tmp_path):
    corpus = open_corpus(put(tmp_path / "a.xml", WMT))
    assert (corpus.language, corpus.engines) == (("en", "de"), ("x", "y"))
    assert [(one.document, one.context) for one in corpus] == [
        ("a", Context(key="1", after="Two")),
        ("a", Context(key="2", before="Tea & cake")),
        ("b", Context(key="1")),
    ]
    assert [one._replace(document="", context=Context()) for one in corpus] == [
        Segment("Tea & cake", ("Tee", ""), ("x", "y"), ("Tee & Kuchen",)),
        Segment("Two", ("Zwei",), ("y",)),
        Segment("Three", ("Drei",), ("x",)),
    ]
    assert read_corpus(tmp_path / "a.xml", engines="y")[0].texts == ("",)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('<seg id="2">Zwei', '<seg id="9">Zwei', "line 6: the source has no segment 9"),
        ('system="y"', 'system="x"', "line 7: a <hyp> repeats"),
        ('lang="de" system="y"', 'lang="fr" system="y"', "several language pairs"),
        ("&amp; cake", "& cake", "line 4"),
        ("dataset", "tmx", "root is <tmx>"),
    ],
)
def test_wmt_faults_are_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        open_corpus(put(tmp_path / "a.xml", WMT.replace(old, new)))


def test_xml_reads_no_other_file_and_does_not_balloon(tmp_path):
    other = put(tmp_path / "other.txt", "private")
    doubling = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(25))
    for document in (
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>&e;</a>',
        f'<!DOCTYPE a [<!ENTITY e0 "ha">{doubling}]><a>&e25;</a>',
        "<a>" * 1000 + "</a>" * 1000,
    ):
        with pytest.raises(InputError, match="cannot be read as XML"):
            read_xml(put(tmp_path / "a.xml", document))
    assert read_xml(put(tmp_path / "a.xml", '<!DOCTYPE a [<!ENTITY e "ok">]><a>&e;</a>')).getroot().text == "ok"


def test_moses(tmp_path):
    path, source = put(tmp_path / "run.best100", MOSES), put(tmp_path / "src", "the house\na b\n")
    assert read_corpus(path, source=source, references=put(tmp_path / "ref", "x\ny\n")) == [
        Segment("the house", ("das Haus", "ein Haus"), (None, None), ("x",), scores={"decoder": (-3.0, -4.5)}),
        Segment("a b", ("a ||| b",), (None,), ("y",), scores={"decoder": (-1.0,)}),
    ]
    with pytest.raises(InputError, match="add --source"):
        open_corpus(path)
    with pytest.raises(InputError, match=r"2 in .*run.best100; 3 in"):
        open_corpus(path, source=put(tmp_path / "long", "a\nb\nc\n"))
    with pytest.raises(InputError, match="line 4: not a Moses entry"):
        open_corpus(put(path, MOSES + "1 ||| cut"), source=source)


def test_fairseq_is_sorted_and_detokenised(tmp_path):
    assert read_corpus(put(tmp_path / "generate-test.txt", FAIRSEQ)) == [
        Segment("One", ("Eins", ""), (None, None), scores={"decoder": (-0.1, -0.9)}),
        Segment("Two", ("Zwei",), (None,), ("Zwei",), scores={"decoder": (-0.5,)}),
    ]


def test_a_skipped_id_keeps_its_place_but_a_wild_one_is_refused(tmp_path):
    segments = read_corpus(put(tmp_path / "out", FAIRSEQ.replace("-1\t", "-2\t")))
    assert [len(segment.texts) for segment in segments] == [2, 0, 1]
    with pytest.raises(InputError, match="give the whole list"):
        open_corpus(put(tmp_path / "out", FAIRSEQ.replace("-1\t", "-99999999999\t")))


def test_fairseq_as_copied_from_a_terminal(tmp_path):
    assert read_corpus(put(tmp_path / "a", FAIRSEQ.expandtabs())) == read_corpus(put(tmp_path / "b", FAIRSEQ))
    path = put(tmp_path / "c", FAIRSEQ.replace("S-0", " 50%|#####     | 1/2\rS-0"))
    with pytest.raises(InputError, match="no line starts with S-0"):
        open_corpus(path)
    assert read_corpus(path, source=put(tmp_path / "src", "One\nTwo\n"))[0].source == "One"
