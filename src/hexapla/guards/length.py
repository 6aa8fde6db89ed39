"""Translations that stop early, run on, or loop on a word or phrase.

Languages differ in length, so a flag needs the source and the other candidates to agree.
"""

import re
from collections.abc import Sequence

import regex

from hexapla.core.arrays import CodePoints
from hexapla.core.kernels import brief_kernel
from hexapla.text.tokens import code_points_of

_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\s\p{Pe}\p{Pf}\"'“]*$")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}")


def is_cut_off(source: str, text: str, peers: Sequence[str]) -> bool:
    usual = sorted(map(len, peers))[len(peers) // 2] if peers else 0
    if len(text) >= 0.75 * usual > 0:
        return False
    size, whole = _size(text), _size(source)
    if not peers:
        return size < 0.25 * whole and whole >= 40
    shortest = min(map(len, peers))
    lacks_words = len(text) < 0.6 * shortest and (shortest - len(text)) * size >= 12 * len(text)
    if lacks_words and whole >= 20 and size < 0.9 * whole and not _ENDS_SENTENCE.search(text[-10:]):
        return True
    if _ENDS_SENTENCE.search(source[-10:]) and (text.rstrip()[-1].isalnum() or text.rstrip()[-1] in ",，、"):
        return size < 0.75 * whole and whole - size >= 12
    lost_much = whole - size >= 25 or bool(_EMOJI.search(source) and not _EMOJI.search(text))
    return lost_much and len(text) < 0.55 * usual and size < 0.55 * whole


def is_overlong(source: str, text: str, peers: Sequence[str]) -> bool:
    """As when a language model adds its comments to a translation."""
    if len(text) <= 2 * len(source) or _size(text) <= 3 * _size(source) + 40:
        return False
    return not peers or len(text) > 2 * sorted(map(len, peers))[(len(peers) - 1) // 2]


def _size(text: str) -> float:
    """Length in letters: a Chinese, Japanese or Korean character says about as much as two and a half."""
    return len(text.strip()) + (0 if text.isascii() else 1.5 * sum(map(len, _DENSE.findall(text))))


_LONGEST_LOOP = 200  # characters


def is_looping(source: str, text: str) -> bool:
    surplus = _surplus(_without_indentation(text), True)
    least = len(text) // 8 if "\n" in source.strip() else 0  # the lines of a table or a help text are often alike
    return surplus >= max(12, least) and surplus >= 12 + 4 * _surplus(_without_indentation(source), False)


def _without_indentation(text: str) -> CodePoints:
    return code_points_of(" ".join([*text.lower().split(), ""]))


@brief_kernel
def _surplus(codes: CodePoints, strict: bool) -> int:
    """The most characters that only repeat what stands just before them.

    When strict, a word must come four times running, a phrase three times or a sentence twice.
    """
    most = 0
    for period in range(1, min(_LONGEST_LOOP, len(codes) // 2) + 1):
        repeats = 1 if period >= 30 or not strict else 2 if period >= 12 else 3
        least = max(repeats * period, 4)
        at = period + least - 1
        while at < len(codes):  # a run of that length cannot lie between two places so far apart
            start = end = at
            while end < len(codes) and codes[end] == codes[end - period]:
                end += 1
            while end > at and start > period and codes[start - 1] == codes[start - 1 - period]:
                start -= 1
            most = max(most, end - start if end - start >= least else 0)
            at = end + least
    return most
