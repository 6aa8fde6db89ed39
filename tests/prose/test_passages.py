"""What holds for every format without keys: any text stays text, and a translation reads back as its source does."""

import random
import re

import pytest
from support.documents import shout, translated
from support.files import put
from support.projects import Repository
from support.prose import BODY, SAMPLES, answered, asked, word_document

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import UnitError
from hexapla.localisation.registry import read_source
from hexapla.text.codes.masking import Code, joined, plain

PAIR = LanguagePair("en", "es")
SYNTAX = (
    *"* ** _ ` ``` # - + 1. > | \\ [ ] ( ) ! < <b> </p> <!-- & &amp; ~~ : $ {{ }} {% \" ' --> = --- . ... ♪".split(),  # noqa: SIM905
    *("ANN:", "{\\an8}", "42", "日本語です", "「引用」", "00:00:01,000 --> 00:00:02,000", "word"),
)
every_sample = pytest.mark.parametrize("name", SAMPLES)


def noise(generator):
    count = generator.randint(0, 4)
    return "".join(generator.choice(SYNTAX) + generator.choice(["", " ", "\n", "\n\n"]) for _ in range(count))


def with_noise(content, generator):
    parts = [f"{noise(generator)}one two{noise(generator)}" if isinstance(part, str) else part for part in content]
    return joined([noise(generator), *parts, noise(generator)])


def letters(content):
    return re.sub(r"\s", "", "".join(part for part in content if isinstance(part, str)))


@every_sample
def test_a_copy_is_the_same_file(tmp_path, name):
    source = put(tmp_path / name, SAMPLES[name])
    assert answered(source, str, "en-en").read_bytes() == source.read_bytes()


@every_sample
def test_any_text_reads_back_as_text_in_the_same_passages(tmp_path, name):
    source = read_source(put(tmp_path / name, SAMPLES[name]))
    for seed in range(60):
        generator = random.Random(seed)
        contents = [with_noise(passage.content, generator) for passage in source.passages]
        written = source.render(dict(enumerate(contents)), PAIR)
        again = [passage.content for passage in read_source(put(tmp_path / f"out-{name}", written)).passages]
        assert list(map(letters, again)) == list(map(letters, contents)), seed
        keys = [[{part.key for part in one if isinstance(part, Code)} for one in side] for side in (again, contents)]
        assert keys[0] == keys[1], seed
        assert source.render(dict(enumerate(again)), PAIR) == written, seed


@every_sample
def test_plain_text_from_a_memory_gets_its_codes_back(tmp_path, name):
    source = read_source(put(tmp_path / name, SAMPLES[name]))
    contents = {at: joined(["¡", *passage.content]) for at, passage in enumerate(source.passages)}
    assert source.render({at: [plain(one)] for at, one in contents.items()}, PAIR) == source.render(contents, PAIR)


@every_sample
@pytest.mark.parametrize("text", [" ", "a\x01"])
def test_a_translation_that_cannot_be_written_is_refused(tmp_path, name, text):
    with pytest.raises(UnitError):
        read_source(put(tmp_path / name, SAMPLES[name])).check(0, [text])


@every_sample
def test_translate_fills_every_passage(tmp_path, name):
    output, report, _ = translated(tmp_path / name, SAMPLES[name])
    assert not report.failures
    assert sorted(asked(output)) == sorted(map(shout, asked(tmp_path / name)))


@pytest.mark.parametrize(
    ("name", "old", "new", "edit"),
    [
        ("a.md", "Ask a friend", "Ask a neighbour", ("Buy seeds", "Kauf\n      Samen")),
        ("a.html", "in winter", "in spring", ("Buy seeds", "Kauf\n  Samen &copy;")),
        ("a.srt", "The end", "The start", ("the dog is.", "der\nHund auch.")),
        ("a.vtt", "Are you cold", "Are you warm", ("No.", "Nein,\nnie.")),
    ],
)
def test_sync_keeps_an_edit_to_the_letter_and_touches_only_what_changed(tmp_path, name, old, new, edit):
    project = Repository(tmp_path, [(name, f"{{lang}}-{name}")], ["de"])
    project[name] = SAMPLES[name]
    project.sync(lambda text: f"¡{text}")
    project.edit(f"de-{name}", *edit)
    before = project[f"de-{name}"]
    project.edit(name, old, new)
    project.sync(lambda text: f"¡{text}")
    assert [new in text for _, text in project.asked] == [True]
    assert project[f"de-{name}"] == before.replace(old, new)
    project.assert_settled()


def test_sync_asks_only_for_a_word_documents_changed_paragraph(tmp_path):
    project = Repository(tmp_path, [("a.docx", "{lang}.docx")], ["de"])
    put(tmp_path / "a.docx", SAMPLES["a.docx"])
    project.sync(shout)
    before = asked(tmp_path / "de.docx")
    put(tmp_path / "a.docx", word_document(BODY.replace("Buy seeds", "Sell seeds")))
    project.sync(shout)
    assert project.asked == [("de", "Sell seeds")]
    assert asked(tmp_path / "de.docx") == [text.replace("BUY", "SELL") for text in before]
    project.assert_settled()
