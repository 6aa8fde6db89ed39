"""A file's text, and how to save another text in the same way: its encoding, byte-order mark and line ends."""

import codecs
from pathlib import Path
from typing import NamedTuple

from hexapla.core.errors import InputError
from hexapla.formats.lines import decode

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Saved(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"

    def encoded(self, text: str) -> bytes:
        """A codec that lacks characters is used only for XML, or for text whose format has escaped them."""
        text = text if self.newline == "\n" else text.replace("\n", self.newline)
        return self.mark + text.encode(self.codec, "xmlcharrefreplace")


def text_of(data: bytes, path: Path, encoding: str = "utf-8") -> tuple[str, Saved]:
    """Lines end in a line feed, unless the file mixes its ends. UTF-16 is saved as such, and all else as UTF-8."""
    if data.startswith(b"bplist0"):
        raise InputError(f"{path}: is compiled, as in a built app; give the file from the project's sources")
    mark = next(filter(data.startswith, _MARKS), b"")
    codec = _MARKS.get(mark) or _unmarked_utf16(data)
    text = decode(data, path, codec.replace("16-", "16") if codec else "utf-8" if is_utf8_data(data) else encoding)
    returns, feeds = text.count("\r"), text.count("\n")
    newline = "\n" if not returns else "\r" if not feeds else "\r\n" if text.count("\r\n") == feeds else "\n"
    return text.replace(newline, "\n"), Saved(codec or "utf-8", mark, newline)


def _unmarked_utf16(data: bytes) -> str | None:
    """These formats start with an ASCII character."""
    zeros = tuple(byte == 0 for byte in data[:2])
    return "utf-16-le" if zeros == (False, True) else "utf-16-be" if zeros == (True, False) else None


def is_utf8_data(data: bytes) -> bool:
    """A translation that was written here is, whatever the encoding of its source."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def paired(text: str) -> str:
    """With the surrogates that two \\u escapes gave made one character."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
