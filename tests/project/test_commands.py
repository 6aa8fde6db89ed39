import json
import sys
from io import StringIO
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from support.command import run
from support.manual import ROOT
from support.projects import ENGLISH, Repository
from tqdm import tqdm

import hexapla


def engine(name, *command, price=0):
    return f'[engines.{name}]\ntype = "command"\ncommand = {json.dumps(command)}\nprice = {price}\n'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repo = Repository(tmp_path)
    repo["en.json"] = ENGLISH
    return repo


def test_the_check_needs_no_engine_and_writes_nothing(repo):
    repo["de.json"] = repo["pl.json"] = {"open": "Auf", "delete": "Weg"}
    done = run("sync --check")
    assert done.exit_code == 1 and 'de de.json greet: "Hello, {name}"' in done.stdout
    assert sorted(path.name for path in repo.folder.iterdir()) == ["de.json", "en.json", "hexapla.toml", "pl.json"]
    with pytest.raises(hexapla.InputError, match="names no engine"):
        run("sync")
    repo["de.json"] = repo["pl.json"] = {"open": "Auf", "delete": "Weg", "greet": "{name}!"}
    assert [run(command).exit_code for command in ("sync --check", "sync", "sync --check")] == [0, 0, 0]
    repo.edit("de.json", "{name}", "{Name}")
    assert [run(command).exit_code for command in ("sync --check", "sync", "sync --check")] == [1, 0, 1]


def test_all_languages_have_one_estimate_and_one_cap(repo):
    repo["en.json"] = {"a": "x" * 100}
    repo["hexapla.toml"] += engine("a", "tr", "x", "y", price=1000)
    rows = [line.split() for line in run("sync --dry-run").stdout.splitlines()]
    assert rows[1:] == [[name, "2", "0", "2", "200", "0.20"] for name in ("a", "total")]
    assert list(repo.files()) == ["en.json", "hexapla.toml"]
    assert run("sync --max-cost 0.15 --report r.json").exit_code == 1
    assert [(one["translated"], one["missing"]) for one in repo["r.json"]["languages"]] == [(1, 0), (0, 1)]
    assert run("sync --report r.json").exit_code == 0
    assert (repo["r.json"]["cost"], repo["r.json"]["written"]) == (pytest.approx(0.1), ["pl.json"])


def test_the_report_ranks_the_risky_strings_and_shows_users_text_as_text(repo):
    nasty = "See 12 <img src=x> | `a` \\| [b](c) @team\n# and \x1b[31m more `"
    repo["en.json"] = {"calm": "A quiet day", "nasty": nasty}
    repo["hexapla.toml"] += engine("a", "tr", "2u", "3w") + engine("b", "tr", "2u", "4w")
    done = run("sync --report r.md --report r.json")
    assert [note["key"] for note in repo["r.json"]["languages"][0]["riskiest"]] == ["nasty", "calm"]
    assert "Riskiest:" in done.stdout and "\x1b" not in done.stdout
    tokens = MarkdownIt().enable("table").parse(repo["r.md"])
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert not any("@" in child.content for child in inline if child.type == "text")
    with pytest.raises(hexapla.InputError, match="already reads or writes"):
        run("sync --report de.json")


def test_train_and_learn_use_only_peoples_translations(repo, caplog):
    sources = (ROOT / "examples/en-es/source.txt").read_text().splitlines()
    sources = [line for line in sources if line.replace(" ", "").rstrip(".?").isalpha()][:70]
    repo["en.json"] = english = {f"k{at}": text for at, text in enumerate(sources)}
    repo["de.json"] = {key: text.replace("e", "i") for key, text in list(english.items())[:60]}
    repo["hexapla.toml"] += engine("bad", "tr", "a-s", "b-t") + engine("good", "tr", "e", "i")
    repo["hexapla.toml"] = 'prefer = "bad"\n' + repo["hexapla.toml"] + '[pairs.en-pl]\nmodel = "pl.model"\n'
    run("sync")
    assert run("train").exit_code == 0
    path = repo.folder / ".hexapla/models/en-de.model"
    assert (hexapla.load_model(path).engines[0], hexapla.load_model(path).forecast.segments) == ("good", 60)
    assert "en-pl: 0 strings are too few" in caplog.text and "the preferred engine, bad" in caplog.text
    assert not (repo.folder / "pl.model").exists()
    repo["en.json"] = english | {"new": "Here we meet"}
    german, polish = repo.job().workloads(hexapla.load_config())
    assert (german.options.model.engines[0], polish.options.model, polish.options.prefer) == ("good", None, "bad")
    repo["de.json"] |= {"k65": "Von Hand", "k66": "Auch von Hand"}
    assert run("learn").exit_code == 0
    assert "New segments: 2." in hexapla.Versions(path).all[-1].note
    run("learn")
    assert len(hexapla.Versions(path).all) == 2


def test_a_judge_teaches_a_language_that_people_have_not_translated(repo):
    repo["en.json"] = {f"k{at}": f"See the {chr(97 + at % 26) * (2 + at // 26)} here" for at in range(60)}
    repo["judge.py"] = "import sys\nfor line in sys.stdin: print(line.count('thi '))"
    repo["hexapla.toml"] += engine("bad", "tr", "a-s", "b-t") + engine("good", "tr", "e", "i")
    repo["hexapla.toml"] += f'[judges.j]\ntype = "command"\ncommand = {json.dumps([sys.executable, "judge.py"])}\n'
    assert run("train --lang en-pl").exit_code == 0
    assert [path.name for path in repo.folder.glob(".hexapla/models/*")] == ["en-pl.model"]
    assert hexapla.load_model(".hexapla/models/en-pl.model").engines[0] == "good"


def test_all_languages_move_one_progress_bar(tmp_path, monkeypatch):
    bars = []

    def bar(*arguments, **options):
        bars.append(tqdm(*arguments, **options | {"file": StringIO()}))
        return bars[-1]

    monkeypatch.setattr("tqdm.tqdm", bar)
    monkeypatch.setattr("hexapla.core.console.sys", SimpleNamespace(stderr=SimpleNamespace(isatty=lambda: True)))
    repo = Repository(tmp_path)
    repo["en.json"] = {f"k{at}": f"Item {at}" for at in range(401)}
    repo.sync()
    assert [(one.n, one.total) for one in bars] == [(4, 4)]
