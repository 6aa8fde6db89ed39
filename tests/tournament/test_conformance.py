"""What holds for every vector, learner and scope, and for the human scorer."""

from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace
from support.tournament import ENGINES, errors, no_consensus, noisy_corpus, picked, rated

from hexapla.core.segment import Segment
from hexapla.learners.classifiers import LEARNERS
from hexapla.model.decision import choose
from hexapla.model.file import load_model, save_model
from hexapla.model.untrained import untrained_model
from hexapla.selection.human import fit_human
from hexapla.selection.tournament.classifier import SCOPES, VECTORS, TournamentSettings
from hexapla.selection.tournament.round_robin import rounds
from hexapla.selection.tournament.training import fit_tournament
from hexapla.text.batch import Batch

SEEN, NEW = rated(noisy_corpus(160), lambda _, text: -errors(text)), noisy_corpus(40, seed=1)
CASES = [
    {"vector": vector, "learner": learner, "scope": list(SCOPES)[turn % len(SCOPES)]}
    for turn, (vector, learner) in enumerate(product(VECTORS, LEARNERS))
]


def fit(case, segments):
    if case is None:
        return fit_human(segments, no_consensus(segments), None)[0]
    return fit_tournament(segments, None, no_consensus(segments), None, TournamentSettings(**case))[0]


def scores(reranker, segments):
    return reranker.scores(Batch(segments), no_consensus(segments))


def backwards(segments):
    return [segment._replace(texts=segment.texts[::-1], engines=segment.engines[::-1]) for segment in segments]


@pytest.fixture(scope="module", params=[None, *CASES], ids=lambda case: "-".join(case.values()) if case else "human")
def case(request):
    return request.param


@pytest.fixture(scope="module")
def reranker(case):
    return fit(case, SEEN)


def test_it_picks_well(reranker):
    made, least = sum(map(errors, picked(NEW, scores(reranker, NEW)))), sum(min(map(errors, s.texts)) for s in NEW)
    chance = sum(errors(text) for segment in NEW for text in segment.texts) / len(ENGINES)
    assert made - least < (chance - least) / 4


def test_neither_the_order_of_engines_nor_the_batch_matters(case, reranker):
    usual = scores(reranker, NEW).reshape(len(NEW), -1)
    assert scores(reranker, backwards(NEW)).reshape(usual.shape)[:, ::-1].tolist() == usual.tolist()
    assert scores(reranker, NEW[7:8]).tolist() == usual[7].tolist()
    if not case or case["vector"] == "difference":  # training again is slow, and each learner is met here
        assert scores(fit(case, backwards(SEEN)), NEW) == pytest.approx(usual.ravel(), abs=1e-6)


@pytest.mark.parametrize("case", CASES, indirect=True)
def test_swapping_two_candidates_flips_the_verdict(reranker):
    batch = Batch(NEW)
    comparator, (first, second) = reranker.comparator(batch, no_consensus(NEW)), next(rounds(batch))
    assert comparator(first, second).any() and (comparator(first, second) == -comparator(second, first)).all()


def test_odd_segments_after_saving_and_loading(reranker, tmp_path):
    model = replace(untrained_model(NEW), reranker=reranker)
    save_model(model, tmp_path / "model")
    many = tuple(f"w1 w2 X{number}" for number in range(65))
    odd = [
        Segment("Good evening", ("", "", "Guten Abend"), ENGINES[:3]),
        Segment("Nobody answered"),
        Segment("One", ("Eins",), ("new",)),
        Segment("", ("", ""), ENGINES[:2]),
        Segment("s1 s2", many, (None,) * len(many)),
    ]
    choices = choose([*odd, *NEW], load_model(tmp_path / "model"))
    assert [choice.text for choice in choices[:4]] == ["Guten Abend", "", "Eins", ""]
    assert choices == choose([*odd, *NEW], model)
    assert np.isfinite([score for choice in choices for score in choice.scores]).all()
    assert choose(odd[1:2], model) == choices[1:2]
