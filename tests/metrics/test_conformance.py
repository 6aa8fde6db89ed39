"""What holds for every registered metric."""

import numpy as np
import pytest

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.metrics.registry import METRICS, make_metric
from hexapla.metrics.scoring import Scorer, score

pytestmark = [pytest.mark.parametrize("name", METRICS), pytest.mark.filterwarnings("error")]

REFERENCES = ["the tea in the pot is cold", "we walked to the old station", "it rains on the hills today"]
OUTPUTS = ["the tea is cold in the pot", "we walk to a station", "today it rains on the hills"]


def value(name, outputs, references):
    return score(outputs, references, name, "en")[name].score


def test_direction(name):
    better = value(name, REFERENCES, REFERENCES) > value(name, OUTPUTS, REFERENCES)
    assert better == Scorer(REFERENCES, name).metrics[name].higher_is_better


def test_a_row_depends_only_on_its_text_and_references(name):
    references = [REFERENCES[:1], REFERENCES[1:], [], REFERENCES[2:]]
    outputs = [[OUTPUTS[0], "", OUTPUTS[0], "tea"], OUTPUTS[1:], [], [OUTPUTS[2]]]
    metric = make_metric(name, LanguagePair("de", "en"), references)
    alone = [
        metric.statistics([[text]], [own])[0] for texts, own in zip(outputs, references, strict=True) for text in texts
    ]
    assert metric.statistics(outputs, references) == pytest.approx(np.array(alone))
    metric.chunk_characters = 1
    assert metric.statistics(outputs, references) == pytest.approx(np.array(alone))
    assert metric.statistics([], []).shape == (0, metric.width)
    assert metric.score(np.array([alone, alone])).shape == (2, len(alone))


def test_empty_output_scores_worst_and_still_counts(name):
    worst = 100 if name in ("ter", "per") else 0
    assert value(name, [""], ["cold tea"]) == worst
    with_empty = value(name, [*REFERENCES, ""], [*REFERENCES, "cold tea"])
    assert abs(with_empty - worst) < abs(value(name, [*REFERENCES, "cold tea"], [*REFERENCES, "cold tea"]) - worst)


def test_empty_reference(name):
    assert value(name, [""], [""]) == 0
    assert value(name, ["cold tea"], [""]) == (100 if name in ("ter", "per") else 0)


def test_lengths_must_agree(name):
    with pytest.raises(InputError, match="1 in the references, 2 in outputs"):
        score(["a", "b"], [["a"], ["b"]], name)
    with pytest.raises(InputError, match="2 segments but references for 1"):
        make_metric(name, None, [["a"]]).statistics([["a"], ["b"]], [["a"]])
    with pytest.raises(InputError, match="Segment 2 has no reference"):
        make_metric(name, None, [["a"], []]).statistics([["a"], ["b"]], [["a"], []])


def test_a_string_is_never_a_list_of_letters(name):
    for outputs, references in ((list("cold tea"), "cold tea"), ("cold tea", list("cold tea"))):
        with pytest.raises(InputError):
            score(outputs, references, name)
    with pytest.raises(InputError):
        make_metric(name, None, [["cold tea"]]).statistics([["tea"]], ["cold tea"])


def test_a_system_does_not_differ_from_its_copy(name):
    results = Scorer(REFERENCES, name).compare({"a": OUTPUTS, "copy": OUTPUTS}, baseline="a")
    assert results["copy"][name].difference == pytest.approx((0, 0, 0, 1))


def test_the_last_of_5000_words_counts(name):
    words = [f"w{number % 700}" for number in range(5000)]
    reference = [" ".join(words)]
    assert value(name, [" ".join([*words[:-1], "zzz"])], reference) != value(name, reference, reference)


def test_odd_characters_shift_nothing(name):
    texts = ["a\nb c d e", "a\rb \u2028 c\x85d \ud800 e", "İ ß \0 f g h"]
    scorer = Scorer(texts, name, "en")
    rows = [row["a"][name] for row in scorer.segment_scores({"a": texts})]
    assert len(rows) == 3
    assert all(rows) if scorer.metrics[name].higher_is_better else not any(rows)
