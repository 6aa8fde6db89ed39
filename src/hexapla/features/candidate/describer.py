"""All the features of candidates as one matrix, with whatever had to be learned to compute them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import compress

import numpy as np
from msgspec import Struct, structs

from hexapla.base.arrays import Bools, Floats, Ints, bounds_of
from hexapla.base.errors import InputError
from hexapla.base.parallel import chunks, map_in_order
from hexapla.base.progress import log
from hexapla.corpus.segment import Segment
from hexapla.features.candidate.plain import Features, plain_features
from hexapla.features.candidate.record import Records, records_of
from hexapla.features.language_model import LanguageModel, train_language_model
from hexapla.features.syntax import SYNTAX_FEATURES, syntax_features
from hexapla.text.batch import Batch
from hexapla.text.tokens import WORDS


class FeatureSettings(Struct, frozen=True):
    only: tuple[str, ...] = ()  # features, or groups such as "surface", or "all"; none leaves it to the method
    language_model: LanguageModel | None = None  # in place of one trained on the references
    parser: str | None = None  # a spaCy pipeline for the target language
    per_rater: bool = False  # marks and ranks for each rater, not averaged

    def among(self, names: Iterable[str], usual: Sequence[str]) -> list[str]:
        """The features named or else the `usual` ones, with whatever the user has supplied."""
        supplied = "scores", "syntax", *["fluency"] * bool(self.language_model), *["marks"] * self.per_rater
        return _matching(names, self.only or (*usual, *supplied))


class Describer(Struct, frozen=True):
    names: tuple[str, ...]  # the columns
    language_model: LanguageModel | None
    parser: str | None
    records: Records
    usual_scores: dict[str, float]  # the mean of each of the user's scores, for segments that lack it

    def describe(self, batch: Batch, consensus: Features) -> Floats:
        """[candidate, feature]"""
        for name in sorted(set(self.usual_scores).difference(score_names(batch))) if len(batch.text_of) else ():
            _report_missing(name)
        found = self._fixed(batch, consensus, _groups(self.names)) | self._learned(batch)
        return np.column_stack([found[name] for name in self.names])

    def narrowed(self, names: Iterable[str]) -> "Describer":
        """Only these columns, and only what they need."""
        kept = tuple(names)
        groups = _groups(kept)
        return Describer(
            kept,
            self.language_model if "fluency" in groups else None,
            self.parser if "syntax" in groups else None,
            {name: record for name, record in self.records.items() if name in kept},
            {name: usual for name, usual in self.usual_scores.items() if f"scores.{name}" in kept},
        )

    def _fixed(self, batch: Batch, consensus: Features, groups: set[str]) -> Features:
        """The features that no label has touched, or that come held out."""
        found = {f"consensus.{name}": values for name, values in consensus.items()} | plain_features(batch, groups)
        if self.parser:
            columns = syntax_features([batch.texts[at] for at in batch.text_of], self.parser).T
            found |= {f"syntax.{name}": column for name, column in zip(SYNTAX_FEATURES, columns, strict=True)}
        return found | {f"scores.{name}": _filled(batch, name, usual) for name, usual in self.usual_scores.items()}

    def _learned(self, batch: Batch) -> Features:
        found = _fluency(batch, self.language_model) if self.language_model else {}
        for name, record in self.records.items():
            found[name] = np.array([record.get(engine or "", 0.0) for engine in batch.engines])
        return found


def fit_describer(
    batch: Batch, consensus: Features, targets: Features, folds: Ints, settings: FeatureSettings, usual: Sequence[str]
) -> tuple[Describer, Floats]:
    """The describer, and the batch's own features, for which no segment's fold lent its references or judgments."""
    learn = _learner(batch, targets, settings)
    whole = learn(np.ones(len(folds), bool))
    blind = {fold: learn(folds != fold) for fold in np.unique(folds).tolist()}

    def describe(segments: list[Segment], first: int) -> Features:
        part, candidates = Batch(segments), slice(*batch.bounds[[first, first + len(segments)]])
        given = {name: values[candidates] for name, values in consensus.items()}
        fixed = whole._fixed(part, given, {"surface", "source", "rivals"})
        return fixed | _held_out(part, folds[batch.segment_of[candidates]], whole, blind)

    parts = list(chunks(batch.segments, Segment.work))  # the whole corpus's n-gram tables would be 50 times its size
    described = list(map_in_order(describe, parts, bounds_of(map(len, parts)).tolist()))
    found = {name: np.concatenate([part[name] for part in described]) for name in described[0]}
    if unknown := [pattern for pattern in settings.only if not _matching(found, [pattern])]:
        raise InputError(f"There is no feature or group '{unknown[0]}' here; choose from all, {', '.join(found)}")
    names = settings.among(found, usual)
    return whole.narrowed(names), np.column_stack([found[name] for name in names])


def _held_out(batch: Batch, folds: Ints, whole: Describer, blind: dict[int, Describer]) -> Features:
    """The `whole` describer's learned features, each candidate's from the one that is blind to its fold."""
    by_fold = {fold: blind[fold]._learned(batch) for fold in np.unique(folds).tolist()}
    return {
        name: np.select([folds == fold for fold in by_fold], [own.get(name, 0.0) for own in by_fold.values()])
        for name in whole._learned(batch)
    }


def own_scores(batch: Batch, name: str) -> Floats:
    """The user's score of each candidate, or NaN."""
    rows = ((segment.scores or {}).get(name) or [np.nan] * len(segment.texts) for segment in batch.segments)
    return np.array([score for row in rows for score in row], np.float64)


