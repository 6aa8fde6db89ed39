"""No command loses a file. The path options are found by looking through the commands."""

import subprocess
import sys
from itertools import permutations
from pathlib import Path

import click
import pytest
from support.command import hexapla, run
from support.files import corpus_folder, put

from hexapla import InputError, save_model
from hexapla.cli import app
from hexapla.cli.options.paths import CheckedCommand, NamedInput, Output, PathType
from hexapla.model.untrained import untrained_model

COMMANDS = {name: app.hexapla.get_command(None, name) for name in app.COMMANDS}
ENGINE = '[engines.a]\ntype = "command"\ncommand = ["tr", "a-z", "n-za-m"]\n'


def paths_of(command):
    return [option for option in command.params if isinstance(option.type, PathType)]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_path_option_has_a_type_that_the_check_knows(command):
    assert isinstance(command, CheckedCommand)
    for option in set(command.params) - set(paths_of(command)):
        shown = option.metavar or option.name.upper()
        assert not any(word in shown for word in ("FILE", "MODEL", "CORPUS", "SOURCE", "PATH", "FOLDER")), option.name
        assert not isinstance(option.type, click.Path | click.File) and getattr(option.type, "func", None) is not Path


def given(option, path):
    value = f"a={path}" if isinstance(option.type, NamedInput) else path
    values = " ".join([value] * max(option.nargs, 1))
    return values if isinstance(option, click.Argument) else f"{option.opts[0]} {values}"


@pytest.mark.parametrize(
    ("name", "output", "other"),
    [
        pytest.param(name, output, other, id=f"{name}-{output.name}-{other.name}")
        for name, command in COMMANDS.items()
        for output, other in permutations(paths_of(command), 2)
        if isinstance(output.type, Output) and other.name not in output.type.may_replace
    ],
)
def test_no_output_replaces_the_file_of_another_option(name, output, other):
    put(Path("mine.csv"), "kept")
    paths = {one: f"{one.name}.csv" for one in paths_of(COMMANDS[name]) if one.required}
    paths |= {output: "mine.csv", other: "./mine.csv"}
    with pytest.raises(InputError, match="already reads or writes"):
        run(" ".join([name, *(given(*both) for both in paths.items())]))
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"mine.csv": "kept"}


@pytest.mark.parametrize(
    "command",
    [
        "train corpus -o corpus/engines/a.txt",
        "evaluate corpus --html corpus/reference.txt",
        "export corpus -o pairs.svm --test pairs.test.svm",
        "translate in.txt --lang en-de -o in.txt",
        "translate in.txt --lang en-de -o hexapla.toml",
        "translate in.txt --lang en-de -o en-fr.model",
        "translate in.txt --lang en-de -o terms.csv",
        "train memory.tmx --config hexapla.toml -o .hexapla/cache.sqlite",
        "feedback -o hexapla.toml",
    ],
)
def test_no_output_replaces_a_file_that_is_only_implied(command):
    corpus_folder(Path("corpus"), ["One"], {"a": ["Eins"]}, ["Eins"])
    put(Path("hexapla.toml"), f'{ENGINE}[pairs.en-fr]\nmodel = "en-fr.model"\nglossary = "terms.csv"')
    for name in ("in.txt", "en-fr.model", "terms.csv", ".hexapla/cache.sqlite"):
        put(Path(name), "kept")
    with pytest.raises(InputError, match="already reads or writes"):
        run(command)


@pytest.mark.parametrize(
    ("stream", "mode", "command"),
    [
        ("stdin", "rb", "translate - --lang en-de -o mine.txt"),
        ("stdout", "ab", "translate hexapla.toml --lang en-de --explain mine.txt"),
    ],
)
def test_no_output_replaces_a_file_that_the_shell_opened(stream, mode, command):
    put(Path("hexapla.toml"), ENGINE)
    with put(Path("mine.txt"), "Kept\n").open(mode) as file:
        done = subprocess.run([sys.executable, "-m", "hexapla", *command.split()], stderr=-1, **{stream: file})
    assert (b"already reads or writes" in done.stderr, Path("mine.txt").read_text()) == (True, "Kept\n")


