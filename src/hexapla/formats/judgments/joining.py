"""Finding a file's rows in a corpus: by segment number and engine, or by text, but never by a row's position."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.formats.corpus import Corpus
from hexapla.formats.judgments import appraise
from hexapla.formats.judgments.rows import ErrorRow, JudgmentRow, folded
from hexapla.formats.judgments.spans import errors_of


def engine_names(corpus: Corpus, path: Path, written: Iterable[str], *, needed: bool = True) -> dict[str, str]:
    """The corpus's name for each engine that a file names and that is in use. If `needed`, there must be one."""
    known = {folded(engine): engine for engine in corpus.engines} | {engine: engine for engine in corpus.engines}
    names = {
        name: known.get(name) or known.get(folded(name)) or known.get(folded(appraise.short_name(name)))
        for name in sorted(set(written))
    }
    if needed and not names:
        raise InputError(f"{path}: holds no judgments or scores; add rows, or leave the file out")
    strangers = ", ".join([name for name, engine in names.items() if engine is None][:20])
    if needed and not any(names.values()):
        raise InputError(f"{path}: names {strangers}, but {corpus.name} has {', '.join(corpus.engines)}; rename them")
    if strangers:
        log.warning("%s: left out the rows on %s, not among the engines in use", path, strangers)
    return {name: engine for name, engine in names.items() if engine}


def check_number(corpus: Corpus, path: Path, line: int, number: int) -> None:
    if not 1 <= number <= corpus.length:
        cure = f"number the segments of {corpus.name} from 1 to {len(corpus)}"
        raise InputError(f"{path}, line {line}: there is no segment {number}; {cure}")


def joined_judgments(corpus: Corpus, path: Path, entries: list[JudgmentRow], encoding: str) -> list[JudgmentRow]:
    """The entries on the corpus's engines, under its names and numbers."""
    names = engine_names(corpus, path, (entry.judgment.engine for entry in entries))
    entries = [
        entry if engine == entry.judgment.engine else entry._replace(judgment=entry.judgment._replace(engine=engine))
        for entry in entries
        if (engine := names.get(entry.judgment.engine))
    ]
    if entries[0].texts:
        entries = _found_by_text(corpus, path, entries)
    # WMT's test sets open with a marker line, which Appraise counts as line 0.
    if next(iter(corpus)).source.startswith("CANARY GUID") and appraise.score_separator(path, encoding):
        entries = [entry._replace(segment=entry.segment + 1) for entry in entries]
    for entry in entries:
        check_number(corpus, path, entry.line, entry.segment)
    return entries


def _found_by_text(corpus: Corpus, path: Path, entries: list[JudgmentRow]) -> list[JudgmentRow]:
    """A file that holds the texts can rate any part of a test set, in any order."""
    texts: dict[tuple[str | None, str, str], dict[int, str]] = defaultdict(dict)
    for number, segment in enumerate(corpus, 1):
        source = _unspaced(segment.source)
        for engine, text in zip(segment.engines, segment.texts, strict=True):
            texts[engine, source, _unspaced(text)][number] = text
    found = []
    for entry in entries:
        source, text = map(_unspaced, entry.texts or ("", ""))
        if places := texts.get((entry.judgment.engine, source, text)):
            number = entry.segment if entry.segment in places else next(iter(places))
            found.append(JudgmentRow(entry.line, number, entry.judgment, errors=errors_of(entry, places[number])))
    if not found:
        raise InputError(f"{path}: none of its texts is in {corpus.name}; give the corpus that was rated")
    if len(found) < len(entries):
        log.warning("%s: left out %d ratings of texts that are not in %s", path, len(entries) - len(found), corpus.name)
    return found


def _unspaced(text: str) -> str:
    return "".join(text.split())


def joined_errors(corpus: Corpus, path: Path, rows: list[ErrorRow]) -> list[ErrorRow]:
    """The rows on the corpus's engines, each within its text. There may be none: an engine need make no error."""
    names = engine_names(corpus, path, (row.error.engine for row in rows), needed=False)
    by_segment: dict[int, list[ErrorRow]] = defaultdict(list)
    for line, number, error in rows:
        if error.engine in names:
            check_number(corpus, path, line, number)
            by_segment[number].append(ErrorRow(line, number, error._replace(engine=names[error.engine])))
    for number, segment in enumerate(corpus, 1):
        for row in by_segment.get(number, ()):
            _check_within(path, row, segment.text_of(row.error.engine))
    return [row for own in by_segment.values() for row in own]


def _check_within(path: Path, row: ErrorRow, text: str | None) -> None:
    if text is not None and row.error.end > len(text):
        raise InputError(
            f"{path}, line {row.line}: the span ends at {row.error.end}, but {row.error.engine}'s text for segment "
            f"{row.segment} has {len(text)} characters; count segments from 1, and characters (not bytes) from 0"
        )
