import html
import itertools
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import pytest
from msgspec.structs import replace
from support.engines import Attentive, config_of, scripted
from support.files import corpus_folder
from support.gateway import serve_command, serving
from support.review import ENGINES, PAIR, give, three_engines, translate

from hexapla import save_model
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.config import GatewaySettings, PairSettings
from hexapla.store.cases import CaseStore
from hexapla.store.reviews import FILE, FeedbackStore, read_feedback


@contextmanager
def client_of(config):
    with serving(config) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return three_engines(tmp_path_factory.mktemp("review"))


@pytest.fixture(scope="module")
def client(config):
    with client_of(config) as opened:
        yield opened


def card_for(client, reviewer, **fields):
    return client.post("/review/next", json={"reviewer": reviewer, **fields}).json()["card"]


def test_a_correction_is_served_until_it_is_withdrawn(client):
    give(client, "Good day", correction="Guten Tag")
    number = give(client, " Good day", correction="Grüß Gott\n")["number"]
    [served] = translate(client, "  Good day\n", source="en-GB", target="de-DE")
    assert (served["text"], served["reason"]) == ("  Grüß Gott\n", "a reviewer's correction")
    deepl = client.post("/v2/translate", json={"text": ["Good day"], "source_lang": "EN", "target_lang": "DE"})
    assert deepl.json()["translations"][0]["text"] == "Grüß Gott"
    assert translate(client, "Good day", target="de-CH")[0]["text"] == "Erstens yad dooG"
    give(client, "Good day", candidates=[{"text": "Grüß Gott", "good": False}])
    assert client.delete(f"/v1/feedback/{number}").status_code == 204
    assert client.delete(f"/v1/feedback/{number}").status_code == 404
    assert translate(client, "Good day")[0]["text"] == "Guten Tag"


def test_a_correction_keeps_to_its_formality(tmp_path):
    with client_of(config_of(tmp_path, scripted("polite", kind=Attentive))) as client:
        translate(client, "You", formality="prefer_more")
        assert card_for(client, "a")["formality"] == "more"
        give(client, "You", formality="more", correction="Sie")
        texts = [translate(client, "You", formality=one)[0]["text"] for one in ("prefer_more", "less", "default")]
    assert texts == ["Sie", "You (polite)", "You (polite)"]


def test_a_correction_made_in_a_context_keeps_to_it_and_one_made_in_none_serves_the_rest(tmp_path):
    def served():
        return [translate(client, "May", context=context)[0]["text"] for context in ("A month", "A verb", "")]

    with client_of(config_of(tmp_path, scripted("a"))) as client:
        translate(client, "May", context="A month")
        card = card_for(client, "a")
        give(client, "May", context=card["context"], correction="Mai")
        assert served() == ["Mai", "May (a)", "May (a)"]
        give(client, "May", correction="Darf")
        assert served() == ["Mai", "Darf", "Darf"]


def test_feedback_without_a_context_finds_the_candidates_served_in_one(client):
    text = translate(client, "Open", context="A button")[0]["text"]
    give(client, "Open", candidates=[{"text": text, "good": False}], correction="Öffnen")
    assert translate(client, "Open")[0]["text"] == "Öffnen"


def test_a_correction_is_escaped_for_markup_and_only_for_that(client):
    give(client, "Salt and pepper", correction="Salz & Pfeffer < Chili")
    translate(client, "Fish and chips", markup="html")
    give(client, "Fish and chips", correction="Fisch &amp; Pommes")
    for markup in ("html", "xml", "text"):
        texts = [one["text"] for one in translate(client, "Salt and pepper", "Fish and chips", markup=markup)]
        plain = ["Salz & Pfeffer < Chili", "Fisch & Pommes"]
        assert texts == (plain if markup == "text" else list(map(html.escape, plain)))


def test_a_correction_with_only_the_plural_is_refused(client):
    plural = "{n, plural, one {# Datei} other {# Dateien}}"
    source = "{name} has {n, plural, one {# file} other {# files}} in <b>{folder}</b>"
    give(client, source, 400, correction=plural)
    give(client, source, correction=f"{{name}} hat {plural} in <b>{{folder}}</b>")


