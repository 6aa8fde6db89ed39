"""hexapla evaluate"""

from collections.abc import Sequence
from pathlib import Path

import click

from hexapla.base.errors import InputError
from hexapla.cli import options
from hexapla.cli.options.corpus import LABELS, CorpusOptions, corpus_options
from hexapla.cli.options.fetching import HELP, Fetching, fetching_options
from hexapla.corpus.language import LanguagePair, check_trained_for


@click.command(epilog=HELP)
@options.model()
@options.metrics(help="As for `hexapla score`.  [default: chrf,bleu]")
@options.fuse
@options.files("--compare", help="Another tool's output, to add to the table; may be repeated.")
@options.named("--method", help="With no model: the method to cross-validate.")
@options.flag("--no-routing", help="Skip the routing tables and the cost curve, which take most of the time.")
@options.flag("--json", "as_json", help="Print every figure as JSON.")
@options.file("--html", help="Also write a report as one web page.")
@corpus_options(*LABELS, required=False)
@fetching_options
def evaluate(
    corpus: CorpusOptions,
    model: Path | None,
    metrics: Sequence[str],
    fuse: bool,
    compare: Sequence[Path],
    method: str | None,
    no_routing: bool,
    as_json: bool,
    html: Path | None,
    fetching: Fetching,
) -> None:
    """Show whether combining beats the best engine. With no model, it cross-validates."""
    import json

    from hexapla.evaluation import evaluate as evaluation
    from hexapla.formats.folder import name_files
    from hexapla.formats.lines import read_lines, write_lines
    from hexapla.formats.output import check_outputs
    from hexapla.metrics.registry import known_name
    from hexapla.model.file import load_model
    from hexapla.model.precheck import check_training
    from hexapla.report.terminal import as_text

    if model and method:
        raise InputError("A model has its own method; leave out --method or --model")
    if fetching.config and compare:
        raise InputError("--config draws a sample, which compared files cannot follow")
    names = list(map(known_name, metrics)) or ["chrf", "bleu"]
    check_outputs([html], [model, *compare])
    trained = load_model(model) if model else None
    compared = {name: read_lines(path, corpus.encoding) for name, path in name_files(compare).items()}
    learnt = trained.language if trained else None

    def precheck(asked: list[str], pair: LanguagePair) -> None:
        check_trained_for(learnt, pair)
        check_training(asked, method or "consensus")

    stored = fetching.open(corpus, html, precheck, learnt)
    found = evaluation.evaluate(
        list(stored),
        trained,
        language=stored.language,
        metrics=names,
        fuse=fuse,
        compare=compared,
        method=method or "consensus",
        routing=not no_routing,
    )
    if html:
        from hexapla.report.page import as_html

        write_lines(as_html(found, str(corpus.source or next(iter(corpus.paths), ""))).split("\n"), html)
    write_lines((json.dumps(found.as_dict(), indent=2, ensure_ascii=False) if as_json else as_text(found)).split("\n"))
