"""hexapla engines"""

import sys
from pathlib import Path

import click

from hexapla.base.layout import aligned
from hexapla.cli import options
from hexapla.cli.options import live


@click.command
@live.config
@options.language
def engines(config: Path | None, lang: str | None) -> None:
    """Try each engine in hexapla.toml on two words, and say what is wrong."""
    from hexapla.live.checkup import check_engines
    from hexapla.live.config import load_config

    findings = check_engines(load_config(config), lang)
    rows = ((name, str(pair), "ok" if works else "FAILED", message) for name, pair, works, message in findings)
    print(*aligned(rows, flush_left=True), sep="\n")
    if not all(finding.works for finding in findings):
        sys.exit(1)
