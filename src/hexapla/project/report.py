"""What a `sync` did and what is left, for a terminal, a program or a pull request."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from hexapla.core.arguments import checked
from hexapla.core.console import aligned
from hexapla.core.errors import InputError
from hexapla.core.files import Location, write_atomically

NoteKind = Literal["missing", "stale", "broken", "replaced", "inconsistent", "risky"]

_COLUMNS = ("unchanged", "translated", "reused", "removed", "flagged", "missing", "stale", "broken")
_TITLES: dict[NoteKind, str] = {
    "missing": "Missing",
    "stale": "Out of date",
    "broken": "Broken placeholders",
    "replaced": "People's translations, replaced since their source changed",
    "inconsistent": "Inconsistent",
    "risky": "Riskiest",
}
_SHOWN = 10  # notes of a kind
_LONGEST = 120  # characters of a text; so the Markdown stays within the 65,536 of a comment on GitHub
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class Note(Struct, frozen=True, omit_defaults=True):
    """Something for a person to look at."""

    kind: NoteKind
    file: str = ""
    key: str = ""
    source: str = ""
    text: str = ""
    detail: str = ""  # the reason, or the flags
    risk: float | None = None
    earlier_source: str = ""  # of a replaced translation
    earlier_text: str = ""

    def urgency(self) -> tuple[bool, float]:
        return bool(self.detail), self.risk or 0

    def _cells(self) -> dict[str, str]:
        return {
            "file": self.file,
            "key": "" if self.key == self.source else self.key,
            "source": self.source,
            "translation": self.text,
            "was": self.earlier_text,
            "risk": "" if self.risk is None else f"{self.risk:.0%}",
            "note": self.detail,
        }


class LanguageReport(Struct, frozen=True):
    """Counts of strings. Each is unchanged, translated, reused, missing or stale."""

    language: str
    unchanged: int = 0
    translated: int = 0  # by engines
    reused: int = 0  # moved, from the memory, or with no words to translate
    removed: int = 0
    flagged: int = 0  # of the new ones
    missing: int = 0
    stale: int = 0
    broken: int = 0
    notes: list[Note] = field(default_factory=list)
    riskiest: list[Note] = field(default_factory=list)

    def _afterwards(self) -> "LanguageReport":
        """What the next run will find, if this one was complete and nothing changes."""
        broken = [note for note in self.notes if note.kind == "broken"]
        unchanged = self.unchanged + self.translated + self.reused
        return LanguageReport(self.language, unchanged, broken=self.broken, notes=broken)


class SyncReport(Struct, frozen=True):
    languages: list[LanguageReport]
    written: list[str] = field(default_factory=list)  # the files, from the project's folder
    cost: float = 0

    @property
    def is_complete(self) -> bool:
        return not any(one.missing or one.stale for one in self.languages)

    @property
    def passes(self) -> bool:
        """As `sync --check` requires."""
        return self.is_complete and not any(one.broken for one in self.languages)

    def as_text(self) -> str:
        lines = list(aligned(self._table()))
        for title, notes, more in self._sections():
            lines += ["", f"{title}:", *(_as_line(*one) for one in notes), *([f"  ... and {more:,} more"] * bool(more))]
        return "\n".join(lines)

    def as_markdown(self) -> str:
        parts = ["## Translations", _markdown_table(self._table())]
        for title, notes, more in self._sections():
            rows = [{"language": language, **note._cells()} for language, note in notes]
            names = [name for name in rows[0] if any(row[name] for row in rows)]
            parts += f"### {title}", _markdown_table([names, *([_code(row[name]) for name in names] for row in rows)])
            parts += [f"And {more:,} more."] * bool(more)
        return "\n\n".join(parts) + "\n"

    def as_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"

    @checked
    def write(self, path: Location) -> None:
        """As JSON or Markdown, by the file's name."""
        with write_atomically(check_report_name(path := Path(path))) as stream:
            stream.write((self.as_json() if path.suffix.lower() == ".json" else self.as_markdown()).encode())

    def _table(self) -> list[list[str]]:
        rows = ([one.language, *(f"{getattr(one, name):,}" for name in _COLUMNS)] for one in self.languages)
        return [["language", *_COLUMNS], *rows]

    def _sections(self) -> Iterator[tuple[str, list[tuple[str, Note]], int]]:
        notes = [(one.language, note) for one in self.languages for note in (*one.notes, *one.riskiest)]
        for kind, title in _TITLES.items():
            if own := sorted((one for one in notes if one[1].kind == kind), key=_urgency, reverse=True):
                yield title, own[:_SHOWN], 0 if kind == "risky" else len(own[_SHOWN:])


def check_report_name(path: Path) -> Path:
    if path.suffix.lower() not in (".json", ".md"):
        raise InputError(f"{path}: a report is JSON or Markdown; end its name in .json or .md")
    return path


def _urgency(both: tuple[str, Note]) -> tuple[bool, float]:
    return both[1].urgency()


def _short(text: str, most: int = _LONGEST) -> str:
    line = _UNPRINTABLE.sub(" ", text).strip()
    return line if len(line) <= most else f"{line[:most]}..."


def _as_line(language: str, note: Note) -> str:
    file, key, source, text, was, risk, _ = map(_short, note._cells().values())
    texts = " -> ".join(f'"{one}"' for one in (source, text) if one)
    remarks = "; ".join(filter(None, [was and f'was "{was}"', risk and f"risk {risk}", _short(note.detail, 500)]))
    place = " ".join(filter(None, [language, file, key]))
    return f"  {place}: {f'{texts} ({remarks})' if texts and remarks else texts or remarks}"


def _code(text: str) -> str:
    """In a code span a user's text is no link, tag or mention. In a table, even there a | must be escaped."""
    if not (line := _short(text, 2 * _LONGEST)):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    escaped = re.sub(r"(\\*)\|", r"\1\1\\|", line)
    return f"{fence} {escaped} {fence}" if "`" in line or line.endswith("\\") else f"`{escaped}`"


def _markdown_table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
