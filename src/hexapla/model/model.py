"""A model: sections of plain data, of which all but the consensus are optional."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from hexapla.core.arrays import Floats, Keys
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment
from hexapla.estimation.estimator import Calibrations
from hexapla.estimation.judges import JudgeScale
from hexapla.guards.checks import Check, Guard, flags_of
from hexapla.model.forecast import Forecast
from hexapla.routing.budget import Allocator, Budget
from hexapla.routing.policy import Policy, untrained_policy
from hexapla.routing.router import Router
from hexapla.selection.consensus.scorer import Consensus
from hexapla.selection.consensus.sentences import ConsensusScores, consensus_scores
from hexapla.selection.human import HumanScorer
from hexapla.selection.judged import PREFERENCE, judges_leads
from hexapla.selection.prior import ShippedWeights, prior_scores
from hexapla.selection.ranking import engine_order_scores
from hexapla.selection.ratings import group_means
from hexapla.selection.tournament.training import Tournament
from hexapla.text.batch import Batch


class BestEngine(Struct, frozen=True, tag=True):
    """The reranker of a model whose training could show no gain from comparing candidates."""


Reranker = Tournament | HumanScorer | ShippedWeights | BestEngine

_USUAL_SPREAD = 0.25  # of the predictions for one segment's candidates, in standard deviations of a rating


class Model(
    Struct, frozen=True, eq=False, rename={"reranker": "picker", "ensemble": "partners", "replay_buffer": "experience"}
):
    language: LanguagePair | None
    engines: tuple[str, ...]  # best first
    consensus: Consensus
    reranker: Reranker | None = None  # with none, the consensus score decides
    router: Router | None = None
    policy: Policy | None = None
    forecast: Forecast | None = None  # None without training
    fingerprints: Keys = field(default_factory=lambda: fingerprints_of([]))  # hashes of the training segments
    prose_tags: tuple[str, ...] = ()  # those that the references translate, so the guards let them change
    ensemble: "tuple[Model, ...]" = ()  # other models, each with its own features, that vote with this one
    replay_buffer: bytes = b""  # what `learn` needs; it stays packed, so that loading costs nothing
    judges: dict[str, JudgeScale] = {}
    calibrations: Calibrations = Calibrations()  # of the risk
    fusion: Forecast | None = None  # of what fusing adds to picking, where references could show it
    preferred: str | None = None  # the engine to keep to, unless the evidence against it is strong

    @property
    def compares(self) -> bool:
        """Whether the candidates' text has a say, and not only their engines' names."""
        return not isinstance(self.reranker, BestEngine) or any(member.compares for member in self.ensemble)

    @property
    def can_fuse(self) -> bool:
        """Unless training showed that it does harm. Against a best engine, it has to have shown a gain."""
        return self.fusion.pays if self.fusion else not isinstance(self.reranker, BestEngine)

    def votes(self, batch: Batch) -> Floats:
        """Each candidate's share of its segment's vote, where an engine and its copies have one between them."""
        return self.consensus.voters.votes(batch, trust_unknown=True).uniform

    def predict(self, batch: Batch) -> ConsensusScores:
        return consensus_scores(self.consensus, batch, self.language)

    def scores(self, batch: Batch, predicted: ConsensusScores | None = None) -> Floats:
        """One for each candidate, before any judge or preference; higher is better."""
        return self.with_ensemble(batch, self._own_scores(batch, predicted))

    def as_ratings(self, batch: Batch, scores: Floats) -> Floats:
        """Its scores in standard deviations of a rating, with any preference added."""
        if self.ensemble or not isinstance(self.reranker, HumanScorer | ShippedWeights):
            scores = (_USUAL_SPREAD * _vote(batch, scores)).round(9)
        if self.preferred is None:
            return scores
        # An engine that is far ahead also stands alone, so the scores count for less than a judge's will.
        return np.asarray(PREFERENCE * (scores + [engine == self.preferred for engine in batch.engines]))

    def with_judges(self, batch: Batch, scores: Floats) -> Floats:
        """The final scores. A judge that is one of the reranker's features has had its say."""
        features = self.reranker.extractor.usual_scores if isinstance(self.reranker, Tournament | HumanScorer) else ()
        scales = {name: scale for name, scale in self.judges.items() if scale.weight and name not in features}
        leads = [scales[name].weight * own for name, own in judges_leads(batch, scales).items()]
        if not (leads or self.preferred):
            return scores
        added = np.sum([np.zeros(len(scores)), *leads], axis=0).round(9)
        changed = (batch.per_segment(np.abs(added)) > 0) | bool(self.preferred)
        return np.where(changed[batch.segment_of], self.as_ratings(batch, scores) + added, scores)

    def with_ensemble(self, batch: Batch, own: Floats) -> Floats:
        """Its own scores, averaged with those of any models that vote with it."""
        if not self.ensemble:
            return own
        others = (member.scores(batch) for member in self.ensemble)
        return np.asarray(np.mean([_vote(batch, scores) for scores in (own, *others)], axis=0).round(9))

    def preferring(self, engine: str | None) -> "Model":
        """Also first in the order of asking."""
        if not engine:
            return self
        return replace(self, preferred=engine, engines=tuple(dict.fromkeys((engine, *self.engines))))

    def check(self, guards: Sequence[Guard] = ()) -> Check:
        """What finds a text's flags: hexapla's guards as training set them, and then these."""
        return partial(flags_of, guards=guards, prose=self.prose_tags, language=self.language)

    def allocator(self, budget: Budget, engines: Collection[str]) -> Allocator:
        """What keeps to a budget, where only these engines can be asked."""
        order = list(dict.fromkeys([*(name for name in self.engines if name in engines), *sorted(engines)]))
        trained = self.policy if self.policy and not set(self.policy.engines).isdisjoint(order) else None
        return Allocator(budget, order, self.router, trained or untrained_policy(order, self.compares))

    def seen(self, segments: Iterable[Segment]) -> int:
        """How many of these segments it was trained on."""
        return int(np.isin(fingerprints_of(segments), self.fingerprints).sum())

    def _own_scores(self, batch: Batch, predicted: ConsensusScores | None) -> Floats:
        if isinstance(self.reranker, BestEngine):
            return self._by_engine(batch)
        if isinstance(self.reranker, ShippedWeights):
            return prior_scores(batch, self.votes(batch))
        if self.reranker and not any(name.startswith("consensus.") for name in self.reranker.extractor.names):
            return self.reranker.scores(batch, {})
        features = (predicted or self.predict(batch)).features()
        return self.reranker.scores(batch, features) if self.reranker else features["score"]

    def _by_engine(self, batch: Batch) -> Floats:
        rankings = [self.engines] * len(batch.segments)
        if self.router:  # itself a fixed order, unless cross-validation showed that the source tells more
            orders = np.argsort(-self.router.preferences([s.source for s in batch.segments]), axis=1, kind="stable")
            rankings = list(map(tuple, np.array(self.router.engines, object)[orders].tolist()))
        return np.concatenate(
            [engine_order_scores(s.engines, own) for s, own in zip(batch.segments, rankings, strict=True)]
        )


def _vote(batch: Batch, scores: Floats) -> Floats:
    """Standard scores within each segment, since every kind of reranker has its own scale."""
    leads = scores - group_means(batch.segment_of, scores)
    return np.asarray(leads / (np.sqrt(group_means(batch.segment_of, leads**2)) + 1e-6))


def fingerprints_of(segments: Iterable[Segment]) -> Keys:
    """A checksum of each source beside one of its first reference."""
    sums = [[zlib.crc32(text.encode(errors="replace")) for text in (s.source, *s.references, "")[:2]] for s in segments]
    return np.array(sums, np.uint32).reshape(-1, 2).view(np.uint64).ravel()
