"""Stored scores of a judge, in training, in the choice and in the risk; and keeping to a preferred engine."""

import logging
import random
from functools import cache
from math import nan
from statistics import fmean

import numpy as np
import pytest
from support.command import run
from support.corpora import EXAMPLE, example, example_model, noisy_corpus

from hexapla import InputError, Judgment, Segment, check, combine, learn, load_model, save_model, train
from hexapla.model.decision import worth_judging
from hexapla.model.untrained import untrained_model

RATES = {"a": 0.2, "b": 0.2, "good": 0.16, "c": 0.25}


def wrong_words(segment, text):
    return sum(a != b for a, b in zip(text.split(), segment.references[0].split(), strict=True))


def judged(segments, score=lambda wrong: -wrong, noise=0.3):
    draw = random.Random(0)
    rows = [tuple(score(wrong_words(one, text) + draw.gauss(0, noise)) for text in one.texts) for one in segments]
    return [one._replace(scores={"j": row}) for one, row in zip(segments, rows, strict=True)]


def bare(segments):
    return [one._replace(references=()) for one in segments]


def errors(segments, model=None, **options):
    choices = combine(bare(segments), model, **options)
    return sum(wrong_words(one, choice.text) for one, choice in zip(segments, choices, strict=True))


@cache
def taught():
    return train(bare(judged(noisy_corpus(200, RATES))), "en-tlh")


def new(rates=RATES):
    return noisy_corpus(200, rates, seed=1)


