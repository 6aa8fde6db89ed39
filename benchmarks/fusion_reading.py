"""Blind pairs of picked and fused paragraphs, for a reader to judge: `fusion_reading.py CORPUS...`.

The key, which says the side that is fused, goes to standard error. Read it afterwards.
"""

import random
import sys
from pathlib import Path

import hexapla

EACH = 100


def changed(corpus):
    known, unseen = (hexapla.read_corpus([corpus / half]) for half in ("train", "test"))
    model = hexapla.train(known, corpus.suffix[1:])
    picked, fused = (hexapla.combine(unseen, model, fuse=fuse) for fuse in (False, True))
    return [
        (s.source, one.text, other.text) for s, one, other in zip(unseen, picked, fused, strict=True) if other.spans
    ]


if __name__ == "__main__":
    chance = random.Random(1)
    for corpus in map(Path, sys.argv[1:]):
        cases = changed(corpus)
        for number, (source, picked, fused) in enumerate(chance.sample(cases, min(EACH, len(cases))), 1):
            name, side = f"{corpus.name[-2:]}{number}", chance.choice("AB")
            a, b = (fused, picked) if side == "A" else (picked, fused)
            print(f"{name} {source}\nA: {a}\nB: {b}\n")
            print(name, side, file=sys.stderr)
