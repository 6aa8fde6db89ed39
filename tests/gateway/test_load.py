"""Clients that go away or fall silent, a full disk, and what /health says of it all."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from support.engines import config_of, raising, scripted
from support.gateway import serve_command, serving

from hexapla.engines.service import EngineError, Recovery
from hexapla.gateway import connections
from hexapla.pipeline.config import GatewaySettings


@contextmanager
def watched(config):
    """Yields the gateway's address."""
    with serving(config) as url:
        yield "127.0.0.1", httpx.URL(url).port


def translate(url, text, target="de"):
    return httpx.post(f"{url}/translate", json={"q": text, "source": "en", "target": target}, timeout=60)


def health(url):
    reply = httpx.get(f"{url}/health", timeout=60)
    return reply.status_code, reply.json()["status"]


TEXTS = [f"Text {number}" for number in range(450)]


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("/translate", {"q": TEXTS[:10], "source": "en", "target": "de"}),
        ("/v2/translate", {"text": TEXTS, "source_lang": "EN", "target_lang": "DE"}),
        ("/v1/translate", {"texts": [f"Where is the station, {one}?" for one in TEXTS[:10]], "target": "de"}),
    ],
)
def test_work_for_a_client_that_has_gone_is_not_sent(tmp_path, path, asked, caplog):
    engine, body = scripted("a", delay=0.5, batch=1, concurrency=1), json.dumps(asked)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with watched(config_of(tmp_path, engine)) as address:
        with socket.create_connection(address) as client:
            client.sendall(f"{head}\r\n\r\n{body}".encode())
            while not engine.calls:
                time.sleep(0.01)
        assert translate(f"http://127.0.0.1:{address[1]}", "Last").status_code == 200
    assert engine.asked()[1:] == ["Last"]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_silent_connections_are_closed_but_not_one_that_waits_for_its_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "SECONDS_FOR_HEAD", 0.5)
    begun, whole = b"GET /health HTTP/1.1\r\nHo", b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with watched(config_of(tmp_path, scripted("a", delay=1))) as address, ExitStack() as held:
        clients = [held.enter_context(socket.create_connection(address, timeout=30)) for _ in range(30)]
        clients[0].sendall(begun)
        clients[1].sendall(whole)
        assert clients[1].recv(1)
        clients[1].sendall(begun)
        assert translate(f"http://127.0.0.1:{address[1]}", "One").status_code == 200
        for client in clients:
            with suppress(ConnectionResetError):
                while client.recv(1000):  # or it times out
                    pass


def test_health_follows_the_engines_but_not_a_pair_that_never_worked(tmp_path):
    engines, down = [scripted("a"), scripted("b")], raising(EngineError("down", Recovery.STOP))
    with serving(config_of(tmp_path, *engines, gateway=GatewaySettings(deadline=60))) as url:
        assert health(url) == (200, "ok")
        translate(url, "One")
        engines[0].answer = down
        translate(url, "Two")
        assert health(url) == (200, "degraded")
        engines[1].answer = down
        translate(url, "Three")
        assert health(url) == (503, "down")
    engine = scripted("a")
    with serving(config_of(tmp_path, engine)) as url:
        translate(url, "Four")
        engine.answer = down
        assert (translate(url, "Four", "xx").status_code, health(url)) == (502, (200, "ok"))


def test_health_shows_a_spent_cap(tmp_path):
    with serving(config_of(tmp_path, scripted("a", price=1e6), gateway=GatewaySettings(monthly_cap=1))) as url:
        assert (translate(url, "One").status_code, health(url)) == (429, (200, "degraded"))


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_translation_goes_on_while_the_disk_is_full(tmp_path):
    import resource

    (tmp_path / "hexapla.toml").write_text("[engines.a]\ntype = 'command'\ncommand = ['tr', 'a-z', 'A-Z']\nprice = 1e6")
    with serve_command(tmp_path) as (process, url):
        assert translate(url, "One").status_code == 200
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        assert [translate(url, text).json() for text in ("One", "Two")] == [
            {"translatedText": one} for one in ("ONE", "TWO")
        ]
        assert health(url) == (200, "degraded")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
        assert (translate(url, "Six").status_code, health(url)) == (200, (200, "ok"))
        assert "hexapla_month_spent 9.0" in httpx.get(f"{url}/metrics").text


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_run_can_start_on_a_full_disk(tmp_path):
    script = """
import hexapla, resource
config = hexapla.load_config()
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
with hexapla.Translator(config) as translator:
    print(*translator.fetch(["One"], "en-de")[0].texts)
"""
    (tmp_path / "hexapla.toml").write_text("[engines.a]\ntype = 'command'\ncommand = ['tr', 'a-z', 'A-Z']\nprice = 1")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, "without the cache" in done.stderr) == ("ONE\n", True), done.stderr
