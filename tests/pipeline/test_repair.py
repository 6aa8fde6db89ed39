"""Repair: when it is asked for, what the model is told, and how its answer has to win."""

import json
import sys
import time

import httpx
import pytest
from msgspec.structs import replace
from support.command import run
from support.corpora import noisy_corpus
from support.documents import inner, tmx, xliff1
from support.engines import config_of, scripted
from support.files import put
from support.gateway import free_port, serving
from support.judges import BAD, judge_command
from support.models import language_model

from hexapla import FileJob, Glossary, Options, Translator, train
from hexapla.core.languages import LanguagePair
from hexapla.engines.repairer import Repairer
from hexapla.judges.command import CommandJudge
from hexapla.judges.openai import OpenAIJudge
from hexapla.model.model import BestEngine
from hexapla.pipeline.config import CodeSettings

SOURCE, RIGHT = "The meeting is in room 12 today.", "Das Treffen ist heute in Raum 12."
WRONG = "Das Treffen ist heute in Raum 21.", "Die Sitzung ist heute in Zimmer 13."
UNLIKE = "Das Treffen ist morgen in Raum 12.", "Die Sitzung ist heute in Raum 12.", "Das Treffen war heute im Saal 12."


@pytest.fixture
def model():
    with language_model(lambda text: RIGHT) as server:
        yield server


def config_with(folder, model, answers, **settings):
    engines = (scripted(name, lambda _, text=text: text) for name, text in zip("abc", answers, strict=False))
    return replace(config_of(folder, *engines), repair=model.engine(Repairer, **settings))


def translate(config, source=SOURCE, **options):
    with Translator(config) as translator:
        return translator.translate([source], "en-de", Options(**options))[0]


def test_where_every_candidate_fails_a_guard_a_sound_repair_wins_and_is_cached(tmp_path, model):
    config = config_with(tmp_path, model, WRONG, input_price=1, output_price=1)
    first, again = translate(config), translate(config)
    assert (first.choice.text, first.choice.engine, first.choice.flags) == (RIGHT, "repair", ())
    assert (first.segment.engines, len(first.choice.scores)) == (("a", "b", "repair"), 3)
    assert (first.cost > 0, again.cost, again.choice) == (True, 0, first.choice)
    [prompt] = model.prompts
    assert all(f"{text}\nFaults: a number is changed or missing" in prompt.user for text in WRONG)


def test_nothing_is_asked_where_one_candidate_is_sound_or_repair_is_off(tmp_path, model):
    assert translate(config_with(tmp_path, model, (WRONG[0], RIGHT))).choice.engine == "b"
    assert translate(config_with(tmp_path / "2", model, WRONG), repair=False).choice.flags == ("number",)
    assert translate(config_with(tmp_path / "3", model, WRONG, pairs=("en-fr",))).choice.flags == ("number",)
    assert not model.prompts


@pytest.mark.parametrize(
    "answer", [SOURCE, "Sorry, I can't help with that request.", WRONG[1], "Raum 99 https://a.example"]
)
def test_a_bad_repair_leaves_the_choice_and_its_risk_as_they_were(tmp_path, model, answer):
    model.translate, config = lambda text: answer, config_with(tmp_path, model, WRONG)
    before, after = translate(config, repair=False).choice, translate(config).choice
    assert len(model.prompts) == 1
    assert after._replace(consulted=before.consulted, scores=after.scores[:2]) == before


def test_the_glossary_is_repaired_and_hidden_names_stay_hidden(tmp_path, model):
    model.translate = lambda text: "Das Konto von <x1/> hat <x2/> Punkte & mehr"
    config = config_with(tmp_path, model, ["Die Rechnung von <x1/> hat <x2/> Punkte &amp; mehr"])
    config = replace(config, codes=CodeSettings(names=("Falcon",)))
    glossary = Glossary([("account", "Konto")], LanguagePair("en", "de"))
    choice = translate(config, "The account of Falcon has %d points & more", glossary=glossary).choice
    assert (choice.text, choice.risk) == ("Das Konto von Falcon hat %d Punkte & mehr", None)
    assert "Die Rechnung von <x1/> hat <x2/> Punkte &amp; mehr\nFaults: it lacks a term" in model.said()
    assert "account = Konto" in model.said()
    assert "Falcon" not in model.said()


@pytest.mark.parametrize(
    ("limit", "asked"), [('maxwidth="12" size-unit="char"', 1), ('maxbytes="14"', 1), ('maxbytes="15"', 0)]
)
def test_a_unit_that_no_candidate_fits_takes_a_shorter_repair(tmp_path, model, limit, asked):
    model.translate = lambda text: "Größe: <x1/>"
    config = config_with(tmp_path, model, ["Die Größe ändern: <x1/>"] * 2 + ["Größe auf: <x1/>"], above_risk=1)
    path = put(tmp_path / "a.xlf", xliff1(f'<trans-unit id="1" {limit}><source>Resize: %d</source></trans-unit>', ""))
    with Translator(config) as translator:
        report = FileJob(path, tmp_path / "b.xlf", "en-de").run(translator)
    assert (inner(tmp_path / "b.xlf"), report.failures) == (["Größe: %d" if asked else "Größe auf: %d"], [])
    assert len(model.prompts) == model.said().count("Größe auf: <x1/>\nFaults: it is too long") == asked


