"""Folds for cross-validation, and bounded random samples of a corpus of any length.

Neighbouring lines share a document and its wording, so both keep them together in blocks.
"""

import heapq
import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Ints
from hexapla.core.segment import Segment

FOLDS = 4
BLOCK_LINES = 50


def blocks_of(sources: Sequence[str]) -> Ints:
    """Each segment's block. Small corpora get shorter blocks, so that every fold has several."""
    numbers: dict[str, int] = {}
    distinct = np.array([numbers.setdefault(source.strip(), len(numbers)) for source in sources], np.int64)
    return distinct // min(BLOCK_LINES, max(1, len(numbers) // (5 * FOLDS)))


def folds_of(sources: Sequence[str]) -> Ints:
    """Each segment's fold, from 0 to FOLDS - 1."""
    return blocks_of(sources) % FOLDS


_LONGEST_RUN = 1 / 40  # of the bound, so that every fold gets several runs of the longest segments too
_FEWEST_SEGMENTS = 100  # however large they are, or there would be too few to learn from


class SampleLimit(NamedTuple):
    segments: int
    characters: int
    candidates: float = math.inf

    def share_of(self, segment: Segment) -> float:
        return max(segment.size() / self.characters, len(segment.texts) / self.candidates)


# What each part of training learns from. The router is cheap, and gains from every segment. A reranker has to score
# each one. The datastore's bound also limits the model's size, and the time that a segment takes.
ROUTER_SAMPLE = SampleLimit(100_000, 100_000_000, 1_000_000)
RERANKER_SAMPLE = SampleLimit(10_000, 20_000_000, 250_000)
DATASTORE_SAMPLE = SampleLimit(5_000, 10_000_000)


def sample_of(segments: Iterable[Segment], bound: SampleLimit) -> dict[int, Segment]:
    """By place, in order: runs of neighbours that together keep to the bound.

    Rated segments, those with a judge's scores, those with references only and the rest each have the bound to
    themselves, so that none crowds out a scarcer kind. Beyond that, the first segment of each engine is kept.
    """
    rated, judged, referenced, bare = draws = [_Reservoir(bound) for _ in range(4)]
    firsts = {}
    for at, segment in enumerate(segments):
        draw = (
            rated if segment.judgments else judged if segment.is_judged else referenced if segment.references else bare
        )
        draw.add(at, segment)
        if draw.has_new_engine(segment):
            firsts[at] = segment
    return dict(sorted((firsts | dict(item for draw in draws for item in draw.finish())).items()))


class _Reservoir:
    """Each run gets a random rank, and the lowest ranks make room."""

    def __init__(self, bound: SampleLimit) -> None:
        self._bound, self._rng = bound, random.Random(0)
        self._runs: list[tuple[float, float, list[tuple[int, Segment]]]] = []  # a heap of rank, share and segments
        self._open: list[tuple[int, Segment]] = []
        self._open_share = self._share = 0.0
        self._count = 0
        self._floor = 0.0  # the highest rank that has had to go; a later run below it would have gone too
        self._engines: set[str | None] = set()

    def has_new_engine(self, segment: Segment) -> bool:
        known = len(self._engines)
        self._engines.update(segment.engines)
        return len(self._engines) > known

    def add(self, at: int, segment: Segment) -> None:
        self._open.append((at, segment))
        self._open_share += self._bound.share_of(segment)
        filled = max(self._open_share, len(self._open) / self._bound.segments)
        if len(self._open) == BLOCK_LINES or filled >= _LONGEST_RUN:
            self._close()

    def finish(self) -> list[tuple[int, Segment]]:
        self._close()
        return [item for _, _, run in self._runs for item in run]

    def _close(self) -> None:
        if (rank := self._rng.random()) >= self._floor:
            heapq.heappush(self._runs, (rank, self._open_share, self._open))
            self._count, self._share = self._count + len(self._open), self._share + self._open_share
        self._open, self._open_share = [], 0.0
        while self._count > self._bound.segments or (self._share > 1 and self._count > _FEWEST_SEGMENTS):
            self._floor, share, run = heapq.heappop(self._runs)
            self._count, self._share = self._count - len(run), self._share - share
