"""Texts as sequences of stems, and whether two stems are forms of one word. No dictionary is needed."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import regex
import Stemmer
from rapidfuzz.distance import Prefix

from hexapla.core.arrays import bounds_of
from hexapla.core.languages import primary
from hexapla.text.codes.accelerators import without_accelerator
from hexapla.text.codes.patterns import without_codes
from hexapla.text.tokens import UNSPACED, Tokens

# Hiragana writes endings and particles, and a run of katakana is one word. Other runs go by pairs of characters.
_PAIRED = rf"[[{UNSPACED}]--[\p{{Hiragana}}\p{{Katakana}}ー\p{{P}}\p{{N}}]]"
_WORDS = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\p{{Katakana}}[\p{{Katakana}}ー]*|{_PAIRED}+", regex.V1)
_HAS_PAIRED = regex.compile(_PAIRED, regex.V1).search
_IS_DENSE = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]").match
_TAG_OR_ENTITY = regex.compile(r"</?\w[^<>]*>|&#?\w+;")
_ACCENTS = regex.compile("[\u0300-\u036f]")
_VOWELS = str.maketrans("", "", "aeiouyаеиоуыяюіє")
_LONGEST_STEM = 6  # where Snowball does not know the language


def words_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", without_codes(_TAG_OR_ENTITY.sub(" ", without_accelerator(text)))).lower()
    words: list[str] = _WORDS.findall(text)
    if text.isascii() or not _HAS_PAIRED(text):
        return words
    return [piece for word in words for piece in (_pairs(word) if _HAS_PAIRED(word) else [word])]


def _pairs(run: str) -> list[str]:
    letters = regex.findall(r"\X", run)
    return ["".join(letters[at : at + 2]) for at in range(max(len(letters) - 1, 1))]


class Stems:
    """Numbers one language's stems as they come."""

    def __init__(self, language: str) -> None:
        try:
            self._stemmer = Stemmer.Stemmer(primary(language), 0).stemWord
            self._ending = 1
        except KeyError:
            self._stemmer = lambda word: word[: 2 if "가" <= word < "힤" else _LONGEST_STEM]  # Korean adds particles
            self._ending = 2
        self._numbers: dict[str, int] = {}
        self.stems: list[str] = []
        self.words: list[str] = []  # the first that had each stem
        self.number, self._words_of = cache(self._number), cache(words_of)

    def numbers(self, text: str) -> list[int]:
        return list(map(self.number, self._words_of(text)))

    def words_by_stem(self, text: str) -> dict[int, str]:
        return {self.number(word): word for word in self._words_of(text)}

    def _number(self, word: str) -> int:
        stem = word if _HAS_PAIRED(word) else self._stemmer(word)
        if not _IS_DENSE(stem):
            stem = _ACCENTS.sub("", unicodedata.normalize("NFD", stem))
        if stem not in self._numbers:
            self._numbers[stem] = len(self.stems)
            self.stems.append(stem)
            self.words.append(word)
        return self._numbers[stem]

    def is_inflection(self, one: int, other: int) -> bool:
        """Whether two stems differ only by what the stemmer may have left of an ending."""
        first, second = self.stems[one], self.stems[other]
        if _IS_DENSE(first):
            return _is_same_word(first, second)
        return Prefix.similarity(first, second) >= max(3, len(first) - self._ending, len(second) - self._ending)

    def is_same_word(self, one: int, other: int) -> bool:
        """Looser than `is_inflection`, for what is reported."""
        return one == other or _is_same_word(self.stems[one], self.stems[other])

    def is_long(self, number: int, letters: int) -> bool:
        """Short words are mostly grammar. A character of a script without spaces counts double."""
        word = self.words[number]
        return len(word) * (2 if _IS_DENSE(word) else 1) >= letters


def as_tokens(texts: Sequence[Sequence[int]]) -> Tokens:
    """For the aligner, which reads only keys and bounds."""
    bounds = bounds_of(map(len, texts))
    keys = np.fromiter((number for text in texts for number in text), np.uint64, bounds[-1])
    return Tokens(keys, np.zeros(0, np.int32), np.zeros(0, np.int32), bounds, np.zeros(0, np.uint32), bounds[:0])


@lru_cache(1 << 16)
def _is_same_word(one: str, other: str) -> bool:
    """Whether two stems of one term's translations differ only by an ending, a vowel or being in a compound."""
    short, long = sorted((one, other), key=len)
    if _HAS_PAIRED(short):
        return short in long or short[-1] == long[0] or short[0] == long[-1]  # pairs from one longer word
    if _IS_DENSE(short):
        return short in long
    if Prefix.similarity(short, long) >= min(4, max(len(short) - 1, 2)) or (len(short) > 3 and short[:5] in long):
        return True
    first, second = sorted((short.translate(_VOWELS), long.translate(_VOWELS)), key=len)
    return len(first) > 1 and (first == second or (len(first) > 2 and second.startswith(first)))
