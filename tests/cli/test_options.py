"""An option is used or refused, never ignored."""

from pathlib import Path

import pytest
from support.command import run
from support.corpora import noisy_corpus
from support.files import corpus_folder, put

from hexapla import InputError, load_model
from hexapla.model.learning.replay import ReplayBuffer

ENGINE = '[engines.{}]\ntype = "command"\ncommand = ["tr", "a-z", "n-za-m"]\nprice = {}\n'


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    segments = noisy_corpus(12, {"a": 0, "b": 0.5})
    sources, references = [one.source for one in segments], [one.references[0] for one in segments]
    corpus_folder(Path("corpus"), sources, {name: [one.text_of(name) for one in segments] for name in "ab"}, references)


@pytest.mark.parametrize(
    ("configured", "option", "prices"),
    [((20, 0), "", {"a": 20, "b": 0}), ((20, 0), "--price b=3", {"a": 20, "b": 3}), ((0, 0), "", {})],
)
def test_training_on_live_engines_takes_their_prices(configured, option, prices):
    put(Path("hexapla.toml"), "".join(map(ENGINE.format, "ab", configured)) + '[pairs.en-de]\nmodel = "model"')
    run(f"train --config hexapla.toml -s corpus/source.txt -r corpus/reference.txt --lang en-de -o model {option}")
    assert ReplayBuffer.unpacked(load_model("model").replay_buffer).settings.prices == prices


def test_a_formality_that_no_engine_takes_is_refused_unless_only_preferred():
    put(Path("hexapla.toml"), ENGINE.format("a", 0))
    with pytest.raises(InputError, match="no formality setting; prefer_more"):
        run("translate corpus/source.txt --lang en-de --formality more")
    assert run("translate corpus/source.txt --lang en-de --formality prefer_more").stdout


def test_an_engines_text_needs_its_name(tmp_path):
    with pytest.raises(InputError, match="write it as ENGINE=FILE"):
        run(f"train corpus -o {tmp_path}/model --engine-text file.txt")


def test_an_engines_own_script_is_not_overwritten(tmp_path):
    script = put(tmp_path / "e.sh", "#!/bin/sh\ncat\n")
    config = put(tmp_path / "hexapla.toml", '[engines.e]\ntype = "command"\ncommand = ["sh", "e.sh"]')
    with pytest.raises(InputError, match="already reads or writes"):
        run(f"translate {put(tmp_path / 'in.txt', 'One')} --lang en-de --config {config} -o {script}")


def test_combine_takes_the_language_that_the_guards_go_by(tmp_path):
    texts = {"a": "La tienda abre a las nueve.", "b": "La tienda abre a las nueve.", "c": "Der Laden öffnet um neun."}
    corpus = put(
        tmp_path / "in.tsv", "\t".join(["source", *texts]) + "\nThe shop opens at nine.\t" + "\t".join(texts.values())
    )
    assert run(f"combine {corpus} --lang en-de").stdout == f"{texts['c']}\n"
