"""hexapla combine and hexapla route"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options.corpus import HELP, SCORES, CorpusOptions, corpus_options
from hexapla.cli.options.paths import Output
from hexapla.core.console import log, progress
from hexapla.core.errors import InputError
from hexapla.core.languages import check_trained_for

_FLAGGED_SHOWN = 5


@options.command(epilog=HELP)
@options.model()
@options.output(help="Write lines, or a table if FILE is named like one.")
@options.explain
@options.prefer
@options.fuse
@options.budget
@options.file("--verdicts", help="Let your own learner's verdicts on exported pairs decide a round robin.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
@corpus_options(SCORES, options.language)
def combine(
    corpus: CorpusOptions,
    model: Path | None,
    output: Path | None,
    explain: Path | None,
    prefer: str | None,
    fuse: bool,
    budget: hexapla.Budget | None,
    verdicts: Path | None,
    scheduler: str | None,
) -> None:
    """Pick or fuse the best translation of each segment."""
    if verdicts and (prefer or fuse or scheduler or budget):
        others = "--prefer, --fuse, --budget, --spend, --match and --scheduler"
        raise InputError(f"--verdicts decide among all the candidates, whole; drop {others}")
    stored = corpus.open(labels=False)
    if not (model or verdicts or prefer):
        log.info("With no --model, agreement decides. If you know the best engine, --prefer it; training does better.")
    trained = hexapla.load_model(model) if model else None
    check_trained_for(trained.language if trained else None, stored.language)
    if verdicts:
        from hexapla.formats.judgments.native import read_verdicts
        from hexapla.pipeline.combining import combine_by_verdicts

        segments = list(stored)
        choices = combine_by_verdicts(segments, read_verdicts(verdicts, segments, corpus.encoding), trained)
    else:
        from hexapla.formats.tables import is_table

        choices = hexapla.combine(
            stored,
            trained,
            fuse=fuse,
            scheduler=scheduler,
            budget=budget,
            language=stored.language,
            prefer=prefer,
            estimate=bool(explain or (output and is_table(output))),
        )
    hexapla.write_choices(
        stored, _reporting_flags(progress(choices, "Combining", len(stored), "segment")), output, explain
    )


def _reporting_flags(choices: Iterable[hexapla.Choice]) -> Iterator[hexapla.Choice]:
    first: list[str] = []
    flagged = 0
    for choice in choices:
        if choice.flags:
            first += [f"{choice.segment} ({', '.join(choice.flags)})"] * (len(first) < _FLAGGED_SHOWN)
            flagged += 1
        yield choice
    if flagged:
        where = ", ".join(first) + (" and more, which --explain lists" if flagged > len(first) else "")
        count = "1 segment" if flagged == 1 else f"{flagged:,} segments"
        log.warning(f"In {count} every candidate failed a check, and the best was kept: segment {where}.")


@options.command()
@options.argument("source")
@options.model(required=True)
@click.option("--top", default=1, metavar="K", help="How many engines to name for each segment.")
@options.engines
@options.output(type=Output("lines"), help="Write here.")
@options.encoding
def route(source: Path, model: Path, top: int, engines: Sequence[str], output: Path | None, encoding: str) -> None:
    """Name the most promising engines for each segment, best first.

    SOURCE is the text to translate, a segment a line; - reads standard input.
    """
    from hexapla.formats.lines import LineFile, write_lines

    if not (lines := LineFile(source, encoding)):
        raise InputError(f"{source}: holds no segments; give a file with at least one line")
    routes = hexapla.route(lines, hexapla.load_model(model), top, engines or None)
    write_lines(map("\t".join, routes), output)
