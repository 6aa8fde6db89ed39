"""hexapla combine"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from hexapla.base.errors import InputError
from hexapla.base.progress import log, progress
from hexapla.cli import options
from hexapla.cli.options.corpus import HELP, SCORES, CorpusOptions, corpus_options
from hexapla.cli.options.routing import Limit, limit_options
from hexapla.corpus.choice import Choice
from hexapla.corpus.language import check_trained_for


@click.command(epilog=HELP)
@options.model()
@options.output(help="Write lines, or a table if FILE is named like one.")
@options.explain
@options.fuse
@limit_options
@options.file("--verdicts", help="Let your own learner's verdicts on exported pairs decide a round robin.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
@corpus_options(SCORES)
def combine(
    corpus: CorpusOptions,
    model: Path | None,
    output: Path | None,
    explain: Path | None,
    fuse: bool,
    limit: Limit,
    verdicts: Path | None,
    scheduler: str | None,
) -> None:
    """Pick or fuse the best translation of each segment."""
    from hexapla.formats.output import check_outputs, write_choices
    from hexapla.model import combining
    from hexapla.model.file import load_model

    if verdicts and (fuse or scheduler or limit.given):
        raise InputError(
            "--verdicts decide among all the candidates, whole; drop --fuse, --budget, --spend, --match and --scheduler"
        )
    check_outputs([output, explain], [model, verdicts])
    stored = corpus.open(labels=False)
    if not model and not verdicts:
        log.info("With no --model, the engines' agreement decides. A model from `hexapla train` does much better.")
    trained = load_model(model) if model else None
    check_trained_for(trained.language if trained else None, stored.language)
    if verdicts:
        from hexapla.formats.judgments.verdicts import read_verdicts
        from hexapla.model.verdicts import combine_by_verdicts

        segments = list(stored)
        choices = combine_by_verdicts(segments, read_verdicts(verdicts, segments, corpus.encoding), trained)
    else:
        choices = combining.combine(stored, trained, fuse=fuse, scheduler=scheduler, **limit._asdict())
    write_choices(stored, _reporting_flags(progress(choices, "Combining", len(stored), "segment")), output, explain)


def _reporting_flags(choices: Iterable[Choice]) -> Iterator[Choice]:
    flags: Counter[str] = Counter()
    flagged = 0
    for choice in choices:
        if choice.flags:
            flags.update(choice.flags)
            flagged += 1
        yield choice
    if flagged:
        kinds = ", ".join(f"{flag} {count:,}" for flag, count in flags.most_common())
        log.warning(
            f"Segments with no sound candidate: {flagged:,} ({kinds}). The best was kept; --explain lists them."
        )
