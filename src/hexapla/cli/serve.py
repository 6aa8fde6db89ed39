"""hexapla serve and hexapla review"""

from pathlib import Path

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.corpus import HELP, CorpusOptions, corpus_options
from hexapla.core.errors import InputError


@options.command()
@live.config
@live.host
@live.port(default=8080)
@live.no_cache
def serve(config: Path | None, host: str, port: int, no_cache: bool) -> None:
    """Answer DeepL's and LibreTranslate's clients with the best of the configured engines."""

    hexapla.serve(hexapla.load_config(config), host, port, cache=not no_cache)


@options.command(epilog=HELP)
@options.model()
@live.config
@live.host
@live.port(default=8081)
@corpus_options(options.language)
def review(corpus: CorpusOptions, model: Path | None, config: Path | None, host: str, port: int) -> None:
    """Serve a page on which people judge and correct a corpus's candidates."""

    settings = live.config_or_default(config)
    stored = corpus.open(labels=False)
    trained = hexapla.load_model(model) if model else None
    pair = stored.language or (trained.language if trained else None)
    if not pair:
        raise InputError(f"{stored.name}: reviews are kept by language pair; give it, as in --lang en-de")
    if not stored.engines:
        raise InputError(f"{stored.name}: judgments name engines, and an n-best list has none; give engines' output")
    hexapla.review(stored, pair, trained, settings, host, port)
