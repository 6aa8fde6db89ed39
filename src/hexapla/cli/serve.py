"""hexapla serve"""

from pathlib import Path

import click

from hexapla.cli.options import live


@click.command
@live.config
@live.host
@live.port(default=8080)
@live.no_cache
def serve(config: Path | None, host: str, port: int, no_cache: bool) -> None:
    """Answer DeepL's and LibreTranslate's clients with the best of the configured engines."""
    from hexapla.gateway import launch
    from hexapla.live.config import load_config

    launch.serve(load_config(config), host, port, cache=not no_cache)
