"""The `hexapla` command. Command modules import the library only when run, so that --help is instant."""

import gc
import importlib
import logging
import os
import signal
import sys
from difflib import get_close_matches
from types import FrameType
from typing import Any

import click

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.version import VERSION

# Each is the function of that name in the module named beside it.
COMMANDS = {
    **{"train": "train", "combine": "combine", "check": "check", "evaluate": "evaluate", "score": "score"},
    **{"route": "combine", "export": "train", "translate": "translate", "engines": "translate"},
    **{"serve": "serve", "review": "serve", "feedback": "feedback", "learn": "learn", "forget": "feedback"},
    **{"init": "sync", "sync": "sync"},
}
_stopped_by: list[int] = []  # the signals received, other than Ctrl-C's


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = COMMANDS.get(cmd_name)
        return getattr(importlib.import_module(f"hexapla.cli.{module}"), cmd_name) if module else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        if args[0] not in COMMANDS and (close := get_close_matches(args[0], COMMANDS, 1)):
            ctx.fail(f"No such command '{args[0]}'. Did you mean '{close[0]}'?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would print a message, and exit as it does for a failure
            sys.exit(128 + next(iter(_stopped_by), signal.SIGINT))


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 120})
@click.version_option(VERSION, message="hexapla %(version)s")
def hexapla() -> None:
    """Get a better translation out of several engines than any one of them gives."""


def main() -> None:
    gc.set_threshold(100_000)  # imports and corpora make many objects and few cycles
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # like the files, whatever the locale
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup has SIGHUP ignored
            signal.signal(number, _interrupt)
    try:
        hexapla(prog_name="hexapla")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        reason = error.strerror or str(error)
        _refuse(f"{os.fsdecode(error.filename)}: {reason}" if error.filename else reason)
    finally:
        _flush()
        gc.freeze()  # spares the exit a walk through every object


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Do as Ctrl-C does just now, so that temporary files and child processes go."""
    if _stopped_by and number != signal.SIGTERM:  # a terminal that closes hangs up twice
        return
    _stopped_by.append(number)
    if callable(handler := signal.getsignal(signal.SIGINT)):
        handler(signal.SIGINT, frame)
        return
    # A background job ignores Ctrl-C, so asyncio has set no handler. Its tasks clean up only if stopped between steps.
    try:
        loop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):
        raise KeyboardInterrupt from None
    loop.call_soon_threadsafe(signal.default_int_handler, signal.SIGINT, None)


def _flush() -> None:
    """Left to the interpreter's exit, a failure would show a traceback. A reader that has gone is no fault."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _refuse(f"Standard output cannot be written: {error.strerror}")


def _refuse(message: str) -> None:
    print(f"hexapla: {message}", file=sys.stderr)
    sys.exit(2)
