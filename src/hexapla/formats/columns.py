"""A table as a corpus: which column is the source, which are references and engines, and which are carried along."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.segment import Context, Segment
from hexapla.formats.corpus import Corpus, checked_corpus, narrowed, references_among
from hexapla.formats.judgments.mqm import is_mqm, open_mqm
from hexapla.formats.lines import JSON_LINES, suffix_of
from hexapla.formats.tables import read_table
from hexapla.formats.tables.table import Cell, Row, Table, columns_where, has_text, is_nested, plain_name, text_of

RESULT_COLUMNS = ("choice", "engine", "flags")
ESTIMATE_COLUMNS = ("quality", "risk", "errors")

SOURCE_NAMES = ("source", "source text", "src")
TARGET_NAMES = ("target", "target text", "translation")
NOTE_NAMES = ("context", "notes", "note", "description")
KEY_NAMES = ("key", "id", "string id", "segment id")
DOCUMENT_NAMES = ("document", "doc", "docid", "doc id", "document id", "doc name", "document name")
REFERENCE_NAME = re.compile(r"ref(erence)?s?( translation| text)? ?(\d*|[a-d])")
_CARRIED = re.compile(
    r"(.+ )?(id|key|notes?|comments?|status|date|score|language|lang|locale|length)"
    r"|(hexapla )?(choice|engine|flags)|hexapla (quality|risk|errors)"
    r"|(seg|segment|doc|string)id|(doc|document|file) name"
    r"|context|description|domain|category|doc|document|file|filename|path|location|url|screen|page|section"
    r"|segment|line|index|name|type|tags?|author|translator|reviewer|speaker|project|remarks?|state|priority"
)
_DATA = re.compile(r"(?i)true|false|n/?a|nan|null|none|#n/a|[\W\d_]*+(?:(?<=\d)[te]-?\d[\W\d]*+z?)?")
_SPANS = re.compile(r"\[(?:\[\d+,\d+\],?)*\]")


class _Roles(NamedTuple):
    source: int
    references: list[int]
    engines: list[int]


def open_table(path: Path, engines: Collection[str] | None, encoding: str) -> Corpus:
    table = read_table(path, encoding, SOURCE_NAMES)
    if not table.rows:
        raise InputError(f"{path}: has a header but no rows; add a row for each segment")
    if is_mqm(table):
        return open_mqm(path, table, engines)
    roles = _roles(path, table, engines)
    log.info("%s: %s", path, _describe(table, roles))
    if not roles.engines:
        raise InputError(f"{path}: no column holds an engine's text; add one, or name the columns with --engines")
    _check_rows(path, table, roles)
    segments = _Segments(table, roles)
    return checked_corpus(path, segments.engines, segments, table=table)


def _roles(path: Path, table: Table, wanted: Collection[str] | None) -> _Roles:
    source = table.column(*SOURCE_NAMES) or 0
    others = {name: at for at, name in enumerate(table.header) if at != source and name}
    if twins := [name for name in others if plain_name(name) == plain_name(table.header[source])]:
        raise InputError(f"{path}: both {table.header[source]} and {twins[0]} name the source; rename one")
    worded = columns_where(table.rows, [source, *others.values()], _is_words)
    texts = {name: at for name, at in others.items() if at in worded or source not in worded}
    if wanted:
        spelling = {name.casefold(): name for name in others}
        named = [name if name in others else spelling.get(name.casefold(), name) for name in wanted]
        engines = [others[name] for name in narrowed(path, others, named)]
    else:
        estimates = _earlier_estimates(table)
        unclaimed = [(plain_name(name), at) for name, at in texts.items() if at not in estimates]
        engines = [at for name, at in unclaimed if not REFERENCE_NAME.fullmatch(name) and not _CARRIED.fullmatch(name)]
    references = [at for name, at in texts.items() if REFERENCE_NAME.fullmatch(plain_name(name)) and at not in engines]
    return _Roles(source, sorted(references, key=lambda at: plain_name(table.header[at])), engines)


def result_columns(table: Table) -> list[str]:
    """The names for a choice and its estimate. An earlier run's columns are replaced, and a user's own are kept."""
    names = set(map(plain_name, table.header))
    own = 0 < len(names.intersection(RESULT_COLUMNS)) < len(RESULT_COLUMNS) or "hexapla choice" in names
    taken = "hexapla risk" in names or not (names.isdisjoint(ESTIMATE_COLUMNS) or _earlier_estimates(table))
    return [*prefixed(RESULT_COLUMNS, own), *prefixed(ESTIMATE_COLUMNS, own or taken)]


def prefixed(names: Iterable[str], wanted: bool = True) -> list[str]:
    return [f"hexapla_{name}" if wanted else name for name in names]


def _earlier_estimates(table: Table) -> list[int]:
    """The columns quality, risk and errors, if hexapla wrote them. Their names are too common to prove that."""
    places = [at for at in map(table.column, (*RESULT_COLUMNS, *ESTIMATE_COLUMNS)) if at is not None]
    if len(places) < len(RESULT_COLUMNS) + len(ESTIMATE_COLUMNS):
        return []
    quality, risk, errors = places = places[len(RESULT_COLUMNS) :]
    rows = (row for row in table.rows if any(has_text(row[at]) for at in places))
    ours = {
        bool(_SPANS.fullmatch(text_of(row[errors]))) and not (_is_words(row[quality]) or _is_words(row[risk]))
        for row in rows
    }
    return places if ours == {True} else []


def _is_words(cell: Cell) -> bool:
    """Whether a cell is text, and not a number, date, truth value or nested data."""
    return isinstance(cell, str) and not _DATA.fullmatch(cell)


def _describe(table: Table, roles: _Roles) -> str:
    carried = [at for at in range(len(table.header)) if at not in {roles.source, *roles.references, *roles.engines}]
    groups = {
        "source": [roles.source],
        "references": roles.references,
        "engines": roles.engines,
        "carried along": carried,
    }
    names = [name or f"column {at + 1}" for at, name in enumerate(table.header)]
    return "; ".join(f"{role}: {', '.join(names[at] for at in group)}" for role, group in groups.items() if group)


def _check_rows(path: Path, table: Table, roles: _Roles) -> None:
    """JSON may leave an engine out. Elsewhere a short row is likely half of a broken one."""
    if not any(text_of(row[roles.source]).strip() for row in table.rows):
        raise InputError(f"{path}: the column {table.header[roles.source]} is empty; fill in the source text")
    from_json = suffix_of(path) in JSON_LINES
    needed = [roles.source] if from_json else [roles.source, *roles.engines]
    for place, row in zip(table.places, table.rows, strict=True):
        if None in row and (absent := [table.header[at] for at in needed if row[at] is None]):
            raise InputError(f"{path}, line {place}: no cell for {absent[0]}; complete the row or remove it")
        if from_json and is_nested(row):
            for at in (roles.source, *roles.references, *roles.engines):
                if is_nested([row[at]]):
                    raise InputError(f"{path}, line {place}: {table.header[at]} is not text; make it a string")


def context_reader(table: Table) -> Callable[[Row], Context]:
    """For a row's notes and key."""
    notes, key = [at for at in map(table.column, NOTE_NAMES) if at is not None], table.column(*KEY_NAMES)
    return lambda row: Context("\n".join(filter(None, [_cell(row, at) for at in notes])), _cell(row, key))


def _cell(row: Row, at: int | None) -> str:
    return "" if at is None else text_of(row[at]).strip()


class _Segments:
    """Made from the rows whenever they are needed, which spares a second copy of the text."""

    def __init__(self, table: Table, roles: _Roles) -> None:
        self._rows, self._roles = table.rows, roles
        self._context, self._document = context_reader(table), table.column(*DOCUMENT_NAMES)
        self.engines = tuple(table.header[at] for at in roles.engines)

    def __iter__(self) -> Iterator[Segment]:
        return map(self._segment, self._rows)

    def _segment(self, row: Row) -> Segment:
        roles, names = self._roles, self.engines
        texts = tuple([text_of(row[at]) for at in roles.engines if row[at] is not None])
        if len(texts) < len(names):
            names = tuple(name for name, at in zip(names, roles.engines, strict=True) if row[at] is not None)
        source = text_of(row[roles.source])
        references = [text_of(row[at]) for at in roles.references]
        unfilled = source.strip() and not any(map(str.strip, references))  # nobody has translated this row yet
        known, document = () if unfilled else references_among(references), _cell(row, self._document)
        return Segment(source, texts, names, known, document=document, context=self._context(row))
