"""A reranker trained on human ratings: ridge regression, with a random effect for each segment.

Ratings are few and noisy, so it has few inputs, each strongly regularised: the consensus score, agreement with the
candidates of well-rated engines, and each engine's own level. The other features join only where cross-validation
clearly favours them. The model is hexapla's own.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats, Ints
from hexapla.core.sampling import FOLDS, folds_of
from hexapla.core.segment import Segment, engines_in
from hexapla.selection.features import FeatureExtractor, FeatureSettings, fit_extractor
from hexapla.selection.ratings import Ratings, group_means
from hexapla.selection.surface import Features, engine_numbers, segment_sums, weighted_agreement
from hexapla.text.batch import Batch

_FEW = ("consensus.score",)
_FEATURE_PENALTY, _ENGINE_PENALTY = 500.0, 150.0  # each as strong as so many ratings
_PRIOR_WEIGHT = 0.06  # the weight that the consensus score and the agreement have before any rating is seen
_SEGMENT_VARIANCE = 0.5  # of ratings between segments, against that within one
_VOTE_SCALE = 20.0  # the logarithm of an engine's vote, for each unit of its level
_MARGIN = 2.0  # standard errors by which all the features must beat the few


class RatingRegression(Struct, frozen=True):
    """Arrays by engine start with an entry for the unknown engine."""

    engines: tuple[str, ...]
    votes: Floats
    levels: Floats
    spreads: Floats  # of each feature and of the agreement, within segments
    weights: Floats

    def scores(self, batch: Batch, x: Floats) -> Floats:
        numbers = engine_numbers(batch, self.engines)
        inputs = _standardised(batch, _centred_features(batch, x, self.votes[numbers]), self.spreads)
        scores: Floats = (inputs * self.weights).sum(axis=1) + self.levels[numbers]
        return scores.round(9)  # sums over a segment differ in their last digits with the order of engines


class HumanScorer(Struct, frozen=True, tag=True, rename={"extractor": "describer", "regression": "line"}):
    extractor: FeatureExtractor
    regression: RatingRegression

    def scores(self, batch: Batch, consensus: Features) -> Floats:
        """The rating to expect above the segment's average, in standard deviations."""
        return self.regression.scores(batch, self.extractor.extract(batch, consensus))


def fit_human(
    segments: Sequence[Segment], consensus: Features, gains: Floats | None, settings: FeatureSettings | None = None
) -> tuple[HumanScorer, Floats]:
    """The scorer, and each candidate's score from one that never saw its fold."""
    batch, folds = Batch(segments), folds_of([segment.source for segment in segments])
    ratings, settings = Ratings(segments).standard, settings or FeatureSettings()
    targets = {} if gains is None else {"metrics": gains}  # an engine's ratings enter as its level
    extractor, x = fit_extractor(batch, consensus, targets, folds, settings, ("all",))

    def trial(names: Sequence[str]) -> tuple[HumanScorer, Floats]:
        own, held_out = x[:, np.isin(extractor.names, names)], np.zeros(len(x))
        priors = _PRIOR_WEIGHT * np.append(np.isin(names, _FEW), True)
        for fold in np.unique(folds):
            unseen = folds[batch.segment_of] == fold
            held_out[unseen] = _fit(batch, own, np.where(unseen, np.nan, ratings), priors).scores(batch, own)[unseen]
        return HumanScorer(extractor.narrowed(names), _fit(batch, own, ratings, priors)), held_out

    many = trial(extractor.names)
    if settings.only:
        return many
    few = trial(settings.among(extractor.names, _FEW))
    leads = _best_rated(batch, ratings, many[1]) - _best_rated(batch, ratings, few[1])
    return many if leads.sum() > _MARGIN * np.linalg.norm(leads) else few


def _best_rated(batch: Batch, ratings: Floats, scores: Floats) -> Floats:
    """For each segment, the rating of the rated candidate that scores highest."""
    order = np.lexsort((-scores, np.isnan(ratings), batch.segment_of))
    return np.nan_to_num(ratings[order[batch.bounds[:-1]]])


