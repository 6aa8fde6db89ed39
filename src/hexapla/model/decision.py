"""The decision: the best-scoring sound candidate of each segment.

It depends only on the model and that segment, so files, streams and single requests all get the same answer.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from hexapla.base.arrays import Floats
from hexapla.base.limits import check_segment
from hexapla.base.parallel import chunks, map_in_order
from hexapla.corpus.choice import Choice
from hexapla.corpus.segment import Segment
from hexapla.guards.checks import FATAL, Check, Guard, flags_of
from hexapla.methods.fusion.fusion import fuse_choices
from hexapla.methods.objective import standings
from hexapla.model.model import Model
from hexapla.text.batch import Batch


def choose(
    segments: Sequence[Segment], model: Model, *, fuse: bool = False, guards: Sequence[Guard] = ()
) -> list[Choice]:
    """One batch, on this thread."""
    if not segments:
        return []
    for segment in segments:
        check_segment(segment.source, segment.texts)
    batch, check = Batch(segments), model.check(guards)
    assessment = model.consensus.assess(batch)
    choices = pick(segments, model.scores(batch, assessment), model.engines, check)
    if fuse and model.can_fuse:
        return fuse_choices(batch, assessment, choices, model.consensus.language_model, check)
    return choices


def choose_all(segments: Iterable[Segment], model: Model) -> list[Choice]:
    """Any number, a batch at a time and on all cores."""
    work = partial(choose, model=model)
    return list(chain.from_iterable(map_in_order(work, chunks(segments, Segment.work))))


def pick(
    segments: Sequence[Segment], scores: Floats, ranking: tuple[str, ...], check: Check = flags_of
) -> list[Choice]:
    """Equal scores go to the engine that ranks higher."""
    sizes = [len(segment.texts) for segment in segments]
    owners, firsts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes
    ranks = np.concatenate([standings(segment.engines, ranking) for segment in segments])
    orders, values = (np.lexsort((-ranks, -scores, owners)) - firsts[owners]).tolist(), scores.tolist()
    return [
        _first_sound(segment, orders[first : first + size], tuple(values[first : first + size]), check)
        for segment, first, size in zip(segments, firsts.tolist(), sizes, strict=True)
    ]


def _first_sound(segment: Segment, order: list[int], scores: tuple[float, ...], check: Check) -> Choice:
    if not order:
        return Choice("", None, None, (), (), ("empty",) if segment.source.strip() else ())
    found: dict[str, tuple[str, ...]] = {}
    tried = []
    for at in order:
        text = segment.texts[at]
        if text not in found:
            found[text] = check(segment, text)
        tried.append((at, found[text]))
        if not found[text]:
            break
    place = min(range(len(tried)), key=lambda place: _gravity(tried[place][1]))
    at, flags = tried[place]
    return Choice(segment.texts[at], segment.engines[at], at, segment.engines, scores, flags, tuple(tried[:place]))


def _gravity(flags: tuple[str, ...]) -> tuple[bool, bool, int]:
    return "empty" in flags, not FATAL.isdisjoint(flags), len(flags)
