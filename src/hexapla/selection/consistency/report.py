"""What is still inconsistent, as far as it is sure enough to be worth a person's time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hexapla.core.segment import Segment
from hexapla.selection.consistency.search import usage_of
from hexapla.selection.consistency.terms import Terms
from hexapla.text.address import Address

MOST_REPORTED = 20  # terms
_SHORTEST = 4  # letters
_LEAST_EVIDENCE = 2  # segments or known translations in which a variant was seen
_LEAST_COVERED = 0.8  # of a term's translations, by the variants that are reported
_MOST_VARIANTS = 3
_PLACES_SHOWN = 2


class Variant(NamedTuple):
    text: str  # a word as some translation has it, or "formal" or "informal"
    places: tuple[int, ...]  # the indices of the segments whose choice has it
    known: int  # how many of the known translations that were read have it
    where: str  # the first places, in words


class Inconsistency(NamedTuple):
    """As a string, one line for a person to read."""

    term: str  # empty for the form of address
    variants: tuple[Variant, ...]  # the usual one first

    def __str__(self) -> str:
        usual, *others = self.variants
        parts = [_counted(usual), *(_counted(one, one.where) for one in others)]
        return f"{f'{self.term!r} is translated as' if self.term else 'The form of address is'} {', '.join(parts)}"


def _counted(variant: Variant, where: str = "") -> str:
    counts = [f"{count} {kind}" for count, kind in ((len(variant.places), "new"), (variant.known, "existing")) if count]
    return f"{variant.text} ({', '.join(counts) or 'asked for'}{where and ': '}{where})"


def _variant(text: str, places: Sequence[int], known: int, segments: Sequence[Segment]) -> Variant:
    names = [_name(segments[at]) for at in places[:_PLACES_SHOWN]]
    return Variant(text, tuple(places), known, "; ".join(names + ["…"] * (len(places) > _PLACES_SHOWN)))


def _name(segment: Segment) -> str:
    text = " ".join((segment.context.key or segment.source).split())
    return f"{segment.document} {text[:40] + '…' * (len(text) > 40)!r}".lstrip()


def mixed_address(
    segments: Sequence[Segment], forms: Sequence[tuple[Address, ...]], known: Counter[Address], usual: Address | None
) -> list[Inconsistency]:
    """`forms` are the choices'."""
    if usual is None:
        return []
    both: tuple[Address, Address] = usual, "informal" if usual == "formal" else "formal"
    places = {form: [at for at, own in enumerate(forms) if form in own] for form in both}
    variants = tuple(_variant(form, places[form], known[form], segments) for form in both)
    return [Inconsistency("", variants)] if variants[1].places else []


def mixed_terms(segments: Sequence[Segment], texts: Mapping[int, str], terms: Terms) -> list[Inconsistency]:
    """Those with the most deviating choices first. `texts` are the choices for the segments of `terms`, by index."""
    known = usage_of(terms.known)
    evidence = Counter(pair for own in terms.renderings for pair in {p for one in own.values() for p in one.items()})
    places: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for (at, text), renderings in zip(texts.items(), terms.renderings, strict=True):
        for term, variant in renderings[text].items():
            places[term][variant].append(at)

    def sure(term: int) -> Iterator[Variant]:
        counts = known[term] + Counter({variant: len(own) for variant, own in places[term].items()})
        kept = [
            (variant, count)
            for variant, count in counts.most_common(_MOST_VARIANTS)
            if evidence[term, variant] + known[term][variant] >= _LEAST_EVIDENCE
            and terms.target.is_long(variant, _SHORTEST)
        ]
        if sum(count for _, count in kept) >= _LEAST_COVERED * counts.total():
            for rank, (variant, _) in enumerate(kept):
                if (own := places[term].get(variant, [])) or not rank:
                    yield _variant(terms.target.words[variant], own, known[term][variant], segments)

    found = [
        Inconsistency(terms.source.words[term], variants)
        for term in sorted(places)
        if terms.source.is_long(term, _SHORTEST) and len(variants := tuple(sure(term))) > 1
    ]
    return sorted(found, key=lambda one: -sum(len(variant.places) for variant in one.variants[1:]))[:MOST_REPORTED]
