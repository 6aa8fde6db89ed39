"""hexapla route"""

from collections.abc import Sequence
from pathlib import Path

import click

from hexapla.base.errors import InputError
from hexapla.cli import options


@click.command
@click.argument("source", type=Path)
@options.model(required=True)
@click.option("--top", default=1, metavar="K", help="How many engines to name for each segment.")
@options.engines
@options.output(help="Write here.")
@options.encoding
def route(source: Path, model: Path, top: int, engines: Sequence[str], output: Path | None, encoding: str) -> None:
    """Name the most promising engines for each segment, best first.

    SOURCE is the text to translate, a segment a line; - reads standard input.
    """
    from hexapla.formats.lines import LineFile, write_lines
    from hexapla.formats.output import check_outputs
    from hexapla.model import routing
    from hexapla.model.file import load_model

    check_outputs([output], [source, model])
    if not (lines := LineFile(source, encoding)):
        raise InputError(f"{source}: holds no segments; give a file with at least one line")
    routes = routing.route(lines, load_model(model), top, engines or None)
    write_lines(map("\t".join, routes), output)
