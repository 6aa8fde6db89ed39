"""What is not to be stored is stored nowhere, and a client's key only translates."""

import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace
from support.engines import config_of, scripted
from support.files import put
from support.gateway import serve_command, serving
from support.review import PAIR, give, translate

from hexapla.gateway.service import Gateway
from hexapla.pipeline.config import PairSettings
from hexapla.store.reviews import FILE


def stored(config):
    return b"".join(path.read_bytes() for path in config.data.iterdir())


@pytest.mark.parametrize("how", ["option", "setting", "engine"])
def test_without_a_cache_traffic_is_only_counted(tmp_path, how):
    config = replace(config_of(tmp_path, scripted("a", cache=how != "engine")), cache=how != "setting")
    with serving(Gateway(config, cache=how != "option")) as url, httpx.Client(base_url=url) as client:
        translate(client, "Confidential")
    assert b"Confidential" not in stored(config)
    with closing(sqlite3.connect(config.data / FILE)) as connection:
        assert connection.execute("SELECT texts FROM tallies").fetchall() == [(1,)]


@pytest.mark.parametrize("pairs", [{}, {PAIR: PairSettings(budget=2)}], ids=["first only", "all"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_answers_of_an_engine_with_no_cache_reach_no_review(tmp_path, pairs, order):
    engines = scripted("open", lambda _: "Das Haus"), scripted("closed", lambda _: "Geheim", cache=False)
    config = config_of(tmp_path, *engines[::order], pairs=pairs)
    subject = {"text": "The house", "source": "en", "target": "de"}
    with serving(config) as url, httpx.Client(base_url=url, timeout=60) as client:
        translate(client, "The house")
        card = client.post("/review/next", json={"reviewer": "a"}).json()["card"]
        client.post("/review/more", json=subject)
        give(client, "The house", 400, candidates=[{"text": "Geheim", "engine": "closed", "good": True}])
    assert (card and card["candidates"]) == (["Das Haus"] if pairs or order == 1 else None)
    assert b"Geheim" not in stored(config)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ('Your <span translate="no">Secret</span> code', {"markup": "html"}),
        ('Your <b class="notranslate">Secret</b> code', {"markup": "html"}),
        ("Your code<script>Secret()</script>", {"markup": "html"}),
        ("Your <pin>Secret</pin> code", {"markup": "xml", "ignore_tags": ["pin"]}),
    ],
)
def test_what_is_hidden_from_engines_is_not_stored(tmp_path, text, fields):
    config = config_of(tmp_path, scripted("a"))
    with serving(config) as url, httpx.Client(base_url=url) as client:
        assert "Secret" in translate(client, text, "An <i>open</i> text", **fields)[0]["text"]
    assert (b"Secret" in stored(config), b"open" in (config.data / FILE).read_bytes()) == (False, True)


@pytest.mark.parametrize(("review_keys", "status"), [("reviewer", 401), ("", 403)])
def test_a_clients_key_opens_no_route_of_reviewing(tmp_path, monkeypatch, review_keys, status):
    monkeypatch.setenv("HEXAPLA_KEYS", "client")
    monkeypatch.setenv("HEXAPLA_REVIEW_KEYS", review_keys)
    paths = [
        "/",
        "/review",
        "/status",
        "/review/next",
        "/review/undo",
        "/review/more",
        "/v1/feedback",
        "/v1/feedback/1",
    ]
    with serving(config_of(tmp_path, scripted("a"))) as url, httpx.Client(base_url=url, auth=("", "client")) as client:
        translate(client, "The house")
        assert client.get("/metrics").status_code == 200
        replies = [client.request(method, path) for path in paths for method in ("GET", "POST", "DELETE", "OPTIONS")]
        assert {reply.status_code for reply in replies if reply.request.method != "OPTIONS"} == {status}
        assert not any(reply.is_success for reply in replies)
        assert ("HEXAPLA_REVIEW_KEYS" in replies[0].text) == (not review_keys)


def test_a_reviewers_key_sets_what_clients_are_served(tmp_path, monkeypatch):
    monkeypatch.setenv("HEXAPLA_REVIEW_KEYS", "reviewer")
    with serving(config_of(tmp_path, scripted("a"))) as url, httpx.Client(base_url=url) as client:
        give(client, "The house", 401, correction="Das Haus")
        client.auth = "ann", "reviewer"
        give(client, "The house", correction="Das Haus")
        assert translate(client, "The house")[0]["text"] == "Das Haus"


def test_translation_goes_on_when_no_file_can_grow(tmp_path):
    put(tmp_path / "hexapla.toml", '[engines.a]\ntype = "command"\ncommand = ["tr", "a-z", "n-za-m"]\n')
    full = resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY)
    with serve_command(tmp_path) as (process, url), httpx.Client(base_url=url, timeout=60) as client:
        resource.prlimit(process.pid, *full)
        for text in ("The house", "The gate"):
            assert translate(client, text)[0]["text"].startswith("Tur")
            client.get("/status")  # tries to store the traffic
        resource.prlimit(process.pid, full[0], (resource.RLIM_INFINITY,) * 2)
        translate(client, "The roof")
        assert client.post("/review/next", json={"reviewer": "a"}).json()["card"]["text"] == "The roof"
        process.terminate()
        assert process.stderr.read().count("Some traffic could not be stored") == 1


ON_A_FULL_DISK = """
import pathlib, resource
from hexapla import LanguagePair, Segment
from hexapla.store.corrections import Corrections
from hexapla.store.reviews import FeedbackStore
resource.setrlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
store = FeedbackStore(pathlib.Path())
assert Corrections(pathlib.Path()).find([Segment("One")], LanguagePair("en", "de")) == [None]
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
assert store.reviewed_pairs() == []
"""


def test_a_store_that_finds_no_room_at_the_start_opens_once_there_is(tmp_path):
    done = subprocess.run([sys.executable, "-c", ON_A_FULL_DISK], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "without reviewers' corrections" in done.stderr) == (0, True), done.stderr
