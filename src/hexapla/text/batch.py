"""Segments laid out for the kernels."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from hexapla.core.arrays import Bools, Floats, Ints, Keys, bounds_of, owners_of
from hexapla.core.kernels import kernel
from hexapla.core.segment import Segment
from hexapla.text.ngrams import NgramTable, extend_key, ngram_table
from hexapla.text.tokens import CHARACTERS, WORDS, Tokens

WORD_ORDERS, CHARACTER_ORDERS = 4, 6  # as in BLEU and chrF
TRIGRAM_ORDERS = 2  # so 3- and 4-grams; chrF's other orders tell nothing more


class Batch:
    """Each segment is a group of texts: its distinct candidates, its source and, for training, its references.

    Candidates are numbered through the batch in the order of `Segment.texts`. Texts are sorted within a segment,
    so that the order of engines cannot reach a result.
    """

    def __init__(self, segments: Sequence[Segment], with_references: bool = False) -> None:
        self.segments = segments
        self.texts: list[str] = []
        text_of: list[int] = []
        source_at, ends = [], [0]
        for segment in segments:
            numbers = {text: number for number, text in enumerate(sorted(set(segment.texts)), len(self.texts))}
            text_of += map(numbers.__getitem__, segment.texts)
            self.texts += numbers
            source_at.append(len(self.texts))
            self.texts += (segment.source, *segment.references) if with_references else (segment.source,)
            ends.append(len(self.texts))
        self.group_bounds = np.array(ends, np.int64)  # of each segment's texts
        self.bounds = bounds_of(len(segment.texts) for segment in segments)  # of each segment's candidates
        self.source_at = np.array(source_at, np.int64)  # each segment's source, among the texts
        self.text_of = np.array(text_of, np.int64)  # each candidate's text
        self.segment_of = owners_of(self.bounds)  # each candidate's segment
        self.group_of = owners_of(self.group_bounds)  # each text's segment

    @cached_property
    def engines(self) -> list[str | None]:
        """Each candidate's engine."""
        return list(chain.from_iterable(segment.engines for segment in self.segments))

    @cached_property
    def engine_numbers(self) -> Ints:
        """Each candidate's engine, numbered in the order of the names."""
        return np.unique([engine or "" for engine in self.engines], return_inverse=True)[1]

    @cached_property
    def words(self) -> Tokens:
        return WORDS(self.texts)

    @cached_property
    def characters(self) -> Tokens:
        return CHARACTERS.cut(self.words.codes, self.words.text_bounds)

    @cached_property
    def word_table(self) -> NgramTable:
        return ngram_table(self.words, self.group_bounds, WORD_ORDERS, self.is_source)

    @cached_property
    def character_table(self) -> NgramTable:
        return ngram_table(self.characters, self.group_bounds, CHARACTER_ORDERS, self.is_source)

    @cached_property
    def trigram_table(self) -> NgramTable:
        """Of characters. A trigram starts at every character, as a word n-gram does at every token."""
        characters, keys = self.characters, np.zeros_like(self.characters.keys)
        _join(characters.keys, characters.bounds, 3, keys)
        return ngram_table(characters._replace(keys=keys), self.group_bounds, TRIGRAM_ORDERS, self.is_source)

    @cached_property
    def is_source(self) -> Bools:
        return np.equal(np.arange(len(self.texts)), self.source_at[self.group_of])

    @cached_property
    def is_reference(self) -> Bools:
        return np.arange(len(self.texts)) > self.source_at[self.group_of]

    def per_text(self, candidate_values: Floats) -> Floats:
        """For each text, the sum over the candidates that read so."""
        return np.bincount(self.text_of, candidate_values, len(self.texts)).astype(np.float64)

    def per_segment(self, candidate_values: Floats) -> Floats:
        """For each segment, the sum over its candidates."""
        return np.bincount(self.segment_of, candidate_values, len(self.segments)).astype(np.float64)


@kernel
def _join(characters: Keys, bounds: Ints, length: int, trigrams: Keys) -> None:
    for text in range(len(bounds) - 1):
        for at in range(bounds[text], bounds[text + 1]):
            key = np.uint64(0)
            for step in range(at, min(at + length, bounds[text + 1])):
                key = extend_key(key, characters[step])
            trigrams[at] = key
