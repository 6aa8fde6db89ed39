import asyncio
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import deepl
import httpx
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from starlette.exceptions import HTTPException
from support.engines import Attentive, config_of, raising, scripted
from support.gateway import serve_command, serving

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import make_corpus
from hexapla.engines.engine import EngineError
from hexapla.engines.service import Recovery, Reply
from hexapla.gateway import service
from hexapla.gateway.service import ClientRequest, Gateway
from hexapla.model.file import save_model, version_of
from hexapla.model.training import train
from hexapla.pipeline.config import GatewaySettings, PairSettings
from hexapla.text.codes.markup import mask_protected

PAIR = LanguagePair("en", "de")


def asked_for(*texts, source="en", target="de", **options):
    return ClientRequest(texts, source, target, **options)


def run(config, scenario):
    async def main():
        gateway = Gateway(config)
        async with gateway.running():
            try:
                return await scenario(gateway)
            finally:
                await gateway.translator.finish()  # with no grace for the engines that hang

    return asyncio.run(main())


def save_favouring(best, others, path, pair=PAIR):
    sources = [f"This is sentence {number} of the set" for number in range(5)]
    outputs = {best: [f"Das ist Satz {number} der Menge" for number in range(5)]}
    outputs |= {name: [f"Dies wäre {name} {number} einer Sammlung" for number in range(5)] for name in others}
    save_model(train(make_corpus(sources, outputs, outputs[best]), pair), path)
    return {PAIR: PairSettings(model=path)}


def test_with_no_model_the_first_engine_that_can_serve_is_asked(tmp_path):
    engines = [scripted("french", pairs=("en-fr",)), scripted("z"), scripted("a")]
    (served,) = run(config_of(tmp_path, *engines), lambda gateway: gateway.translate(asked_for("One")))
    assert (served.text, [len(engine.calls) for engine in engines]) == ("One (z)", [0, 1, 0])


def test_equal_requests_in_flight_share_one_call_and_one_cost(tmp_path):
    engine = scripted("a", delay=0.2, price=1e6, cache=False)

    async def scenario(gateway):
        first = asyncio.create_task(gateway.translate(asked_for("One")))
        await asyncio.sleep(0.01)
        others = asyncio.gather(*(gateway.translate(asked_for("One")) for _ in range(20)))
        await asyncio.sleep(0.01)
        first.cancel()  # a client that gives up takes nobody else's answer with it
        return [served for (served,) in await others]

    answers = run(config_of(tmp_path, engine), scenario)
    assert ({served.text for served in answers}, engine.asked()) == ({"One (a)"}, ["One"])
    assert sum(served.result.cost for served in answers) == 3


@pytest.mark.parametrize("with_model", [False, True])
def test_at_the_deadline_the_best_so_far_is_served(tmp_path, with_model):
    named = save_favouring("slow", ["quick"], tmp_path / "model") if with_model else None
    slow = scripted("slow", delay=30, concurrency=1)
    config = config_of(tmp_path, slow, scripted("quick"), pairs=named, gateway=GatewaySettings(deadline=0.5))

    async def scenario(gateway):
        return [(await gateway.translate(asked_for(text)))[0] for text in ("One", "Two")]

    first, second = run(config, scenario)
    assert (first.text, first.result.errors) == ("One (quick)", {"slow": "no answer by the deadline"})
    assert (second.text, second.result.errors) == ("Two (quick)", {})  # nobody waits for an engine that is stuck


@pytest.mark.parametrize("count", [1, 3])
def test_the_deadline_holds_when_every_engine_hangs(tmp_path, count):
    engines = [scripted(f"e{number}", delay=3600, timeout=3600) for number in range(count)]
    config = config_of(tmp_path, *engines, gateway=GatewaySettings(deadline=0.5))
    with pytest.raises(HTTPException, match=r"502.*e0: no answer by the deadline"):
        run(config, lambda gateway: gateway.translate(asked_for("One")))


def test_a_slow_engine_may_still_answer_after_the_next_was_asked(tmp_path):
    async def scenario(gateway):
        request, held = asyncio.create_task(gateway.translate(asked_for("One"))), asyncio.Event()
        slow.translate = lambda texts, job: asyncio.create_task(answer_when(held))
        hung.delay = lambda texts: held.set() or 3600
        return await request

    async def answer_when(held):
        await held.wait()
        return Reply(["Eins"])

    slow, hung = scripted("slow"), scripted("hung")
    assert run(config_of(tmp_path, slow, hung, gateway=GatewaySettings(deadline=2)), scenario)[0].text == "Eins"


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("wrong", ["Zahle 950 Euro.", "Zahle 250 Euro an {name} " + "und so " * 40])
def test_a_flagged_answer_sends_the_text_on_to_the_next_engine(tmp_path, wrong, with_model):
    source, right = "Pay 250 euros to {name}.", "Zahle 250 Euro an {name}."
    named = save_favouring("a", ["absent"], tmp_path / "model") if with_model else None
    engines = [
        scripted("a", lambda text: wrong if "250" in text else "Guten Morgen"),
        *(scripted(name, lambda _: right) for name in "bc"),
    ]
    config = config_of(tmp_path, *engines, pairs=named)
    answers = run(config, lambda gateway: gateway.translate(asked_for("Good morning", source)))
    assert [(served.text, served.result.choice.flags) for served in answers] == [("Guten Morgen", ()), (right, ())]
    assert [len(engine.asked()) for engine in engines] == [2, 1, 0]


