"""hexapla evaluate"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.corpus import LABELS, MEMORY_HELP, CorpusOptions, Fetching, corpus_options, fetching_options
from hexapla.cli.options.paths import Output
from hexapla.core.errors import InputError
from hexapla.core.languages import check_trained_for


@options.command(epilog=MEMORY_HELP)
@options.model()
@options.metrics(help="As for `hexapla score`.  [default: chrf,bleu]")
@options.fuse
@options.files("--compare", help="Another tool's output, to add to the table; may be repeated.")
@options.named("--method", help="With no model: the method to cross-validate.")
@options.flag("--no-routing", help="Skip the routing tables and the cost curve, which take most of the time.")
@options.flag("--json", "as_json", help="Print every figure as JSON.")
@options.file("--html", type=Output("lines"), help="Also write a report as one web page.")
@corpus_options(*LABELS, required=False)
@fetching_options
@live.no_repair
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
    no_repair: bool,
) -> None:
    """Show whether combining beats the best engine. With no model, it cross-validates."""
    import json

    from hexapla.formats.folder import name_files
    from hexapla.formats.lines import check_holds_lines, read_lines, write_lines
    from hexapla.metrics.registry import known_name
    from hexapla.model.settings import TrainingSettings

    if model and method:
        raise InputError("A model has its own method; leave out --method or --model")
    if fetching.config and compare:
        raise InputError("--config draws a sample, which compared files cannot follow")
    names = list(map(known_name, metrics)) or ["chrf", "bleu"]
    trained = hexapla.load_model(model) if model else None
    others = name_files(list(map(check_holds_lines, compare)))
    compared = {name: read_lines(path, corpus.encoding) for name, path in others.items()}
    trained_for, settings = trained.language if trained else None, TrainingSettings(method or "consensus")

    def precheck(prices: dict[str, float], pair: hexapla.LanguagePair) -> None:
        check_trained_for(trained_for, pair)
        settings.check_before_fetching(list(prices))

    with fetching.opened(corpus, precheck, trained_for, repair=not no_repair) as (stored, _, repairer):
        found = hexapla.evaluate(
            list(stored),
            trained,
            language=stored.language,
            metrics=names,
            fuse=fuse,
            compare=compared,
            method=settings.method,
            routing=not no_routing,
            repair=repairer,
        )
    if html:
        write_lines(hexapla.as_html(found, str(corpus.source or next(iter(corpus.paths), ""))).split("\n"), html)
    write_lines(
        (json.dumps(found.as_dict(), indent=2, ensure_ascii=False) if as_json else hexapla.as_text(found)).split("\n")
    )
