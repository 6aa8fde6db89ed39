"""Markdown. A passage is a paragraph, a heading or a table's cell, or text in a block of HTML."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from markdown_it.token import Token
from markdown_it.utils import EnvType

from hexapla.core.errors import InputError
from hexapla.core.limits import NESTING
from hexapla.localisation.resources.prose.front_matter import front_matter
from hexapla.localisation.resources.prose.html import HtmlReader
from hexapla.localisation.resources.prose.html_tags import TEMPLATE
from hexapla.localisation.resources.prose.markdown_inline import MarkdownWriter, inline_parts, title_edits
from hexapla.localisation.resources.prose.markdown_parser import parser
from hexapla.localisation.resources.prose.spans import Edit, SpannedFile, TextSpan

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
# What starts a line of a paragraph and is no prose: a task's box, a definition's colon, an alert, a container, ...
_MARKER = re.compile(
    r"(?:\[[ xX]\]|:)[ \t]+|\[![A-Za-z]+\][+-]?[ \t]*|:::.*|\[\[?_?(?:TOC|toc)_?\]\]?\Z|\{:.*\}\Z"
    rf"|(?=\{{%|\{{\{{[<%])(?:{TEMPLATE})\Z"
)
_ANCHOR = re.compile(r"(?<![\s\\])[ \t]*+\{[:#][^{}]*+\}\Z")


class Markdown(SpannedFile):
    def edits(self, text: str) -> Iterator[Edit]:
        start, edits = front_matter(self.path, text)
        yield from edits
        yield from _Body(self.path, text, start).edits()


class _Body:
    """Finds the parser's tokens, which know only their lines, in the file."""

    def __init__(self, path: Path, text: str, start: int) -> None:
        self._path, self._text = path, text
        self._lines = _LINE.findall(text, start)
        self._starts = list(accumulate(map(len, self._lines), initial=start))
        self._html, self._done = HtmlReader(text), start
        self._env: EnvType = {}

    def edits(self) -> Iterator[Edit]:
        tokens = parser().parse(self._text[self._starts[0] :], self._env)
        for before, token in pairwise([Token("", "", 0), *tokens]):
            if token.level > NESTING:
                raise InputError(
                    f"{self._path}: lists or quotations are nested past the limit of {NESTING}; flatten it"
                )
            if token.type == "html_block" and token.map:
                yield from self._html_block(token.content, token.map[0])
            elif self._html.keeps or not token.map:
                continue
            elif token.type == "definition":
                start = self._starts[token.map[0]]
                edits = title_edits(self._text[start : self._starts[token.map[1]]], token.meta["title"])
                yield from ((start + first, start + end, span) for first, end, span in edits)
            elif token.type == "inline" and token.content:
                yield from self._inline(before, token.content, token.map[0])

    def _inline(self, opening: Token, text: str, line: int) -> Iterator[Edit]:
        if opening.type == "paragraph_open" or opening.markup in ("=", "-"):
            yield from self._paragraph(text, line)
        elif opening.type != "admonition_title_open" or f'"{text}"' in self._lines[line]:
            text = text.replace("|", "\\|") if opening.tag in ("th", "td") else _ANCHOR.sub("", text)
            first, end = self._starts[line : line + 2]
            start = (
                self._text.find(text, max(first, self._done), end) if opening.tag[0] == "t" else self._last(text, line)
            )
            if text and start >= 0:
                self._done = start + len(text)
                writer = MarkdownWriter(None, not re.search('[|#"]', self._text[first:start]))
                yield start, self._done, TextSpan(text, inline_parts(text, self._env), writer)

    def _paragraph(self, text: str, first: int) -> Iterator[Edit]:
        """One passage, unless markers part it."""
        lines, begun = text.split("\n"), 0
        for at, line in enumerate(lines):
            if marker := _MARKER.match(line := line.strip(" \t")):
                yield from self._passage(lines[begun:at], first + begun)
                lines[at] = line[marker.end() :]
                begun = at if lines[at] else at + 1
        yield from self._passage(lines[begun:], first + begun)

    def _passage(self, lines: list[str], first: int) -> Iterator[Edit]:
        if lines and (text := "\n".join(lines).strip(" \t")):
            start, last = self._last(lines[0].strip(" \t"), first), lines[-1].strip(" \t")
            end = self._last(last, first + len(lines) - 1) + len(last)
            writer = MarkdownWriter(re.sub(r"[^>\t]", " ", self._text[self._starts[first] : start]), True)
            yield start, end, TextSpan(self._text[start:end], inline_parts(text, self._env), writer)

    def _last(self, text: str, line: int) -> int:
        return self._text.rfind(text, self._starts[line], self._starts[line + 1])

    def _html_block(self, text: str, first: int) -> list[Edit]:
        """With spaces in place of the marks of the lists and quotations around it. Its first tag makes it a block."""
        view, lines = [], text.removesuffix("\n").split("\n")
        for line, own in zip(self._lines[first : first + len(lines)], lines, strict=True):
            start = max(len(line.rstrip("\r\n")) - len(own.lstrip(" \t")), 0)
            view.append(" " * start + line[start:])
        return self._html.read("".join(view), self._starts[first], pin_first=True)
