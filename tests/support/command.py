"""Running the installed command, and other programs, as a user would."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hexapla.cli import app


def hexapla(*arguments, status=0, **options):
    """Run a command, check its exit status and that it shows no traceback, and return the finished process."""
    command = [sys.executable, "-m", "hexapla", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run(command):
    """A hexapla command in this process, which saves the time of starting one."""
    return CliRunner().invoke(app.hexapla, shlex.split(command), catch_exceptions=False)


def need(present, what):
    """Skip a test whose outside program or model is missing, but never in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def need_program(name):
    return need(shutil.which(name), name)