def test_a_correction_may_link_to_a_translated_page(client):
    give(client, "See https://example.com/en", correction="Siehe https://example.com/de")
    assert translate(client, "See https://example.com/en")[0]["text"] == "Siehe https://example.com/de"


LAUGHING = "Well <laugh/> <b>fine</b>"


@pytest.fixture
def prose_model(tmp_path):
    save_model(replace(untrained_model(), language=PAIR, engines=("a",), prose_tags=("<laugh/>",)), tmp_path / "model")
    return tmp_path / "model"


def test_a_correction_may_translate_a_tag_only_if_the_pairs_model_takes_it_for_prose(tmp_path, prose_model):
    with client_of(config_of(tmp_path, scripted("a"), pairs={PAIR: PairSettings(model=prose_model)})) as client:
        give(client, LAUGHING, correction="Na <lachen/> <b>gut</b>")
        assert "changes a tag" in give(client, LAUGHING, 400, correction="Na <lachen/> gut")["error"]
        assert (
            "changes a tag" in give(client, LAUGHING, 400, correction="Bon <rire/> <b>bien</b>", target="fr")["error"]
        )
        assert translate(client, LAUGHING)[0]["text"] == "Na <lachen/> <b>gut</b>"


def test_a_correction_to_a_corpus_may_translate_a_prose_tag_too(tmp_path, prose_model):
    corpus_folder(tmp_path / "corpus", [LAUGHING], {"a": ["Na <b>ja</b>"]})
    with (
        serve_command(tmp_path, ("review", "corpus", "--model", "model")) as (_, url),
        httpx.Client(base_url=url, timeout=60) as client,
    ):
        give(client, LAUGHING, correction="Na <lachen/> <b>gut</b>")
    assert read_feedback(tmp_path / ".hexapla", PAIR).segments[0].references == ("Na <lachen/> <b>gut</b>",)


def test_feedback_finds_the_engines_behind_texts_just_served(client, config):
    texts = {one["engine"]: one["text"] for one in translate(client, "Thank you")[0]["candidates"]}
    give(client, "Thank you", candidates=[{"text": texts["merlin"], "rank": 1}, {"text": texts["osprey"], "rank": 3}])
    segment = read_feedback(config.data, PAIR).segments[-1]
    assert (segment.source, len(segment.texts)) == ("Thank you", 3)
    assert {(one.engine, one.value, one.rater) for one in segment.judgments} == {
        ("merlin", 1, "api"),
        ("osprey", 3, "api"),
    }


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "Nothing is judged"),
        ({"correction": " "}, "is empty"),
        ({"correction": "Hallo {Name}"}, "placeholder"),
        ({"correction": "Hallo {name}<script>"}, "tag"),
        ({"correction": "Hallo {name}", "target": "German"}, "not a language code"),
        ({"correction": "Hallo {name}", "reviewer": "a\nb"}, "reviewer"),
        ({"corection": "Hallo {name}"}, "corection"),
        ({"candidates": [{"text": "unknown", "good": True}]}, "name each one's engine"),
        ({"candidates": [{"text": "x", "engine": "p", "rank": 1}]}, "at least two"),
        ({"candidates": [{"text": "x", "engine": "p", "rank": 6}]}, "rank"),
        ({"candidates": [{"text": "x", "engine": "p", "good": True}, {"text": "y", "engine": "p"}]}, "named twice"),
        ({"candidates": [{"text": "x", "engine": "p", "better": True}, {"text": "x", "engine": "q"}]}, "read the same"),
    ],
)
def test_unusable_feedback_is_refused_with_the_reason(client, fields, message):
    assert message in give(client, "Hello {name}", 400, **fields)["error"]


