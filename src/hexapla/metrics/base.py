"""What every metric is: numbers for each text that add up, and one formula that turns their sums into a score."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.core.errors import InputError, WrongTypeError
from hexapla.core.parallel import CHUNK_CHARACTERS, chunks, map_in_order
from hexapla.core.version import VERSION
from hexapla.text.ngrams import NgramTable
from hexapla.text.tokens import TOKENISERS, Tokens

Texts = Sequence[str]
SegmentTexts = tuple[Texts, Texts]  # one segment's outputs and references


class MetricSettings(NamedTuple):
    """What `make_metric` has settled. Each metric takes the fields that concern it."""

    language: str | None = None  # of the target, without script or region
    tokeniser: str | None = None  # None leaves each metric its customary one
    lowercase: bool | None = None  # likewise
    reference_count: str = "1"


class MetricBatch:
    """Segments laid out for the n-gram table: each is a group of its references, then its distinct outputs.

    A pair is one distinct output with one of its references. Pairs run output by output.
    """

    def __init__(self, cases: Sequence[SegmentTexts]) -> None:
        distinct = [outputs if len(outputs) < 2 else list(dict.fromkeys(outputs)) for outputs, _ in cases]
        self.texts = [text for case, own in zip(cases, distinct, strict=True) for text in (*case[1], *own)]
        output_bounds = bounds_of(map(len, distinct))
        reference_bounds = bounds_of(len(references) for _, references in cases)
        self.group_bounds = output_bounds + reference_bounds
        groups = owners_of(output_bounds)
        self.outputs = np.arange(len(groups)) + reference_bounds[groups + 1]  # places in `texts`
        self.is_reference = np.ones(len(self.texts))
        self.is_reference[self.outputs] = 0

        self.reference_counts = np.diff(reference_bounds)[groups]  # for each output
        self._pair_bounds = bounds_of(self.reference_counts)
        self._owners = owners_of(self._pair_bounds)
        self.pair_turns = np.arange(len(self._owners)) - self._pair_bounds[self._owners]  # 0 for a first reference
        self.pair_outputs = self.outputs[self._owners]
        self.pair_references = self.group_bounds[groups[self._owners]] + self.pair_turns

        # For each output as it was given, its row among the distinct ones.
        self.given = np.arange(len(groups))
        if sum(len(outputs) for outputs, _ in cases) > len(groups):
            self.given = _rows_of(cases, distinct, output_bounds)

    def least(self, *pair_keys: Floats | Ints) -> Ints:
        """For each output, its pair with the least key. Later keys break ties, and then the earlier reference wins."""
        return np.lexsort((*reversed(pair_keys), self._owners))[self._pair_bounds[:-1]]

    def mean(self, pair_values: Floats | Ints) -> Floats:
        """For each output, the mean over its references."""
        return np.bincount(self._owners, pair_values) / self.reference_counts

    def pair_matches(self, table: NgramTable) -> Floats:
        """[pair, order]: the n-grams that the output and the reference share."""
        matches = np.empty((len(self.pair_turns), table.orders))
        for turn in range(self.reference_counts.max()):
            pairs = self.pair_turns == turn
            chosen = np.zeros(len(self.texts))
            chosen[self.pair_references[pairs]] = 1
            matches[pairs] = table.collect(table.spread(chosen))[self.pair_outputs[pairs]]
        return matches


def _rows_of(cases: Sequence[SegmentTexts], distinct: Sequence[Texts], bounds: Ints) -> Ints:
    rows: list[int] = []
    for (outputs, _), own, first in zip(cases, distinct, bounds.tolist(), strict=False):
        row_of = {text: row for row, text in enumerate(own, first)}
        rows += map(row_of.__getitem__, outputs)
    return np.array(rows)


class Metric(ABC):
    """Scores run from 0 to 100, except that NIST has its own scale and error rates can pass 100."""

    name: str
    width: int  # numbers in a row of statistics
    higher_is_better = True
    tokeniser = "13a"
    lowercase = False
    chunk_characters = CHUNK_CHARACTERS

    def __init__(self, settings: MetricSettings) -> None:
        self.settings = settings
        self.tokeniser = settings.tokeniser or self.tokeniser
        self.lowercase = self.lowercase if settings.lowercase is None else settings.lowercase

    @property
    def signature(self) -> str:
        """Everything that another person needs to get the same number."""
        common = {"nrefs": self.settings.reference_count, "case": "lc" if self.lowercase else "mixed"}
        fields = {**common, "tok": self.tokeniser, **self.details(), "version": f"hexapla-{VERSION}"}
        return "|".join(f"{key}:{value}" for key, value in fields.items())

    def details(self) -> dict[str, object]:
        """The signature's fields that only this metric has."""
        return {}

    def statistics(self, outputs: Sequence[Texts], references: Sequence[Texts]) -> Floats:
        """[text, number]: a row for each text of `outputs[0]`, then of `outputs[1]`, and so on.

        `outputs[i]` are any number of texts for segment i, and `references[i]` are that segment's references.
        """
        _check(outputs, references)
        return np.concatenate([np.zeros((0, self.width)), *self.stream(zip(outputs, references, strict=True))])

    def stream(self, cases: Iterable[SegmentTexts]) -> Iterator[Floats]:
        """The same rows, a chunk at a time, for segments that each have a reference."""
        return map_in_order(self._chunk_statistics, chunks(cases, _characters_in, self.chunk_characters))

    def _chunk_statistics(self, cases: Sequence[SegmentTexts]) -> Floats:
        batch = MetricBatch(cases)
        if not len(batch.outputs):
            return np.zeros((0, self.width))
        return self.count(batch)[batch.given].astype(np.float64, copy=False)

    def tokens(self, texts: Texts) -> Tokens:
        return TOKENISERS[self.tokeniser](list(map(str.lower, texts)) if self.lowercase else texts)

    def prepare(self, references: Iterable[Texts]) -> None:  # noqa: B027
        """A pass over all references, for the metrics that weigh words by their frequency."""

    @abstractmethod
    def count(self, batch: MetricBatch) -> Floats:
        """A row of statistics for each of `batch.outputs`."""

    @abstractmethod
    def score(self, statistics: Floats) -> Floats:
        """The corpus score of summed rows. Any leading axes are kept."""

    def sentence_scores(self, statistics: Floats) -> Floats:
        """The score of each row on its own."""
        return self.score(statistics)

    def note(self, sums: Floats) -> str | None:
        """Why this corpus score may surprise, if it may."""
        return None


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, or 0 where there is nothing to divide by."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)


def error_rate(errors: Floats, length: Floats) -> Floats:
    """Errors for each 100 words of reference. Against an empty one, any error makes 100."""
    return 100 * np.where(length > 0, ratio(errors, length), errors > 0)


def _characters_in(case: SegmentTexts) -> int:
    return sum(map(len, case[0])) + sum(map(len, case[1]))


def _check(outputs: Sequence[Texts], references: Sequence[Texts]) -> None:
    if len(outputs) != len(references):
        raise InputError(
            f"Outputs for {len(outputs)} segments but references for {len(references)}; give both for each"
        )
    for number, (texts, own) in enumerate(zip(outputs, references, strict=True), 1):
        if isinstance(texts, str) or isinstance(own, str):
            raise WrongTypeError(f"Segment {number}: its outputs and its references must each be a list of strings")
        if len(texts) and not len(own):
            raise InputError(f"Segment {number} has no reference; give it one, or leave it out")
