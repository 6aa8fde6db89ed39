"""How each translation renders the words that its source shares with others, found by aligning all of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hexapla.core.arrays import Ints
from hexapla.core.languages import LanguagePair
from hexapla.selection.consistency.words import Vocabulary, as_tokens, is_same_word
from hexapla.text.tokens import Tokens

Aligner = Callable[[Tokens, Tokens], Ints]  # for each target token, the source token that it translates, or -1
Renderings = dict[int, int]  # for each term of a source, its variant in a translation; both are numbers of stems
Lexicon = dict[int, dict[int, tuple[float, int]]]  # for each term and word, their link's strength and the variant

_SHORTEST = 3  # letters
_KNOWN_IN_ANY_CASE, _KNOWN_FOR_A_TERM = 1000, 50  # so a large memory is read, but little of it is aligned
_LEAST_SHARE = 0.15  # of a word's occurrences that have to be linked to a term, for it to be a translation of it
_MOST_WORDS = 16  # for one term


class Terms:
    """`renderings` has each segment's by text, and `known` has those of the known translations that matter."""

    def __init__(
        self,
        candidates: Sequence[tuple[str, Sequence[str]]],
        known: Iterable[tuple[str, str]],
        language: LanguagePair | None,
        align: Aligner,
    ) -> None:
        self.source, self.target = map(Vocabulary, language or ("", ""))
        own = [self.source.numbers(source) for source, _ in candidates]
        wanted = {word for words in own for word in words if self.source.is_long(word, _SHORTEST)}
        relevant = list(self._relevant(known, wanted))
        counts = Counter(word for words in (*own, *(words for words, _ in relevant)) for word in set(words))
        pairs = [(words, text) for words, (_, texts) in zip(own, candidates, strict=True) for text in texts]
        found = iter(self._rendered([*pairs, *relevant], [word for word in wanted if counts[word] > 1], align))
        self.renderings = [{text: next(found) for text in texts} for _, texts in candidates]
        self.known = list(found)
        self.known_texts = [text for _, text in relevant]

    def _relevant(self, known: Iterable[tuple[str, str]], wanted: set[int]) -> Iterable[tuple[list[int], str]]:
        room = dict.fromkeys(wanted, _KNOWN_FOR_A_TERM)
        for at, (source, text) in enumerate(known):
            if source == text:  # left untranslated, or a name
                continue
            words = self.source.numbers(source)
            if (shared := room.keys() & words) or at < _KNOWN_IN_ANY_CASE:
                yield words, text
            for word in shared:
                room[word] -= 1
                if not room[word]:
                    del room[word]

    def _rendered(self, pairs: Sequence[tuple[list[int], str]], terms: list[int], align: Aligner) -> list[Renderings]:
        sources, targets = [words for words, _ in pairs], [self.target.numbers(text) for _, text in pairs]
        lexicon = self._lexicon(as_tokens(sources), as_tokens(targets), terms, align) if terms and any(targets) else {}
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
        for code, strength in zip(codes[order].tolist(), strengths[order].tolist(), strict=True):
            term, word = divmod(code, len(stems))
            if len(own := lexicon[term]) < _MOST_WORDS and self.target.is_long(word, _SHORTEST):
                same = (variant for other, (_, variant) in own.items() if is_same_word(stems[other], stems[word]))
                own[word] = strength, next(same, word)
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
