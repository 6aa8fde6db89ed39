"""Whether sentences of two candidates can stand in one paragraph. A false alarm costs only a change of candidate."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, compress, pairwise

from hexapla.text.address import forms_of_address

_QUOTE = re.compile('["„“”«»「」]')
# A stem: the start of a longer word, or a run of ideographs or katakana.
_TERM = re.compile(r"[\u4e00-\u9fff]{2}|[\u30a1-\u30fc]{3}|\b[^\W\d\u3000-\u9fff]{4,5}")
# Those that agree in gender with something in an earlier sentence, in one list for all languages.
_PRONOUNS = """
    he she him his her er sie es ihn ihm ihr ihre ihren sein seine seinen il ils elle elles lui él ella ellos ellas
    ele ela eles elas lei esso essa hij zij hem haar on ona ono oni jeho její jego jej ho ji
    он она оно его её ему ей він вона воно його її йому їй
"""
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_PRONOUNS.split())})\b")

Texts = Sequence[Sequence[str]]  # [candidate][piece]


def clashes(texts: Texts, path: Sequence[int], language: str) -> Iterator[int]:
    """Candidates to do without, never the picked one, which is the first. `path` has a candidate for each piece."""
    yield from _in_style(texts, path, language)
    for at, (before, after) in enumerate(pairwise(path), 1):
        if before != after and not _pronouns(texts[after][at]) <= _pronouns(texts[before][at]):
            yield max(before, after)
    for one, other in combinations(sorted(set(path)), 2):
        if _differ_in_terms(texts[one], texts[other], *([own == at for own in path] for at in (one, other))):
            yield other


def _in_style(texts: Texts, path: Sequence[int], language: str) -> Iterator[int]:
    """By form of address, quotation marks and line breaks."""
    whole = "".join(texts[0])
    forms, quotes = set(forms_of_address(whole, language)), set(_QUOTE.findall(whole))
    for donor in sorted(set(path) - {0}):
        taken = [at for at, own in enumerate(path) if own == donor]
        own_forms = set(forms_of_address("".join(texts[donor]), language))
        own_quotes = {mark for at in taken for mark in _QUOTE.findall(texts[donor][at])}
        forms, quotes = forms or own_forms, quotes or own_quotes
        same_lines = all(texts[donor][at].count("\n") == texts[0][at].count("\n") for at in taken)
        if len(own_forms) > 1 or not (own_forms <= forms and own_quotes <= quotes and same_lines):
            yield donor


def _pronouns(text: str) -> set[str]:
    return set(_PRONOUN.findall(text.lower()))


def _differ_in_terms(one: Sequence[str], other: Sequence[str], ours: Sequence[bool], theirs: Sequence[bool]) -> bool:
    """Whether each repeats a word of its own across the pieces that the two would share out."""

    def repeated(own: Sequence[str], rival: Sequence[str]) -> bool:
        terms = [_terms(own, ours) - _terms(rival, ours), _terms(own, theirs) - _terms(rival, theirs)]
        return bool(terms[0] & terms[1])

    return repeated(one, other) and repeated(other, one)


def _terms(pieces: Sequence[str], taken: Sequence[bool]) -> set[str]:
    return set(_TERM.findall(" ".join(compress(pieces, taken)).lower()))
