from importlib.util import find_spec

import pytest
from support.command import need

from hexapla.core.errors import InputError
from hexapla.text.syntax import SYNTAX_FEATURES, syntax_features

PARSER = "en_core_web_sm"


def described(*texts):
    need(find_spec(PARSER), PARSER)
    return [dict(zip(SYNTAX_FEATURES, row, strict=True)) for row in syntax_features(texts, PARSER)]


def test_the_tree_of_a_plain_sentence():
    (cat,) = described("The cat sat on the mat.")  # sat(cat(The), on(mat(the)), .)
    expected = {"max_children": 3, "mean_children": 1.5, "internal_nodes": 4, "depth": 3, "roots": 1, "nouns": 2 / 7}
    assert {name: cat[name] for name in expected} == pytest.approx(expected)
    assert 0.5 < cat["parse_likelihood"] <= 1


def test_shuffled_words_parse_worse_and_blanks_keep_their_place():
    fluent, blank, shuffled = described("She has read the long letter.", " ", "letter the has long She read.")
    assert fluent["parse_score"] > shuffled["parse_score"]
    assert not any(blank.values())
    assert described("She has read the long letter.") == [pytest.approx(fluent, rel=1e-5)]


def test_only_an_installed_pipeline_is_loaded():
    need(find_spec("spacy"), "spaCy")
    with pytest.raises(InputError, match="spacy download numpy"):
        syntax_features(["Tea."], "numpy")
