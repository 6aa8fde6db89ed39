"""The manual's settings for compatible endpoints, against stand-ins that follow each maker's documentation."""

import re
import tomllib

import pytest
from support.files import put
from support.manual import ROOT, blocks
from support.models import mirrored, read_prompt, reply_to
from support.services import KEY, require, stand_in

from hexapla import Translator, check_engines, load_config

TEXTS = ["Open the file", "Delete %d drafts?", "Welcome back, {name}"]
REASONING = 900  # tokens


def anthropic(request, server):
    """It ignores the fields that it does not support."""

    def error(kind, message):
        return {"type": "error", "error": {"type": kind, "message": message}}

    require(request.path == "/v1/chat/completions", 404, error("not_found_error", "Not found"))
    require(request.headers["Authorization"] == f"Bearer {KEY}", 401, error("authentication_error", "Invalid key"))
    require(request.body["model"].startswith("claude-"), 404, error("not_found_error", "model"))
    require(request.body.get("n", 1) == 1, 400, error("invalid_request_error", "n must be 1"))
    reply = reply_to(read_prompt(request.body))
    reply["usage"] |= {"completion_tokens_details": None, "prompt_tokens_details": None}
    return reply


def gemini(request, server):
    """Errors come in a list, and reasoning counts against the limit but is not among the completion's tokens."""

    def error(code, message):
        return [{"error": {"code": code, "message": message, "status": "INVALID_ARGUMENT"}}]

    body = request.body
    require(request.path == "/v1beta/openai/chat/completions", 404, error(404, "Not found"))
    require(request.headers["Authorization"] == f"Bearer {KEY}", 400, error(400, "Please pass a valid API key"))
    require(body.get("reasoning_effort", "high") in ("low", "medium", "high"), 400, error(400, "Invalid effort"))
    require(body.keys() <= {"model", "messages", "temperature", "max_tokens", "reasoning_effort"}, 400, error(400, "?"))
    reply = reply_to(read_prompt(body))
    if body["max_tokens"] < REASONING + reply["usage"]["completion_tokens"]:
        reply["choices"] = [{"message": {"role": "assistant"}, "finish_reason": "length"}]
    reply["usage"]["total_tokens"] = sum(reply["usage"].values()) + REASONING
    return reply


def ollama(request, server):
    """It takes no key, and a thinking model's reasoning has a field of its own."""
    require(request.path == "/v1/chat/completions", 404, "404 page not found")
    known = {"model", "messages", "temperature", "top_p", "seed", "stop", "max_tokens", "reasoning_effort"}
    require(request.body.keys() <= known, 400, {"error": {"message": "Not supported"}})
    reply = reply_to(read_prompt(request.body))
    reply["choices"][0]["message"]["reasoning"] = "[1] Let me think."
    return reply


def openrouter(request, server):
    def error(code, message):
        return {"error": {"code": code, "message": message}}

    require(request.path == "/api/v1/chat/completions", 404, error(404, "Not found"))
    require(request.headers["Authorization"] == f"Bearer {KEY}", 401, error(401, "Invalid credentials"))
    require(re.fullmatch(r"[\w-]+/[\w.:-]+", request.body["model"]), 400, error(400, "Not a valid model ID"))
    provider = request.body["provider"]
    require(provider["data_collection"] in ("allow", "deny"), 400, error(400, "data_collection"))
    require(provider["max_price"].keys() <= {"prompt", "completion", "request", "image"}, 400, error(400, "max_price"))
    return reply_to(read_prompt(request.body))


MAKERS = {
    "claude": ("https://api.anthropic.com", anthropic),
    "gemini": ("https://generativelanguage.googleapis.com", gemini),
    "ollama": ("http://127.0.0.1:11434", ollama),
    "openrouter": ("https://openrouter.ai", openrouter),
}


@pytest.fixture(params=MAKERS)
def endpoint(request, tmp_path, monkeypatch):
    """A stand-in, with the manual's block as its `config`. Only the host is changed."""
    name, (host, service) = request.param, MAKERS[request.param]
    [block] = [code for _, code in blocks(ROOT / "docs/engines.md", "toml") if f"[engines.{name}]" in code]
    load_config(put(tmp_path / "as-written.toml", block))  # a remote host needs prices
    settings = tomllib.loads(block)["engines"][name]
    assert settings["url"].startswith(f"{host}/")
    monkeypatch.setenv(settings.get("key_env", "UNUSED"), KEY)
    with stand_in(name, service) as server:
        server.settings = settings
        server.config = load_config(put(tmp_path / "hexapla.toml", block.replace(host, server.url)))
        yield server


def translate(endpoint):
    with Translator(endpoint.config) as translator:
        return translator.translate(TEXTS, "en-de")


def test_a_batch_is_translated_in_one_call(endpoint):
    assert [result.choice.text for result in translate(endpoint)] == list(map(mirrored, TEXTS))
    assert endpoint.statuses == [200]


@pytest.mark.parametrize("endpoint", ["claude", "gemini", "openrouter"], indirect=True)
def test_a_wrong_key_is_named_as_the_cause(endpoint, monkeypatch):
    monkeypatch.setenv(endpoint.settings["key_env"], "wrong-key")
    [check] = check_engines(endpoint.config)
    assert not check.works
    assert re.search("refused the key|valid API key", check.message)


@pytest.mark.parametrize("endpoint", ["gemini"], indirect=True)
def test_geminis_hidden_reasoning_is_billed(endpoint):
    assert sum(result.cost for result in translate(endpoint)) > REASONING * endpoint.settings["output_price"] / 1e6


@pytest.mark.parametrize("endpoint", ["openrouter"], indirect=True)
def test_openrouter_may_charge_no_more_than_the_cap_counts(endpoint):
    translate(endpoint)
    most, settings = endpoint.requests[0].body["provider"]["max_price"], endpoint.settings
    assert most == {"prompt": settings["input_price"], "completion": settings["output_price"]}


@pytest.mark.parametrize(
    ("endpoint", "status", "error"),
    [
        ("claude", 529, {"type": "overloaded_error"}),
        ("gemini", 503, {"status": "UNAVAILABLE"}),
        ("openrouter", 200, {"code": 502, "message": "The provider failed"}),
    ],
    indirect=["endpoint"],
)
def test_a_passing_fault_is_tried_again(endpoint, status, error):
    endpoint.script.append((status, {"error": error}))
    assert all(result.translated for result in translate(endpoint))
    assert endpoint.statuses == [status, 200]


@pytest.mark.parametrize(
    ("endpoint", "status", "error"),
    [
        ("claude", 429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        ("openrouter", 402, {"code": 402, "message": "Insufficient credits"}),
    ],
    indirect=["endpoint"],
)
def test_spent_credit_stops_the_calls(endpoint, status, error):
    endpoint.script.append((status, {"error": error}))
    assert all("quota is spent" in reason for result in translate(endpoint) for reason in result.errors.values())
    assert endpoint.statuses == [status]
