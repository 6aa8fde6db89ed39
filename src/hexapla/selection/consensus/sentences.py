"""The consensus on paragraphs. It reads them piece by piece, so that a word gets no vote from another sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Ints, bounds_of, ranges
from hexapla.core.languages import LanguagePair
from hexapla.selection.consensus.scorer import WORD_COUNT, Consensus
from hexapla.text.batch import Batch
from hexapla.text.pieces import Pieces, cut_segments, flattened


class ConsensusScores(NamedTuple):
    """Arrays run over the candidates of each piece of each segment."""

    pieces: Sequence[Pieces]
    expected_counts: Floats
    scores: Floats
    unit: float  # what a word earns when all its n-grams match

    def features(self) -> dict[str, Floats]:
        """Of whole candidates, for the choice and for the rerankers that build on the consensus."""
        owners = self._owners()
        score, matches, phrases, words = (
            np.bincount(owners, values).astype(np.float64)
            for values in (self.scores, *self.expected_counts[:, [0, 3, WORD_COUNT]].T)
        )
        return {"score": score, "words": matches / np.maximum(words, 1), "phrases": phrases / np.maximum(words, 1)}

    def by_piece(self) -> list[Floats]:
        """For each segment, [piece, candidate], in words earned."""
        shapes = [(len(one.segments), len(one.segments[0].texts)) for one in self.pieces]
        parts = np.split(self.scores / self.unit, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def _owners(self) -> Ints:
        counts = np.array([len(one.segments) for one in self.pieces], np.int64)
        sizes = np.array([len(one.segments[0].texts) for one in self.pieces], np.int64)
        return ranges(np.repeat(bounds_of(sizes)[:-1], counts), np.repeat(sizes, counts))


def consensus_scores(consensus: Consensus, batch: Batch, language: LanguagePair | None) -> ConsensusScores:
    pieces = cut_segments([one._replace(references=()) if one.references else one for one in batch.segments], language)
    segments = flattened(pieces)
    counts = consensus.expected_counts(batch if len(segments) == len(pieces) else Batch(segments))
    return ConsensusScores(pieces, counts, (counts * consensus.utility.terms()).sum(1), consensus.utility.unit)
