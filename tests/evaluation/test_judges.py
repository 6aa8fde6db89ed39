"""Judges as measures, and their say in the verdict."""

import json
import math
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from msgspec.structs import replace
from support.command import hexapla
from support.corpora import EXAMPLE
from support.files import corpus_folder

from hexapla.core.segment import Segment
from hexapla.estimation.judges import JudgeScale
from hexapla.evaluation import verdict
from hexapla.evaluation.evaluate import evaluate
from hexapla.evaluation.report import as_html
from hexapla.evaluation.results import Gain, Measure, SystemScore
from hexapla.evaluation.text import as_text
from hexapla.formats.opening import read_corpus
from hexapla.formats.tables import write_table
from hexapla.model.model import BestEngine
from hexapla.model.training import train
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.combining import combine

GAINS = {
    "++": Gain(2, 1, 3, 0.01, "better"),
    "+": Gain(1, -1, 3, 0.5, "unclear"),
    "-": Gain(-1, -3, 1, 0.5, "unclear"),
    "--": Gain(-2, -3, -1, 0.01, "worse"),
}


def measure(kind, signs):
    """Signs after a slash are those of a judge that took part, with its scores hidden."""
    own, _, hidden = signs.partition("/")
    scores = (SystemScore("without judges", "unaided", 0, 0, 0, 1, GAINS[hidden]),) if hidden else ()
    return Measure(kind, kind, "", True, "a", "combination", scores, GAINS[own], None, (), {}, kind, bool(hidden))


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ({"metric": "++", "judge": "+"}, verdict.PAYS),
        ({"metric": "++", "judge": "-"}, verdict.MIXED),
        ({"metric": "++", "judge": "--"}, verdict.BEHIND),
        ({"metric": "++", "judge": "++", "human": "-"}, verdict.MIXED),
        ({"metric": "++", "judge": "++", "human": "--"}, verdict.BEHIND),
        ({"metric": "--", "judge": "++"}, verdict.PAYS),
        ({"metric": "--", "judge": "-", "human": "++"}, verdict.PAYS),
        ({"judge": "--", "human": "++"}, verdict.MIXED),
        ({"judge": "++/+"}, verdict.FLATTERED),
        ({"judge": "++/++"}, verdict.PAYS),
        ({"metric": "++", "judge": "++/-"}, verdict.PAYS),
        ({"metric": "--", "judge": "++/+"}, verdict.BEHIND),
        ({"metric": "++", "judge": "-/++"}, verdict.MIXED),
    ],
)
def test_raters_outrank_judges_and_judges_outrank_metrics(signs, expected):
    assert verdict.verdict([measure(*pair) for pair in signs.items()], 0) == expected


def test_a_judges_mean_leaves_out_what_is_missing_and_shares_among_equal_texts():
    rows = [("Buenas", (-1, -5)), ("Buenas", (-3, math.nan)), ("Hola", (math.nan, -8)), ("Buenas", (math.nan,) * 2)]
    corpus = [
        Segment("Hello", ("Hola", other), ("a", "b"), scores={"chrf": row, "idle": (math.nan,) * 2})
        for other, row in rows
    ]
    keeps_to_a = replace(untrained_model([]), engines=("a", "b"), reranker=BestEngine())
    found = evaluate(corpus, keeps_to_a, compare={"new": ["Saludos"] * 4})
    [judge] = found.summary.measures
    a, b = judge.scores[:2]
    assert (judge.name, judge.kind, found.numbers) == ("judge:chrf", "judge", [1, 2, 3])
    assert (a.score, a.segments, b.score, b.segments, b.gain.value) == (-4, 3, -6.5, 2, -2)
    assert judge.score_of("new") is None and "as few as 2" in " ".join(found.summary.notes)


def closeness(segment):
    return tuple(sacrebleu.sentence_chrf(text, segment.references).score / 100 for text in segment.texts)


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(EXAMPLE)


def test_a_judge_that_contradicts_the_references_is_named(corpus):
    model, unseen = train(corpus[:200], "en-es"), corpus[200:]
    assert evaluate(unseen, model, routing=False).summary.verdict == verdict.PAYS
    loyal = [s._replace(scores={"<qe>": tuple(0.9 if at else 0.1 for at in range(len(s.texts)))}) for s in unseen]
    onlooker = replace(JudgeScale.of(np.array([0.1, 0.9])), weight=0)
    found = evaluate(loyal, replace(model, judges={"<qe>": onlooker}), routing=False)
    judge = found.summary.measures[-1]
    assert (found.summary.verdict, judge.gain.outcome) == (verdict.BEHIND, "worse")
    assert judge.signature.endswith("times 100") and judge.scores[0].score > 50
    assert "Against: Judge <qe> (-" in found.as_dict()["disagreement"]
    assert "Against: Judge <qe>" in as_text(found) and "Against: Judge &lt;qe&gt;" in as_html(found)


@pytest.fixture(scope="module")
def judged(corpus):
    return [segment._replace(scores={"qe": closeness(segment)}) for segment in corpus]


def mean_score(judged, choices):
    return 100 * fmean(segment.scores["qe"][choice.place] for segment, choice in zip(judged, choices, strict=True))


@pytest.mark.parametrize("method", ["consensus", "tournament"])
def test_a_judge_that_took_part_is_also_hidden(corpus, judged, caplog, method):
    model = train(judged[:200], "en-es", method=method)
    summary = evaluate(judged[200:], model, routing=False).summary
    assert "lack the scores" not in caplog.text
    judge, hidden = summary.measures[-1], mean_score(judged[200:], list(combine(corpus[200:], model)))
    assert judge.took_part and "Judge qe took part in the choices" in " ".join(summary.notes)
    assert judge.score_of("without judges").score == pytest.approx(hidden, abs=1e-3)
    assert judge.gain.value > judge.unaided_gain.value


def test_a_tournament_is_cross_validated_again_without_the_judge(corpus, judged):
    judge = evaluate(judged[:150], method="tournament", routing=False).summary.measures[-1]
    blind = evaluate(corpus[:150], method="tournament", routing=False).choices
    assert judge.score_of("without judges").score == pytest.approx(mean_score(judged[:150], blind), abs=1e-3)


def test_a_judge_with_no_weight_takes_no_part(judged):
    model = train(judged[:200], "en-es")
    deaf = replace(model, judges={"qe": replace(model.judges["qe"], weight=0)})
    judge = evaluate(judged[200:], deaf, routing=False).summary.measures[-1]
    assert (judge.took_part, judge.score_of("without judges")) == (False, None)


def test_the_command_needs_only_a_judges_scores(tmp_path, judged):
    outputs = {engine: [segment.text_of(engine) for segment in judged] for engine in judged[0].engines}
    folder = corpus_folder(tmp_path, [segment.source for segment in judged], outputs)
    rows = [(n, *pair) for n, s in enumerate(judged, 1) for pair in zip(s.engines, s.scores["qe"], strict=True)]
    write_table(tmp_path / "qe.tsv", ("segment", "engine", "score"), rows)
    found = json.loads(hexapla("evaluate", folder, "--scores", tmp_path / "qe.tsv", "--json").stdout)
    [judge] = found["measures"]
    assert (judge["name"], judge["took_part"], found["cross_validated"]) == ("judge:qe", True, True)
    assert (found["review"]["truth"], found["review"]["segments"]) == ("expected", len(judged))
