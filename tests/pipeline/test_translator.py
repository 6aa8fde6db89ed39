import asyncio
import io
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.engines import Attentive, Scripted, config_of, raising, scripted

from hexapla.cli.options.live import Calls
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Context, Segment
from hexapla.engines.engine import EngineError
from hexapla.engines.service import Recovery
from hexapla.guards.glossary import Glossary
from hexapla.pipeline.checkup import check_engines
from hexapla.pipeline.combining import combine
from hexapla.pipeline.dispatcher import CostEstimate
from hexapla.pipeline.options import Options
from hexapla.pipeline.translator import Translator

PAIR = LanguagePair("en", "de")
TEXTS = [f"Text {number:04}" for number in range(1000)]  # nine characters each


def translate(folder, engines, items, options=Options(), pair=PAIR, **settings):  # noqa: B008
    with Translator(config_of(folder, *engines), **settings) as translator:
        return translator.translate(items, pair, options)


def test_blanks_come_back_unchanged_and_reach_no_engine(tmp_path):
    engine = scripted("a")
    results = translate(tmp_path, [engine], ["One", "", "  ", "Two", " One\n"])
    assert [result.choice.text for result in results] == ["One (a)", "", "  ", "Two (a)", " One (a)\n"]
    assert all(result.translated for result in results)
    assert engine.asked() == ["One", "Two"]
    assert translate(tmp_path, [engine], []) == []
    assert translate(tmp_path, [engine], [" "])[0].choice.text == " "


@settings(max_examples=25)
@given(st.lists(st.text(max_size=8), max_size=30), st.integers(1, 7))
def test_every_text_gets_its_own_answer(tmp_path_factory, texts, batch):
    engine = scripted("a", lambda text: f"<{text}>", batch=batch)
    results = translate(tmp_path_factory.getbasetemp(), [engine], texts, cache=False)
    assert [result.choice.text.strip() for result in results] == [
        text.strip() and f"<{text.strip()}>" for text in texts
    ]


@pytest.mark.parametrize("small_pieces", [False, True])
def test_the_choice_is_the_one_that_combine_makes(tmp_path, monkeypatch, small_pieces):
    if small_pieces:
        monkeypatch.setattr("hexapla.model.untrained.PREFIX_CHARACTERS", 30_000)
        monkeypatch.setattr("hexapla.pipeline.translator.PIECE_CHARACTERS", 30_000)

    def erring(turn):
        """Two engines agree on each text, and they take turns."""
        return lambda text: "a b c d e f" if (int(text[5:]) + turn) % 4 < 2 else f"a b c {' '.join('wxyz'[turn] * 3)}"

    engines = [scripted(f"e{turn}", erring(turn)) for turn in range(4)]
    results = translate(tmp_path, engines, TEXTS)
    assert [result.choice for result in results] == list(combine([result.segment for result in results]))
    assert len({result.choice.engine for result in results}) > 1


def test_an_empty_answer_is_a_failure_and_is_not_cached(tmp_path):
    empty, other = scripted("empty", lambda text: " "), scripted("other")
    for _ in range(2):
        (result,) = translate(tmp_path, [empty, other], ["早上好"], Options(first_only=True), "zh-en")
    assert (result.choice.text, result.segment.failed) == ("早上好 (other)", ("empty",))
    assert (len(empty.calls), len(other.calls)) == (2, 1)


def test_the_cache_knows_settings_and_languages_but_not_prices(tmp_path):
    def calls(pair=PAIR, cache=True, **settings):
        engine = scripted("a", **settings)
        translate(tmp_path, [engine], ["One"], pair=pair, cache=cache)
        return len(engine.calls)

    assert [calls(), calls(), calls(price=3, timeout=9)] == [1, 0, 0]
    assert [calls(version="2"), calls(pair="en-fr"), calls(cache=False)] == [1, 1, 1]


def test_without_the_cache_nothing_is_stored(tmp_path):
    translate(tmp_path, [scripted("a")], ["One"], cache=False)
    assert not list(tmp_path.iterdir())
    engine = scripted("a", cache=False)
    translate(tmp_path, [engine], ["One"])
    assert not any(b"One" in path.read_bytes() for path in (tmp_path / "data").iterdir())


