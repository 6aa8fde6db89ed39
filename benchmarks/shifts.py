"""How often a batch whose numbers are all in order is found out, where people's translations are moved within it.

usage: python benchmarks/shifts.py CATALOGUE ..., each a translated .po file with English sources

Each fault comes in two ways: the model quotes the text that it really translates, or the one that it should have.
"""

import logging
import random
import sys
from collections import Counter, defaultdict
from itertools import product

from common import print_table

from hexapla import sample_memory
from hexapla.engines.batches import numbered
from hexapla.engines.engine import Job
from hexapla.engines.openai import translations_in
from hexapla.engines.service import Recovery

SIZE = 40
FAULTS = {
    "none": lambda texts, at: texts,
    "one lost, the rest shifted, the last repeated": lambda texts, at: [*texts[:at], *texts[at + 1 :], texts[-1]],
    "one repeated, the rest shifted": lambda texts, at: [*texts[: at + 1], *texts[at:-1]],
    "one moved to the end, the rest shifted": lambda texts, at: [*texts[:at], *texts[at + 1 :], texts[at]],
    "two merged": lambda texts, at: [*texts[:at], f"{texts[at]} {texts[at + 1]}", *texts[at + 1 :]],
    "two swapped": lambda texts, at: [*texts[:at], texts[at + 1], texts[at], *texts[at + 2 :]],
}


def anchored(text, answer):
    first, *rest = text.split()
    return f"{' '.join([first, *rest[-1:]])} => {answer}"


def reply(sources, answers, damage, at, anchors):
    if anchors == "move along":
        return numbered(damage(list(map(anchored, sources, answers)), at))
    return numbered(map(anchored, sources, damage(answers, at)))


def main(paths):
    logging.disable()
    draw, counts = random.Random(0), defaultdict(Counter)
    for sample in (sample_memory([path], size=10**6) for path in paths):
        for start in range(0, len(sample.items) - SIZE + 1, SIZE):
            sources, right = zip(
                *((one.source, one.references[0]) for one in sample.items[start : start + SIZE]), strict=True
            )
            for fault in product(("move along", "stay"), FAULTS):
                said = reply(sources, right, FAULTS[fault[1]], draw.randrange(SIZE - 1), fault[0])
                found = translations_in(said, sources, Job(*sample.pair), "")
                recoveries = [getattr(one, "then", None) for one in found]
                is_wrong = any(isinstance(one, str) and one != own for one, own in zip(found, right, strict=True))
                counts[fault].update(batches=1, parts=Recovery.IN_PARTS in recoveries, wrong=is_wrong)
                counts[fault].update(alone=recoveries.count(Recovery.ALONE) / SIZE)
    rows = [
        (*fault, own["batches"], *(f"{own[name] / own['batches']:.1%}" for name in ("parts", "alone", "wrong")))
        for fault, own in counts.items()
    ]
    outcomes = "asked in parts", "texts asked alone", "batches with a wrong answer taken"
    print_table(("anchors", "fault", "batches", *outcomes), rows)


if __name__ == "__main__":
    main(sys.argv[1:])
