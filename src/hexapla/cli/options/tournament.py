"""Options of the tournament and of candidates' features, which `train` and `export` share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from hexapla.base.errors import InputError
from hexapla.cli import options

if TYPE_CHECKING:
    from hexapla.features.language_model import LanguageModel
    from hexapla.methods.tournament.settings import TournamentSettings

LEARNING = (
    options.named("--learner", help="Tournament: logistic (default), svm, rbf or trees."),
    options.named("--scope", help="Tournament: a classifier that is global (default), per engine or per pair."),
    click.option("--select", type=int, metavar="N", help="Tournament: keep only the N features that are worth most."),
    options.flag("--feature-report", "report", help="Tournament: print what each feature is worth."),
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

    def settings(self, encoding: str) -> "TournamentSettings":
        from hexapla.features.candidate.describer import FeatureSettings
        from hexapla.methods.tournament.settings import TournamentSettings

        fluency = _language_model(self.language_model, encoding) if self.language_model else None
        given = {name: getattr(self, name) for name in ("cascade", "prefer", "vector", "learner", "scope")}
        return TournamentSettings(
            **{name: value for name, value in given.items() if value},
            select=self.select,
            report=self.report,
            features=FeatureSettings(self.features, fluency, self.parser, self.per_rater),
        )


def tournament_options(*more: options.Decorator) -> Callable[[options.Command], options.Command]:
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


def _language_model(path: Path, encoding: str) -> "LanguageModel":
    from hexapla.features.language_model import train_language_model
    from hexapla.formats.arpa import is_arpa, read_arpa
    from hexapla.formats.lines import read_lines
    from hexapla.text.tokens import WORDS

    if path.is_file() and is_arpa(path, encoding):
        return read_arpa(path, encoding)
    if lines := list(filter(str.strip, read_lines(path, encoding))):
        return train_language_model(WORDS(lines), order=4)
    raise InputError(f"{path}: holds no text; give sentences in the target language, one a line, or an ARPA file")
