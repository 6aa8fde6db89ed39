"""Safe by default. Every request here goes to the test's own gateway on loopback."""

import httpx
import pytest
from support.engines import config_of, scripted
from support.gateway import serving

from hexapla.core.errors import InputError
from hexapla.gateway.app import listen
from hexapla.gateway.service import Gateway
from hexapla.pipeline.config import GatewaySettings

ASKED = {"q": "Hello", "source": "en", "target": "de"}
PAGE = "https://app.example.org"


@pytest.fixture(scope="module")
def engine():
    return scripted("a")


@pytest.fixture(scope="module")
def client(tmp_path_factory, engine):
    settings = GatewaySettings(origins=(PAGE,), request_bytes=300_000, request_texts=5)
    config = config_of(tmp_path_factory.mktemp("access"), engine, gateway=settings)
    with serving(config) as url, httpx.Client(base_url=url) as connection:
        yield connection


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example.org", "Origin": "http://rebound.example.org"},
        {"Host": "127.0.0.1.example.org"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_other_pages_and_proxies_reach_nothing(client, engine, headers):
    reply = client.post("/translate", data=ASKED | {"q": "Spend"}, headers=headers)
    assert (reply.status_code, client.get("/metrics", headers=headers).status_code) == (403, 403)
    assert "access-control-allow-origin" not in reply.headers
    assert "Spend" not in engine.asked()


def test_a_get_spends_nothing(client):
    assert client.get("/translate", params=ASKED).status_code == 405
    assert client.get("/v2/translate", params={"text": "Hello", "target_lang": "DE"}).status_code == 405


def test_its_own_pages_and_listed_ones_may_translate(client):
    own = client.post("/translate", data=ASKED, headers={"Host": "localhost:1", "Origin": "http://localhost:1"})
    assert (own.status_code, own.headers["x-frame-options"]) == (200, "DENY")
    asking = {"Origin": PAGE, "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    assert client.options("/translate", headers=asking).status_code == 200
    assert (
        client.post("/translate", json=ASKED, headers={"Origin": PAGE}).headers["access-control-allow-origin"] == PAGE
    )
    assert client.get("/metrics", headers={"Origin": PAGE}).status_code == 403


def test_sizes_are_limited(client):
    assert client.post("/translate", content=b"q" * 300_001).status_code == 413
    assert client.post("/translate", content=iter([b"q" * 200_000] * 2)).status_code == 413
    assert client.post("/translate", json=ASKED | {"q": ["a"] * 6}).status_code == 413
    assert client.post("/translate", json=ASKED | {"q": "a" * 100_001}).status_code == 413
    assert client.post("/translate", json=ASKED | {"q": "a" * 99_990}).status_code == 200


@pytest.mark.parametrize("path", ["/translate", "/v2/translate", "/v1/translate"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"{",
        b'{"q": "\xff"}',
        b'{"q": ' + b"[" * 100_000,
        b'{"texts": ["\\ud800"], "target": "de"}',
        b'{"q": 3, "text": 3, "texts": 3}',
        b'{"q": "a", "source": "en", "target": "--help"}',
        b'{"q": "a", "source": "en", "target": "de-de-de"}',
    ],
    ids=lambda body: ascii(body[:30]),
)
def test_a_malformed_request_gets_a_plain_message(client, path, body):
    reply = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 400
    assert isinstance(reply.json()["message" if "v2" in path else "error"], str)


def test_keys_guard_every_route_and_each_has_its_own_rate(tmp_path, monkeypatch):
    monkeypatch.setenv("HEXAPLA_KEYS", "first,second")
    config = config_of(tmp_path, scripted("a"), gateway=GatewaySettings(requests_per_second=3))
    with serving(config) as url, httpx.Client(base_url=url) as client:
        assert client.get("/metrics").headers["www-authenticate"].startswith("Basic")
        assert client.get("/metrics", auth=("me", "firs")).status_code == 401
        assert client.get("/health", headers={"Host": "mt.example.org"}).status_code == 200
        statuses = [client.get("/v2/usage", auth=("me", "first")).status_code for _ in range(30)]
        assert (statuses[:3], 429 in statuses) == ([200] * 3, True)
        assert client.get("/v2/usage", auth=("me", "second")).status_code == 200


@pytest.mark.parametrize("keys", ["", "short", "a-long-enough-key-indeed,short"])
def test_another_address_needs_keys(monkeypatch, keys):
    monkeypatch.setenv("HEXAPLA_KEYS", keys)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it must not listen"))
    with pytest.raises(InputError, match="clients need keys"):
        listen("0.0.0.0", 0, GatewaySettings())


def test_a_port_in_use_is_named():
    with listen("127.0.0.1", 0, GatewaySettings()) as taken, pytest.raises(InputError, match="another --port"):
        listen("127.0.0.1", taken.getsockname()[1], GatewaySettings())


def test_a_fault_is_logged_without_the_users_text(tmp_path, caplog):
    gateway = Gateway(config_of(tmp_path, scripted("a")))
    gateway.recorders.append(lambda answers: {}[answers[0].result.segment.source])
    with serving(gateway) as url:
        reply = httpx.post(f"{url}/translate", json=ASKED | {"q": "confidential"})
    assert reply.status_code == 500
    assert "KeyError" in caplog.text
    assert "confidential" not in caplog.text + reply.text