def test_broken_unicode_and_other_pages_are_refused(client):
    body = rb'{"text": "\ud800", "source": "en", "target": "de", "correction": "x"}'
    assert client.post("/v1/feedback", content=body, headers={"content-type": "application/json"}).status_code == 400
    for path in ("/v1/feedback", "/review/next", "/review/undo", "/review/more"):
        assert client.post(path, json={}, headers={"origin": "https://other.example"}).status_code == 403


def test_cards_are_blind_and_shuffled(client):
    translate(client, "A long sentence for the shuffle")
    replies = [client.post("/review/next", json={"reviewer": "blind"}) for _ in range(40)]
    assert not any(engine in reply.text for reply in replies for engine in ENGINES)
    assert len({reply.json()["card"]["candidates"][0] for reply in replies}) == 3


def test_reviewers_share_the_work_and_then_give_second_opinions(tmp_path):
    with client_of(three_engines(tmp_path)) as client:
        translate(client, "A long sentence on which the engines mostly agree", "Hi")
        first, second = card_for(client, "a"), card_for(client, "b")
        assert {first["text"][:6], second["text"][:6]} == {"Hi", "A long"}
        assert card_for(client, "a", skipped=[first["key"], second["key"]]) is None
        give(client, first["text"], reviewer="a", correction="Hallo")
        give(client, second["text"], reviewer="b", correction="Lang")
        assert card_for(client, "a")["key"] == second["key"]
        give(client, second["text"], reviewer="a", correction="Länger")
        assert card_for(client, "a") is None


def test_without_recording_no_text_is_kept_but_feedback_still_works(tmp_path):
    config = three_engines(tmp_path, gateway=GatewaySettings(record=False))
    with client_of(config) as client:
        translate(client, "Confidential")
        assert card_for(client, "a") is None
        give(client, "Yes", candidates=[{"text": "Ja", "engine": "p", "better": True}, {"text": "Nein", "engine": "q"}])
    assert b"Confidential" not in (config.data / FILE).read_bytes()
    assert read_feedback(config.data, PAIR).segments[0].engines == ("p", "q")


def test_translation_goes_on_while_the_store_is_locked_and_shutdown_keeps_the_traffic(tmp_path):
    config = three_engines(tmp_path)
    with client_of(config) as client, closing(sqlite3.connect(config.data / FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        for number in range(15):  # long enough for a write to begin, and wait
            translate(client, f"Text {number}")
            time.sleep(0.1)
        other.rollback()
    with closing(FeedbackStore(config.data)) as store:
        daily_counts = CaseStore(store).daily_counts()
        assert (sum(one.texts for one in daily_counts), store.rows("SELECT count(*) FROM cases")) == (15, [(15,)])
    assert sum(one.cost for one in daily_counts) == pytest.approx((10 * 6 + 5 * 7) * 3 * 20e-6)


def test_every_acknowledged_review_survives_kill_9_under_load(tmp_path):
    (tmp_path / "hexapla.toml").write_text('[engines.shout]\ntype = "command"\ncommand = ["tr", "a-z", "n-za-m"]\n')
    acknowledged, numbers, enough = {}, itertools.count(), threading.Event()

    def work(url):
        with httpx.Client(base_url=url, timeout=60) as client, suppress(httpx.TransportError):
            for number in numbers:
                text = f"Sentence number {number}"
                judged = [{"text": translate(client, text)[0]["text"], "good": False}]
                acknowledged[give(client, text, candidates=judged, correction=f"Satz {number}")["number"]] = number
                if number % 100 == 99:
                    enough.set()

    for _ in range(2):  # the second run opens the file as the first left it
        enough.clear()
        with ThreadPoolExecutor(16) as pool, serve_command(tmp_path) as (process, url):
            workers = [pool.submit(work, url) for _ in range(16)]
            loaded = enough.wait(60)
            process.kill()
        assert [worker.result() for worker in workers] and loaded and process.returncode == -9
    with closing(FeedbackStore(tmp_path / ".hexapla")) as store:
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
        reviews = store.reviews("en-de")
    assert {key: reviews[key].correction for key in acknowledged} == {k: f"Satz {n}" for k, n in acknowledged.items()}
