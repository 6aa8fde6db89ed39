"""hexapla forget"""

from pathlib import Path

import click

from hexapla.base.errors import InputError
from hexapla.base.progress import log
from hexapla.cli import options
from hexapla.cli.options import live


@click.command
@live.config
@options.flag("--cache", help="Delete only the engines' cached answers.")
@options.flag("--yes", help="Do not ask first.")
def forget(config: Path | None, cache: bool, yes: bool) -> None:
    """Delete all stored text: cached answers, traffic, reviews and corrections. The month's spending stays."""
    from hexapla.store import forgetting

    folder = live.data_folder(config)
    files = forgetting.files_with_text(folder, cache_only=cache)
    if not files:
        log.info(f"No text is stored in {folder}.")
        return
    names = ", ".join(path.name for path in files)
    if not (yes or live.confirmed(f"Delete for good all that is in {names}?")):
        raise InputError(f"Nothing was deleted. To empty {names} in {folder} without being asked, give --yes")
    forgetting.forget(folder, cache_only=cache)
    log.info(f"Emptied {names} in {folder}.")
