"""A keyed format is a parser, which finds where each key and text lies, and a way to spell a text."""

import re
from abc import abstractmethod
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, Self

from hexapla.core.errors import InputError
from hexapla.core.limits import NESTING
from hexapla.formats.lines import read_bytes
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import UnitTranslation
from hexapla.localisation.plurals import CATEGORIES
from hexapla.localisation.resources.base import SourceFile, TargetFile
from hexapla.localisation.resources.saved import Saved, text_of
from hexapla.text.codes.masking import Code, Content, plain

Span = tuple[int, int]
LANGUAGE = "\0language"  # the name of a node whose label is the file's language


class Raw(Code):
    """A code that is written as it stands. Any other code is a placeholder in the text, and escaped with it."""


@dataclass(slots=True)
class Node:
    """A key with its value. What lies between two nodes stays where it is, whatever becomes of them."""

    name: str
    kind: Literal["text", "group", "list", "fixed"]  # what is fixed is only copied, along with its parent
    start: int  # with the white space and the comment that belong to it
    end: int
    inner: Span = (0, 0)  # of its text, or from the start of its first member to the end of its last
    content: Content = field(default_factory=list)
    members: Sequence["Node"] = ()
    separator: str = ""  # between its members: nothing, a comma, or a line break and indentation
    whole: bool = False  # it is of no use in part, or without its fixed members
    notes: str = ""
    label: Span | None = None  # of the plural category or language in its key
    form: str = ""  # the plural category that its name ends in
    ordinal: bool = False
    owner: str | None = None  # the sibling that it describes, and comes and goes with
    draft: bool = False
    format: StringFormat | None = None  # if not that of its file


def group(
    name: str, start: int, end: int, members: Sequence[Node], separator: str = "", *, listed: bool = False
) -> Node:
    """Of members with the same name the last counts, as it does for the platforms. The others are numbered."""
    if not members:
        return Node(name, "fixed", start, end)
    if listed:
        for at, member in enumerate(members):
            member.name = str(at)
    elif len({member.name for member in members}) < len(members):
        seen = Counter[str]()
        for member in reversed(members):
            seen[member.name] += 1
            if seen[member.name] > 1:
                member.name, member.form = f"{member.name}#{seen[member.name]}", ""
    inner = members[0].start, members[-1].end
    return Node(name, "list" if listed else "group", start, end, inner, [], members, separator, whole=listed)


def mark_plural(node: Node, key_end: Callable[[Node], int]) -> None:
    """If its members are texts that are named after plural categories."""
    names = [member.name for member in node.members if member.kind == "text" and member.name in CATEGORIES]
    if "other" in names and len(names) == len(node.members):
        for member in node.members:
            end = key_end(member)
            member.form, member.label = member.name, (end - len(member.name), end)


def fixed(node: Node) -> Node:
    return Node(node.name, "fixed", node.start, node.end)


class KeyedFile(SourceFile):
    keyed = True
    string_format = StringFormat()
    explicit_zero = False  # whether the form "zero" serves the number 0 in every language
    mirrors = False  # whether a changed whole takes the source's fixed members over its own
    count_name = ""  # of the variable that a plural counts

    def __init__(self, path: Path, encoding: str = "utf-8", source: Self | None = None) -> None:
        """A translation is read in the light of its `source`."""
        super().__init__(path, encoding)
        self.source = source or self
        self.text, self.saved = self.decoded(read_bytes(path))
        if not (source or self.text.strip()):
            raise InputError(f"{path}: is empty; give a file with text to translate")
        self.root = self.parse() if self.text.strip() else Node("", "fixed", 0, 0)

    @abstractmethod
    def parse(self) -> Node:
        """The node of the whole of `text`."""

    @abstractmethod
    def spell(self, content: Content, node: Node) -> str:
        """What takes the place of the node's text. Raises `UnitError` if nothing can."""

    def decoded(self, data: bytes) -> tuple[str, Saved]:
        return text_of(data, self.path, self.encoding)

    def spell_translation(self, new: UnitTranslation, node: Node) -> str:
        same = plain(new.contents[0]) == plain(node.content)
        return self.text[slice(*node.inner)] if same else self.spell(new.contents[0], node)

    def spell_language(self, tag: str) -> str:
        return tag

    def copies(self, node: Node, target: Path | None) -> bool:
        """Whether a fixed node belongs in a translation at this path."""
        return True

    def adds(self, node: Node, existing: "KeyedFile") -> bool:
        """Whether a fixed node is added to an existing translation, which most programs do not need."""
        return False

    def moved(self, member: str, parent: Node, new_parent: Node) -> str | None:
        """A member as it must be written in another file, if its indentation is more than a matter of looks."""
        return None

    def finished(self, text: str) -> str:
        """A last look at a whole translation."""
        return text

    def target(self, path: Path | None) -> TargetFile:
        from hexapla.localisation.resources.keyed import KeyedTarget  # which is written in terms of this class

        return KeyedTarget(self, path)

    def place_of(self, node: Node, key: str) -> str:
        return f"line {self.line_of(node.inner[0])}"

    def line_of(self, at: int) -> int:
        return bisect(self._line_starts, at)

    def indent_of(self, node: Node) -> str:
        """Of the line that its key is on."""
        found = _FIRST_WORD.search(self.text, node.start)
        line = self._line_starts[self.line_of(found.start() if found else node.start) - 1]
        return found[0] if (found := _INDENT.match(self.text, line)) else ""

    def error(self, at: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line_of(at)}: {cause}")

    def check_depth(self, at: int, depth: int) -> None:
        if depth > NESTING:
            raise self.error(at, f"nested more than the limit of {NESTING} deep; flatten it")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]


_FIRST_WORD = re.compile(r"\S")
_INDENT = re.compile(r"[ \t]*")
