"""One suite for every engine that is reached over HTTP, and then what is particular to each."""

import asyncio
import itertools
import time
from contextlib import suppress
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from support.engines import config_of
from support.services import KEY, SERVICES, Handler, completion, require, stand_in

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, parse_pair
from hexapla.core.segment import Context, Segment
from hexapla.engines.registry import engine_type
from hexapla.guards.glossary import Glossary
from hexapla.pipeline import calls
from hexapla.pipeline.checkup import check_engines
from hexapla.pipeline.options import Options
from hexapla.pipeline.translator import Translator

every_service = pytest.mark.parametrize("service", SERVICES, indirect=True)


def only(name):
    return pytest.mark.parametrize("service", [name], indirect=True)


@pytest.fixture
def service(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setattr(calls, "FIRST_PAUSE", 0.001)
    with stand_in(request.param) as server:

        def config(**settings):
            settings = {"model": "chat"} | settings if request.param == "openai" else settings
            return config_of(tmp_path, it=engine_type(request.param)(url=server.url, key_env="TEST_KEY", **settings))

        def translate(items, pair="en-de", options=Options(), **settings):  # noqa: B008
            with Translator(config(**settings)) as translator:
                return translator.translate(items, pair, options)

        yield SimpleNamespace(name=request.param, server=server, config=config, translate=translate)


def texts_of(results):
    return [result.choice.text.rpartition(" [")[0] for result in results]


@every_service
def test_many_texts_come_back_in_order_within_the_limits(service):
    texts = [f"It's text {number}" for number in range(30 if service.name == "openai" else 1100)]
    assert texts_of(service.translate(texts, batch=5000)) == texts
    assert service.name == "libretranslate" or set(service.server.statuses) == {200}  # its limits are not published


@every_service
def test_long_texts_are_batched_by_size(service):
    texts = [f"{number} {'🎉é' * 4000}" for number in range(12)]
    assert texts_of(service.translate(texts)) == texts
    assert set(service.server.statuses) == {200}


@every_service
def test_markup_comes_back_in_the_form_it_went(service):
    source = 'Don\'t <g1>stop</g1> <x2/> if a &lt; 3 &amp; b, &lt;script&gt; or &brand; <g1 id="3"/>'
    assert texts_of(service.translate([Segment(source, markup="xml"), Segment(source, markup="html")])) == [source] * 2


@every_service
def test_passing_faults_are_retried(service):
    service.server.script += [(503, {}), (429, {}), (500, {})]
    assert texts_of(service.translate(["Hello"])) == ["Hello"]


@every_service
def test_a_wrong_key_stops_at_once_and_is_never_shown(service, monkeypatch, caplog, tmp_path):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("TEST_KEY", "wrong-s3cret")
    results = service.translate([f"Text {number}" for number in range(200)], concurrency=1)
    assert len(service.server.requests) == 1
    assert all("check TEST_KEY" in result.errors["it"] for result in results)
    assert "s3cret" not in caplog.text + repr(results) + repr(service.config()) + repr(check_engines(service.config()))


@every_service
def test_the_key_reaches_no_file_and_no_message(service, tmp_path, monkeypatch):
    service.translate(["Hello"])
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "data").iterdir())
    service.server.script.append((400, {"message": f"You sent {KEY}"}))
    assert 'You sent [key]"' in check_engines(service.config())[0].message
    monkeypatch.setenv("TEST_KEY", f"{KEY}\nmore")
    assert "copy the key again" in check_engines(service.config())[0].message


@every_service
def test_a_reply_in_another_format_is_a_failure(service):
    service.server.script += [(200, {"unexpected": True})] * 2
    assert "not in the service's format" in service.translate(["Hello"])[0].errors["it"]


@every_service
def test_a_redirect_is_not_followed(service):
    with stand_in("deepl") as other:
        service.server.script += [(307, {}, {"Location": other.url})] * 2
        assert "HTTP 307" in service.translate(["Hello"])[0].errors["it"]
        assert not other.requests


@every_service
def test_a_proxy_is_not_used_for_this_machine(service, monkeypatch):
    with stand_in("deepl") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert service.translate(["Hello"])[0].translated
        assert not proxy.requests


