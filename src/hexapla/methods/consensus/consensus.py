"""The trained consensus, and what it makes of a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.base.arrays import Floats
from hexapla.features.language_model import LanguageModel
from hexapla.learners.network import Network
from hexapla.methods.consensus.evidence import gather_evidence
from hexapla.methods.consensus.levels import Level, levels_of
from hexapla.methods.consensus.memory import Memory
from hexapla.methods.consensus.voters import Voters
from hexapla.text.batch import Batch

WORDS, CHARACTERS = -3, -2  # columns of the tallies
FLUENCY = 0.02  # in words earned, for each factor of ten in the language model's probability


class Tariff(Struct, frozen=True):
    """A linear stand-in for the objective."""

    word_rewards: tuple[float, ...]  # for a match, by order
    piece_rewards: tuple[float, ...]
    word_price: float
    character_price: float
    splice_surcharge: float  # added to the price of a word in fusion
    unit: float  # what a word earns when all its n-grams match

    def terms(self) -> Floats:
        """One for each column of the tallies."""
        prices = -self.word_price, -self.character_price
        return np.array([*self.word_rewards, *self.piece_rewards, *prices, FLUENCY * self.unit])


class Assessment(NamedTuple):
    levels: list[Level]
    chances: list[Floats]  # for each level and row, that a reference has it
    tariff: Tariff
    tallies: Floats  # [candidate, term]: the columns of `counts_of`, then fluency

    @property
    def scores(self) -> Floats:
        return np.asarray((self.tallies * self.tariff.terms()).sum(1))

    def features(self) -> dict[str, Floats]:
        return features_of(self.tallies, self.scores)

    def row_worths(self) -> tuple[Floats, Floats]:
        """What each row of each level adds to the score of a text that holds it."""
        (words, pieces), tariff = self.levels, self.tariff
        return (
            np.take(tariff.word_rewards, words.orders) * self.chances[0] - tariff.word_price * (words.orders == 0),
            np.take(tariff.piece_rewards, pieces.orders) * self.chances[1]
            - tariff.character_price * (pieces.orders == 0),
        )


class Consensus(Struct, frozen=True):
    voters: Voters
    tariff: Tariff
    memory: Memory | None = None  # None without references, as is the rest
    networks: tuple[Network, ...] = ()  # one for each level
    language_model: LanguageModel | None = None  # of the references

    def assess(self, batch: Batch) -> Assessment:
        ballots = self.voters.ballots(batch)
        levels = levels_of(batch, ballots)
        if self.memory is None:
            chances = [np.sqrt(level.trusted) for level in levels]  # one vote says more than each further one
        else:
            evidence = gather_evidence(batch, levels, ballots, self.memory.recall(batch, levels, ballots))
            chances = [network.probabilities(x) for network, x in zip(self.networks, evidence, strict=True)]
        tallies = np.column_stack([counts_of(batch, levels, chances), self._fluency(batch)])
        return Assessment(levels, chances, self.tariff, tallies)

    def _fluency(self, batch: Batch) -> Floats:
        """A candidate's log-probability, beyond that of as many words of its rivals."""
        if self.language_model is None:
            return np.zeros(len(batch.text_of))
        logs, words = self.language_model.score(batch.words).log_probability, batch.words.counts() + 1
        rivals = ~batch.is_source & ~batch.is_reference
        sums, counts = (np.bincount(batch.group_of, x * rivals) for x in (logs, words))
        return np.asarray(logs - words * (sums / np.maximum(counts, 1))[batch.group_of])[batch.text_of]


def features_of(tallies: Floats, scores: Floats) -> dict[str, Floats]:
    """For the pickers that build on the consensus."""
    words = np.maximum(tallies[:, WORDS], 1)
    return {"score": scores, "words": tallies[:, 0] / words, "phrases": tallies[:, 3] / words}


def counts_of(batch: Batch, levels: Sequence[Level], matches: Sequence[Floats]) -> Floats:
    """[candidate, count]: its matches by level and order, then its words and characters."""
    by_order = [level.table.collect(own) for level, own in zip(levels, matches, strict=True)]
    return np.column_stack([*by_order, batch.words.counts(), batch.characters.counts()])[batch.text_of]
