import pytest
from support.projects import write

import hexapla

ANDROID = '<resources><string name="a">A</string></resources>'
NOISE = [
    "package.json",
    "ms/package.json",
    "README.md",
    "src/api/it.json",
    "node_modules/x/en.json",
    "node_modules/x/fr.json",
]


def found_in(folder, names, **options):
    for name in [*names, *NOISE]:
        write(folder / name, "<resources/>" if "colors" in name else ANDROID)
    project = hexapla.init_project(folder, **options)
    return [(file.source, file.target) for file in project.files], list(project.targets)


@pytest.mark.parametrize(
    ("source", "target", "spelt"),
    [
        ("locales/en.json", "locales/{lang}.json", "pt-BR"),
        ("public/en-US/app.json", "public/{lang}/app.json", "pt-BR"),
        ("_locales/en/messages.json", "_locales/{lang}/messages.json", "pt_BR"),
        ("l10n/my_app_en.arb", "l10n/my_app_{lang}.arb", "pt_BR"),
        ("config/locales/devise.en.yml", "config/locales/devise.{lang}.yml", "pt-BR"),
        ("res/values/strings.xml", "res/values-{lang}/strings.xml", "pt-rBR"),
        ("App/Base.lproj/Main.strings", "App/{lang}.lproj/Main.strings", "pt-BR"),
        ("i18n/messages.properties", "i18n/messages_{lang}.properties", "pt_BR"),
        ("Strings.resx", "Strings.{lang}.resx", "pt-BR"),
        ("po/app.pot", "po/{lang}.po", "pt_BR"),
        ("locale/app.pot", "locale/{lang}/LC_MESSAGES/app.po", "pt_BR"),
        ("locale/en/LC_MESSAGES/django.po", "locale/{lang}/LC_MESSAGES/django.po", "pt_BR"),
        ("src/locale/messages.xlf", "src/locale/messages.{lang}.xlf", "pt-BR"),
        ("docs/guide.md", "docs/{lang}/guide.md", "pt-BR"),
    ],
)
def test_each_platforms_layout_is_found(tmp_path, source, target, spelt):
    names = [source, target.replace("{lang}", "de"), target.replace("{lang}", spelt)]
    names += ["res/values/colors.xml", "res/values-night/colors.xml"]
    assert found_in(tmp_path, names) == ([(source, target)], ["de", "pt-BR"])


def test_a_languages_folder_becomes_a_glob(tmp_path):
    names = ["i18n/en/a.json", "i18n/en/b.json", "i18n/fr/a.json"]
    assert found_in(tmp_path, names) == ([("i18n/en/*.json", "i18n/{lang}/*.json")], ["fr"])


def test_a_project_with_no_translation_needs_its_languages_and_keeps_its_engines(tmp_path):
    write(tmp_path / "hexapla.toml", '[engines.a]\ntype = "apertium"')
    with pytest.raises(hexapla.InputError, match="--targets"):
        found_in(tmp_path, ["res/values/strings.xml"])
    assert found_in(tmp_path, [], targets=["es"]) == (
        [("res/values/strings.xml", "res/values-{lang}/strings.xml")],
        ["es"],
    )
    assert list(hexapla.load_config(tmp_path / "hexapla.toml").engines) == ["a"]
    with pytest.raises(hexapla.InputError, match=r"has a \[project\] already"):
        hexapla.init_project(tmp_path)


def test_with_nothing_to_translate_nothing_is_written(tmp_path):
    with pytest.raises(hexapla.InputError, match="Found no file in en"):
        found_in(tmp_path, [])
    assert not (tmp_path / "hexapla.toml").exists()
