"""Giving a corpus's segments their judgments, error spans and judges' scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hexapla.core.arrays import Floats
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import ErrorSpan, Judgment, Segment
from hexapla.formats.corpus import Corpus
from hexapla.formats.folder import name_files
from hexapla.formats.judgments.reading import LabelFile, LabelRows
from hexapla.formats.judgments.scores import read_scores


def with_labels(
    corpus: Corpus,
    judgments: Sequence[Path] = (),
    scores: Sequence[Path] = (),
    encoding: str = "utf-8",
    language: LanguagePair | None = None,
) -> Corpus:
    """The corpus with these files' judgments and spans, and each file of scores under its name without the suffix."""
    if not (judgments or scores):
        return corpus
    files = {path: LabelFile(path, encoding).labels(corpus, language or corpus.language) for path in judgments}
    said, marked = _judgments(files), _errors(files)
    scored = {name: read_scores(corpus, path, encoding) for name, path in name_files(scores).items()}

    def segments() -> Iterator[Segment]:
        for number, segment in enumerate(corpus, 1):
            engines = segment.engines
            own = [judgment for judgment in said.get(number, ()) if judgment.engine in engines]
            errors = [error for error in marked.get(number, ()) if error.engine in engines]
            rows = {name: _score_row(corpus, segment, table[number - 1]) for name, table in scored.items()}
            yield segment._replace(
                judgments=(*segment.judgments, *own),
                errors=tuple(dict.fromkeys((*segment.errors, *errors))),
                scores=rows or segment.scores,
            )

    return replace(corpus, segments=segments, files=(*corpus.files, *judgments, *scores))


def _judgments(files: Mapping[Path, LabelRows]) -> dict[int, list[Judgment]]:
    """By segment. The names of several files keep their screens and their nameless raters apart."""
    named = name_files([path for path, labels in files.items() if labels.judgments])
    by_segment = defaultdict(list)
    for origin, path in named.items():
        for row in files[path].judgments:
            said = row.judgment
            if len(named) > 1:
                said = said._replace(rater=said.rater or origin, screen=f"{origin} {said.screen}")
            by_segment[row.segment].append(said)
    return by_segment


def _errors(files: Mapping[Path, LabelRows]) -> dict[int, list[ErrorSpan]]:
    by_segment = defaultdict(list)
    for labels in files.values():
        for row in labels.errors:
            by_segment[row.segment].append(row.error)
    return by_segment


def _score_row(corpus: Corpus, segment: Segment, row: Floats) -> tuple[float, ...]:
    if segment.engines == corpus.engines:
        return tuple(row.tolist())
    by_engine: dict[str | None, float] = dict(zip(corpus.engines, row.tolist(), strict=True))
    return tuple([by_engine.get(engine, float("nan")) for engine in segment.engines])
