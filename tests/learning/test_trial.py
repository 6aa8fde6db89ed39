"""Each way to pass or fail the trial. The new version always takes one engine's text, and the old one another's.

Winning or losing k of n segments by the same amount, with the rest tied, is sqrt(k / (1 - k / n)) standard errors.
"""

from math import sqrt

import numpy as np
import pytest
from msgspec.structs import replace
from support.corpora import noisy_corpus

from hexapla import Segment, train
from hexapla.core.segment import Judgment
from hexapla.model.fitting import FittedReranker, Labels
from hexapla.model.learning.replay import ReplayBuffer
from hexapla.model.learning.trial import trial_of
from hexapla.model.model import BestEngine, fingerprints_of
from hexapla.model.untrained import untrained_model
from hexapla.selection.objective import metric_objective
from hexapla.selection.ranking import best_engine_scores

ENGINES = ("new", "old")
RIGHT, WRONG = "Der kleine Hund läuft heute durch den Park", "Der kleine Hund läuft heute durch den Wald"


def corpus(name, count, lead=0):
    """The new version wins `lead` segments, or loses as many if that is negative."""
    texts = [(RIGHT, WRONG) if lead > 0 else (WRONG, RIGHT)] * abs(lead) + [(RIGHT, RIGHT)] * (count - abs(lead))
    return [
        Segment(f"The {name} little dog runs in the park{'!' * at}", own, ENGINES, (RIGHT,))
        for at, own in enumerate(texts)
    ]


def following(engines, learned=(), ensemble=()):
    marks = fingerprints_of(learned)
    return replace(untrained_model(), engines=engines, reranker=BestEngine(), fingerprints=marks, ensemble=ensemble)


def tried(fresh, older=(), *, new=None, old=None, weights=None, out_of_fold=ENGINES):
    segments, buffer = [*older, *fresh], ReplayBuffer()
    new, old = new or following(ENGINES), old or following(ENGINES[::-1], older)
    objective = metric_objective(segments, None, buffer.settings.metrics, weights)
    fit = FittedReranker(new, objective, None, best_engine_scores(segments, out_of_fold), Labels.of(segments))
    return trial_of(new, fit, old, buffer)


def verdict(trial):
    return trial.passed, trial.segments, "older" if trial.older else "new"


@pytest.mark.parametrize(("lost", "passed"), [(3, True), (4, False)])
def test_a_loss_of_two_standard_errors_on_new_segments_fails(lost, passed):
    trial = tried(corpus("new", 20, -lost), corpus("old", 12, -6 * (not passed)))
    assert verdict(trial) == (passed, 20, "new")
    assert trial.margin == pytest.approx(-sqrt(lost / (1 - lost / 20)), rel=0.02)


@pytest.mark.parametrize(("lost", "expected"), [(6, (True, 10, "new")), (7, (False, 20, "older"))])
def test_a_loss_of_three_standard_errors_on_older_segments_fails(lost, expected):
    assert verdict(tried(corpus("new", 10), corpus("old", 20, -lost))) == expected


@pytest.mark.parametrize(("count", "won", "passed"), [(50, 3, True), (50, 2, False), (49, 20, False)])
def test_only_a_clear_gain_on_fifty_new_segments_outweighs_a_loss_on_older_ones(count, won, passed):
    assert tried(corpus("new", count, won), corpus("old", 20, -10)).passed == passed


def test_nine_new_segments_leave_it_to_the_older_ones_and_with_too_few_of_those_it_passes():
    assert verdict(tried(corpus("new", 9, -8), corpus("old", 10))) == (True, 10, "older")
    untested = tried(corpus("new", 9, -8), corpus("old", 9, -8))
    assert (untested.passed, str(untested)) == (True, "too few segments to test it (9 of 10)")


def test_segments_from_before_an_engine_changed_do_not_count():
    older = corpus("outdated", 20, -10) + corpus("old", 12)
    assert verdict(tried([], older, weights=np.repeat([0.3, 1], [20, 12]))) == (True, 12, "older")


def test_the_new_version_answers_new_segments_out_of_fold():
    assert set(tried(corpus("new", 20, 10), out_of_fold=ENGINES[::-1]).gains.values()) == {0}


def test_a_model_that_is_new_to_the_vote_may_cause_no_loss_at_all():
    older, voters = corpus("old", 20, -1), (following(ENGINES),)
    new, old = following(ENGINES, ensemble=voters), following(ENGINES[::-1], older)
    assert verdict(tried([], older, new=new, old=old)) == (False, 20, "older")
    assert tried([], older, new=new, old=replace(old, ensemble=(following(ENGINES[::-1]),))).passed


def test_a_model_that_is_new_to_the_vote_does_not_pass_untested():
    new = following(ENGINES, ensemble=(following(ENGINES),))
    assert not tried(corpus("new", 9), new=new).passed
    assert tried(corpus("new", 10), new=new).passed


def test_a_model_that_is_new_to_the_vote_is_not_tested_on_what_it_has_learned():
    seen = corpus("seen", 15, 10)
    new = following(ENGINES, ensemble=(following(ENGINES, seen),))
    assert verdict(tried(seen + corpus("new", 20, -4), new=new)) == (False, 20, "new")


def test_ratings_overrule_references_where_the_version_aims_at_them():
    disliked = (Judgment("new", 20), Judgment("old", 80))
    rated = [one._replace(judgments=disliked) for one in corpus("new", 50, 50)]
    trial = tried(rated + corpus("unrated", 5))
    assert (verdict(trial), list(trial.gains)) == ((False, 50, "new"), ["sd of human ratings"])


def test_remembering_the_references_of_older_segments_is_no_advantage():
    older = noisy_corpus(60, {"new": 0.3, "old": 0.3, "third": 0.3})
    old = replace(train(older), reranker=None)
    forgotten = replace(
        old.consensus.datastore, weights=old.consensus.datastore.weights * 0, priors=old.consensus.datastore.priors * 0
    )
    new = replace(old, consensus=replace(old.consensus, datastore=forgotten, language_model=None))
    trial = tried([], older, new=new, old=old)
    assert (verdict(trial), set(trial.gains.values())) == ((True, 60, "older"), {0})
