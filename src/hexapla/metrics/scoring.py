"""Scores for whole test sets: the library side of `hexapla score`."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from rapidfuzz.distance import Indel

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, parse_pair
from hexapla.metrics.base import Metric, Texts
from hexapla.metrics.registry import known_name, make_metric
from hexapla.metrics.significance import RESAMPLES, SEED, Bootstrap, Difference

DEFAULT_METRICS = ("bleu", "chrf")


Lines = Collection[str]  # a text for each segment, in a list or anything else that can be read more than once
References = Lines | Sequence[Lines] | Mapping[str, Lines]


class Score(NamedTuple):
    score: float
    signature: str
    note: str | None = None  # why the score may surprise
    interval: tuple[float, float] | None = None  # 95%
    difference: Difference | None = None  # from the baseline


class Scorer:
    """Metrics set up for one test set, to score any number of outputs against.

    `references` is one translation of the test set, a text for each segment, or several such translations in a
    list or by name.
    `language` is a pair such as en-de, or the target alone.
    """

    @checked
    def __init__(
        self,
        references: References,
        metrics: str | Iterable[str] = DEFAULT_METRICS,
        language: str | LanguagePair | None = None,
        *,
        tokeniser: str | None = None,
        lowercase: bool | None = None,
    ) -> None:
        self._references = _Aligned(_reference_sets(references))
        self._named = isinstance(references, Mapping)
        names = dict.fromkeys(map(known_name, [metrics] if isinstance(metrics, str) else metrics))
        pair = _pair_of(language) if isinstance(language, str) else language
        self.metrics = {
            name: make_metric(name, pair, self._references, tokeniser=tokeniser, lowercase=lowercase) for name in names
        }

    @checked
    def score(self, outputs: Lines) -> dict[str, Score]:
        """One system's corpus score on each metric."""
        return self.compare({"outputs": outputs})["outputs"]

    @checked
    def compare(
        self,
        systems: Mapping[str, Lines],
        *,
        intervals: bool = False,
        baseline: str | None = None,
        resamples: int = RESAMPLES,
        seed: int = SEED,
    ) -> dict[str, dict[str, Score]]:
        """Scores by system and metric. With a `baseline`, the others are tested against that system."""
        if baseline is not None and baseline not in systems:
            raise InputError(f"The baseline {baseline} is not among the systems; choose from {', '.join(systems)}")
        place = None if baseline is None else list(systems).index(baseline)
        results: dict[str, dict[str, Score]] = {system: {} for system in systems}
        for name, metric in self.metrics.items():
            parts = self._statistics(metric, systems)
            if intervals or baseline is not None:
                scores = _resampled(metric, np.concatenate(list(parts)), place, resamples, seed)
            else:
                scores = [_plain(metric, sums) for sums in cast(Floats, sum(part.sum(0) for part in parts))]
            for system, found in zip(systems, scores, strict=True):
                results[system][name] = found
        return results

    @checked
    def segment_scores(self, systems: Mapping[str, Lines]) -> Iterator[dict[str, dict[str, float]]]:
        """For each segment in turn, its scores by system and metric."""
        streams = [_rows(metric, self._statistics(metric, systems)) for metric in self.metrics.values()]
        for rows in zip(*streams, strict=True):
            by_system = zip(systems, zip(*rows, strict=True), strict=True)
            yield {system: dict(zip(self.metrics, scores, strict=True)) for system, scores in by_system}

    def _statistics(self, metric: Metric, systems: Mapping[str, Lines]) -> Iterator[Floats]:
        """Chunks of [segment, system, number]."""
        if not systems:
            raise InputError("There is no output to score; give at least one")
        _check_lengths({"the references": self._references.columns[0], **systems})
        if not self._named:
            _check_layout(self._references.columns, systems.values())
        parts = metric.stream(zip(_Aligned(list(systems.values())), self._references, strict=True))
        return (part.reshape(-1, len(systems), metric.width) for part in parts)


def score(
    outputs: Lines,
    references: References,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    language: str | LanguagePair | None = None,
) -> dict[str, Score]:
    """One system's corpus score on each metric. `Scorer` explains the arguments, and offers more."""
    return Scorer(references, metrics, language).score(outputs)


class _Aligned:
    """Several lists read side by side, as often as needed."""

    def __init__(self, columns: Sequence[Lines]) -> None:
        self.columns = columns

    def __iter__(self) -> Iterator[Texts]:
        return zip(*self.columns, strict=True)


def _reference_sets(references: References) -> Sequence[Lines]:
    if not len(references):
        raise InputError("There are no references; give a text for each segment")
    if isinstance(references, Mapping):
        sets = list(references.values())
    else:
        sets = cast(list[Lines], [references] if isinstance(next(iter(references)), str) else references)
    _check_lengths({f"reference {number}": lines for number, lines in enumerate(sets, 1)})
    return sets


def _check_lengths(named: Mapping[str, Lines]) -> None:
    for name, lines in named.items():
        if isinstance(lines, str | set | frozenset | Mapping):
            raise InputError(f"Give {name} as a list, with a text for each segment, not as a {type(lines).__name__}")
    lengths = {name: len(lines) for name, lines in named.items()}
    if len(set(lengths.values())) > 1 or not all(lengths.values()):
        listing = ", ".join(f"{length} in {name}" for name, length in lengths.items())
        raise InputError(f"The numbers of segments are {listing}; each list needs a text for every segment")


def _check_layout(sets: Sequence[Lines], systems: Collection[Lines]) -> None:
    """With as many lists as segments, only the texts can tell that each list is one segment's references."""

    def likeness(by_segment: Sequence[Lines]) -> float:
        rows = (row for outputs in systems for row in zip(outputs, by_segment, strict=True))
        return sum(Indel.normalized_similarity(output[:1000], text[:1000]) for output, texts in rows for text in texts)

    if len(sets) == len(sets[0]) and likeness(sets) > likeness(list(_Aligned(sets))):
        raise InputError(
            "The references look like a list for each segment, but each list must be a whole translation. Give "
            'list(zip(*references)) or, if they are right as they are, name them: {"first": [...], "second": [...]}'
        )


def _pair_of(language: str) -> LanguagePair:
    return parse_pair(f"und:{language}" if re.fullmatch("[A-Za-z]{2,3}", language) else language)


def _plain(metric: Metric, sums: Floats) -> Score:
    return Score(float(metric.score(sums)), metric.signature, metric.note(sums))


def _resampled(metric: Metric, statistics: Floats, baseline: int | None, resamples: int, seed: int) -> list[Score]:
    bootstrap = Bootstrap(metric.score, statistics.swapaxes(0, 1), resamples, seed)
    return [
        _plain(metric, sums)._replace(
            signature=f"{metric.signature}|bs:{resamples}|seed:{seed}",
            interval=bootstrap.interval(system),
            difference=None if baseline is None or system == baseline else bootstrap.difference(system, baseline),
        )
        for system, sums in enumerate(statistics.sum(0))
    ]


def _rows(metric: Metric, parts: Iterable[Floats]) -> Iterator[list[float]]:
    for part in parts:
        yield from metric.sentence_scores(part).tolist()
