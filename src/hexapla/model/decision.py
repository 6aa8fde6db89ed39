"""The stages that follow fetching: score the candidates, rank them, edit the best, and estimate how good that is.

A decision depends only on the model and its own segment, so files, streams and single requests all get the same answer.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from hexapla.core.limits import check_segment
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.estimation.estimator import estimate
from hexapla.guards.checks import Check, Guard
from hexapla.model.model import Model
from hexapla.selection.consensus.sentences import ConsensusScores
from hexapla.selection.fusion.search import fuse_sentences, in_line_with
from hexapla.selection.judged import contenders
from hexapla.selection.ranking import pick, rankings
from hexapla.text.batch import Batch

Mapper = Callable[..., Iterable[list[Choice]]]  # like `map`; it says where batches run


def choose(
    segments: Sequence[Segment],
    model: Model,
    *,
    fuse: bool = False,
    guards: Sequence[Guard] = (),
    estimate: bool = True,
) -> list[Choice]:
    """One batch, on this thread."""
    if not segments:
        return []
    batch, check = _checked_batch(segments), model.check(guards)
    predicted = model.predict(batch) if fuse and model.can_fuse else None
    choices = pick(segments, model.with_judges(batch, model.scores(batch, predicted)), model.engines, check)
    if predicted:
        choices = fused(segments, predicted, choices, model, check)
    return estimated(segments, choices, model, batch) if estimate else choices


def fused(
    segments: Sequence[Segment], predicted: ConsensusScores, choices: Sequence[Choice], model: Model, check: Check
) -> list[Choice]:
    """A fixed order of engines says nothing of a paragraph, so there the consensus alone weighs the sentences."""
    found = list(choices)
    for at, (segment, pieces, scores) in enumerate(zip(segments, predicted.pieces, predicted.by_piece(), strict=True)):
        if len(scores) > 1 and not (model.preferred and choices[at].engine == model.preferred):
            if model.compares or (model.judges and segment.is_judged):
                scores = in_line_with(scores, pieces, choices[at])
            found[at] = fuse_sentences(segment, pieces, scores, choices[at], check, model.language)
    return found


def choose_all(
    segments: Iterable[Segment],
    model: Model,
    *,
    fuse: bool = False,
    guards: Sequence[Guard] = (),
    estimate: bool = True,
    mapper: Mapper = map_in_order,
) -> Iterator[Choice]:
    """Any number of segments, a batch at a time."""
    work = partial(choose, model=model, fuse=fuse, guards=guards, estimate=estimate)
    return chain.from_iterable(mapper(work, chunks(segments, Segment.work)))


def choose_engine(segments: Sequence[Segment], engine: str, model: Model, guards: Sequence[Guard] = ()) -> list[Choice]:
    """One engine's texts, with their flags and estimates. A text that it did not give is empty."""
    batch, check, choices = _checked_batch(segments), model.check(guards), []
    for segment in segments:
        text = segment.text_of(engine)
        number = None if text is None else segment.engines.index(engine) + 1
        choices.append(Choice(text or "", engine, number, segment.engines, flags=check(segment, text or "")))
    return estimated(segments, choices, model, batch)


def estimated(
    segments: Sequence[Segment], choices: Sequence[Choice], model: Model, batch: Batch | None = None
) -> list[Choice]:
    """The choices with their quality, risk and doubtful words. `batch` is of the segments, where there is one."""
    if not segments:
        return []
    own = list(map(_with_text, segments, choices))
    if batch is None or any(new is not old for new, old in zip(own, segments, strict=True)):
        batch = Batch(own)
    return estimate(batch, model.votes(batch), choices, model.judges, model.calibrations)


def _with_text(segment: Segment, choice: Choice) -> Segment:
    """A fused text takes the place of the candidate that it was made from. Any other new text comes first."""
    if segment.engines[-1:] == (REPAIR,) and choice.engine != REPAIR:  # which is no second opinion
        segment = segment.only([name for name in segment.engines[:-1] if name])
    if choice.candidate is None:
        return Segment(segment.source, (choice.text, *segment.texts), (None, *segment.engines))
    if segment.texts[choice.place] == choice.text:
        return segment
    texts = *segment.texts[: choice.place], choice.text, *segment.texts[choice.place + 1 :]
    return segment._replace(texts=texts, errors=())


def worth_judging(
    segments: Sequence[Segment], model: Model, guards: Sequence[Guard] = (), *, chosen: bool = False
) -> list[list[int]]:
    """For each segment, the places of the few candidates whose verdicts could change the choice; often none.

    With `chosen`, the favourite is always among them, since its risk matters too. Every segment has candidates.
    """
    batch = _checked_batch(segments)
    ranked = rankings(segments, model.as_ratings(batch, model.scores(batch)), model.engines, model.check(guards))
    found = (contenders(ranking, model.preferred) for ranking in ranked)
    return [places if len(places) > 1 or chosen else [] for places in found]


def _checked_batch(segments: Sequence[Segment]) -> Batch:
    for segment in segments:
        check_segment(segment)
    return Batch(segments)
