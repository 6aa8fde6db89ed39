"""Fits the weights that ship in the package, from the train/ halves of the corpora. It reads no test/ half.

It first prints what each corpus gets from weights fitted to the others, by which the settings here were chosen.
With --write it then replaces the package's file.
"""

import json
import random
import sys
from statistics import fmean, median

import msgspec
import numpy as np
from common import caught, corpora, data_folder, print_table
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import mannwhitneyu, rankdata, spearmanr

from hexapla import read_corpus
from hexapla.core.arrays import owners_of
from hexapla.core.languages import parse_pair
from hexapla.estimation.estimator import DOUBTFUL
from hexapla.estimation.judges import JudgeScale, scores_of
from hexapla.estimation.labels import major_errors
from hexapla.estimation.texts import evidence_of
from hexapla.estimation.weights import FILE, Regressions, ShippedModels, WeightedSum
from hexapla.estimation.words import WORD_FEATURES
from hexapla.learners.logistic import fit_logistic, sigmoid
from hexapla.selection.consensus.statistics import untrained_consensus
from hexapla.selection.objective import metric_objective
from hexapla.selection.prior import standardised
from hexapla.selection.ratings import Ratings
from hexapla.text.batch import Batch

CREDIT = (
    "Fitted to ratings and error spans by the WMT23 and WMT24 raters and the professional translators of Freitag et "
    "al. (2021) and Zouhar et al. (2024), and to the scores of participants in the WMT23 metrics task."
)
RISK = ("doubt", "strong doubt", "missing share", "shorter", "few peers")
QUALITY = ("strong doubt a word", "mean doubt", "missing share", "shorter", "few peers")  # none grows with length
PRIOR = ("missing", "strong doubt", "mean doubt", "shorter", "longer", "capitals", "lone share", "bigram votes")
SCALES = {"mqm": ["gemba"], "metricx": ["metricx"], "comet": ["xcomet", "cometkiwi"]}
WORD_PENALTY, TEXT_PENALTY, PRIOR_PENALTY = 0.04, 0.003, 0.001
REFERENCED_SEGMENTS, REFERENCED_WEIGHT = 500, 0.5
WORDS_DRAWN, TOP = 20_000, 3


class Outputs:
    def __init__(self, name, segments):
        self.name, self.batch = name, Batch(segments)
        self.votes = untrained_consensus(segments).voters.votes(self.batch).uniform

    def evidence(self, word_weights, texts=None):
        return evidence_of(self.batch, self.votes, self.batch.text_of if texts is None else texts, word_weights)

    def prior_table(self, word_weights, spreads):
        """[segment, engine, feature]"""
        batch, texts = self.batch, np.flatnonzero(~self.batch.is_source)
        columns = standardised(batch, self.votes, self.evidence(word_weights, texts).features, spreads)
        table = np.column_stack(list(columns.values()))[np.searchsorted(texts, batch.text_of)]
        return table.reshape(len(batch.segments), -1, len(spreads))

    def centred(self, values):
        by_segment = values.reshape(len(self.batch.segments), -1)
        return by_segment - by_segment.mean(1, keepdims=True)


class Sample(Outputs):
    """A rated corpus, or a copy with fewer engines, with a row for each candidate or for each of its words."""

    def __init__(self, name, segments, top):
        super().__init__(name, segments)
        self.is_mqm = "mqm" in name
        self.is_top, self.major = np.isin(self.batch.engines, top), major_errors(segments)
        self.ratings = Ratings(segments).points
        self.words = self.evidence(WeightedSum({"votes": 0})).words
        penalties = (self.ratings.max() - self.ratings) / (np.diff(self.words.bounds) + 1)
        self.quality = 1 - rankdata(penalties) / (len(penalties) + 1)
        self.marked = self._marked() if any(segment.errors for segment in segments) else None

    @property
    def leads(self):
        return self.centred(self.ratings) / self.ratings.std()

    def _marked(self):
        batch, (tokens, bounds, _) = self.batch, self.words
        origins = batch.words.text_bounds[batch.text_of[owners_of(bounds)]]
        starts, ends, marked = batch.words.starts[tokens] - origins, batch.words.ends[tokens] - origins, 0 * tokens
        for first, segment in zip(batch.bounds, batch.segments, strict=False):
            for error in segment.errors:
                at = first + segment.engines.index(error.engine)
                own = slice(bounds[at], bounds[at + 1])
                marked[own] |= (error.start < ends[own]) & (error.end > starts[own])
        return marked


