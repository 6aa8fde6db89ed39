"""A translated sentence cut into parts of given sizes, for its cues and their lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

import regex

from hexapla.core.languages import script_of
from hexapla.localisation.resources.prose.content import code_of, codes_in, collapsed
from hexapla.text.codes.masking import Code, Content

_CODE = "\0"
_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー、。，！？「」"
UNSPACED = regex.compile(f"[{_SCRIPTS}]")
_WIDE = re.compile("[\u2e80-\ud7a3\uff01-\uff60]")
_LETTER = regex.compile(rf"(?:[\0「เ-ไເ-ໄ]*+[{_SCRIPTS}](?:្.|[\p{{M}}ำຳー])*+|[^{_SCRIPTS}]++) *")
_WORD = re.compile("[^ \u200b]+[ \u200b]*|[ \u200b]+")
_VISIBLE = re.compile(r"[^\W_]")
_OPENING = re.compile(r"[\0¿¡«“(\[「-]+ ?")
_PAUSE_WORTH = 0.3  # of a part's size: how far a cut moves to follow a comma


def width_of(text: str) -> int:
    """In columns."""
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def spread(content: Content, sizes: Sequence[int], language: str, pauses: str) -> list[Content]:
    """Cut between words, by preference after one of `pauses`. With too few words, there are fewer parts."""
    if len(sizes) == 1:
        return [content]
    text = "".join([part if isinstance(part, str) else _CODE for part in content])
    words = _words(text, _phrases(script_of(language)))
    if len(words) < len(sizes):
        words = _words(text, _LETTER.findall)
    bounds = [0, *_cuts(words, sizes[: len(words)], pauses), len(words)]
    return list(_balanced(["".join(words[start:end]) for start, end in pairwise(bounds)], iter(codes_in(content))))


@cache
def _phrases(script: str) -> Callable[[str], list[str]]:
    """BudouX knows where lines of Japanese, Chinese and Thai may break."""
    name = {"Jpan": "japanese", "Hans": "simplified_chinese", "Hant": "traditional_chinese", "Thai": "thai"}.get(script)
    if not name:
        return _LETTER.findall
    import budoux

    parse: Callable[[str], list[str]] = getattr(budoux, f"load_default_{name}_parser")().parse
    return parse


def _words(text: str, phrases: Callable[[str], list[str]]) -> list[str]:
    """Each with the spaces and punctuation that belong to it."""
    pieces = _WORD.findall(text)
    if not text.isascii() and UNSPACED.search(text):
        pieces = [one for piece in pieces for one in (phrases(piece) if UNSPACED.search(piece) else [piece])]
    words: list[str] = []
    waiting = ""
    for piece in pieces:
        if _VISIBLE.search(piece):
            words.append(waiting + piece)
            waiting = ""
        elif waiting or not words or _OPENING.fullmatch(piece):
            waiting += piece
        else:
            words[-1] += piece
    return [*words[:-1], "".join(words[-1:]) + waiting]


def _cuts(words: list[str], sizes: Sequence[int], pauses: str) -> Iterator[int]:
    ends = list(accumulate(map(width_of, words)))
    scale, last = ends[-1] / sum(sizes), 0
    worth = _PAUSE_WORTH * ends[-1] / len(sizes)
    bonus = [worth if word.rstrip(" \0")[-1:] in pauses else 0 for word in words]
    for done, size in enumerate(accumulate(sizes[:-1]), 1):
        places = range(last, len(words) - len(sizes) + done)
        last = 1 + min([(abs(ends[at] - size * scale) - bonus[at], at) for at in places])[1]
        yield last


def _balanced(texts: list[str], codes: Iterator[Code]) -> Iterator[Content]:
    """A pair of tags that is cut is closed, and opened again in the next part."""
    opened: list[Code] = []
    for text in texts:
        first, *rest = text.strip(" ").split(_CODE)
        parts: Content = [*opened, first]
        for after, code in zip(rest, codes, strict=False):
            opened = [*opened, code] if code.role == "open" else opened[:-1] if code.role == "close" else opened
            parts += code, after
        yield collapsed([*parts, *map(end_of, reversed(opened))])


def end_of(start: Code) -> Code:
    return code_of(f"</{start.native.held}>", start.native.held, "close", start.key)
