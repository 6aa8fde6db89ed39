"""The stages that follow fetching: score the candidates, rank them, and edit the best.

A decision depends only on the model and its own segment, so files, streams and single requests all get the same answer.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from hexapla.core.limits import check_segment
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import Choice, Segment, engines_in
from hexapla.guards.checks import Guard
from hexapla.model.model import Model
from hexapla.selection.consensus.statistics import untrained_consensus
from hexapla.selection.fusion.fusion import fuse_choices
from hexapla.selection.ranking import pick
from hexapla.text.batch import Batch


def choose(
    segments: Sequence[Segment], model: Model, *, fuse: bool = False, guards: Sequence[Guard] = ()
) -> list[Choice]:
    """One batch, on this thread."""
    if not segments:
        return []
    for segment in segments:
        check_segment(segment)
    batch, check = Batch(segments), model.check(guards)
    predicted = model.consensus.predict(batch)
    choices = pick(segments, model.scores(batch, predicted), model.engines, check)
    if fuse and model.can_fuse:
        return fuse_choices(batch, predicted, choices, model.consensus.language_model, check)
    return choices


def choose_all(
    segments: Iterable[Segment],
    model: Model,
    *,
    fuse: bool = False,
    guards: Sequence[Guard] = (),
    mapper: Callable[..., Iterable[list[Choice]]] = map_in_order,
) -> Iterator[Choice]:
    """Any number of segments, a batch at a time. `mapper` is like `map`, and says where batches run."""
    work = partial(choose, model=model, fuse=fuse, guards=guards)
    return chain.from_iterable(mapper(work, chunks(segments, Segment.work)))


PREFIX_CHARACTERS = 1_000_000


def untrained_model(segments: Iterable[Segment] = ()) -> Model:
    """It reads the start of the corpus, to see which engines are copies and which look promising."""
    prefix = prefix_of(segments)
    return Model(None, tuple(engines_in(prefix)), untrained_consensus(prefix))


def prefix_of(segments: Iterable[Segment]) -> list[Segment]:
    """The bounded start of a corpus. An iterator is left just past it."""
    return next(chunks(segments, text_size, PREFIX_CHARACTERS), [])


def text_size(segment: Segment) -> int:
    """Without references, so that having them cannot change the prefix."""
    return len(segment.source) + sum(map(len, segment.texts))
