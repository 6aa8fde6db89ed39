"""Training a tournament, with feature selection by permutation importance, and scoring with it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import log, progress
from hexapla.core.languages import LanguagePair
from hexapla.core.parallel import map_in_order
from hexapla.core.segment import Segment, engines_in
from hexapla.selection.features import FeatureExtractor
from hexapla.selection.surface import Features, engine_numbers
from hexapla.selection.tournament.classifier import (
    LabelledPairs,
    PairwiseClassifier,
    TournamentSettings,
    fit_pairwise_classifier,
)
from hexapla.selection.tournament.labels import TrainingPairs, training_pairs
from hexapla.selection.tournament.round_robin import Comparator, canonical_order, round_robin
from hexapla.text.batch import Batch


class Tournament(
    Struct, frozen=True, tag=True, rename={"extractor": "describer", "classifier": "referee", "importance": "worth"}
):
    engines: tuple[str, ...]
    extractor: FeatureExtractor
    classifier: PairwiseClassifier
    importance: dict[str, float]  # of each feature, where selection or the report measured it

    def comparator(self, batch: Batch, consensus: Features) -> Comparator:
        return self.classifier.comparator(self.extractor.extract(batch, consensus), engine_numbers(batch, self.engines))

    def scores(self, batch: Batch, consensus: Features) -> Floats:
        return round_robin(batch, self.comparator(batch, consensus))


def fit_tournament(
    segments: Sequence[Segment],
    language: LanguagePair | None,
    consensus: Features,
    gains: Floats | None,
    settings: TournamentSettings | None = None,
) -> tuple[Tournament, Floats]:
    """The tournament, and each candidate's score in one that never saw its fold."""
    settings = settings or TournamentSettings()
    examples = training_pairs(segments, language, consensus, gains, settings)
    engines = tuple(engines_in(segments))
    numbers, names = engine_numbers(examples.batch, engines), examples.extractor.names
    importance = (
        permutation_importance(examples, numbers, examples.pairs, settings)
        if settings.select or settings.report
        else None
    )
    columns = _selected(importance, len(names), settings)
    classifier = fit_pairwise_classifier(examples.x[:, columns], numbers, examples.pairs, settings)
    importances = {} if importance is None else dict(zip(names, importance.tolist(), strict=True))
    tournament = Tournament(engines, examples.extractor.narrowed(names[at] for at in columns), classifier, importances)
    if importances:
        log.info("%s", importance_table(importances, tournament.extractor.names))
    return tournament, round_robin(examples.batch, held_out_comparator(examples, settings))


def held_out_comparator(examples: TrainingPairs, settings: TournamentSettings) -> Comparator:
    """Compares each pair of the corpus with a classifier that was selected and trained on the other folds."""
    numbers = engine_numbers(examples.batch, engines_in(examples.batch.segments))

    def without(fold: int) -> Comparator:
        pairs = examples.pairs.where(examples.folds[examples.pairs.first] != fold)
        importance = permutation_importance(examples, numbers, pairs, settings) if settings.select else None
        x = examples.x[:, _selected(importance, examples.x.shape[1], settings)]
        return fit_pairwise_classifier(x, numbers, pairs, settings).comparator(x, numbers)

    folds = np.unique(examples.folds).tolist()
    comparators = list(progress(map_in_order(without, folds), "Tournament", len(folds), "fold"))

    def comparator(first: Ints, second: Ints) -> Floats:
        margins = np.zeros(len(first))
        for fold, own in zip(folds, comparators, strict=True):
            held_out = examples.folds[first] == fold
            margins[held_out] = own(first[held_out], second[held_out])
        return margins

    return comparator


def _selected(importance: Floats | None, count: int, settings: TournamentSettings) -> Ints:
    return (
        np.arange(count) if importance is None else np.sort(np.argsort(-importance, kind="stable")[: settings.select])
    )


_TRIALS = 10_000  # held-out pairs


def permutation_importance(
    examples: TrainingPairs, engines: Ints, pairs: LabelledPairs, settings: TournamentSettings
) -> Floats:
    """The last fold among `pairs` is held out. Values are shuffled within a segment, where candidates compete."""
    folds, rng = examples.folds[pairs.first], np.random.default_rng(0)
    held_out = folds == folds.max(initial=0)
    classifier = fit_pairwise_classifier(examples.x, engines, pairs.where(~held_out), settings)
    trials = pairs.where(rng.permutation(np.flatnonzero(held_out))[:_TRIALS])
    order = canonical_order(examples.batch)
    shuffled = order[np.lexsort((rng.random(len(order)), examples.batch.segment_of))]
    x = examples.x.copy()
    importance = np.full(x.shape[1], trials.accuracy(classifier.comparator(x, engines)))
    for column in range(x.shape[1]):
        x[order, column] = examples.x[shuffled, column]
        importance[column] -= trials.accuracy(classifier.comparator(x, engines))
        x[:, column] = examples.x[:, column]
    return importance


def importance_table(importance: Mapping[str, float], kept: Collection[str]) -> str:
    width = max(map(len, importance))
    rows = (
        f"  {name:{width}} {100 * importance[name]:+6.2f}{'' if name in kept else '  dropped'}"
        for name in sorted(importance, key=lambda name: -importance[name])
    )
    return "\n".join(["Points of held-out pairwise accuracy lost when a feature is shuffled:", *rows])
