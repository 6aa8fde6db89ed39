"""Where a text may be cut between sentences."""

import re
from collections import Counter

import sentencex

_OPENING, _CLOSING = "([{（【「『", ")]}）】」』"
_QUOTES = '"„“”«»`'  # languages open and close with these in every order, so they only have to pair up
_MARK = re.compile(rf"<(/?)([A-Za-z][\w:.-]*+)[^<>]*+>|[{re.escape(_OPENING + _CLOSING + _QUOTES)}]")
_INNER_STOP = re.compile(r"[.!?…\n。！？｡।॥؟۔።։។။](?:(?<=[.!?…])[^\w\s]{0,9}+\s|(?<![.!?…]))[^\w]{0,9}+\w")
_SURROGATE = re.compile("[\ud800-\udfff]")


def may_have_sentences(text: str) -> bool:
    """A quick test of whether it could have more than one."""
    return bool(_INNER_STOP.search(text))


def sentence_starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first starts, unless that is inside a quotation, brackets or tags."""
    readable = text if text.isprintable() else _SURROGATE.sub("?", text)
    found = sentencex.get_sentence_boundaries(language, readable)
    starts = [one["start_index"] + len(one["text"]) - len(own) for one in found if (own := one["text"].lstrip())][1:]
    if not starts or not _MARK.search(text):
        return starts
    stretches = _enclosed(text)
    stretches.append((len(text), len(text)))
    kept, rest = [], iter(stretches)
    first, end = next(rest)
    for start in starts:
        while end <= start:
            first, end = next(rest)
        kept += [start] * (start <= first)
    return kept


def _enclosed(text: str) -> list[tuple[int, int]]:
    """The outermost stretches, in order. One that is never closed runs to the end, but a lone tag is only itself."""
    marks = list(_MARK.finditer(text))
    closed = Counter(mark[2] for mark in marks if mark[1])
    stretches, depth, quoted, first = [], 0, False, 0
    for mark in marks:
        first = first if depth or quoted else mark.start()
        if mark[0] in _QUOTES:
            quoted = not quoted
        elif mark[1] or mark[0] in _CLOSING:
            depth = max(depth - 1, 0)
        elif mark[0] in _OPENING or (closed[mark[2]] and not mark[0].endswith("/>")):
            depth += 1
        if not (depth or quoted):
            stretches.append((first, mark.end()))
    return stretches + [(first, len(text))] * bool(depth or quoted)
