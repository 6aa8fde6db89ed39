"""A made-up corpus in which the right engine is known: two domains, a specialist for each, a copy and a generalist."""

import random

from hexapla.core.segment import Segment

# How often each engine gets a word wrong, in each domain. "twin" repeats "medic".
ERRORS = {
    "medic": {"clinic": 0.08, "court": 0.35},
    "lawyer": {"clinic": 0.4, "court": 0.08},
    "general": {"clinic": 0.25, "court": 0.25},
    "student": {"clinic": 0.3, "court": 0.3},
    "poor": {"clinic": 0.6, "court": 0.6},
}
ENGINES = (*ERRORS, "twin")
SPECIALISTS = {"clinic": ("medic", "twin"), "court": ("lawyer",)}
_LETTERS = {"clinic": "aeiklmn", "court": "oubdrst"}
WORDS = {
    domain: ["".join(random.Random(f"{domain}{at}").choices(letters, k=5)) for at in range(150)]
    for domain, letters in _LETTERS.items()
}


def domain_of(source):
    return "clinic" if source[0] in _LETTERS["clinic"] else "court"


def specialist_corpus(count, seed=0):
    chance = random.Random(seed)
    return [_segment(chance, chance.choice(list(WORDS))) for _ in range(count)]


def _segment(chance, domain):
    words = chance.choices(WORDS[domain], k=chance.randint(4, 20))
    right = [f"{word[::-1]}z" for word in words]
    texts = [
        " ".join("".join(chance.choices("cfghjpvwy", k=6)) if chance.random() < rates[domain] else w for w in right)
        for rates in ERRORS.values()
    ]
    return Segment(" ".join(words), (*texts, texts[0]), ENGINES, (" ".join(right),))


def share_right(texts, segments):
    """The share of the references' words that these texts have in place."""
    pairs = [pair for text, one in zip(texts, segments, strict=True) for pair in _words(text, one.references[0])]
    return sum(ours == theirs for ours, theirs in pairs) / len(pairs)


def _words(text, reference):
    return zip(text.split(), reference.split(), strict=True)
