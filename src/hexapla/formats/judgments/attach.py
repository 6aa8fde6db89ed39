"""Joining judgments and scores to a corpus: by segment number and engine, never by a row's position."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Judgment, Segment
from hexapla.formats.corpus import Corpus
from hexapla.formats.folder import name_files
from hexapla.formats.judgments import appraise, mqm, native
from hexapla.formats.judgments.rows import ColumnReader, JudgmentRow, folded
from hexapla.formats.lines import suffix_of
from hexapla.formats.tables import read_table

_BySegment = dict[int, list[Judgment]]
_ByEngine = dict[str | None, float]


def with_labels(
    corpus: Corpus,
    judgments: Sequence[Path] = (),
    scores: Sequence[Path] = (),
    encoding: str = "utf-8",
    language: LanguagePair | None = None,
) -> Corpus:
    """The corpus with these files' judgments, and with each file of scores under its name without the suffix."""
    if not (judgments or scores):
        return corpus
    language = language or corpus.language
    files = name_files(judgments)
    said = [_joined(corpus, path, encoding, language, name if len(files) > 1 else "") for name, path in files.items()]
    scored = {name: _scores(corpus, path, encoding) for name, path in name_files(scores).items()}

    def segments() -> Iterator[Segment]:
        for number, segment in enumerate(corpus, 1):
            engines = set(segment.engines)
            own = [judgment for file in said for judgment in file.get(number, ()) if judgment.engine in engines]
            rows = {name: _score_row(segment, file.get(number, {})) for name, file in scored.items()}
            yield segment._replace(judgments=(*segment.judgments, *own), scores=rows or segment.scores)

    return replace(corpus, segments=segments, files=(*corpus.files, *judgments, *scores))


def read_judgments(path: Path, encoding: str = "utf-8", language: LanguagePair | None = None) -> list[JudgmentRow]:
    """A file in any of the formats, told by what it holds."""
    if suffix_of(path) != ".xlsx" and (separator := appraise.score_separator(path, encoding)):
        return appraise.read_scores(path, encoding, separator, language)
    columns = ColumnReader(path, read_table(path, encoding, key=(*native.SEGMENT, *mqm.SEGMENT, "srcIndex")))
    if columns.has("srcIndex"):
        return appraise.read_rankings(columns, language)
    return mqm.read_mqm(columns) if mqm.is_mqm(columns.table) else native.read_native(columns)


def _joined(corpus: Corpus, path: Path, encoding: str, language: LanguagePair | None, origin: str) -> _BySegment:
    """`origin` keeps apart the screens and the nameless raters of several files."""
    entries = read_judgments(path, encoding, language)
    if not entries:
        raise InputError(f"{path}: holds no judgments or scores; add rows, or leave the file out")
    entries = _renamed(corpus, path, entries)
    if entries[0].texts:
        entries = _found_by_text(corpus, path, entries)
    # WMT's test sets open with a marker line, which Appraise counts as line 0.
    marked = next(iter(corpus)).source.startswith("CANARY GUID") and appraise.score_separator(path, encoding)
    by_segment: _BySegment = defaultdict(list)
    for line, segment, judgment, _ in entries:
        number = segment + 1 if marked else segment
        if not 1 <= number <= corpus.length:
            cure = f"number the segments of {corpus.name} from 1 to {len(corpus)}"
            raise InputError(f"{path}, line {line}: there is no segment {number}; {cure}")
        if origin:
            judgment = judgment._replace(rater=judgment.rater or origin, screen=f"{origin} {judgment.screen}")
        by_segment[number].append(judgment)
    return by_segment


def _renamed(corpus: Corpus, path: Path, entries: list[JudgmentRow]) -> list[JudgmentRow]:
    """The entries on the corpus's engines, under the names that it has for them."""
    known = {folded(engine): engine for engine in corpus.engines} | {engine: engine for engine in corpus.engines}
    names = {
        name: known.get(name) or known.get(folded(name)) or known.get(folded(appraise.short_name(name)))
        for name in sorted({entry.judgment.engine for entry in entries})
    }
    strangers = ", ".join([name for name, engine in names.items() if engine is None][:20])
    if not any(names.values()):
        raise InputError(f"{path}: names {strangers}, but {corpus.name} has {', '.join(corpus.engines)}; rename them")
    if strangers:
        log.warning("%s: left out the rows on %s, not among the engines in use", path, strangers)
    return [
        entry if engine == entry.judgment.engine else entry._replace(judgment=entry.judgment._replace(engine=engine))
        for entry in entries
        if (engine := names[entry.judgment.engine])
    ]


def _found_by_text(corpus: Corpus, path: Path, entries: list[JudgmentRow]) -> list[JudgmentRow]:
    """A file that holds the texts can rate any part of a test set, in any order."""
    numbers: dict[tuple[str | None, str, str], dict[int, None]] = defaultdict(dict)
    for number, segment in enumerate(corpus, 1):
        source = _unspaced(segment.source)
        for engine, text in zip(segment.engines, segment.texts, strict=True):
            numbers[engine, source, _unspaced(text)][number] = None
    found = []
    for entry in entries:
        source, text = map(_unspaced, entry.texts or ("", ""))
        if places := numbers.get((entry.judgment.engine, source, text)):
            found.append(entry if entry.segment in places else entry._replace(segment=next(iter(places))))
    if not found:
        raise InputError(f"{path}: none of its texts is in {corpus.name}; give the corpus that was rated")
    if len(found) < len(entries):
        log.warning("%s: left out %d ratings of texts that are not in %s", path, len(entries) - len(found), corpus.name)
    return found


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _scores(corpus: Corpus, path: Path, encoding: str) -> dict[int, _ByEngine]:
    """For each segment, each engine's mean score."""
    means: dict[int, _ByEngine] = {}
    for number, scores in _joined(corpus, path, encoding, None, "").items():
        values = defaultdict(list)
        for engine, value, kind, _, _ in scores:
            if kind != "score":
                cure = "a file of scores has the columns segment, engine and score"
                raise InputError(f"{path}: holds ranks or marks; {cure}")
            values[engine].append(value)
        means[number] = {engine: math.fsum(own) / len(own) for engine, own in values.items()}
    return means


def _score_row(segment: Segment, means: _ByEngine) -> tuple[float, ...]:
    return tuple([means.get(engine, math.nan) for engine in segment.engines])
