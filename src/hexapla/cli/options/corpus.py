"""The arguments that name a corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from hexapla.base.errors import InputError
from hexapla.cli import options

if TYPE_CHECKING:
    from hexapla.formats.opened import Corpus

HELP = "CORPUS is a folder; a TSV, CSV, XLSX, JSON Lines, WMT XML or n-best file; or one file for each engine."

SCORES = options.files("--scores", help="Your own score for each candidate, such as COMET's; may be repeated.")
LABELS = (
    options.language,
    options.references,
    options.files("--judgments", help="Human scores, preferences or rankings; may be repeated."),
    SCORES,
)


class CorpusOptions(NamedTuple):
    paths: tuple[Path, ...]
    source: Path | None = None
    engines: tuple[str, ...] = ()
    encoding: str = "utf-8"
    lang: str | None = None
    references: tuple[Path, ...] = ()
    judgments: tuple[Path, ...] = ()
    scores: tuple[Path, ...] = ()

    @property
    def files(self) -> list[Path | None]:
        return [*self.paths, self.source, *self.references, *self.judgments, *self.scores]

    def open(self, *, labels: bool = True) -> "Corpus":
        from hexapla.formats.corpus import open_corpus
        from hexapla.formats.lines import suffix_of

        if memories := [path for path in self.paths if suffix_of(path) in (".tmx", ".xlf", ".xliff", ".po", ".pot")]:
            raise InputError(
                f"{memories[0]}: holds no engines' output. To ask live engines, use `hexapla translate`, "
                "or `train` or `evaluate` with --config hexapla.toml"
            )
        named = self._asdict()
        return open_corpus(named.pop("paths"), language=named.pop("lang"), labels=labels, **named)


def corpus_options(*more: options.Decorator, required: bool = True) -> Callable[[options.Command], options.Command]:
    """As the argument `corpus`."""
    shown = "CORPUS..." if required else "[CORPUS]..."
    return options.gathered(
        "corpus",
        CorpusOptions,
        click.argument("paths", nargs=-1, type=Path, required=required, metavar=shown),
        options.file("--source", "-s", help="The source text, for engines' files or an n-best list."),
        *more,
        options.engines,
        options.encoding,
    )
