"""Making the next version: by adding to the last one where that will do, and else by training on the sample."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hexapla.corpus.sampling import REMEMBERED
from hexapla.corpus.segment import Segment
from hexapla.methods.consensus.lessons import distinct_pairs
from hexapla.methods.consensus.updating import updated_consensus
from hexapla.methods.consensus.voters import voters_in
from hexapla.model.fitting import aims_at_people
from hexapla.model.learning.experience import Experience
from hexapla.model.model import BestEngine, Model, fingerprints_of
from hexapla.model.training import fit_model
from hexapla.model.untrained import untrained_model

_RETRY_GROWTH = 0.2  # a model that keeps to the best engine is trained again once its evidence has grown so much


def can_add(model: Model, experience: Experience, fresh: Sequence[Segment]) -> bool:
    """Whether adding `fresh` to the consensus is enough. Training at each doubling costs a segment a fixed time."""
    if model.consensus.memory is None or not set(voters_in(fresh)) <= set(model.consensus.voters.names):
        return False
    if any(segment.judgments for segment in fresh) and aims_at_people(_learned(experience)[0]):
        return False
    room = experience.fitted * (_RETRY_GROWTH if isinstance(model.picker, BestEngine) else 1)
    return experience.added + len(fresh) < min(room, REMEMBERED.segments / 2)


def added_to(model: Model, experience: Experience, fresh: Sequence[Segment]) -> tuple[Model, Experience]:
    """The other sections stay valid, since the engines are the same."""
    consensus, referenced = model.consensus, [fresh[at] for at in distinct_pairs(fresh)]
    if referenced:
        consensus = updated_consensus(consensus, referenced, _learned(experience)[0])
    model = replace(model, consensus=consensus, fingerprints=np.union1d(model.fingerprints, fingerprints_of(fresh)))
    return model, replace(experience, added=experience.added + len(fresh))


def retrained(model: Model, experience: Experience) -> tuple[Model, Experience]:
    segments, weights = _learned(experience)
    if segments:
        recipe = experience.recipe.for_engines(voters_in(segments))
        # A few reviews name a best engine by chance, so the consensus decides until a scorer can start from it.
        by_people = aims_at_people(segments)
        trained = fit_model(segments, model.language, recipe, np.array(weights), may_fall_back=not by_people)
    else:
        trained = replace(untrained_model([]), language=model.language)
    return replace(trained, partners=model.partners), replace(experience, fitted=len(segments), added=0)


def with_partners(model: Model, partners: Sequence[Model]) -> Model:
    """Only what they need to vote is kept. Under a budget, their votes may make further answers worth asking for."""
    voting = [one for partner in partners for one in (partner, *partner.partners)]
    model = replace(model, partners=tuple(replace(one, policy=None, partners=(), experience=b"") for one in voting))
    return replace(model, policy=model.policy and replace(model.policy, compares=model.compares))


def _learned(experience: Experience) -> tuple[list[Segment], list[float]]:
    """The segments that are not held out, and their weights."""
    weighed = ((record.evidence(), record.weight) for record in experience.records if not record.held_out)
    useful = [(segment, weight) for segment, weight in weighed if segment.references or segment.judgments]
    return [segment for segment, _ in useful], [weight for _, weight in useful]