@pytest.mark.parametrize("reranker", ["none", "trained", "best engine"])
def test_at_a_high_risk_a_better_repair_wins_under_any_model_and_is_no_second_opinion(tmp_path, model, reranker):
    trained = None if reranker == "none" else train(noisy_corpus(30, {"a": 0.1, "b": 0.3, "c": 0.4}), "en-de")
    trained = replace(trained, reranker=BestEngine()) if reranker == "best engine" else trained
    config = config_with(tmp_path, model, UNLIKE, above_risk=0)
    before, after = translate(config, model=trained, repair=False).choice, translate(config, model=trained).choice
    assert (after.text, after.flags) == (RIGHT, ())
    assert after.risk >= before.risk
    assert after.quality <= before.quality
    model.translate = lambda text: "Zimmer 12 bleibt leider geschlossen."
    assert translate(replace(config, cache=False), model=trained).choice.text == before.text


def test_a_judge_can_turn_a_repair_down_and_the_dry_run_counts_its_verdicts(tmp_path, model):
    model.translate = lambda text: f"{RIGHT} {BAD}"
    judge = CommandJudge(command=judge_command(tmp_path), scale="mqm")
    judge.folder = tmp_path
    config = replace(config_with(tmp_path, model, UNLIKE, above_risk=0), judges={"j": judge})

    def to_ask():
        with Translator(config) as translator:
            return {one.engine: one.texts for one in translator.estimate([SOURCE], "en-de") if "repair" in one.engine}

    assert to_ask() == {"repair": 1, "judge j, repairs": 2}
    result = translate(config)
    assert (result.choice.text in UNLIKE, result.segment.scores["j"][-1]) == (True, -5)
    assert to_ask() == {"repair": 0, "judge j, repairs": 0}


def test_the_dry_run_is_an_upper_bound_and_then_exact_and_the_cap_holds(tmp_path, model):
    engine = scripted("a", lambda text: WRONG[0] if text == SOURCE else "Guten Morgen")
    config = replace(config_of(tmp_path, engine), repair=model.engine(Repairer, input_price=1e6, output_price=1e6))
    texts = [SOURCE, "Good morning"]
    with Translator(config, max_cost=10) as translator:
        assert translator.estimate(texts, "en-de")[-1][:2] == ("repair", 2)
        assert translator.translate(texts, "en-de")[0].choice.text == WRONG[0]
        assert translator.spending.reached
    with Translator(config) as translator:
        estimate = translator.estimate(texts, "en-de")[-1]
        translator.translate(texts, "en-de")
    assert (estimate.calls, translator.calls) == (1, {"repair": 1})
    assert translator.spending.spent <= estimate.cost


def test_a_late_repair_is_left_out(tmp_path, model):
    model.translate = lambda text: time.sleep(1.5) or RIGHT
    assert translate(config_with(tmp_path, model, WRONG), deadline=0.5).choice.text in WRONG


def test_the_gateway_repairs_and_monitors_judges_and_repair(tmp_path, model):
    body = {"texts": [SOURCE], "source": "en", "target": "de"}
    with serving(config_with(tmp_path, model, WRONG)) as url, httpx.Client(base_url=url, trust_env=False) as client:
        [found] = client.post("/v1/translate", json=body).json()["translations"]
        assert (found["text"], found["engine"], len(found["candidates"])) == (RIGHT, "repair", 3)
        assert 'hexapla_engine_calls_total{engine="repair"} 1.0' in client.get("/metrics").text
        assert client.get("/health").json() == {"status": "ok"}
    absent = OpenAIJudge(url=f"http://127.0.0.1:{free_port()}", model="m", retries=0)
    config = replace(config_with(tmp_path / "2", model, WRONG), judges={"j": absent})
    with serving(config) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert client.post("/v1/translate", json=body).json()["translations"][0]["text"] == RIGHT
        statuses = (time.sleep(0.05) or client.get("/health").json()["status"] for _ in range(200))
        assert "degraded" in statuses  # once the probe has failed too
        assert 'hexapla_engine_down{engine="judge j"} 1.0' in client.get("/metrics").text


def test_evaluate_shows_whether_repair_pays(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    units = [(f"{one.source} {n % 2 * '47'}".strip(), one.references[0]) for n, one in enumerate(noisy_corpus(40, {}))]
    right = {source: f"{target} 47" if source.endswith("47") else target for source, target in units}
    model.translate = right.get
    put(tmp_path / "m.tmx", tmx(*right.items(), tags=("en", "de")))
    put(tmp_path / "answers.json", json.dumps({source: text.replace("47", "74") for source, text in right.items()}))
    program = "import json, sys; a = json.load(open('answers.json')); [print(a[s.strip()]) for s in sys.stdin]"
    engines = "".join(
        f"[engines.{name}]\ntype = 'command'\ncommand = {json.dumps([sys.executable, '-c', program])}\n"
        for name in "ab"
    )
    put(
        tmp_path / "hexapla.toml",
        f"{engines}[repair]\nurl = '{model.url}'\nmodel = 'm'\ninput_price = 9\noutput_price = 9",
    )
    command = "evaluate m.tmx --config hexapla.toml --no-routing"
    assert "repair" in run(f"{command} --dry-run").stdout
    assert "repair" not in run(f"{command} --no-repair").stdout
    assert not model.prompts
    study = json.loads(run(f"{command} --json").stdout)["repair"]
    assert [study[name] for name in ("asked", "answered", "won", "cleared")] == [len(model.prompts)] * 4
    assert all(prompt.texts[0].endswith("47") for prompt in model.prompts)
    assert study["cost"] > 0
    assert [(one["measure"], one["gain"]["outcome"]) for one in study["changes"]] == [
        ("chrf", "better"),
        ("bleu", "better"),
    ]
    assert "Repair improves chrF, BLEU." in run(f"{command} --html r.html").stdout
    assert "with repair" in (tmp_path / "r.html").read_text()