def score_names(batch: Batch) -> list[str]:
    names = sorted({name for segment in batch.segments for name in segment.scores or ()})
    return [name for name in names if np.isfinite(own_scores(batch, name)).any()]


def _learner(batch: Batch, targets: Features, settings: FeatureSettings) -> Callable[[Bools], Describer]:
    usual = {name: float(np.nanmean(own_scores(batch, name))) for name in score_names(batch)}
    blank = Describer((), settings.language_model, settings.parser, {}, usual)

    def learn(known: Bools) -> Describer:
        references = [text for segment in compress(batch.segments, known) for text in segment.references]
        fluency = settings.language_model or (train_language_model(WORDS(references)) if references else None)
        return structs.replace(
            blank, language_model=fluency, records=records_of(batch, targets, known, settings.per_rater)
        )

    return learn


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    starts = tuple("" if pattern == "all" else f"{pattern}." for pattern in patterns)
    return [name for name in names if f"{name}.".startswith(starts)]


def _groups(names: Iterable[str]) -> set[str]:
    return {name.split(".")[0] for name in names}


def _fluency(batch: Batch, model: LanguageModel) -> Features:
    words = WORDS([text.lower() for text in batch.texts]) if model.lowercase else batch.words
    scores, lengths = model.score(words), words.counts() + 1
    return {
        "fluency.log_probability": (scores.log_probability / lengths)[batch.text_of],
        "fluency.unknown": (scores.unknown / lengths)[batch.text_of],
        "fluency.matched": scores.matched[batch.text_of],
        "fluency.worst": scores.worst[batch.text_of],
    }


def _filled(batch: Batch, name: str, usual: float) -> Floats:
    """A candidate without the score counts as average for its segment."""
    scores = own_scores(batch, name)
    known = np.isfinite(scores)
    counts = batch.per_segment(known * 1.0)
    means = np.where(counts > 0, batch.per_segment(np.nan_to_num(scores)) / np.maximum(counts, 1), usual)
    return np.where(known, scores, means[batch.segment_of])


@cache
def _report_missing(name: str) -> None:
    log.warning("Some segments lack the scores '%s', and count as average; give --scores %s.tsv for all", name, name)
