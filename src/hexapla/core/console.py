"""Messages, progress bars and tables for a terminal. Messages and bars go to standard error, with no user's text."""

import logging
import re
import sys
import unicodedata
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextvars import ContextVar
from itertools import accumulate
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger("hexapla")
_SHARED: ContextVar[Any] = ContextVar("bar")


def progress(items: Iterable[T], label: str, total: int | None = None, unit: str = "step") -> Iterable[T]:
    """Show a bar on a terminal, once the work has taken a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    if (shared := _SHARED.get(None)) is not None:
        return _advancing(shared, items) if shared.desc == label else items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, unit=unit, delay=1, leave=False)


def under_one_bar(parts: Sequence[tuple[T, int]], label: str, unit: str) -> Generator[T, None, None]:
    """Each part comes with its number of steps. While it is worked on, a `progress` with this label moves that bar."""
    bar: Any = progress((), label, sum(steps for _, steps in parts), unit)
    if isinstance(bar, tuple):  # there is no terminal
        yield from (part for part, _ in parts)
        return
    token = _SHARED.set(bar)
    try:
        for (part, _), done in zip(parts, accumulate(steps for _, steps in parts), strict=True):
            yield part
            bar.update(done - bar.n)
    finally:
        _SHARED.reset(token)
        bar.close()


def _advancing(bar: Any, items: Iterable[T]) -> Iterator[T]:
    for item in items:
        yield item
        bar.update()


def aligned(rows: Iterable[Sequence[str]], *, flush_left: bool = False) -> Iterator[str]:
    """A line for each row. The first column is flush left, and the others, as numbers are, flush right."""
    cells = [[re.sub(r"\s", " ", cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - _width(cell)) for width, cell in zip(widths, row, strict=True))
        padded = (row[at] + gap if flush_left or not at else gap + row[at] for at, gap in enumerate(gaps))
        yield "  ".join(padded).rstrip()


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
