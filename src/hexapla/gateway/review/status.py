"""What the status page shows for one language pair: traffic, cost, and how texts have fared with reviewers."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, TypeVar

from hexapla.core.errors import InputError
from hexapla.core.feedback import Review
from hexapla.evaluation.results import Plot, Series, TableOrPlot, TextTable
from hexapla.gateway.review.queue import ReviewQueue
from hexapla.model.learning.versions import Versions
from hexapla.store.cases import SECONDS_A_DAY, DailyCount, today


class Quality(NamedTuple):
    """Counts, which add up over reviews."""

    comparisons: int = 0
    wins: float = 0  # a tie is half of one
    marks: int = 0
    goods: int = 0

    @property
    def won(self) -> float | None:
        return self.wins / self.comparisons if self.comparisons else None

    @property
    def good(self) -> float | None:
        return self.goods / self.marks if self.marks else None


class Outcome(NamedTuple):
    """What one review says, with none of its text."""

    number: int
    reviewer: str
    version: str
    corrected: bool
    chosen: Quality
    engines: dict[str, Quality]

    @classmethod
    def of(cls, number: int, review: Review) -> "Outcome":
        case, texts = review.case, _by_text(review)
        engines = {engine: texts.get(text, _UNJUDGED) for engine, text in zip(case.engines, case.texts, strict=True)}
        chosen = texts.get(case.chosen, _UNJUDGED)
        return cls(number, review.reviewer, case.version, bool(review.correction), chosen, engines)


_UNJUDGED = Quality()


def total(qualities: Iterable[Quality]) -> Quality:
    return Quality(*map(sum, zip(*qualities, strict=True)))


def of_chosen(outcomes: Iterable[Outcome]) -> Quality:
    return total(outcome.chosen for outcome in outcomes)


def of_engines(outcomes: Iterable[Outcome]) -> dict[str, Quality]:
    qualities: dict[str, list[Quality]] = defaultdict(list)
    for outcome in outcomes:
        for engine, quality in outcome.engines.items():
            qualities[engine].append(quality)
    return {engine: total(own) for engine, own in qualities.items()}


def _by_text(review: Review) -> dict[str, Quality]:
    wins: dict[str, list[float]] = {verdict.text: [] for verdict in review.verdicts}
    for screen in review.screens():
        for (one, rank), (other, other_rank) in combinations(screen.items(), 2):
            won = 0.5 if rank == other_rank else float(rank < other_rank)
            wins[one].append(won)
            wins[other].append(1 - won)
    return {
        one.text: Quality(len(wins[one.text]), sum(wins[one.text]), int(one.good is not None), int(bool(one.good)))
        for one in review.verdicts
    }


T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
DAYS_SHOWN = 91
LINES_SHOWN = 6
CORRECTIONS_SHOWN = 10
_CORRECTIONS = "(corrections)"
_DAYS = "days from today"
_QUALITY = ("comparisons", "won", "marks", "good")


class GatewayState(NamedTuple):
    """What only a gateway knows."""

    models: Mapping[str, tuple[Path, str]]  # by pair: the file, and the version that is being served
    spent: float
    cap: float | None


class StatusPage(NamedTuple):
    pair: str
    pairs: list[str]
    tiles: list[tuple[str, str, str]]  # value, label, detail
    shares: dict[str, float]
    tables_and_plots: list[TableOrPlot]
    corrections: list[tuple[int, Review]]


def status_of(queue: ReviewQueue, wanted: str, running: GatewayState | None) -> StatusPage:
    every = queue.cases.daily_counts()
    known = [*queue.cases.pairs(), *(daily.pair for daily in every), *queue.store.reviewed_pairs()]
    pairs = list(dict.fromkeys([*known, *(running.models if running else ())]))
    pair = wanted if wanted in pairs else next(iter(pairs), "")
    daily_counts, reviews = [daily for daily in every if daily.pair == pair], queue.store.reviews(pair)
    recent = [daily for daily in daily_counts if daily.day > today() - DAYS_SHOWN]
    outcomes = [Outcome.of(number, review) for number, review in reviews.items()]
    plots = [_quality_plot(outcomes), _share_plot(recent), _cost_plot(recent)]
    tables = [_versions(daily_counts, outcomes), _engines(outcomes), _reviewers(outcomes)]
    if running and pair in running.models:
        tables.insert(1, _kept_versions(running.models[pair][0]))
    tables_and_plots: list[TableOrPlot] = [plot for plot in plots if plot.lines and len(plot.lines[0].points) > 1]
    corrections = [(number, review) for number, review in reversed(reviews.items()) if review.correction]
    return StatusPage(
        pair,
        pairs,
        _tiles(pair, recent, outcomes, running),
        _shares(recent),
        tables_and_plots + [table for table in tables if table.rows],
        corrections[:CORRECTIONS_SHOWN],
    )


def _tiles(
    pair: str, daily_counts: list[DailyCount], outcomes: list[Outcome], running: GatewayState | None
) -> list[tuple[str, str, str]]:
    quality, corrections = of_chosen(outcomes), sum(outcome.corrected for outcome in outcomes)
    tiles = [
        (
            _percent(quality.won),
            "comparisons won by the choice",
            f"of {quality.comparisons:,}; a random pick wins half",
        ),
        (_percent(quality.good), "choices marked good", f"of {quality.marks:,} marked"),
        (f"{len(outcomes):,}", "reviews", f"{corrections:,} with a correction"),
    ]
    if running:
        cap = "no cap" if running.cap is None else f"cap {running.cap:,.2f}"
        version = running.models[pair][1] if pair in running.models else "no model"
        tiles.append(
            (f"{sum(one.texts for one in daily_counts):,}", f"texts in {DAYS_SHOWN} days", f"serving {version}")
        )
        tiles.append((f"{running.spent:,.2f}", "spent this month", f"on all pairs; {cap}"))
    return tiles


def _shares(daily_counts: Iterable[DailyCount]) -> dict[str, float]:
    texts: Counter[str] = Counter()
    for daily in daily_counts:
        texts[daily.engine or _CORRECTIONS] += daily.texts
    return {engine: count / texts.total() for engine, count in texts.most_common()}


def _quality_plot(outcomes: list[Outcome]) -> Plot:
    weeks = _grouped(outcomes, lambda outcome: -7 * ((today() - _day_of(outcome.number)) // 7))
    weekly = {week: of_chosen(own) for week, own in weeks.items() if week > -365}
    won = tuple((week, 100 * one.won) for week, one in weekly.items() if one.won is not None)
    good = tuple((week, 100 * one.good) for week, one in weekly.items() if one.good is not None)
    lines = tuple(line for line in (Series("comparisons won", won), Series("marked good", good)) if line.points)
    note = "Of the chosen text. The page hands out the hardest segments first, so all traffic likely fares better."
    return Plot("Quality by week", _DAYS, "per cent", lines, note)


def _share_plot(daily_counts: list[DailyCount]) -> Plot:
    daily = {day - today(): _shares(own) for day, own in _grouped(daily_counts, lambda daily: daily.day).items()}
    lines = (
        Series(engine, tuple((day, 100 * shares.get(engine, 0)) for day, shares in daily.items()))
        for engine in list(_shares(daily_counts))[:LINES_SHOWN]
    )
    return Plot("Engine shares by day", _DAYS, "per cent of texts", tuple(lines))


def _cost_plot(daily_counts: list[DailyCount]) -> Plot:
    days = _grouped(daily_counts, lambda daily: daily.day - today())
    costs = tuple((day, sum(one.cost for one in days.get(day, ()))) for day in range(min(days, default=0), 1))
    lines = (Series("cost", costs),) if any(cost for _, cost in costs) else ()
    return Plot("Cost by day", _DAYS, "cost", lines, "Of the calls that requests waited for, at the engines' prices.")


def _versions(daily_counts: list[DailyCount], outcomes: list[Outcome]) -> TextTable:
    judged = _grouped(outcomes, lambda outcome: outcome.version)
    rows = []
    for version, own in _grouped(
        (daily for daily in daily_counts if daily.engine), lambda daily: daily.version
    ).items():
        texts, cost = sum(one.texts for one in own), sum(one.cost for one in own)
        served = _date(own[0].day), _date(own[-1].day), f"{texts:,}", f"{cost:,.2f}", f"{1000 * cost / texts:,.3f}"
        rows.append((version or "no model", *served, *_cells(of_chosen(judged.get(version, ())))))
    header = ("version", "first served", "last served", "texts", "cost", "cost of 1,000", *_QUALITY)
    return TextTable(
        "Model versions served", header, tuple(reversed(rows)), "Each is judged by the texts that it chose."
    )


def _kept_versions(model: Path) -> TextTable:
    try:
        header = "version", "id", "made (UTC)", "state", "what it learned"
        return TextTable(f"Versions of {model.name}", header, tuple(Versions(model).listing()))
    except (InputError, OSError) as error:  # the gateway is still serving, so the rest of the page matters all the more
        return TextTable("Model versions kept", ("problem",), ((str(error),),))


def _engines(outcomes: list[Outcome]) -> TextTable:
    qualities = of_engines(outcomes)
    ranked = sorted(qualities, key=lambda name: (-(qualities[name].won or 0), name))
    rows = tuple((name, *_cells(qualities[name])) for name in ranked)
    return TextTable("Engines, as reviewers judge them", ("engine", *_QUALITY), rows, "A tie counts as half a win.")


def _reviewers(outcomes: list[Outcome]) -> TextTable:
    work = sorted(_grouped(outcomes, lambda outcome: outcome.reviewer).items(), key=lambda one: -len(one[1]))
    rows = (
        (name, f"{len(own):,}", f"{sum(one.corrected for one in own):,}", _date(_day_of(own[-1].number)))
        for name, own in work[:50]
    )
    return TextTable("Reviewers", ("reviewer", "reviews", "corrections", "latest"), tuple(rows))


def _cells(quality: Quality) -> tuple[str, ...]:
    return f"{quality.comparisons:,}", _percent(quality.won), f"{quality.marks:,}", _percent(quality.good)


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _day_of(number: int) -> int:
    return number // 10**6 // SECONDS_A_DAY


def _date(day: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(day * SECONDS_A_DAY))


def _grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups
