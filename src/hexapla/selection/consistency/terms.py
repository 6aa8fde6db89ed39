"""How each translation renders the words that its source shares with others, found by aligning all of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hexapla.core.arrays import Ints
from hexapla.core.languages import LanguagePair
from hexapla.selection.consistency.words import Stems, as_tokens, words_of
from hexapla.text.tokens import Tokens

Aligner = Callable[[Tokens, Tokens], Ints]  # for each target token, the source token that it translates, or -1
Pair = tuple[str, str]  # a source and its translation
Renderings = dict[int, int]  # for each term of a source, its variant in a translation; both are numbers of stems
Lexicon = dict[int, dict[int, tuple[float, int]]]  # for each term and word, their link's strength and the variant

_SHORTEST = 3  # letters
_KNOWN_IN_ANY_CASE, _KNOWN_FOR_A_TERM = 1000, 50  # so a large memory is read, but little of it is aligned
_LEAST_SHARE = 0.1  # of a word's occurrences that have to be linked to a term, for it to be a translation of it
_SPECIFIC_SHARE = 0.5
_MOST_WORDS = 16  # for one term


class Terms:
    """`renderings` has each segment's by text, and `known` has those of the known pairs that matter."""

    def __init__(
        self,
        candidates: Sequence[tuple[str, Sequence[str]]],
        known: Iterable[Pair],
        language: LanguagePair | None,
        align: Aligner,
    ) -> None:
        self.source, self.target = map(Stems, language or ("", ""))
        self.specific: set[tuple[int, int]] = set()  # the terms and variants that leave no doubt of their link
        own = [self.source.numbers(source) for source, _ in candidates]
        wanted = {word for words in own for word in words if self.source.is_long(word, _SHORTEST)}
        relevant = dict(self._relevant(known, wanted))
        counts = Counter(word for words in (*own, *relevant.values()) for word in set(words))
        pairs = [(words, text) for words, (_, texts) in zip(own, candidates, strict=True) for text in texts]
        pairs += [(words, text) for (_, text), words in relevant.items()]
        found = iter(self._rendered(pairs, [word for word in wanted if counts[word] > 1], align))
        self.renderings = [{text: next(found) for text in texts} for _, texts in candidates]
        self.known = dict(zip(relevant, found, strict=True))

    def _relevant(self, known: Iterable[Pair], wanted: set[int]) -> Iterable[tuple[Pair, list[int]]]:
        room = dict.fromkeys(wanted, _KNOWN_FOR_A_TERM)
        for at, (source, text) in enumerate(known):
            if source == text:  # left untranslated, or a name
                continue
            words = list(map(self.source.number, words_of(source)))  # not `numbers`, which would keep them all
            if (shared := room.keys() & words) or at < _KNOWN_IN_ANY_CASE:
                yield (source, text), words
            for word in shared:
                room[word] -= 1
                if not room[word]:
                    del room[word]

    def _rendered(self, pairs: Sequence[tuple[list[int], str]], terms: list[int], align: Aligner) -> list[Renderings]:
        sources, targets = [words for words, _ in pairs], [self.target.numbers(text) for _, text in pairs]
        # The aligner expects words in the same order, which misleads it in "account settings": so also in reverse.
        both = as_tokens([*sources, *(words[::-1] for words in sources)]), as_tokens(targets * 2)
        lexicon = self._lexicon(*both, terms, align) if terms and any(targets) else {}
        return [_linked(source, target, lexicon) for source, target in zip(sources, targets, strict=True)]

    def _lexicon(self, sources: Tokens, targets: Tokens, terms: list[int], align: Aligner) -> Lexicon:
        links, words, stems = align(sources, targets), targets.keys.astype(np.int64), self.target.stems
        linked = (links >= 0) & np.isin(sources.keys[links], terms)
        codes = sources.keys[links[linked]].astype(np.int64) * len(stems) + words[linked]
        codes, counts = np.unique(codes, return_counts=True)
        shares = counts / np.bincount(words)[codes % len(stems)]
        # Of the words that are linked to a term, its translation is the one that is most often, and only, its own.
        strengths = counts * shares
        order = np.argsort(-strengths, kind="stable")
        order = order[shares[order] >= _LEAST_SHARE]
        lexicon: Lexicon = defaultdict(dict)
        for code, strength, share in zip(*(one[order].tolist() for one in (codes, strengths, shares)), strict=True):
            term, word = divmod(code, len(stems))
            if len(own := lexicon[term]) < _MOST_WORDS and self.target.is_long(word, _SHORTEST):
                same = (variant for other, (_, variant) in own.items() if self.target.is_inflection(other, word))
                own[word] = strength, next(same, word)
                if share > _SPECIFIC_SHARE:
                    self.specific.add((term, own[word][1]))
        return lexicon


def _linked(source: list[int], target: list[int], lexicon: Lexicon) -> Renderings:
    """Competitive linking (Melamed 2000): the strongest pairs first, and each word once."""
    free, found = set(target), Renderings()
    pairs = [(lexicon[t][word], t, word) for t in lexicon.keys() & source for word in free.intersection(lexicon[t])]
    for (_, variant), term, word in sorted(pairs, reverse=True):
        if term not in found and word in free:
            found[term] = variant
            free.remove(word)
    return found
