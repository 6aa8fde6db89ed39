"""Options of the router and the budget."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from hexapla.base.errors import InputError
from hexapla.cli import options

if TYPE_CHECKING:
    from hexapla.methods.routing.training import RouterSettings


class Limit(NamedTuple):
    """The arguments of `combine` that say how many engines may be asked."""

    budget: float | None
    spend: float | None
    match: str | None

    @property
    def given(self) -> bool:
        return any(value is not None for value in self)


class RouterOptions(NamedTuple):
    router_learner: str = "auto"
    router_metric: str | None = None
    source_parser: str | None = None
    parallel: tuple[Path, Path] | None = None
    engine_text: tuple[str, ...] = ()

    def settings(self, encoding: str) -> "RouterSettings":
        from hexapla.features.source.describer import Resources
        from hexapla.formats.lines import check_counts
        from hexapla.methods.routing.training import RouterSettings
        from hexapla.metrics.registry import known_name

        sides = [_text(path, encoding) for path in self.parallel or ()]
        if self.parallel:
            check_counts(zip(self.parallel, map(len, sides), strict=True))
        texts = {engine: _text(path, encoding) for engine, path in _engine_files(self.engine_text)}
        resources = Resources(self.source_parser, list(zip(*sides, strict=True)), texts)
        return RouterSettings(self.router_learner, self.router_metric and known_name(self.router_metric), resources)


limit_options = options.gathered(
    "limit",
    Limit,
    click.option("--budget", type=float, metavar="CALLS", help="Ask at most this many engines a segment, on average."),
    click.option("--spend", type=float, metavar="AMOUNT", help="Spend at most this on a million source characters."),
    click.option("--match", metavar="ENGINE", help="Spend as little as is still as good as this engine."),
)
router_options = options.gathered(
    "router",
    RouterOptions,
    options.named(
        "--router", "router_learner", default="auto", help="Router: auto, wording, maxent, svm, rbf or trees."
    ),
    options.named("--router-metric", help="Router: the metric that tells its classifiers who was best."),
    options.named("--source-parser", help="Router: a spaCy pipeline for the source, such as en_core_web_sm."),
    options.file(
        "--parallel", nargs=2, metavar="SOURCE TARGET", help="Router: a larger parallel corpus to learn from."
    ),
    click.option(
        "--engine-text", multiple=True, metavar="ENGINE=FILE", help="Router: source text that an engine was trained on."
    ),
)
price_option = click.option(
    "--price",
    multiple=True,
    metavar="[ENGINE=]AMOUNT",
    help="An engine's price for a million source characters, which --spend and --match need; "
    "with no name, that of all the others.",
)


def prices_of(given: Sequence[str], engines: Collection[str]) -> dict[str, float]:
    """Prices by engine, from the values of --price."""
    prices = {}
    for value in given:
        engine, _, amount = value.rpartition("=")
        if engine and engine not in engines:
            raise InputError(f"--price {value}: there is no engine '{engine}'; name one of {', '.join(engines)}")
        try:
            prices[engine] = float(amount)
        except ValueError:
            raise InputError(f"--price {value}: '{amount}' is not a number; write it like deepl=25 or 0.5") from None
    others = dict.fromkeys(engines, prices.pop("")) if "" in prices else {}
    return others | prices


def _engine_files(values: Sequence[str]) -> Iterator[tuple[str, Path]]:
    for value in values:
        engine, _, path = value.partition("=")
        if not engine or not path:
            raise InputError(f"--engine-text {value}: write it as ENGINE=FILE")
        yield engine, Path(path).expanduser()


def _text(path: Path, encoding: str) -> list[str]:
    from hexapla.formats.lines import read_lines

    lines = read_lines(path, encoding)
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: holds no text; give sentences, one a line")
    return lines