def _fit(batch: Batch, x: Floats, ratings: Floats, priors: Floats) -> RatingRegression:
    engines = tuple(engines_in(batch.segments))
    numbers = engine_numbers(batch, engines)
    alone = _ridge(batch, x[:, :0], numbers, ratings, priors[:0])
    votes = np.exp(np.clip(_VOTE_SCALE * alone, -6, 6))
    alike = batch.per_text(np.ones(len(numbers)))[batch.text_of]
    votes *= (np.bincount(numbers) + 1) / (np.bincount(numbers, alike) + 1)  # copies of an engine share one vote
    leads = _centred_features(batch, x, votes[numbers])
    spreads = leads.std(axis=0)
    weights, levels = np.split(
        _ridge(batch, _standardised(batch, leads, spreads), numbers, ratings, priors), [len(priors)]
    )
    return RatingRegression(engines, votes, levels, spreads, weights)


def _centred_features(batch: Batch, x: Floats, votes: Floats) -> Floats:
    """The features and the agreement, less their means in the segment."""
    inputs: Floats = np.column_stack([x, weighted_agreement(batch, votes)])
    return inputs - _segment_means(batch, inputs)


def _standardised(batch: Batch, leads: Floats, spreads: Floats) -> Floats:
    """Scaled mostly by the segment's own spread: a long segment's candidates differ more, but its ratings do not."""
    scale: Floats = np.sqrt(_segment_means(batch, leads**2)) + spreads / 2 + 1e-6
    return leads / scale


def _segment_means(batch: Batch, values: Floats) -> Floats:
    means: Floats = segment_sums(batch, values) / np.diff(batch.bounds)[batch.segment_of, None]
    return means


def _ridge(batch: Batch, inputs: Floats, numbers: Ints, ratings: Floats, priors: Floats) -> Floats:
    """Weights of the inputs, then engines' levels. Segments have random levels, so a lone rating counts too."""
    from scipy import sparse

    def indicators(places: Ints, width: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(places)), (np.arange(len(places)), places)), shape=(len(places), width))

    rated, engines = np.isfinite(ratings), int(numbers.max()) + 1
    y = ratings[rated] - ratings[rated].sum() / max(rated.sum(), 1)
    table = sparse.hstack([sparse.csr_array(inputs[rated]), indicators(numbers[rated], engines), y[:, None]]).tocsr()
    sums = indicators(batch.segment_of[rated], len(batch.segments)).T @ table
    shared = sparse.diags_array(1 / (1 / _SEGMENT_VARIANCE + batch.per_segment(rated * 1.0)))
    products = (table.T @ table - sums.T @ shared @ sums).toarray()
    penalties = np.repeat([_FEATURE_PENALTY, _ENGINE_PENALTY], [len(priors), engines])
    pulls = products[:-1, -1] + penalties * np.append(priors, np.zeros(engines))
    return np.asarray(np.linalg.solve(products[:-1, :-1] + np.diag(penalties), pulls), np.float64)


_ROUNDS = 5


def rating_correlation(segments: Sequence[Segment], scores: Floats) -> float:
    """By how many standard errors held-out scores correlate with the ratings, beyond what the engine tells.

    The gain over the best engine rests on two ratings a segment, and is noisy: on 275 segments, other folds can turn
    +0.05 into -0.06. This uses the ratings of all the candidates, and so is far steadier.
    Each fold's scores come from another reranker, with its own opinion of the engines.
    """
    batch, ratings, folds = Batch(segments), Ratings(segments).standard, folds_of([s.source for s in segments])
    rated = np.isfinite(ratings)
    owners = batch.segment_of[rated]
    engines = batch.engine_numbers[rated]
    engines = engines * FOLDS + folds[owners]
    shared = np.bincount(owners)[owners] > 1  # a segment's only rating is set against its engine's others
    x, y = scores[rated], ratings[rated]
    for _ in range(_ROUNDS):
        x, y = (values - shared * group_means(owners, values) for values in (x, y))
        x, y = (values - group_means(engines, values) for values in (x, y))
    agreement = np.bincount(owners, (x * y).round(9))
    return float(agreement.sum() / (np.linalg.norm(agreement) + 1e-9))
