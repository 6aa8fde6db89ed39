from contextlib import closing

import pytest
from click.testing import CliRunner
from support.corpora import noisy_corpus

from hexapla import InputError, Versions, learn, load_model, save_model, train
from hexapla.cli import app
from hexapla.core.feedback import Case, Review
from hexapla.core.languages import parse_pair
from hexapla.store.reviews import FeedbackStore

RATES = {"a": 0, "b": 0.5}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(train(noisy_corpus(12, RATES), "en-de"), tmp_path / "model")
    return tmp_path / "model"


def run(*arguments):
    return CliRunner().invoke(app.hexapla, ["learn", *map(str, arguments)], catch_exceptions=False).stdout


def table(path, segments):
    rows = [("source", *RATES, "reference"), *((s.source, *s.texts, *s.references) for s in segments)]
    path.with_name("new.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    return "new.tsv"


def states(path):
    return [line.split("\t")[3] for line in run(path, "--list").splitlines()]


def test_versions_are_kept_listed_and_rolled_back(path):
    original = path.read_bytes()
    run(path, table(path, noisy_corpus(4, RATES, seed=1)))
    assert path.read_bytes() != original
    assert states(path) == ["in use", "kept"]
    run(path, "new.tsv")
    run(path, "--roll-back", 1)
    assert path.read_bytes() == original
    assert states(path) == ["kept", "in use"]
    with pytest.raises(InputError, match="no version 3"):
        run(path, "--roll-back", 3)


def test_a_held_back_version_waits_until_it_is_discarded(path):
    original = path.read_bytes()
    run(path, table(path, [s._replace(references=s.texts[1:]) for s in noisy_corpus(30, RATES, seed=2)]))
    assert path.read_bytes() == original
    assert states(path) == ["held back", "in use"]
    assert Versions(path).waiting().engines == ("b", "a")
    run(path, "--roll-back", 1)
    assert Versions(path).waiting() is None


def test_stored_corrections_start_a_model_and_count_once(path):
    new, pair = path.with_name("new"), parse_pair("en-de")
    with pytest.raises(InputError, match="nothing to start one from"):
        run(new, "--lang", pair)
    with closing(FeedbackStore(path.parent / ".hexapla")) as store:
        for s in noisy_corpus(5, RATES):
            store.add(Review(Case(pair, s.source, s.texts, s.engines), "ann", correction=s.texts[1]))
    run(new, "--lang", pair)
    run(new)
    assert load_model(new).engines == ("b", "a")
    assert states(new) == ["in use"]


def test_old_files_go_but_the_first_stays(path, monkeypatch):
    monkeypatch.setattr("hexapla.model.learning.versions.KEPT", 1)
    for seed in (1, 2):
        run(path, table(path, noisy_corpus(2, RATES, seed)))
    assert states(path) == ["in use", "deleted", "kept"]


def test_a_model_replaced_meanwhile_is_not_overwritten(path):
    versions = Versions(path)
    update = learn(versions.model(), noisy_corpus(2, RATES, seed=1))
    save_model(train(noisy_corpus(3, RATES), "en-de"), path)
    with pytest.raises(InputError, match="another command"):
        versions.add(update)


@pytest.mark.parametrize(("content", "message"), [(b"{", "damaged"), (b'{"format": 2, "versions": 0}', "newer")])
def test_a_history_that_cannot_be_read_is_refused(path, content, message):
    path.with_name("model.versions").mkdir()
    (path.with_name("model.versions") / "history.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(path, "--list")
