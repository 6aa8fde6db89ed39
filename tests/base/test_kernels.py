"""Kernels give what their source gives when Python runs it, and later runs need no compiler."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hexapla.base import jit
from hexapla.base.jit import kernel

EXAMPLE = Path(__file__).parents[2] / "examples/en-es"
STEP = 3


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(jit, "_folders", lambda: [tmp_path / "file/unwritable", tmp_path / "kernels"])
    return tmp_path / "kernels"


@kernel
def stepped(value):
    return value + STEP


def add_up(table, scale, negate, sums) -> int:
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            sums[row] += (-scale if negate else scale) * table[row, column]
    return table.size


@pytest.mark.parametrize("view", [np.s_[:], np.s_[:0], np.s_[::-2, 1:]])
def test_any_layout_of_arrays(view):
    table = np.arange(20, dtype=np.int32).reshape(5, 4)[view]
    sums = np.zeros((len(table), 2))
    assert kernel(add_up)(table, 0.5, True, sums[:, 1]) == table.size
    assert sums.tolist() == [[0, -0.5 * row.sum()] for row in table]


def test_a_change_in_what_a_kernel_uses_is_compiled(folder, monkeypatch):
    def twice(value) -> int:
        return 2 * stepped(value)

    assert kernel(twice)(1) == kernel(twice)(1) == 8
    assert len(list(folder.iterdir())) == 1
    monkeypatch.setitem(globals(), "STEP", 4)
    monkeypatch.setitem(globals(), "stepped", kernel(stepped.function))
    assert kernel(twice)(1) == 10


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:16] + bytes(900)])
def test_a_damaged_file_is_compiled_again(folder, damage):
    def thrice(value) -> int:
        return 3 * value

    kernel(thrice)(1)
    (path,) = folder.iterdir()
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert kernel(thrice)(2) == 6
    assert path.read_bytes() != damaged


def test_a_kernel_that_allocates_is_right_and_is_not_kept(folder):
    def distinct(values) -> int:
        return len(np.unique(values))

    assert kernel(distinct)(np.array([3, 1, 3])) == 2
    assert not folder.exists()


def test_the_second_run_does_not_import_numba():
    script = f"""
import sys, hexapla
segments = hexapla.read_corpus({str(EXAMPLE)!r})
model = hexapla.train(segments, "en-es")
hexapla.evaluate(segments, model, fuse=True, metrics=["bleu", "ter", "meteor"])
print("numba" in sys.modules)
"""
    runs = [subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True) for _ in "12"]
    assert runs[1].stdout == "False\n"
