import sqlite3
import stat
from contextlib import closing

import pytest
from support.command import hexapla
from support.files import corpus_folder
from support.review import PAIR, case, preferring

from hexapla.core.errors import InputError
from hexapla.core.feedback import Case, Feedback, Review, Verdict
from hexapla.core.languages import canonical_pair, parse_pair
from hexapla.core.segment import Judgment, Segment
from hexapla.formats.opening import read_corpus
from hexapla.selection.ratings import Ratings
from hexapla.store import cases as feedback_cases
from hexapla.store.cases import CaseStore
from hexapla.store.corrections import Corrections
from hexapla.store.database import erase
from hexapla.store.export import write_feedback, write_segments
from hexapla.store.reviews import FILE, FeedbackStore, read_feedback


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".hexapla"


@pytest.fixture
def store(folder):
    with closing(FeedbackStore(folder)) as opened:
        yield opened


def test_reviews_become_judgments_and_corrections_references(store, folder):
    first = store.add(preferring("Ein Haus", correction="Das Heim"))
    second = store.add(
        Review(case(), "b", (Verdict("Das Haus", rank=2, good=True), Verdict("Die Hütte", rank=5)), "Haus")
    )
    [segment] = read_feedback(folder, PAIR).segments
    assert segment.references == ("Haus", "Das Heim")
    assert set(segment.judgments) == {
        Judgment("osprey", 1, "rank", "a", f"review {first}/1"),
        Judgment("kestrel", 2, "rank", "a", f"review {first}/1"),
        Judgment("osprey", 1, "rank", "a", f"review {first}/2"),  # the two losers are not said to be equal
        Judgment("merlin", 2, "rank", "a", f"review {first}/2"),
        Judgment("kestrel", 2, "rank", "b", f"review {second}/1"),
        Judgment("merlin", 5, "rank", "b", f"review {second}/1"),
        Judgment("kestrel", 1, "good", "b"),
    }


def test_a_learner_gets_each_review_once_and_hears_of_an_undo(store, folder):
    learned = store.add(preferring("Ein Haus"))
    latest = read_feedback(folder, PAIR).latest
    assert read_feedback(folder, PAIR).split(latest)[1] == Feedback()
    store.withdraw(store.add(preferring("Das Haus", reviewer="b")))
    store.withdraw(learned)
    newer = store.add(preferring("Die Hütte"))
    feedback = read_feedback(folder, PAIR)
    earlier, later = feedback.split(latest)
    assert (list(later.reviews), list(earlier.withdrawals.values()), earlier.reviews) == ([newer], [learned], {})
    assert feedback.split(feedback.latest) == (Feedback(later.reviews), Feedback())
    erase(folder / FILE)
    after_forgetting = store.add(preferring("Das Haus"))
    assert list(read_feedback(folder, PAIR).split(feedback.latest)[1].reviews) == [after_forgetting]


def test_numbers_grow_when_the_clock_goes_back(store, monkeypatch):
    undone = store.add(preferring("Ein Haus"))
    monkeypatch.setattr("time.time_ns", lambda: 1_000)
    store.withdraw(undone)
    assert store.add(preferring("Das Haus")) > undone


def test_a_retry_is_stored_once_but_a_correction_can_be_restored(store):
    mine = preferring("Ein Haus", correction="Mein Haus")
    assert store.add(mine) == store.add(mine)
    store.add(preferring("Ein Haus", reviewer="b", correction="Dein Haus"))
    store.add(mine)
    assert store.correction(case()) == "Mein Haus"


@pytest.mark.parametrize(
    ("pair", "filed"),
    [("en-GB:de-DE", "en-de"), ("en:de-CH", "en:de-CH"), ("en:zh-Hant", "en:zh-TW"), ("en-xx", "en-xx")],
)
def test_spellings_of_a_pair_share_feedback_and_variants_do_not(pair, filed):
    assert canonical_pair(parse_pair(pair)) == filed