@pytest.mark.parametrize(
    ("service", "reply"),
    [
        ("deepl", (456, {"message": "Quota exceeded"})),
        ("google", (403, {"error": {"message": "Daily Limit Exceeded"}})),
        ("azure", (403, {"error": {"code": 403001}})),
        ("openai", (429, {"error": {"code": "insufficient_quota"}})),
    ],
    indirect=["service"],
)
def test_a_spent_quota_is_not_retried(service, reply):
    service.server.script.append(reply)
    results = service.translate(["One", "Two", "Three"], batch=1, concurrency=1)
    assert len(service.server.requests) == 1
    assert all("quota is spent" in result.errors["it"] and result.cost == 0 for result in results)


@pytest.mark.parametrize(
    ("service", "reply"),
    [("deepl", (529, {})), ("google", (403, {"error": {"message": "User Rate Limit Exceeded"}}))],
    indirect=["service"],
)
def test_rate_limits_under_other_numbers_are_outlasted(service, reply):
    service.server.script += [reply] * 6
    assert service.translate(["Hello"])[0].translated


@only("openai")
def test_retry_after_is_obeyed_unless_too_long(service):
    service.server.script.append((429, {}, {"Retry-After": "0.3"}))
    start = time.monotonic()
    assert service.translate(["Hello"])[0].translated
    assert time.monotonic() - start >= 0.3
    service.server.script.append((429, {}, {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}))
    assert "too fast" in service.translate(["Later"])[0].errors["it"]


@pytest.mark.parametrize(
    ("service", "codes"),
    [
        ("deepl", "DE PT-BR PT-PT ZH-HANS ZH-HANT NB"),
        ("google", "de pt pt-PT zh-CN zh-TW no"),
        ("azure", "de pt pt-pt zh-Hans zh-Hant nb"),
        ("libretranslate", "de pt-BR pt zh-Hans zh-Hant nb"),
    ],
    indirect=["service"],
)
def test_each_service_gets_its_own_codes(service, codes):
    for target, code in zip(("de-DE", "pt-BR", "pt-PT", "zh", "zh-TW", "nb"), codes.split(), strict=True):
        assert service.translate(["Hi"], f"en-GB:{target}")[0].choice.text == f"Hi [{code}]"
    with pytest.raises(InputError, match=r"No engine translates en:de-AT.*no de-AT"):
        service.translate(["Hi"], "en:de-AT")
    assert service.translate(["Hi"], "en:de-AT", codes={"de_at": "de"})[0].translated


@pytest.mark.parametrize(
    ("kind", "tags", "codes"),
    [
        ("deepl", "fil tl ku kmr ckb kok", "TL TL KMR KMR CKB GOM"),
        ("azure", "ku kmr ckb ku-Arab lg rn ny fil hmn", "kmr kmr ku ku lug run nya fil mww"),
        ("google", "ku kmr ckb fil", "ku ku ckb tl"),
    ],
)
def test_a_language_that_a_service_spells_otherwise(kind, tags, codes):
    for tag, code in zip(tags.split(), codes.split(), strict=True):
        assert engine_type(kind)().codes_for(LanguagePair(tag, tag)) == (code, code)


@pytest.mark.parametrize(
    ("kind", "codes", "pair", "expected"),
    [
        ("deepl", {}, "de-CH:fr-CA", "DE FR-CA"),
        ("deepl", {}, "fr-CA:de-CH", "FR DE-CH"),
        ("deepl", {"pt": "pt-PT"}, "en:pt", "EN PT-PT"),
        ("deepl", {"pt": "pt-PT"}, "en:pt-BR", "EN PT-BR"),
        ("huggingface", {"en": "eng_Latn", "de": "deu_Latn"}, "en-US:de-DE", "eng_Latn deu_Latn"),
        ("huggingface", {"en": "en_XX", "pt-BR": "pt_XX"}, "en-GB:pt", "en_XX pt_XX"),
        ("huggingface", {"zh": "zho_Hans", "zh-Hant": "zho_Hant"}, "zh-HK:zh-CN", "zho_Hant zho_Hans"),
        ("huggingface", {}, "en-GB:de-DE", "en de"),
        ("huggingface", {}, "en:pt-PT", "en pt-PT"),
    ],
)
def test_a_code_serves_every_spelling_of_its_variant_and_no_other(kind, codes, pair, expected):
    settings = {"model": "m", "pairs": (pair,)} if kind == "huggingface" else {}
    assert engine_type(kind)(codes=codes, **settings).codes_for(parse_pair(pair)) == tuple(expected.split())


@pytest.mark.parametrize(
    ("kind", "source", "code"),
    [("deepl", "en-GB", "EN"), ("deepl", "zh-TW", "ZH"), ("google", "zh-HK", "zh-TW"), ("azure", "fr-CA", "fr")],
)
def test_a_source_loses_its_region_but_not_its_script(kind, source, code):
    assert engine_type(kind)().codes_for(LanguagePair(source, "de"))[0] == code


