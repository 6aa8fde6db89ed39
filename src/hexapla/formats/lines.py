"""Text files, plain or gzipped. Only a line feed ends a line, and a carriage return just before it is dropped."""

import codecs
import gzip
import re
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Literal, cast

import webencodings

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.core.files import STANDARD_STREAM as STANDARD_STREAM
from hexapla.core.files import spooled, write_atomically

JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
TABLES = (".tsv", ".csv", *JSON_LINES, *WORKBOOKS)
PO = (".po", ".pot")
XLIFF = (".xlf", ".xliff", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf", ".xml")
TMX = (".tmx", ".xml")
# Formats that hexapla neither reads nor writes.
_FOREIGN = (
    *(".parquet", ".pq", ".feather", ".arrow", ".orc", ".avro", ".h5", ".hdf5", ".pkl", ".pickle", ".npy", ".npz"),
    *(".sqlite", ".sqlite3", ".db", ".rds", ".dta", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".pptx", ".mo"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
)
_STRUCTURED = (*TABLES, *PO, *XLIFF, *TMX, ".tbx", ".json", ".yaml", ".yml")
Written = Literal["lines", "table", "json", "document", "any"]
_SUITING: dict[Written, Collection[str]] = {  # besides the names of plain text
    "lines": (),
    "table": TABLES,
    "json": (*JSON_LINES, ".json"),
    "document": (*TABLES, *PO, *XLIFF, *TMX, ".json", ".yaml", ".yml", ".docx"),
    "any": (*_STRUCTURED, ".docx"),
}
_XML_SUFFIXES = (*XLIFF, *TMX, ".sgm", ".sgml")  # in any other file, a line may start like XML
_XML_FILE = re.compile(r"\s*<(?:\?xml|dataset|xliff|tmx|(?:src|ref|tst)set)[\s>]")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BLOCK = 2**16  # below the limit on a segment, so only a line that spans blocks can be too long


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: .tsv for a.TSV and for a.tsv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_utf8(encoding: str) -> bool:
    return webencodings.lookup(encoding) is webencodings.UTF8


def read_bytes(path: Path) -> bytes:
    """A whole file, unpacked."""
    return b"".join(_bounded(path, _byte_blocks(path)))


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """A whole file with its line endings as they are. A byte-order mark overrules `encoding`."""
    return decode(read_bytes(path), path, encoding)


def decode(data: bytes, path: Path, encoding: str = "utf-8") -> str:
    return "".join(_decoded(path, [data] if data else [], encoding))


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """The lines of a file, or of standard input for `-`."""
    return list(lines_to_hold(path, encoding, limits.SEGMENT_CHARACTERS))


def lines_to_hold(path: Path, encoding: str, longest: int) -> Iterator[str]:
    """Like `read_lines`, under the same limit on size, for a reader that keeps only a part of each."""
    return split_lines(_line_blocks(path, _bounded(path, _byte_blocks(path)), encoding, longest))


def stream_lines(path: Path, encoding: str = "utf-8", longest: int = limits.SEGMENT_CHARACTERS) -> Iterator[str]:
    """Like `read_lines`, in one pass and constant memory."""
    return split_lines(_line_blocks(path, _byte_blocks(path), encoding, longest))


def read_rows(path: Path, encoding: str) -> tuple[Collection[str], bool]:
    """A table's text in stretches of whole lines, and whether it has a byte-order mark."""
    blocks = _bounded(path, _byte_blocks(path), whole=False)
    first = list(islice(blocks, 1))
    stretches = spooled(_line_blocks(path, chain(first, blocks), encoding, limits.ROW_CHARACTERS), len)
    return stretches, b"".join(first).startswith(_MARKS)


class LineFile(Collection[str]):
    """A file of any size that has been checked and counted, and can be read again and again."""

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path, self._encoding = path, encoding
        check_holds_lines(path)
        # A pipe can be read only once, and holding small files saves a descriptor for each of hundreds of engines.
        streamed = path != STANDARD_STREAM and path.is_file() and path.stat().st_size > _BLOCK
        self._held: Collection[str] | None = None
        if not streamed:
            self._held = spooled(self._blocks(), len)
        self._length = 0
        for block in self._blocks():
            if not self._length and suffix_of(path) in _XML_SUFFIXES and _XML_FILE.match(block):
                raise InputError(f"{path}: {_not_lines('an XML or SGML document')}")
            self._length += block.count("\n")

    def __len__(self) -> int:
        return self._length

    def __contains__(self, line: object) -> bool:
        return any(line == own for own in self)

    def __iter__(self) -> Iterator[str]:
        return split_lines(self._blocks())

    def _blocks(self) -> Iterable[str]:
        if self._held is not None:
            return self._held
        return _line_blocks(self.path, _byte_blocks(self.path), self._encoding, limits.SEGMENT_CHARACTERS)


def check_holds_lines(path: Path) -> Path:
    """Read line by line, a table's keys and separators would pass for words. XML is told by its content."""
    if (suffix := suffix_of(path)) in _STRUCTURED and suffix not in _XML_SUFFIXES:
        kind = "a workbook" if suffix in WORKBOOKS else "named like a table" if suffix in TABLES else f"a {suffix} file"
        raise InputError(f"{path}: {_not_lines(kind)}")
    return path


def check_name(path: Path, holds: Written) -> None:
    """Refuse an output whose name promises a format that it would not have."""
    suffix, suiting = suffix_of(path), _SUITING[holds]
    if suffix in (*_STRUCTURED, *_FOREIGN) and suffix not in suiting:
        others = ", ".join(own for own in (".csv", ".tsv", ".xlsx", ".jsonl") if own in suiting) or "one of plain text"
        raise InputError(f"{path}: this cannot be written as {suffix}; give it another name, such as {others}")


def _not_lines(kind: str) -> str:
    return (
        f"this is {kind}, where plain text with a segment on each line is needed; save its text so, as .txt. "
        "To score the engines of a table or WMT XML file, give it to `hexapla evaluate`"
    )


def check_counts(counts: Iterable[tuple[object, int]]) -> int:
    """The number of lines that all these (file, count) pairs agree on."""
    files: dict[int, list[str]] = {}
    for name, count in counts:
        files.setdefault(count, []).append(str(name))
    if len(files) > 1:
        listing = "; ".join(f"{count} in {', '.join(names)}" for count, names in files.items())
        raise InputError(
            f"The numbers of lines differ: {listing}. Each file needs one line for each segment. "
            "Blank lines count, also at the end, and only a line feed ends a line."
        )
    return next(iter(files))


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears whole or not at all, gzipped if its name ends in .gz."""
    if path is None or path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_name(path, "any")
    with write_atomically(path) as stream:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def write_lines(lines: Iterable[str], path: Path | None = None) -> None:
    """Write UTF-8, a line for each text, to a file or to standard output."""
    with open_output(path) as stream:
        for number, line in enumerate(lines, 1):
            if "\n" in line:
                raise line_break_error(number)
            stream.write(f"{line}\n".encode())


def line_break_error(segment: int) -> InputError:
    return InputError(
        f"Segment {segment} holds a line break, which would shift the lines after it; "
        "write a table instead, with -o FILE.csv, .xlsx or .jsonl"
    )


def _byte_blocks(path: Path) -> Iterator[bytes]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else opener(path, "rb") as stream:
            yield from iter(partial(stream.read, _BLOCK), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}); pack or copy it again") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give the path of a readable file") from error


def _bounded(path: Path, blocks: Iterable[bytes], *, whole: bool = True) -> Iterator[bytes]:
    size, stored = 0, path.stat().st_size if path != STANDARD_STREAM and path.is_file() else 0
    for block in blocks:
        size += len(block)
        limits.check_unpacked(path, max(size, stored), stored, whole=whole)
        yield block


def _decoded(path: Path, blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    if webencodings.lookup(encoding) is None:
        raise InputError(f"'{encoding}' is not a known encoding; use a name such as utf-8, windows-1252 or shift_jis")
    decoder = webencodings.IncrementalDecoder(encoding, errors="strict")
    cure = "save it as UTF-8, or name its encoding with --encoding (such as windows-1252 or utf-16)"
    if suffix_of(path) in _FOREIGN:
        cure = f"{suffix_of(path)} files cannot be read, so save it as plain text, CSV or JSON Lines"
    line = 1
    for block in chain(blocks, [b""]):
        try:
            text: str = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            raise InputError(f"{path}, line {line}: not {decoder.encoding.name} text; {cure}") from error
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(f"{path}, line {line}: holds a NUL character, which text does not; {cure}")
        line += text.count("\n")
        yield text


def _line_blocks(path: Path, blocks: Iterable[bytes], encoding: str, longest: int) -> Iterator[str]:
    """Stretches of whole lines, each ending in a line feed."""
    unfinished: list[str] = []
    size, line = 0, 1
    for text in _decoded(path, blocks, encoding):
        first, last = text.find("\n"), text.rfind("\n") + 1
        size += first if last else len(text)
        if size > longest:
            raise InputError(f"{path}, line {line}: longer than the limit of {longest:,} characters; split it")
        if last:
            yield "".join([*unfinished, text[:last]])
            unfinished, size, line = [], len(text) - last, line + text.count("\n")
        unfinished.append(text[last:])
    if size:
        yield "".join([*unfinished, "\n"])


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The lines of stretches that each end in a line feed."""
    unix = (block.replace("\r\n", "\n") if "\r" in block else block for block in blocks)
    return chain.from_iterable(block.split("\n")[:-1] for block in unix)
