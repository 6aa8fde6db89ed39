"""What every monolingual format must do. A format that is registered without a sample fails here."""

import codecs
import difflib
import json
import random
from pathlib import Path

import pytest
from support.documents import shout, translated, translator_of
from support.files import put
from support.prose import SAMPLES as PROSE
from support.resources import KEYED, copy, lacking, only, units_of, update

from hexapla.core import limits
from hexapla.core.errors import InputError
from hexapla.core.languages import parse_pair
from hexapla.localisation.checking import FileCheck
from hexapla.localisation.job import FileJob
from hexapla.localisation.registry import MONOLINGUAL, monolingual_format, read_source
from hexapla.text.codes.masking import plain

SAMPLES = KEYED | PROSE
AWKWARD = [
    """She said "it's" & left <now> \\ \\n \\u0041 ]]> é 😀 中""",
    *("  both ends  ", "two\nlines\n", "\n[tab]\t*\n\n .x", "@home", "?", "# no: comment", "= - yes", "No", "12", "~"),
    "a\u00a0b\u2028c\u0085d\re */ // ; | >",
]
every = pytest.mark.parametrize("name", SAMPLES)
keyed = pytest.mark.parametrize("name", KEYED)


@pytest.fixture
def source(tmp_path, name):
    return put(tmp_path / "en" / name, SAMPLES[name])


@pytest.fixture
def target(source):
    return source if read_source(source).multilingual else source.parent.with_name("es") / source.name


def changed_lines(old, new):
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), n=0, lineterm="")
    return [line for line in lines if line[:2] not in ("--", "++", "@@")]


def translations(source, target):
    return {key: plain(unit.targets[0]) for key, unit in units_of(source, target).items() if unit.targets}


def test_every_format_has_a_sample(tmp_path):
    found = {monolingual_format(put(tmp_path / name, content)) for name, content in SAMPLES.items()}
    assert found == set(MONOLINGUAL.values())


@every
def test_an_engine_that_copies_gives_the_same_bytes(source):
    output, report, asked = translated(source, source.read_bytes(), {"copy": str}, "en-en")
    assert not report.failures and (asked or report.kept)
    assert output.read_bytes() == source.read_bytes()


@keyed
@pytest.mark.parametrize("saved", ["crlf", "marked", "utf-16"])
def test_a_file_is_saved_as_its_source_is(source, name, saved):
    text = SAMPLES[name]
    data = {
        "crlf": text.replace("\n", "\r\n").encode(),
        "marked": codecs.BOM_UTF8 + text.encode(),
        "utf-16": text.replace('"utf-8"', '"utf-16"').replace('"UTF-8"', '"UTF-16"').encode("utf-16"),
    }[saved]
    clean = [plain(unit.sources[0]) for unit in units_of(source).values()]
    output, _, _ = translated(source, data, {"copy": str}, "en-en")
    assert output.read_bytes() == data
    assert [plain(unit.sources[0]) for unit in units_of(source).values()] == clean


@every
def test_every_unit_has_one_source_and_its_own_key(source):
    units = list(read_source(source).target(None).units(parse_pair("en-ar")))
    assert len({unit.context.key for unit in units}) == len(units) > 2
    assert {(len(unit.sources), unit.status) for unit in units} == {(1, "wanted")}


@keyed
def test_a_comment_is_context(source, name):
    assert units_of(source)["first"].context.notes == ("" if name in ("i18next.json", "icu.json") else "A button")


@keyed
def test_awkward_characters_survive(source, target):
    update(source, target, copy)
    others = translations(source, target)
    for text in AWKWARD:
        update(source, target, only("first", text))
        assert translations(source, target) == others | {"first": text}


@keyed
def test_random_texts_survive_in_every_style_of_the_file(source, target):
    chance, pieces = random.Random(17), [*"aé😀 \n\t\"'\\<>&#:=@?*[].,-|%$/!", "\\u", "]]>"]
    for _ in range(15):
        texts = {key: "".join(chance.choices(pieces, k=chance.randint(0, 6))) for key in units_of(source)}
        texts = {
            key: text.replace("''", "'x").replace("''", "'x") + "b" * (not text.strip()) for key, text in texts.items()
        }
        update(source, target, lambda unit, texts=texts: [texts[unit.context.key]])
        assert translations(source, target) == texts


@keyed
def test_changing_one_string_changes_one_line(source, target):
    before = update(source, target, copy)
    after = update(source, target, only("first", "Abre la puerta"))
    old, new = changed_lines(before, after)
    assert old[1:].replace("Open the door", "Abre la puerta") == new[1:]


@keyed
def test_keys_that_go_and_come_back_give_the_same_translations_in_order(source, target):
    whole = update(source, target, copy)
    expected, chance = translations(source, target), random.Random(3)
    for _ in range(15):
        gone = [key for key in expected if chance.random() < 0.5 and not key.endswith("many")]
        update(source, target, lambda unit: None, drop=gone)
        assert all(expected[key] == text for key, text in translations(source, target).items())
        assert not {"first", "last"} & set(gone) & set(translations(source, target))
        text = update(source, target, lacking)
        assert translations(source, target) == expected
        assert text.rindex("Open the door") < text.index("Close the window")
        put(target, whole)


@keyed
def test_a_new_key_only_adds_lines(source, target):
    whole = update(source, target, copy)
    less = update(source, target, lambda unit: None, drop=["first"])
    assert all(line[0] == "-" for line in changed_lines(whole, less))
    assert update(source, target, lacking).split() == whole.split()


