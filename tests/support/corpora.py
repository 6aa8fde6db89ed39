"""Corpora for the tests of training and picking."""

import random
from functools import cache
from pathlib import Path

from hexapla import make_corpus, read_corpus, train

EXAMPLE = Path(__file__).parents[2] / "examples/en-es"


@cache
def example():
    return read_corpus([EXAMPLE])


@cache
def example_model(method="consensus"):
    """Trained on the even lines, which leaves the odd ones to test on."""
    return train(example()[::2], "en-es", method=method)


def noisy_corpus(count, error_rates, seed=0):
    """Engines that each get a share of the reference's words wrong, independently."""
    chance = random.Random(seed)
    vocabulary = ["".join(random.Random(number).choices("abcdefghiklmoprstu", k=5)) for number in range(300)]
    references = [chance.sample(vocabulary, chance.randint(6, 14)) for _ in range(count)]
    outputs = {
        name: [
            " ".join(chance.choice(vocabulary) if chance.random() < rate else w for w in words) for words in references
        ]
        for name, rate in error_rates.items()
    }
    sources = [" ".join(word[::-1] + "y" for word in words) for words in references]
    return make_corpus(sources, outputs, [" ".join(words) for words in references])


def paragraph_corpus(count, error_rates=None, seed=0):
    """Such engines on paragraphs of four sentences."""
    sentences = noisy_corpus(4 * count, error_rates or dict.fromkeys("abcd", 0.15), seed)
    rows = [(one.source, *one.references, *one.texts) for one in sentences]
    columns = [
        [" ".join(f"{text.capitalize()}." for text in column[first : first + 4]) for first in range(0, len(column), 4)]
        for column in zip(*rows, strict=True)
    ]
    return make_corpus(columns[0], dict(zip(sentences[0].engines, columns[2:], strict=True)), columns[1])
