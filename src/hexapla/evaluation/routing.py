"""What the router and a budget do on a corpus.

The tables are those of Sánchez-Martínez (2011): routing beside the best engine and the oracle, and each engine's share.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.arrays import Floats, Ints
from hexapla.core.console import progress
from hexapla.core.languages import LanguagePair
from hexapla.core.sampling import folds_of
from hexapla.core.segment import Segment, engines_in, source_lengths
from hexapla.evaluation.costs import CostExperiment, Costs, cost_plots, costs_of
from hexapla.evaluation.results import TableOrPlot, TextTable
from hexapla.metrics.registry import label_of, make_metric
from hexapla.metrics.significance import Bootstrap
from hexapla.model.decision import choose_all
from hexapla.model.fitting import FittedReranker
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import Model
from hexapla.routing.advantage import fit_advantage
from hexapla.routing.budget import Budget, select_within
from hexapla.routing.classifiers import fit_classifiers
from hexapla.routing.features import RouterResources, fit_source_extractor
from hexapla.routing.policy_training import fit_policy
from hexapla.routing.router import by_engine, fit_router, impute_missing, sentence_quality
from hexapla.selection.objective import DEFAULT_METRICS, Objective, known_gains, metric_objective

PAPER_METRICS = ("bleu", "ter", "per", "meteor")
BEST, ROUTING, MAXENT, ORACLE = "best engine", "routing", "maximum entropy", "oracle"


class Routed(Struct, frozen=True):
    """One way to choose engines under one metric, with 95% intervals and a paired test against the best engine."""

    score: float
    interval: tuple[float, float]
    gain: float
    gain_interval: tuple[float, float]
    p: float
    shares: dict[str, float]  # of the segments, by engine


Tables = dict[str, dict[str, Routed]]  # by metric, then by way to choose


def paper_tables(
    segments: Sequence[Segment], language: LanguagePair | None, engines: Sequence[str], routed: Ints
) -> Tables:
    """`engines` come best first, and `routed` is the place among them of each segment's routed engine."""
    sources, references = [one.source for one in segments], [one.references for one in segments]
    folds, rows = folds_of(sources), np.arange(len(segments))
    _, features = fit_source_extractor(segments, folds, RouterResources())
    tables = {}
    for name in progress(PAPER_METRICS, "Routing", unit="metric"):
        metric = make_metric(name, language, references)
        statistics = metric.statistics([one.texts for one in segments], references)
        quality = by_engine(segments, engines, sentence_quality(metric, statistics))
        known, margins = ~np.isnan(quality), _held_out_margins(sources, features, quality, folds)
        picks = {
            BEST: known.argmax(1),
            ROUTING: routed,
            MAXENT: np.where(known, margins, -np.inf).argmax(1),
            ORACLE: np.nanargmax(quality, axis=1),
        }
        table = by_engine(segments, engines, statistics)
        bootstrap = Bootstrap(metric.score, [table[rows, pick] for pick in picks.values()])
        tables[name] = {way: _row(bootstrap, at, pick, engines) for at, (way, pick) in enumerate(picks.items())}
    return tables


def _held_out_margins(sources: Sequence[str], features: Floats, quality: Floats, folds: Ints) -> Floats:
    sizes = source_lengths(sources)[:, None]
    wording = fit_advantage(sources, quality * sizes, folds)[1] / sizes
    return fit_classifiers("logistic", features, wording, quality, impute_missing(quality) * sizes, folds)[1]


def _row(bootstrap: Bootstrap, system: int, picks: Ints, engines: Sequence[str]) -> Routed:
    numbers = bootstrap.scores[system], *bootstrap.interval(system), *bootstrap.difference(system, 0)
    score, low, high, gain, least, most, p = (round(float(number), 4) for number in numbers)
    shares = np.bincount(picks, minlength=len(engines)) / len(picks)
    return Routed(score, (low, high), gain, (least, most), p, dict(zip(engines, shares.round(4).tolist(), strict=True)))


