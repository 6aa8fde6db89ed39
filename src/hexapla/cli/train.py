"""hexapla train and hexapla export"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options.corpus import (
    HELP,
    LABELS,
    MEMORY_HELP,
    CorpusOptions,
    Fetching,
    corpus_options,
    fetching_options,
)
from hexapla.cli.options.paths import CONFIGURED_MODEL, Output
from hexapla.cli.options.project import project_corpora
from hexapla.cli.options.training import (
    LEARNING,
    RouterOptions,
    TournamentOptions,
    price_option,
    prices_of,
    router_options,
    tournament_options,
)
from hexapla.core.console import log


@options.command(epilog=MEMORY_HELP)
@options.output(type=Output(None, [CONFIGURED_MODEL]), metavar="MODEL", help="Where to write the model of a CORPUS.")
@corpus_options(*LABELS, required=False)
@options.named("--method", default="consensus", help="consensus or tournament.")
@options.metrics(help="The metrics to aim at.  [default: chrf,bleu]")
@fetching_options
@tournament_options(*LEARNING)
@router_options
@price_option
def train(
    corpus: CorpusOptions,
    output: Path | None,
    method: str,
    metrics: Sequence[str],
    fetching: Fetching,
    tournament: TournamentOptions,
    router: RouterOptions,
    price: Sequence[str],
) -> None:
    """Learn which candidate to trust, and say what gain to expect.

    With no CORPUS and no -o, train a model for each language of the project, on its translations by people.
    """
    from hexapla.core.segment import engines_in
    from hexapla.metrics.registry import known_name
    from hexapla.model.settings import TrainingSettings
    from hexapla.selection.objective import DEFAULT_METRICS

    aims = list(map(known_name, metrics)) or DEFAULT_METRICS
    pairwise, routing = tournament.settings(corpus.encoding), router.settings(corpus.encoding)

    def precheck(configured: dict[str, float], _: hexapla.LanguagePair) -> None:
        prices = prices_of(price, configured, configured)
        TrainingSettings(method, aims, pairwise, routing, prices).check_before_fetching(list(configured))

    fit = partial(hexapla.train, method=method, metrics=aims, tournament=pairwise, router=routing)
    if output:
        stored, configured = fetching.open(corpus, precheck)
        hexapla.save_model(fit(stored, stored.language, prices=prices_of(price, stored.engines, configured)), output)
    elif any(corpus.files) or not (fetching.config or Path("hexapla.toml").exists()):
        raise click.UsageError("Missing option '--output' / '-o'.")
    else:
        with closing(project_corpora(corpus, fetching, precheck)) as corpora:
            for pair, path, segments, configured in corpora:
                hexapla.save_model(fit(segments, pair, prices=prices_of(price, engines_in(segments), configured)), path)


def _export_paths(path: Path) -> list[Path]:
    from hexapla.formats.export import export_paths

    return export_paths(path)


@options.command(epilog=HELP)
@options.output(
    type=Output("table", files=_export_paths),
    required=True,
    help="Named .csv, .tsv, .arff, or .svm for libSVM's format.",
)
@options.file("--test", metavar="CORPUS", help="Take the test rows from this corpus, labelled or not.")
@corpus_options(*LABELS)
@tournament_options()
def export(corpus: CorpusOptions, output: Path, test: Path | None, tournament: TournamentOptions) -> None:
    """Write labelled pairs of candidates, for a learner of your own."""
    paths, stored = _export_paths(output), corpus.open()
    other = CorpusOptions((test,), None, corpus.engines, corpus.encoding, corpus.lang).open() if test else None
    settings = tournament._replace(features=tournament.features or ("all",)).settings(corpus.encoding)
    parts = hexapla.export_pairs(list(stored), stored.language, list(other) if other else None, settings)
    hexapla.write_export(output, *parts)
    counts = f"{len(parts[0].pairs):,} training rows and {len(parts[1].pairs):,} test rows"
    log.info(f"Wrote {counts}, with {len(parts[0].names)} features, to {', '.join(map(str, paths))}.")
