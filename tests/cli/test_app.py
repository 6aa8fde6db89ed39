"""How any command starts and ends."""

import os
import resource
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest
from support.command import hexapla
from support.files import corpus_folder, put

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


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_run_quietly_and_leaves_only_the_old_output(tmp_path, number, background):
    def start():
        signal.signal(signal.SIGINT, signal.SIG_IGN if background else signal.SIG_DFL)
        signal.signal(number, signal.SIG_DFL)

    os.mkfifo(tmp_path / "started")
    engine = 'type = "command"\ncommand = ["sh", "-c", "echo $$ > started; exec sleep 60"]'
    put(tmp_path / "hexapla.toml", f"[engines.slow]\n{engine}")
    put(tmp_path / "in.txt", "One\n")
    put(tmp_path / "out.txt", "old\n")
    with subprocess.Popen(
        [*COMMAND, "translate", "in.txt", "--lang", "en-es", "-o", "out.txt"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=start,
    ) as process:
        child = int((tmp_path / "started").read_text())
        process.send_signal(number)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 128 + number)
    assert (tmp_path / "out.txt").read_text() == "old\n"
    assert not list(tmp_path.glob(".hexapla-*"))
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


STOPPED_WHILE_WRITING = """
import os, signal, zipfile
from hexapla.cli.app import main
zipfile.ZipFile.write = lambda *_: os.kill(os.getpid(), signal.SIGTERM)
main()
"""


@pytest.mark.parametrize(
    ("program", "limit", "status"),
    [(COMMAND[1:], 1_000, 2), (COMMAND[1:], 6_000, 2), (["-c", STOPPED_WHILE_WRITING], resource.RLIM_INFINITY, 143)],
    ids=["full in the rows", "full in the packing", "stopped"],
)
def test_a_workbook_that_cannot_be_finished_leaves_nothing(tmp_path, program, limit, status):
    lines = ["A line"] * (500 if limit == 1_000 else 2)
    corpus, temporary = corpus_folder(tmp_path / "corpus", lines, {"a": lines}), tmp_path / "temporary"
    temporary.mkdir()
    hexapla("combine", corpus)  # compiles the kernels
    done = subprocess.run(
        [sys.executable, *program, "combine", corpus, "-o", temporary / "out.xlsx"],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, "Traceback" in done.stderr, list(temporary.iterdir())) == (status, False, []), done.stderr


def test_a_full_standard_output_gets_one_message(tmp_path):
    lines = put(tmp_path / "a.txt", "One\n")
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "score", lines, "-r", lines, "-m", "chrf"], stdout=full, stderr=-1, text=True)
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (2, 1, True), done.stderr