def samples_of(corpus):
    """The second has two to four engines for each segment, as most users do."""
    segments = read_corpus(corpus / "train", scores=sorted(corpus.glob("train/judges/*")))
    engines, draw = segments[0].engines, random.Random(0)
    means = Ratings(segments).points.reshape(len(segments), -1).mean(0)
    top = [engines[at] for at in np.argsort(-means)[:TOP]]
    fewer = [segment.only(draw.sample(engines, min(draw.randint(2, 4), len(engines)))) for segment in segments]
    return Sample(corpus.name, segments, top), Sample(corpus.name, fewer, top)


def regression(names, parts, penalty):
    """Parts are (corpus, features, outcomes, is_top). Raters differ in strictness, so each corpus has its offsets.

    The bias is the usual offset for the best engines of an MQM corpus.
    """
    x = np.vstack([np.column_stack([features[name] for name in names]) for _, features, _, _ in parts])
    labels = np.concatenate([np.where(top, f"{corpus} top", corpus) for corpus, _, _, top in parts])
    kinds, groups = np.unique(labels, return_inverse=True)
    sizes = np.concatenate([np.full(len(y), len(y)) for _, _, y, _ in parts])
    centre, spread, counts = x.mean(0), x.std(0) + 1e-6, sizes**-0.5 / (sizes**-0.5).sum()
    design = np.column_stack([(x - centre) / spread, np.eye(len(kinds))[groups]])
    precisions = np.repeat([penalty, 1e-6], [len(names), len(kinds)])
    found = fit_logistic(design, np.concatenate([y for _, _, y, _ in parts]), 0 * precisions, precisions, counts)
    weights, offsets = found[: len(names)] / spread, dict(zip(kinds, found[len(names) :], strict=True))
    bias = median(offset for kind, offset in offsets.items() if "mqm" in kind and kind.endswith(" top"))
    return WeightedSum(
        dict(zip(names, weights.round(4).tolist(), strict=True)), round(float(bias - centre @ weights), 4)
    )


