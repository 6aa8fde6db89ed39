"""What is learned from the start of a corpus, with no training: which engines are copies, and each judge's scale."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hexapla.core.parallel import chunks
from hexapla.core.segment import Segment, engines_in
from hexapla.estimation.judges import NO_SCALES, Scales, compares
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import Model
from hexapla.selection.consensus.statistics import untrained_consensus
from hexapla.selection.human import taught_by_judges
from hexapla.selection.judged import fit_scales
from hexapla.selection.prior import ShippedWeights

PREFIX_CHARACTERS = 1_000_000


def untrained_model(segments: Iterable[Segment] = (), scales: Scales = NO_SCALES) -> Model:
    """The shipped weights decide. Where a judge has scored enough, it also tells the engines' levels."""
    prefix = prefix_of(segments)
    consensus, judges = untrained_consensus(prefix), fit_scales(prefix, scales)
    judged = [segment for segment in prefix if segment.is_judged]
    taught = (
        taught_by_judges(judged, consensus.voters, judges) if sum(map(compares, judged)) >= FEWEST_SEGMENTS else None
    )
    return Model(None, tuple(engines_in(prefix)), consensus, taught or ShippedWeights(), judges=judges)


def model_for(segments: Sequence[Segment], model: Model | None, scales: Scales = NO_SCALES) -> Model:
    """The model with a scale for each judge that is new to it, or else an untrained one. `scales` are known ones."""
    if model is None:
        return untrained_model(segments, scales)
    judges = fit_scales(prefix_of(segments), {**scales, **model.judges})
    return replace(model, judges=judges) if len(judges) > len(model.judges) else model


def prefix_of(segments: Iterable[Segment]) -> list[Segment]:
    """The bounded start of a corpus. An iterator is left just past it."""
    return next(chunks(segments, text_size, PREFIX_CHARACTERS), [])


def text_size(segment: Segment) -> int:
    """Without references, so that having them cannot change the prefix."""
    return len(segment.source) + sum(map(len, segment.texts))
