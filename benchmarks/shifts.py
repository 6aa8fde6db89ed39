"""How often a batch whose numbers are all in order is found out, where people's translations are moved within it.

usage: python benchmarks/shifts.py CATALOGUE ..., each a translated .po file with English sources
"""

import logging
import random
import sys
from collections import Counter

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


def main(paths):
    logging.disable()
    draw, counts = random.Random(0), {fault: Counter() for fault in FAULTS}
    for sample in (sample_memory([path], size=10**6) for path in paths):
        for start in range(0, len(sample.items) - SIZE + 1, SIZE):
            sources, right = zip(
                *((one.source, one.references[0]) for one in sample.items[start : start + SIZE]), strict=True
            )
            for fault, damage in FAULTS.items():
                found = translations_in(
                    numbered(damage(right, draw.randrange(SIZE - 1))), sources, Job(*sample.pair), ""
                )
                recoveries = [getattr(one, "then", None) for one in found]
                is_wrong = any(isinstance(one, str) and one != own for one, own in zip(found, right, strict=True))
                counts[fault].update(batches=1, parts=Recovery.IN_PARTS in recoveries, wrong=is_wrong)
                counts[fault].update(alone=recoveries.count(Recovery.ALONE) / SIZE)
    rows = [
        (fault, own["batches"], *(f"{own[name] / own['batches']:.1%}" for name in ("parts", "alone", "wrong")))
        for fault, own in counts.items()
    ]
    print_table(("fault", "batches", "asked in parts", "texts asked alone", "batches with a wrong answer taken"), rows)


if __name__ == "__main__":
    main(sys.argv[1:])
