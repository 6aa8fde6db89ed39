"""The rerankers' features of each candidate, as one matrix, and whatever has to be learned to compute them.

They are the consensus's scores, the shipped weights' score, the surface features, fluency, syntax, judges' scores, and
statistics of the candidate's engine on other segments.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import compress
from statistics import fmean

import numpy as np
from msgspec import Struct, structs

from hexapla.core.arrays import Bools, Floats, Ints, bounds_of
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.sampling import DATASTORE_SAMPLE, sample_of
from hexapla.core.segment import Judgment, Segment
from hexapla.estimation.judges import judges_in, scores_of
from hexapla.selection.consensus.statistics import untrained_consensus
from hexapla.selection.consensus.votes import Voters
from hexapla.selection.prior import prior_scores
from hexapla.selection.surface import Features, surface_features
from hexapla.text.batch import Batch
from hexapla.text.language_model import LanguageModel, train_language_model
from hexapla.text.syntax import SYNTAX_FEATURES, syntax_features
from hexapla.text.tokens import WORDS

EngineStatistics = dict[str, dict[str, float]]  # by feature, then by engine; 0 is an average engine

PRIOR = "prior.score"
RATERS = 20  # the busiest get features of their own
_PSEUDO_COUNT = 10  # made-up average results that every engine's statistics start with
_MARKS = {"good": ("good", 1), **{f"rank{rank}": ("rank", rank) for rank in range(1, 6)}}


class FeatureSettings(Struct, frozen=True):
    only: tuple[str, ...] = ()  # features, or groups such as "surface", or "all"; none leaves it to the method
    language_model: LanguageModel | None = None  # in place of one trained on the references
    parser: str | None = None  # a spaCy pipeline for the target language
    per_rater: bool = False  # marks and ranks for each rater, not averaged

    def among(self, names: Iterable[str], usual: Sequence[str]) -> list[str]:
        """The features named or else the `usual` ones, with whatever the user has supplied."""
        supplied = "scores", "syntax", *["fluency"] * bool(self.language_model), *["marks"] * self.per_rater
        return _matching(names, self.only or (*usual, *supplied))


class FeatureExtractor(Struct, frozen=True, rename={"statistics": "records"}):
    names: tuple[str, ...]  # the columns
    language_model: LanguageModel | None
    parser: str | None
    statistics: EngineStatistics
    usual_scores: dict[str, float]  # the mean of each of the user's scores, for segments that lack it
    voters: Voters | None = None  # for the shipped weights' score

    def extract(self, batch: Batch, consensus: Features) -> Floats:
        """[candidate, feature]"""
        for name in sorted(set(self.usual_scores).difference(judges_in(batch.segments))) if len(batch.text_of) else ():
            _report_missing(name)
        found = self._fixed(batch, consensus, _groups(self.names)) | self._learned(batch)
        return np.column_stack([found[name] for name in self.names])

    def narrowed(self, names: Iterable[str]) -> "FeatureExtractor":
        """Only these columns, and only what they need."""
        kept = tuple(names)
        groups = _groups(kept)
        return FeatureExtractor(
            kept,
            self.language_model if "fluency" in groups else None,
            self.parser if "syntax" in groups else None,
            {name: by_engine for name, by_engine in self.statistics.items() if name in kept},
            {name: usual for name, usual in self.usual_scores.items() if f"scores.{name}" in kept},
            self.voters if "prior" in groups else None,
        )

    def _fixed(self, batch: Batch, consensus: Features, groups: set[str]) -> Features:
        """The features that no label has touched, or that come held out."""
        found = {f"consensus.{name}": values for name, values in consensus.items()} | surface_features(batch, groups)
        if self.voters:
            found[PRIOR] = prior_scores(batch, self.voters.votes(batch).uniform)
        if self.parser:
            columns = syntax_features([batch.texts[at] for at in batch.text_of], self.parser).T
            found |= {f"syntax.{name}": column for name, column in zip(SYNTAX_FEATURES, columns, strict=True)}
        return found | {f"scores.{name}": _filled(batch, name, usual) for name, usual in self.usual_scores.items()}

    def _learned(self, batch: Batch) -> Features:
        found = _fluency(batch, self.language_model) if self.language_model else {}
        for name, by_engine in self.statistics.items():
            found[name] = np.array([by_engine.get(engine or "", 0.0) for engine in batch.engines])
        return found


def fit_extractor(
    batch: Batch, consensus: Features, targets: Features, folds: Ints, settings: FeatureSettings, usual: Sequence[str]
) -> tuple[FeatureExtractor, Floats]:
    """The extractor, and the batch's own features, each computed without its fold's references and judgments."""
    learn = _learner(batch, targets, settings)
    whole = learn(np.ones(len(folds), bool))
    out_of_fold = {fold: learn(folds != fold) for fold in np.unique(folds).tolist()}

    learned = list(whole._learned(Batch(batch.segments[:1])))

    def extract(segments: list[Segment], first: int) -> Features:
        part, candidates = Batch(segments), slice(*batch.bounds[[first, first + len(segments)]])
        given = {name: values[candidates] for name, values in consensus.items()}
        fixed = whole._fixed(part, given, {"surface", "source", "rivals"})
        return fixed | _held_out(part, folds[batch.segment_of[candidates]], learned, out_of_fold)

    parts = list(chunks(batch.segments, Segment.work))  # the whole corpus's n-gram tables would be 50 times its size
    extracted = list(map_in_order(extract, parts, bounds_of(map(len, parts)).tolist()))
    found = {name: np.concatenate([part[name] for part in extracted]) for name in extracted[0]}
    if unknown := [pattern for pattern in settings.only if not _matching(found, [pattern])]:
        raise InputError(f"There is no feature or group '{unknown[0]}' here; choose from all, {', '.join(found)}")
    names = settings.among(found, usual)
    return whole.narrowed(names), np.column_stack([found[name] for name in names])


def _held_out(batch: Batch, folds: Ints, names: list[str], out_of_fold: dict[int, FeatureExtractor]) -> Features:
    """The learned features, each candidate's from the extractor that never saw its fold."""
    by_fold = {fold: out_of_fold[fold]._learned(batch) for fold in np.unique(folds).tolist()}
    return {
        name: np.select([folds == fold for fold in by_fold], [own.get(name, 0.0) for own in by_fold.values()])
        for name in names
    }


