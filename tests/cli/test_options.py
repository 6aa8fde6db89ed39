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
    for name in ("comet", "other"):
        put(Path(f"{name}.tsv"), "segment\tengine\tscore\n1\ta\t1\n1\tb\t0\n")


@pytest.mark.parametrize(
    "command",
    [
        "train corpus -o model",
        "train corpus -o model --method tournament --features surface",
        "evaluate corpus",
        "combine corpus",
        "learn model corpus --lang en-de",
        "export corpus -o pairs.csv --features surface",
    ],
)
def test_scores_that_nothing_would_use_are_refused(command):
    with pytest.raises(InputError, match="nothing would use the scores 'comet'"):
        run(f"{command} --scores comet.tsv")


def test_a_model_takes_the_scores_that_it_was_trained_with_and_no_others():
    run("train corpus -o model --method tournament --scores comet.tsv")
    assert run("combine corpus --model model --scores comet.tsv").exit_code == 0
    with pytest.raises(InputError, match="nothing would use the scores 'other'"):
        run("combine corpus --model model --scores other.tsv")


def test_a_folders_unused_scores_are_pointed_out(caplog):
    put(Path("corpus/scores/comet.tsv"), Path("comet.tsv").read_text())
    run("train corpus -o model")
    assert "The scores 'comet' are not used" in caplog.text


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
