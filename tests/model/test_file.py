import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.corpora import example_model

from hexapla import InputError, load_model, save_model
from hexapla.core.files import write_atomically


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    save_model(example_model(), path)
    return path


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(InputError) as caught:
        load_model(path)
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_a_newer_format_is_refused(saved, tmp_path):
    assert "upgrade hexapla" in refusal(tmp_path / "m", saved.read_bytes().replace(b"model 2 ", b"model 99 ", 1))


@pytest.mark.parametrize("data", [b"", b"hello\n", b"\x80\x04pickle"])
def test_another_kind_of_file_is_refused(tmp_path, data):
    assert "not a hexapla model" in refusal(tmp_path / "m", data)


@given(st.floats(0.001, 0.999), st.booleans())
def test_damage_anywhere_is_refused(saved, where, cut):
    data = bytearray(saved.read_bytes())
    at = int(where * len(data))
    data[at] ^= 1
    assert "is damaged" in refusal(saved.with_name("damaged"), data[:at] if cut else data)


def test_data_of_the_wrong_shape_is_refused_even_with_a_right_checksum(saved, tmp_path):
    body = saved.read_bytes().split(b"\n", 1)[1].replace(b"<f4", b"|O8", 1)
    assert "is damaged" in refusal(tmp_path / "m", b"hexapla-model 1 %08x\n" % zlib.crc32(body) + body)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "model") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
