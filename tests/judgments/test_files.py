import math

import pytest

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Judgment, make_corpus
from hexapla.formats.corpus import checked_corpus
from hexapla.formats.judgments.attach import with_labels
from hexapla.formats.judgments.mqm import open_mqm
from hexapla.formats.judgments.native import write_judgments
from hexapla.formats.opening import open_corpus
from hexapla.formats.tables import read_table, write_table

SEGMENTS = make_corpus(["eins", "zwei"], {"a": ["one", "two"], "b": ["One", '"Two'], "online-c": ["1", "2"]})
MQM = """system|doc|doc_id|seg_id|rater|source|target|category|severity
b|d|1|8|r1|zwei|<v>"</v>Two|Fluency/Punctuation|Minor
B|d|1|8|r1|<v>zwei</v>|"Two|Accuracy/Omission|major
b|d|1|8|r1|zwei|"Two|Found|HOTW-test
b|d|1|8|r2|zwei|"Two|Style/Awkward|Minor
a|d|1|8|r1|zwei|two|Source issue|Major
a|d|1|7|r1|eins|one|Non-translation!|Major
refA|d|1|7|r1|eins|one.|No-error|No-error
""".replace("|", "\t")


@pytest.fixture
def read(tmp_path):
    def read(text, name="human.tsv", segments=SEGMENTS, **options):
        (tmp_path / name).write_bytes(text.encode())
        corpus = checked_corpus(tmp_path / "corpus", segments[0].engines, segments)
        return [segment.judgments for segment in with_labels(corpus, [tmp_path / name], **options)]

    return read


def values(judgments):
    return [[(said.engine, said.value) for said in own] for own in judgments]


def test_ratings_join_by_id_and_the_missing_are_reported(read, caplog):
    text = "\ufeffScore\tEngine\tSegment\r\n80\ta\t2\r\nNone\ta\t2\r\n60\tA\t2\r\n5\tgone\t1\r\n"
    assert values(read(text)) == [[], [("a", 80), ("a", 60)]]
    assert "1 of 4 rows have no score" in caplog.text and "gone" in caplog.text


def test_decimal_commas(read):
    assert values(read("segment;engine;score\n1;a;−1,250\n", "h.csv"))[0] == [("a", -1.25)]
    assert values(read("segment\tengine\tscore\n1\ta\t1,250\n1\tb\t0,5\n"))[0] == [("a", 1.25), ("b", 0.5)]


@pytest.mark.parametrize(
    ("text", "ranks"),
    [
        ("segment,better,worse\n1,b,a", [("b", 1), ("a", 2)]),
        ("segment,engine_a,engine_b,winner\n1,online-c,a,a\n2,a,b,", [("a", 1), ("online-c", 2)]),
        ("segment,engine_a,engine_b,winner\n1,a,b,Tie", [("a", 1), ("b", 1)]),
        ("segment,ranking\n1,b > a = online-c", [("b", 1), ("a", 2), ("online-c", 2)]),
        ("segment,engine,rank\n1,b,1\n1,a,4", [("b", 1), ("a", 4)]),
    ],
)
def test_preferences_and_rankings_are_ranks_on_one_screen(read, text, ranks):
    judgments = read(text, "h.csv")
    assert values(judgments) == [ranks, []]
    assert len({(said.kind, said.screen) for said in judgments[0]}) == 1 and judgments[0][0].kind == "rank"


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("0\ta\t1", "line 2: there is no segment 0"),
        ("1\ta\t1\n3\ta\t1", "line 3: there is no segment 3"),
        ("1.5\ta\t1", "whole number"),
        ("1\ta\tinf", "score is 'inf'"),
        ("1\ta\t1,250", "score is '1,250'"),
        ("1\ta\t0,5\n2\ta\t1.250", "line 3: the column score has both points and commas"),
        ("1\t\t1", "engine is empty"),
        ("1\tz\t1", "names z, but"),
        ("", "holds no judgments"),
    ],
)
def test_faults_are_named(read, rows, complaint):
    with pytest.raises(InputError, match=complaint):
        read(f"segment\tengine\tscore\n{rows}\n")


@pytest.mark.parametrize("name", ["h.tsv", "h.csv", "h.xlsx", "h.jsonl"])
def test_what_is_written_reads_back(tmp_path, name):
    said = (Judgment("a", -0.25), Judgment("b", 2, "rank", "ann", "s1"), Judgment("b", 0, "good", "bo"))
    rated = [SEGMENTS[0], SEGMENTS[1]._replace(judgments=said)]
    write_judgments(tmp_path / name, rated)
    assert list(with_labels(checked_corpus(tmp_path, ["a", "b"], SEGMENTS), [tmp_path / name])) == rated


def test_scores_are_named_after_their_file(tmp_path):
    (tmp_path / "comet.tsv").write_text("segment\tengine\tscore\n1\tb\t0.5\n1\tb\t0.7\n")
    first, second = with_labels(checked_corpus(tmp_path, ["a", "b"], SEGMENTS), scores=[tmp_path / "comet.tsv"])
    assert first.scores["comet"] == pytest.approx((math.nan, 0.6, math.nan), nan_ok=True)
    assert all(map(math.isnan, second.scores["comet"])) and not first.judgments


