"""What is particular to one keyed format, and how existing translations are kept."""

import json

import pytest
import yaml
from support.command import run
from support.documents import translated, translator_of
from support.files import put
from support.resources import KEYED, catalogue, copy, lacking, only, string_unit, units_of, update

from hexapla.core.errors import InputError
from hexapla.localisation.job import FileJob
from hexapla.text.codes.masking import plain


@pytest.fixture
def updated(tmp_path):
    def updated(suffix, source, target, answer=lacking, language="en-de", **options):
        path = tmp_path / f"de{suffix}"
        return update(put(tmp_path / f"en{suffix}", source), put(path, target), answer, language, **options)

    return updated


def asked_for(tmp_path, name, content=None):
    return {text for text, _ in translated(tmp_path / name, content or KEYED[name])[2]}


@pytest.mark.parametrize(
    ("language", "forms", "ordinals"),
    [
        ("ja", "other", "other"),
        ("de", "one other", "other"),
        ("fr", "one many other", "one other"),
        ("ar", "zero one two few many other", "other"),
    ],
)
def test_i18next_gets_the_forms_of_the_language(tmp_path, language, forms, ordinals):
    keys = units_of(put(tmp_path / "en.json", KEYED["i18next.json"]), None, f"en-{language}")
    assert [key.removeprefix("menu.file_") for key in keys if "file" in key] == forms.split()
    assert [key.rpartition("_")[2] for key in keys if "place" in key] == ordinals.split()


def test_a_translators_choice_of_rare_forms_stands(tmp_path):
    source = put(tmp_path / "en.json", '{"a_one": "{{count}} cat", "a_other": "{{count}} cats"}')
    units = units_of(source, put(tmp_path / "fr.json", '{"a_zero": "x", "a_one": "y", "a_other": "z"}'), "en-fr")
    assert {key: unit.status for key, unit in units.items()} == dict.fromkeys(
        ["a_zero", "a_one", "a_other"], "translated"
    )


def test_a_plural_or_list_is_written_whole_or_not_at_all(updated):
    source = '{"a_one": "x", "a_other": "y", "b": ["c", "d"], "e": {"f": "g", "h": 1}, "z": "z"}'
    answer = lambda unit: None if unit.context.key in ("a_one", "b.0", "e.f") else ["!"]  # noqa: E731
    assert json.loads(updated(".json", source, "", answer)) == {"z": "!"}


def test_a_list_never_shifts(updated):
    assert updated(".json", '["a", "b", "c"]', '["A"]', only("2", "C")) == '["A"]'
    assert updated(".json", '["a", "b"]', '["A", "B", "C"]', drop=["0"]) == '["A", "B"]'


def test_new_keys_take_the_translations_indentation_and_keep_its_order(updated):
    source = json.dumps({"a": "1", "b": {"c": "2"}, "d": "3"}, indent=2)
    result = updated(".json", source, json.dumps({"d": "D", "a": "A"}, indent="\t").replace("\n", "\r\n"))
    assert result == json.dumps({"d": "D", "a": "A", "b": {"c": "2"}}, indent="\t").replace("\n", "\r\n")


def test_keys_that_look_alike_stay_apart_and_the_last_duplicate_counts(tmp_path):
    source = put(tmp_path / "en.json", '{"a.b": "x", "a": {"b": "y"}, "c": "z"}')
    units = units_of(source, put(tmp_path / "de.json", '{"c": "old", "c": "new"}'))
    assert [(plain(unit.sources[0]), unit.targets) for unit in units.values()] == [
        ("x", []),
        ("y", []),
        ("z", [["new"]]),
    ]


def test_an_extensions_changed_message_gets_its_placeholders(updated):
    entry = {"message": "Hi $A$", "description": "d", "placeholders": {"a": {"content": "$1"}}}
    result = updated(".json", json.dumps({"k": entry}), '{"k": {"message": "Hallo"}}', only("k", "Hallo $A$"))
    assert json.loads(result) == {"k": {"message": "Hallo $A$", "placeholders": entry["placeholders"]}}


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        ("messages.json", "The dog|A button|USER"),
        ("a.yml", ":day|false|common"),
        ("a.xml", "the house|@string|ff0000|%|Hortus"),
        ("a.xcstrings", "Hortus|%arg|all.files"),
        ("a.ftl", "masculine|brand|PLATFORM"),
        ("a.resx", "the button|microsoft|N2"),
    ],
)
def test_engines_get_only_prose(tmp_path, name, hidden):
    asked = " ".join(asked_for(tmp_path, name)).replace("50%", "")
    assert [word for word in hidden.split("|") if word in asked] == []


def test_arb_names_its_language_and_descriptions_follow_their_keys(tmp_path, updated):
    assert '"@@locale": "pt_BR"' in translated(tmp_path / "a.arb", KEYED["a.arb"], language="en:pt-BR")[0].read_text()
    source = '{"a": "x", "@a": {}, "b": "y", "@b": {}}'
    assert list(json.loads(updated(".arb", source, '{"a": "X"}'))) == ["a", "b"]
    assert list(json.loads(updated(".arb", source, '{"a": "X", "@a": {}, "c": "Z", "@c": {}}'))) == [
        "a",
        "@a",
        "b",
        "@b",
    ]


