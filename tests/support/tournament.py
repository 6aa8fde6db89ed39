"""Made-up corpora in which it is known which candidate is best."""

import random

import numpy as np

from hexapla.core.segment import Judgment, Segment

ENGINES = ("a", "b", "c", "d")


def spelt(initial, number):
    """A word without digits, which the guards would check."""
    return initial + "".join("aeioulmnrt"[int(digit)] for digit in str(number))


def noisy_corpus(count, seed=0):
    """Each engine garbles a random share of the reference's words, in capitals."""
    chance = random.Random(seed)

    def garbled(words):
        share = chance.random() * 0.6
        return " ".join(spelt("X", chance.randrange(999)) if chance.random() < share else word for word in words)

    segments = []
    for _ in range(count):
        numbers = [chance.randrange(60) for _ in range(chance.randint(8, 14))]
        words = [spelt("w", number) for number in numbers]
        source = " ".join(spelt("s", number) for number in numbers)
        segments.append(Segment(source, tuple(garbled(words) for _ in ENGINES), ENGINES, (" ".join(words),)))
    return segments


def errors(text):
    return text.count("X")


def rated(segments, score):
    """With `score(engine, text)` as one rater's judgments."""
    return [
        s._replace(judgments=tuple(Judgment(e, score(e, text)) for e, text in zip(s.engines, s.texts, strict=True)))
        for s in segments
    ]


def no_consensus(segments):
    """Consensus features that tell nothing, so that a test sees the method alone."""
    return {"score": np.zeros(sum(len(segment.texts) for segment in segments))}


def picked(segments, scores):
    return [
        segment.texts[at] for segment, at in zip(segments, scores.reshape(len(segments), -1).argmax(1), strict=True)
    ]
