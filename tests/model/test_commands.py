import json
import shutil
import subprocess
import sys

import pytest
from support.command import hexapla, run
from support.corpora import EXAMPLE, example
from support.files import put

import hexapla as library
from hexapla.cli.app import COMMANDS


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("commands") / "model"
    done = hexapla("train", EXAMPLE, "--lang", "en-es", "-o", path)
    assert not done.stdout
    assert done.stderr.splitlines()[-1].startswith("Expect +")
    return path


def test_combine_prints_what_the_library_chooses_and_explains_it(model, tmp_path):
    done = hexapla("combine", EXAMPLE, "--model", model, "--fuse", "--explain", tmp_path / "why")
    choices = list(library.combine(example(), library.load_model(model), fuse=True))
    assert done.stdout.splitlines() == [choice.text for choice in choices]
    reasons = [json.loads(line) for line in (tmp_path / "why").read_text().splitlines()]
    assert [(r["segment"], r["engine"], r["flags"]) for r in reasons] == [
        (n, c.engine, list(c.flags)) for n, c in enumerate(choices, 1)
    ]
    flagged = [choice for choice in choices if choice.flags]
    assert f"In {len(flagged)} segments every candidate failed a check" in done.stderr
    assert f"segment {flagged[0].segment} ({flagged[0].flags[0]})" in done.stderr


def test_loose_files_and_narrowing(model):
    files = sorted((EXAMPLE / "engines").iterdir())
    done = hexapla("combine", *files, "--source", EXAMPLE / "source.txt", "--model", model, "--engines", "flan-t5-base")
    assert done.stdout == (EXAMPLE / "engines/flan-t5-base.txt").read_text()
    assert "its best, apertium" in done.stderr


def test_mistakes_get_one_message(model, tmp_path):
    out_of_fold = shutil.copytree(EXAMPLE, tmp_path / "blind", ignore=shutil.ignore_patterns("reference.txt"))
    assert "needs references" in hexapla("train", out_of_fold, "-o", tmp_path / "m", status=2).stderr
    assert "nothing: No such file" in hexapla("combine", out_of_fold, "--model", tmp_path / "nothing", status=2).stderr
    assert "already reads" in hexapla("combine", out_of_fold, "--model", model, "-o", model, status=2).stderr
    assert not (tmp_path / "m").exists()


def test_help_names_every_command_and_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hexapla", "--help"], capture_output=True, text=True
    )
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert "numpy" not in done.stderr


def test_every_public_name_loads():
    assert all(callable(getattr(library, name)) for name in dir(library))


@pytest.mark.parametrize("command", ["combine", "evaluate"])
def test_a_model_of_another_pair_is_refused(model, tmp_path, command):
    texts = '<src lang="de">{0}</src><ref lang="fr">{0}</ref><hyp lang="fr" system="apertium">{0}</hyp>'
    corpus = put(tmp_path / "a.xml", f"""<dataset><doc id="d">{texts.format('<seg id="1">a</seg>')}</doc></dataset>""")
    with pytest.raises(library.InputError, match="trained for en-es, not de-fr"):
        run(f"{command} {corpus} --model {model}")
