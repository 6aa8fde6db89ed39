import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from support.corpora import noisy_corpus

from hexapla import InputError, Versions, learn, load_model, save_model, train
from hexapla.cli import app
from hexapla.core.feedback import Case, Review
from hexapla.core.languages import parse_pair
from hexapla.model.learning.learn import Update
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


def test_of_two_updates_at_once_the_second_goes_on_from_the_first(path):
    for seed in (1, 2):
        path.with_name(table(path, noisy_corpus(4, RATES, seed))).rename(f"{seed}.tsv")
    command = [sys.executable, "-m", "hexapla", "learn", path]
    with subprocess.Popen([*command, "1.tsv"]) as first, subprocess.Popen([*command, "2.tsv"]) as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert len(load_model(path).fingerprints) == 12 + 4 + 4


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


def add(path, name, took_over=True):
    """A version that is told from the others by the name of its engine."""
    old = load_model(path)
    new = replace(old, engines=(name,))
    Versions(path).add(Update(new if took_over else old, new, None, 1, ()))


def test_the_model_and_its_history_are_replaced_whole_under_a_reader(path):
    add(path, "second")
    files = path, Versions(path).folder / "history.json"
    before = [file.read_bytes() for file in files]
    with files[0].open("rb") as model, files[1].open("rb") as history:
        add(path, "third")
        assert [model.read(), history.read()] == before
    assert load_model(path).engines == ("third",)


def test_only_the_owner_can_read_the_versions(path):
    add(path, "second")
    assert Versions(path).folder.stat().st_mode & 0o777 == 0o700


def test_a_damaged_version_is_not_put_in_use(path):
    add(path, "second")
    Versions(path).file_of(1).write_bytes(Versions(path).file_of(1).read_bytes()[:-1])
    with pytest.raises(InputError, match="is damaged"):
        Versions(path).roll_back(1)
    assert load_model(path).engines == ("second",)


def test_a_model_trained_afresh_waits_for_no_held_back_version_and_is_kept_on_rolling_back(path):
    add(path, "held", took_over=False)
    save_model(replace(load_model(path), engines=("afresh",)), path)
    assert Versions(path).waiting() is None
    Versions(path).roll_back(1)
    assert load_model(Versions(path).file_of(3)).engines == ("afresh",)


def test_a_version_held_back_meanwhile_is_not_overwritten(path):
    stale = Versions(path)
    add(path, "held", took_over=False)
    with pytest.raises(InputError, match="another command"):
        stale.add(Update(stale.model(), stale.model(), None, 1, ()))


def test_versions_that_lost_their_history_are_not_overwritten(path):
    add(path, "second")
    (Versions(path).folder / "history.json").unlink()
    with pytest.raises(InputError, match="lost its history"):
        add(path, "third")
    assert load_model(Versions(path).file_of(1)).engines == ("a", "b")


def test_held_back_versions_crowd_out_neither_the_one_in_use_nor_the_last_that_took_over(path, monkeypatch):
    add(path, "second")
    add(path, "third")
    Versions(path).roll_back(2)
    monkeypatch.setattr("hexapla.model.learning.versions.KEPT", 1)
    add(path, "fourth", took_over=False)
    add(path, "fifth", took_over=False)
    assert states(path) == ["held back", "deleted", "kept", "in use", "kept"]
    assert Versions(path).file_of(2).exists()
