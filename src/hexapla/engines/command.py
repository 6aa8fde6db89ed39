"""Programs as engines: any that reads a line and writes a line. It is run once for each batch, with no shell."""

import asyncio
import os
import re
import signal
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Annotated, ClassVar

from msgspec import Meta

from hexapla.core.languages import LanguageCodes
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import EngineError, Recovery, Reply


class Command(Engine, kw_only=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]

    known_codes: ClassVar[LanguageCodes] = LanguageCodes(any_variant=True)

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        command = [word.replace("{source}", job.source).replace("{target}", job.target) for word in self.command]
        asked = LineSplitter(texts)
        output = await run_program(command, "".join(f"{line}\n" for line in asked.lines), self.folder)
        return Reply(asked.rejoined(output.removesuffix("\n").split("\n")))


async def run_program(command: Sequence[str], text: str, folder: Path, name: str = "") -> str:
    """Its output. When its time is up, it is ended with all its children."""
    name = name or command[0]
    # Not the event loop's subprocesses: uvloop gives them sockets, which scripts cannot open as /dev/stdin.
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, start_new_session=True)
    except OSError as error:
        raise EngineError(f"cannot run {command[0]}: {error.strerror}", Recovery.STOP) from None
    thread = ThreadPoolExecutor(1)  # its own, so that programs that hang cannot use up a shared pool
    try:
        output, complaint = await asyncio.shield(asyncio.wrap_future(thread.submit(process.communicate, text.encode())))
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        raise
    finally:
        thread.shutdown(wait=False)
    if process.returncode:
        detail = complaint[-2000:].decode(errors="replace")
        raise EngineError(f"{name} ended with status {process.returncode}", detail=detail)
    try:
        return output.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EngineError(f"{name} did not write UTF-8") from None


# Programs disagree on what ends a line, so none of these is ever sent.
_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = re.compile(rf"(\S(?:[^{_BREAKS}]*\S)?)")


class LineSplitter:
    """For engines that know only single lines: a text goes line by line, and is put together again."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._parts = [_LINE.split(text) for text in texts]  # white space and lines in turn
        self.lines = [line for parts in self._parts for line in parts[1::2]]

    def rejoined(self, answers: Sequence[str | EngineError]) -> list[str | EngineError]:
        """The texts with their lines replaced by these. A text that lost a line fails as a whole."""
        if len(answers) != len(self.lines):
            detail = f"{len(answers)} for {len(self.lines)}"
            raise EngineError("it must write one line for each line that it reads", detail=detail)
        rest = iter(answers)
        return [_filled(parts, list(islice(rest, len(parts) // 2))) for parts in self._parts]


def _filled(parts: list[str], answers: list[str | EngineError]) -> str | EngineError:
    text = [parts[0]]
    for answer, space in zip(answers, parts[2::2], strict=True):
        if isinstance(answer, EngineError) or not answer.strip():
            return answer
        text += answer.strip(), space
    return "".join(text)
