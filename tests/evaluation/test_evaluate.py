"""Scores are checked against sacreBLEU, and the rest against cases small enough to work out."""

import json

import pytest
import sacrebleu
from support.command import hexapla
from support.corpora import EXAMPLE
from support.files import corpus_folder, put

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, parse_pair
from hexapla.core.segment import Judgment, Segment, make_corpus
from hexapla.evaluation import verdict
from hexapla.evaluation.evaluate import evaluate
from hexapla.evaluation.report import as_html
from hexapla.evaluation.results import Gain, Measure
from hexapla.evaluation.text import as_text
from hexapla.formats.opening import read_corpus
from hexapla.model.fitting import fit_reranker
from hexapla.model.training import train
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.combining import combine

PAIR = LanguagePair("en", "es")
SCORERS = {"chrf": sacrebleu.CHRF(), "bleu": sacrebleu.BLEU(), "ter": sacrebleu.TER()}


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(EXAMPLE)


@pytest.fixture(scope="module")
def model(corpus):
    return train(corpus[:200], PAIR)


@pytest.fixture(scope="module")
def unseen(corpus):
    return corpus[200:]


@pytest.fixture(scope="module")
def found(unseen, model):
    compared = {"perfect": [segment.references[0] for segment in unseen]}
    return evaluate(unseen, model, metrics=list(SCORERS), compare=compared, routing=False)


def outside(name, texts, segments):
    return SCORERS[name].corpus_score(texts, [[segment.references[0] for segment in segments]]).score


def test_scores_equal_sacrebleus(found, unseen, model):
    outputs = {engine: [segment.text_of(engine) for segment in unseen] for engine in unseen[0].engines}
    outputs["combination"] = [choice.text for choice in combine(unseen, model)]
    outputs["perfect"] = [segment.references[0] for segment in unseen]
    for measure in found.summary.measures:
        best = outside(measure.name, outputs[measure.best_engine], unseen)
        for name, texts in outputs.items():
            score = measure.score_of(name)
            assert score.score == pytest.approx(outside(measure.name, texts, unseen), abs=1e-4)
            assert score.low <= score.score <= score.high
            assert (score.gain.value if score.gain else 0) == pytest.approx(score.score - best, abs=2e-4)
        assert measure.score_of("perfect").gain.outcome == "better"


@pytest.mark.parametrize(("at", "name", "pick"), [(0, "chrf", max), (2, "ter", min)])
def test_the_oracle_picks_among_engines_alone(found, unseen, at, name, pick):
    def best(segment):
        return pick(segment.texts, key=lambda text: SCORERS[name].sentence_score(text, segment.references).score)

    measure = found.summary.measures[at]
    oracle = measure.score_of("oracle")
    assert oracle.score == pytest.approx(outside(name, list(map(best, unseen)), unseen), abs=1e-4)
    assert measure.oracle_share == pytest.approx(measure.gain.value / oracle.gain.value, abs=1e-3)


def test_the_random_choice_is_every_candidate_at_once(found, unseen):
    texts = [text for segment in unseen for text in segment.texts]
    repeated = [segment for segment in unseen for _ in segment.texts]
    score = found.summary.measures[0].score_of("random choice").score
    assert score == pytest.approx(outside("chrf", texts, repeated), abs=1e-4)


def test_breakdowns_add_up(found, unseen):
    chrf = found.summary.measures[0]
    assert sum(found.summary.picked.values()) == pytest.approx(1, abs=1e-3)
    assert sum(band.segments for band in chrf.by_length) == len(unseen)
    assert chrf.head_to_head["combination"][chrf.best_engine] == chrf.gain
    assert (
        chrf.head_to_head["perfect"]["combination"].outcome,
        chrf.head_to_head["combination"]["perfect"].outcome,
    ) == (
        "better",
        "worse",
    )
    band = chrf.by_length[0]
    inside = [(s, c.text) for s, c in zip(unseen, found.choices, strict=True) if len(s.source) <= band.longest]
    segments, texts = zip(*inside, strict=True)
    baseline = outside("chrf", [segment.text_of(chrf.best_engine) for segment in segments], segments)
    assert band.gain.value == pytest.approx(outside("chrf", texts, segments) - baseline, abs=1e-4)


def test_training_data_gets_a_notice_and_no_verdict(corpus, model, found):
    summary = evaluate(corpus[:200], model, routing=False).summary
    assert summary.verdict.startswith("No verdict")
    assert "200 of these 200 segments are in the model's own training data" in summary.notes[0]
    assert found.summary.seen_in_training == 0


def test_without_a_model_choices_are_held_out(corpus):
    found = evaluate(corpus[:150], language=PAIR)
    held_out = fit_reranker(corpus[:150], parse_pair(PAIR)).picks()
    assert [(choice.text, choice.scores) for choice in found.choices] == [(one.text, one.scores) for one in held_out]
    assert found.as_dict()["routing"]["segments"] == 150
    for shown in (as_text(found), as_html(found)):
        assert all(words in shown for words in ("by cross-validation", "Quality against cost", "Engines to drop"))


def test_fusion_has_its_own_row(unseen, model, found):
    summary = evaluate(unseen, model, fuse=True, routing=False).summary
    chrf = summary.measures[0]
    fused = [choice.text for choice in combine(unseen, model, fuse=True)]
    assert chrf.score_of("fused").score == pytest.approx(outside("chrf", fused, unseen), abs=1e-4)
    assert chrf.score_of("combination").score == found.summary.measures[0].score_of("combination").score
    assert chrf.gain == chrf.score_of("fused").gain
    change = chrf.score_of("fused").score - chrf.score_of("combination").score
    assert f"Against picking alone, it changes chrF by {change:+.2f}" in " ".join(summary.notes)


