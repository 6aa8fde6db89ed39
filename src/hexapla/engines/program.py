"""Running a local program on one batch, and ending it with all its children when its time is up."""

import asyncio
import os
import signal
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from hexapla.engines.engine import EngineError, Next


async def run_program(command: Sequence[str], text: str, folder: Path, name: str = "") -> str:
    name = name or command[0]
    # Not the event loop's subprocesses: uvloop gives them sockets, which scripts cannot open as /dev/stdin.
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, start_new_session=True)
    except OSError as error:
        raise EngineError(f"cannot run {command[0]}: {error.strerror}", Next.STOP) from None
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
