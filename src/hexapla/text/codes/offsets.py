"""Character spans, carried from a text with masked codes to the same text with its own.

Both texts have their codes blanked out first, so that no word is matched with a code that happens to contain it.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from hexapla.text.codes.masking import Content, plain

Spans = tuple[tuple[int, int], ...]

_TAG_OR_ENTITY = re.compile(r"(?i)< ?/? ?[gx]\d+ ?/? ?>|&#?\w{1,32};")


def blank(code: str) -> str:
    return " " * len(code)


def without_tags(masked: str) -> str:
    """A text with numbered tags, as long as it was. An entity gives way to its character."""
    return _TAG_OR_ENTITY.sub(
        lambda found: blank(found[0]) if found[0][0] == "<" else html.unescape(found[0]).ljust(len(found[0])), masked
    )


def without_codes(content: Content) -> str:
    """As long as `plain` makes it."""
    return "".join([part if isinstance(part, str) else blank(plain([part])) for part in content])


def moved_spans(spans: Iterable[tuple[int, int]], old: str, new: str) -> Spans:
    """Where the characters of spans in `old` are in `new`. A span that holds only blanks is dropped."""
    before, after = ([at for at, char in enumerate(text) if not char.isspace()] for text in (old, new))
    blocks = Levenshtein.editops("".join(old.split()), "".join(new.split())).as_matching_blocks()
    starts = [at for block in blocks for at in before[block.a : block.a + block.size]]
    places = [at for block in blocks for at in after[block.b : block.b + block.size]]
    ranges = ((bisect_left(starts, start), bisect_left(starts, end)) for start, end in spans)
    return tuple((places[first], places[last - 1] + 1) for first, last in ranges if first < last)
