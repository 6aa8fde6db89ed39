"""Judges as measures, and their say in the verdict."""

import math
from statistics import fmean

import pytest
import sacrebleu
from msgspec.structs import replace
from support.corpora import EXAMPLE

from hexapla.core.segment import Segment
from hexapla.evaluation import verdict
from hexapla.evaluation.evaluate import evaluate
from hexapla.evaluation.judged import judges_part
from hexapla.evaluation.report import as_html
from hexapla.evaluation.results import Gain, Measure, SystemScore
from hexapla.evaluation.text import as_text
from hexapla.formats.opening import read_corpus
from hexapla.model.decision import untrained_model
from hexapla.model.model import BestEngine
from hexapla.model.training import train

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
    found = evaluate(loyal, model, routing=False)
    judge = found.summary.measures[-1]
    assert (found.summary.verdict, judge.gain.outcome) == (verdict.BEHIND, "worse")
    assert judge.signature.endswith("times 100") and judge.scores[0].score > 50
    assert "Against: Judge <qe> (-" in found.as_dict()["disagreement"]
    assert "Against: Judge <qe>" in as_text(found) and "Against: Judge &lt;qe&gt;" in as_html(found)


def test_a_judge_that_took_part_is_also_hidden(corpus, caplog):
    judged = [segment._replace(scores={"qe": closeness(segment)}) for segment in corpus]
    model = train(judged[:200], "en-es", method="tournament")
    found = evaluate(judged[200:], model, routing=False)
    assert "lack the scores" not in caplog.text
    blind = evaluate(corpus[200:], model, routing=False)
    judge = found.summary.measures[-1]
    pairs = zip(judged[200:], blind.choices, strict=True)
    hidden = 100 * fmean(segment.scores["qe"][choice.place] for segment, choice in pairs)
    assert judge.took_part and "Judge qe took part in the choices" in " ".join(found.summary.notes)
    assert judge.score_of("without judges").score == pytest.approx(hidden, abs=1e-3)
    assert judge.gain.value > judge.unaided_gain.value


def test_only_the_judges_that_change_a_choice_took_part():
    corpus = [Segment("Hello", ("Hola", "Buenas"), ("a", "b"), scores={"x": (0, 1), "y": (0, 1)})]

    def heeding(*judges):
        return lambda segments: [s.texts[any(name in (s.scores or ()) for name in judges)] for s in segments]

    assert judges_part(corpus, heeding()) == ((), ())
    assert judges_part(corpus, heeding("y")) == (("y",), ["Hola"])
    assert judges_part(corpus, heeding("x", "y")).judges == ("x", "y")
