"""What a whole process uses."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Usage(NamedTuple):
    cpu: float  # seconds
    wall: float
    megabytes: float  # at the peak


def usage_of(command, **options):
    """A child's peak memory is at least its parent's, so call this from a small process."""
    with tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=messages, **options)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            sys.exit(messages.read())
    if used.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        print(f"The peak memory of {command[3]} is hidden by this process's own.", file=sys.stderr)
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss * unit / 1e6)
