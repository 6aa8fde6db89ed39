"""Engines that are programs on this machine: any command, and real Apertium."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.command import need_program
from support.engines import config_of, scripted

from hexapla.core.errors import InputError
from hexapla.core.segment import Segment
from hexapla.engines.apertium import Apertium
from hexapla.engines.command import Command
from hexapla.pipeline.translator import Translator

TRICKY = "𝑥 and/or ^y$"


def translate(folder, engine, items, pair="en-es"):
    with Translator(config_of(folder, it=engine), cache=False) as translator:
        return [result.choice.text or result.errors["it"] for result in translator.translate(items, pair)]


def python(code, *arguments, **settings):
    return Command(command=(sys.executable, "-SXutf8", "-c", f"import sys, time\n{code}", *arguments), **settings)


def test_a_command_gets_languages_as_arguments_and_no_shell(tmp_path):
    engine = python("for line in sys.stdin: print(line.strip(), *sys.argv[1:])", "{source}>{target}", "$HOME;{x}")
    assert translate(tmp_path, engine, ["`a`"], "en:pt-BR") == ["`a` en>pt-BR $HOME;{x}"]


def test_line_breaks_in_a_text_shift_nothing(tmp_path):
    texts = ["one\n\n  two\r\nthree", "four\u2028five\rsix", " seven\n"]
    engine = python("for line in sys.stdin.read().splitlines(): print(line.upper())")
    assert translate(tmp_path, engine, texts) == [text.upper() for text in texts]


def test_a_command_that_drops_a_line_loses_only_that_text(tmp_path):
    engine = python("for line in sys.stdin: line == 'b\\n' or print(line.strip().upper())")
    assert translate(tmp_path, engine, list("abc")) == ["A", "its answer was empty", "C"]


@pytest.mark.parametrize(("fault", "reason"), [("sys.exit(3)", "status 3"), ("time.sleep(60)", "no answer in")])
def test_a_text_that_breaks_an_engine_fails_there_alone(tmp_path, fault, reason):
    broken = python(f"for line in sys.stdin: {fault} if '^' in line else print(line.strip().upper())", timeout=1)
    with Translator(config_of(tmp_path, scripted("other"), broken=broken)) as translator:
        bad, good = translator.translate([TRICKY, "One"], "en-es")
        assert reason in bad.errors["broken"]
        assert bad.segment.engines == ("other",)
        assert good.segment.text_of("broken") == "ONE"
        assert translator.translate(["Two"], "en-es")[0].segment.text_of("broken") == "TWO"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_hanging_command_is_ended_with_its_children(tmp_path):
    engine = Command(command=("sh", "-c", "sleep 60 & echo $! >> children; wait"), timeout=0.3)
    engine.folder = tmp_path
    translate(tmp_path, engine, ["One"])
    time.sleep(0.1)
    for child in (tmp_path / "children").read_text().split():
        state = Path(f"/proc/{child}/stat")
        assert not state.exists() or state.read_text().split()[2] == "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_ends_its_programs(tmp_path, number):
    script = "sleep 600 & echo $$ $! > begun; mv begun children; wait"
    (tmp_path / "hexapla.toml").write_text(f"[engines.a]\ntype = 'command'\ncommand = ['sh', '-c', '{script}']")
    (tmp_path / "in.txt").write_text("One\n")
    command = [sys.executable, "-m", "hexapla", "translate", "in.txt", "--lang", "en-de", "-o", "out.txt"]
    number = getattr(signal, number)
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as run:
        while run.poll() is None and not (tmp_path / "children").exists():
            time.sleep(0.05)
        run.send_signal(number)
        assert run.wait(60)
    time.sleep(0.1)
    for child in (tmp_path / "children").read_text().split():
        state = Path(f"/proc/{child}/stat")
        assert not state.exists() or state.read_text().split()[2] == "Z"


def test_a_program_that_never_stops_writing_is_ended(tmp_path):
    assert "wrote more than 16,777,216 bytes" in translate(tmp_path, Command(command=("yes",)), ["One"])[0]
    noisy = python("for _ in range(50): sys.stderr.write('x' * 2**20)\nprint('Uno')")
    assert translate(tmp_path, noisy, ["One"]) == ["Uno"]


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (("./mt",), "mt", "#!/bin/sh\necho WORD"),
        (("sh", "mt"), "mt", "echo WORD"),
        (("sh", "-c", "cat | sh mt.sh"), "mt.sh", "echo WORD"),
        ((sys.executable, "-SBm", "mt"), "mt.py", "print('WORD')"),
        (("sed", "--file=to-{target}.txt"), "to-es.txt", "s/One/WORD/"),
    ],
)
def test_the_answers_of_an_edited_script_are_not_served(tmp_path, command, name, content):
    engine, answers = Command(command=command), []
    engine.folder = tmp_path
    with Translator(config_of(tmp_path, it=engine)) as translator:
        for word in ("Uno", "Primero", "Uno"):
            (tmp_path / name).write_text(content.replace("WORD", word))
            (tmp_path / name).chmod(0o700)
            answers += translator.translate(["One"], "en-es")[0].segment.texts
        assert (answers, translator.calls) == (["Uno", "Primero", "Uno"], {"it": 2})


def test_a_missing_program_is_named(tmp_path):
    assert translate(tmp_path, Command(command=("no-such-mt",)), ["One"])[0].startswith("cannot run no-such-mt")


def test_apertium_keeps_texts_apart_and_code_intact(tmp_path):
    need_program("apertium")
    expected = {
        "The house is red.": "La casa es roja.",
        "the big": "El grande",
        "dog": "Perro",
        TRICKY: "𝑥 Y/o ^y$",
        "The {house} cat and %(dog)s": "El {house} gato y %(dog)s",
        "The house [1]  is\tred ~ \\ @ *\nThe dog": "La casa [1]  es\trojo ~ \\ @ *\nEl perro",
        "Is it red?": "Es rojo?",
        Segment('<a title="red house" hidden>The house</a> &amp; <br>', markup="html"): (
            '<a title="red house" hidden>La casa</a> &amp; <br>'
        ),
        "a\0b": "it cannot take the character NUL",
    }
    assert translate(tmp_path, Apertium(), list(expected)) == list(expected.values())


def test_apertium_tells_variants_apart(tmp_path):
    need_program("apertium")
    assert translate(tmp_path, Apertium(), ["El color"], "es-MX:en-US") == ["The color"]
    assert translate(tmp_path, Apertium(), ["El color"], "es:en-GB") == ["The colour"]
    with pytest.raises(InputError, match=r"No engine translates en:es-MX.*installed pairs are.*en-es"):
        translate(tmp_path, Apertium(), ["The house"], "en:es-MX")
    assert translate(tmp_path, Apertium(codes={"es-MX": "spa"}), ["The house"], "en:es-MX") == ["La casa"]


def test_apertium_translates_a_text_as_it_would_alone(tmp_path):
    need_program("apertium")
    unsettling = ["Fishermen rescued four people near the coast.", "It is known.", "I would like a room."]
    text = "The courier left the package with a neighbour."  # the tagger has to guess the class of "courier"
    assert translate(tmp_path, Apertium(), [*unsettling, text])[-1:] == translate(tmp_path, Apertium(), [text])