def routing_tables(tables: Tables, router: str) -> Iterator[TextTable]:
    rows = [
        (label_of(name), way, f"{row.score:.2f}", "{:.2f} to {:.2f}".format(*row.interval), *_against_best(way, row))
        for name, table in tables.items()
        for way, row in table.items()
    ]
    note = (
        f"One call a segment. {router} 'Maximum entropy' is trained for each metric and cross-validated on this "
        "corpus. For TER and PER, lower is better."
    )
    yield TextTable("Routing", ("metric", "choice", "score", "95% interval", "gain", "p"), tuple(rows), note)
    columns = [tables[PAPER_METRICS[0]][ROUTING].shares, *(table[MAXENT].shares for table in tables.values())]
    shares = tuple((engine, *(f"{column[engine]:.1%}" for column in columns)) for engine in columns[0])
    note = "The share of segments sent to each engine: by the router, and by maximum entropy trained for each metric."
    yield TextTable("Routed to", ("engine", ROUTING, *map(label_of, tables)), shares, note)


def _against_best(way: str, row: Routed) -> tuple[str, str]:
    return ("", "") if way == BEST else (f"{row.gain:+.2f}", f"{row.p:.3f}")


SAMPLE = 2_000  # segments, evenly spread: every point of a curve is a run of its own


class RoutingStudy(Struct, frozen=True):
    segments: int
    router: str  # what it goes by
    tables: Tables
    costs: Costs

    def tables_and_plots(self) -> list[TableOrPlot]:
        return [*routing_tables(self.tables, self.router), *cost_plots(self.costs, self.segments)]


def study_routing(segments: Sequence[Segment], trained: Model | FittedReranker) -> RoutingStudy | None:
    """Of a model, or of a fit to these same segments, which is then cross-validated. None if there is too little."""
    everything = segments if isinstance(trained, Model) else trained.objective.segments
    usable = np.flatnonzero([bool(one.references and one.texts and None not in one.engines) for one in everything])
    count = min(len(usable), SAMPLE)
    places = usable[np.arange(count) * len(usable) // max(count, 1)]
    sample = [everything[at] for at in places]
    if count < FEWEST_SEGMENTS or len(engines_in(sample)) < 2:
        return None
    model = trained if isinstance(trained, Model) else trained.model
    objective = metric_objective(sample, model.language, DEFAULT_METRICS)
    if isinstance(trained, Model):
        experiment = CostExperiment(objective, [(model, np.arange(count))], lambda _, cut: list(choose_all(cut, model)))
        router = model.router.summary() if model.router else "This model has no router."
    else:
        experiment, router = _held_out(trained, objective, places)
    routed = experiment.ask(lambda own, part: select_within(own.allocator(Budget(1), objective.ranking), part))
    picks = np.array([objective.ranking.index(str(segment.engines[0])) for segment in routed])
    return RoutingStudy(
        count, router, paper_tables(sample, model.language, objective.ranking, picks), costs_of(experiment)
    )


def _held_out(fit: FittedReranker, objective: Objective, places: Ints) -> tuple[CostExperiment, str]:
    """Each fold gets a router from the others. The budget's few shared settings come from held-out scores."""
    sample, model = objective.segments, fit.model
    folds = folds_of([segment.source for segment in fit.objective.segments])[places]
    gains = by_engine(sample, model.engines, known_gains(objective))
    routed = fit_router(sample, model.language, model.engines, gains, folds)
    scores = by_engine(fit.objective.segments, model.engines, fit.scores)[places]
    model = replace(model, policy=fit_policy(sample, model.engines, routed.expected_gains, gains, scores))
    parts = []
    for fold in np.unique(folds):
        rest = np.flatnonzero(folds != fold)
        own = fit_router([sample[at] for at in rest.tolist()], model.language, model.engines, gains[rest], folds[rest])
        parts.append((replace(model, router=own.router), np.flatnonzero(folds == fold)))
    return CostExperiment(objective, parts, lambda own, cut: fit.choose(places[own], cut)), routed.router.summary()
