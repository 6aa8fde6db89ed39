"""Starting the gateway, or the review of a corpus. Both run until they are interrupted."""

from collections.abc import Sequence

from hexapla.base.progress import log, progress
from hexapla.corpus.language import LanguagePair, check_trained_for, parse_pair
from hexapla.corpus.segment import Segment
from hexapla.formats.opened import Corpus
from hexapla.gateway.app import build_app, guarded_app
from hexapla.gateway.review.wiring import corpus_routes
from hexapla.gateway.server import listen, run
from hexapla.gateway.service import Gateway
from hexapla.live.config import Config
from hexapla.model.combining import combine
from hexapla.model.model import Model
from hexapla.store.feedback.records import Case


def serve(config: Config, host: str = "127.0.0.1", port: int = 8080, *, cache: bool = True) -> None:
    if config.is_paid() and config.gateway.monthly_cap is None:
        log.warning("Paid engines have no spending limit; set monthly_cap under [gateway].")
    with listen(host, port, config.gateway) as listener:
        run(build_app(Gateway(config, cache=cache)), listener)


def review(
    segments: Corpus | Sequence[Segment],
    language: LanguagePair | str,
    model: Model | None = None,
    config: Config | None = None,
    host: str = "127.0.0.1",
    port: int = 8081,
) -> None:
    """`config` gives the data folder and the rules of access."""
    pair, config = parse_pair(language), config or Config({})
    check_trained_for(model.language if model else None, pair)
    with listen(host, port, config.gateway) as listener:
        choices = progress(combine(segments, model), "Ordering", len(segments), "segment")
        cases = (Case.of(pair, segment, choice) for segment, choice in zip(segments, choices, strict=True))
        with corpus_routes(config.data, cases) as routes:
            log.info(f"Reviews go to {config.data}. Open the address below in a browser; Ctrl-C stops.")
            run(guarded_app([routes], config.gateway), listener)
