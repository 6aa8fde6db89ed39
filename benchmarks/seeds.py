"""Gains in chrF and BLEU on test/, averaged over five seeds of the networks: `seeds.py DATA [ENGINES]`."""

import sys

import numpy as np
from common import corpora, data_folder, print_table

import hexapla
from hexapla.learners.network import fit_network
from hexapla.selection.consensus import training

SEEDS = 5


def gains(corpus, count):
    known, unseen = (hexapla.read_corpus(corpus / half) for half in ("train", "test"))

    def scores(segments, texts):
        found = hexapla.score(texts, [one.references[0] for one in segments], ["chrf", "bleu"], corpus.suffix[1:])
        return np.array([own.score for own in found.values()])

    best = sorted(known[0].engines, key=lambda name: -scores(known, [one.text_of(name) for one in known]).sum())
    known, unseen = ([one.only(best[:count]) for one in half] for half in (known, unseen))
    for turn in range(SEEDS):
        training.fit_network = lambda rows, labels, seed, turn=turn: fit_network(rows, labels, seed + 100 * turn)
        choices = hexapla.combine(unseen, hexapla.train(known, corpus.suffix[1:]), estimate=False)
        yield scores(unseen, [one.text for one in choices]) - scores(unseen, [one.text_of(best[0]) for one in unseen])


count = int(sys.argv[2]) if len(sys.argv) > 2 else None
rows = {corpus.name: np.mean(list(gains(corpus, count)), 0) for corpus in corpora(data_folder())}
rows["mean"] = np.mean(list(rows.values()), 0)
print_table(("corpus", "chrF", "BLEU"), [(name, *(f"{gain:+.2f}" for gain in row)) for name, row in rows.items()])
