"""A reranker that predicts human ratings: ridge regression on the differences within each segment.

Ratings are few and noisy, so it has few inputs: the shipped weights' score, the consensus that references trained,
agreement with the candidates of good engines, and each engine's own level. Their weights start from those usual in
the rated corpora. The other features join only where cross-validation clearly favours them.

Judges teach only the levels, which ratings then correct: a judge's taste in wording did not carry over to raters.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.arrays import Floats, Ints
from hexapla.core.sampling import FOLDS, folds_of
from hexapla.core.segment import Segment, engines_in
from hexapla.estimation.judges import NO_SCALES, JudgeScale, Scales, standard_scores
from hexapla.selection.consensus.votes import Voters
from hexapla.selection.features import PRIOR, FeatureExtractor, FeatureSettings, fit_extractor
from hexapla.selection.judged import judges_leads
from hexapla.selection.ratings import Ratings, correlation_beyond_engines
from hexapla.selection.surface import Features, engine_numbers, segment_sums, weighted_agreement
from hexapla.text.batch import Batch

_CONSENSUS = "consensus.score"
_USUAL_WEIGHTS, _AGREEMENT_WEIGHT = {PRIOR: 0.08, _CONSENSUS: 0.2}, 0.13  # before any rating is seen
_FEATURE_PENALTY, _ENGINE_PENALTY, _JUDGE_PENALTY = 1000.0, 150.0, 50.0  # each as strong as so many ratings
_VOTE_SCALE = 20.0  # the logarithm of an engine's vote, for each unit of its level
_LEADER = 0.05  # added to the best engine's level, since leaving it for a near tie adds only variance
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
    segments: Sequence[Segment],
    consensus: Features,
    gains: Floats | None,
    settings: FeatureSettings | None = None,
    judges: Scales = NO_SCALES,
) -> tuple[HumanScorer, Floats]:
    """The scorer, and each candidate's score from one that never saw its fold. `gains` are by any references."""
    batch, folds = Batch(segments), folds_of([segment.source for segment in segments])
    labels, settings = (
        np.array([Ratings(segments).standard, standard_scores(segments, judges)]),
        settings or FeatureSettings(),
    )
    targets = {} if gains is None else {"metrics": gains}  # an engine's ratings enter as its level
    extractor, x = fit_extractor(batch, consensus, targets, folds, settings, ("all",))
    usual = _USUAL_WEIGHTS if gains is not None else {PRIOR: _USUAL_WEIGHTS[PRIOR]}

    def trial(names: Sequence[str]) -> tuple[HumanScorer, Floats]:
        names = [name for name in names if settings.only or not name.startswith("scores.")]  # see `weigh_judges`
        own, held_out = x[:, np.isin(extractor.names, names)], np.zeros(len(x))
        priors = np.array([*(usual.get(name, 0) for name in names), _AGREEMENT_WEIGHT])
        for fold in np.unique(folds):
            unseen = folds[batch.segment_of] == fold
            held_out[unseen] = _fit(batch, own, np.where(unseen, np.nan, labels), priors).scores(batch, own)[unseen]
        return HumanScorer(extractor.narrowed(names), _fit(batch, own, labels, priors)), held_out

    if settings.only:
        return trial(extractor.names)
    few = trial(settings.among(extractor.names, tuple(usual)))
    if np.isnan(labels[0]).all():
        return few
    many = trial(extractor.names)
    leads = _best_rated(batch, labels[0], many[1]) - _best_rated(batch, labels[0], few[1])
    return many if leads.sum() > _MARGIN * np.linalg.norm(leads) else few


def taught_by_judges(segments: Sequence[Segment], voters: Voters, judges: Scales) -> HumanScorer:
    """From the judges' scores alone, with no cross-validation."""
    batch, extractor = Batch(segments), FeatureExtractor((PRIOR,), None, None, {}, {}, voters)
    judged, priors = standard_scores(segments, judges), np.array([_USUAL_WEIGHTS[PRIOR], _AGREEMENT_WEIGHT])
    labels = np.array([np.full(len(judged), np.nan), judged])
    return HumanScorer(extractor, _fit(batch, extractor.extract(batch, {}), labels, priors))


