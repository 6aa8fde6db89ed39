"""The trained consensus: from votes and retrieved statistics to n-gram probabilities, expected counts and scores."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from hexapla.core.arrays import Floats
from hexapla.learners.network import Network
from hexapla.selection.consensus.datastore import Datastore
from hexapla.selection.consensus.features import ngram_features
from hexapla.selection.consensus.votes import NgramLevel, Voters, ngram_levels
from hexapla.text.batch import Batch
from hexapla.text.language_model import LanguageModel

WORD_COUNT, CHARACTER_COUNT = -3, -2  # columns of the expected counts
FLUENCY_WEIGHT = 0.02  # in words earned, for each factor of ten in the language model's probability


class UtilityWeights(Struct, frozen=True):
    """A linear stand-in for the objective."""

    word_rewards: tuple[float, ...]  # for a match, by order
    trigram_rewards: tuple[float, ...] = field(name="piece_rewards")
    word_penalty: float = field(name="word_price")
    character_penalty: float = field(name="character_price")
    unit: float  # what a word earns when all its n-grams match

    def terms(self) -> Floats:
        """One for each column of the expected counts."""
        penalties = -self.word_penalty, -self.character_penalty
        return np.array([*self.word_rewards, *self.trigram_rewards, *penalties, FLUENCY_WEIGHT * self.unit])


class Consensus(Struct, frozen=True, rename={"utility": "tariff", "datastore": "memory"}):
    voters: Voters
    utility: UtilityWeights
    datastore: Datastore | None = None  # None without references, as is the rest
    networks: tuple[Network, ...] = ()  # one for each level
    language_model: LanguageModel | None = None  # of the references

    def expected_counts(self, batch: Batch) -> Floats:
        """[candidate, term]: the columns of `match_counts`, then fluency."""
        votes = self.voters.votes(batch)
        levels = ngram_levels(batch, votes)
        if self.datastore is None:
            probabilities = [np.sqrt(level.weighted) for level in levels]  # one vote says more than each further one
        else:
            features = ngram_features(batch, levels, votes, self.datastore.retrieve(batch, levels, votes))
            probabilities = [network.probabilities(x) for network, x in zip(self.networks, features, strict=True)]
        return np.column_stack([match_counts(batch, levels, probabilities), self._fluency(batch)])

    def _fluency(self, batch: Batch) -> Floats:
        """A candidate's log-probability, beyond that of as many words of its other candidates."""
        if self.language_model is None:
            return np.zeros(len(batch.text_of))
        logs, words = self.language_model.score(batch.words).log_probability, batch.words.counts() + 1
        rivals = ~batch.is_source & ~batch.is_reference
        sums, counts = (np.bincount(batch.group_of, x * rivals) for x in (logs, words))
        return np.asarray(logs - words * (sums / np.maximum(counts, 1))[batch.group_of])[batch.text_of]


def match_counts(batch: Batch, levels: Sequence[NgramLevel], matches: Sequence[Floats]) -> Floats:
    """[candidate, count]: its matches by level and order, then its words and characters."""
    by_order = [level.table.collect(own) for level, own in zip(levels, matches, strict=True)]
    return np.column_stack([*by_order, batch.words.counts(), batch.characters.counts()])[batch.text_of]
