"""A guard that asks for a glossary's terms, in whatever form the sentence needs them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import regex
import Stemmer
from rapidfuzz.distance import Prefix

from hexapla.core.languages import LanguagePair, primary
from hexapla.text.codes.accelerators import without_accelerator
from hexapla.text.codes.patterns import without_codes, without_placeholders

Term = tuple[str, str]  # in the source language and in the target language

# Scripts that do not part words with spaces, or glue particles to them, are matched character by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WORD = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+[+#]*", regex.V1)
_HAS_UNSPACED = regex.compile(_UNSPACED).search
_TAG_OR_ENTITY = regex.compile(r"</?\w[^<>]*>|&\w+;")
_ACCENTS = regex.compile("[\u0300-\u036f]")
# Languages that write compounds, or articles and prepositions, as one word with the term.
_JOINING = frozenset(["af", "am", "ar", "da", "de", "et", "fi", "he", "hu", "is", "lb", "nb", "nl", "nn", "no", "sv"])
_LONGEST_ENDING = 3


def _words(text: str) -> list[str]:
    words: list[str] = _WORD.findall(unicodedata.normalize("NFKC", _TAG_OR_ENTITY.sub(" ", text)).casefold())
    return words


def _stems(words: list[str], language: str) -> list[str]:
    """Snowball stems where it knows the language. A stemmer is cheap to make, and not safe to share among threads."""
    try:
        return list(Stemmer.Stemmer(primary(language), 0).stemWords(words))
    except KeyError:
        return words


def _bare(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def _is_form_of(root: str, word: str, joining: bool) -> bool:
    """Whether a word is the root with another short ending or, in a joining language, holds it."""
    shared = Prefix.similarity(root, word)
    if root == word or (root.isalpha() and shared >= max(3, len(root) - 1) and len(word) - shared <= _LONGEST_ENDING):
        return True
    return joining and len(root) > 3 and (root[:-1] if len(root) > 4 else root) in word


class Glossary:
    """Flags a text that lacks every approved translation of a term in its source. The longest term counts."""

    def __init__(self, terms: Iterable[Term], pair: LanguagePair) -> None:
        self.terms = tuple(dict.fromkeys(terms))
        self._pair = pair
        self._by_stems: dict[tuple[str, ...], list[Term]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # in words, of the terms that start with a stem
        for term in self.terms:
            if stems := tuple(_stems(_words(term[0]), pair.source)):
                self._by_stems[stems].append(term)
                self._lengths[stems[0]].add(len(stems))
        targets = Counter(source for source, _ in self.terms)
        self.names = tuple(one for one, other in self.terms if one == other and targets[one] == 1)  # never translated
        self._demands = lru_cache(1024)(self._find)  # each candidate of a segment asks again

    def __call__(self, source: str, text: str) -> str | None:
        demands = self._demands(source)
        if not demands:
            return None
        words = _words(without_placeholders(without_accelerator(text)))
        forms = {_bare(form) for form in (*words, *_stems(words, self._pair.target))}
        met = (any(self._is_in(target, words, forms) for _, target in choices) for choices in demands)
        return None if all(met) else "glossary"

    def terms_in(self, source: str) -> tuple[Term, ...]:
        """The entries that bear on a source, for engines that take a glossary."""
        return tuple(term for choices in self._demands(source) for term in choices)

    def _find(self, source: str) -> list[list[Term]]:
        stems = _stems(_words(without_codes(without_accelerator(source))), self._pair.source)
        found: dict[tuple[str, ...], list[Term]] = {}
        at = 0
        while at < len(stems):
            spans = (tuple(stems[at : at + length]) for length in self._lengths.get(stems[at], ()))
            span = max((span for span in spans if span in self._by_stems), key=len, default=())
            if span:
                found[span] = [term for term in self._by_stems[span] if _case_fits(term[0], source)]
            at += len(span) or 1
        return [choices for choices in found.values() if choices]

    def _is_in(self, term: str, words: list[str], forms: set[str]) -> bool:
        parts = _words(term)
        if _HAS_UNSPACED(term):
            return "".join(parts) in "".join(words)
        joining = primary(self._pair.target) in _JOINING
        roots = (set(map(_bare, both)) for both in zip(parts, _stems(parts, self._pair.target), strict=True))
        return all(any(_is_form_of(root, form, joining) for root in either for form in forms) for either in roots)


def _case_fits(term: str, source: str) -> bool:
    """An acronym is a term only in capitals: IT is not "it"."""
    return not term.isupper() or term in source
