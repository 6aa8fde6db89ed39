"""The syntax of gettext PO files. Entries keep their lines, so that what is not translated is written unchanged."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hexapla.core.errors import InputError

_FIELD = re.compile(
    r'\s*+(msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\d{1,2}\])?)?\s*+((?:"(?:[^"\\]++|\\.)*+"\s*)*+)(#.*)?'
)
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"(?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+|\\.")
_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPED = {chr(code): f"\\{code:03o}" for code in range(32)} | {c: f"\\{letter}" for letter, c in _LETTERS.items()}
_TO_ESCAPE = re.compile(r'[\x00-\x1f"\\]')


@dataclass(slots=True)
class PoEntry:
    line: int = 0  # of its first keyword
    obsolete: list[str] = field(default_factory=list)  # the lines before it, up to the last that starts with #~
    comments: list[str] = field(default_factory=list)  # its own, with any blank lines
    keys: list[str] = field(default_factory=list)  # the lines of msgctxt, msgid and msgid_plural
    values: list[str] = field(default_factory=list)  # the lines of msgstr
    fields: dict[str, str] = field(default_factory=dict)

    def lines(self) -> list[str]:
        return [*self.obsolete, *self.comments, *self.keys, *self.values]

    def comments_of(self, marker: str) -> list[str]:
        return [line[2:].strip() for line in self.comments if line.startswith(marker)]

    def flags(self) -> list[str]:
        return [flag.strip() for line in self.comments_of("#,") for flag in line.split(",") if flag.strip()]

    def translations(self) -> dict[str, str]:
        return {keyword: text for keyword, text in self.fields.items() if keyword.startswith("msgstr")}

    def previous_source(self) -> str | None:
        """Of a fuzzy entry, the msgid that `msgmerge --previous` says its translation was made for."""
        if not ((lines := self.comments_of("#|")) and "fuzzy" in self.flags()):
            return None
        found = re.search(r'(?m)^msgid\s*((?:"(?:[^"\\]|\\.)*+"\s*)+)', "\n".join(lines))
        return "".join(map(_unescaped, _STRING.findall(found[1]))) if found else ""

    def add_flag(self, flag: str) -> None:
        self._set_flags(dict.fromkeys([flag, *self.flags()]))

    def remove_flag(self, flag: str) -> None:
        if flag in self.flags():
            self._set_flags([other for other in self.flags() if other != flag])

    def add_comment(self, text: str) -> None:
        """Translators' comments come before all others."""
        self._insert(f"# {' '.join(text.split())}", before=("#.", "#:", "#,", "#|"))

    def set_values(self, values: dict[str, str]) -> None:
        self.fields.update(values)
        self.values = [line for keyword, text in values.items() for line in _lines(keyword, text)]

    def _set_flags(self, flags: Collection[str]) -> None:
        self.comments = [line for line in self.comments if not line.startswith("#,")]
        if flags:
            self._insert(f"#, {', '.join(flags)}", before=("#|",))

    def _insert(self, comment: str, before: tuple[str, ...]) -> None:
        at = 0
        while at < len(self.comments) and not self.comments[at].startswith(before):
            at += 1
        self.comments.insert(at, comment)


def parse_entries(text: str, path: Path) -> Iterator[PoEntry]:
    """The last entry holds only what follows the last message."""
    entry = PoEntry()
    pieces: dict[str, list[str]] = {}
    between: list[str] = []
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        if line.lstrip()[:1] in ("", "#"):
            between.append(line)
            continue
        match = _FIELD.fullmatch(line)
        keyword = "".join(match[1].split()) if match and match[1] else None
        if keyword in ("msgctxt", "msgid") and entry.values:
            yield _finished(entry, pieces, path)
            entry, pieces = PoEntry(), {}
        if not match or keyword in pieces or not (keyword or pieces):
            raise InputError(f"{path}, line {number}: not what a PO file can have here; `msgfmt --check` says more")
        keyword = keyword or next(reversed(pieces))
        lines = entry.values if keyword.startswith("msgstr") else entry.keys
        if pieces:
            lines += between
        else:
            own = max([at for at, comment in enumerate(between, 1) if comment.startswith("#~")], default=0)
            entry.line, entry.obsolete, entry.comments = number, between[:own], between[own:]
        lines.append(line)
        between = []
        pieces.setdefault(keyword, []).extend(_STRING.findall(match[2]))
    if pieces:
        yield _finished(entry, pieces, path)
    yield PoEntry(comments=between)


def _finished(entry: PoEntry, pieces: dict[str, list[str]], path: Path) -> PoEntry:
    if "msgid" not in pieces or ("msgstr[0]" if "msgid_plural" in pieces else "msgstr") not in pieces:
        raise InputError(f"{path}, line {entry.line}: the entry lacks its msgid or msgstr; add it")
    entry.fields = {key: "".join(map(_unescaped, texts)) for key, texts in pieces.items()}
    return entry


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(_meaning, text) if "\\" in text else text


def _meaning(escape: re.Match[str]) -> str:
    if len(escape[0]) == 2 and escape[0][1] not in "01234567":
        return _LETTERS.get(escape[0][1], escape[0])
    codes = (int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in escape[0].split("\\")[1:])
    return bytes(code % 256 for code in codes).decode(errors="replace")


def _lines(keyword: str, text: str) -> list[str]:
    parts = re.findall(r"[^\n]*\n|[^\n]+", text) if "\n" in text else [text]
    strings = [f'"{_TO_ESCAPE.sub(lambda char: _ESCAPED[char[0]], part)}"' for part in parts]
    return [f"{keyword} {strings[0]}"] if len(strings) == 1 else [f'{keyword} ""', *strings]
