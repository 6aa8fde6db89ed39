"""The paper's out-of-domain trial: a router trained on one en-de year routes the next, beside one trained on that year.

Only engines that took part in both years count. Gains are over the engine that was best in the training data.
"""

from itertools import pairwise

from common import corpora, data_folder, print_table
from sacrebleu import BLEU, CHRF

from hexapla.core.languages import parse_pair
from hexapla.core.sampling import folds_of
from hexapla.core.segment import engines_in
from hexapla.formats.opening import read_corpus
from hexapla.routing.router import by_engine, fit_router
from hexapla.selection.objective import DEFAULT_METRICS, metric_objective

PAIR = parse_pair("en-de")


def trial(trained_on, tested_on, engines):
    known, new = read_corpus(trained_on / "train", engines=engines), read_corpus(tested_on / "test", engines=engines)
    objective = metric_objective(known, PAIR, DEFAULT_METRICS)
    ranking, folds = objective.ranking, folds_of([segment.source for segment in known])
    router = fit_router(known, PAIR, ranking, by_engine(known, ranking, objective.gains), folds).router
    sources, references = [segment.source for segment in new], [[segment.references[0] for segment in new]]

    def scores(picks):
        texts = [segment.text_of(ranking[pick]) for segment, pick in zip(new, picks, strict=True)]
        return [metric.corpus_score(texts, references).score for metric in (CHRF(), BLEU(force=True))]

    best, cells = scores([0] * len(new)), []
    for preferences in (router.preferences(sources), router.advantage.predict(sources)):
        ours = scores(preferences.argmax(1))
        cells.append(f"{ours[0] - best[0]:+.2f} / {ours[1] - best[1]:+.2f}")
    return trained_on.name, tested_on.name, len(engines), ranking[0], *cells


if __name__ == "__main__":
    years = [corpus for corpus in corpora(data_folder()) if corpus.suffix == f".{PAIR}"]
    rows = []
    for earlier, later in pairwise(years):
        shared = set.intersection(*(set(engines_in(read_corpus(year / "train"))) for year in (earlier, later)))
        rows += [trial(year, later, sorted(shared)) for year in (earlier, later)]
    print_table(("trained on", "routed", "engines", "best", "chrF / BLEU", "without the fixed fallback"), rows)
