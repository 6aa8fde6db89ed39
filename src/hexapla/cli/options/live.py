"""Options of the commands that call or serve live engines, and the question before a large bill."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

import hexapla
from hexapla.cli import options
from hexapla.core.console import aligned, log
from hexapla.core.errors import InputError

LARGE_BILL = 1.0  # in the currency of the engines' prices

config = options.file("--config", help="The file that names the live engines.")
no_cache = options.flag("--no-cache", help="Neither read nor store engines' answers.")
no_judges = options.flag("--no-judges", help="Ask none of the judges that the configuration names.")
no_repair = options.flag("--no-repair", help="Do not ask the model that the configuration names for repair.")
host = click.option(
    "--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Beyond loopback, keys are required."
)
port = partial(click.option, "--port", type=click.IntRange(0, 65535), metavar="PORT", help="0 takes any free port.")


def config_or_default(file: Path | None) -> hexapla.Config:
    """A corpus can be reviewed with no engines, and so with no hexapla.toml."""

    return hexapla.load_config(file) if file or Path("hexapla.toml").exists() else hexapla.Config({})


def data_folder(config: Path | None) -> Path:
    return config_or_default(config).data


class Order(NamedTuple):
    """What a run asks in one language pair, as `Calls.approve` takes it."""

    items: Sequence[hexapla.Segment]
    pair: hexapla.LanguagePair
    how: hexapla.Options
    judged: Sequence[hexapla.Segment] | None = None
    repaired: bool = False


class Calls(NamedTuple):
    """On what terms engines are asked."""

    dry_run: bool = False
    max_cost: float | None = None
    no_cache: bool = False

    def translator(self, config: hexapla.Config) -> hexapla.Translator:

        return hexapla.Translator(config, cache=not self.no_cache, max_cost=self.max_cost)

    def approve(
        self,
        translator: hexapla.Translator,
        items: Sequence[hexapla.Segment],
        pair: hexapla.LanguagePair,
        how: hexapla.Options,
        judged: Sequence[hexapla.Segment] | None = None,
        *,
        repaired: bool = False,
    ) -> None:
        """A dry run ends here. A run that was not given a cap gets one, in case the estimate is far too low.

        `judged` is for a run that fetches the `items` and has these judged, and does not translate. It may
        have them `repaired` too.
        """
        self.approve_all(translator, [Order(items, pair, how, judged, repaired)])

    def approve_all(self, translator: hexapla.Translator, orders: Sequence[Order]) -> None:
        """As `approve`, with one estimate and one cap for them all."""
        if not (self.dry_run or translator.config.is_paid()):
            return
        estimates: list[hexapla.CostEstimate] = []
        may_ask_less = False
        for items, pair, how, judged, repaired in orders:
            estimates += _estimates(translator, items, pair, how, judged)
            estimates += translator.estimate_repair(items, pair, how) if repaired else []
            repairs = (repaired or judged is None) and translator.repairs_in(pair, how)
            may_ask_less |= bool(how.budget or repairs or (how.judges and translator.config.judges_for(pair)))
        cost, about = sum(estimate.cost for estimate in estimates), "up to about" if may_ask_less else "about"
        if self.dry_run:
            print(_table(estimates))
            log.info(f"A real run would cost {about} {money(cost)}. No call was made.")
            sys.exit(0)
        if cost:
            log.info(f"This will cost {about} {money(cost)}.")
        if self.max_cost is None:
            if cost > LARGE_BILL and not confirmed("Go on?"):
                raise InputError(
                    f"Nothing was sent. To allow a cost of {money(cost)}, give --max-cost with a higher amount"
                )
            translator.spending.cap = translator.spending.spent + max(2 * cost, LARGE_BILL)


def _estimates(
    translator: hexapla.Translator,
    items: Sequence[hexapla.Segment],
    pair: hexapla.LanguagePair,
    how: hexapla.Options,
    judged: Sequence[hexapla.Segment] | None,
) -> list[hexapla.CostEstimate]:
    if judged is None:
        return translator.estimate(items, pair, how)
    fetching = translator.estimate(items, pair, replace(how, judges=False, repair=False)) if items else []
    return fetching + translator.estimate_judging(judged, pair, how)


call_options = options.gathered(
    "calls",
    Calls,
    options.flag("--dry-run", help="Show the calls and their cost, and make none."),
    click.option(
        "--max-cost", type=click.FloatRange(0), metavar="AMOUNT", help="Stop asking paid engines at this cost."
    ),
    no_cache,
)


def confirmed(question: str) -> bool:
    return sys.stdin.isatty() and click.confirm(question, err=True)


def report_calls(translator: hexapla.Translator) -> bool:
    """Say what was asked and spent. True if a cap on cost cut the run short."""
    calls = ", ".join(f"{engine} {count:,}" for engine, count in translator.calls.items())
    spent = f" Cost: {money(translator.spending.spent)}." if translator.spending.spent else ""
    log.info(f"Calls: {calls or 'none'}.{spent}")
    if translator.spending.reached:
        log.warning("The cap on cost stopped the paid engines. Run again with a higher --max-cost to finish.")
    return translator.spending.reached or translator.month.reached


def money(amount: float) -> str:
    return f"{amount:.2f}" if amount >= 0.1 or not amount else f"{amount:.6f}".rstrip("0")


def _table(estimates: Sequence[hexapla.CostEstimate]) -> str:
    def row(name: str, own: Sequence[hexapla.CostEstimate]) -> list[str]:
        *counts, cost = (sum(column) for column in list(zip(*own, ("", 0, 0, 0, 0, 0), strict=True))[1:])
        return [name, *map(str, counts), money(cost)]

    names = dict.fromkeys(estimate.engine for estimate in estimates)
    rows = [["engine", "texts", "cached", "calls", "characters", "cost"]]
    rows += [*(row(name, [one for one in estimates if one.engine == name]) for name in names), row("total", estimates)]
    return "\n".join(aligned(rows))