def test_a_judge_alone_teaches_a_model_that_works_without_it(tmp_path):
    save_model(taught(), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert (model.engines[0], model.forecast.gains[0].label) == ("good", "sd of j scores")
    assert errors(new(), model) < 0.85 * errors([one.only(["good"]) for one in new()], model)
    assert {choice.consulted for choice in combine(new(), model, budget=1)} == {("good",)}


@pytest.mark.parametrize("kind", ["judge", "references", "none"])
def test_a_judge_at_run_time_settles_what_agreement_cannot(kind):
    rates = {"a": 0.2, "b": 0.2}
    known = noisy_corpus(100, rates)
    model = None if kind == "none" else train(known if kind == "references" else bare(judged(known)), "en-tlh")
    assert errors(judged(new(rates)), model) < 0.96 * errors(new(rates), model)


def test_a_judges_units_do_not_matter():
    picks = ([c.text for c in combine(judged(new(), score))] for score in (lambda x: -x, lambda x: 100 - np.exp(x)))
    assert fmean(a == b for a, b in zip(*picks, strict=True)) > 0.99


def test_a_segment_without_scores_is_decided_as_if_there_were_no_judge():
    mixed = [one if at % 2 else one._replace(scores={"j": (nan,) * 4}) for at, one in enumerate(judged(new()))]
    assert list(combine(mixed, taught()))[::2] == list(combine(new(), taught()))[::2]
    assert list(combine(mixed, taught()))[7] == next(combine(mixed[7:8], taught()))._replace(segment=8)


def test_judging_the_few_contenders_is_as_good_as_judging_all():
    segments, places = judged(new()), worth_judging(bare(new()), taught())
    few = [
        one._replace(scores={"j": tuple(x if at in own else nan for at, x in enumerate(one.scores["j"]))})
        for one, own in zip(segments, places, strict=True)
    ]
    assert (0 < fmean(map(len, places)) < 2, 1 in set(map(len, places))) == (True, False)
    assert errors(few, taught()) <= min(1.15 * errors(segments, taught()), errors(new(), taught()))
    assert all(worth_judging(bare(new()), taught(), chosen=True))


def test_a_flagged_candidate_or_a_twin_is_not_worth_a_verdict():
    segment = Segment("Hello {name}", ("Hallo {name}", "Hallo {name}", "Hallo Name"), tuple("abc"))
    assert worth_judging([segment], untrained_model()) == [[]]


def test_scores_that_run_backwards_are_not_followed(caplog):
    backwards = judged(new(), lambda wrong: wrong)
    assert errors(backwards) == pytest.approx(errors(new()), rel=0.1)
    assert "The scores 'j' are lower for the better candidates" in caplog.text
    with pytest.raises(InputError, match="higher being better"):
        train(bare(backwards), "en-tlh")


def rated(segments):
    def ratings(one):
        return tuple(Judgment(name, -wrong_words(one, one.text_of(name))) for name in one.engines)

    return [one._replace(judgments=ratings(one)) for one in segments]


def test_ratings_say_how_far_to_trust_a_judge():
    corpus = noisy_corpus(300, {"a": 0.2, "b": 0.2})
    sharp, deaf, backwards = (
        train(bare(rated(own)), "en-tlh").judges["j"].weight
        for own in (judged(corpus), judged(corpus, noise=100), judged(corpus, lambda wrong: wrong))
    )
    assert backwards < -0.2 < deaf < 0.25 < 0.5 < sharp


def test_people_outrank_a_judge_and_a_judge_outranks_references(caplog):
    caplog.set_level(logging.INFO, "hexapla")
    corpus = [one._replace(scores={"j": (0, 0, 0, 1)}) for one in noisy_corpus(100, RATES)]
    assert (train(corpus, "en-tlh").engines[0], "aims at the scores of j" in caplog.text) == ("c", True)
    assert train(rated(corpus), "en-tlh").engines[0] == "good"


def test_learning_goes_on_from_a_judges_scores():
    update = learn(taught(), bare(judged(noisy_corpus(60, RATES, seed=2))))
    assert (update.candidate.forecast.segments, list(update.trial.gains)) == (260, ["sd of j scores"])


def test_a_judge_tells_the_risk_of_a_lone_candidate():
    segments = judged([one.only(["a"]) for one in new()])
    choices, wrong = list(check(bare(segments), "a")), [wrong_words(one, one.texts[0]) for one in segments]
    assert np.corrcoef([one.risk for one in choices], wrong)[0, 1] > 0.8
    assert np.corrcoef([one.quality for one in choices], wrong)[0, 1] < -0.8
    assert next(check(bare(segments[:3]), "a")).risk is None  # three scores do not show the judge's scale


@pytest.mark.parametrize("model", [None, "trained"])
def test_a_preferred_engine_is_kept_unless_it_fails_a_guard(model):
    choices = list(combine(example(), model and example_model(), prefer="flan-t5-base", language="en-es"))
    flags = [one.flags for one in check(example(), "flan-t5-base", model and example_model(), language="en-es")]
    kept = [choice.text == one.text_of("flan-t5-base") for choice, one in zip(choices, example(), strict=True)]
    assert fmean(own for own, flagged in zip(kept, flags, strict=True) if not flagged) > 0.97
    assert [one.flags for one in choices].count(()) > flags.count(())


def test_only_a_clear_verdict_overcomes_a_preference():
    rates = {"a": 0.2, "b": 0.2}
    segments = judged(new(rates))
    left = [one for one, choice in zip(segments, combine(segments, prefer="a"), strict=True) if choice.engine != "a"]
    assert len(left) > 20
    assert fmean(wrong_words(one, one.texts[0]) > wrong_words(one, one.texts[1]) for one in left) > 0.9


def test_a_budget_asks_the_preferred_engine_first():
    assert {choice.consulted for choice in combine(new(), prefer="c", budget=1)} == {("c",)}


def test_the_command_takes_a_preference_and_refuses_an_unknown_one():
    assert run(f"combine {EXAMPLE} --prefer apertium").stdout.splitlines()[0] == example()[0].text_of("apertium")
    with pytest.raises(InputError, match="no engine 'deepl'; choose from apertium"):
        combine(example(), prefer="deepl")


@pytest.mark.parametrize("row", [lambda at: (at, nan, nan, nan), lambda at: (at,) * 4])
def test_scores_that_compare_nothing_do_not_displace_the_references(row):
    corpus = [one._replace(scores={"j": row(at)}) for at, one in enumerate(noisy_corpus(60, RATES))]
    assert [gain.label for gain in train(corpus, "en-tlh").forecast.gains] == ["chrF", "BLEU"]


def test_a_judge_that_ratings_show_to_be_deaf_leaves_the_risk_alone():
    model = train(bare(rated(judged(noisy_corpus(300, {"a": 0.2, "b": 0.2}), noise=100))), "en-tlh")
    low, high = (
        next(check([new()[0].only("ab")._replace(scores={"j": (x, x)})], "a", model)).risk for x in (-200, 200)
    )
    assert low == pytest.approx(high, rel=0.5)


def test_penalties_tell_how_bad_a_text_is_even_if_all_are_bad():
    def risks(score):
        return [one.risk for one in check([s.only("a")._replace(scores={"j": (score,)}) for s in new()[:3]], "a")]

    assert min(risks(-25)) > 5 * max(risks(0))


def test_a_budget_uses_the_scores_of_what_it_asks_for():
    rates = {"a": 0.2, "b": 0.2}
    assert errors(judged(new(rates)), budget=2) < 0.9 * errors(new(rates), budget=2)
