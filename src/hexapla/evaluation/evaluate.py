"""Whether combining pays on a corpus: the combination beside each engine, plain consensus, chance and the oracle."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import getitem
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
from msgspec import Struct

from hexapla.core.arguments import checked
from hexapla.core.console import progress
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.segment import Choice, Segment
from hexapla.estimation.judges import judges_in
from hexapla.evaluation.comparison import (
    Comparison,
    human_comparison,
    judge_comparison,
    measure,
    metric_comparison,
    system_ranking,
)
from hexapla.evaluation.judged import judges_part
from hexapla.evaluation.repair import study_repair
from hexapla.evaluation.results import Summary, TableOrPlot, TextTable
from hexapla.evaluation.review import study_review
from hexapla.evaluation.routing import study_routing
from hexapla.evaluation.systems import TOP_ENTRY, SystemOutputs
from hexapla.evaluation.verdict import caveats, disagreement, verdict
from hexapla.formats.corpus import Corpus
from hexapla.guards.checks import Check
from hexapla.metrics.registry import known_name
from hexapla.model.fitting import FittedReranker, fit_reranker
from hexapla.model.model import Model
from hexapla.model.settings import TrainingSettings
from hexapla.model.training import held_out_choices
from hexapla.pipeline.combining import combine
from hexapla.pipeline.options import Options
from hexapla.pipeline.repair.stage import Repair
from hexapla.pipeline.translator import Translator
from hexapla.selection.ratings import Ratings
from hexapla.selection.tournament.round_robin import rounds
from hexapla.text.batch import Batch

Flags = Mapping[str, tuple[str, ...]]  # one segment's, by text


class Study(Protocol):
    """Further findings: a Struct of numbers that can also lay itself out."""

    def tables_and_plots(self) -> Sequence[TableOrPlot]: ...


class Evaluation(NamedTuple):
    summary: Summary
    studies: dict[str, Study]
    # The rest has an item for each segment that was evaluated.
    numbers: list[int]  # in the corpus, from 1
    choices: list[Choice]
    flags: list[Flags]
    outputs: SystemOutputs
    comparison: Comparison  # under the first measure

    def as_dict(self) -> dict[str, object]:
        """What `--json` prints."""
        return {**msgspec.to_builtins(self.summary), **msgspec.to_builtins(self.studies)}


@checked
def evaluate(
    segments: Corpus | Sequence[Segment],
    model: Model | None = None,
    *,
    language: LanguagePair | str | None = None,
    metrics: Sequence[str] = ("chrf", "bleu"),
    fuse: bool = False,
    compare: Mapping[str, Sequence[str]] | None = None,
    method: str = "consensus",
    routing: bool = True,
    repair: Translator | None = None,
) -> Evaluation:
    """Without a model, `method` is cross-validated. `compare` holds other tools' outputs, a string for each segment.

    `routing` adds the study of what fewer calls would lose, which takes longer than all the rest.
    `repair` adds the study of repair, for which that translator's model is asked.
    """
    names, compare = list(dict.fromkeys(map(known_name, metrics))), compare or {}
    segments = list(segments)
    _check(segments, names, compare)
    trained_for = model.language if model else None
    language = as_pair(language) or trained_for
    check_trained_for(trained_for, language)
    kept = [at for at, segment in enumerate(segments) if segment.is_labelled]
    labelled = [segments[at] for at in kept]
    settings = TrainingSettings(method)
    trained = model or fit_reranker([segment for segment in labelled if segment.texts], language, settings)
    choices = _choices(labelled, trained, fuse)
    part = judges_part(labelled, choices, trained, settings)
    compared = {name: [texts[at] for at in kept] for name, texts in compare.items()}
    fitted = trained if isinstance(trained, Model) else trained.model
    repairs = _repairs(repair, labelled, choices, fitted, language) if repair else None
    outputs = SystemOutputs(labelled, choices, fuse, compared, part.unaided, repairs)
    groups = _comparisons(outputs, names, language, part.judges)
    flags = _flags(outputs, fitted.check())
    summary = _summary(outputs, groups, choices, flags, model, language, given=len(segments))
    studies: dict[str, Study | None] = {
        "pairwise_accuracy": pairwise_accuracy(labelled, choices),
        "review": study_review(labelled, choices),
        "repair": None if repairs is None else study_repair(outputs, [*chain(*groups)], choices, repairs),
        "routing": study_routing(labelled, trained) if routing else None,
    }
    found = {name: study for name, study in studies.items() if study}
    return Evaluation(summary, found, [at + 1 for at in kept], choices, flags, outputs, groups[0][0])


def _choices(segments: Sequence[Segment], trained: Model | FittedReranker, fuse: bool) -> list[Choice]:
    if isinstance(trained, Model):
        return list(progress(combine(segments, trained, fuse=fuse), "Combining", len(segments), "segment"))
    return held_out_choices(trained, segments, fuse=fuse)


def _repairs(
    translator: Translator, segments: list[Segment], choices: list[Choice], model: Model, language: LanguagePair | None
) -> dict[int, Repair]:
    if not (language and translator.repairs_in(language)):
        raise InputError("Evaluating repair needs a language pair, and a [repair] table that serves it")
    judges = any(segment.is_judged for segment in segments)
    return translator.repair(segments, choices, language, Options(model=model, judges=judges))


def _comparisons(
    outputs: SystemOutputs, metrics: Sequence[str], language: LanguagePair | None, took_part: Collection[str]
) -> list[list[Comparison]]:
    """The metrics, each judge, then the raters, as far as the corpus allows. Each group has its own best engine."""
    scorable = metrics if any(segment.references for segment in outputs.segments) else ()
    automatic = [metric_comparison(outputs, name, language) for name in progress(scorable, "Scoring", unit="metric")]
    judged = [judge_comparison(outputs, judge, judge in took_part) for judge in judges_in(outputs.segments)]
    return [*filter(None, [automatic]), *([one] for one in (*judged, human_comparison(outputs)) if one)]


def _summary(
    outputs: SystemOutputs,
    groups: Sequence[Sequence[Comparison]],
    choices: Sequence[Choice],
    flags: Sequence[Flags],
    model: Model | None,
    language: LanguagePair | None,
    given: int,
) -> Summary:
    segments, orders = outputs.segments, [system_ranking(outputs, group) for group in groups]
    measures = tuple(measure(outputs, c, order) for group, order in zip(groups, orders, strict=True) for c in group)
    systems = tuple(outputs.systems[system] for system in orders[0])
    defects = _defects(outputs, flags, orders[0])
    seen = model.seen(segments) if model else 0
    return Summary(
        segments=len(segments),
        language=str(language) if language else None,
        cross_validated=model is None,
        seen_in_training=seen,
        verdict=verdict(measures, seen / len(segments)),
        notes=(*caveats(given, segments, measures, model, seen), *(c.note for c in groups[0] if c.note)),
        systems=systems,
        measures=measures,
        picked=_picked(choices, [system.name for system in systems[: outputs.engine_count]]),
        defects={name: dict(Counter(chain.from_iterable(own)).most_common()) for name, own in defects.items()},
        defective={name: len(own) for name, own in defects.items()},
        disagreement=disagreement(measures),
    )


def _check(segments: Sequence[Segment], metrics: Sequence[str], compared: Mapping[str, Sequence[str]]) -> None:
    if not metrics:
        raise InputError("Name at least one metric, such as chrf")
    if not any(segment.texts and segment.is_labelled for segment in segments):
        raise InputError(
            "Evaluating needs references or judgments, or a judge's scores; add reference.txt, a reference column, "
            "--reference, --judgments or --scores"
        )
    for name, texts in compared.items():
        if len(texts) != len(segments):
            raise InputError(f"{name} has {len(texts)} segments and the corpus {len(segments)}; give a line for each")


def _flags(outputs: SystemOutputs, check: Check) -> list[Flags]:
    pairs = progress(zip(outputs.segments, outputs.pool, strict=True), "Checking", len(outputs.pool), "segment")
    return [{text: check(segment, text) for text in set(pooled.texts)} for segment, pooled in pairs]


def _defects(outputs: SystemOutputs, flags: Sequence[Flags], order: Sequence[int]) -> dict[str, list[tuple[str, ...]]]:
    """For each system that has texts, the flags of each text that has any."""
    return {
        outputs.systems[system].name: list(filter(None, map(getitem, flags, outputs.texts[system])))
        for system in order
        if system < len(outputs.texts)
    }


def _picked(choices: Sequence[Choice], engines: Sequence[str]) -> dict[str, float]:
    counts = Counter(choice.engine or (TOP_ENTRY if choice.candidate == 1 else None) for choice in choices)
    return {engine: round(counts[engine] / len(choices), 4) for engine in engines}


class PairwiseAccuracy(Struct, frozen=True):
    accuracy: float  # from 0 to 1, a draw counting half
    pairs: int  # of different texts that the raters told apart

    def tables_and_plots(self) -> list[TextTable]:
        row = "hexapla", f"{self.accuracy:.1%}", f"{self.pairs:,}"
        note = "Of the pairs of candidates that raters told apart, the share put in their order. Chance is 50%."
        return [TextTable("Agreement with the raters", ("", "pairwise accuracy", "pairs"), (row,), note)]


def pairwise_accuracy(segments: Sequence[Segment], choices: Sequence[Choice]) -> PairwiseAccuracy | None:
    """None if raters told no two of the consulted candidates apart."""
    if not any(segment.judgments for segment in segments):
        return None
    ratings = Ratings(segments)
    behind = (dict(zip(choice.consulted, choice.scores, strict=False)) for choice in choices)
    scores = np.array(
        [own.get(e, np.nan) for segment, own in zip(segments, behind, strict=True) for e in segment.engines]
    )
    points, pairs = 0.0, 0
    for first, second in rounds(Batch(segments)):
        theirs = np.nan_to_num(np.sign(ratings.margins(first, second)))
        ours = (scores[first] > scores[second]) * 1 - (scores[first] < scores[second])
        counted = (theirs != 0) & ~np.isnan(scores[first]) & ~np.isnan(scores[second])
        points, pairs = points + (1 + theirs * ours)[counted].sum() / 2, pairs + int(counted.sum())
    return PairwiseAccuracy(float(points / pairs), pairs) if pairs else None
