"""Errors caught against text reviewed, on cases small enough to work out."""

import math

import pytest

from hexapla.core.segment import Choice, ErrorSpan, Judgment, Segment
from hexapla.evaluation.review import study_review
from hexapla.evaluation.text import table_text

# Characters with the line's end, risk, and MQM score. By risk per character the order is as listed.
UNITS = [(20, 0.9, -5), (10, 0.3, 0), (30, 0.6, -6), (10, 0.1, -1), (30, 0.04, -5)]
SEGMENTS = [Segment("x" * (size - 1), ("other", "ours"), ("a", "b")) for size, _, _ in UNITS]
CHOICES = [Choice("ours", "b", 2, risk=risk) for _, risk, _ in UNITS]
RATED = [
    segment._replace(judgments=(Judgment("a", -25), Judgment("b", score)))
    for segment, (_, _, score) in zip(SEGMENTS, UNITS, strict=True)
]


def left_by(study, limit):
    return next(row for row in study.limits if row.max_risk == limit)


def shown(study):
    return " ".join(" ".join(map(table_text, study.tables_and_plots())).split())


def test_errors_caught():
    study = study_review(RATED, CHOICES)
    assert (study.truth, study.segments, study.errors) == ("raters", 5, 3)
    assert [round(3 * share) for share in study.caught["riskiest first"]] == [0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3]
    assert [round(3 * share) for share in study.caught["shortest first"]] == [0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3]
    assert study.caught["random"] == study.reviewed
    assert "30 33 0 30" in shown(study) and "catches 33%" in shown(study)


def test_what_a_limit_leaves():
    study = study_review(RATED, CHOICES)
    left = left_by(study, 0.1)
    assert (left.segments, left.text, left.expected_rate, left.rated, left.error_rate) == (0.4, 0.4, 0.07, 2, 0.5)
    assert left.interval == pytest.approx((0.0945, 0.9055))  # by Wilson's formula
    assert left_by(study, 1).error_rate == 0.6
    assert "risks are too low" in shown(study)
    assert "risks are too low" not in shown(study_review(RATED[:4], CHOICES[:4]))


def test_a_flag_or_an_unknown_risk_is_always_reviewed():
    choices = [*CHOICES[:3], CHOICES[3]._replace(flags=("numbers",)), CHOICES[4]._replace(risk=None)]
    study = study_review(RATED, choices)
    assert (left_by(study, 0.2).segments, left_by(study, 0.2).interval, left_by(study, 1).segments) == (0, None, 0.6)
    assert study.caught["riskiest first"][3] == pytest.approx(1 / 3, abs=1e-4)
    assert study_review(RATED, [choice._replace(risk=None) for choice in CHOICES]) is None


def test_fused_text_has_no_rating_but_counts_as_text():
    study = study_review(RATED, [*CHOICES[:4], CHOICES[4]._replace(text="ours, other")])
    left = left_by(study, 0.1)
    assert (study.segments, left.segments, left.rated, left.error_rate) == (4, 0.4, 1, 0)


def test_a_judges_spans_stand_in_for_raters():
    def judged(segments):
        scored = [segment._replace(scores={"llm": (0, 0), "qe": (1, 1)}) for segment in segments]
        scored[0] = scored[0]._replace(errors=(ErrorSpan("b", 0, 2, "major", "llm"),))
        scored[1] = scored[1]._replace(
            errors=(ErrorSpan("b", 0, 2, "minor", "llm"), ErrorSpan("a", 0, 2, "major", "llm"))
        )
        scored[2] = scored[2]._replace(scores={"llm": (0, math.nan), "qe": (1, 1)})
        return study_review(scored, CHOICES)

    study = judged(SEGMENTS)
    assert (study.truth, study.segments, study.errors) == ("judge", 4, 1)
    assert "A judge, not a person" in shown(study) and judged(RATED).truth == "raters"


def test_with_no_truth_the_figures_are_called_expected():
    study = study_review(SEGMENTS, CHOICES)
    assert (study.truth, study.errors) == ("expected", 1.94)
    assert study.caught["riskiest first"][3] == pytest.approx(1.2 / 1.94, abs=1e-4)
    assert (left_by(study, 0.1).expected_rate, left_by(study, 0.1).error_rate) == (0.07, None)
    assert "is expected to catch 62%" in shown(study) and "interval" not in shown(study)


def test_with_no_major_error_there_is_no_curve():
    study = study_review([segment._replace(judgments=(Judgment("b", 1, "good"),)) for segment in SEGMENTS], CHOICES)
    assert study.caught == {} and "Raters found a major error in 0 of 5" in shown(study)
    assert left_by(study, 1).interval == pytest.approx((0, 0.4345))  # z² / (5 + z²)
