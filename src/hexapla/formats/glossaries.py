"""Glossaries: TBX, or a table with a column for each language."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from babel import Locale, localedata

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import (
    LanguagePair,
    agree,
    clean_tag,
    locale_of,
    parse_pair,
    primary,
    short_code,
    variant_of,
)
from hexapla.formats.columns import SOURCE_NAMES, TARGET_NAMES
from hexapla.formats.lines import read_lines, suffix_of
from hexapla.formats.tables import read_table
from hexapla.formats.tables.delimited import read_delimited
from hexapla.formats.tables.table import NoHeaderError, Table, text_of
from hexapla.formats.xml import XML_LANG, Element, parent_of, read_xml, text_in
from hexapla.guards.glossary import Glossary, Term

_ROLES = ((*SOURCE_NAMES, "source term", "term"), (*TARGET_NAMES, "target term"))
_STATUS = re.compile("status|authorization", re.IGNORECASE)
_BANNED = re.compile("deprecated|superseded|not.?recommended|do.?not.?use|obsolete|forbidden|rejected", re.IGNORECASE)
_ASIDE = re.compile(r" ?\([^()]*\)$| terms?$", re.IGNORECASE)  # Spanish (Mexico), English term
_FIRST_CELL = re.compile(r'\s*+(?:"([^"]+)"|([^\t]+(?=\t)|[^,;]+))')


@checked
def read_glossary(path: Location, pair: LanguagePair | str, encoding: str = "utf-8") -> Glossary:
    path, pair = Path(path), parse_pair(pair)
    found = _from_tbx(path, pair) if suffix_of(path) in (".tbx", ".xml") else _from_table(path, pair, encoding)
    terms = [(" ".join(source.split()), " ".join(target.split())) for source, target in found]
    if not any(map(all, terms)):
        raise InputError(f"{path}: has no term in both {pair.source} and {pair.target}; check its languages and --lang")
    return Glossary(filter(all, terms), pair)


def _from_tbx(path: Path, pair: LanguagePair) -> Iterator[Term]:
    entries = [
        {
            clean_tag(part.get(XML_LANG) or part.get("lang") or ""): part
            for part in entry.iter("{*}langSet", "{*}langSec")
        }
        for entry in read_xml(path).iter("{*}termEntry", "{*}conceptEntry")
    ]
    source, target = (variant_of(path, tag, {tag for entry in entries for tag in entry}) for tag in pair)
    for entry in entries:
        if source in entry and target in entry:
            allowed = (term for term in entry[target].iter("{*}term") if not _BANNED.search(_status(term)))
            targets = sorted(allowed, key=lambda term: "preferred" not in _status(term))
            yield from ((text_in(one), text_in(other)) for one in entry[source].iter("{*}term") for other in targets)


def _status(term: Element) -> str:
    notes = parent_of(term).iter("{*}termNote", "{*}usageStatus", "{*}administrativeStatus", "{*}termStatus")
    return " ".join(text_in(note) for note in notes if _STATUS.search(note.get("type", "status")))


def _from_table(path: Path, pair: LanguagePair, encoding: str) -> list[Term]:
    with suppress(NoHeaderError):
        variants = [tag for tag in localedata.locale_identifiers() if primary(tag) == primary(pair.source)]
        table = read_table(path, encoding, (*_ROLES[0], *_names(pair.source, pair), *variants))
        terms = _under_header(path, table, pair)
        # Languages named on every row, as DeepL allows, are no header.
        if terms is not None and not (terms and all(_names_a_language(cell) for term in terms for cell in term)):
            return terms
    return _without_header(path, _bare_rows(path, encoding), pair)


def _without_header(path: Path, rows: list[tuple[str, ...]], pair: LanguagePair) -> list[Term]:
    """Two columns, as DeepL keeps its glossaries, or four with each row's languages."""
    if rows and len(rows[0]) == 4 and all(map(_names_a_language, rows[0][2:])):
        return [(row[0], row[1]) for row in rows if all(map(agree, map(clean_tag, row[2:]), pair))]
    if rows and len(rows[0]) == 2:
        # The first row may be a header after all, with other spellings of the languages.
        header = tuple(short_code(cell) if len(cell) == 3 else _ASIDE.sub("", cell) for cell in rows[0])
        if (terms := _under_header(path, Table(header, rows[1:], ()), pair)) is not None:
            return terms
        if not all(map(_names_a_language, header)):
            log.info("%s: has no header, so its first column is taken for %s and its second for %s.", path, *pair)
            return [(source, target) for source, target in rows]
    raise InputError(f"{path}: has no columns for {' and '.join(pair)}; name two so, or source and target")


def _under_header(path: Path, table: Table, pair: LanguagePair) -> list[Term] | None:
    """None unless the header names a column for each language."""
    source, target = (_column(path, table, tag, pair, roles) for tag, roles in zip(pair, _ROLES, strict=True))
    if source is None or target is None or source == target:
        return None
    status = table.column("status", "term status", "usage status")
    rows = (row for row in table.rows if status is None or not _BANNED.search(text_of(row[status])))
    return [(text_of(row[source]), text_of(row[target])) for row in rows]


def _names(tag: str, pair: LanguagePair) -> list[str]:
    """A language's tag, and its name in English and in both languages of the pair."""
    locales = filter(None, map(locale_of, ("en", *map(primary, pair))))
    return [tag, *filter(None, (locale.languages.get(primary(tag)) for locale in locales))]


def _names_a_language(cell: str) -> bool:
    return localedata.exists(primary(cell)) or cell.title() in Locale("en").languages.values()


def _column(path: Path, table: Table, tag: str, pair: LanguagePair, roles: tuple[str, ...]) -> int | None:
    variant = variant_of(path, tag, map(clean_tag, table.header))
    return table.column(*([variant] if variant else []), *_names(tag, pair), *roles)


def _bare_rows(path: Path, encoding: str) -> list[tuple[str, ...]]:
    """The rows of a file that may have no header, as DeepL keeps its glossaries."""
    lines = read_lines(path, encoding) if suffix_of(path) in (".csv", ".tsv", ".txt") else []
    first = _FIRST_CELL.match(next(filter(str.strip, lines), ""))
    rows = read_delimited(path, encoding, [first[1] or first[2]], headless=True).rows if first else []
    return [tuple(text_of(cell).strip() for cell in row) for row in rows]