def test_the_file_is_private_and_a_newer_one_is_refused(store, folder):
    assert read_feedback(folder / "absent", PAIR).segments == []
    assert not (folder / "absent").exists()
    store.add(preferring("Ein Haus"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.glob("feedback.*")} == {0o600}
    with closing(sqlite3.connect(folder / FILE)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer hexapla"):
        read_feedback(folder, PAIR)


@pytest.mark.parametrize(
    ("source", "correction", "served"),
    [
        ("Press Enter", "Drücke <Eingabe>", "Drücke &lt;Eingabe&gt;"),
        ("<b>A</b> &amp; B", "<b>A</b> & B&nbsp;C", "<b>A</b> &amp; B\xa0C"),
        ('<a title="x">A</a>', '<a title="x & y">A</a>', None),
        ("<b>A</b>", "<b>A", None),
        ("A", "A\x01", None),
    ],
)
def test_a_correction_is_well_formed_in_xml_or_not_served(store, folder, source, correction, served):
    store.add(Review(Case(PAIR, source), "a", correction=correction))
    with closing(Corrections(folder)) as corrections:
        assert corrections.find([Segment(source, markup="xml"), Segment(source)], PAIR) == [served, correction]


def test_looking_for_corrections_makes_no_file(tmp_path):
    assert (Corrections(tmp_path).find([Segment("A")], PAIR), list(tmp_path.iterdir())) == ([None], [])


def test_the_first_format_of_a_review_still_opens(store):
    written = (
        '{"case":{"pair":["en","de"],"source":"s","texts":["x","y"],"engines":["p","q"],"chosen":"x","version":"v",'
        '"formality":"more","markup":true},"reviewer":"a","correction":"z",'
        '"verdicts":[{"text":"x","better":true,"good":true},{"text":"y","rank":2}]}'
    )
    key = "e5d6de5a8df6b8ed493442c71eb3bda9"
    store.rows("INSERT INTO reviews VALUES (7, 'en-de', ?, 'a', 'z', ?)", key, written)
    [review] = store.reviews("en-de").values()
    assert (review.screens(), store.correction(review.case)) == ([{"x": 1, "y": 2}], "z")


@pytest.mark.parametrize(("limit", "value"), [("MOST_CASES", 20), ("MOST_BYTES", 4_000)])
def test_old_traffic_makes_room_but_reviews_stay(store, folder, monkeypatch, limit, value):
    monkeypatch.setattr(feedback_cases, limit, value)
    cases, made = CaseStore(store), [case(f"Source\0 {number}") for number in range(100)]
    store.add(preferring("Ein Haus", made[0]))
    for start in range(0, 100, 10):
        cases.add(made[start : start + 10])
    kept = [one for one in made if cases.with_key(one.key) == [one]]
    assert 10 <= len(kept) <= 28
    assert kept == made[-len(kept) :]
    assert read_feedback(folder, PAIR).segments[0].source == made[0].source


def test_a_corpus_under_review_is_not_written_to_disk(store, folder):
    assert CaseStore(store, [case("Confidential")]).next("en-de", []).source == "Confidential"
    assert not any(b"Confidential" in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("name", ["j.tsv", "j.csv", "j.xlsx", "j.jsonl"])
@pytest.mark.parametrize("layout", ["ratings", "preferences", "rankings", "appraise"])
def test_every_export_reads_back_as_the_same_verdicts(store, folder, tmp_path, layout, name):
    store.add(preferring("Ein Haus", correction="=Das\nHeim"))
    ranked = case("Two\nlines", ("Zwei", "Drei"))
    store.add(Review(ranked, "=b", (Verdict("Zwei", rank=4), Verdict("Drei", rank=2))))
    segments = read_feedback(folder, PAIR).segments
    write_segments(tmp_path / "corpus.jsonl", segments)
    write_feedback(tmp_path / name, segments, PAIR, layout)
    read = read_corpus(tmp_path / "corpus.jsonl", judgments=tmp_path / name)
    assert [one._replace(judgments=()) for one in read] == [one._replace(judgments=()) for one in segments]
    assert Ratings(read).standard.tolist() == [-1, -1, 1, -1, 1]


def test_the_commands_count_export_undo_and_forget_with_no_configuration(store, folder, tmp_path):
    outputs = {"kestrel": ["a", "Das Haus"], "osprey": ["b", "Ein Haus "], "merlin": ["c", "since changed"]}
    corpus = corpus_folder(tmp_path / "corpus", ["Other", "The house"], outputs)
    store.add(preferring("Ein Haus"))
    number = store.add(preferring("Ein Haus", case(pair=parse_pair("en-fr")), correction="La maison"))
    assert "--lang: en-de, en-fr" in hexapla("feedback", "-o", "j.tsv", cwd=tmp_path, status=2).stderr
    left = hexapla("feedback", "--undo", number, cwd=tmp_path).stdout
    assert left == "en-de: reviews 1, with a correction 0, reviewers 1\n"
    hexapla("feedback", corpus, "-o", "j.tsv", "--format", "preferences", cwd=tmp_path)
    assert (tmp_path / "j.tsv").read_text() == "segment\tbetter\tworse\trater\n2\tosprey\tkestrel\ta\n"
    hexapla("forget", "--yes", cwd=tmp_path)
    assert store.reviews("en-de") == {}
    assert not any(b"Haus" in path.read_bytes() for path in folder.iterdir())
