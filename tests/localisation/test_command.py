import json
import sys

import pytest
from support.command import hexapla, run
from support.documents import tmx
from support.files import put

from hexapla.core.errors import InputError

ENGINE = """import sys
lines = sys.stdin.readlines()
open(sys.argv[1] + ".log", "a").writelines(lines)
sys.stdout.writelines("\\n" if "fail" in line else f"{sys.argv[1]} {line.upper()}" for line in lines)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with a free and a paid engine, which log what they are asked. A character costs 0.1."""
    put(tmp_path / "engine.py", ENGINE)
    tables = (
        f'[engines.{name}]\ntype = "command"\nprice = {price}\nbatch = 1\nconcurrency = 1\n'
        f"command = {json.dumps([sys.executable, '-S', 'engine.py', name])}\n"
        for name, price in (("free", 0), ("paid", 100_000))
    )
    put(tmp_path / "hexapla.toml", "".join(tables))
    put(tmp_path / "a.txt", "red door\nblue door\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def asked(folder, engine):
    log = folder / f"{engine}.log"
    return log.read_text().splitlines() if log.exists() else []


@pytest.mark.parametrize("command", ["translate a.txt --lang en-es -o out", "train m.tmx --config hexapla.toml -o out"])
def test_a_dry_run_and_a_large_bill_make_no_call(folder, command):
    put(folder / "m.tmx", tmx(("red door", "puerta roja"), ("blue door", "puerta azul")))
    dry = run(f"{command} --dry-run")
    assert (dry.exit_code, dry.stdout.splitlines()[-1].split()) == (0, ["total", "4", "0", "4", "34", "1.70"])
    with pytest.raises(InputError, match="--max-cost"):
        run(command)
    assert (asked(folder, "free"), asked(folder, "paid"), (folder / "out").exists()) == ([], [], False)


@pytest.mark.parametrize(
    ("command", "mistake"),
    [
        ("train -o out --method turnament", "no method"),
        ("train -o out --learner svm", "add --method tournament"),
        ("train -o out --method tournament --cascade blue", "no step"),
        ("train -o out --method tournament --prefer payed", "no engine payed"),
        ("train -o out --method tournament --features surfase", "no feature or group"),
        ("train -o out --router best", "not a router"),
        ("train -o out --judgments a.txt", "draws a sample"),
        ("evaluate --method turnament", "no method"),
    ],
)
def test_a_mistake_in_the_options_costs_nothing(folder, command, mistake):
    put(folder / "m.tmx", tmx(("red door", "puerta roja")))
    with pytest.raises(InputError, match=mistake):
        run(f"{command} m.tmx --config hexapla.toml --max-cost 9")
    assert asked(folder, "paid") == []


@pytest.mark.parametrize("command", ["train -o out", "evaluate"])
@pytest.mark.parametrize("words", ["m.tmx", "c --dry-run", "c --max-cost 0", "c --sample 5", "c --no-cache"])
def test_what_needs_live_engines_asks_for_the_configuration(folder, command, words):
    with pytest.raises(InputError, match="--config"):
        run(f"{command} {words}")


def test_a_preferred_engine_that_may_not_be_asked_is_refused(folder):
    with pytest.raises(InputError, match="--prefer paid is not among --engines free"):
        run("translate a.txt --lang en-es -o out --prefer paid --engines free")
    assert asked(folder, "free") == []


def test_the_cap_stops_cleanly_and_a_rerun_pays_only_for_the_rest(folder):
    command = "translate a.txt --lang en-es --engines paid -o b.txt --max-cost 1"
    assert run(command).exit_code == 1
    assert (folder / "b.txt").read_text() == "paid RED DOOR\nblue door\n"
    assert run(command).exit_code == 0
    assert (folder / "b.txt").read_text() == "paid RED DOOR\npaid BLUE DOOR\n"
    assert (asked(folder, "paid"), asked(folder, "free")) == (["red door", "blue door"], [])


def test_without_the_cache_nothing_is_stored(folder):
    for _ in range(2):
        assert run("translate a.txt --lang en-es --engines free --no-cache").stdout == "free RED DOOR\nfree BLUE DOOR\n"
    assert (len(asked(folder, "free")), (folder / ".hexapla").exists()) == (4, False)


def test_a_budget_asks_fewer_engines(folder):
    run("translate a.txt --lang en-es --budget 1 --fuse --max-cost 9 --explain why.jsonl")
    reasons = map(json.loads, (folder / "why.jsonl").read_text().splitlines())
    assert [len(reason["consulted"]) for reason in reasons] == [1, 1]
    assert len(asked(folder, "free") + asked(folder, "paid")) == 2


@pytest.mark.parametrize("name", ["free", "paid"])
def test_a_pairs_settings_apply(folder, name):
    put(folder / "terms.csv", f"en,es\ndoor,{name}\n")
    put(folder / "hexapla.toml", (folder / "hexapla.toml").read_text() + '[pairs.en-es]\nglossary = "terms.csv"\n')
    assert run("translate a.txt --lang en-es --max-cost 9").stdout == f"{name} RED DOOR\n{name} BLUE DOOR\n"


@pytest.mark.parametrize("setting", ["spend = 5", 'match = "paid"'])
def test_a_pairs_limit_on_money_is_not_ignored(folder, setting):
    put(folder / "hexapla.toml", (folder / "hexapla.toml").read_text() + f"[pairs.en-es]\n{setting}\n")
    with pytest.raises(InputError, match="needs a model that has learned these engines' prices"):
        run("translate a.txt --lang en-es --max-cost 9")
    assert asked(folder, "paid") == []


@pytest.mark.parametrize("options", ["-o hexapla.toml", "--explain a.txt", "-o b.txt --explain b.txt"])
def test_no_input_is_overwritten(folder, options):
    with pytest.raises(InputError, match="already reads or writes"):
        run(f"translate a.txt --lang en-es --engines free {options}")


def test_one_kind_of_xml_is_not_written_under_the_name_of_another(folder):
    put(folder / "m.tmx", tmx(("red door",)))
    with pytest.raises(InputError, match="cannot be written in that format"):
        run("translate m.tmx --lang en-es -o m.xlf")


def test_an_untranslated_line_is_reported_with_a_failing_status(folder):
    done = hexapla("translate", "-", "--lang", "en-es", "--engines", "free", input="one\nfail\n", status=1)
    assert done.stdout == "free ONE\nfail\n"
    assert "line 2: not translated: no engine translated it" in done.stderr
    assert "1 translated, 1 left untranslated" in done.stderr
