import pytest

from hexapla import InputError, make_corpus
from hexapla.core.languages import parse_pair
from hexapla.core.sampling import FOLDS, folds_of


@pytest.mark.parametrize(
    ("written", "pair"),
    [
        ("en-de", ("en", "de")),
        ("EN-DE", ("en", "de")),
        ("liv-en", ("liv", "en")),
        ("en-pt-BR", ("en", "pt-BR")),
        ("en-GB-de", ("en-GB", "de")),
        ("en_GB-zh_hant", ("en-GB", "zh-Hant")),
        ("en-gb:es-419", ("en-GB", "es-419")),
    ],
)
def test_language_pairs(written, pair):
    assert parse_pair(written) == pair == parse_pair(str(parse_pair(written)))


@pytest.mark.parametrize("written", ["de", "english-german", "en-pt-br", ""])
def test_an_unclear_pair_is_refused(written):
    with pytest.raises(InputError, match="like en-de"):
        parse_pair(written)


def test_lists_must_be_lists_of_one_length():
    with pytest.raises(InputError, match="sources has 1, a has 2"):
        make_corpus(["x"], {"a": ["y", "z"]})
    with pytest.raises(InputError, match=r"references\[0\] must be"):
        make_corpus(["x"], {"a": ["y"]}, "z")


def test_neighbours_and_repeats_share_a_fold():
    folds = folds_of([*map(str, range(1000)), "7", "999"]).tolist()
    assert folds[:100] == [0] * 50 + [1] * 50
    assert folds[-2:] == [folds[7], folds[999]]
    assert len(set(folds)) == FOLDS
