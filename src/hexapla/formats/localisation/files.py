"""Opening a document in any format."""

from pathlib import Path

from hexapla.base.errors import InputError
from hexapla.formats.columns import SOURCE_NAMES
from hexapla.formats.lines import line_break_error, read_lines, suffix_of
from hexapla.formats.localisation.document import Document
from hexapla.formats.localisation.markup import name_of
from hexapla.formats.localisation.plain import TARGET_NAMES, Sheet, Text
from hexapla.formats.localisation.po import Po
from hexapla.formats.localisation.tmx import Tmx
from hexapla.formats.localisation.xliff1 import Xliff1
from hexapla.formats.localisation.xliff2 import Xliff2
from hexapla.formats.tables import is_table, read_table
from hexapla.formats.tables.table import Table, text_of
from hexapla.formats.xml import read_xml

_PO = (".po", ".pot")
_XLIFF = (".xlf", ".xliff", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf", ".xml")
_TMX = (".tmx", ".xml")
# Line by line, their keys and syntax would be translated too.
_NOT_PROSE = (
    *(".json", ".arb", ".yaml", ".yml", ".toml", ".ini", ".properties", ".strings", ".stringsdict", ".xcstrings"),
    *(".resx", ".ts", ".ftl", ".html", ".htm", ".rtf", ".docx", ".pptx", ".odt", ".pdf", ".mo", ".tbx"),
)


def is_bilingual(path: Path) -> bool:
    """Whether the format keeps a source beside its translation, so that translating in place loses nothing."""
    return suffix_of(path) in (*_PO, *_XLIFF, *_TMX)


def open_document(path: Path, encoding: str = "utf-8", output: Path | None = None) -> Document:
    """Also checks, before any engine is paid, that the document can be written to `output`."""
    suffix, to_table = suffix_of(path), bool(output and is_table(output))
    if suffix in _NOT_PROSE:
        raise InputError(f"{path}: {suffix} files cannot be translated; export the text as XLIFF, PO or a table")
    if output and not _can_write(path, output):
        raise InputError(f"{output}: {path.name} cannot be written in that format; end the name in {suffix or '.txt'}")
    if is_bilingual(path):
        return _open_bilingual(path, encoding)
    if is_table(path):
        table = read_table(path, encoding, SOURCE_NAMES)
        _check_rows(path, table, to_table)
        return Sheet(path, table)
    lines = read_lines(path, encoding)
    if not lines:
        raise InputError(f"{path}: is empty; give a file with text to translate")
    if to_table:
        return Sheet(path, Table(("source",), [(line,) for line in lines], range(1, len(lines) + 1)))
    return Text(path, lines)


def open_memory(path: Path, encoding: str = "utf-8") -> Document:
    """A document that is only read, for the translations in it."""
    if is_table(path):
        return Sheet(path, read_table(path, encoding, SOURCE_NAMES), (*TARGET_NAMES, "reference", "ref"))
    if not is_bilingual(path):
        raise InputError(f"{path}: not a translation memory; give TMX, XLIFF, PO or a table with source and target")
    return _open_bilingual(path, encoding)


def _can_write(path: Path, output: Path) -> bool:
    """Lines and tables can become each other. The other formats stay what they are."""
    if is_bilingual(output):
        return any(suffix_of(path) in kind and suffix_of(output) in kind for kind in (_PO, _XLIFF, _TMX))
    return not (is_bilingual(path) and is_table(output))


def _check_rows(path: Path, table: Table, to_table: bool) -> None:
    if not table.rows:
        raise InputError(f"{path}: has a header but no rows; add a row for each segment")
    written = [at for at in (table.column(*SOURCE_NAMES), table.column(*TARGET_NAMES)) if at is not None]
    for number, row in enumerate(() if to_table else table.rows, 1):
        if any("\n" in text_of(row[at]) for at in written):
            raise line_break_error(number)


def _open_bilingual(path: Path, encoding: str) -> Document:
    if suffix_of(path) in _PO:
        return Po(path, encoding)
    tree = read_xml(path)
    name, version = name_of(tree.getroot()), tree.getroot().get("version", "")
    if name == "tmx":
        return Tmx(path, tree)
    if name == "xliff" and version.startswith(("1.", "2.")):
        return (Xliff1 if version.startswith("1.") else Xliff2)(path, tree)
    found = f"<{name}>, version '{version}'" if version else f"<{name}>"
    raise InputError(f"{path}: starts with {found}; give XLIFF 1.2 or 2.x, or TMX")