def weigh_judges(segments: Sequence[Segment], scores: Floats, judges: Scales) -> dict[str, JudgeScale]:
    """Each judge's weight, by what it tells of the ratings beyond the out-of-fold `scores`."""
    batch = Batch(segments)
    if not (leads := judges_leads(batch, judges)):
        return dict(judges)
    priors, engines = np.array([judges[name].weight for name in leads] + [0]), np.zeros(len(scores), np.int64)
    weights = _ridge(
        batch,
        np.column_stack(list(leads.values())),
        engines,
        Ratings(segments).standard - scores,
        priors,
        _JUDGE_PENALTY,
    )
    return {**judges, **{n: replace(judges[n], weight=float(w)) for n, w in zip(leads, weights.round(9), strict=False)}}


def _best_rated(batch: Batch, ratings: Floats, scores: Floats) -> Floats:
    """For each segment, the rating of the rated candidate that scores highest."""
    order = np.lexsort((-scores, np.isnan(ratings), batch.segment_of))
    return np.nan_to_num(ratings[order[batch.bounds[:-1]]])


def _fit(batch: Batch, x: Floats, labels: Floats, priors: Floats) -> RatingRegression:
    """`labels` are the candidates' ratings and their judges' scores, both standard, and NaN where there is none."""
    engines, (ratings, judged) = tuple(engines_in(batch.segments)), labels
    numbers = engine_numbers(batch, engines)

    def levels_by(values: Floats, start: Floats | None = None) -> Floats:
        return _ridge(batch, x[:, :0], numbers, values, np.zeros(len(engines) + 1) if start is None else start)

    usual = levels_by(ratings, levels_by(judged))
    votes = np.exp(np.clip(_VOTE_SCALE * usual, -6, 6))
    alike = batch.per_text(np.ones(len(numbers)))[batch.text_of]
    votes *= (np.bincount(numbers) + 1) / (np.bincount(numbers, alike) + 1)  # copies of an engine share one vote
    leads = _centred_features(batch, x, votes[numbers])
    spreads = leads.std(axis=0)
    inputs = _standardised(batch, leads, spreads)
    start = np.append(priors, levels_by(judged - inputs @ priors))
    weights, levels = np.split(_ridge(batch, inputs, numbers, ratings, start), [len(priors)])
    levels += min(_LEADER, usual.max()) * np.isclose(usual, usual.max())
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


def _ridge(
    batch: Batch, inputs: Floats, numbers: Ints, ratings: Floats, priors: Floats, penalty: float = _FEATURE_PENALTY
) -> Floats:
    """Weights of the inputs, then engines' levels, from the differences within each segment.

    Ranks have no level of their own, and the candidates that get rated are the favourites, so comparing segments
    would mislead. Only lone ratings are compared with each other.
    """
    if np.isnan(ratings).all():
        return priors
    from scipy import sparse

    def indicators(places: Ints, width: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(places)), (np.arange(len(places)), places)), shape=(len(places), width))

    rated, engines = np.isfinite(ratings), len(priors) - inputs.shape[1]
    owners, distinct = batch.segment_of[rated], np.bincount(batch.group_of, batch.per_text(1.0 * rated) > 0)
    groups = np.unique(np.where(distinct[owners] > 1, owners, -1), return_inverse=True)[1]
    columns = [sparse.csr_array(inputs[rated]), indicators(numbers[rated], engines), ratings[rated, None]]
    table = sparse.hstack(columns).tocsr()
    sums = indicators(groups, int(groups.max()) + 1).T @ table
    products = (table.T @ table - sums.T @ sparse.diags_array(1 / np.bincount(groups)) @ sums).toarray()
    penalties = np.repeat([penalty, _ENGINE_PENALTY], [inputs.shape[1], engines])
    pulls = products[:-1, -1] + penalties * priors
    return np.asarray(np.linalg.solve(products[:-1, :-1] + np.diag(penalties), pulls), np.float64)


def rating_correlation(segments: Sequence[Segment], scores: Floats) -> float:
    """By how many standard errors held-out scores correlate with the ratings, beyond what the engine tells.

    The gain over the best engine rests on two ratings a segment, and is noisy: on 275 segments, other folds can turn
    +0.05 into -0.06. This uses the ratings of all the candidates, and so is far steadier.
    Each fold's scores come from another reranker, with its own opinion of the engines.
    """
    batch, ratings, folds = Batch(segments), Ratings(segments).standard, folds_of([s.source for s in segments])
    engines = batch.engine_numbers * FOLDS + folds[batch.segment_of]
    return correlation_beyond_engines(batch.segment_of, engines, scores, ratings)
