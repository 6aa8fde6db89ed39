"""A translation that so far holds only comments keeps them."""

import pytest
from support.engines import config_of, scripted

from hexapla import FileJob, Translator


@pytest.mark.parametrize(
    ("suffix", "source", "header"),
    [
        (".properties", "a=The house\n", "# Copyright\n! the team"),
        (".strings", '"a" = "The house";\n', "/* Copyright\n   the team */\n// 2020"),
        (".ftl", "a = The house\n", "### Copyright"),
        (".yml", "en:\n  a: The house\n", "# Copyright"),
    ],
)
def test_a_header_stays_and_is_written_once(tmp_path, suffix, source, header):
    (original := tmp_path / f"en{suffix}").write_text(source)
    (output := tmp_path / f"es{suffix}").write_text(header + "\n")
    with Translator(config_of(tmp_path, scripted("a", lambda _: "La casa"))) as translator:
        counts = [FileJob(original, output, "en-es").run(translator).translated for _ in range(2)]
    expected = source.replace("The house", "La casa").replace("en:", "es:")
    assert (counts, output.read_text()) == ([1, 0], f"{header}\n\n{expected}")
