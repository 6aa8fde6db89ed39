"""Starting the gateway, or the review of a corpus. Both run until they are interrupted."""

from collections.abc import Sequence

from hexapla.core.arguments import checked
from hexapla.core.console import log, progress
from hexapla.core.errors import import_extra
from hexapla.core.feedback import Case
from hexapla.core.languages import LanguagePair, check_trained_for, parse_pair
from hexapla.core.segment import Segment
from hexapla.formats.corpus import Corpus
from hexapla.model.model import Model
from hexapla.pipeline.combining import combine
from hexapla.pipeline.config import Config


def _require_extra() -> None:
    for module in ("fastapi", "prometheus_client", "py3langid", "uvicorn"):
        import_extra(module, "serve")


@checked
def serve(config: Config, host: str = "127.0.0.1", port: int = 8080, *, cache: bool = True) -> None:
    _require_extra()
    from hexapla.gateway.app import build_app, listen, run
    from hexapla.gateway.service import Gateway

    if config.is_paid() and config.gateway.monthly_cap is None:
        log.warning("Paid engines have no spending limit; set monthly_cap under [gateway].")
    with listen(host, port, config.gateway) as listener:
        run(build_app(Gateway(config, cache=cache)), listener)


@checked
def review(
    segments: Corpus | Sequence[Segment],
    language: LanguagePair | str,
    model: Model | None = None,
    config: Config | None = None,
    host: str = "127.0.0.1",
    port: int = 8081,
) -> None:
    """`config` gives the data folder and the rules of access."""
    _require_extra()
    from hexapla.gateway.app import guarded_app, listen, run
    from hexapla.gateway.review.backends import corpus_routes
    from hexapla.gateway.review.queue import CodeRules

    pair, config = parse_pair(language), config or Config({})
    check_trained_for(model.language if model else None, pair)
    with listen(host, port, config.gateway) as listener:
        choices = progress(combine(segments, model), "Ordering", len(segments), "segment")
        cases = (Case.of(pair, segment, choice) for segment, choice in zip(segments, choices, strict=True))
        rules = CodeRules(model.prose_tags if model else (), config.codes.compiled())
        with corpus_routes(config.data, cases, rules) as routes:
            log.info(f"Reviews go to {config.data}. Open the address below in a browser; Ctrl-C stops.")
            run(guarded_app([routes], config.gateway), listener)
