"""One language's translations in a file or project, made to agree on repeated terms and on the form of address."""

from collections.abc import Iterable, Sequence

from hexapla.core.parallel import chunks
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import NO_SCALES, Scales
from hexapla.guards.checks import Guard
from hexapla.model.decision import estimated
from hexapla.model.model import BestEngine, Model
from hexapla.model.untrained import model_for
from hexapla.pipeline.options import DEFAULTS, Options, Result
from hexapla.routing.alignment import align
from hexapla.selection.consistency.harmonise import ConsistencyRules, ScoreKind, harmonise
from hexapla.selection.consistency.report import Inconsistency
from hexapla.selection.human import HumanScorer
from hexapla.selection.prior import ShippedWeights
from hexapla.text.address import Address

__all__ = ["Inconsistency", "consistent", "consistent_choices"]

_ASKED: dict[str, Address] = {"more": "formal", "less": "informal"}


def consistent(
    results: Sequence[Result],
    known: Iterable[tuple[str, str]] = (),
    options: Options = DEFAULTS,
    scales: Scales = NO_SCALES,
) -> tuple[list[Result], list[Inconsistency]]:
    """The results in their order, and what is still inconsistent, of which `str` makes a line each.

    `known` are sources with their translations: the file's or project's own first, and then the memory's.
    """
    segments, choices = [result.segment for result in results], [result.choice for result in results]
    model = model_for([segment for segment in segments if segment.texts], options.model, scales).preferring(
        options.prefer
    )
    address = _ASKED.get(options.formality.removeprefix("prefer_"))
    final, remaining = consistent_choices(segments, choices, model, known, options.all_guards, address)
    return [result._replace(choice=choice) for result, choice in zip(results, final, strict=True)], remaining


def consistent_choices(
    segments: Sequence[Segment],
    choices: Sequence[Choice],
    model: Model,
    known: Iterable[tuple[str, str]] = (),
    guards: Sequence[Guard] = (),
    address: Address | None = None,
) -> tuple[list[Choice], list[Inconsistency]]:
    """The same for the choices that this model made in one document."""
    language = next((segment.language for segment in segments if segment.language), model.language)
    rules = ConsistencyRules(
        align, language, model.check(guards), model.engines, model.preferred, address, _kind(model)
    )
    final, remaining = harmonise(segments, choices, known, rules)
    changed = (at for at, choice in enumerate(final) if choice is not choices[at])
    for part in chunks(changed, lambda at: segments[at].work()):
        new = estimated([segments[at] for at in part], [final[at] for at in part], model)
        for at, choice in zip(part, new, strict=True):
            final[at] = choice
    return final, remaining


def _kind(model: Model) -> ScoreKind:
    """A model that keeps to its best engine scores by rank, which as ratings puts all other candidates out of reach."""
    if model.preferred or (
        isinstance(model.reranker, HumanScorer | ShippedWeights | BestEngine) and not model.ensemble
    ):
        return "ratings"
    return "other" if model.reranker or model.ensemble else "sums"
