from pathlib import Path

import pytest
from support.command import need

from hexapla.core.errors import InputError
from hexapla.metrics.meteor.normaliser import normalised_tokens
from hexapla.metrics.scoring import score

# Scores from the Meteor 1.5 jar, with -norm and every stage but paraphrase.
JAR_SCORES = [
    ("en", "The cats were sitting on the mat.", "A cat sat on the rug.", 19.6153),
    ("en", "He bought a big car", "He purchased a large automobile", 83.6364),
    ("en", "It’s a well-known U.S. firm, isn't it...", "It's a well known US company – Mr. Lee said.", 29.0352),
    ("en", "the the cat of the house the", "the house of the cat", 44.3489),
    ("en", "Prices rose 3.5% to $1,200.", "“Prices are rising” by 3.5 % , to 1,200 dollars", 28.099),
    ("en", "Good morning", "good morning", 100.0),
    ("en", "The children ran home", "The child runs home", 88.0),
    ("es", "Los niños corrían por el parque.", "El niño corre en los parques.", 52.4404),
    ("es", "¿Dónde está la estación de tren?", "¿Dónde queda la estación del tren?", 57.7092),
    ("ru", "Новые книги лежат на столе.", "Новая книга лежит на столе.", 53.728),
]


def meteor(outputs, references, language):
    return score(outputs, references, "meteor", language)["meteor"]


@pytest.mark.parametrize(("language", "output", "reference", "expected"), JAR_SCORES)
def test_scores_equal_the_jars(language, output, reference, expected, monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    need(language != "en" or Path("/usr/share/wordnet/index.noun").exists(), "wordnet-base")
    assert meteor([output], [reference], language).score == pytest.approx(expected, abs=1e-4)


def test_the_best_reference_counts():
    assert meteor(["cold tea"], [["hot milk"], ["cold tea"], ["tea"]], "en").score == pytest.approx(100)


def test_the_signature_names_what_ran(monkeypatch, tmp_path):
    monkeypatch.setenv("WNSEARCHDIR", "")
    found = meteor(["car"], ["automobile"], "de-en")
    assert (found.score, "without synonyms" in found.note) == (0, True)
    assert "lang:en|stages:exact+stem|function:en" in found.signature
    assert "lang:cs|stages:exact|" in meteor(["a"], ["a"], "cs").signature
    assert "--lang" in meteor(["a"], ["a"], None).note
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(InputError, match="WNSEARCHDIR"):
        meteor(["a"], ["a"], "en")


def test_apostrophes_go_by_language():
    cut = [normalised_tokens(["L'eau"], language).strings()[0] for language in ("en", "fr", "de")]
    assert cut == [["l", "'eau"], ["l'", "eau"], ["l", "'", "eau"]]


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 10,000"):
        meteor(["a " * 10_001], ["a"], "es")


def test_a_word_repeated_past_the_window_scores_as_with_a_full_search():
    """The figures are those of a search with no window."""
    assert meteor(["a " * 1000], ["a " * 500 + "b"], "es").score == pytest.approx(73.7784096887)
    assert meteor(["a " * 10_000], ["a " * 10_000], "es").score == 100
