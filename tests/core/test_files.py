"""Files appear whole or not at all, and never in the place of an input."""

import gzip
import os
from pathlib import Path

import pytest
from support.files import put

from hexapla import InputError, Segment, combine, save_model, write_choices
from hexapla.core.files import claimed, stamp_of, write_atomically
from hexapla.formats.lines import write_lines
from hexapla.formats.output import check_outputs
from hexapla.model.untrained import untrained_model

SEGMENTS = [Segment("One", ("Eins",), ("a",)), Segment("Two", ("Zwei",), ("a",))]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path.name: path.read_text() for path in Path().iterdir()}


def write(name, data):
    with write_atomically(Path(name)) as stream:
        stream.write(data)


def test_the_new_file_is_whole_on_disk_before_it_takes_the_place_of_the_old(monkeypatch):
    path, synced = put(Path("out"), "old"), []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, path.read_text())))
    write(path, b"newer")
    assert (synced, contents()) == ([(5, "old")], {"out": "newer"})


def test_of_two_writers_at_once_the_last_to_finish_wins():
    with write_atomically(Path("out")) as stream:
        stream.write(b"slow")
        write("out", b"quicker")
    assert contents() == {"out": "slow"}


@pytest.mark.parametrize("before", ["old", None])
def test_a_claimed_file_is_not_replaced_once_another_program_has_saved_it(before):
    path = put(Path("out"), before) if before else Path("out")
    stamp = stamp_of(path)
    with claimed(path), pytest.raises(InputError, match="was changed"), write_atomically(path):
        path.write_text("saved")
    with claimed(path, stamp), pytest.raises(InputError, match="was changed"):
        write(path, b"new")
    assert contents() == {"out": "saved"}


def test_a_claim_may_be_taken_twice_and_written_under_twice():
    with claimed(put(Path("out"), "old")), claimed(Path("out").absolute()):
        write("out", b"new")
        write("out", b"newer")
    assert contents() == {"out": "newer"}


def test_a_read_only_file_stays():
    put(Path("out"), "old").chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write("out", b"new")


@pytest.mark.parametrize("name", ["out.parquet", "out.json", "out.po"])
def test_choices_are_not_written_under_the_name_of_another_format(name):
    with pytest.raises(InputError, match="cannot be written as"):
        write_choices(SEGMENTS, combine(SEGMENTS), name)


def test_a_link_stays_a_link_and_its_file_keeps_its_permissions():
    put(Path("real"), "old").chmod(0o640)
    Path("link").symlink_to("real")
    write("link", b"new")
    assert (contents(), Path("real").stat().st_mode & 0o777) == ({"link": "new", "real": "new"}, 0o640)


def test_a_pipe_is_written_to_and_may_be_named_twice():
    os.mkfifo("pipe")
    check_outputs([Path("pipe"), Path("pipe")], [])
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write("pipe", b"text")
        assert reader.read() == b"text"


def test_a_missing_folder_is_named():
    with pytest.raises(InputError, match="the folder absent does not exist"):
        write("absent/out", b"")


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz"])
def test_a_run_that_fails_halfway_leaves_the_output_and_the_explanation_as_they_were(name):
    output, explain = put(Path(name), "old"), put(Path("why.jsonl"), "old")
    with pytest.raises(InputError, match="a choice for each"):
        write_choices(SEGMENTS, combine(SEGMENTS[:1]), output, explain)
    assert contents() == {name: "old", "why.jsonl": "old"}


def test_whoever_has_the_old_model_open_still_reads_it_whole():
    with put(Path("model"), "old").open("rb") as reader:
        save_model(untrained_model(), "model")
        assert (reader.read(), Path("model").read_bytes()[:13]) == (b"old", b"hexapla-model")


def test_a_gzipped_output_holds_no_time():
    write_lines(["Eins"], Path("out.gz"))
    with gzip.open("out.gz") as packed:
        assert (packed.read(), packed.mtime) == (b"Eins\n", 0)


def test_a_dash_is_standard_output(capsys):
    write_lines(["Eins"], Path("-"))
    assert (capsys.readouterr().out, contents()) == ("Eins\n", {})


@pytest.mark.parametrize("name", [".", "absent/out"])
def test_an_output_that_cannot_be_written_is_refused_beforehand(name):
    with pytest.raises(InputError, match="cannot be written"):
        check_outputs([Path(name)], [])


@pytest.mark.parametrize(("outputs", "inputs"), [(["link"], ["real"]), (["real"], ["link"]), (["link", "real"], [])])
def test_one_file_under_two_names_is_refused(outputs, inputs):
    Path("link").symlink_to(put(Path("real"), "old"))
    with pytest.raises(InputError, match="already reads or writes"):
        check_outputs(map(Path, outputs), map(Path, inputs))
