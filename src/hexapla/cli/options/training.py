"""Options of training: the tournament, the features of candidates, the router and prices."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options.paths import NamedInput
from hexapla.core.errors import InputError

if TYPE_CHECKING:
    from hexapla.text.language_model import LanguageModel

LEARNING = (
    options.named("--learner", help="Tournament: logistic (default), svm, rbf or trees."),
    options.named("--scope", help="Tournament: a classifier that is global (default), per engine or per pair."),
    click.option("--select", type=int, metavar="N", help="Tournament: keep only the N most important features."),
    options.flag("--feature-report", "report", help="Tournament: print each feature's importance."),
)


class TournamentOptions(NamedTuple):
    features: tuple[str, ...] = ()
    language_model: Path | None = None
    parser: str | None = None
    per_rater: bool = False
    cascade: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()
    vector: str | None = None
    learner: str | None = None
    scope: str | None = None
    select: int | None = None
    report: bool = False

    def settings(self, encoding: str) -> hexapla.TournamentSettings:

        fluency = _language_model(self.language_model, encoding) if self.language_model else None
        given = {name: getattr(self, name) for name in ("cascade", "prefer", "vector", "learner", "scope")}
        return hexapla.TournamentSettings(
            **{name: value for name, value in given.items() if value},
            select=self.select,
            report=self.report,
            features=hexapla.FeatureSettings(self.features, fluency, self.parser, self.per_rater),
        )


def tournament_options(*more: options.Decorator) -> Callable[[options.Callback], options.Callback]:
    """As the argument `tournament`."""
    return options.gathered(
        "tournament",
        TournamentOptions,
        options.names(
            "--cascade",
            help="Tournament: what orders a pair, each step settling the ties of the one before.  "
            "[default: human,meteor,corpus-meteor,corpus-nist,corpus-bleu]",
        ),
        options.names("--prefer", help="Tournament: engines, best first, that settle pairs still tied."),
        options.named("--vector", help="Tournament: joint (default), difference, single or binarised."),
        *more,
        options.names("--features", help="Describe candidates by these features or groups, or by all."),
        options.file("--language-model", help="An ARPA file or target-language text, to judge fluency by."),
        options.named("--parser", help="A spaCy pipeline for the target, such as de_core_news_sm."),
        options.flag("--per-rater", help="Count good marks and ranks for each rater, not averaged."),
    )


def _language_model(path: Path, encoding: str) -> LanguageModel:
    from hexapla.formats.arpa import is_arpa, read_arpa
    from hexapla.formats.lines import check_holds_lines, read_lines
    from hexapla.text.language_model import train_language_model
    from hexapla.text.tokens import WORDS

    if path.is_file() and is_arpa(path, encoding):
        return read_arpa(path, encoding)
    if lines := list(filter(str.strip, read_lines(check_holds_lines(path), encoding))):
        return train_language_model(WORDS(lines), order=4)
    raise InputError(f"{path}: holds no text; give sentences in the target language, one a line, or an ARPA file")


class RouterOptions(NamedTuple):
    router_learner: str = "auto"
    router_metric: str | None = None
    source_parser: str | None = None
    parallel: tuple[Path, Path] | None = None
    engine_text: tuple[tuple[str, Path], ...] = ()

    def settings(self, encoding: str) -> hexapla.RouterSettings:
        from hexapla.formats.lines import check_counts
        from hexapla.metrics.registry import known_name

        sides = [_text(path, encoding) for path in self.parallel or ()]
        if self.parallel:
            check_counts(zip(self.parallel, map(len, sides), strict=True))
        texts = {engine: _text(path, encoding) for engine, path in self.engine_text}
        resources = hexapla.RouterResources(self.source_parser, list(zip(*sides, strict=True)), texts)
        return hexapla.RouterSettings(
            self.router_learner, self.router_metric and known_name(self.router_metric), resources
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
    options.files(
        "--engine-text",
        type=NamedInput(),
        metavar="ENGINE=FILE",
        help="Router: source text that an engine was trained on.",
    ),
)
price_option = click.option(
    "--price",
    multiple=True,
    metavar="[ENGINE=]AMOUNT",
    help="An engine's price for a million source characters, which --spend and --match need; "
    "with no name, that of all the others.",
)


def prices_of(given: Sequence[str], engines: Collection[str], configured: Mapping[str, float] = {}) -> dict[str, float]:
    """Prices by engine, from the values of --price and else as `configured`."""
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
    return {**configured, **others, **prices} if given or any(configured.values()) else {}


def _text(path: Path, encoding: str) -> list[str]:
    from hexapla.formats.lines import check_holds_lines, read_lines

    lines = read_lines(check_holds_lines(path), encoding)
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: holds no text; give sentences, one a line")
    return lines
