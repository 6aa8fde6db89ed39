"""The systems to compare, and the text that each gives for each segment.

Among them is the usual baseline, plain consensus or MBR: the candidate with the best mean chrF against the others.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from hexapla.core.arrays import Ints, bounds_of
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import Choice, Segment, engines_in
from hexapla.evaluation.results import System, SystemKind
from hexapla.metrics.base import ratio
from hexapla.metrics.chrf import CHARACTER_ORDERS, f_score
from hexapla.pipeline.repair.stage import Repair
from hexapla.text.ngrams import ngram_table, overlaps_of
from hexapla.text.tokens import CHARACTERS

TOP_ENTRY = "first entry"  # what an n-best list offers in place of a best engine
UNAIDED = "without judges"


class SystemOutputs:
    """Every text is pooled with its segment's candidates, so that each is scored once.

    `pool` holds the segments so enlarged, and `places[s]` says where system s's texts lie in it, counting through
    the corpus. The last two systems, the random choice and the oracle, have no texts of their own.
    """

    def __init__(
        self,
        segments: Sequence[Segment],
        choices: Sequence[Choice],
        fuse: bool,
        compared: Mapping[str, Sequence[str]],
        unaided: Sequence[str] = (),
        repairs: Mapping[int, Repair] | None = None,
    ) -> None:
        self.segments = segments
        won = {at: repair.result for at, repair in (repairs or {}).items() if repair.won}
        self.judged = [won[at].segment if at in won else one for at, one in enumerate(segments)]  # with repairs' scores
        self.systems: list[System] = []
        self.texts: list[Sequence[str]] = []
        for engine in engines_in(segments):
            self._add(engine, "engine", [segment.text_of(engine) or "" for segment in segments])
        if not self.systems:
            self._add(TOP_ENTRY, "engine", [_text(segment, 0) for segment in segments])
        self.engine_count = len(self.systems)
        self._add("combination", "combination", list(map(picked_text, segments, choices)))
        if fuse:
            self._add("fused", "fused", [choice.text for choice in choices])
        self.result = len(self.systems) - 1
        if repairs is not None:
            final = (won[at].choice if at in won else choice for at, choice in enumerate(choices))
            self._add("with repair", "repaired", [choice.text for choice in final])
        if unaided:
            self._add(UNAIDED, "unaided", unaided)
        for name, texts in compared.items():
            self._add(name, "compared", texts)
        self._add("plain consensus", "consensus", list(map(_text, segments, mbr_choices(segments))))
        self._name("random choice", "random")
        self._name("oracle", "oracle")
        self.pool, self.places = self._pooled()

    def _add(self, name: str, kind: SystemKind, texts: Sequence[str]) -> None:
        self._name(name, kind)
        self.texts.append(texts)

    def _name(self, name: str, kind: SystemKind) -> None:
        while any(system.name == name for system in self.systems):
            name += "*"
        self.systems.append(System(name, kind))

    def _pooled(self) -> tuple[list[Segment], Ints]:
        pool, places = [], []
        for segment, row in zip(self.segments, zip(*self.texts, strict=True), strict=True):
            more = [text for text in dict.fromkeys(row) if text not in segment.texts]
            texts = (*segment.texts, *more)
            pool.append(segment._replace(texts=texts, engines=(*segment.engines, *[None] * len(more)), scores=None))
            place_of = {text: at for at, text in enumerate(texts)}
            places.append([place_of[text] for text in row])
        return pool, np.array(places).T + bounds_of(len(segment.texts) for segment in pool)[:-1]


def _text(segment: Segment, candidate: int) -> str:
    return segment.texts[candidate] if segment.texts else ""


def picked_text(segment: Segment, choice: Choice) -> str:
    """The choice before any fusion. Under a budget, its place counts only the engines that were asked."""
    if not choice.spans:
        return choice.text
    return _text(segment, choice.place) if choice.engine is None else segment.text_of(choice.engine) or ""


def mbr_choices(segments: Sequence[Segment]) -> list[int]:
    """For each segment, a place in its texts."""
    parts = chunks(segments, lambda segment: segment.size() + len(segment.texts) ** 2)
    return [place for part in map_in_order(_choose, parts) for place in part]


def _choose(segments: Sequence[Segment]) -> list[int]:
    copies = [Counter(segment.texts) for segment in segments]
    texts, bounds = [text for own in copies for text in own], bounds_of(map(len, copies))
    table = ngram_table(CHARACTERS(texts), bounds, CHARACTER_ORDERS)
    totals = table.totals().astype(np.float64)
    pairs, orders = overlaps_of(table, bounds, ratio(np.ones_like(totals), totals)), (totals > 0).sum(1)
    precisions = pairs.shared / np.maximum(np.minimum(orders[pairs.first], orders[pairs.second]), 1)
    votes = np.array([count for own in copies for count in own.values()])[pairs.second]
    utility = np.bincount(pairs.first, votes * f_score(precisions, precisions[pairs.mirror]), len(texts)).round(9)
    return [
        segment.texts.index(texts[first + own.argmax()]) if len(own) else 0
        for segment, first, own in zip(segments, bounds, np.split(utility, bounds[1:-1]), strict=False)
    ]
