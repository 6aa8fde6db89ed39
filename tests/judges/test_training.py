"""Training from a file with no translations."""

import json
from pathlib import Path

import pytest
from support.command import run
from support.corpora import noisy_corpus
from support.documents import po, tmx, xliff1, xliff2
from support.files import put
from support.judges import BAD, judge_command

from hexapla import InputError, Translator, fetch_candidates, load_config, load_model, sample_memory

SOURCES = [segment.source for segment in noisy_corpus(60, {})]
ENGINES = f"""
[engines.careless]
type = "command"
command = ["sed", "s/y /e /g; s/ [^ ]*/ {BAD}/"]
[engines.sound]
type = "command"
command = ["sed", "s/y /e /g"]
price = 10
"""
TRAIN = "train in.txt --lang en-de --config hexapla.toml -o model"


def configure(judge=None, **program):
    table = f"[judges.j]\ntype = 'command'\ncommand = {json.dumps(judge_command(Path.cwd(), **program))}\n{judge}"
    return load_config(put(Path("hexapla.toml"), ENGINES + ("" if judge is None else table)))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(Path("in.txt"), "".join(f"{source}\n" for source in SOURCES))


def asked():
    return [json.loads(line)["source"] for line in Path("asked.log").read_text().splitlines()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.xlf",
            xliff1(
                '<trans-unit id="1"><source>Hi</source></trans-unit>'
                '<trans-unit id="2" translate="no"><source>Locked</source></trans-unit>'
            ),
        ),
        ("b.xlf", xliff2('<unit id="1"><segment><source>Hi</source></segment></unit>')),
        ("c.pot", po('msgid "Hi"\nmsgstr ""\n\nmsgid "%s"\nmsgstr ""')),
        ("d.po", po('#, fuzzy\nmsgid "Hi"\nmsgstr "Hola"')),
        ("e.tmx", tmx(("Hi",))),
        ("f.csv", "key,source\nk,Hi\n"),
        ("g.txt", "Hi\n\nHi\n"),
        ("folder/source.txt", "Hi\n"),
    ],
    ids=lambda value: value[:6],
)
def test_any_untranslated_file_is_sampled_given_a_judge(name, content):
    path = put(Path(name), content).parts[0]
    [item] = sample_memory([path], "en-es", config=configure("")).items
    assert (item.source, item.references) == ("Hi", ())


def test_references_come_first_and_other_units_fill_up_the_sample():
    path = put(Path("m.tmx"), tmx(("One",), ("Two", "Dos"), ("Two",), ("Three",), ("Four", "Cuatro")))
    with Translator(config := configure("")) as translator:
        segments = fetch_candidates(sample_memory([path], size=3, config=config), translator)
    assert sorted(segment.references for segment in segments) == [(), ("Cuatro",), ("Dos",)]
    assert all(segment.scores == {"j": (0, 0)} for segment in segments)


def test_a_judge_teaches_which_engine_to_trust_and_a_second_run_is_free():
    configure("price = 10")
    train = TRAIN.replace("en-de", "en-tlh")  # made-up words can look like any language that the guard knows
    assert run(f"{train} --judge-sample 40").exit_code == 0
    assert (len(asked()), len(set(asked()))) == (80, 40)
    assert load_model("model").engines == ("sound", "careless")
    assert run(f"{train} --judge-sample 40 --dry-run").stdout.split()[-6:] == ["total", "0", "200", "0", "0", "0.00"]
    done = run("translate in.txt --model model --no-judges")
    assert (len(done.stdout.splitlines()), BAD in done.stdout, len(asked())) == (60, False, 80)


def test_one_estimate_covers_engines_and_judges_before_any_call():
    configure("price = 1000")
    table = run("train --source in.txt --lang en-de --config hexapla.toml -o model --judge-sample 10 --dry-run").stdout
    assert [row.split()[-5] for row in table.splitlines()[1:]] == ["60", "60", "20", "140"]
    with pytest.raises(InputError, match="Nothing was sent"):
        run(TRAIN)
    assert run(f"{TRAIN} --judge-sample 10 --dry-run").stdout == table
    assert not Path("asked.log").exists()


@pytest.mark.parametrize(
    ("judge", "option", "message"),
    [
        (None, "", "no approved translation.*name a judge"),
        ("pairs = ['en-fr']", "", "name a judge for the pair"),
        ("", "--no-judges", "no approved translation"),
        ("", "--no-judges --judge-sample 5", "not both"),
    ],
)
def test_with_nothing_to_learn_from_no_call_is_made(judge, option, message):
    config = configure(judge)
    with pytest.raises(InputError, match=message):
        run(f"{TRAIN} {option}")
    assert not config.data.exists()


def test_a_judge_that_gives_no_verdict_stops_training_unless_there_are_references(caplog):
    configure("", program="exit(1)")
    with pytest.raises(InputError, match="No judge gave a verdict"):
        run(TRAIN)
    assert run(TRAIN.replace("in.txt", "-s in.txt -r in.txt")).exit_code == 0
    assert "Judge j scored 0 of 120 candidates" in caplog.text


def test_evaluate_reports_the_judge_of_an_untranslated_file():
    configure("")
    done = run("evaluate in.txt --lang en-de --config hexapla.toml --no-routing --judge-sample 50")
    assert (done.exit_code, len(asked())) == (0, 100)
    assert "sound" in done.stdout


@pytest.mark.parametrize("command", ["train -o model", "evaluate --no-routing"])
def test_a_partly_translated_file_gives_both_references_and_verdicts(command):
    configure("")
    put(Path("m.tmx"), tmx(*((one, one.replace("y ", "e ")) for one in SOURCES[:10]), *zip(SOURCES[10:])))
    assert run(f"{command} m.tmx --config hexapla.toml --judge-sample 30").exit_code == 0
    assert len(set(asked())) == 30