def test_rails_names_its_language(tmp_path):
    output, _, _ = translated(tmp_path / "en.yml", KEYED["a.yml"], language="en-no")
    assert list(yaml.safe_load(output.read_text())) == ["no"]
    with pytest.raises(InputError, match="its target language is no, not de"):
        FileJob(tmp_path / "en.yml", output, "en-de")
    with pytest.raises(InputError, match="its language is en"):
        units_of(tmp_path / "en.yml", tmp_path / "en.yml")


def test_yaml_blocks_move_with_their_keys(updated):
    result = updated(".yml", "en:\n  a: x\n  b:\n    c: |\n      one\n       two\n", "de:\n      a: X # mine\n")
    assert yaml.safe_load(result) == {"de": {"a": "X", "b": {"c": "one\n two\n"}}}
    assert result.startswith("de:\n      a: X # mine\n")


def test_yaml_blocks_go_into_a_flow_mapping(updated):
    result = updated(".yml", "a:\n  b: x\n  c: one, two\n  d:\n    e: y\n", "a: {b: X}\n")
    assert yaml.safe_load(result) == {"a": {"b": "X", "c": "one, two", "d": {"e": "y"}}}


def test_an_alias_of_what_was_left_out_leaves_the_file_readable(updated):
    result = updated(".yml", "a: &a {b: x}\nc:\n  <<: *a\n  d: y\ne: *a\n", "", only("c.d", "Y"))
    assert yaml.safe_load(result) == {"c": {"d": "Y"}, "e": None}


def test_a_translators_own_plural_or_plain_text_stays(updated):
    target = "pl:\n  a:\n    one: x\n    few: y\n"
    assert updated(".yml", "en:\n  a: '%{count} new'\n", target, language="en-pl") == target
    assert updated(".yml", "en:\n  a: {one: x, other: y}\n", "ja:\n  a: z\n", language="en-ja") == "ja:\n  a: z\n"


def test_androids_language_folder_gets_only_translations(tmp_path):
    source = put(tmp_path / "values/strings.xml", KEYED["a.xml"])
    text = update(source, tmp_path / "values-de/strings.xml", copy)
    assert not any(name in text for name in ('"address"', '"same"', '"red"'))
    assert "<item>@string/first</item>" in text


def test_android_declares_what_a_new_string_uses(tmp_path, updated):
    updated(".xml", KEYED["a.xml"], '<resources>\n    <string name="last">Zu</string>\n</resources>')
    units = units_of(tmp_path / "en.xml", tmp_path / "de.xml", "en-de")
    assert plain(units["styled"].targets[0]) == plain(units["styled"].sources[0]).replace("&app;", "Hortus")


def test_android_markup_from_a_memory_is_markup_again(updated):
    result = updated(".xml", '<resources><string name="a"><b>x</b></string></resources>', "", only("a", "<b>y</b> <z>"))
    assert "><b>y</b> &lt;z&gt;<" in result


def test_a_catalogue_is_translated_in_place_and_marked_for_review(tmp_path):
    path = put(tmp_path / "a.xcstrings", KEYED["a.xcstrings"])
    with translator_of() as translator:
        FileJob(path, path, "en-fr").run(translator)
        FileJob(path, path, "en-de").run(translator)
    expected = {
        "de": string_unit("OPEN THE DOOR", "needs_review"),
        "en": string_unit("Open the door"),
        "fr": string_unit("Ouvrir"),
    }
    strings = json.loads(path.read_text())["strings"]
    assert list(strings["first"]["localizations"].items()) == list(expected.items())
    assert path.read_text() == catalogue(strings)


def test_properties_keep_their_encoding(updated, tmp_path):
    assert updated(".properties", "a=x\n", "", only("a", "é😀")) == "a=\\u00e9\\ud83d\\ude00\n"
    assert updated(".properties", "a=x\nb=y\n", "a=ü", only("b", "é")) == "a=ü\nb=é"
    updated(".properties", "a=x\nb=y\n", "a=ü\n".encode("latin-1"), only("b", "é€"))
    assert (tmp_path / "de.properties").read_bytes() == "a=ü\nb=é\\u20ac\n".encode("latin-1")


def test_only_a_message_format_doubles_apostrophes(tmp_path):
    output, _, _ = translated(tmp_path / "a.properties", "a=The end\nb=The {0}\n", {"a": lambda text: f"L'{text}"})
    assert output.read_text() == "a=L'The end\nb=L''The {0}\n"


def test_fluent_variants_are_whole_sentences(tmp_path):
    asked = asked_for(tmp_path, "a.ftl")
    assert {"The house has no files today", "The house has one file today", "The preferences"} <= asked
    assert "   *[other] THE OPTIONS\n" in (tmp_path / "a-out.ftl").read_text()


def test_signs_in_a_fluent_variant_stay_text(tmp_path):
    source = "a =\n    { $n ->\n        [one] it's ## '{ $n }'\n       *[other] l'#'s\n    }\n"
    assert translated(tmp_path / "a.ftl", source, language="en-de")[0].read_text() == source.replace(
        "it's", "IT'S"
    ).replace("l'#'s", "L'#'S")


def test_the_command_translates_a_resource_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "hexapla.toml", '[engines.loud]\ntype = "command"\ncommand = ["tr", "a-z", "A-Z"]\n')
    put(tmp_path / "en.json", '{"a": "Open the door"}')
    assert run("translate en.json --lang en-de -o de.json").exit_code == 0
    assert (tmp_path / "de.json").read_text() == '{"a": "OPEN THE DOOR"}'
    with pytest.raises(InputError, match="cannot be written in that format"):
        run("translate en.json --lang en-de -o de.yml")
