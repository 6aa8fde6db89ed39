"""The lock file: the source that each translation was made from, and who wrote it.

A record holds only for the text whose digest it has. So records from two branches, or from before and after a write
that may not have happened, can stand side by side: the files show which is true.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.formats.lines import read_text

# Who wrote a translation.
MACHINE = "m"  # or a memory
DRAFT = "d"  # a machine, and its file marks it as unreviewed
HUMAN = "h"  # it was there when hexapla first saw its key
EDITED = "e"  # a person changed or approved it since
NOBODY = "x"  # a document has the source's passage, for want of a translation
PEOPLE = HUMAN, EDITED
WHOLE = ""  # the key of a whole document, whose `wording` is the keys of its passages
LAYOUT = "layout"  # the key of all but a document's passages, as its source has it

_HEADER = "# hexapla lock 1. Commit this file. `hexapla sync` writes it, and mends it after a merge conflict."
_VERSION = re.compile(r"# hexapla lock (\d+)")
_MARKS = re.compile(r"(?:[\w-]+:[mdhex]:[0-9a-f]{8}(?: |$))+")
_LONG = 200  # characters; a longer source is only worth its room beside a person's translation
_TEXT, _TEXTS = msgspec.json.Decoder(str), msgspec.json.Decoder(tuple[str, ...])


class Record(NamedTuple):
    key: str
    source: str  # a digest
    text: str  # likewise
    by: str
    wording: str = ""  # the source itself
    kept: tuple[str, ...] = ()  # the text itself, if it has left its file

    @property
    def digests(self) -> tuple[str, str]:
        return self.source, self.text


Records = dict[tuple[str, str], list[Record]]  # by a file's name and a language


def source_digest(text: str) -> str:
    """Long enough to tell apart all the sources of a project."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def text_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=4).hexdigest()


def read_lock(path: Path) -> Records:
    records: Records = defaultdict(list)
    for number, line in _lines_of(path):
        try:
            name, key, source, marks, *rest = line.split("\t")
            key = _TEXT.decode(key)
            wording, kept = _TEXT.decode(rest[0]) if rest else key, _TEXTS.decode(rest[1]) if rest[1:] else ()
            if not _MARKS.fullmatch(marks):
                raise ValueError
        except ValueError:
            cure = "restore the file from version control, or delete that line"
            raise InputError(f"{path}, line {number}: not a line of a lock file; {cure}") from None
        for mark in marks.split():
            records[name, mark[:-11]].append(Record(key, source, mark[-8:], mark[-10], wording, kept))
    return dict(records)


def _lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Those of both sides of a merge conflict, but not of their common ancestor."""
    in_ancestor = False
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if "\t" not in (line := line.strip()) and line.startswith(("<<<<<<<", "|||||||", "=======", ">>>>>>>")):
            in_ancestor = line[0] == "|"
            if line[0] == "<":
                log.warning(f"{path}, line {number}: a merge conflict. Both sides count, until `sync` writes it again.")
        elif "\t" not in line and line.startswith("#"):
            if (version := _VERSION.match(line)) and version[1] != "1":
                raise InputError(f"{path}: was written by a later hexapla; upgrade this one")
        elif line and not in_ancestor:
            yield number, line


def lock_text(records: Mapping[tuple[str, str], Iterable[Record]]) -> bytes:
    """A line for each key, with all its languages. A blank line between them lets git merge changes to neighbours."""
    marks: dict[tuple[str, str, str, tuple[str, ...]], set[str]] = defaultdict(set)
    wordings = {}
    for (name, language), own in records.items():
        for key, source, text, by, wording, kept in own:
            marks[line := (name, key, source, kept)].add(f"{language}:{by}:{text}")
            if wording and (len(wording) <= _LONG or by in PEOPLE or key in (WHOLE, wording)):
                wordings[line] = wording
    lines = [_line(*line, marks[line], wordings.get(line, "")) for line in sorted(marks)]
    return "\n\n".join([_HEADER, *lines]).encode() + b"\n"


def _line(name: str, key: str, source: str, kept: tuple[str, ...], marks: set[str], wording: str) -> str:
    rest = (wording, kept) if kept else () if wording == key else (wording,)
    return "\t".join([name, _json(key), source, " ".join(sorted(marks)), *map(_json, rest)])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