def _learner(batch: Batch, targets: Features, settings: FeatureSettings) -> Callable[[Bools], FeatureExtractor]:
    usual = {name: float(np.nanmean(scores_of(batch.segments, name))) for name in judges_in(batch.segments)}
    voters = untrained_consensus(list(sample_of(batch.segments, DATASTORE_SAMPLE).values())).voters
    blank = FeatureExtractor((), settings.language_model, settings.parser, {}, usual, voters)

    def learn(known: Bools) -> FeatureExtractor:
        references = [text for segment in compress(batch.segments, known) for text in segment.references]
        fluency = settings.language_model or (train_language_model(WORDS(references)) if references else None)
        return structs.replace(
            blank, language_model=fluency, statistics=engine_statistics(batch, targets, known, settings.per_rater)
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
    scores = scores_of(batch.segments, name)
    known = np.isfinite(scores)
    counts = batch.per_segment(known * 1.0)
    means = np.where(counts > 0, batch.per_segment(np.nan_to_num(scores)) / np.maximum(counts, 1), usual)
    return np.where(known, scores, means[batch.segment_of])


@cache
def _report_missing(name: str) -> None:
    log.warning("Some segments lack the scores '%s', and count as average; give --scores %s.tsv for all", name, name)


def engine_statistics(batch: Batch, targets: Features, known: Bools, per_rater: bool) -> EngineStatistics:
    """Over the `known` segments. `targets` are the candidates' scores, NaN where nobody knows."""
    engines, numbers = np.unique([engine or "" for engine in batch.engines], return_inverse=True)
    statistics = {}
    for name, values in targets.items():
        used = np.isfinite(values) & known[batch.segment_of]
        sums, counts = batch.per_segment(np.where(used, values, 0)), batch.per_segment(used.astype(float))
        leads = np.where(used, values - (sums / np.maximum(counts, 1))[batch.segment_of], 0)
        means = np.bincount(numbers, leads) / (np.bincount(numbers, used) + _PSEUDO_COUNT)
        statistics[f"engine.{name}"] = dict(zip(engines.tolist(), means.round(9).tolist(), strict=True))
    marks = [said for segment in compress(batch.segments, known) for said in segment.judgments if said.kind != "score"]
    return statistics | _mark_statistics(marks, per_rater)


def _mark_statistics(marks: Sequence[Judgment], per_rater: bool) -> EngineStatistics:
    by_rater = defaultdict(list)
    for mark in marks:
        by_rater[mark.rater].append(mark)
    raters = sorted(by_rater, key=lambda rater: (-len(by_rater[rater]), rater))
    statistics: EngineStatistics = {}
    for name, (kind, value) in _MARKS.items():
        shares = {rater: own for rater in raters if (own := _shares(by_rater[rater], kind, value))}
        if per_rater:
            statistics |= {f"marks.{name}.{rater}": shares[rater] for rater in raters[:RATERS] if rater in shares}
        elif shares:
            engines = sorted({engine for own in shares.values() for engine in own})
            statistics[f"marks.{name}"] = {e: fmean(own.get(e, 0) for own in shares.values()) for e in engines}
    return statistics


def _shares(marks: Sequence[Judgment], kind: str, value: int) -> dict[str, float]:
    """How much more often than usual one rater gave each engine this mark."""
    seen = Counter(mark.engine for mark in marks if mark.kind == kind)
    given = Counter(mark.engine for mark in marks if (mark.kind, mark.value) == (kind, value))
    usual = given.total() / max(seen.total(), 1)
    return {engine: (given[engine] - usual * count) / (count + _PSEUDO_COUNT) for engine, count in seen.items()}