@only("deepl")
def test_an_unsupported_language_is_named_after_few_calls(service):
    results = service.translate([f"Text {number}" for number in range(500)], "en-fi", concurrency=1)
    assert all("'target_lang' not supported" in result.errors["it"] for result in results)
    assert len(service.server.requests) == 2


@only("deepl")
def test_deepl_gets_context_formality_and_one_stored_glossary(service):
    glossary = Glossary([("gate", "Tor"), ("gate", "Gatter"), ("key\tcard", "Karte")], LanguagePair("en", "de"))
    options = Options(formality="prefer_less", glossary=glossary)
    service.translate(
        [Segment("Close the gate", context=Context("A farm")), Segment("Open the gates", context=Context("A town"))],
        options=options,
    )
    service.translate(["Paint the gate"], options=options)
    assert [stored["entries"] for stored in service.server.glossaries] == [{"en-de": "gate\tTor\nkey card\tKarte"}]
    assert not {"PUT", "PATCH"} & {request.method for request in service.server.requests}
    sent = {request.body["text"][0]: request.body for request in service.server.requests if "translate" in request.path}
    assert {body["glossary_id"] for body in sent.values()} == {"id0"}
    assert (sent["Close the gate"]["context"], sent["Close the gate"]["formality"]) == ("A farm", "prefer_less")


def terms(pair, word):
    return Options(glossary=Glossary([("gate", word)], parse_pair(pair)))


def terms_used(service):
    return {one.body["text"][0]: one.terms for one in service.server.requests if hasattr(one, "terms")}


@only("deepl")
def test_one_stored_glossary_serves_every_pair_and_version_of_the_terms(service):
    asked = {"gate 1": ("en-de", "Tor"), "gate 2": ("en-es", "verja"), "gate 3": ("en-de", "Gatter")}
    for text, (pair, word) in asked.items():
        service.translate([text], pair, terms(pair, word))
    assert terms_used(service) == {text: f"gate\t{word}" for text, (_, word) in asked.items()}


@only("deepl")
def test_runs_that_share_the_stored_glossary_each_get_their_own_terms(service):
    async def gateway(translator):
        await translator.translate_async(["gate 1"], "en-de", terms("en-de", "Tor"))
        await asyncio.to_thread(service.translate, ["gate 2"], "en-de", terms("en-de", "Gatter"))
        await asyncio.gather(
            translator.translate_async(["gate 3"], "en-de", terms("en-de", "Tor")),
            translator.translate_async(["gate 4"], "en:de-CH", terms("en-de", "Törli")),
        )
        await translator.finish()

    with Translator(service.config()) as translator:
        asyncio.run(gateway(translator))
    assert [used[5:] for _, used in sorted(terms_used(service).items())] == ["Tor", "Gatter", "Tor", "Törli"]


@only("deepl")
def test_the_accounts_own_glossary_is_left_alone(service, caplog):
    service.server.glossaries.append(mine := {"glossary_id": "mine", "name": "Mine", "entries": {}})
    assert service.translate(["gate"], options=terms("en-de", "Tor"))[0].translated
    assert (mine["name"], mine["entries"], "did not store the glossary" in caplog.text) == ("Mine", {}, True)


@only("deepl")
def test_deepl_is_asked_for_its_best_model_unless_told_otherwise(service):
    service.translate(["Hello"])
    service.translate(["Hello"], model_type="latency_optimized")
    assert [one.body["model_type"] for one in service.server.requests] == [
        "prefer_quality_optimized",
        "latency_optimized",
    ]


@only("azure")
def test_a_rate_limit_on_characters_shrinks_the_batches(service):
    def free_tier(request, server):
        require(sum(len(entry["Text"]) for entry in request.body) <= 33_300, 429, {"error": {"code": 429001}})
        return SERVICES["azure"](request, server)

    service.server.service, texts = free_tier, [f"{number} {'word ' * 199}end" for number in range(200)]
    assert texts_of(service.translate(texts, concurrency=1)) == texts
    assert service.server.statuses.count(429) <= 2


@only("azure")
def test_a_call_that_a_rate_limit_starves_waits_while_others_get_through(service):
    def unfair(request, server):
        require(request.body[0]["Text"] != "Text 0" or server.statuses.count(429) >= 9, 429, {})
        return SERVICES["azure"](request, server)

    service.server.service, texts = unfair, [f"Text {number}" for number in range(5)]
    assert texts_of(service.translate(texts, batch=1)) == texts


