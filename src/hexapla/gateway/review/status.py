"""What the status page shows for one language pair."""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from hexapla.base.errors import InputError
from hexapla.evaluation.exhibits import Curve, Exhibit, Grid, Line
from hexapla.evaluation.versions import versions_grid
from hexapla.gateway.review.desk import Desk
from hexapla.gateway.review.quality import Outcome, Quality, of_chosen, of_engines
from hexapla.store.feedback.cases import SECONDS_A_DAY, Tally, today
from hexapla.store.feedback.records import Review

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
DAYS_SHOWN = 91
LINES_SHOWN = 6
CORRECTIONS_SHOWN = 10
_CORRECTIONS = "(corrections)"
_DAYS = "days from today"
_QUALITY = ("comparisons", "won", "marks", "good")


class Running(NamedTuple):
    """What only a gateway knows."""

    models: Mapping[str, tuple[Path, str]]  # by pair: the file, and the version that is being served
    spent: float
    cap: float | None


class Status(NamedTuple):
    pair: str
    pairs: list[str]
    tiles: list[tuple[str, str, str]]  # value, label, detail
    shares: dict[str, float]
    exhibits: list[Exhibit]
    corrections: list[tuple[int, Review]]


def status_of(desk: Desk, wanted: str, running: Running | None) -> Status:
    every = desk.cases.tallies()
    known = [*desk.cases.pairs(), *(tally.pair for tally in every), *desk.store.reviewed_pairs()]
    pairs = list(dict.fromkeys([*known, *(running.models if running else ())]))
    pair = wanted if wanted in pairs else next(iter(pairs), "")
    tallies, reviews = [tally for tally in every if tally.pair == pair], desk.store.reviews(pair)
    recent = [tally for tally in tallies if tally.day > today() - DAYS_SHOWN]
    outcomes = [Outcome.of(number, review) for number, review in reviews.items()]
    curves = [_quality_curve(outcomes), _share_curve(recent), _cost_curve(recent)]
    grids = [_versions(tallies, outcomes), _engines(outcomes), _reviewers(outcomes)]
    if running and pair in running.models:
        grids.insert(1, _kept_versions(running.models[pair][0]))
    exhibits: list[Exhibit] = [curve for curve in curves if curve.lines and len(curve.lines[0].points) > 1]
    corrections = [(number, review) for number, review in reversed(reviews.items()) if review.correction]
    return Status(
        pair,
        pairs,
        _tiles(pair, recent, outcomes, running),
        _shares(recent),
        exhibits + [grid for grid in grids if grid.rows],
        corrections[:CORRECTIONS_SHOWN],
    )


def _tiles(
    pair: str, tallies: list[Tally], outcomes: list[Outcome], running: Running | None
) -> list[tuple[str, str, str]]:
    quality, corrections = of_chosen(outcomes), sum(outcome.corrected for outcome in outcomes)
    tiles = [
        (_percent(quality.won), "comparisons won by the choice", f"of {quality.duels:,}; a random pick wins half"),
        (_percent(quality.good), "choices marked good", f"of {quality.marks:,} marked"),
        (f"{len(outcomes):,}", "reviews", f"{corrections:,} with a correction"),
    ]
    if running:
        cap = "no cap" if running.cap is None else f"cap {running.cap:,.2f}"
        version = running.models[pair][1] if pair in running.models else "no model"
        tiles.append((f"{sum(one.texts for one in tallies):,}", f"texts in {DAYS_SHOWN} days", f"serving {version}"))
        tiles.append((f"{running.spent:,.2f}", "spent this month", f"on all pairs; {cap}"))
    return tiles


def _shares(tallies: Iterable[Tally]) -> dict[str, float]:
    texts: Counter[str] = Counter()
    for tally in tallies:
        texts[tally.engine or _CORRECTIONS] += tally.texts
    return {engine: count / texts.total() for engine, count in texts.most_common()}


def _quality_curve(outcomes: list[Outcome]) -> Curve:
    weeks = _grouped(outcomes, lambda outcome: -7 * ((today() - _day_of(outcome.number)) // 7))
    weekly = {week: of_chosen(own) for week, own in weeks.items() if week > -365}
    won = tuple((week, 100 * one.won) for week, one in weekly.items() if one.won is not None)
    good = tuple((week, 100 * one.good) for week, one in weekly.items() if one.good is not None)
    lines = tuple(line for line in (Line("comparisons won", won), Line("marked good", good)) if line.points)
    note = "Of the chosen text. The page hands out the hardest segments first, so all traffic likely fares better."
    return Curve("Quality by week", _DAYS, "per cent", lines, note)


def _share_curve(tallies: list[Tally]) -> Curve:
    daily = {day - today(): _shares(own) for day, own in _grouped(tallies, lambda tally: tally.day).items()}
    lines = (
        Line(engine, tuple((day, 100 * shares.get(engine, 0)) for day, shares in daily.items()))
        for engine in list(_shares(tallies))[:LINES_SHOWN]
    )
    return Curve("Engine shares by day", _DAYS, "per cent of texts", tuple(lines))


def _cost_curve(tallies: list[Tally]) -> Curve:
    days = _grouped(tallies, lambda tally: tally.day - today())
    costs = tuple((day, sum(one.cost for one in days.get(day, ()))) for day in range(min(days, default=0), 1))
    lines = (Line("cost", costs),) if any(cost for _, cost in costs) else ()
    return Curve("Cost by day", _DAYS, "cost", lines, "Of the calls that requests waited for, at the engines' prices.")


def _versions(tallies: list[Tally], outcomes: list[Outcome]) -> Grid:
    judged = _grouped(outcomes, lambda outcome: outcome.version)
    rows = []
    for version, own in _grouped((tally for tally in tallies if tally.engine), lambda tally: tally.version).items():
        texts, cost = sum(one.texts for one in own), sum(one.cost for one in own)
        served = _date(own[0].day), _date(own[-1].day), f"{texts:,}", f"{cost:,.2f}", f"{1000 * cost / texts:,.3f}"
        rows.append((version or "no model", *served, *_cells(of_chosen(judged.get(version, ())))))
    header = ("version", "first served", "last served", "texts", "cost", "cost of 1,000", *_QUALITY)
    return Grid("Model versions served", header, tuple(reversed(rows)), "Each is judged by the texts that it chose.")


def _kept_versions(model: Path) -> Grid:
    try:
        return versions_grid(model)
    except (InputError, OSError) as error:  # the gateway is still serving, so the rest of the page matters all the more
        return Grid("Model versions kept", ("problem",), ((str(error),),))


def _engines(outcomes: list[Outcome]) -> Grid:
    qualities = of_engines(outcomes)
    ranked = sorted(qualities, key=lambda name: (-(qualities[name].won or 0), name))
    rows = tuple((name, *_cells(qualities[name])) for name in ranked)
    return Grid("Engines, as reviewers judge them", ("engine", *_QUALITY), rows, "A tie counts as half a win.")


def _reviewers(outcomes: list[Outcome]) -> Grid:
    work = sorted(_grouped(outcomes, lambda outcome: outcome.reviewer).items(), key=lambda one: -len(one[1]))
    rows = (
        (name, f"{len(own):,}", f"{sum(one.corrected for one in own):,}", _date(_day_of(own[-1].number)))
        for name, own in work[:50]
    )
    return Grid("Reviewers", ("reviewer", "reviews", "corrections", "latest"), tuple(rows))


def _cells(quality: Quality) -> tuple[str, ...]:
    return f"{quality.duels:,}", _percent(quality.won), f"{quality.marks:,}", _percent(quality.good)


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
