"""hexapla train"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hexapla.cli import options as shared
from hexapla.cli.options import routing
from hexapla.cli.options import tournament as pairwise
from hexapla.cli.options.fetching import FetchFrom, Fetching, Sample
from hexapla.cli.options.live import DryRun, MaxCost, NoCache
from hexapla.corpus.language import LanguagePair


def train(
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    corpus: Annotated[
        list[Path] | None,
        Argument(
            metavar="CORPUS...", help="A corpus with references or judgments; with --config, a translation memory."
        ),
    ] = None,
    lang: shared.Language = None,
    source: shared.Source = None,
    reference: shared.References = None,
    engines: shared.Engines = None,
    judgments: shared.Judgments = None,
    scores: shared.Scores = None,
    encoding: shared.Encoding = "utf-8",
    method: Annotated[str, Option("--method", metavar="NAME", help="consensus or tournament.")] = "consensus",
    metric: Annotated[
        list[str] | None,
        Option("--metric", "--metrics", "-m", metavar="A,B", help="The metrics to aim at. [default: chrf,bleu]"),
    ] = None,
    config: FetchFrom = None,
    sample: Sample = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    no_cache: NoCache = False,
    cascade: pairwise.CascadeOption = None,
    prefer: pairwise.PreferOption = None,
    vector: pairwise.VectorOption = None,
    learner: pairwise.LearnerOption = None,
    scope: pairwise.ScopeOption = None,
    select: pairwise.SelectOption = None,
    report: pairwise.ReportOption = False,
    features: pairwise.FeaturesOption = None,
    language_model: pairwise.LanguageModelOption = None,
    parser: pairwise.ParserOption = None,
    per_rater: pairwise.PerRaterOption = False,
    router: routing.RouterOption = "auto",
    router_metric: routing.RouterMetricOption = None,
    source_parser: routing.SourceParserOption = None,
    parallel: routing.ParallelOption = None,
    engine_text: routing.EngineTextOption = None,
    price: routing.PriceOption = None,
) -> None:
    """Learn which candidate to trust, and say what gain to expect."""
    from hexapla.corpus.segment import Segment, engines_in
    from hexapla.formats.output import check_outputs
    from hexapla.methods.objective import DEFAULT_METRICS
    from hexapla.metrics.registry import known_name
    from hexapla.model import training
    from hexapla.model.file import save_model
    from hexapla.model.precheck import check_training

    fetching = Fetching(config, sample, max_cost, dry_run, no_cache)
    fetching.check(corpus, by_segment=bool(judgments or scores))
    metrics = [known_name(name) for name in shared.comma_list(metric)] or DEFAULT_METRICS
    tournament = pairwise.tournament_settings(
        cascade=cascade,
        prefer=prefer,
        vector=vector,
        learner=learner,
        scope=scope,
        select=select,
        report=report,
        features=features,
        language_model=language_model,
        parser=parser,
        per_rater=per_rater,
        encoding=encoding,
    )
    settings = routing.router_settings(router, router_metric, source_parser, parallel, engine_text, encoding)

    def precheck(names: list[str], _: LanguagePair) -> None:
        check_training(names, method, tournament, settings, routing.prices_of(price, names))

    language: LanguagePair | None
    segments: Iterable[Segment]
    if config:
        check_outputs([output], [*(corpus or ()), source, *(reference or ()), config])
        segments, language = fetching.corpus(corpus, source, reference, engines, encoding, lang=lang, precheck=precheck)
        names = engines_in(segments)
    else:
        stored = shared.opened(
            corpus or [], source, reference, engines, encoding, lang=lang, judgments=judgments, scores=scores
        )
        check_outputs([output], stored.files)
        segments, language, names = stored, stored.language, list(stored.engines)
    prices = routing.prices_of(price, names)
    model = training.train(
        segments, language, method=method, metrics=metrics, tournament=tournament, router=settings, prices=prices
    )
    save_model(model, output)
