"""The tournament's vectors, learners and scopes beside the default method, by cross-validation on each train/.

Every setting shares a corpus's features and labelled pairs. Gains are over the engine that is best on that corpus.
"""

import time
from collections import defaultdict

import numpy as np
from common import corpora, data_folder, print_table
from msgspec.structs import replace

from hexapla.core.console import progress
from hexapla.core.languages import parse_pair
from hexapla.formats.opening import read_corpus
from hexapla.model.fitting import fit_reranker
from hexapla.selection.features import FeatureSettings
from hexapla.selection.objective import DEFAULT_METRICS, metric_objective
from hexapla.selection.ranking import pick
from hexapla.selection.tournament.classifier import TournamentSettings
from hexapla.selection.tournament.labels import USUAL_FEATURES, training_pairs
from hexapla.selection.tournament.round_robin import round_robin
from hexapla.selection.tournament.training import held_out_comparator

BASE, EVERYTHING = TournamentSettings(vector="difference"), FeatureSettings(("all",))
PAPER = FeatureSettings(("surface", "source", "fluency"))
SETTINGS = {
    "**the default tournament:** joint, logistic, global": TournamentSettings(),
    **{f"difference, {name}, global": replace(BASE, learner=name) for name in ("logistic", "svm", "rbf", "trees")},
    **{f"{name}, logistic, global": replace(BASE, vector=name) for name in ("single", "binarised")},
    **{f"difference, logistic, {name}": replace(BASE, scope=name) for name in ("engine", "pair")},
    "difference, logistic, global; all features": replace(BASE, features=EVERYTHING),
    "difference, logistic, global; the 8 best of all": replace(BASE, features=EVERYTHING, select=8),
    "the paper's: binarised, rbf, global; no consensus": replace(
        BASE, vector="binarised", learner="rbf", features=PAPER
    ),
}


def gains(fit, scores):
    objective = fit.objective
    picks = objective.bounds[:-1] + [choice.place for choice in pick(objective.segments, scores, objective.ranking)]
    ours, best = (objective.statistics[own].sum(0) for own in (picks, objective.best_engine_picks(objective.ranking)))
    return np.subtract(objective.scores(ours), objective.scores(best))


def measure(corpus):
    """For each row of the table: its gains, its pairwise accuracy and its CPU seconds."""
    segments, language = read_corpus(corpus / "train"), parse_pair(corpus.suffix[1:])
    fit = fit_reranker(segments, language)
    importance = metric_objective(segments, language, DEFAULT_METRICS).gains
    examples = training_pairs(
        segments, language, fit.consensus.held_out.features(), importance, replace(BASE, features=EVERYTHING)
    )
    pairs = examples.pairs._replace(weights=np.ones(len(examples.pairs.weights)))
    accuracy = pairs.accuracy(lambda first, second: fit.scores[first] - fit.scores[second])
    yield "the default method", gains(fit, fit.scores), accuracy, 0
    for name, settings in SETTINGS.items():
        groups = settings.features.only or USUAL_FEATURES
        columns = ["all" in groups or feature.split(".")[0] in groups for feature in examples.extractor.names]
        start = time.process_time()
        comparator = held_out_comparator(examples._replace(x=examples.x[:, columns]), settings)
        scores = round_robin(examples.batch, comparator)
        seconds = time.process_time() - start
        yield name, gains(fit, scores), pairs.where(slice(None, None, 5)).accuracy(comparator), seconds


def row(name, by_metrics, by_people):
    metric_gains, accuracies, seconds = zip(*by_metrics, strict=True)
    means = *np.mean(metric_gains, axis=0), np.min(metric_gains)
    human = f"{np.mean([gain for gain, _, _ in by_people]):+.2f}" if by_people else ""
    return name, *(f"{mean:+.2f}" for mean in means), f"{np.mean(accuracies):.1%}", human, f"{np.mean(seconds):.1f}"


if __name__ == "__main__":
    results = defaultdict(lambda: ([], []))
    for human in (False, True):
        for corpus in progress(corpora(data_folder(), human), "Corpora"):
            for name, *figures in measure(corpus):
                results[name][human].append(figures)
    header = "setting", "chrF", "BLEU", "worst", "accuracy", "human, sd", "added CPU s"
    print_table(header, [row(name, *own) for name, own in results.items()])