def test_engines_run_side_by_side_each_within_its_concurrency(tmp_path):
    running, peaks = [], []

    class Counted(Scripted):
        async def translate(self, texts, job):
            running.append(self.label)
            peaks.append((len(running), running.count(self.label)))
            reply = await super().translate(texts, job)
            running.remove(self.label)
            return reply

    engines = [scripted(name, delay=0.01, kind=Counted, concurrency=3, batch=20) for name in "ab"]
    translate(tmp_path, engines, TEXTS * 2)
    assert max(peaks) == (6, 3)
    assert [len(engine.calls) for engine in engines] == [50, 50]


@pytest.mark.parametrize(
    "fault",
    [
        {"delay": 60, "timeout": 0.05},
        {"answer": raising(ZeroDivisionError("Text 0001"))},
        {"answer": raising(EngineError("down", Recovery.RETRY)), "retries": 0},
    ],
)
def test_a_broken_engine_costs_only_its_own_candidates_and_few_calls(tmp_path, fault, caplog):
    broken = scripted("broken", batch=10, **fault)
    results = translate(tmp_path, [broken, scripted("good")], TEXTS)
    assert [result.choice.text for result in results] == [f"{text} (good)" for text in TEXTS]
    assert all(result.segment.failed == ("broken",) for result in results)
    assert len(broken.calls) <= 4 * broken.concurrency  # of 100 batches: two outages, a call and a probe for each
    assert caplog.text.count("Engine broken") == 1


def test_what_an_engine_says_about_a_users_text_is_not_logged(tmp_path, caplog):
    engine = scripted("a", lambda text: raising(ValueError(text))(text) if "private" in text else text)
    results = translate(tmp_path, [engine], ["One", "private", "Two"])
    assert [result.translated for result in results] == [True, False, True]
    assert "ValueError" in caplog.text
    assert "private" not in caplog.text


def test_context_formality_and_terms_go_only_where_they_are_taken(tmp_path):
    plain, attentive = scripted("plain"), scripted("attentive", lambda text: "Das Tor", kind=Attentive)
    options = Options(formality="prefer_more", glossary=Glossary([("gate", "Tor"), ("dog", "Hund")], PAIR))
    results = translate(
        tmp_path,
        [plain, attentive],
        [Segment("The gate", context=Context("farm")), Segment("The gate", context=Context("town"))],
        options,
    )
    assert [(texts, job[3:6]) for texts, job in plain.calls] == [(["The gate"], ("default", "", ()))]
    assert [job[3:6] for _, job in attentive.calls] == [
        ("prefer_more", context, (("gate", "Tor"),)) for context in ("farm", "town")
    ]
    assert results[0].choice.text == "Das Tor"
    with pytest.raises(InputError, match="no formality setting"):
        translate(tmp_path, [plain], ["One"], Options(formality="more"))


def test_an_answer_that_comes_while_the_choice_is_made_is_still_reported_as_late(tmp_path):
    slow_guard = (lambda source, text: time.sleep(0.4),)
    engines = [scripted("quick"), scripted("late", delay=0.2)]
    (result,) = translate(tmp_path, engines, ["long " * 1000], Options(deadline=0.05, guards=slow_guard))
    assert (result.segment.engines, result.errors) == (("quick",), {"late": "no answer by the deadline"})


def test_a_budget_bounds_the_calls(tmp_path):
    engines = [scripted(name) for name in "abcd"]
    results = translate(tmp_path, engines, TEXTS[:200], Options(budget=2))
    assert all(result.translated for result in results)
    assert 200 <= sum(len(engine.asked()) for engine in engines) <= 400


