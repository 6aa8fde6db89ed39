import numpy as np
import pytest

from hexapla.core.segment import Choice, Judgment, Segment
from hexapla.evaluation.evaluate import pairwise_accuracy
from hexapla.selection.ratings import Ratings

NAN = np.nan


def judged(*judgments, texts=("one", "two", "three")):
    return Segment("source", texts, ("a", "b", "c"), judgments=tuple(Judgment(*said) for said in judgments))


def margins(segment):
    """Of a over b, a over c, and b over c."""
    return Ratings([segment]).margins(np.array([0, 0, 1]), np.array([1, 2, 2]))


def test_equal_texts_share_their_ratings_and_the_unrated_have_none():
    ratings = Ratings([judged(("a", 80), ("b", 60), texts=("same", "same ", "other")), judged()])
    assert ratings.points == pytest.approx([70, 70, NAN, NAN, NAN, NAN], nan_ok=True)


def test_a_raters_scale_does_not_matter():
    chance = np.random.default_rng(0)
    truth, raters = chance.normal(size=(200, 3)) + np.array([1, 0, -1]), chance.integers(2, size=(200, 3))

    def standard(levels, spreads):
        scores = np.take(levels, raters) + np.take(spreads, raters) * truth
        rows = zip(scores, raters.astype(str), strict=True)
        return Ratings([judged(*zip("abc", own, ["score"] * 3, who, strict=True)) for own, who in rows]).standard

    assert standard([3, 70], [1, 12]) == pytest.approx(standard([0, 0], [1, 1]))
    assert np.corrcoef(standard([3, 70], [1, 12]), truth.ravel())[0, 1] > 0.99


def test_a_rater_who_saw_only_the_good_engines_is_not_taken_for_lenient():
    noise = np.random.default_rng(0).normal(size=(100, 4))
    said = [
        [("a", 2 + w, "score", "x"), ("b", x, "score", "x"), ("b", y, "score", "y"), ("c", z - 2, "score", "y")]
        for w, x, y, z in noise
    ]
    a, b, c = Ratings([judged(*own) for own in said]).standard.reshape(-1, 3).mean(axis=0)
    assert (a - b, b - c) == pytest.approx((2**0.5, 2**0.5), abs=0.2)  # 2 points in units of sqrt(2), not half of it


def test_ranks_compare_only_within_a_screen():
    screens = judged(
        ("a", 1, "rank", "x", "1"), ("b", 2, "rank", "x", "1"), ("b", 4, "rank", "x", "2"), ("c", 4, "rank", "x", "2")
    )
    assert margins(screens) == pytest.approx([1, NAN, 0], nan_ok=True)


def test_marks_and_a_rater_who_never_varies():
    assert margins(judged(("a", 1, "good"), ("b", 0, "good"))) == pytest.approx([2, NAN, NAN], nan_ok=True)
    assert margins(judged(("a", 0.1), ("b", 0.1), ("c", 0.1))).tolist() == [0, 0, 0]


def test_pairwise_accuracy_leaves_out_the_raters_ties_and_halves_ours():
    segments = [judged(("a", 3), ("b", 1), ("c", 1)), judged(("a", 1), ("b", 2))]
    choices = [Choice("one", "a", 1, ("a", "b", "c"), scores) for scores in [(5, 4, 5), (2, 1, 0)]]
    found = pairwise_accuracy(segments, choices)
    assert (found.accuracy, found.pairs) == ((1 + 0.5 + 0) / 3, 3)
    assert pairwise_accuracy([judged()], choices[:1]) is None
