"""The tables of Sánchez-Martínez (2011): routing beside the best engine and the oracle, and each engine's share."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from hexapla.base.arrays import Floats, Ints
from hexapla.base.progress import progress
from hexapla.corpus.folds import folds_of
from hexapla.corpus.language import LanguagePair
from hexapla.corpus.segment import Segment
from hexapla.evaluation.exhibits import Grid
from hexapla.features.source.describer import Resources, fit_describer
from hexapla.features.source.size import sizes_of
from hexapla.methods.routing.advantage import fit_advantage
from hexapla.methods.routing.classifiers import fit_classifiers
from hexapla.methods.routing.training import by_engine, filled, sentence_quality
from hexapla.metrics.registry import label_of, make_metric
from hexapla.metrics.significance import Bootstrap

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
    _, features = fit_describer(segments, folds, Resources())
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
    sizes = sizes_of(sources)[:, None]
    wording = fit_advantage(sources, quality * sizes, folds)[1] / sizes
    return fit_classifiers("logistic", features, wording, quality, filled(quality) * sizes, folds)[1]


def _row(bootstrap: Bootstrap, system: int, picks: Ints, engines: Sequence[str]) -> Routed:
    numbers = bootstrap.scores[system], *bootstrap.interval(system), *bootstrap.difference(system, 0)
    score, low, high, gain, least, most, p = (round(float(number), 4) for number in numbers)
    shares = np.bincount(picks, minlength=len(engines)) / len(picks)
    return Routed(score, (low, high), gain, (least, most), p, dict(zip(engines, shares.round(4).tolist(), strict=True)))


def table_grids(tables: Tables, router: str) -> Iterator[Grid]:
    rows = [
        (label_of(name), way, f"{row.score:.2f}", "{:.2f} to {:.2f}".format(*row.interval), *_against_best(way, row))
        for name, table in tables.items()
        for way, row in table.items()
    ]
    note = (
        f"One call a segment. {router} 'Maximum entropy' is trained for each metric and cross-validated on this "
        "corpus. For TER and PER, lower is better."
    )
    yield Grid("Routing", ("metric", "choice", "score", "95% interval", "gain", "p"), tuple(rows), note)
    columns = [tables[PAPER_METRICS[0]][ROUTING].shares, *(table[MAXENT].shares for table in tables.values())]
    shares = tuple((engine, *(f"{column[engine]:.1%}" for column in columns)) for engine in columns[0])
    note = "The share of segments sent to each engine: by the router, and by maximum entropy trained for each metric."
    yield Grid("Routed to", ("engine", ROUTING, *map(label_of, tables)), shares, note)


def _against_best(way: str, row: Routed) -> tuple[str, str]:
    return ("", "") if way == BEST else (f"{row.gain:+.2f}", f"{row.p:.3f}")
