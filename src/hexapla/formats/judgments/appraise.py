"""Appraise's exports (Federmann 2012): rankings in pairs or five at a time, and DA or ESA scores."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, primary, short_code
from hexapla.core.segment import Judgment
from hexapla.formats.judgments.rows import ColumnReader, JudgmentRow
from hexapla.formats.lines import read_text, stream_lines
from hexapla.formats.tables.table import TITLE_ROWS, table_of

_SCORE_ROW = re.compile(r'[^,;\t]*([,;\t])[^,;\t]*\1[ "]*[\d.]+[ "]*\1[ "]*(?:TGT|BAD|REF|CHK)[ "]*\1', re.IGNORECASE)
_ITEM_TYPES = ("TGT", "BAD", "REF", "CHK", "SRC")  # all but the first are controls
_SCORE_COLUMNS = ("user", "system", "item", "type", "source", "target", "score", "document", "end")
_SUBMISSION = re.compile(r"\w+\.(.+?)(?:\.\d+)?\.[a-z]{2,3}-[a-z]{2,3}(?:\.txt)?")  # newstest2016.NAME.4517.de-en
_NOT_RATINGS = re.compile(r"#incomplete|#dup|^canary$")


def read_rankings(columns: ColumnReader, language: LanguagePair | None) -> list[JudgmentRow]:
    wanted = _in_language(columns, "srclang", "trglang", language)
    lines, segments, raters = list(columns.table.places), columns.counts("srcIndex"), columns.texts("judgeID")
    screens = [screen or f"line {line}" for line, screen in zip(lines, columns.texts("rankingID"), strict=True)]
    entries: dict[tuple[int, Judgment], JudgmentRow] = {}  # pairwise rows repeat each rank of a screen
    for slot in range(1, 6 if columns.has("system5Id") else 3):
        ranks, systems = columns.numbers(f"system{slot}rank"), columns.texts(f"system{slot}Id")
        for at, rank in enumerate(ranks):
            if wanted[at] and rank is not None and rank > 0:
                for name in re.split(r"\+(?=[^+.])", systems[at]):
                    said = Judgment(name, rank, "rank", raters[at], screens[at])
                    entries.setdefault((segments[at], said), JudgmentRow(lines[at], segments[at], said))
    return sorted(entries.values())


def short_name(system: str) -> str:
    """A submission's name without its test set, number and languages."""
    return found[1] if (found := _SUBMISSION.fullmatch(system)) else system


def score_separator(path: Path, encoding: str) -> str | None:
    """The separator, if this is a score export. Those have no header to know them by."""
    top = islice(stream_lines(path, encoding, longest=limits.ROW_CHARACTERS), TITLE_ROWS)
    found = next(filter(None, map(_SCORE_ROW.match, top)), None)
    return found[1] if found else None


def read_scores(path: Path, encoding: str, separator: str, language: LanguagePair | None) -> list[JudgmentRow]:
    """Each rater's latest score for each real item, without controls, tutorials and whole documents."""
    table = table_of(_SCORE_COLUMNS, _score_rows(path, read_text(path, encoding), separator))
    columns = ColumnReader(path, table._replace(delimiter=separator))
    wanted = _in_language(columns, "source", "target", language)
    items, scores, ends = columns.counts("item"), columns.numbers("score"), columns.numbers("end")
    raters, systems, documents = columns.texts("user"), columns.names("system"), columns.texts("document")
    latest: dict[tuple[str, str, int], JudgmentRow] = {}
    document_of: dict[int, str] = {}
    lines = list(columns.table.places)
    for at in sorted(range(len(items)), key=lambda at: ends[at] or 0):
        if wanted[at] and (score := scores[at]) is not None:
            line = lines[at]
            if document_of.setdefault(items[at], documents[at]) != documents[at]:
                cure = "number the items by their line in the whole test set"
                raise columns.refusal(line, f"item {items[at]} is in two documents; {cure}")
            said = Judgment(systems[at], score, "score", raters[at])
            latest[raters[at], systems[at], items[at]] = JudgmentRow(line, items[at], said)
    if 0 in document_of:  # this campaign counts from 0
        return sorted(entry._replace(segment=entry.segment + 1) for entry in latest.values())
    return sorted(latest.values())


def _score_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in dropwhile(lambda title: not _SCORE_ROW.match(separator.join(title)), reader):
            if not any(row):
                continue
            if row[3].strip().upper() not in _ITEM_TYPES:
                cure = f"write one of {', '.join(_ITEM_TYPES)}, or export it again"
                raise InputError(f"{path}, line {reader.line_num}: '{row[3]}' is not a type of item; {cure}")
            if kept := _score_row(row):
                yield reader.line_num, kept
    except (csv.Error, IndexError) as error:
        raise InputError(f"{path}, line {reader.line_num}: not a whole row of scores; export it again") from error


def _score_row(row: Sequence[str]) -> tuple[str, ...] | None:
    whole = row[8].strip().lower()  # whether a whole document is rated, in the exports that say
    document, end = (row[7], row[10 + row[9].lstrip().startswith("[")]) if whole in ("true", "false") else ("", row[8])
    real = (
        row[3].strip().upper() == "TGT"
        and whole != "true"
        and "tutorial" not in row[1]
        and not _NOT_RATINGS.search(document)
    )
    return (*row[:7], document, end) if real else None


def _in_language(columns: ColumnReader, source: str, target: str, language: LanguagePair | None) -> list[bool]:
    """Which rows are of the corpus's language pair. An export often holds a whole campaign."""
    pairs = list(zip(columns.texts(source), columns.texts(target), strict=True))
    names = {pair: "-".join(map(short_code, pair)) for pair in set(pairs)}
    if len(set(names.values())) < 2:
        return [True] * len(pairs)
    wanted = language and "-".join(map(primary, language))
    if wanted not in names.values():
        listing = ", ".join(sorted(set(names.values())))
        raise InputError(f"{columns.path}: holds the language pairs {listing}; name one of them with --lang")
    return [names[pair] == wanted for pair in pairs]