def test_the_estimate_makes_no_call_and_comes_true(tmp_path):
    engine = scripted("a", price=1000, batch=30)
    with Translator(config_of(tmp_path, engine)) as translator:
        translator.translate(TEXTS[:10], PAIR)
        assert translator.estimate(TEXTS[:110] * 2, PAIR) == [CostEstimate("a", 100, 10, 4, 900, pytest.approx(0.9))]
        assert len(engine.calls) == 1
        assert sum(result.cost for result in translator.translate(TEXTS[:110] * 2, PAIR)) == pytest.approx(0.9)
        assert (translator.calls, translator.spending.spent) == ({"a": 5}, pytest.approx(0.99))


def test_the_cap_is_never_passed_and_a_rerun_pays_only_for_the_rest(tmp_path):
    paid = scripted("paid", price=1000, delay=0.001)
    with Translator(config_of(tmp_path, paid, scripted("free")), max_cost=1) as translator:
        assert all(result.translated for result in translator.translate(TEXTS, PAIR))
        assert translator.spending.reached
        assert translator.calls["paid"] == len(paid.calls)
        assert translator.spending.spent == pytest.approx(0.009 * len(paid.asked())) == pytest.approx(0.999)
    translate(tmp_path, [paid], TEXTS)
    assert sorted(paid.asked()) == TEXTS


def test_a_large_bill_needs_consent(tmp_path, capsys):
    with Translator(config_of(tmp_path, scripted("paid", price=1000))) as translator:
        with pytest.raises(SystemExit, match="0"):
            Calls(dry_run=True).approve(translator, TEXTS, PAIR, Options())
        assert capsys.readouterr().out.splitlines()[1].split() == ["paid", "1000", "0", "20", "9000", "9.00"]
        with pytest.raises(InputError, match=r"9\.00, give --max-cost"):
            Calls().approve(translator, TEXTS, PAIR, Options())
        Calls(max_cost=10).approve(translator, TEXTS, PAIR, Options())
        Calls().approve(translator, TEXTS[:10], PAIR, Options())
        assert not translator.calls


@pytest.mark.parametrize(
    ("max_cost", "spent", "texts", "cap"), [(None, 0, 10, 1), (None, 3, 100, 3 + 2 * 0.9), (0, 0, 10, 0), (7, 0, 10, 7)]
)
def test_a_run_without_a_cap_gets_twice_its_estimate_and_at_least_one(tmp_path, max_cost, spent, texts, cap):
    calls = Calls(max_cost=max_cost)
    with calls.translator(config_of(tmp_path, scripted("paid", price=1000))) as translator:
        translator.spending.add(spent)
        calls.approve(translator, TEXTS[:texts], PAIR, Options())
        assert translator.spending.cap == pytest.approx(cap)


def test_at_a_terminal_the_answer_decides_on_a_large_bill(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal("n\ny\n"))
    with Translator(config_of(tmp_path, scripted("paid", price=1000))) as translator:
        with pytest.raises(InputError, match="Nothing was sent"):
            Calls().approve(translator, TEXTS, PAIR, Options())
        Calls().approve(translator, TEXTS, PAIR, Options())
        assert translator.spending.cap == pytest.approx(18)


def test_a_dry_run_ends_after_the_estimate_even_with_free_engines(tmp_path):
    with Translator(config_of(tmp_path, scripted("free"))) as translator, pytest.raises(SystemExit, match="0"):
        Calls(dry_run=True).approve(translator, TEXTS, PAIR, Options())


def test_the_plain_methods_work_inside_an_event_loop(tmp_path):
    async def notebook():
        return translate(tmp_path, [scripted("a")], ["One"])

    assert asyncio.run(notebook())[0].choice.text == "One (a)"
    with pytest.raises(InputError):
        translate(tmp_path, [scripted("a")], "One")


def test_engines_can_be_checked_inside_an_event_loop(tmp_path):
    async def notebook():
        return check_engines(config_of(tmp_path, scripted("a")))

    assert [finding.works for finding in asyncio.run(notebook())] == [True]


