"""Models that released versions wrote still open, decide as they did, and can learn more.

Each archive holds models of one format, trained on made-up words, and what that release made of some new segments.
"""

import json
import tarfile
from pathlib import Path

import pytest

from hexapla import Segment, Versions, combine, learn, load_model, route
from hexapla.model.file import FORMAT_VERSION

MODELS = ("priced", "few", "human", "tournament-logistic", "tournament-trees", "tournament-rbf", "grown")


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name(f"models-{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def stored(folder, name):
    expected = json.loads((folder / "expected.json").read_text())
    segments = [Segment(source, *map(tuple, rest)) for source, *rest in expected["segments"]]
    return load_model(folder / f"{name}.model"), segments, expected["models"][name]


@pytest.mark.parametrize("name", MODELS)
def test_it_decides_as_it_did(folder, name):
    model, segments, expected = stored(folder, name)
    scores = [score for choice in combine(segments, model) for score in choice.scores]
    assert scores == pytest.approx(expected["scores"], rel=1e-4, abs=1e-3)
    assert [engine for (engine,) in route([one.source for one in segments], model)] == expected["routes"]
    assert [len(choice.consulted) for choice in combine(segments, model, budget=1.5)] == expected["calls"]


@pytest.mark.parametrize("name", ["priced", "few", "grown"])
def test_it_trains_again_from_what_it_kept(folder, name):
    model = load_model(folder / f"{name}.model")
    update = learn(model, retire=["general"])
    assert set(update.candidate.engines) == {"lawyer", "medic"}
    assert set(model.fingerprints) <= set(update.candidate.fingerprints)  # it also learns what was held out


def test_its_versions_are_listed_and_roll_back(folder):
    versions = Versions(folder / "grown.model")
    assert [version.number for version in versions.all] == [1, 2]
    versions.roll_back(1)
    assert not versions.model().ensemble
    versions.roll_back(2)
    assert versions.model().ensemble