def test_appraise_pairs_count_each_rank_of_a_screen_once(read):
    header = "srclang,trglang,srcIndex,segmentId,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID"
    a, b, c = "newstest2016.a.45.de-en", "newstest2016.b.0.de-en", "newstest2016.online-C.0.de-en"
    rows = [f"deu,eng,2,2,j,{a},3,{b}+{c},1,7", f"deu,eng,2,2,j,{a},3,{b},1,7", f"deu,eng,1,1,j,{a},-1,{b},2,8"]
    judgments = read(
        "\r\r\n".join([header, *rows, f"ces,eng,1,1,j,{a},1,{b},2,9", ""]), language=LanguagePair("de", "en")
    )
    assert values(judgments) == [[("b", 2)], [("a", 3), ("b", 1), ("online-c", 1)]]
    with pytest.raises(InputError, match="cs-en, de-en; name one"):
        read("\n".join([header, *rows, f"ces,eng,1,1,j,{a},1,{b},2,9"]))


def test_appraise_five_way(read):
    header = "srclang,trglang,srcIndex,documentId,segmentId,judgeId,"
    header += "".join(f"system{n}Number,system{n}Id," for n in range(1, 6)) + ",".join(
        f"system{n}rank" for n in range(1, 6)
    )
    row = "deu,eng,1,-1,1,j,-1,x,-1,y,-1,online-c,-1,b,-1,a,1,2,-1,4,5"
    assert values(read(f"{header}\n{row}\n", "h.csv")) == [[("a", 5), ("b", 4)], []]


def test_appraise_scores_keep_each_raters_latest_real_item(read):
    text = """u,a,1,TGT,deu,eng,90,d,False,"[{""start_i"":1,""end_i"":2}]",5,20
u,a,1,TGT,deu,eng,10,d,False,[],5,9
v,a,1,TGT,deu,eng,70,d,False,[],5,9
u,b,1,BAD,deu,eng,1,d#bad,False,[],5,9
u,b,2,TGT,deu,eng,2,d#incomplete,False,[],5,9
u,b,2,TGT,deu,eng,3,d,True,[],5,9
u,deen-tutorial1,1000001,TGT,deu,eng,4,t,False,[],5,9
"""
    assert values(read(text, "h.csv")) == [[("a", 90), ("a", 70)], []]
    assert read(f"Campaign 7\n\n{text}", "h.csv") == read(text.replace("\n", "\r"), "h.csv") == read(text, "h.csv")
    marked = [SEGMENTS[0]._replace(source="CANARY GUID 0"), SEGMENTS[1]]
    assert values(read(text, "h.csv", marked)) == [[], [("a", 90), ("a", 70)]]
    assert values(read("u,b,0,TGT,deu,eng,55,5,9\n", "h.csv")) == [[("b", 55)], []]
    with pytest.raises(InputError, match=r"line 3: 'TGT\.' is not a type"):
        read(text.replace("v,a,1,TGT", "v,a,1,TGT."), "h.csv")
    with pytest.raises(InputError, match="item 1 is in two documents"):
        read("u,a,1,TGT,deu,eng,5,d,False,5,9\nu,a,1,TGT,deu,eng,5,e,False,5,9\n", "h.csv")


def test_mqm_is_joined_by_its_texts(read):
    assert values(read(MQM)) == [[("a", -25)], [("b", -5.1), ("b", -1), ("a", 0)]]


def test_mqm_is_a_corpus_too(tmp_path):
    (tmp_path / "mqm.tsv").write_text(MQM)
    first, second = open_mqm(tmp_path / "mqm.tsv", read_table(tmp_path / "mqm.tsv"), None)
    assert first[:4] == ("eins", ("one",), ("a",), ("one.",))
    assert second[:4] == ("zwei", ("two", '"Two'), ("a", "b"), ()) and len(second.judgments) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Non-translation!", "Non translation"),
        ("Fluency/Punctuation", "Fluency / Punctuation"),
        ("Source issue", "Source_issue"),
        ("No-error", "No error"),
    ],
)
def test_mqm_labels_count_however_they_are_punctuated(read, old, new):
    assert values(read(MQM.replace(old, new))) == [[("a", -25)], [("b", -5.1), ("b", -1), ("a", 0)]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("d\t1\t7", "e\t1\t8", "line 7: segment 8 is in both d and e"),
        ("\ttarget", "\toutput", "no column is named target"),
        ("\tsource", "\tsrc", "no column is named source"),
        ("major", "grave", "line 3: the column severity is 'grave'"),
    ],
)
def test_mqm_faults_are_named(tmp_path, old, new, cause):
    (tmp_path / "mqm.tsv").write_text(MQM.replace(old, new))
    with pytest.raises(InputError, match=cause):
        open_corpus(tmp_path / "mqm.tsv")


