"""Kernels compile once, wherever hexapla is installed, and only commands that run one load numba."""

import os
from pathlib import Path

import pytest
from support.command import hexapla
from support.files import put

EXAMPLES = Path(__file__).parents[2] / "examples"
SCORE = "score", EXAMPLES / "en-es/engines/apertium.txt", "-r", EXAMPLES / "en-es/reference.txt", "-m", "chrf"


def with_variables(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def test_the_second_run_compiles_nothing(tmp_path):
    first, second = (hexapla(*SCORE, env=with_variables(NUMBA_CACHE_DIR=tmp_path)) for _ in range(2))
    assert (first.stderr.count("Compiling kernels"), second.stderr) == (1, "")
    assert first.stdout == second.stdout


def test_with_no_folder_to_write_to_it_still_runs(tmp_path):
    put(tmp_path / "file", "")
    only_there = with_variables(
        NUMBA_CACHE_DIR=tmp_path / "file/cache", NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator"
    )
    done = hexapla(*SCORE, env=only_there)
    assert "Set NUMBA_CACHE_DIR" in done.stderr
    assert done.stdout == hexapla(*SCORE).stdout


@pytest.mark.parametrize(
    ("command", "loads_numba"),
    [
        ("--help", False),
        ("engines", False),
        ("forget --yes", False),
        ("translate in.txt --lang en-es --dry-run", False),
        ("score in.txt -r in.txt", True),
    ],
)
def test_only_a_command_that_runs_a_kernel_imports_numba(tmp_path, command, loads_numba):
    put(tmp_path / "hexapla.toml", '[engines.copy]\ntype = "command"\ncommand = ["cat"]')
    put(tmp_path / "in.txt", "One\n")
    imports = hexapla(*command.split(), cwd=tmp_path, env=with_variables(PYTHONPROFILEIMPORTTIME=1)).stderr
    assert (" numba.core" in imports) == loads_numba