def test_an_interrupt_inside_an_event_loop_stops_the_calls(tmp_path):
    def delay(texts):
        if len(engine.calls) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return 0.05

    async def notebook():
        with pytest.raises(KeyboardInterrupt):
            translate(tmp_path, [engine], TEXTS)

    engine = scripted("a", delay=delay, batch=10, concurrency=1)
    with closing(asyncio.new_event_loop()) as loop:  # unlike `asyncio.run`, a notebook leaves Ctrl-C as it is
        loop.run_until_complete(notebook())
    assert len(engine.calls) < 50  # of 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.parametrize(
    "use",
    [
        "old.translate(TEXTS, 'en-de')",
        "asyncio.run(old.translate_async(TEXTS, 'en-de'))",
        "old.estimate(TEXTS, 'en-de')",
    ],
)
def test_after_a_fork_the_old_translator_raises_and_a_new_one_works(tmp_path, use):
    script = f"""
import asyncio, os, pathlib, signal, hexapla
from support.engines import config_of, scripted
TEXTS, config = ["long " * 2000], config_of(pathlib.Path({str(tmp_path)!r}), scripted("a"), scripted("b"))
old = hexapla.Translator(config)
old.translate(TEXTS, "en-de")
if not os.fork():
    signal.alarm(120)
    try:
        {use}
    except hexapla.InputError as error:
        print(error, hexapla.Translator(config).translate(TEXTS, "en-de")[0].translated, flush=True)
    os._exit(0)
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.stdout.endswith("make one in each process True\n"), done.stderr


def test_threads_that_share_a_translator_take_turns(tmp_path):
    with Translator(config_of(tmp_path, scripted("a", delay=0.01))) as translator, ThreadPoolExecutor(4) as threads:
        results = threads.map(lambda text: translator.translate([text, "Both"], PAIR)[0].choice.text, TEXTS[:12])
        assert list(results) == [f"{text} (a)" for text in TEXTS[:12]]


def test_a_path_among_a_plug_ins_settings_is_part_of_the_cache_key(tmp_path):
    class WithFile(Scripted, kw_only=True):
        rules: Path

    engines = [scripted("a", kind=WithFile, rules=Path(name)) for name in ("one", "one", "two")]
    for engine in engines:
        translate(tmp_path, [engine], ["One"])
    assert [len(engine.calls) for engine in engines] == [1, 0, 1]


def test_after_a_kill_only_the_calls_in_flight_are_repeated(tmp_path):
    script = "tee -a asked | tr a-z A-Z; while [ -e hold ] && [ $(wc -l < asked) -gt 100 ]; do sleep 0.1; done"
    settings = f"type = 'command'\ncommand = ['sh', '-c', '{script}']\nbatch = 10\nconcurrency = 2"
    (tmp_path / "hexapla.toml").write_text(f"[engines.a]\n{settings}")
    (tmp_path / "in.txt").write_text("".join(f"{text}\n" for text in TEXTS[:200]))
    asked, hold = tmp_path / "asked", tmp_path / "hold"
    asked.touch()
    hold.touch()
    command = [sys.executable, "-m", "hexapla", "translate", "in.txt", "--lang", "en-de", "-o", "out.txt"]
    with subprocess.Popen(command, cwd=tmp_path) as run:
        while run.poll() is None and asked.read_text().count("\n") <= 100:
            time.sleep(0.05)
        run.kill()
    hold.unlink()
    assert not (tmp_path / "out.txt").exists()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "out.txt").read_text() == (tmp_path / "in.txt").read_text().upper()
    assert 200 < asked.read_text().count("\n") <= 200 + 2 * 10


@pytest.mark.parametrize(("how", "asked"), [({"first_only": True}, "b"), ({"budget": 1}, "b"), ({}, "abc")])
def test_the_preferred_engine_is_asked_first_and_wins_a_tie(tmp_path, how, asked):
    engines = [scripted(name, lambda _: "Guten Morgen") for name in "abc"]
    [result] = translate(tmp_path, engines, ["Good morning"], Options(prefer="b", **how))
    assert (result.choice.engine, result.segment.engines) == ("b", tuple(asked))


def test_a_preferred_engine_must_be_configured(tmp_path):
    with pytest.raises(InputError, match="No engine is named z; the configuration has a"):
        translate(tmp_path, [scripted("a")], ["One"], Options(prefer="z"))