SPANS = "segment\tengine\tstart\tend\tseverity\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "engines").mkdir()
    for name, text in {"source": "eins\nzwei\n", "engines/a": "one\ntwo\n", "engines/b": "Ône\nthe 2\n"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return tmp_path


def spans(corpus):
    return [[error[:4] for error in segment.errors] for segment in corpus]


@pytest.mark.parametrize("name", ["errors.tsv", "errors.csv", "errors.xlsx", "errors.jsonl"])
def test_a_folders_error_spans(folder, name, caplog):
    rows = [(2, "B", 4, 5, "Critical"), (1, "b", 0, 3, "minor"), (2, "a", None, None, "major")]
    rows += [(1, "a", None, None, "No error"), (1, "a", 0, 1, "neutral"), (1, "a", 1, 2, "unknown")]
    write_table(folder / name, SPANS.split(), rows)
    (folder / "human.tsv").write_text("segment\tengine\tscore\n1\ta\t5\n")
    corpus = open_corpus(folder)
    assert spans(corpus) == [[("b", 0, 3, "minor"), ("a", 1, 2, "minor")], [("b", 4, 5, "major"), ("a", 0, 0, "major")]]
    assert "1 of 6 errors have no severity" in caplog.text
    assert next(iter(corpus)).judgments == (Judgment("a", 5),)
    unread = open_corpus(folder, labels=False)
    assert spans(unread) == [[], []] and folder / name in unread.files


def test_spans_are_told_by_their_columns(folder):
    (folder / "qa.csv").write_text("Line,System,Rater,Category,Start,End,Severity,Score\n2,b,ann,Style,0,3,Major,5\n")
    corpus = open_corpus(folder, judgments=folder / "qa.csv")
    assert spans(corpus) == [[], [("b", 0, 3, "major")]] and not any(segment.judgments for segment in corpus)
    assert spans(open_corpus(folder, judgments=folder / "qa.csv", engines="a")) == [[], []]
    with pytest.raises(InputError, match="holds error spans"):
        open_corpus(folder, scores=folder / "qa.csv")


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("1|b|0|4|minor", "line 2: the span ends at 4, but b's text for segment 1 has 3 characters"),
        ("1|b|2|1|minor", "line 2: the span ends at 1, before its start at 2"),
        ("1|b|-1|1|minor", "the column start is '-1'"),
        ("1|b|1||minor", "only one end"),
        ("3|b|0|1|minor", "there is no segment 3"),
        ("1|b|0|1|grave", "severity is 'grave'; write one of critical"),
    ],
)
def test_faults_of_spans_are_named(folder, row, complaint):
    (folder / "errors.tsv").write_text(SPANS + row.replace("|", "\t"))
    with pytest.raises(InputError, match=complaint):
        open_corpus(folder)


def test_mqm_gives_its_spans(tmp_path):
    (tmp_path / "mqm.tsv").write_text(MQM.replace('"Two\tStyle', '"T<v>wo\tStyle'))
    marked = [("b", 0, 1, "minor"), ("b", 0, 0, "major"), ("b", 2, 4, "minor")]
    assert spans(open_corpus(tmp_path / "mqm.tsv")) == [[("a", 0, 0, "major")], marked]
    spaced = checked_corpus(tmp_path, "AB", make_corpus(["eins", "zwei"], {"A": ["one", "2"], "B": ["1", ' " Two']}))
    moved = [("B", 1, 2, "minor"), ("B", 1, 1, "major"), ("B", 4, 6, "minor")]
    assert spans(with_labels(spaced, [tmp_path / "mqm.tsv"]))[1] == moved


def test_scores_are_read_in_parts(folder, monkeypatch, caplog):
    monkeypatch.setattr("hexapla.formats.judgments.scores.PART", 2)
    text = "segment,engine,score\n9,gone,1\n9,gone,1\n2,B,1\n1,a,\n2,b,2\n1,b,NaN\n2,a,-3\n"
    (folder / "qe.csv").write_text(text)
    first, second = open_corpus(folder, scores=folder / "qe.csv")
    assert all(map(math.isnan, first.scores["qe"])) and second.scores == {"qe": (-3, 1.5)}
    assert caplog.text.count("2 of 7 rows have no score") == caplog.text.count("rows on gone") == 1
    (folder / "qe.csv").write_text(f"{text}3,a,1\n")
    with pytest.raises(InputError, match="line 9: there is no segment 3"):
        open_corpus(folder, scores=folder / "qe.csv")


def test_scores_follow_a_segments_own_engines(tmp_path):
    (tmp_path / "qe.csv").write_text("segment,engine,score\n1,a,1\n1,b,2\n")
    corpus = checked_corpus(tmp_path, SEGMENTS[0].engines, [SEGMENTS[0].only(["b"])])
    assert [segment.scores for segment in with_labels(corpus, scores=[tmp_path / "qe.csv"])] == [{"qe": (2,)}]
