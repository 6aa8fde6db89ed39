"""What is still inconsistent, as far as it is sure enough to be worth a person's time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hexapla.core.segment import Segment
from hexapla.selection.consistency.terms import Renderings, Terms
from hexapla.selection.consistency.words import Stems
from hexapla.text.address import Address

MOST_REPORTED = 10  # terms
_SHORTEST = 4  # letters
_FEWEST_USES = 3  # of the usual variant
_MOST_VARIANTS = 3  # a word that has more is no term
_PLACES_SHOWN = 2
# English words of grammar. In other source languages only their length and their many variants keep such words out.
_NO_TERMS = frozenset(
    """about after again already also another because been before behind being between both cannot could does done each
    either enough even every from going have here inside into just like made make many more most much must need never
    once only other over please probably really same should since some still such than that their them then there these
    they this those through under until very want were what when where whether which while will with within without
    would your""".split()  # noqa: SIM905
)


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


class _Use(NamedTuple):
    place: int | None  # None in a known translation
    variant: int
    words: dict[int, str]  # of the translation, by stem
    rivals: list[int]  # the variant in each of the segment's candidates


def mixed_terms(segments: Sequence[Segment], texts: Mapping[int, str], terms: Terms) -> list[Inconsistency]:
    """Those with the most deviating choices first. `texts` are the choices for the segments of `terms`, by index."""
    rows: list[tuple[int | None, str, str, Renderings, list[Renderings]]] = [
        (at, segments[at].source, text, own[text], [own[one] for one in segments[at].texts])
        for (at, text), own in zip(texts.items(), terms.renderings, strict=True)
    ]
    rows += [(None, *pair, renderings, []) for pair, renderings in terms.known.items()]
    uses: dict[str, list[_Use]] = defaultdict(list)  # by word, not stem: "open" and "opening" may well differ
    for at, source, text, renderings, candidates in rows:
        source_words, words = terms.source.words_by_stem(source), terms.target.words_by_stem(text)
        for term, variant in renderings.items():
            if _is_telling(term, variant, source_words[term], terms):
                use = _Use(at, variant, words, [one.get(term, -1) for one in candidates])
                uses[source_words[term]].append(use)
    for word in [word for word in uses if word.endswith("s") and word[:-1] in uses]:
        uses.setdefault(word[:-1], []).extend(uses.pop(word))
    found = [Inconsistency(word, tuple(_variants(uses[word], segments, terms.target))) for word in sorted(uses)]
    found = [one for one in found if len(one.variants) > 1]
    return sorted(found, key=lambda one: -sum(len(variant.places) for variant in one.variants[1:]))[:MOST_REPORTED]


def _is_telling(term: int, variant: int, word: str, terms: Terms) -> bool:
    """A word that was left as it is may be quoted, or a name."""
    long = terms.source.is_long(term, _SHORTEST) and terms.target.is_long(variant, _SHORTEST)
    return long and (term, variant) in terms.specific and word not in _NO_TERMS and word != terms.target.words[variant]


def _variants(uses: list[_Use], segments: Sequence[Segment], target: Stems) -> Iterator[Variant]:
    """The usual one, and those that a choice has in its place for no reason that can be seen."""
    counts, groups = Counter(use.variant for use in uses), dict[int, list[_Use]]()
    for variant, _ in counts.most_common():
        first = next((first for first in groups if target.is_same_word(first, variant)), variant)
        groups.setdefault(first, []).extend(use for use in uses if use.variant == variant)
    (usual, agreeing), *others = sorted(groups.items(), key=lambda group: -len(group[1]))
    established = any(use.place is None for use in agreeing)

    def deviates(use: _Use) -> bool:
        """Not if the usual word is there too, nor if several engines all saw a reason for another."""
        has_reason = len(use.rivals) > 1 and not any(one >= 0 and target.is_same_word(usual, one) for one in use.rivals)
        return (established or not has_reason) and not any(target.is_same_word(usual, one) for one in use.words)

    def described(variant: int, own: list[_Use]) -> Variant:
        words = Counter(word for use in own for stem, word in use.words.items() if target.is_same_word(variant, stem))
        places = sorted(use.place for use in own if use.place is not None)
        return _variant(
            max(words, key=words.__getitem__, default=target.words[variant]), places, len(own) - len(places), segments
        )

    if len(others) in range(1, _MOST_VARIANTS) and len(agreeing) >= _FEWEST_USES:
        yield described(usual, agreeing)
        for variant, own in others:
            seen = len(own) > 1 or any(variant in use.rivals for use in agreeing)  # or it may be misaligned
            accepted = sum(use.place is None for use in own) > 1  # the existing translations have both
            deviating = list(filter(deviates, own))
            if seen and not accepted and any(use.place is not None for use in deviating):
                yield described(variant, deviating)
