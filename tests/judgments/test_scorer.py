import random

import numpy as np
from support.tournament import errors, no_consensus, noisy_corpus, rated

from hexapla.core.sampling import folds_of
from hexapla.core.segment import Judgment
from hexapla.model.decision import choose
from hexapla.model.training import train
from hexapla.selection.human import HumanScorer, fit_human, rating_correlation

SEGMENTS, NEW = noisy_corpus(200), noisy_corpus(50, seed=1)
FOLDS = folds_of([segment.source for segment in SEGMENTS])


def held_out(segments):
    return fit_human(segments, no_consensus(segments), None)[1]


def test_plain_training_follows_people_without_references():
    liked = rated([s._replace(references=()) for s in SEGMENTS], lambda _, text: errors(text))  # the odder the better
    model = train(liked)
    assert isinstance(model.reranker, HumanScorer)
    most = sum(max(map(errors, segment.texts)) for segment in NEW)
    assert sum(errors(choice.text) for choice in choose(NEW, model)) > 0.9 * most


def test_one_mark_a_segment_is_enough_to_find_the_liked_engine():
    chance = random.Random(0)
    marks = [chance.choice(segment.engines) for segment in SEGMENTS]
    segments = [
        s._replace(judgments=(Judgment(e, float(e == "c"), "good"),)) for s, e in zip(SEGMENTS, marks, strict=True)
    ]
    assert (held_out(segments).reshape(-1, 4).argmax(1) == 2).mean() > 0.8


def test_held_out_scores_never_saw_their_own_ratings():
    segments = rated(SEGMENTS, lambda _, text: -errors(text))
    flipped = [
        s._replace(judgments=tuple(j._replace(engine=e) for j, e in zip(s.judgments, "dcba", strict=True)))
        if f == 0
        else s
        for s, f in zip(segments, FOLDS, strict=True)
    ]
    same = np.isclose(held_out(segments), held_out(flipped), atol=1e-6).reshape(-1, 4).all(1)
    assert (same == (FOLDS == 0)).all()


def test_foresight_is_not_fooled_by_a_better_engine():
    chance = random.Random(0)

    def measured(score):
        segments = rated(SEGMENTS, score)
        return rating_correlation(segments, held_out(segments))

    assert measured(lambda _, text: chance.gauss(-errors(text), 5)) > 4
    assert abs(measured(lambda engine, _: chance.gauss(2 * (engine == "b"), 1))) < 2
