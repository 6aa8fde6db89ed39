import random
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from support.command import need

from hexapla.core.sampling import folds_of
from hexapla.core.segment import Segment
from hexapla.routing.alignment import LONGEST, align
from hexapla.routing.classifiers import among_best, chi_squared
from hexapla.routing.features import (
    HARD_WORD_FEATURES,
    RouterResources,
    alignment_statistics,
    fit_source_extractor,
    hard_words,
)
from hexapla.text.tokens import WORDS


def parallel(count=400):
    """Word for word, but "late" goes to the end and "double" becomes two words. Also each target's true source."""
    chance, pairs, links = random.Random(0), [], []
    for _ in range(count):
        words = [f"w{number}" for number in chance.sample(range(60), 7)]
        for special in ("late", "double"):
            if chance.random() < 0.3:
                words[chance.randrange(3)] = special
        target = [(word.upper(), at) for at, word in enumerate(words)]
        target += [("TWICE", at) for at, word in enumerate(words) if word == "double"]
        target.sort(key=lambda link: (link[0] == "LATE", link[1]))
        pairs.append((" ".join(words), " ".join(word for word, _ in target)))
        links += [7 * (len(pairs) - 1) + at for _, at in target]
    return pairs, np.array(links)


def sides(pairs):
    return [WORDS([pair[side] for pair in pairs]) for side in (0, 1)]


def test_the_aligner_finds_known_links():
    pairs, links = parallel()
    assert (align(*sides(pairs)) == links).mean() > 0.98  # the prior outweighs a few of the farthest moves


def test_empty_and_overlong_pairs_stay_unaligned():
    odd = [("", "A"), ("w1", ""), ("w1 " * (LONGEST + 1), "W1 W1")]
    assert align(*sides([*parallel(50)[0], *odd]))[-3:].tolist() == [-1, -1, -1]
    assert align(*sides([("", "")])).tolist() == []


def test_words_that_move_or_multiply_are_hard():
    pairs, _ = parallel()
    hard = hard_words(alignment_statistics(*sides(pairs)), np.ones(len(pairs), bool))
    counts = hard.count(WORDS(["late late", "double", "unseen", ""]))
    late, double, unseen, blank = (dict(zip(HARD_WORD_FEATURES, row, strict=True)) for row in counts)
    assert (late["shift_mean"], late["fertility_mean"]) == (2, 0)
    assert (double["shift_mean"], double["fertility_mean"]) == (0, 1)
    assert not any([*unseen.values(), *blank.values()])


def described(resources):
    segments = [Segment(f"{one} only{at}", references=(other,)) for at, (one, other) in enumerate(parallel(100)[0])]
    extractor, features = fit_source_extractor(segments, folds_of([one.source for one in segments]), resources)
    return extractor, dict(zip(extractor.names(), features.T, strict=True))


def test_training_sources_are_described_as_if_new():
    extractor, features = described(RouterResources())
    assert (features["length"] == 8).all()
    assert (features["unknown_words"] == 1).all()
    assert extractor.extract(["only3"])[0, extractor.names().index("unknown_words")] == 0


def test_an_outside_corpus_and_engines_texts_say_what_is_known():
    texts = {"narrow": ["w1 w2"], "wide": [source for source, _ in parallel()[0]]}
    _, features = described(RouterResources(parallel=[("only3 w1", "X Y")], engine_texts=texts))
    assert features["unknown_words"].min() >= 6
    assert (features["unknown_words:wide"] == 1).all()
    assert features["unknown_words:narrow"].min() >= 6


def test_the_parser_adds_the_papers_tree_features():
    need(find_spec("en_core_web_sm"), "en_core_web_sm")
    extractor, features = described(RouterResources(parser="en_core_web_sm"))
    assert {"max_children", "mean_children", "internal_nodes", "parse_likelihood"} <= set(features)
    short, long = extractor.extract(["Dogs bark.", "The man who sold the old house on the hill said that he left."])
    nodes = extractor.names().index("internal_nodes")
    assert short[nodes] == 1 < long[nodes]


def test_chi_squared_agrees_with_scipy():
    chance = np.random.default_rng(0)
    features = chance.normal(size=(400, 3))
    labels = features[:, 1] + chance.normal(size=400) > 0.5
    quartiles = features.argsort(0).argsort(0) // 100
    tables = [[np.bincount(column[labels == side], minlength=4) for side in (0, 1)] for column in quartiles.T]
    assert chi_squared(features, labels) == pytest.approx([chi2_contingency(table).statistic for table in tables])


def test_ties_are_among_the_best_and_missing_engines_are_not():
    assert among_best(np.array([[2, 2, 1], [np.nan, -3, -4]])).tolist() == [[True, True, False], [False, True, False]]