def fit_words(samples):
    parts = []
    for sample in (one for one in samples if one.marked is not None):
        drawn = np.random.default_rng(0).permutation(len(sample.marked))[: WORDS_DRAWN // (2 - sample.is_mqm)]
        features = dict(zip(WORD_FEATURES, sample.words.features[:, drawn], strict=True))
        is_top = sample.is_top[owners_of(sample.words.bounds)][drawn]
        parts.append((sample.name, features, sample.marked[drawn], is_top))
    fitted = regression(WORD_FEATURES, parts, WORD_PENALTY)
    usual = fmean(WeightedSum(fitted.weights)(features).mean() for _, features, _, _ in parts)
    return WeightedSum(fitted.weights, round(-usual, 4))


def judged_features(sample, features, peers):
    for judge in sample.batch.segments[0].scores or ():
        scores = scores_of(sample.batch.segments, judge)
        yield features | {"peers": peers(features), "judge": JudgeScale.of(scores).standard(scores)}


def fit_outcome(samples, features, names, outcome):
    parts = [(one.name, features[one], outcome(one), one.is_top) for one in samples]
    peers = regression(names, parts, TEXT_PENALTY)
    judged = [
        (one.name, own, outcome(one), one.is_top)
        for one in samples
        for own in judged_features(one, features[one], peers)
    ]
    both, alone = (regression((name, "judge"), judged, TEXT_PENALTY) for name in ("peers", "words"))
    # Two corpora do not show the usual rate of errors, so a judge leaves the mean of all the corpora as it is.
    tops = [{name: x[one.is_top] for name, x in features[one].items()} for one in samples if one.is_mqm]
    usual, words = fmean(peers(top).mean() for top in tops), fmean(top["words"].mean() for top in tops)
    lead = fmean(own["judge"][top].mean() for _, own, _, top in judged)
    at_means = {"peers": usual, "words": words, "judge": lead}
    both, alone = (
        WeightedSum(one.weights, round(float(usual - WeightedSum(one.weights)(at_means)), 4)) for one in (both, alone)
    )
    return Regressions(peers, both, alone)


def referenced(corpus):
    """Gains in chrF and BLEU, on the scale of ratings, keep the weights from what only a few corpora favour."""
    sample = Outputs(corpus.name, read_corpus(corpus / "train")[:REFERENCED_SEGMENTS])
    gains = metric_objective(sample.batch.segments, parse_pair(corpus.suffix[1:]), ("chrf", "bleu")).gains
    sample.leads = 0.5 * sample.centred(gains.clip(*np.quantile(gains, [0.01, 0.99]))) / sample.centred(gains).std()
    return sample


def fit_prior(rated, others, word_weights):
    """For the highest rating of a softly picked candidate. Least squares would attend to the worst ones."""
    features = [(one, one.evidence(word_weights).features) for one in rated]
    spreads = {name: round(median(float(one.centred(x[name]).std()) for one, x in features), 4) for name in PRIOR}
    cases = [(one.prior_table(word_weights, spreads), one.leads) for one in (*rated, *others)]
    counts = np.repeat([1, REFERENCED_WEIGHT], [len(rated), len(others)])

    def loss(weights):
        value, gradient = PRIOR_PENALTY * weights @ weights / 2, PRIOR_PENALTY * weights
        for (x, y), count in zip(cases, counts / counts.sum(), strict=True):
            shares = softmax(x @ weights, axis=1)
            means = (shares * y).sum(1, keepdims=True)
            value -= count * means.mean()
            gradient = gradient - count * np.einsum("se,sef->f", shares * (y - means), x) / len(x)
        return value, gradient

    weights = minimize(loss, np.zeros(len(PRIOR)), jac=True, method="L-BFGS-B").x
    scale = median((x @ weights * y).sum() / ((x @ weights) ** 2).sum() for x, y in cases[: len(rated)])
    return WeightedSum(dict(zip(PRIOR, (scale * weights).round(4).tolist(), strict=True))), spreads


def word_agreement(sample, doubts):
    engines = np.array(sample.batch.engines)[owners_of(sample.words.bounds)]
    top = np.unique(np.array(sample.batch.engines)[sample.is_top])
    return fmean(np.corrcoef(sample.marked[engines == e], doubts[engines == e] > DOUBTFUL)[0, 1] for e in top)


def quantiles(samples, judges):
    scores = np.concatenate([scores_of(one.batch.segments, judge) for one in samples for judge in judges])
    return tuple(np.nanquantile(scores, np.linspace(0, 1, 41), method="nearest").round(3).tolist())


def fit(pairs, others):
    whole, samples = [one for one, _ in pairs], [one for pair in pairs for one in pair]
    words = fit_words(samples)
    features = {one: one.evidence(words).features for one in samples}
    risk = fit_outcome(samples, features, RISK, lambda one: one.major)
    quality = fit_outcome([one for one in samples if one.is_mqm], features, QUALITY, lambda one: one.quality)
    scales = {name: quantiles(whole, judges) for name, judges in SCALES.items()}
    return ShippedModels(CREDIT, words, risk, quality, *fit_prior(whole, others, words), scales)


def held_out(sample, weights):
    """Each figure is for the best engines, but the last: the rating of the picks, less the best engine's."""
    top, evidence = sample.is_top, sample.evidence(weights.words)
    risks, bad = sigmoid(weights.risk.peers(evidence.features))[top], sample.major[top] > 0.5
    lengths = np.array([len(one.source) + 1 for one in sample.batch.segments])[sample.batch.segment_of[top]]
    auc = mannwhitneyu(risks[bad], risks[~bad]).statistic / bad.sum() / (~bad).sum()
    rank = spearmanr(weights.quality.peers(evidence.features)[top], sample.quality[top]).statistic
    words = np.nan if sample.marked is None else word_agreement(sample, evidence.doubts)
    ratings = sample.leads
    picks = (sample.prior_table(weights.words, weights.spreads) @ list(weights.prior.weights.values())).argmax(1)
    gain = ratings[np.arange(len(picks)), picks].mean() - ratings.mean(0).max()
    return [*([caught(risks, lengths, bad), auc, rank, words] if sample.is_mqm else [np.nan] * 4), gain]


if __name__ == "__main__":
    pairs = [samples_of(corpus) for corpus in corpora(data_folder(), human=True)]
    others = list(map(referenced, corpora(data_folder())))
    rows = {pair[0].name: held_out(pair[0], fit([one for one in pairs if one is not pair], others)) for pair in pairs}
    rows["mean"] = np.nanmean(list(rows.values()), axis=0)
    shown = [(name, *("" if np.isnan(figure) else f"{figure:.3f}" for figure in row)) for name, row in rows.items()]
    print_table(("left out", "caught", "AUC", "quality, Spearman", "words, MCC", "picks, sd"), shown)
    if "--write" in sys.argv:
        parts = msgspec.to_builtins(fit(pairs, others)).items()
        FILE.write_text("{\n" + ",\n".join(f' "{name}": {json.dumps(part)}' for name, part in parts) + "\n}\n")
