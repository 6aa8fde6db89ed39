"""Values worked out from the definitions."""

from math import exp, log, log2

import numpy as np
import pytest

from hexapla.core.errors import InputError
from hexapla.metrics.registry import make_metric
from hexapla.metrics.scoring import Scorer, score
from hexapla.metrics.significance import Bootstrap, mean_score


def value(name, outputs, references):
    return score(outputs, references, name)[name].score


def test_short_segments_have_sentence_bleu_but_no_corpus_bleu():
    scorer = Scorer(["Thank you"], "bleu")
    assert next(scorer.segment_scores({"a": ["Thank you"]})) == {"a": {"bleu": 100}}
    found = scorer.score(["Thank you"])["bleu"]
    assert found.score == 0
    assert "no output has 4 tokens" in found.note


def test_a_short_wrong_output_lowers_chrf_recall():
    metric = make_metric("chrf", None, [["warm bread"], ["cold tea"]])
    given, wanted, matches = (
        metric.statistics([["warm bread"], ["zzz"]], [["warm bread"], ["cold tea"]]).sum(0).reshape(6, 3).T
    )
    assert all(matches < wanted)
    assert all(matches[:3] < given[:3])


@pytest.mark.parametrize(
    ("output", "reference", "language", "tokeniser"),
    [
        ("今天下雨了", "今天下雪了", None, "zh"),
        ("今天下雨了", "今天下雪了", "en-zh", "zh"),
        ("今天下雨了", "今天下雪了", "zh-en", "zh"),
        ("雨がふった", "雪がふった", None, "char"),
    ],
)
def test_scripts_without_spaces_go_by_character(output, reference, language, tokeniser):
    found = score([output], [reference], ["bleu", "ter", "per", "nist", "meteor"], language)
    assert found["ter"].score == pytest.approx(20)
    assert all(own.score > 0 and f"tok:{tokeniser}|" in own.signature for own in found.values())


def test_nist_pools_references():
    # Of 6 reference words, big and car occur once and red twice. "big" always leads to red; "red" to car half the time.
    expected = (log2(6) + log2(3) + log2(6)) / 3 + (log2(1) + log2(2)) / 2
    assert value("nist", ["big red car"], [["big red van"], ["old red car"]]) == pytest.approx(expected)


def test_nist_penalty_uses_the_mean_reference_length():
    penalty = exp(-log(2) / log(1.5) ** 2 * log(1 / 3) ** 2)
    assert value("nist", ["yes"], [["Yes sir"], ["oh well all right"]]) == pytest.approx(log2(6) * penalty)
    assert value("nist", ["a b"], ["a x b"]) == pytest.approx(log2(3) / 2)


def test_nist_keeps_mtevals_quirks():
    assert value("nist", ["0 b"], ["0 b"]) == pytest.approx(2)
    assert value("nist", ["1 b"], ["1 b"]) == pytest.approx(1)
    assert value("nist", ["É b"], ["é B"]) == pytest.approx(0.5)


def test_nist_matches_a_bigram_at_a_repeat_of_its_first_word():
    assert value("nist", ["a c x y"], ["a b a c"]) == pytest.approx((1 + 2) / 4 + 1 / 3)


def test_nist_refuses_references_that_it_has_not_counted():
    with pytest.raises(InputError, match="other references"):
        make_metric("nist", None, [["tea"]]).statistics([["milk"]], [["milk"]])


@pytest.mark.parametrize(
    ("outputs", "references", "expected"),
    [
        (["c b a"], ["a b c"], 0),
        (["a a a b x"], ["a a b c"], 100 * (5 - 3) / 4),
        (["a b c", "d"], ["a b", "d e f"], 100 * (5 - 3) / 5),
        (["a b"], [["x y"], ["b a c"]], 100 * (3 - 2) / 3),
    ],
)
def test_per(outputs, references, expected):
    assert value("per", outputs, references) == pytest.approx(expected)


def differences(values):
    rows = np.column_stack([values, np.ones(len(values))])
    return Bootstrap(mean_score, [rows, rows * [0, 1]]).difference(0, 1)


def test_the_paired_test_errs_about_one_time_in_twenty_and_finds_a_real_gain():
    rng = np.random.default_rng(0)
    assert 4 <= sum(differences(rng.normal(size=100)).p < 0.05 for _ in range(200)) <= 18
    gain = differences(rng.normal(0.5, size=100))
    assert gain.p < 0.01
    assert 0 < gain.low < gain.value < gain.high


def test_a_few_segments_prove_nothing():
    assert differences([1.0]).p == 1
    assert differences([1.0, 1.1, 0.9]).p == 0.25