def test_a_copy_of_the_best_engine_ties_with_it():
    texts = [f"la casa número {n} es azul" for n in range(9)]
    corpus = make_corpus([f"house number {n} is blue" for n in range(9)], {"oracle": texts, "twin": texts}, texts[::-1])
    summary = evaluate(corpus).summary
    assert summary.measures[0].gain == Gain(0, 0, 0, 1, "same")
    assert (summary.verdict, summary.measures[0].oracle_share) == (verdict.SAME, None)
    assert summary.systems[-1].name == "oracle*"


def test_gaps_are_counted_and_told():
    corpus = [
        Segment("Close the gate", ("Close the gate", "Cierra la puerta"), ("a", "b"), ("Cierra la puerta",)),
        Segment("No reference", ("Sin referencia",), ("a",)),
        Segment("Good night", ("Buenas noches",), ("b",), ("Buenas noches",)),
        Segment("Nobody answered", references=("Nadie",)),
    ]
    found = evaluate(corpus)
    assert found.numbers == [1, 3, 4]
    assert "1 of 4 segments" in found.summary.notes[0]
    assert "a (2), b (1)" in found.summary.notes[1]
    assert found.summary.defects["a"] == {"empty": 2, "untranslated": 1}
    assert found.summary.defective["combination"] == 1


def test_an_nbest_list_is_measured_against_its_first_entry():
    corpus = [Segment("the red house", ("xyz", "la casa roja", "la casa rojo"), (None,) * 3, ("la casa roja",))]
    chrf = evaluate(corpus, untrained_model([])).summary.measures[0]
    assert (chrf.best_engine, chrf.scores[0].score, chrf.score_of("oracle").score) == ("first entry", 0, 100)


def test_human_scores_need_no_references_and_pair_up_on_shared_segments():
    ratings = [{"a": 80, "b": 70}, {"a": 60, "b": 40}, {"a": 100}, {}]
    corpus = [
        Segment("Hello", ("Hola", "Buenas"), ("a", "b"), judgments=tuple(Judgment(*pair) for pair in own.items()))
        for own in ratings
    ]
    [human] = evaluate(corpus, untrained_model([]), compare={"new": ["Saludos"] * 4}).summary.measures
    a, b = human.scores[:2]
    assert (a.score, a.segments, b.score, b.segments, b.gain.value) == (80, 3, 55, 2, -15)
    assert (human.score_of("oracle").score, human.score_of("new")) == (80, None)


def test_raters_on_different_scales_are_not_averaged_as_given():
    corpus = [
        Segment(
            "Hello",
            ("Hola", "Buenas"),
            ("a", "b"),
            judgments=(Judgment("a", a, rater=who), Judgment("b", b, rater=who)),
        )
        for who, a, b in [("of 100", 80, 90), ("of 5", 5, 1), ("of 5", 5, 1)]
    ]
    found = evaluate(corpus, untrained_model([]))
    [human] = found.summary.measures
    assert (human.best_engine, human.signature) == ("a", "mean of standardised judgments")
    assert found.as_dict()["pairwise_accuracy"]["pairs"] == 3


@pytest.mark.parametrize(
    ("chrf", "ter", "expected"),
    [
        ((1, "better"), (-0.1, "unclear"), verdict.PAYS),
        ((1, "better"), (0.1, "unclear"), verdict.MIXED),
        ((0.1, "unclear"), (-0.1, "unclear"), verdict.UNCLEAR),
        ((0.1, "unclear"), (2, "worse"), verdict.BEHIND),
    ],
)
def test_the_verdict_heeds_every_measure_and_its_direction(chrf, ter, expected):
    measures = [
        Measure("", "", "", higher, "a", "combination", (), Gain(value, 0, 0, 0, outcome), None, (), {})
        for higher, (value, outcome) in [(True, chrf), (False, ter)]
    ]
    assert verdict.verdict(measures, 0) == expected


def test_a_gain_over_an_engine_that_is_second_on_one_metric_is_qualified():
    reference = "los gatos negros duermen tranquilos hoy en casa"
    outputs = {
        "words": ["los gatos negros duermen x y z w"],
        "letters": ["losgatos negrosduermen tranquiloshoy x casas"],
    }
    summary = evaluate(make_corpus(["the black cats sleep calmly at home"], outputs, [reference])).summary
    assert summary.measures[0].best_engine == "words"
    assert summary.notes[0].startswith("On chrF alone letters leads")


def test_mistakes_are_named(unseen):
    with pytest.raises(InputError, match="needs references or judgments"):
        evaluate([segment._replace(references=()) for segment in unseen])
    with pytest.raises(InputError, match="other has 1 segments"):
        evaluate(unseen, compare={"other": ["one"]})


def test_the_command(tmp_path):
    lines = ["el gato duerme en casa", "hoy llueve mucho aquí"]
    folder = corpus_folder(
        tmp_path, ["the cat sleeps at home", "it rains a lot"], {"a": lines, "b": lines[::-1]}, lines
    )
    other = put(tmp_path / "other.es", "el gato duerme en casa\n\n")
    done = hexapla("evaluate", folder, "--json", "-m", "chrf,ter", "--compare", other, "--html", tmp_path / "r.html")
    ter = json.loads(done.stdout)["measures"][1]
    assert {score["system"]: score["score"] for score in ter["scores"]}["other"] == pytest.approx(400 / 9, abs=1e-4)
    assert "hoy llueve" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "already reads" in hexapla("evaluate", folder, "--html", folder / "source.txt", status=2).stderr
