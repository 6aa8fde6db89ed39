"""Programs as engines: any that reads a line and writes a line. It is run once for each batch, with no shell."""

import asyncio
import os
import re
import shutil
import signal
from collections import deque
from collections.abc import Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from glob import glob
from itertools import islice, pairwise
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Annotated, ClassVar, cast

from msgspec import Meta

from hexapla.core.languages import LanguageCodes
from hexapla.core.limits import REPLY_BYTES
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import EngineError, Recovery, Reply, Service

_SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".pl", ".rb", ".js", ".mjs", ".ts", ".lua", ".php", ".awk", ".sed", ".jar")


class Program(Service, kw_only=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]

    async def run(self, lines: Sequence[str], job: Job) -> list[str]:
        """The lines that it writes."""
        command = [word.replace("{source}", job.source).replace("{target}", job.target) for word in self.command]
        output = await run_program(command, "".join(f"{line}\n" for line in lines), self.folder)
        return output.removesuffix("\n").split("\n")

    def files(self) -> Iterator[Path]:
        """The program, unless it is an installed binary; files among its arguments; scripts that a shell line names."""
        program = self.command[0]
        found = self.folder / program if os.path.dirname(program) else Path(shutil.which(program) or program)  # noqa: PTH120
        if found.is_relative_to(self.folder) or _is_script(found):
            yield found
        for before, argument in pairwise(self.command):
            name = (
                f"{argument.replace('.', '/')}.py"
                if re.fullmatch("-[A-Za-z]*m", before)
                else argument.rpartition("=")[2]
            )
            yield from self._named(name)
            words = re.findall(r"""[^\s'";|&<>()]+""", argument)
            yield from filter(_is_script, (self.folder / word for word in words if word != argument))

    def _named(self, name: str) -> list[Path]:
        """For any languages, where a file's name has a place for them. A log changes with every call."""
        if name.endswith(".log"):
            return []
        pattern = re.sub(r"\{(?:source|target)\}", "*", name) if Path(name).suffix else name
        found = [name] if pattern == name else glob(pattern, root_dir=self.folder)  # noqa: PTH207  (it may be absolute)
        return [self.folder / one for one in sorted(found)]


class Command(Program, Engine, kw_only=True):
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(any_variant=True)

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        asked = LineSplitter(texts)
        return Reply(asked.rejoined(await self.run(asked.lines, job)))


def check_line_count(answers: Sized, lines: Sized) -> None:
    if len(answers) != len(lines):
        detail = f"{len(answers)} for {len(lines)}"
        raise EngineError("it must write one line for each line that it reads", detail=detail, billed=True)


def _is_script(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return path.suffix in _SCRIPT_SUFFIXES or file.read(2) == b"#!"
    return False


async def run_program(command: Sequence[str], text: str, folder: Path, name: str = "") -> str:
    """Its output. If its time is up, it writes too much or the run is interrupted, it ends with all its children."""
    name = name or command[0]
    # Not the event loop's subprocesses: uvloop gives them sockets, which scripts cannot open as /dev/stdin.
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, start_new_session=True)
    except OSError as error:
        raise EngineError(f"cannot run {command[0]}: {error.strerror}", Recovery.STOP) from None
    threads = ThreadPoolExecutor(3)  # its own, so that programs that hang cannot use up a shared pool
    try:
        threads.submit(_feed, process, text.encode())
        ending = threads.submit(_last_words, process)
        output = await asyncio.shield(asyncio.wrap_future(threads.submit(_output, process)))
        if len(output) > REPLY_BYTES:
            raise EngineError(f"{name} wrote more than {REPLY_BYTES:,} bytes", billed=True)
        complaint = await asyncio.shield(asyncio.wrap_future(ending))
    except BaseException:
        _kill(process)
        raise
    finally:
        threads.shutdown(wait=False)
    if process.returncode:
        detail = complaint[-2000:].decode(errors="replace")
        raise EngineError(f"{name} ended with status {process.returncode}", detail=detail, billed=True)
    try:
        return output.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EngineError(f"{name} did not write UTF-8", billed=True) from None


def _feed(process: Popen[bytes], text: bytes) -> None:
    with suppress(OSError), cast(IO[bytes], process.stdin) as pipe:  # a program need not read it all
        pipe.write(text)


def _output(process: Popen[bytes]) -> bytes:
    with cast(IO[bytes], process.stdout) as pipe:
        return pipe.read(REPLY_BYTES + 1)


def _last_words(process: Popen[bytes]) -> bytes:
    """The end of its standard error, once it has exited."""
    with cast(IO[bytes], process.stderr) as pipe:
        last = deque(iter(partial(pipe.read, 2**16), b""), maxlen=2)
    process.wait()
    return b"".join(last)


def _kill(process: Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that has exited
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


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
        check_line_count(answers, self.lines)
        rest = iter(answers)
        return [_filled(parts, list(islice(rest, len(parts) // 2))) for parts in self._parts]


def _filled(parts: list[str], answers: list[str | EngineError]) -> str | EngineError:
    text = [parts[0]]
    for answer, space in zip(answers, parts[2::2], strict=True):
        if isinstance(answer, EngineError) or not answer.strip():
            return answer
        text += answer.strip(), space
    return "".join(text)
