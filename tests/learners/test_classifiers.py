import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hexapla.learners import classifiers as rbf
from hexapla.learners.classifiers import LEARNERS, fit_classifier

UNITS = np.array([1000, 0.001, 1, 0])


def rows(count, seed):
    return np.random.default_rng(seed).normal(size=(count, 4))


@pytest.mark.parametrize("learner", LEARNERS)
class TestEveryLearner:
    def test_learns_a_plane_whatever_the_units(self, learner):
        seen, unseen = rows(1000, 0), rows(500, 1)
        classifier = fit_classifier(learner, seen * UNITS + 5, seen[:, 0] > seen[:, 1])
        assert np.mean((classifier.predict(unseen * UNITS + 5) > 0) == (unseen[:, 0] > unseen[:, 1])) > 0.93

    def test_follows_the_heavier_rows(self, learner):
        x = rows(600, 0)
        classifier = fit_classifier(learner, np.vstack([x, x]), np.r_[x[:, 0] > 0, x[:, 0] < 0], np.repeat([1, 9], 600))
        assert np.mean((classifier.predict(x) > 0) == (x[:, 0] < 0)) > 0.9

    def test_is_repeatable_and_blind_to_the_batch(self, learner):
        x = rows(300, 0)
        first, second = (fit_classifier(learner, x, x[:, 0] > 0) for _ in range(2))
        assert first.predict(x)[:20].tolist() == [second.predict(row[None])[0] for row in x[:20]]
        assert len(first.predict(x[:0])) == 0

    @pytest.mark.parametrize(("labels", "margin"), [([], 0), ([True], 1), ([False, False], -1)])
    def test_one_class_or_none(self, learner, labels, margin):
        assert fit_classifier(learner, rows(len(labels), 0), np.array(labels, bool)).predict(rows(1, 1)) == [margin]


def test_rbf_margins_are_libsvms():
    x, unseen = rows(400, 0), rows(300, 1)
    y = np.hypot(x[:, 0], x[:, 1]) > 1
    oracle = make_pipeline(StandardScaler(), SVC(gamma=0.25 / 4)).fit(x, y)
    assert fit_classifier("rbf", x, y).predict(unseen) == pytest.approx(oracle.decision_function(unseen), abs=0.01)


def test_rbf_trains_on_a_capped_sample_that_keeps_a_rare_class():
    x = rows(50_000, 0)
    assert len(fit_classifier("rbf", x, np.arange(len(x)) % 2 == 0).support) <= rbf.RBF_SAMPLE
    assert fit_classifier("rbf", x, np.arange(len(x)) == 7).weights.max() > 0


@pytest.mark.parametrize("seed", range(12))
def test_logistic_regression_agrees_with_scikit_learn(seed):
    from sklearn.linear_model import LogisticRegression

    chance = np.random.default_rng(seed)
    x = chance.standard_t(2, (int(chance.choice([30, 3000])), 6))
    y = x[:, 0] + chance.normal(size=len(x)) * chance.choice([0, 1]) > np.quantile(x[:, 0], chance.choice([0.5, 0.98]))
    y[np.argmax(x[:, 0])] = True
    weights, scaled = chance.random(len(x)), (x - x.mean(0)) / x.std(0)
    oracle = LogisticRegression(C=0.05, solver="newton-cholesky", tol=1e-10).fit(scaled, y, weights / weights.mean())
    ours = fit_classifier("logistic", x, y, weights, strength=0.2)
    assert ours.predict(x) == pytest.approx(oracle.decision_function(scaled), abs=1e-3)