@pytest.mark.parametrize(
    "command",
    [
        *(f"combine corpus -o out.{suffix}" for suffix in ("parquet", "json", "tmx", "xlf.gz", "docx", "zst")),
        "combine corpus --explain why.xlsx",
        "route in.txt --model model -o out.xlsx",
        "evaluate corpus --html report.pdf",
        "translate in.txt -o out.parquet",
        "feedback -o out.json",
    ],
)
def test_a_name_that_promises_another_format_is_refused_before_any_work(command):
    with pytest.raises(InputError, match="cannot be written as"):
        run(command)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "score table.jsonl -r table.jsonl",
        "score in.txt -r table.json",
        "route table.jsonl --model model",
        "combine in.txt --source table.jsonl",
        "evaluate corpus --compare table.jsonl",
        "evaluate corpus -r table.jsonl",
        "train corpus -o new --parallel in.txt table.jsonl",
        "train corpus -o new --engine-text a=table.jsonl",
        "train corpus -o new --method tournament --language-model table.jsonl",
    ],
)
def test_a_table_is_never_read_as_lines(command):
    corpus_folder(Path("corpus"), ["One"], {"a": ["Eins"]}, ["Eins"])
    save_model(untrained_model(), "model")
    for name in ("in.txt", "table.json", "table.jsonl"):
        put(Path(name), '{"source": "One"}\n')
    with pytest.raises(InputError, match=r"table\.jsonl?: this is .* where plain text"):
        run(command)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "-"])
def test_standard_output_by_name_is_appended_to(name):
    corpus_folder(Path("corpus"), ["One"], {"a": ["Eins"]})
    with put(Path("all.txt"), "Null\n").open("ab") as file:
        subprocess.run([sys.executable, "-m", "hexapla", "combine", "corpus", "-o", name], stdout=file, check=True)
    assert Path("all.txt").read_text() == "Null\nEins\n"


@pytest.mark.parametrize("command", ["combine corpus -o locked", "train corpus -o locked", "learn locked corpus"])
def test_a_read_only_file_is_refused_before_any_work(command):
    put(Path("locked"), "kept").chmod(0o444)
    with pytest.raises(InputError, match="is read-only"):
        run(command)


def test_two_runs_on_one_file_take_turns_and_both_changes_stay():
    unit = '<tu><tuv xml:lang="en"><seg>The house is red</seg></tuv></tu>'
    put(Path("m.tmx"), f'<tmx version="1.4"><header srclang="en"/><body>{unit}</body></tmx>')
    put(Path("hexapla.toml"), ENGINE.replace('"tr", "a-z", "n-za-m"', '"sh", "-c", "sleep 1; tr a-z n-za-m"'))
    command = [sys.executable, "-m", "hexapla", "translate", "m.tmx", "-o", "m.tmx", "--lang"]
    with subprocess.Popen([*command, "en-de"]) as first, subprocess.Popen([*command, "en-fr"]) as second:
        assert (first.wait(60), second.wait(60)) == (0, 0)
    assert 'lang="de"' in Path("m.tmx").read_text() and 'lang="fr"' in Path("m.tmx").read_text()
    assert not list(Path().glob(".hexapla-*"))


def test_a_file_saved_during_a_run_stays_as_it_was_saved():
    put(Path("hexapla.toml"), ENGINE.replace('"tr", "a-z", "n-za-m"', '"sh", "-c", "echo \\\\# saved >> a.po; rev"'))
    before = put(Path("a.po"), 'msgid "The house"\nmsgstr ""\n').read_text()
    assert "was changed by" in hexapla("translate", "a.po", "-o", "a.po", "--lang", "en-de", status=2).stderr
    assert Path("a.po").read_text() == before + "# saved\n"
