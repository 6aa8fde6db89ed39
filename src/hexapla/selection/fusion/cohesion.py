"""Whether sentences of two candidates can stand in one paragraph. A false alarm costs only a change of candidate."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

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


class Clash(NamedTuple):
    """The pieces of a candidate to do without."""

    candidate: int
    pieces: list[int]


def clashes(texts: Texts, path: Sequence[int], language: str) -> Iterator[Clash]:
    """`path` has a candidate for each piece. The later of two gives way, so never the first: the picked one."""
    taken = {donor: [at for at, own in enumerate(path) if own == donor] for donor in sorted(set(path))}
    yield from _in_style(texts, taken, language)
    for at, (before, after) in enumerate(pairwise(path), 1):
        if before != after and not _pronouns(texts[after][at]) <= _pronouns(texts[before][at]):
            yield Clash(after, [at]) if after > before else Clash(before, [at - 1])
    for one, other in combinations(taken, 2):
        if _differ_in_terms(texts[one], texts[other], taken[one], taken[other]):
            yield Clash(other, taken[other])


def _in_style(texts: Texts, taken: Mapping[int, list[int]], language: str) -> Iterator[Clash]:
    """By form of address, quotation marks and line breaks."""
    whole = "".join(texts[0])
    forms, quotes = set(forms_of_address(whole, language)), set(_QUOTE.findall(whole))
    for donor in filter(None, taken):
        own_forms = set(forms_of_address("".join(texts[donor]), language))
        forms = forms or own_forms
        if len(own_forms) > 1 or not own_forms <= forms:
            yield Clash(donor, list(range(len(texts[0]))))
        for at in taken[donor]:
            own_quotes = set(_QUOTE.findall(texts[donor][at]))
            quotes = quotes or own_quotes
            if not own_quotes <= quotes or texts[donor][at].count("\n") != texts[0][at].count("\n"):
                yield Clash(donor, [at])


def _pronouns(text: str) -> set[str]:
    return set(_PRONOUN.findall(text.lower()))


def _differ_in_terms(one: Sequence[str], other: Sequence[str], ours: list[int], theirs: list[int]) -> bool:
    """Whether each repeats a word of its own across the pieces that the two would share out."""

    def repeated(own: Sequence[str], rival: Sequence[str]) -> bool:
        terms = [_terms(own, ours) - _terms(rival, ours), _terms(own, theirs) - _terms(rival, theirs)]
        return bool(terms[0] & terms[1])

    return repeated(one, other) and repeated(other, one)


def _terms(pieces: Sequence[str], taken: list[int]) -> set[str]:
    return set(_TERM.findall(" ".join(pieces[at] for at in taken).lower()))