def test_a_flagged_answer_is_served_when_no_engine_does_better(tmp_path):
    engines = scripted("a", lambda _: "Zimmer 21"), scripted("b", raising(OSError()))
    (served,) = run(config_of(tmp_path, *engines), lambda gateway: gateway.translate(asked_for("Room 12")))
    assert (served.text, served.result.choice.flags) == ("Zimmer 21", ("number",))


def test_an_engine_is_used_again_after_an_outage(tmp_path):
    engine = scripted("a", raising(EngineError("down", Recovery.STOP)))

    async def scenario(gateway):
        with pytest.raises(HTTPException, match=r"502.*a: down"):
            await gateway.translate(asked_for("One"))
        engine.answer = str.upper
        return await gateway.translate(asked_for("One"))

    assert run(config_of(tmp_path, engine), scenario)[0].text == "ONE"


def test_many_clients_each_get_their_own_answer_with_one_engine_hanging_and_one_failing(tmp_path):
    engines = [scripted("hangs", delay=30), scripted("fails", raising(OSError())), scripted("good", delay=0.002)]
    named = save_favouring("hangs", ["fails", "good"], tmp_path / "model")
    config = config_of(tmp_path, *engines, pairs=named, gateway=GatewaySettings(deadline=2))

    async def client(gateway, number):
        for text in (f"Text {number} {turn}" for turn in range(3)):
            assert (await gateway.translate(asked_for(text)))[0].text == f"{text} (good)"

    run(config, lambda gateway: asyncio.gather(*(client(gateway, number) for number in range(200))))
    assert len(engines[2].calls) < 300  # clients share batches


def test_a_guessed_source_is_left_to_engines_that_detect_and_strict_formality_to_those_that_obey(tmp_path):
    plain, attentive = scripted("plain"), scripted("attentive", kind=Attentive)

    async def scenario(gateway):
        await gateway.translate(asked_for("Where is the station?", source=None))
        await gateway.translate(asked_for("Where is the station?", source=None, formality="less", context="Travel"))
        await gateway.translate(asked_for("Hund", source=None, target="en-US"))
        return await gateway.translate(asked_for("Hund", source="de", target="de-DE"))

    assert run(config_of(tmp_path, plain, attentive), scenario)[0].text == "Hund"
    assert [job[:2] for _, job in plain.calls] == [("en", "de")]
    assert [job[:5] for _, job in attentive.calls] == [
        ("", "de", "text", "less", "Travel"),
        ("", "en-US", "text", "default", ""),
    ]


def test_a_correction_is_served_with_no_call_and_traffic_reaches_the_recorders(tmp_path):
    engine, recorded = scripted("a"), []

    def scenario(gateway):
        gateway.corrections = lambda pair, asked_for: {"One": "Eins"}
        gateway.recorders.append(recorded.extend)
        return gateway.translate(asked_for("One", "Two"))

    assert run(config_of(tmp_path, engine), scenario) == recorded
    assert [(served.text, served.corrected) for served in recorded] == [("Eins", True), ("Two (a)", False)]
    assert engine.asked() == ["Two"]


def test_the_monthly_cap_survives_a_restart(tmp_path):
    def translate(text):
        config = config_of(tmp_path, scripted("paid", price=1e6), gateway=GatewaySettings(monthly_cap=7))
        with serving(config) as url:
            return deepl.DeepLClient("any", server_url=url).translate_text(text, source_lang="EN", target_lang="DE")

    assert translate("Five!").text == "Five! (paid)"
    with pytest.raises(deepl.QuotaExceededException):
        translate("One")
    assert translate("Five!").text == "Five! (paid)"  # from the cache


