"""Meteor's published parameters, and the way from alignments to its statistics and score."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import Stemmer

from hexapla.core.arrays import Floats, Ints, bounds_of, owners_of
from hexapla.core.errors import InputError
from hexapla.metrics.base import Metric, MetricBatch, MetricSettings, Texts, ratio
from hexapla.metrics.meteor.aligner import Vocabulary, align_pairs
from hexapla.metrics.meteor.normaliser import normalised_tokens
from hexapla.metrics.meteor.wordnet import find_wordnet
from hexapla.text.tokens import Tokens


class Parameters(NamedTuple):
    """The defaults are Meteor's language-independent ones."""

    stemmer: str | None = None  # Snowball's name for it
    alpha: float = 0.75  # recall against precision
    beta: float = 1.4  # the shape of the penalty for fragments
    gamma: float = 0.7  # its greatest size
    delta: float = 0.5  # content words against function words
    stem_weight: float = 0.5


SYNONYM_WEIGHT = 0.8

PARAMETERS = {
    "cs": Parameters(None, 0.95, 0.2, 0.6, 0.8),
    "de": Parameters("german", 0.95, 1.0, 0.55, 0.55, 0.8),
    "en": Parameters("english", 0.85, 0.2, 0.6, 0.75, 0.6),
    "es": Parameters("spanish", 0.65, 1.3, 0.5, 0.8, 0.8),
    "fr": Parameters("french", 0.9, 1.4, 0.6, 0.65, 0.2),
    "nb": Parameters("norwegian"),
    "nl": Parameters("dutch"),
    **{code: Parameters(code) for code in ("da", "fi", "hu", "it", "no", "pt", "ro", "ru", "sv", "tr")},
}

# The commonest English words, which Meteor 1.5 counts as function words, by kind. It applies them to every language:
# its -l option never loads another list. Doing the same keeps scores comparable: Spanish would differ by 2 points.
_FUNCTION_WORDS_BY_KIND = (
    "a an the this that all some no other more one two first last new",
    "i you he she it we they his her its their who what which there",
    "about after as at by for from in into of on out over to up with",
    "and but if or so than when also not",
    "is are was were be been has have had can could will would said 's 't s",
    "people time year years",
    ". , : ? ' \" ( ) - — $",
)
FUNCTION_WORDS = frozenset(" ".join(_FUNCTION_WORDS_BY_KIND).split())


MOST_WORDS = 10_000  # in one text


class Meteor(Metric):
    """A row: weighted matches and weighted length, of the output and of its best reference; matches; chunks."""

    name = "meteor"
    width = 6
    tokeniser = "norm"
    lowercase = True
    chunk_characters = 700_000  # each chunk looks up its vocabulary anew

    def __init__(self, settings: MetricSettings) -> None:
        super().__init__(settings._replace(lowercase=settings.lowercase if settings.tokeniser else True))
        self._parameters = PARAMETERS.get(settings.language or "", Parameters())
        self._wordnet = find_wordnet() if settings.language == "en" else None

    def details(self) -> dict[str, object]:
        stages = "exact" + "+stem" * bool(self._parameters.stemmer) + "+synonym" * bool(self._wordnet)
        language = self.settings.language if self.settings.language in PARAMETERS else "other"
        return {"meteor": "1.5", "lang": language, "stages": stages, "function": "en"}

    def note(self, sums: Floats) -> str | None:
        if self.settings.language is None:
            return "without a language, Meteor matches exact words only; give one with --lang"
        if self.settings.language == "en" and not self._wordnet:
            return "Meteor ran without synonyms; for those, install WordNet 3.0 or name its folder in WNSEARCHDIR"
        return None

    def tokens(self, texts: Texts) -> Tokens:
        return super().tokens(texts) if self.settings.tokeniser else normalised_tokens(texts, self.settings.language)

    def count(self, batch: MetricBatch) -> Floats:
        tokens = self.tokens(batch.texts)
        if (longest := tokens.counts().max()) > MOST_WORDS:
            start = batch.texts[tokens.counts().argmax()][:30]
            raise InputError(f"'{start}...' has {longest:,} words, over Meteor's limit of {MOST_WORDS:,}; split it")
        spellings, words = _numbered(tokens)
        links = align_pairs(
            words, tokens.bounds, batch.pair_outputs, batch.pair_references, self._vocabulary(spellings)
        )
        is_function = np.array([word.lower() in FUNCTION_WORDS for word in spellings], bool)
        weights = np.where(is_function, 1 - self._parameters.delta, self._parameters.delta)[words]
        pairs = self._pair_statistics(batch, tokens, weights, links)
        return pairs[batch.least(-self.score(pairs))]

    def _vocabulary(self, spellings: list[str]) -> Vocabulary:
        algorithm = self._parameters.stemmer  # a stemmer cannot be shared between threads
        encoded = [word.encode(errors="backslashreplace") for word in spellings]
        stems = Stemmer.Stemmer(algorithm, 0).stemWords(encoded) if algorithm else encoded
        senses = list(map(self._wordnet.senses, spellings)) if self._wordnet else [[]] * len(spellings)
        # The word's number, its stem's bytes and its synsets' names: no two stages share a key.
        keys = [[number, stem, *dict.fromkeys(senses[number])] for number, stem in enumerate(stems)]
        return Vocabulary(_numbers(chain.from_iterable(keys)), bounds_of(map(len, keys)))

    def _pair_statistics(self, batch: MetricBatch, tokens: Tokens, weights: Floats, links: Ints) -> Floats:
        lengths, count = tokens.counts(), len(batch.pair_outputs)
        link_bounds = bounds_of(lengths[batch.pair_references])
        linked = np.flatnonzero(links[:, 0] >= 0)
        pairs = owners_of(link_bounds)[linked]
        sides = ((batch.pair_outputs, links[linked, 0]), (batch.pair_references, linked - link_bounds[pairs]))
        worth = np.array([1, self._parameters.stem_weight, SYNONYM_WEIGHT])[links[linked, 1]]
        text_weights = np.bincount(owners_of(tokens.bounds), weights, len(lengths))
        columns = []
        for texts, places in sides:
            matched = worth * weights[tokens.bounds[texts[pairs]] + places]
            columns += [np.bincount(pairs, matched, count), text_weights[texts]]
        follows = (np.diff(pairs) == 0) & (np.diff(linked) == 1) & (np.diff(links[linked, 0]) == 1)
        matches = np.bincount(pairs, minlength=count)
        runs = matches - np.bincount(pairs[1:][follows], minlength=count)
        whole = (runs == 1) & (matches == lengths[batch.pair_outputs]) & (matches == lengths[batch.pair_references])
        return np.column_stack([*columns, matches, np.where(whole, 0, runs)])

    def score(self, statistics: Floats) -> Floats:
        _, alpha, beta, gamma, *_ = self._parameters
        precision, recall, fragments = (
            ratio(statistics[..., a], statistics[..., b]) for a, b in ((0, 1), (2, 3), (5, 4))
        )
        mean = ratio(precision * recall, alpha * precision + (1 - alpha) * recall)
        return 100 * mean * (1 - gamma * fragments**beta)


def _numbered(tokens: Tokens) -> tuple[list[str], Ints]:
    """The distinct words, and each token's place among them."""
    distinct, words = np.unique(tokens.keys, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[words] = np.arange(len(words))
    chosen = tokens._replace(
        starts=tokens.starts[examples], ends=tokens.ends[examples], bounds=bounds_of([len(examples)])
    )
    return chosen.strings()[0], words


def _numbers(names: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
