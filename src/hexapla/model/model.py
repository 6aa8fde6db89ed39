"""A model: named sections of plain data, of which all but the consensus are optional."""

import zlib
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from msgspec import Struct, field

from hexapla.base.arrays import Floats, Keys
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment
from hexapla.guards.checks import Check, Guard, flags_of
from hexapla.methods.consensus.consensus import Assessment, Consensus
from hexapla.methods.human.ratings import group_means
from hexapla.methods.human.scorer import HumanScorer
from hexapla.methods.objective import standings
from hexapla.methods.routing.router import Router
from hexapla.methods.tournament.training import Tournament
from hexapla.model.budget.policy import Policy
from hexapla.model.forecast import Forecast
from hexapla.text.batch import Batch


class BestEngine(Struct, frozen=True, tag=True):
    """The picker of a model whose training could show no gain from comparing candidates."""


Picker = Tournament | HumanScorer | BestEngine


class Model(Struct, frozen=True, eq=False):
    language: LanguagePair | None
    engines: tuple[str, ...]  # best first
    consensus: Consensus
    picker: Picker | None = None  # with none, the consensus score decides
    router: Router | None = None
    policy: Policy | None = None
    forecast: Forecast | None = None  # None without training
    fingerprints: Keys = field(default_factory=lambda: fingerprints_of([]))  # of the training segments
    prose_tags: tuple[str, ...] = ()  # those that the references translate, so the guards let them change
    partners: "tuple[Model, ...]" = ()  # other models, each with its own features, that vote with this one
    experience: bytes = b""  # what `learn` needs; it stays packed, so that loading costs nothing

    @property
    def compares(self) -> bool:
        """Whether the candidates' text has a say, and not only their engines' names."""
        return not isinstance(self.picker, BestEngine) or any(partner.compares for partner in self.partners)

    @property
    def can_fuse(self) -> bool:
        """Not where too few segments could only name a best engine: bare votes of the rest would wear it down."""
        return self.consensus.memory is not None or not isinstance(self.picker, BestEngine)

    def scores(self, batch: Batch, assessment: Assessment) -> Floats:
        """One for each candidate; higher is better."""
        own = self._own_scores(batch, assessment)
        if not self.partners:
            return own
        others = (partner.scores(batch, partner.consensus.assess(batch)) for partner in self.partners)
        return np.asarray(np.mean([_vote(batch, scores) for scores in (own, *others)], axis=0).round(9))

    def check(self, guards: Sequence[Guard] = ()) -> Check:
        """What finds a text's flags: hexapla's guards as training set them, and then these."""
        return partial(flags_of, guards=guards, prose=self.prose_tags)

    def seen(self, segments: Iterable[Segment]) -> int:
        """How many of these segments it was trained on."""
        return int(np.isin(fingerprints_of(segments), self.fingerprints).sum())

    def _own_scores(self, batch: Batch, assessment: Assessment) -> Floats:
        if isinstance(self.picker, BestEngine):
            return self._by_engine(batch)
        return self.picker.scores(batch, assessment.features()) if self.picker else assessment.scores

    def _by_engine(self, batch: Batch) -> Floats:
        rankings = [self.engines] * len(batch.segments)
        if self.router:  # itself a fixed order, unless cross-validation showed that the source tells more
            orders = np.argsort(-self.router.preferences([s.source for s in batch.segments]), axis=1, kind="stable")
            rankings = list(map(tuple, np.array(self.router.engines, object)[orders].tolist()))
        return np.concatenate([standings(s.engines, own) for s, own in zip(batch.segments, rankings, strict=True)])


def _vote(batch: Batch, scores: Floats) -> Floats:
    """Standard scores within each segment, since every kind of picker has its own scale."""
    leads = scores - group_means(batch.segment_of, scores)
    return np.asarray(leads / (np.sqrt(group_means(batch.segment_of, leads**2)) + 1e-6))


def fingerprints_of(segments: Iterable[Segment]) -> Keys:
    """A checksum of each source beside one of its first reference."""
    sums = [[zlib.crc32(text.encode(errors="replace")) for text in (s.source, *s.references, "")[:2]] for s in segments]
    return np.array(sums, np.uint32).reshape(-1, 2).view(np.uint64).ravel()