@keyed
def test_a_key_that_the_source_lost_is_obsolete(source, target, name):
    update(source, target, only("first", "Abre"))
    put(source, source.read_text().replace("first", "opening"))
    expected = {} if source == target else {"first": ["Abre"]}  # there it is renamed with its translations
    assert read_source(source).target(target).obsolete(parse_pair("en-es")) == expected
    assert ("Abre" in update(source, target, lambda unit: None)) == (source == target)


@keyed
def test_a_failure_is_left_out_and_a_second_run_asks_only_for_it(source):
    output, report, _ = translated(source, source.read_bytes(), {"a": lambda text: "door" not in text and shout(text)})
    assert len(report.failures) == 1 and "first" not in translations(source, output)
    assert output.read_text().count("Open the door") == read_source(source).multilingual
    _, report, asked = translated(source, source.read_bytes())
    assert [text for text, _ in asked] == ["Open the door"]
    assert translations(source, output)["first"] == "OPEN THE DOOR"


@keyed
def test_a_translated_file_is_a_memory_and_can_be_checked(source, target, tmp_path):
    update(source, target, only("first", "Abre la puerta"))
    with translator_of() as translator:
        FileJob(put(tmp_path / "a.txt", "Open the door\n"), tmp_path / "b.txt", "en-es", memories=[target]).run(
            translator
        )
        (finding,) = FileCheck(target, "en-es").run(translator).findings
    assert (tmp_path / "b.txt").read_text() == "Abre la puerta\n"
    assert (finding.key, finding.choice.text) == ("first", "Abre la puerta")


@every
def test_the_limit_on_size_holds(source, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        read_source(source)


@every
def test_a_damaged_file_is_read_or_refused_by_name(source):
    data, chance = source.read_bytes(), random.Random(5)
    for _ in range(60):
        at = chance.randrange(len(data))
        junk = bytes(chance.choices(b"\"'{}[]<>&*:\\-#\n \xff", k=chance.randint(0, 2)))
        put(source, data[:at] + junk + data[at + chance.choice([0, 1, 9, 9999]) :])
        try:
            units_of(source)
        except InputError as error:
            assert source.name in str(error)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{\n"a": "b",\n}', "line 3: cannot be read as JSON"),
        ("a.json", '{\n"a": "b"\n"c": "d"}', "line 3: cannot be read as JSON"),
        ("a.json", '{"a": "b"}\n{"a": "c"}', "line 2: cannot be read as JSON"),
        ("a.json", '{"a": "\\ud83d"}', "half of a surrogate pair"),
        ("a.json", " \n", "is empty"),
        ("a.json", '{"a": "é"}'.encode("cp1252"), "--encoding"),
        ("a.json", "[" * 100_000, "nested more than the limit"),
        ("a.arb", '{"a":' * 101 + "1" + "}" * 101, "nested more than the limit"),
        ("a.xcstrings", '{"a":' * 100_000, "nested more than the limit"),
        ("a.xcstrings", json.dumps({"strings": []}), "not a string catalogue"),
        ("a.yml", "a: b\n  c: d", "line 2: cannot be read as YAML"),
        ("a.yml", "a: b\n---\na: c", "line 3: a second document"),
        ("a.yml", "just words", "where keys should be"),
        ("a.yml", "a: " + "[" * 100_000, "nest"),
        ("a.yml", "- " * 101 + "a", "nested more than the limit"),
        ("a.xml", "<resources>\n<string name='a'>b & c</string></resources>", "cannot be read as XML.*line 2"),
        ("a.xml", "<resources>" + "<b>" * 300 + "</b>" * 300 + "</resources>", "cannot be read as XML"),
        ("a.resx", "<resources/>", "where this format has <root>"),
        ("a.stringsdict", "<plist><dict><key>a</key></dict></plist>", "needs one value"),
        ("a.stringsdict", "<plist>" + "<dict><key>a</key>" * 200 + "<true/>" + "</dict>" * 200 + "</plist>", "nested"),
        ("a.strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: not an entry"),
        ("a.strings", b"bplist00\0", "is compiled"),
        ("a.properties", "a=b\nc=C:\\users", "line 2: .u needs four"),
        ("a.ftl", "a = b\nc = { $d", "line 2: cannot be read as Fluent"),
        ("a.ftl", "a = " + "{" * 100_000, "nested more than the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_gets_a_clear_error(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        FileJob(put(tmp_path / name, content), tmp_path / f"out{Path(name).suffix}", "en-es")


@keyed
def test_an_output_that_cannot_be_read_is_not_overwritten(source, tmp_path):
    output = put(tmp_path / source.name, '{"a: [\\u')
    with pytest.raises(InputError, match=str(output)):
        FileJob(source, output, "en-es")


def test_yaml_aliases_are_never_expanded(tmp_path):
    lines = ["a0: &a0 [laugh]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40)), "z: &z [*z]"]
    output, _, asked = translated(tmp_path / "a.yml", "\n".join(lines))
    assert len(asked) == 1
    assert output.read_text() == "\n".join(lines).replace("laugh", "LAUGH")


@pytest.mark.parametrize(("name", "root"), [("a.xml", "resources"), ("a.resx", "root"), ("a.stringsdict", "plist")])
def test_xml_entities_neither_grow_nor_read_files(tmp_path, name, root):
    growing = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 9}">' for n in range(1, 12))
    for entities in (f'<!ENTITY e0 "laugh">{growing}', f'<!ENTITY e11 SYSTEM "{put(tmp_path / "own.txt", "mine")}">'):
        with pytest.raises(InputError, match="cannot be read as XML"):
            FileJob(put(tmp_path / name, f"<!DOCTYPE {root} [{entities}]><{root}>&e11;</{root}>"), None, "en-es")
