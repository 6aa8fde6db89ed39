"""The features of a source in Sánchez-Martínez (2011): length, hard words, familiarity and syntax.

A word is hard if, in word alignments, it moves far or becomes several words, or varies much in doing so.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arguments import checked_fields
from hexapla.core.arrays import Bools, Floats, Ints, Keys, owners_of
from hexapla.core.segment import Segment
from hexapla.routing.alignment import align, alignable
from hexapla.text.language_model import LanguageModel, train_language_model
from hexapla.text.syntax import SYNTAX_FEATURES, syntax_features
from hexapla.text.tokens import WORDS, Tokens

HARD_WORD_FEATURES = ("shift_mean", "shift_variance", "fertility_mean", "fertility_variance")


class AlignmentStatistics(NamedTuple):
    """What became of each source token in a parallel corpus. NaN is unknown."""

    keys: Keys
    pairs: Ints
    shifts: Floats  # how far from its own position its first target word stands
    fertilities: Floats  # how many target words it has


class HardWords(Struct, frozen=True):
    keys: Keys  # sorted
    passes: Bools  # [word, feature]: whether the word is above that threshold

    def __post_init__(self) -> None:
        if self.passes.shape != (len(self.keys), len(HARD_WORD_FEATURES)):
            raise ValueError("the router's word lists do not fit together")

    def count(self, tokens: Tokens) -> Floats:
        """[text, feature]: how many of each text's words pass each threshold."""
        counts = np.zeros((len(tokens.bounds) - 1, len(HARD_WORD_FEATURES)))
        if len(self.keys):
            at = np.minimum(np.searchsorted(self.keys, tokens.keys), len(self.keys) - 1)
            passes, texts = self.passes[at] & (self.keys[at] == tokens.keys)[:, None], owners_of(tokens.bounds)
            for feature, column in enumerate(passes.T):
                counts[:, feature] = np.bincount(texts, column, len(counts))
        return counts


def alignment_statistics(sources: Tokens, targets: Tokens) -> AlignmentStatistics:
    links, pairs = align(sources, targets), owners_of(sources.bounds)
    linked = np.flatnonzero(links >= 0)
    tokens, firsts = np.unique(links[linked], return_index=True)
    shifts = np.full(len(pairs), np.nan)
    shifts[tokens] = abs((linked[firsts] - targets.bounds[pairs[tokens]]) - (tokens - sources.bounds[pairs[tokens]]))
    fertilities = np.where(alignable(sources, targets)[pairs], np.bincount(links[linked], minlength=len(pairs)), np.nan)
    return AlignmentStatistics(sources.keys, pairs, shifts, fertilities)


def hard_words(alignments: AlignmentStatistics, kept: Bools) -> HardWords:
    """From the pairs that are kept. Each threshold is that statistic's mean over the running words."""
    tokens = kept[alignments.pairs]
    keys, words = np.unique(alignments.keys[tokens], return_inverse=True)
    columns = []
    for values in (alignments.shifts[tokens], alignments.fertilities[tokens]):
        known, seen = words[~np.isnan(values)], values[~np.isnan(values)]
        counts = np.maximum(np.bincount(known, minlength=len(keys)), 1)
        means = np.bincount(known, seen, len(keys)) / counts
        variances = np.bincount(known, (seen - means[known]) ** 2, len(keys)) / counts
        columns += [statistic > statistic[known].sum() / max(len(known), 1) for statistic in (means, variances)]
    passes = np.column_stack(columns)
    return HardWords(keys[passes.any(1)], passes[passes.any(1)])


LANGUAGE_MODEL_ORDER = 5
_FAMILIARITY = ("unknown_words", "likelihood", "likelihood_per_word")


@checked_fields
class RouterResources(NamedTuple):
    """What a user may have beyond the training corpus."""

    parser: str | None = None  # the name of a spaCy pipeline for the source language
    parallel: Sequence[tuple[str, str]] = ()  # a larger corpus of (source, target), used in place of the training one
    engine_texts: Mapping[str, Sequence[str]] = {}  # by engine, the source side of what it was trained on


class SourceFeatureExtractor(Struct, frozen=True):
    hard_words: HardWords
    language_model: LanguageModel
    engine_models: dict[str, LanguageModel]
    parser: str | None

    def names(self) -> list[str]:
        own = [f"{name}:{engine}" for engine in self.engine_models for name in _FAMILIARITY]
        return ["length", *HARD_WORD_FEATURES, *_FAMILIARITY, *own, *(SYNTAX_FEATURES if self.parser else ())]

    def extract(self, sources: Sequence[str]) -> Floats:
        """[source, feature], in the order of `names`."""
        tokens = WORDS(sources)
        columns = [tokens.counts(), self.hard_words.count(tokens)]
        columns += [_familiarity(model, tokens) for model in (self.language_model, *self.engine_models.values())]
        return np.column_stack([*columns, *([syntax_features(sources, self.parser)] if self.parser else [])])


def fit_source_extractor(
    segments: Sequence[Segment], folds: Ints, resources: RouterResources
) -> tuple[SourceFeatureExtractor, Floats]:
    """Learn from sources and their references, and extract each source's features as if it were new.

    A model finds its own training text familiar, so no source is described by one that has seen it.
    """
    sources = [segment.source for segment in segments]
    pairs = [(segment.source, segment.references[0] if segment.references else "") for segment in segments]
    seen = set(sources)
    outside = [pair for pair in resources.parallel if pair[0] not in seen]
    left, right = ([pair[side] for pair in outside or pairs] for side in (0, 1))
    alignments = alignment_statistics(WORDS(left), WORDS(right))
    own = {engine: _language_model(texts) for engine, texts in sorted(resources.engine_texts.items())}

    def learn_from(kept: Bools) -> SourceFeatureExtractor:
        model = _language_model([left[at] for at in np.flatnonzero(kept)])
        return SourceFeatureExtractor(hard_words(alignments, kept), model, own, resources.parser)

    extractor = learn_from(np.ones(len(left), np.bool_))
    features = np.zeros((len(sources), len(extractor.names())))
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        features[rows] = (extractor if outside else learn_from(folds != fold)).extract([sources[at] for at in rows])
    return extractor, features


def _language_model(texts: Sequence[str]) -> LanguageModel:
    return train_language_model(WORDS(texts), LANGUAGE_MODEL_ORDER)


def _familiarity(model: LanguageModel, tokens: Tokens) -> Floats:
    scores = model.score(tokens)
    return np.column_stack([scores.unknown, scores.log_probability, scores.log_probability / (tokens.counts() + 1)])
