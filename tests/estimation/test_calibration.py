"""People's ratings and corrections set the level of the risk."""

import random
from statistics import fmean

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.corpora import noisy_corpus

from hexapla import ErrorSpan, Judgment, Segment, check, learn, load_model, save_model, train
from hexapla.core.feedback import Case, Feedback, Review, Verdict
from hexapla.core.languages import LanguagePair
from hexapla.estimation.labels import major_errors, with_corrections_as_marks
from hexapla.learners.logistic import fit_logistic

RATES = dict.fromkeys("abc", 0.1)
NAN = float("nan")


def rated(chances, say):
    """Each engine makes major errors at its own rate, and nothing in the text shows them."""
    draw = random.Random(0)
    return [
        say(segment._replace(references=()), {engine: draw.random() < chance for engine, chance in chances.items()})
        for segment in noisy_corpus(300, RATES)
    ]


def by_mqm(segment, bad):
    return segment._replace(judgments=tuple(Judgment(name, -5 * bad[name]) for name in bad))


def by_marks(segment, bad):
    return segment._replace(judgments=tuple(Judgment(name, 1 - bad[name], "good") for name in bad))


def by_spans(segment, bad):
    errors = tuple(ErrorSpan(name, 0, 2, "major" if bad[name] else "minor") for name in bad)
    return segment._replace(judgments=tuple(Judgment(name, 90 - 30 * bad[name]) for name in bad), errors=errors)


def mean_risk(model, engine):
    return fmean(choice.risk for choice in check(noisy_corpus(100, RATES, seed=1), engine, model))


@pytest.mark.parametrize("say", [by_mqm, by_marks, by_spans])
def test_the_stated_risk_is_each_engines_true_rate_after_saving_and_learning_more(say, tmp_path):
    chances = {"a": 0.3, "b": 0.5, "c": 0.7}
    corpus = rated(chances, say)
    save_model(train(corpus[:290], "en-tlh"), tmp_path / "model")
    model = load_model(tmp_path / "model")
    for own in model, learn(model, corpus[290:]).candidate:
        assert {name: mean_risk(own, name) for name in chances} == pytest.approx(chances, abs=0.08)
    assert mean_risk(None, "c") < 0.2


def one(*judgments, **fields):
    return Segment("s", ("x", "y"), ("a", "b"), judgments=judgments, **fields)


@pytest.mark.parametrize(
    ("segments", "labels"),
    [
        ([one(Judgment("a", 0), Judgment("b", -5)), one(Judgment("a", -4.9))], [0, 1, 0, NAN]),
        ([one(Judgment("a", 90), Judgment("b", 5))], [NAN, NAN]),  # no telling what 5 means
        ([one(Judgment("a", 1, "rank"), Judgment("b", 2, "rank"))], [NAN, NAN]),
        ([one(Judgment("a", 1, "good", "p"), Judgment("a", 0, "good", "q"))], [0.5, NAN]),
        ([one(errors=(ErrorSpan("a", 0, 1, "major"),)), one()], [1, NAN, 0, NAN]),
        ([one(errors=(ErrorSpan("a", 0, 1, "major", "a judge"),))], [NAN, NAN]),
        ([one(errors=(ErrorSpan("a", 0, 1),)), one()], [NAN] * 4),  # no severities were given
    ],
)
def test_what_tells_of_a_major_error(segments, labels):
    assert major_errors(segments) == pytest.approx(labels, nan_ok=True)


def test_a_reviewer_who_corrects_vouches_for_what_they_leave_alone():
    def ranks(rater):
        return Judgment("a", 1, "rank", rater), Judgment("b", 2, "rank", rater)

    segments = [
        one(*ranks("careful"), references=("x, but said in quite another manner",)),
        Segment("s", ("Guardar todo", "Borrar"), ("a", "b"), ("Guardar todo.",)),
        Segment("s", ("Borrar", "Eliminar ya"), ("a", "b"), ("Guardar",)),
        one(*ranks("careful")),
        one(*ranks("hasty")),
    ]
    labels = [1, NAN, 0, NAN, 1, NAN, 0, NAN, NAN, NAN]
    assert major_errors(with_corrections_as_marks(segments)) == pytest.approx(labels, nan_ok=True)


@pytest.mark.parametrize("share", [0.05, 0.6])
def test_corrections_calibrate(share):
    draw, reviews = random.Random(0), {}
    for number, segment in enumerate(noisy_corpus(200, RATES), 1):
        case = Case(LanguagePair("en", "tlh"), segment.source, segment.texts, segment.engines)
        verdicts = tuple(Verdict(text, text == segment.texts[0]) for text in set(segment.texts))
        correction = segment.texts[0] + " and a clause that was left out" if draw.random() < share else None
        reviews[number] = Review(case, "one", verdicts, correction)
    assert mean_risk(learn(None, (), "en-tlh", reviews=Feedback(reviews)).model, "a") == pytest.approx(share, abs=0.1)


def test_the_regression_agrees_with_scikit_learn():
    draw = np.random.default_rng(0)
    x = draw.normal(size=(200, 3))
    y = x @ [1, -2, 0] + draw.logistic(size=200) > 0
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(x, y).coef_[0]
    assert fit_logistic(x, y * 1.0, np.zeros(3), np.full(3, 2.0)) == pytest.approx(theirs, abs=1e-4)