def test_libretranslate_gets_as_many_alternatives_as_it_asks_for_and_flagged_ones_last(tmp_path):
    texts = {"a": "Zimmer 21", "b": "Zimmer 12", "c": "Zimmer 12", "d": "Raum 12"}
    engines = [scripted(name, lambda _, text=text: text) for name, text in texts.items()]
    with serving(config_of(tmp_path, *engines, pairs={PAIR: PairSettings(budget=4)})) as url:
        asked = {"q": "Room 12", "source": "en", "target": "de"}
        replies = [httpx.post(f"{url}/translate", json=asked | {"alternatives": n}, timeout=60).json() for n in (1, 5)]
    assert replies == [
        {"translatedText": "Zimmer 12", "alternatives": ["Raum 12"]},
        {"translatedText": "Zimmer 12", "alternatives": ["Raum 12", "Zimmer 21"]},
    ]


def test_a_replaced_model_takes_over_without_dropping_a_request(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(service, "SECONDS_BETWEEN_LOOKS", 0.01)
    path = tmp_path / "model"
    config = config_of(tmp_path, scripted("a"), scripted("b"), pairs=save_favouring("a", ["b"], path))

    def ask_until(done):
        asked, end = {"texts": ["One"], "source": "en", "target": "de"}, time.monotonic() + 30
        while time.monotonic() < end:
            (one,) = client.post("/v1/translate", json=asked).raise_for_status().json()["translations"]
            if done(one):
                return one
        return pytest.fail("it never happened")

    with serving(config) as url, httpx.Client(base_url=url, timeout=30) as client:
        old = ask_until(lambda one: one["engine"] == "a")
        path.write_bytes(b"half a file")
        assert ask_until(lambda _: "keeping the files read before" in caplog.text)["model"] == old["model"]
        save_favouring("b", ["a"], path)
        assert ask_until(lambda one: one["engine"] == "b")["model"] == version_of(path) != old["model"]
        metrics = client.get("/metrics").text
        asked = {"q": "One", "source": "en", "target": "de", "alternatives": 3}
        assert client.post("/translate", json=asked).json() == {
            "translatedText": "One (b)",
            "alternatives": ["One (a)"],
        }
    assert 'hexapla_chosen_total{engine="b"} 1.0' in metrics
    assert f'hexapla_model{{pair="en-de",version="{version_of(path)}"}} 1.0' in metrics


def test_a_model_for_another_pair_is_refused(tmp_path):
    named = save_favouring("a", ["b"], tmp_path / "model", LanguagePair("en", "fr"))
    with pytest.raises(InputError, match="trained for en-fr"):
        Gateway(config_of(tmp_path, scripted("a"), pairs=named))


def test_a_pairs_budget_holds_across_requests_and_a_wrong_one_is_refused_at_the_start(tmp_path):
    engines = [scripted(name) for name in "abc"]

    async def scenario(gateway):
        for number in range(20):
            await gateway.translate(asked_for(f"Text {number}"))

    run(config_of(tmp_path, *engines, pairs={PAIR: PairSettings(budget=1.5)}), scenario)
    assert 20 <= sum(len(engine.asked()) for engine in engines) <= 30
    with pytest.raises(InputError, match="prices"):
        Gateway(config_of(tmp_path, *engines, pairs={PAIR: PairSettings(spend=5)}))


def test_the_command_finishes_open_requests_at_shutdown_and_logs_no_text(tmp_path):
    engine = "[engines.a]\ntype = 'command'\ncommand = ['sh', '-c', 'touch begun; sleep 0.5; tr a-z A-Z']"
    (tmp_path / "hexapla.toml").write_text(engine)
    with serve_command(tmp_path) as (process, url), ThreadPoolExecutor() as thread:
        assert url.startswith("http://127.0.0.1:")
        reply = thread.submit(httpx.post, f"{url}/translate?q=confidential&source=en&target=de", timeout=30)
        while not (tmp_path / "begun").exists() and not reply.done():
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert reply.result().json() == {"translatedText": "CONFIDENTIAL"}
        assert (process.wait(20), process.stderr.read()) == (0, "")


PIECES = [
    "<a>",
    "</a>",
    "<k>",
    "</k>",
    "<k/>",
    '<b translate="no">',
    "</b>",
    "<!-- <k> -->",
    '<img hexapla="0"/>',
    "<",
    "x",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["xml", "html"]))
def test_protected_parts_come_back_as_they_were(text, markup):
    masked = mask_protected(text, markup, {"k"})
    assume(masked)
    assert masked.restore_leniently(masked.text) == text


def test_a_protected_part_survives_an_engine_that_drops_its_stand_in():
    masked = mask_protected("Run <script>go()</script>", "html", ())
    assert masked.text == 'Run <img hexapla="0"/>'  # released caches hold this spelling in their keys
    assert masked.restore_leniently("Starte:") == "Starte:<script>go()</script>"
    assert masked.restore_leniently('<img hexapla="0"> starte <img hexapla="0"/>!') == "<script>go()</script> starte !"
