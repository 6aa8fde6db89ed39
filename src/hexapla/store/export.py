"""Stored reviews as the files that `--judgments` reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby
from pathlib import Path

from hexapla.core.feedback import Review
from hexapla.core.languages import LanguagePair, three_letter_code
from hexapla.core.segment import Judgment, Segment, engines_in
from hexapla.formats.judgments.native import write_judgments
from hexapla.formats.output import as_table
from hexapla.formats.tables import write_table
from hexapla.formats.tables.table import Row

_APPRAISE = "srclang,trglang,srcIndex,segmentId,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID"


def on_corpus(corpus: Iterable[Segment], reviews: Mapping[int, Review]) -> list[Segment]:
    """The corpus with the judgments on its own texts. A repeated segment gets them only once."""
    waiting: dict[tuple[str, str | None, str | None], list[Judgment]] = defaultdict(list)
    for number, review in reviews.items():
        judged = review.case.segment()
        for judgment in review.judgments(number):
            waiting[judged.source, judgment.engine, judged.text_of(judgment.engine)].append(judgment)
    joined = []
    for segment in corpus:
        keys = [
            (segment.source.strip(), e, text.strip()) for e, text in zip(segment.engines, segment.texts, strict=True)
        ]
        joined.append(segment._replace(judgments=tuple(one for key in keys for one in waiting.pop(key, ()))))
    return joined


def write_feedback(path: Path, segments: Sequence[Segment], pair: LanguagePair, layout: str = "ratings") -> None:
    """Only ratings hold the good marks, and preferences hold no ties."""
    if layout == "ratings":
        write_judgments(path, segments)
    elif layout == "rankings":
        rankings = ((number, _ranking(screen), screen[0].rater) for number, screen in _screens(segments))
        write_table(path, ("segment", "ranking", "rater"), rankings)
    elif layout == "preferences":
        wins = ((number, a.engine, b.engine, a.rater) for number, a, b in _pairs(segments) if a.value < b.value)
        write_table(path, ("segment", "better", "worse", "rater"), wins)
    else:
        write_table(path, _APPRAISE.split(","), _appraise_rows(segments, pair))


def write_segments(path: Path, segments: Sequence[Segment]) -> None:
    """A corpus with corrections as references. It takes JSON Lines to tell an absent engine from an empty text."""
    write_table(path, *as_table(segments, engines_in(segments)))


def _screens(segments: Sequence[Segment]) -> Iterator[tuple[int, list[Judgment]]]:
    """Each screen's ranks, best first, with the number of its segment."""
    for number, segment in enumerate(segments, 1):
        ranks = sorted(
            (one for one in segment.judgments if one.kind == "rank"), key=lambda one: (one.screen, one.value)
        )
        screens = (list(screen) for _, screen in groupby(ranks, lambda one: one.screen))
        yield from ((number, screen) for screen in screens if len(screen) > 1)


def _pairs(segments: Sequence[Segment]) -> Iterator[tuple[int, Judgment, Judgment]]:
    return ((number, a, b) for number, screen in _screens(segments) for a, b in combinations(screen, 2))


def _ranking(screen: list[Judgment]) -> str:
    return " > ".join(" = ".join(one.engine for one in tier) for _, tier in groupby(screen, lambda one: one.value))


def _appraise_rows(segments: Sequence[Segment], pair: LanguagePair) -> Iterator[Row]:
    languages = list(map(three_letter_code, pair))
    screens: dict[str, int] = {}
    for number, a, b in _pairs(segments):
        screen = screens.setdefault(a.screen, len(screens) + 1)
        yield *languages, number, number, a.rater, a.engine, int(a.value), b.engine, int(b.value), screen
