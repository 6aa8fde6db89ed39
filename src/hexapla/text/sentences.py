"""Where a text may be cut between sentences."""

import re

import sentencex

_OPENING, _CLOSING = "([{（［｛【〔〈《「『〝", ")]}）］｝】〕〉》」』〟"
# Languages open and close with these in every order, so those of one kind only have to pair up.
_PAIRED = {
    "double": '["„“”]|&quot;',
    "single": r"(?<!\w)[‚‘’]|[‘’](?!\w)",  # inside a word it is an apostrophe
    "angle": "[«»]",
    "single_angle": "[‹›]",
    "code": "`++",
    "emphasis": r"(?<=\S)\*++|\*++(?=\S)",
}
_MARK = re.compile(
    r"<(?P<end>/?)(?P<tag>\w[\w:.-]*+)[^<>]*+>|\[(?P<bb_end>/?)(?P<bb_tag>[a-z]++)(?:=[^\[\]]*+)?\]"
    rf"|[{re.escape(_OPENING + _CLOSING)}]|" + "|".join(f"(?P<{kind}>{marks})" for kind, marks in _PAIRED.items())
)
_REPORTED = re.compile(
    r"(?<=[」』〟）])[とっ、がはをにのでも]"
)  # a particle goes on with the sentence around a quotation
_MOST_STOPS = 1_000  # beyond ASCII, sentencex reads the text again for each sentence
_INNER_STOP = re.compile(r"[.!?…\n。！？｡।॥؟۔።։។။](?:(?<=[.!?…])[^\w\s]{0,9}+\s|(?<![.!?…]))[^\w]{0,9}+\w")
_SURROGATE = re.compile("[\ud800-\udfff]")


def may_have_sentences(text: str) -> bool:
    """A quick test of whether it could have more than one."""
    return bool(_INNER_STOP.search(text))


def sentence_starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first starts, unless that is inside a quotation, brackets or tags."""
    if len(text) > 2 * _MOST_STOPS and len(_INNER_STOP.findall(text)) > _MOST_STOPS:
        return []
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
        kept += [start] * (start <= first and not _REPORTED.match(text, start))
    return kept


def _enclosed(text: str) -> list[tuple[int, int]]:
    """The outermost stretches, in order. One that is never closed runs to the end, but a lone tag is only itself."""
    marks = [
        (mark, mark["end"] or mark["bb_end"], (mark["tag"] or mark["bb_tag"] or "").lower())
        for mark in _MARK.finditer(text)
    ]
    closed = {tag for _, ends, tag in marks if ends}
    stretches, depth, quoted, first = [], 0, set[str | None](), 0
    for mark, ends, tag in marks:
        first = first if depth or quoted else mark.start()
        if mark.lastgroup in _PAIRED:
            quoted ^= {mark.lastgroup}
        elif ends or mark[0] in _CLOSING:
            depth = max(depth - 1, 0)
        elif mark[0] in _OPENING or (tag in closed and not mark[0].endswith("/>")):
            depth += 1
        if not (depth or quoted):
            stretches.append((first, mark.end()))
    return stretches + [(first, len(text))] * bool(depth or quoted)
