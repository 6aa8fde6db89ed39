"""What judges' stored scores are worth to people's ratings, and how few of them are needed.

A model learns from one judge's scores on train/, with no reference or rating. Gains are on test/ or, with --train, by
two-fold cross-validation on train/; in standard deviations of a rating, over the engine that people rated best.
"""

import sys
from math import nan
from statistics import fmean

import numpy as np
from common import corpora, data_folder, print_table

from hexapla import combine, read_corpus, train
from hexapla.core.sampling import folds_of
from hexapla.model.decision import worth_judging
from hexapla.model.untrained import untrained_model
from hexapla.selection.ratings import Ratings


def only_at(segment, places):
    """Equal texts share a verdict, as they do with a live judge."""
    texts = {segment.texts[at] for at in places}
    [(judge, row)] = segment.scores.items()
    kept = tuple(score if text in texts else nan for text, score in zip(segment.texts, row, strict=True))
    return segment._replace(scores={judge: kept})


def measure(known, new, pair):
    points = Ratings(new).points.reshape(len(new), -1)
    best = Ratings(known).points.reshape(len(known), -1).mean(0).argmax()
    model = train([one._replace(references=(), judgments=(), errors=()) for one in known], pair)

    def gain(places):
        return (points[np.arange(len(new)), places].mean() - points[:, best].mean()) / points.std()

    def picks(segments, model):
        return gain([choice.place for choice in combine(segments, model, estimate=False)])

    def with_few(model):
        places = worth_judging(new, model)
        return picks(list(map(only_at, new, places)), model), fmean(map(len, places))

    preferring = untrained_model([one._replace(scores=None) for one in new]).preferring(new[0].engines[best])
    return [
        gain([np.argmax(*one.scores.values()) for one in new]),
        picks([one._replace(scores=None) for one in new], model),
        picks(new, model),
        *with_few(model),
        picks(new, None),
        *with_few(preferring),
    ]


def splits(corpus, judge):
    def half(name):
        return read_corpus(corpus / name, scores=corpus / name / "judges" / judge)

    if "--train" not in sys.argv:
        return [(half("train"), half("test"))]
    segments = half("train")
    sides = folds_of([one.source for one in segments]) % 2
    parts = [[one for one, own in zip(segments, sides, strict=True) if own == side] for side in (0, 1)]
    return [parts, parts[::-1]]


if __name__ == "__main__":
    judged = [corpus for corpus in corpora(data_folder(), human=True) if (corpus / "train/judges").exists()]
    rows = {
        judge.stem: np.mean([measure(*two, one.suffix[1:]) for one in judged for two in splits(one, judge.name)], 0)
        for judge in sorted(judged[0].glob("train/judges/*"))
    }
    rows["mean"] = np.mean(list(rows.values()), 0)
    header = "judge", "its top candidate", "taught", "all judged", "few judged", "verdicts", "no model", "--prefer"
    shown = [
        (name, *(f"{x:.2f}" if at in (4, 7) else f"{x:+.3f}" for at, x in enumerate(row))) for name, row in rows.items()
    ]
    print_table((*header, "verdicts"), shown)
