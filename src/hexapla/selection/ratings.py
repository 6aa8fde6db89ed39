"""Human judgments of every kind and from every rater, brought to one scale.

Scores are standardised for each rater. Ranks become pairwise wins and losses within the screen that showed them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats, Ints
from hexapla.core.segment import Judgment, Segment

_ROUNDS = 10


class _Rating(NamedTuple):
    segment: int
    text: int  # the first candidate that reads the same
    judgment: Judgment


class Ratings:
    """Candidates are numbered through the corpus, as in a `Batch`. Equal texts share their judgments.

    Each array holds a value for each candidate, or NaN where nobody gave one.
    """

    def __init__(self, segments: Sequence[Segment]) -> None:
        text_of: list[int] = []
        ratings: list[_Rating] = []
        for number, segment in enumerate(segments):
            firsts: dict[str, int] = {}
            own = [firsts.setdefault(text.strip(), at) for at, text in enumerate(segment.texts, len(text_of))]
            text_of += own
            texts = dict(zip(segment.engines, own, strict=True))
            ratings += [_Rating(number, texts[one.engine], one) for one in segment.judgments if one.engine in texts]
        self._text_of = np.array(text_of, np.int64)
        scores, marks, ranks = (
            [one for one in ratings if one.judgment.kind == kind] for kind in ("score", "good", "rank")
        )
        self._outcomes = _pairwise_outcomes(ranks)

        self.points = self._means([one.text for one in scores], [one.judgment.value for one in scores])  # as given
        graded = (
            [one.text for one in (*scores, *marks)],
            [*_standardised(scores), *(2 * m.judgment.value - 1 for m in marks)],
        )
        self._graded = self._means(*graded)
        # In standard deviations of a rater's scores. A good mark, or winning every comparison, counts as 1.
        self.standard = self._means(
            [*graded[0], *(text for text, _ in self._outcomes)], [*graded[1], *self._outcomes.values()]
        )

    def margins(self, first: Ints, second: Ints) -> Floats:
        """How far each first candidate is ahead of its second, or NaN. Ranks count only within their screen."""
        margins = self._graded[first] - self._graded[second]
        if self._outcomes:
            pairs = zip(self._text_of[first].tolist(), self._text_of[second].tolist(), strict=True)
            direct = np.array([self._outcomes.get(pair, np.nan) for pair in pairs])
            margins = np.where(np.isnan(direct), margins, direct + np.nan_to_num(margins))
        return np.round(margins, 9)

    def _means(self, texts: list[int], values: list[float]) -> Floats:
        places, size = np.array(texts, np.int64), len(self._text_of)
        counts = np.bincount(places, minlength=size)
        means: Floats = np.divide(
            np.bincount(places, values, size), counts, out=np.full(size, np.nan), where=counts > 0
        )
        return means[self._text_of]


def _standardised(scores: list[_Rating]) -> list[float]:
    """Take out each rater's level and spread, but not the quality of the engines that the rater happened to see."""
    values = np.array([one.judgment.value for one in scores])
    raters, engines = _numbered(s.judgment.rater for s in scores), _numbered(s.judgment.engine for s in scores)
    centred = np.round(values - group_means(raters, values), 12)
    spread = np.sqrt(group_means(raters, centred**2))
    standard = own = np.divide(centred, spread, out=np.zeros(len(values)), where=spread > 0)
    for _ in range(_ROUNDS):
        standard = own + group_means(raters, group_means(engines, standard))
    return list(standard)


def _pairwise_outcomes(ranks: list[_Rating]) -> dict[tuple[int, int], float]:
    """For two texts that shared a screen, how much more often the first was ahead than behind, from -1 to 1."""
    screens: dict[tuple[int, str, str], set[tuple[int, float]]] = defaultdict(set)
    for segment, text, judgment in ranks:
        screens[segment, judgment.rater, judgment.screen].add((text, judgment.value))
    outcomes = defaultdict(list)
    for screen in screens.values():
        for (text, rank), (other, other_rank) in permutations(sorted(screen), 2):
            if text != other:
                outcomes[text, other].append(int(rank < other_rank) - int(rank > other_rank))
    return {pair: sum(signs) / len(signs) for pair, signs in outcomes.items()}


def _numbered(names: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def group_means(groups: Ints, values: Floats) -> Floats:
    """For each value, the mean of its group."""
    means: Floats = np.bincount(groups, values)[groups] / np.bincount(groups)[groups]
    return means


def correlation_beyond_engines(segments: Ints, engines: Ints, scores: Floats, ratings: Floats) -> float:
    """In standard errors, with the means of each segment and engine taken out. A rating may be NaN."""
    rated = np.isfinite(ratings)
    owners, engines, x, y = segments[rated], engines[rated], scores[rated], ratings[rated]
    shared = np.bincount(owners)[owners] > 1  # a segment's only rating is set against its engine's others
    for _ in range(_ROUNDS // 2):
        x, y = (values - shared * group_means(owners, values) for values in (x, y))
        x, y = (values - group_means(engines, values) for values in (x, y))
    agreement = np.bincount(owners, (x * y).round(9))
    return float(agreement.sum() / (np.linalg.norm(agreement) + 1e-9))
