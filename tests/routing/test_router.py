from functools import cache

import msgspec
import numpy as np
import pytest
from support.routing import ENGINES, SPECIALISTS, domain_of, specialist_corpus

from hexapla.core.errors import InputError
from hexapla.core.sampling import folds_of
from hexapla.routing.advantage import fit_advantage
from hexapla.routing.router import ROUTERS, RouterSettings, by_engine, fit_router
from hexapla.selection.objective import metric_objective

SEGMENTS = specialist_corpus(240)
SOURCES = [segment.source for segment in SEGMENTS]
FOLDS = folds_of(SOURCES)
NEW = [segment.source for segment in specialist_corpus(100, seed=1)]


@cache
def gains():
    return by_engine(SEGMENTS, ENGINES, metric_objective(SEGMENTS, None, ("chrf", "bleu")).gains)


@cache
def router(learner, metric=None):
    return fit_router(SEGMENTS, None, ENGINES, gains(), FOLDS, RouterSettings(learner, metric)).router


def to_specialists(preferences):
    return np.mean([ENGINES[at] in SPECIALISTS[domain_of(s)] for s, at in zip(NEW, preferences.argmax(1), strict=True)])


@pytest.mark.parametrize("learner", ROUTERS)
class TestEveryLearner:
    def test_finds_the_specialists(self, learner):
        assert to_specialists(router(learner).preferences(NEW)) > 0.9

    def test_depends_on_the_source_alone(self, learner):
        alone = np.vstack([router(learner).preferences([source]) for source in NEW[:10]])
        assert np.array_equal(alone, router(learner).preferences(NEW)[:10])

    def test_takes_any_text(self, learner):
        odd = ["", " ", "今天下雨了", "🎉", "word " * 5_000]
        assert np.isfinite(router(learner).expected_gains(odd)).all()

    def test_says_what_it_used(self, learner):
        assert "no parser" in router(learner).summary()


def test_an_error_rate_labels_the_lowest_as_best():
    assert to_specialists(router("maxent", "ter").preferences(NEW)) > 0.9


def test_noise_gives_the_fixed_order():
    noise = np.random.default_rng(0).normal(size=gains().shape) - np.arange(len(ENGINES))
    fixed = fit_router(SEGMENTS, None, ENGINES, noise, FOLDS).router
    assert "fixed order" in fixed.summary()
    assert not fixed.preferences(NEW).argmax(1).any()
    assert not fixed.expected_gains(NEW).argmax(1).any()


@pytest.mark.parametrize("count", [1, 5, 40])
def test_too_few_segments_give_the_fixed_order(count):
    fixed = fit_router(SEGMENTS[:count], None, ENGINES, gains()[:count], folds_of(SOURCES[:count])).router
    assert not fixed.preferences(NEW).argmax(1).any()


def test_held_out_predictions_do_not_see_their_own_fold():
    changed = gains() + 50 * (FOLDS == 0)[:, None] * np.arange(len(ENGINES))
    before, after = (fit_advantage(SOURCES, values, FOLDS)[1] for values in (gains(), changed))
    assert np.array_equal(before[FOLDS == 0], after[FOLDS == 0])
    assert not np.allclose(before[FOLDS == 1], after[FOLDS == 1])


def test_missing_answers_do_not_mislead():
    holed = np.where(np.random.default_rng(0).random(gains().shape) < 0.3, np.nan, gains())
    assert to_specialists(fit_router(SEGMENTS, None, ENGINES, holed, FOLDS).router.preferences(NEW)) > 0.9


def test_routing_goes_on_without_the_parser(caplog):
    trained, replace = router("maxent"), msgspec.structs.replace
    extractor = replace(trained.by_classifiers.extractor, parser="xx_not_installed")
    lacking = replace(trained, by_wording=True, by_classifiers=replace(trained.by_classifiers, extractor=extractor))
    assert to_specialists(lacking.preferences(NEW)) > 0.9
    assert "without the parser" in caplog.text
    assert "n-grams" in lacking.summary()


def test_an_unknown_learner_is_refused():
    with pytest.raises(InputError, match="maxent"):
        router("maxnet")
