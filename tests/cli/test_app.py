"""How any command starts and ends."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version

from support.command import hexapla
from support.files import put

COMMAND = [sys.executable, "-m", "hexapla"]


def test_the_version():
    assert hexapla("--version").stdout == f"hexapla {version('hexapla')}\n"


def test_a_misspelt_command_gets_a_hint():
    assert "Did you mean 'train'?" in hexapla("trian", status=2).stderr


def test_a_reader_that_has_gone_is_no_fault():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--version"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_what_is_printed_is_utf_8_in_any_locale(tmp_path):
    config = put(tmp_path / "hexapla.toml", '[engines."übersetzer"]\ntype = "command"\ncommand = ["cat"]')
    arguments = ["translate", put(tmp_path / "in.txt", "One"), "--lang", "en-de", "--config", config, "--dry-run"]
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "übersetzer" in done.stdout.decode()


def test_ctrl_c_ends_quietly_and_leaves_the_old_output(tmp_path):
    os.mkfifo(tmp_path / "started")
    engine = 'type = "command"\ncommand = ["sh", "-c", "echo > started; exec sleep 60"]'
    put(tmp_path / "hexapla.toml", f"[engines.slow]\n{engine}")
    put(tmp_path / "in.txt", "One\n")
    put(tmp_path / "out.txt", "old\n")
    with subprocess.Popen(
        [*COMMAND, "translate", "in.txt", "--lang", "en-es", "-o", "out.txt"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    ) as process:
        (tmp_path / "started").read_text()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
    assert (tmp_path / "out.txt").read_text() == "old\n"
