"""One suite for every engine that is reached over HTTP, and then what is particular to each."""

import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from support.engines import config_of
from support.services import KEY, SERVICES, completion, stand_in

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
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
    with pytest.raises(InputError, match=r"No engine translates en:de-CH.*no de-CH"):
        service.translate(["Hi"], "en:de-CH")
    assert service.translate(["Hi"], "en:de-CH", codes={"de_ch": "de"})[0].translated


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
    assert [stored["entries"] for stored in service.server.glossaries] == ["gate\tTor\nkey card\tKarte"]
    sent = {request.body["text"][0]: request.body for request in service.server.requests if "translate" in request.path}
    assert {body["glossary_id"] for body in sent.values()} == {"id0"}
    assert (sent["Close the gate"]["context"], sent["Close the gate"]["formality"]) == ("A farm", "prefer_less")


@only("openai")
def test_a_model_is_priced_by_its_tokens(service):
    assert service.translate(["Hello"], input_price=2, output_price=10)[0].cost == pytest.approx(300e-6)


@only("openai")
@pytest.mark.parametrize("reply", [completion("Hal", "length"), completion("Hal", "content_filter"), completion(None)])
def test_a_cut_off_or_withheld_reply_is_paid_for_but_not_kept(service, reply):
    service.server.script.append((200, reply))
    (result,) = service.translate(["Hello"], input_price=2, output_price=10)
    assert not result.translated
    assert result.cost > 0
    assert texts_of(service.translate(["Hello"])) == ["Hello"]


@only("openai")
def test_a_reasoning_model_gets_the_parameters_it_takes(service):
    assert texts_of(service.translate(["One", "Two"], model="reasoner", concurrency=1)) == ["One", "Two"]
    assert service.server.statuses == [400, 400, 200, 200]
    assert "max_completion_tokens" in service.server.requests[-1].body
