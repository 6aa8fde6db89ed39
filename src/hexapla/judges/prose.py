"""A text as a judge gets it: without the markup that it would take for errors, and the way back to places in it."""

import html
import re
from bisect import bisect_left, bisect_right

from hexapla.core.segment import Markup
from hexapla.text.codes.markup import MARKUP_TAG

_CODE = re.compile(rf"{MARKUP_TAG.pattern}|&#?\w{{1,32}};", re.DOTALL)
_LONE_CODE = re.compile(r"<x(\d+)/>")
_BREAK = re.compile(r"</?(?:br|hr|p|div|li|t[dhr]|h\d)\b", re.IGNORECASE)


class Prose:
    """Formatting tags go, entities are decoded, and a masked placeholder becomes `{1}`, which reads as a value."""

    def __init__(self, original: str, markup: Markup) -> None:
        parts, done, length = list[str](), 0, 0
        self._starts, self._ends = list[int](), list[int]()  # of each replacement, before white space is stripped
        self._replaced: list[tuple[int, int]] = []  # where each was in the original
        for code in _CODE.finditer(original) if markup != "text" else ():
            parts += original[done : code.start()], _shown(code[0])
            self._starts.append(length := length + len(parts[-2]))
            self._ends.append(length := length + len(parts[-1]))
            self._replaced.append(code.span())
            done = code.end()
        whole = "".join([*parts, original[done:]])
        self.text = whole.strip()
        self._indent = len(whole) - len(whole.lstrip())

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """It leaves out the tags at its edges, and never cuts one."""
        start, end = start + self._indent, end + self._indent
        first = self._original(start, bisect_right(self._starts, start) - 1, 0)
        return first, max(first, self._original(end, bisect_left(self._starts, end) - 1, 1))

    def _original(self, place: int, code: int, side: int) -> int:
        """`code` is the last replacement that starts before the place, which moves to that `side` if inside it."""
        if code < 0:
            return place
        beyond = place - self._ends[code]
        return self._replaced[code][side] if beyond < 0 else self._replaced[code][1] + beyond


def _shown(code: str) -> str:
    if code.startswith("&"):
        return html.unescape(code)
    if lone := _LONE_CODE.fullmatch(code):
        return f"{{{lone[1]}}}"
    return " " if _BREAK.match(code) else ""
