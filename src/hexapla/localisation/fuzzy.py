"""Fuzzy matches from a translation memory. Nothing is masked, indexed or compared until somebody reads a match."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex
from rapidfuzz import process
from rapidfuzz.distance import Indel

from hexapla.core.segment import FuzzyMatch
from hexapla.localisation.icu import is_icu
from hexapla.text.codes.masking import Content, Masked
from hexapla.text.codes.patterns import Syntax

MOST_MATCHES = 3
LEAST_SIMILARITY = 0.7
MOST_COMPARED = 2_000  # entries for one text: those that share its rarest words
_TAG = regex.compile(r"</?[gx]\d+/?>")
# The start of a word stands for all its forms. Scripts without spaces are cut into pairs of characters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_TERM = regex.compile(rf"(?|(?=({_UNSPACED}{{1,2}})).|([\w--{_UNSPACED}]{{1,5}})[\w--{_UNSPACED}]*)", regex.V1)


class FuzzyIndex:
    """Of two translations of one source, the later counts."""

    def __init__(self) -> None:
        self._added: list[tuple[Content, Content, Syntax]] = []
        self._pairs: dict[str, tuple[Masked, Content]] = {}  # by their source as it is compared
        self._holders: dict[str, list[str]] = defaultdict(list)  # by term
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._added or self._pairs)

    def add(self, source: Content, target: Content, syntax: Syntax) -> None:
        self._added.append((source, target, syntax))

    def nearest(self, text: str) -> tuple[FuzzyMatch, ...]:
        """For a masked source. Similarity is the share of the characters that both have, in order and in any case."""
        self._index()
        compared, scorer = _compared(text), Indel.normalized_similarity
        near = self._candidates(compared)
        found = process.extract(compared, near, scorer=scorer, limit=MOST_MATCHES, score_cutoff=LEAST_SIMILARITY)
        return tuple(_match(*self._pairs[key], similarity) for key, similarity, _ in found)

    def _index(self) -> None:
        with self._lock:
            for source, target, syntax in self._added:
                # The cases of an ICU message differ by language, and cannot be paired.
                if not is_icu(source) and (masked := Masked(source, syntax)).has_words:
                    key = _compared(masked.text)
                    for term in () if key in self._pairs else _terms(key):
                        self._holders[term].append(key)
                    self._pairs[key] = masked, target
            self._added.clear()

    def _candidates(self, compared: str) -> list[str]:
        near = [compared] if compared in self._pairs else []
        for holders in sorted((self._holders.get(term, ()) for term in _terms(compared)), key=len):
            near += holders[: max(MOST_COMPARED - len(near), 0)]
        return list(dict.fromkeys(near))


@dataclass(frozen=True)
class NearestMatches:
    """What `Context.matches` holds for a text of a file: they are looked up when first read."""

    index: FuzzyIndex
    text: str = ""

    def __iter__(self) -> Iterator[FuzzyMatch]:
        return iter(self._found)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Another process gets the matches, and not the memory."""
        return tuple, (self._found,)

    @cached_property
    def _found(self) -> tuple[FuzzyMatch, ...]:
        return self.index.nearest(self.text)


def _compared(masked: str) -> str:
    """A tag counts as one character."""
    return _TAG.sub("\ufffc", masked).casefold()


def _terms(compared: str) -> dict[str, None]:
    return dict.fromkeys(_TERM.findall(compared))


def _match(source: Masked, target: Content, similarity: float) -> FuzzyMatch:
    """A code that only the translation has would be spelt out, and may be text that is hidden from engines."""
    known = {part.key for part in source.restore(source.text) or () if not isinstance(part, str)}
    shown = [part for part in target if isinstance(part, str) or part.key in known]
    return FuzzyMatch(source.text, source.tag_translation(shown), round(similarity, 4))