@every_service
def test_a_reply_that_never_ends_is_dropped(service, monkeypatch):
    def endless(handler):
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.close_connection = True
        with suppress(OSError):
            handler.wfile.writelines(itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(b" " * 2**20, 200)))

    monkeypatch.setattr(Handler, "do_POST", endless)
    assert "longer than 16,777,216 bytes" in service.translate(["Hello"])[0].errors["it"]


HALF = completion("Hal")["choices"][0]


@only("openai")
@pytest.mark.parametrize(
    "reply",
    [
        completion("Hal", "error"),
        {"error": {"code": 502, "message": "Provider disconnected"}},
        {"error": "overloaded", "choices": []},
        {"choices": [HALF | {"error": {"code": 429}}]},
    ],
)
def test_a_failure_with_status_200_is_tried_again(service, reply):
    service.server.script.append((200, reply))
    assert texts_of(service.translate(["Hello"])) == ["Hello"]


@only("openai")
@pytest.mark.parametrize("status", [200, 403])
def test_a_text_that_moderation_flags_fails_alone(service, status):
    service.server.script.append((status, {"error": {"code": 403, "metadata": {"flagged_input": "One"}}}))
    results = service.translate(["One", "Two", "Three"], concurrency=1, batch=1)
    assert [one.translated for one in results] == [False, True, True]


@only("openai")
def test_a_model_that_has_no_temperature_gets_none(service):
    assert texts_of(service.translate(["One", "Two"], model="claude", concurrency=1, batch=1)) == ["One", "Two"]
    assert service.server.statuses == [400, 200, 200]


@pytest.mark.parametrize("parameters", [{"n": 4}, {"best_of": 2}, {"stream": True}, {"max_tokens": -1}, {"model": "x"}])
def test_parameters_that_would_be_ignored_or_escape_the_cap_are_refused(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        engine_type("openai")(model="m", url="http://127.0.0.1:1", parameters=parameters)


@only("openai")
@pytest.mark.parametrize("limit", ["max_tokens", "max_completion_tokens"])
def test_a_limit_among_the_parameters_is_what_the_cap_reserves(service, limit):
    config = service.config(input_price=0, output_price=1, parameters={limit: 1_000_000})
    with Translator(config, max_cost=0.9) as translator:
        assert "cap is reached" in translator.translate(["Hello"], "en-de")[0].errors["it"]
    service.translate(["Hello"], parameters={limit: 50})
    assert [name for name in service.server.requests[0].body if "tokens" in name] == [limit]


@only("openai")
@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ({"completion_tokens": 10, "total_tokens": 1110}, 1010),
        ({"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 1000}}, 1010),
        ({"completion_tokens": 1010, "completion_tokens_details": {"reasoning_tokens": 1000}}, 1010),
        ({"total_tokens": 1110}, 1010),
        ({"prompt_tokens": 0}, 2008),  # all that it was allowed
    ],
)
def test_hidden_tokens_count(service, usage, written):
    service.server.script.append((200, completion("Hallo") | {"usage": {"prompt_tokens": 100} | usage}))
    assert service.translate(["Hello"], input_price=0, output_price=1e6)[0].cost == pytest.approx(written)


@only("openai")
def test_a_model_is_priced_by_its_tokens(service):
    assert service.translate(["Hello"], input_price=2, output_price=10)[0].cost == pytest.approx(300e-6)


@only("openai")
@pytest.mark.parametrize(
    "reply",
    [
        *(completion("Hal", reason) for reason in ("length", "content_filter", "abort", "model_length", "refusal")),
        completion(None),
        {"choices": [{"message": {"content": "Das geht nicht.", "refusal": "No."}, "finish_reason": "stop"}]},
    ],
)
def test_a_cut_off_or_withheld_reply_is_paid_for_but_not_kept(service, reply):
    service.server.script.append((200, reply))
    (result,) = service.translate(["Hello"], input_price=2, output_price=10)
    assert not result.translated
    assert result.cost > 0
    assert texts_of(service.translate(["Hello"])) == ["Hello"]


@only("openai")
def test_a_reasoning_model_gets_the_parameters_it_takes(service):
    assert texts_of(service.translate(["One", "Two"], model="reasoner", concurrency=1, batch=1)) == ["One", "Two"]
    assert service.server.statuses == [400, 400, 200, 200]
    assert "max_completion_tokens" in service.server.requests[-1].body
