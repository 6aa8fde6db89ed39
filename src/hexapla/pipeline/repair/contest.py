"""A repair against the choice that it is to replace, and its risk if it wins."""

from collections.abc import Sequence
from dataclasses import replace as replace_options

import numpy as np
from msgspec.structs import replace

from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.model.decision import choose, estimated
from hexapla.model.model import Model
from hexapla.pipeline.options import Options, Result
from hexapla.pipeline.repair.faults import fits
from hexapla.selection.prior import ShippedWeights
from hexapla.selection.ranking import is_translation, rankings


def contested(results: Sequence[Result], repaired: Sequence[Segment], model: Model, options: Options) -> list[Result]:
    """Each choice against the last candidate of its repaired segment.

    A trained model ranks by what it knows of each engine, and would put a stranger last. So the shipped weights and
    any judges compare the two. The order of the other candidates stays, since one that read them has no vote.
    """
    impartial = replace(model, reranker=ShippedWeights(), ensemble=()).preferring(options.prefer)
    rivals = [_with_choice(segment, result.choice) for segment, result in zip(repaired, results, strict=True)]
    scored = choose(rivals, impartial, guards=options.all_guards, estimate=False)
    options = replace_options(options, model=model)
    leads = (one.scores[-1] - one.scores[result.choice.place] for one, result in zip(scored, results, strict=True))
    return [_outcome(*case, model, options) for case in zip(results, repaired, leads, strict=True)]


def _with_choice(segment: Segment, choice: Choice) -> Segment:
    """A fused text stands in for the candidate that it was made from."""
    return segment._replace(texts=(*segment.texts[: choice.place], choice.text, *segment.texts[choice.place + 1 :]))


def _outcome(result: Result, segment: Segment, lead: float, model: Model, options: Options) -> Result:
    held, text = result.choice, segment.texts[-1]
    scores = (*held.scores, held.scores[held.place] + lead)
    duel = Segment(segment.source, (held.text, text), (held.engine, REPAIR))
    first = (held.engine,) if held.engine else ()
    [ranking] = rankings([duel], np.array([0, lead]), first, lambda _, one: options.check(segment, one))
    best = min(ranking, key=lambda one: not (is_translation(one) and fits(segment, one.text)))
    choice = held._replace(consulted=segment.engines, scores=scores)
    if best.text == text and is_translation(best):
        won = best._replace(candidate=len(scores), consulted=segment.engines, scores=scores, segment=held.segment)
        rejected = tuple(one._replace(candidate=held.place + 1) for one in best.rejected)
        choice = _with_estimate(won._replace(rejected=rejected), segment, result, model)
    return result._replace(segment=segment, choice=choice)


def _with_estimate(won: Choice, segment: Segment, before: Result, model: Model) -> Choice:
    """Agreeing with what it has read is no second opinion. Only a judge can find it safer than the text it beat."""
    if (lone := segment.only([REPAIR])).is_judged:
        [judged] = estimated([lone], [won._replace(candidate=1)], model)
        if judged.risk is not None:
            return judged._replace(candidate=won.candidate)
    [own] = estimated([segment], [won], model)
    [beaten] = estimated([before.segment], [before.choice._replace(flags=won.flags)], model)
    if own.risk is None or own.quality is None or beaten.risk is None or beaten.quality is None:
        return won
    return own._replace(risk=max(own.risk, beaten.risk), quality=min(own.quality, beaten.quality))
