"""Whether combining pays on a corpus: the combination beside each engine, plain consensus, chance and the oracle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import getitem
from typing import NamedTuple, Protocol

import msgspec

from hexapla.base.errors import InputError
from hexapla.base.progress import progress
from hexapla.corpus.choice import Choice
from hexapla.corpus.language import LanguagePair, as_pair, check_trained_for
from hexapla.corpus.segment import Segment
from hexapla.evaluation.contest import Contest, human_contest, metric_contest
from hexapla.evaluation.exhibits import Exhibit
from hexapla.evaluation.human import pairwise_accuracy
from hexapla.evaluation.lineup import TOP_ENTRY, Lineup
from hexapla.evaluation.measures import measure, ranking
from hexapla.evaluation.results import Summary
from hexapla.evaluation.routing.study import study_routing
from hexapla.evaluation.verdict import caveats, verdict
from hexapla.guards.checks import Check
from hexapla.metrics.registry import known_name
from hexapla.model.combining import combine
from hexapla.model.fitting import Fit, fit_picker
from hexapla.model.model import Model
from hexapla.model.training import held_out_choices

Flags = Mapping[str, tuple[str, ...]]  # one segment's, by text


class Study(Protocol):
    """Further findings: a Struct of numbers that can also lay itself out."""

    def exhibits(self) -> Sequence[Exhibit]: ...


class Evaluation(NamedTuple):
    summary: Summary
    studies: dict[str, Study]
    # The rest has an item for each segment that was evaluated.
    numbers: list[int]  # in the corpus, from 1
    choices: list[Choice]
    flags: list[Flags]
    lineup: Lineup
    contest: Contest  # under the first measure

    def as_dict(self) -> dict[str, object]:
        """What `--json` prints."""
        return {**msgspec.to_builtins(self.summary), **msgspec.to_builtins(self.studies)}


def evaluate(
    segments: Sequence[Segment],
    model: Model | None = None,
    *,
    language: LanguagePair | str | None = None,
    metrics: Sequence[str] = ("chrf", "bleu"),
    fuse: bool = False,
    compare: Mapping[str, Sequence[str]] | None = None,
    method: str = "consensus",
    routing: bool = True,
) -> Evaluation:
    """Without a model, `method` is cross-validated. `compare` holds other tools' outputs, a string for each segment.

    `routing` adds the study of what fewer calls would lose, which takes longer than all the rest.
    """
    names, compare = list(dict.fromkeys(map(known_name, metrics))), compare or {}
    _check(segments, names, compare)
    learnt = model.language if model else None
    language = as_pair(language) or learnt
    check_trained_for(learnt, language)
    kept = [at for at, segment in enumerate(segments) if segment.references or segment.judgments]
    labelled = [segments[at] for at in kept]
    trained = model or fit_picker([segment for segment in labelled if segment.texts], language, method)
    choices = _choices(labelled, trained, fuse)
    lineup = Lineup(labelled, choices, fuse, {name: [texts[at] for at in kept] for name, texts in compare.items()})
    groups = _contests(lineup, names, language)
    flags = _flags(lineup, (trained if isinstance(trained, Model) else trained.model).check())
    summary = _summary(lineup, groups, choices, flags, model, language, given=len(segments))
    studies: dict[str, Study | None] = {
        "pairwise_accuracy": pairwise_accuracy(labelled, choices),
        "routing": study_routing(labelled, trained) if routing else None,
    }
    found = {name: study for name, study in studies.items() if study}
    return Evaluation(summary, found, [at + 1 for at in kept], choices, flags, lineup, groups[0][0])


def _choices(segments: Sequence[Segment], trained: Model | Fit, fuse: bool) -> list[Choice]:
    if isinstance(trained, Model):
        return list(progress(combine(segments, trained, fuse=fuse), "Combining", len(segments), "segment"))
    return held_out_choices(trained, segments, fuse=fuse)


def _contests(lineup: Lineup, metrics: Sequence[str], language: LanguagePair | None) -> list[list[Contest]]:
    """The metrics, then human judgment, as far as the corpus allows. Each group has its own best engine."""
    scorable = metrics if any(segment.references for segment in lineup.segments) else ()
    automatic = [metric_contest(lineup, name, language) for name in progress(scorable, "Scoring", unit="metric")]
    human = human_contest(lineup)
    return [group for group in (automatic, [human] if human else []) if group]


def _summary(
    lineup: Lineup,
    groups: Sequence[Sequence[Contest]],
    choices: Sequence[Choice],
    flags: Sequence[Flags],
    model: Model | None,
    language: LanguagePair | None,
    given: int,
) -> Summary:
    segments, orders = lineup.segments, [ranking(lineup, group) for group in groups]
    measures = tuple(measure(lineup, c, order) for group, order in zip(groups, orders, strict=True) for c in group)
    systems = tuple(lineup.systems[system] for system in orders[0])
    defects = _defects(lineup, flags, orders[0])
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
        picked=_picked(choices, [system.name for system in systems[: lineup.engine_count]]),
        defects={name: dict(Counter(chain.from_iterable(own)).most_common()) for name, own in defects.items()},
        defective={name: len(own) for name, own in defects.items()},
    )


def _check(segments: Sequence[Segment], metrics: Sequence[str], compared: Mapping[str, Sequence[str]]) -> None:
    if not metrics:
        raise InputError("Name at least one metric, such as chrf")
    if not any(segment.texts and (segment.references or segment.judgments) for segment in segments):
        raise InputError(
            "Evaluating needs references or judgments; add reference.txt, a reference column or --reference"
        )
    for name, texts in compared.items():
        if isinstance(texts, str):
            raise TypeError(f"{name} must be a list of strings, one for each segment")
        if len(texts) != len(segments):
            raise InputError(f"{name} has {len(texts)} segments and the corpus {len(segments)}; give a line for each")


def _flags(lineup: Lineup, check: Check) -> list[Flags]:
    pairs = progress(zip(lineup.segments, lineup.pool, strict=True), "Checking", len(lineup.pool), "segment")
    return [{text: check(segment, text) for text in set(pooled.texts)} for segment, pooled in pairs]


def _defects(lineup: Lineup, flags: Sequence[Flags], order: Sequence[int]) -> dict[str, list[tuple[str, ...]]]:
    """For each system that has texts, the flags of each text that has any."""
    return {
        lineup.systems[system].name: list(filter(None, map(getitem, flags, lineup.texts[system])))
        for system in order
        if system < len(lineup.texts)
    }


def _picked(choices: Sequence[Choice], engines: Sequence[str]) -> dict[str, float]:
    counts = Counter(choice.engine or (TOP_ENTRY if choice.candidate == 0 else None) for choice in choices)
    return {engine: round(counts[engine] / len(choices), 4) for engine in engines}
