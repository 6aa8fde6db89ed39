"""hexapla train"""

from collections.abc import Sequence
from pathlib import Path

import click

from hexapla.cli import options
from hexapla.cli.options.corpus import LABELS, CorpusOptions, corpus_options
from hexapla.cli.options.fetching import HELP, Fetching, fetching_options
from hexapla.cli.options.routing import RouterOptions, price_option, prices_of, router_options
from hexapla.cli.options.tournament import LEARNING, TournamentOptions, tournament_options
from hexapla.corpus.language import LanguagePair


@click.command(epilog=HELP)
@options.output(required=True, metavar="MODEL", help="Where to write the model.")
@corpus_options(*LABELS, required=False)
@options.named("--method", default="consensus", help="consensus or tournament.")
@options.metrics(help="The metrics to aim at.  [default: chrf,bleu]")
@fetching_options
@tournament_options(*LEARNING)
@router_options
@price_option
def train(
    corpus: CorpusOptions,
    output: Path,
    method: str,
    metrics: Sequence[str],
    fetching: Fetching,
    tournament: TournamentOptions,
    router: RouterOptions,
    price: Sequence[str],
) -> None:
    """Learn which candidate to trust, and say what gain to expect."""
    from hexapla.methods.objective import DEFAULT_METRICS
    from hexapla.metrics.registry import known_name
    from hexapla.model import training
    from hexapla.model.file import save_model
    from hexapla.model.precheck import check_training

    aims = list(map(known_name, metrics)) or DEFAULT_METRICS
    pairwise, routing = tournament.settings(corpus.encoding), router.settings(corpus.encoding)

    def precheck(engines: list[str], _: LanguagePair) -> None:
        check_training(engines, method, pairwise, routing, prices_of(price, engines))

    stored = fetching.open(corpus, output, precheck)
    prices = prices_of(price, stored.engines)
    model = training.train(
        stored, stored.language, method=method, metrics=aims, tournament=pairwise, router=routing, prices=prices
    )
    save_model(model, output)
