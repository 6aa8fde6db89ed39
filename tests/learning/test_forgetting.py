"""Models are private, and `forget` takes reviewed text out of them."""

import zlib
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import run
from support.corpora import noisy_corpus
from support.files import put

from hexapla import Feedback, Versions, forget, learn, load_model, save_model, train
from hexapla.core.feedback import Case, Review
from hexapla.core.languages import parse_pair
from hexapla.model.learning.learn import Update
from hexapla.store.reviews import FeedbackStore

RATES = {"a": 0, "b": 0.5}
REVIEW = Review(
    Case(parse_pair("en-de"), "Secret source", ("Secret a", "Secret b"), ("a", "b")), "ann", (), "Secret fix"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(Path("hexapla.toml"), '[engines.a]\ntype = "command"\ncommand = ["cat"]\n[pairs.en-de]\nmodel = "model"')
    with closing(FeedbackStore(Path(".hexapla"))) as store:
        store.add(REVIEW)


def holding_the_secret():
    def holds(path):
        return b"Secret" in path.read_bytes() + zlib.decompress(load_model(path).replay_buffer)

    return [str(path) for path in sorted(Path().rglob("*model")) if holds(path)]


def test_forget_leaves_a_model_and_its_versions_as_the_corpus_alone_made_them():
    save_model(train(noisy_corpus(60, RATES), "en-de"), "model")
    trained = Path("model").read_bytes()
    run("learn model")
    run("forget --yes --cache")
    assert holding_the_secret() == ["model", "model.versions/2.model"]
    run("forget --yes")
    assert holding_the_secret() == []
    assert Path("model").read_bytes() == Versions("model").file_of(2).read_bytes() == trained
    assert Versions("model").all[-1].id == Versions("model").in_use


def test_a_model_of_reviews_alone_is_left_untrained_and_one_outside_the_configuration_can_be_named():
    run("learn other.model --lang en-de")
    run("forget --yes --model other.model")
    assert (holding_the_secret(), load_model("other.model").engines) == ([], ())
    assert not Path("model").exists()


def test_a_held_back_version_goes_on_waiting_without_the_reviews():
    used = learn(None, noisy_corpus(5, RATES), "en-de", reviews=Feedback({1: REVIEW})).model
    save_model(used, "model")
    Versions("model").add(Update(used, learn(used, noisy_corpus(3, RATES, seed=1)).candidate, None, 3, ()))
    forget(".hexapla", models=["model"])
    assert (holding_the_secret(), len(Versions("model").waiting().fingerprints)) == ([], 8)


def test_of_the_voting_models_only_those_known_to_hold_no_review_stay():
    clean, reviewed = train(noisy_corpus(5, RATES), "en-de"), learn(None, reviews=Feedback({1: REVIEW})).model
    voters = [clean, reviewed, replace(clean, replay_buffer=b"")]
    save_model(learn(clean, vote_with=voters).candidate, "model")
    forget(".hexapla", models=["model"])
    assert [list(one.fingerprints) for one in load_model("model").ensemble] == [list(clean.fingerprints)]


@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o640, 0o640)])
def test_a_model_is_private_unless_it_was_shared_with_a_group(before, after):
    if before:
        put(Path("model"), "old").chmod(before)
    save_model(train(noisy_corpus(5, RATES), "en-de"), "model")
    run("learn model")
    assert [path.stat().st_mode & 0o777 for path in sorted(Path().rglob("*model"))] == [after, 0o600, 0o600]
