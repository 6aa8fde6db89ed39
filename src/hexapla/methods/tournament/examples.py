"""A corpus as a tournament learns from it: held-out features of its candidates, and labelled pairs of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Bools, Floats, Ints
from hexapla.base.errors import InputError
from hexapla.corpus.folds import folds_of
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment
from hexapla.features.candidate.describer import Describer, fit_describer
from hexapla.features.candidate.plain import Features
from hexapla.methods.human.ratings import Ratings
from hexapla.methods.tournament.cascade import Cascade
from hexapla.methods.tournament.referee import Pairs
from hexapla.methods.tournament.round_robin import rounds
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.text.batch import Batch

PAIRS = 100_000  # more are sampled
USUAL_FEATURES = ("consensus", "engine", "surface", "fluency", "marks")
_DISPUTED = 0.2  # the weight left to a pair that a metric of the cascade orders against the training metrics


class Examples(NamedTuple):
    batch: Batch
    describer: Describer
    x: Floats  # [candidate, feature]
    folds: Ints  # each candidate's
    pairs: Pairs


class _Drawn(NamedTuple):
    """Pairs with their `Order`, and a random rank within the deciding step."""

    first: Ints
    second: Ints
    steps: Ints
    margins: Floats
    ranks: Floats

    def where(self, kept: Bools | Ints) -> "_Drawn":
        return _Drawn(self.first[kept], self.second[kept], self.steps[kept], self.margins[kept], self.ranks[kept])


def examples_of(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    consensus: Features,
    gains: Floats | None,
    settings: TournamentSettings,
    most: int | None = PAIRS,
) -> Examples:
    """`consensus` holds held-out features, and `gains` each candidate's worth under the training metrics."""
    batch, folds = Batch(segments), folds_of([segment.source for segment in segments])
    cascade = Cascade(batch, language, settings.cascade, settings.prefer)
    pairs = labelled_pairs(batch, cascade, gains, most)
    if not len(pairs.first) and settings.cascade != TournamentSettings().cascade:
        steps = ",".join(settings.cascade)
        raise InputError(f"The cascade {steps} orders no pair of this corpus; add a step that it has the data for")
    targets = {} if gains is None else {"metrics": gains}
    if any(segment.judgments for segment in segments):
        targets["human"] = Ratings(segments).standard
    describer, x = fit_describer(batch, consensus, targets, folds, settings.features, USUAL_FEATURES)
    return Examples(batch, describer, x, folds[batch.segment_of], pairs)


def labelled_pairs(batch: Batch, cascade: Cascade, gains: Floats | None, most: int | None) -> Pairs:
    """The pairs that the cascade orders. Past `most`, those of its early steps are kept first."""
    chance, worst = np.random.default_rng(0), np.inf
    found = [_Drawn(*np.zeros((3, 0), np.int64), *np.zeros((2, 0)))]
    for one, other in rounds(batch):
        margins, steps = cascade.order(one, other)
        ranks = steps + chance.random(len(steps))
        found.append(_Drawn(one, other, steps, margins, ranks).where((steps >= 0) & (ranks < worst)))
        if most and sum(len(part.ranks) for part in found) > 2 * most:
            found = [_lowest(found, most)]
            worst = found[0].ranks.max()
    first, second, steps, margins, _ = _lowest(found, most)
    stakes = np.zeros(len(first)) if gains is None else np.nan_to_num(gains[first] - gains[second])
    return Pairs(first, second, margins > 0, _weights(cascade, margins, steps, stakes))


def _lowest(parts: Sequence[_Drawn], most: int | None) -> _Drawn:
    joined = _Drawn(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.where(np.sort(np.argsort(joined.ranks)[:most]))


def _weights(cascade: Cascade, margins: Floats, steps: Ints, stakes: Floats) -> Floats:
    """A pair weighs what a wrong call would cost: in people's or the user's scores, or else in the training metrics.

    One metric alone has a leaning, as Meteor has to long output, and the weights keep that from being learned.
    """
    by_metric = np.array(cascade.metric_steps)[steps] & stakes.any()
    weights = np.where(by_metric, abs(stakes) * np.where(stakes * margins > 0, 1, _DISPUTED), abs(margins))
    kinds = np.where(by_metric, len(cascade.metric_steps), steps)
    return weights / (np.bincount(kinds, weights)[kinds] / np.bincount(kinds)[kinds] + 1e-12) + 1e-3
