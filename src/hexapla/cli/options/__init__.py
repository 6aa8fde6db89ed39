"""Options that commands share. Nothing heavy is imported in this folder, so that --help stays instant."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

import hexapla
from hexapla.cli.options.paths import CheckedCommand, Input, Output

Callback = Callable[..., None]
Decorator = Callable[[Any], Any]

command = partial(click.command, cls=CheckedCommand)
argument = partial(click.argument, type=Input())
flag = partial(click.option, is_flag=True)
file = partial(click.option, type=Input(), metavar="FILE")
files = partial(file, multiple=True)
named = partial(click.option, metavar="NAME")


def _split(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip() for value in values for name in value.split(",") if name.strip()))


names = partial(click.option, metavar="A,B", multiple=True, callback=_split)  # repeated, or with commas, or both


def gathered(argument: str, build: Callable[..., object], *options: Decorator) -> Callable[[Callback], Callback]:
    """Add the options, and give the command their values as one `argument`, which `build` makes of them."""

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def run(**values: object) -> None:
            own = {name: values.pop(name) for name in inspect.signature(build).parameters if name in values}
            command(**values, **{argument: build(**own)})

        for option in reversed(options):
            option(run)
        return run

    return decorate


encoding = named("--encoding", default="utf-8", help="The encoding of text files that have no byte-order mark.")
engines = names("--engines", help="Use only these engines, or these columns of a table.")
fuse = flag("--fuse", help="Take each sentence of a paragraph from the candidate that did it best.")
prefer = click.option(
    "--prefer", metavar="ENGINE", help="Keep to this engine, unless the evidence against it is strong."
)
explain = file("--explain", type=Output("json"), help="Write the reasons for each choice, as JSON Lines.")
language = click.option("--lang", metavar="PAIR", help="The language pair, such as en-de or en-GB:pt-BR.")
references = files("--reference", "-r", "references", help="A reference translation; may be repeated.")
output = partial(file, "--output", "-o", type=Output("table"))
model = partial(file, "--model", metavar="MODEL", help="A model that `hexapla train` wrote.")
metrics = partial(names, "--metrics", "--metric", "-m", "metrics")


def _budget(budget: float | None, spend: float | None, match: str | None) -> object:
    return hexapla.Budget.of(budget, spend, match)


budget = gathered(
    "budget",
    _budget,
    click.option("--budget", type=float, metavar="CALLS", help="Ask at most this many engines a segment, on average."),
    click.option("--spend", type=float, metavar="AMOUNT", help="Spend at most this on a million source characters."),
    click.option("--match", metavar="ENGINE", help="Spend as little as is still as good as this engine."),
)
