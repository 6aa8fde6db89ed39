"""The formats of documents, by the suffixes of their files."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from hexapla.core.errors import InputError
from hexapla.formats.columns import SOURCE_NAMES, TARGET_NAMES
from hexapla.formats.lines import PO, STANDARD_STREAM, TMX, XLIFF, suffix_of
from hexapla.formats.tables import is_table, read_table
from hexapla.formats.xml import read_xml, root_name
from hexapla.localisation.document import Document
from hexapla.localisation.elements import name_of
from hexapla.localisation.plain import TableFile, open_plain
from hexapla.localisation.po import Po
from hexapla.localisation.resources.base import SourceFile
from hexapla.localisation.resources.counterpart import WithSource
from hexapla.localisation.tmx import Tmx
from hexapla.localisation.xliff1 import Xliff1
from hexapla.localisation.xliff2 import Xliff2


class DocumentFormat(NamedTuple):
    suffixes: tuple[str, ...]
    open: Callable[[Path, str], Document]  # given the encoding
    bilingual: bool = False  # it keeps a source beside its translation: it can be translated in place, or be a memory


def _open_xml(path: Path, _: str) -> Document:
    """By its root, since .xml may be either."""
    tree = read_xml(path)
    name, version = name_of(tree.getroot()), tree.getroot().get("version", "")
    if name == "tmx":
        return Tmx(path, tree)
    if name == "xliff" and version.startswith(("1.", "2.")):
        if next(tree.iter("{*}trans-unit", "{*}unit"), None) is None:
            raise InputError(f"{path}: holds no units; give an XLIFF file with text in it")
        return (Xliff1 if version.startswith("1.") else Xliff2)(path, tree)
    found = f"<{name}>, version '{version}'" if version else f"<{name}>"
    raise InputError(f"{path}: starts with {found}; give XLIFF 1.2 or 2.x, TMX, or Android's <resources>")


# Each is written in its own format. Any other file is a table or lines of text, which can become each other.
FORMATS = {
    "PO": DocumentFormat(PO, Po, bilingual=True),
    "XLIFF": DocumentFormat(XLIFF, _open_xml, bilingual=True),
    "TMX": DocumentFormat(TMX, _open_xml, bilingual=True),
}


class MonolingualFormat(NamedTuple):
    suffixes: tuple[str, ...]
    adapter: str  # its module in `resources` and its class, imported when a file needs it

    def load(self) -> type[SourceFile]:
        module, name = self.adapter.split(":")
        adapter: type[SourceFile] = getattr(import_module(f"hexapla.localisation.resources.{module}"), name)
        return adapter


MONOLINGUAL = {
    "JSON": MonolingualFormat((".json",), "json_file:Json"),
    "ARB": MonolingualFormat((".arb",), "arb:Arb"),
    "YAML": MonolingualFormat((".yml", ".yaml"), "yaml_file:Yaml"),
    "Android": MonolingualFormat((".xml",), "android:Android"),
    "Apple strings": MonolingualFormat((".strings",), "strings:Strings"),
    "Apple stringsdict": MonolingualFormat((".stringsdict",), "stringsdict:StringsDict"),
    "Xcode string catalogue": MonolingualFormat((".xcstrings",), "xcstrings:StringCatalogue"),
    "Java properties": MonolingualFormat((".properties",), "properties:Properties"),
    "Fluent": MonolingualFormat((".ftl",), "fluent:Fluent"),
    "RESX": MonolingualFormat((".resx", ".resw"), "resx:Resx"),
    "Markdown": MonolingualFormat((".md", ".markdown"), "prose.markdown:Markdown"),
    "HTML": MonolingualFormat((".html", ".htm"), "prose.html:Html"),
    "SRT": MonolingualFormat((".srt",), "prose.subtitles:Srt"),
    "WebVTT": MonolingualFormat((".vtt",), "prose.subtitles:WebVtt"),
    "DOCX": MonolingualFormat((".docx",), "prose.docx:Docx"),
}
# Refused. Line by line, their keys and syntax would be translated too.
_NOT_PROSE = (
    *(".toml", ".ini", ".ts", ".rtf", ".pptx", ".odt", ".pdf", ".mo", ".tbx", ".doc", ".idml", ".odp", ".qm"),
    *(".mdx", ".rmd", ".qmd", ".rst", ".adoc", ".asciidoc", ".tex", ".texi", ".ipynb"),
    *(".sbv", ".sub", ".ass", ".ssa", ".ttml", ".dfxp", ".lrc", ".xhtml", ".svg", ".dita", ".epub"),
    *(".json5", ".jsonc", ".resjson", ".plist", ".rc", ".cfg", ".conf", ".js", ".php", ".py", ".vue"),
)


def monolingual_format(path: Path) -> MonolingualFormat | None:
    """An .xml file may also be XLIFF or TMX, and so is told by its root."""
    if suffix_of(path) in XLIFF and not (path.is_file() and root_name(path) == "resources"):
        return None
    return next((kind for kind in MONOLINGUAL.values() if suffix_of(path) in kind.suffixes), None)


def read_source(path: Path, encoding: str = "utf-8") -> SourceFile:
    """A file of a monolingual format. `read_source(a).target(b)` is a document, and so can also be a memory."""
    if not (kind := monolingual_format(path)):
        raise InputError(f"{path}: not a file of one language; the formats of those are {', '.join(MONOLINGUAL)}")
    return kind.load()(path, encoding)


def is_bilingual(path: Path) -> bool:
    if own := monolingual_format(path):
        return own.load().multilingual
    return any(kind.bilingual for kind in _formats_of(path))


def open_document(path: Path, encoding: str = "utf-8", output: Path | None = None) -> Document:
    """Also checks, before any engine is paid, that the document can be written to `output`."""
    suffix, formats = suffix_of(path), _formats_of(path)
    if kind := monolingual_format(path):
        if output and output != STANDARD_STREAM and suffix_of(output) not in kind.suffixes:
            raise InputError(f"{output}: {path.name} cannot be written in that format; end the name in {suffix}")
        return read_source(path, encoding).target(output)
    if not formats and suffix in _NOT_PROSE:
        raise InputError(f"{path}: {suffix} files cannot be translated; export the text as XLIFF, PO or a table")
    if output and not _can_write(formats, output):
        raise InputError(f"{output}: {path.name} cannot be written in that format; end the name in {suffix or '.txt'}")
    return formats[0].open(path, encoding) if formats else open_plain(path, encoding, bool(output and is_table(output)))


def open_memory(path: Path, encoding: str = "utf-8") -> Document:
    """A document that is only read, for the translations in it."""
    if is_table(path):
        return TableFile(path, read_table(path, encoding, SOURCE_NAMES), (*TARGET_NAMES, "reference", "ref"))
    if (kind := monolingual_format(path)) and (adapter := kind.load()).keyed:
        read = partial(adapter, encoding=encoding)
        return read(path).target(path) if adapter.multilingual else WithSource(path, read)
    if not is_bilingual(path):
        raise InputError(f"{path}: not a translation memory; give TMX, XLIFF, PO or a table with source and target")
    return _formats_of(path)[0].open(path, encoding)


def _formats_of(path: Path) -> list[DocumentFormat]:
    return [kind for kind in FORMATS.values() if suffix_of(path) in kind.suffixes]


def _can_write(formats: list[DocumentFormat], output: Path) -> bool:
    if wanted := _formats_of(output):
        return any(kind in wanted for kind in formats)
    return not (formats and is_table(output))
