"""The types of all paths on the command line, and the one check that no output replaces an input."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hexapla

if TYPE_CHECKING:
    from hexapla.formats.lines import Written

CONFIGURED_MODEL = "configured model"


class PathType(click.ParamType):  # type: ignore[type-arg]
    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return Path(value)

    def files(self, value: Any) -> list[Path]:
        return [value]

    def files_given(self, values: Any, option: click.Parameter) -> list[Path]:
        several = option.multiple or option.nargs != 1
        return [file for value in (values or () if several else filter(None, [values])) for file in self.files(value)]


class Input(PathType):
    """A file or folder that the command reads."""


class NamedInput(Input):
    """NAME=FILE, as the two."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, Path]:
        name, _, path = value.partition("=")
        if not name or not path:
            raise hexapla.InputError(f"{value}: write it as {param and param.metavar}")
        return name, Path(path).expanduser()

    def files(self, value: tuple[str, Path]) -> list[Path]:
        return [value[1]]


class Output(PathType):
    """Its name must suit what it `holds`, and it `may_replace` the inputs of these names."""

    def __init__(
        self,
        holds: Written | None,
        may_replace: Collection[str] = (),
        files: Callable[[Path], list[Path]] = lambda path: [path],
    ) -> None:
        self.holds, self.may_replace, self._files = holds, may_replace, files

    def files(self, value: Path) -> list[Path]:
        return self._files(value)


class CheckedCommand(click.Command):
    """Its outputs are checked before any work, and claimed until it ends."""

    def invoke(self, ctx: click.Context) -> Any:
        from hexapla.core.files import claimed
        from hexapla.formats.lines import check_name

        with ExitStack() as claims:
            for name, _, files in _given(ctx, Input):
                protect(files, name)
            outputs = [(file, kind.holds) for _, kind, files in _given(ctx, Output) for file in files]
            for file, holds in sorted(outputs, key=lambda one: one[0].resolve()):  # in one order, against deadlock
                if holds:
                    check_name(file, holds)
                claims.enter_context(claimed(file))
            return super().invoke(ctx)


def protect(inputs: Iterable[Path | None], name: str = "") -> None:
    """Refuse the running command if it would replace one of these. It is also for files that show only later."""
    from hexapla.core.files import STANDARD_STREAM
    from hexapla.formats.output import check_outputs

    context = click.get_current_context()
    outputs = [file for _, kind, files in _given(context, Output) if name not in kind.may_replace for file in files]
    printing = outputs and not context.params.get("output") and STANDARD_STREAM not in outputs
    check_outputs([STANDARD_STREAM if printing else None, *outputs], inputs)


def protected_config(config: hexapla.Config, file: Path | None) -> hexapla.Config:
    """The configuration, once it is sure that neither it nor what it names or stores would be replaced."""
    pairs = config.pairs.values()
    protect([file or Path("hexapla.toml"), *(pair.glossary for pair in pairs), *config.data.glob("*.sqlite*")])
    protect(file for service in config.services for file in service.files())
    protect([pair.model for pair in pairs], CONFIGURED_MODEL)
    return config


def _given(context: click.Context, wanted: type[PathType]) -> Iterator[tuple[str, Any, list[Path]]]:
    for option in context.command.params:
        if option.name and isinstance(option.type, wanted):
            yield option.name, option.type, option.type.files_given(context.params[option.name], option)
