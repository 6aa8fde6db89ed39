"""The score that needs no training: what the shipped weights expect raters to think of each candidate."""

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats
from hexapla.estimation.texts import Features, evidence_of
from hexapla.estimation.weights import shipped_weights
from hexapla.text.batch import Batch


class ShippedWeights(Struct, frozen=True, tag=True):
    """The reranker of a model that has learned nothing."""


def prior_scores(batch: Batch, votes: Floats) -> Floats:
    """The rating to expect above the segment's average, in standard deviations. `votes` are by candidate."""
    weights, candidates = shipped_weights(), np.flatnonzero(~batch.is_source & ~batch.is_reference)
    features = evidence_of(batch, votes, candidates, weights.words).features
    scores = np.zeros(len(batch.texts))
    scores[candidates] = weights.prior(standardised(batch, votes, features, weights.spreads))
    return scores[batch.text_of].round(9)


def standardised(batch: Batch, votes: Floats, features: Features, spreads: dict[str, float]) -> Features:
    """Of the distinct candidates, mostly by their segment's own spread: a long one's differ more, but not in rating."""
    is_candidate = ~batch.is_source & ~batch.is_reference
    groups, shares = batch.group_of[is_candidate], batch.per_text(votes)[is_candidate]

    def one(values: Floats, usual: float) -> Floats:
        leads = values - np.bincount(groups, shares * values)[groups]
        return np.asarray(leads / (np.sqrt(np.bincount(groups, shares * leads**2))[groups] + usual / 2))

    return {name: one(features[name], usual) for name, usual in spreads.items()}
