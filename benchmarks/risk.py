"""How well `check` finds what raters found on test/, with no model, for the three engines rated best on train/."""

import re
from statistics import fmean

import numpy as np
from common import caught, corpora, data_folder, print_table
from scipy.stats import mannwhitneyu

from hexapla import check, read_corpus
from hexapla.estimation.labels import major_errors
from hexapla.selection.objective import rating_objective

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[^\w\s]")


def word_agreement(segments, choices):
    def marks(segment, choice):
        theirs = [(error.start, error.end) for error in segment.errors if error.engine == choice.engine]
        for word in WORD.finditer(choice.text):
            yield [any(a < word.end() and b > word.start() for a, b in own) for own in (theirs, choice.errors)]

    return np.corrcoef(np.transpose([row for both in zip(segments, choices, strict=True) for row in marks(*both)]))[
        0, 1
    ]


def measure(corpus, judge=None):
    segments = read_corpus(corpus / "test", scores=judge and corpus / "test/judges" / f"{judge}.tsv")
    engines = rating_objective(read_corpus(corpus / "train")).ranking[:3]
    found = [list(check(segments, engine, language=corpus.suffix[1:])) for engine in engines]
    truth = major_errors(segments).reshape(len(segments), -1)
    bad = np.concatenate([truth[:, segments[0].engines.index(engine)] for engine in engines]) > 0
    risks = np.array([choice.risk for own in found for choice in own])
    lengths = np.tile([len(one.source) + 1 for one in segments], len(engines))
    auc = mannwhitneyu(risks[bad], risks[~bad]).statistic / bad.sum() / (~bad).sum()
    words = fmean(word_agreement(segments, own) for own in found) if any(one.errors for one in segments) else np.nan
    return caught(risks, lengths, bad), caught(1 + 0 * risks, lengths, bad), auc, words


if __name__ == "__main__":
    rated = [corpus for corpus in corpora(data_folder(), human=True) if "mqm" in corpus.name]
    judged = [corpus for corpus in rated if (corpus / "test/judges").exists()]
    runs = [
        ("all, no judge", rated, None),
        *((f"judged, {j or 'no judge'}", judged, j) for j in (None, "gemba", "xcomet")),
    ]
    rows = [(name, np.nanmean([measure(corpus, judge) for corpus in some], 0)) for name, some, judge in runs]
    shown = [(name, *map(format, row, (".1%", ".1%", ".3f", ".3f"))) for name, row in rows]
    print_table(("corpora", "caught", "shortest first", "AUC", "words"), shown)
