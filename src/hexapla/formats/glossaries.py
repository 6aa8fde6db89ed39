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
from hexapla.core.languages import LanguagePair, clean_tag, locale_of, parse_pair, primary, variant_of
from hexapla.formats.columns import SOURCE_NAMES, TARGET_NAMES
from hexapla.formats.lines import read_lines, suffix_of
from hexapla.formats.tables import read_table
from hexapla.formats.tables.table import NoHeaderError, Table, text_of
from hexapla.formats.xml import XML_LANG, Element, parent_of, read_xml, text_in
from hexapla.guards.glossary import Glossary, Term

_ROLES = ((*SOURCE_NAMES, "source term", "term"), (*TARGET_NAMES, "target term"))
_STATUS = re.compile("status|authorization", re.IGNORECASE)
_BANNED = re.compile("deprecated|superseded|not ?recommended|obsolete|forbidden|rejected", re.IGNORECASE)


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
        table = read_table(path, encoding, (*_ROLES[0], *_names(pair.source), *variants))
        source, target = (_column(path, table, tag, roles) for tag, roles in zip(pair, _ROLES, strict=True))
        if source is not None and target is not None and source != target:
            status = table.column("status")
            rows = (row for row in table.rows if status is None or not _BANNED.search(text_of(row[status])))
            return [(text_of(row[source]), text_of(row[target])) for row in rows]
    return _without_header(path, pair, encoding)


def _names(tag: str) -> list[str]:
    locale = locale_of(primary(tag))
    return [tag, *filter(None, (locale.english_name, locale.language_name) if locale else ())]


def _names_a_language(cell: str) -> bool:
    return localedata.exists(primary(cell)) or cell.title() in Locale("en").languages.values()


def _column(path: Path, table: Table, tag: str, roles: tuple[str, ...]) -> int | None:
    variant = variant_of(path, tag, map(clean_tag, table.header))
    return table.column(*([variant] if variant else []), *_names(tag), *roles)


def _without_header(path: Path, pair: LanguagePair, encoding: str) -> list[Term]:
    """Two columns and no header, as DeepL keeps its glossaries."""
    lines = read_lines(path, encoding) if suffix_of(path) in (".csv", ".tsv", ".txt") else []
    first = re.match(r'\s*(?:"([^"]+)"|([^,;\t]+))', next(filter(str.strip, lines), ""))
    table = read_table(path, encoding, [first[1] or first[2]]) if first else None
    if table is None or len(table.header) != 2 or all(map(_names_a_language, table.header)):
        raise InputError(f"{path}: has no columns for {' and '.join(pair)}; name two so, or source and target")
    log.info(f"{path}: has no header, so its first column is taken for {pair.source} and its second for {pair.target}.")
    return [(text_of(source), text_of(target)) for source, target in (table.header, *table.rows)]
