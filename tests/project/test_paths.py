import pytest
from support.projects import ENGLISH, Repository, declare, write

import hexapla
from hexapla.project.paths import files_of


def targets_of(folder, source, target, languages, *present, more=""):
    declare(folder, [(source, target)], languages, more)
    for name in present or [source]:
        write(folder / name, "")
    files = files_of(hexapla.load_project(folder / "hexapla.toml"))
    return [path.relative_to(folder).as_posix() for file in files for path in file.targets.values()]


@pytest.mark.parametrize(
    ("target", "spelt"),
    [
        ("res/values-{lang}/strings.xml", ["de", "pt-rBR", "b+zh+Hans", "b+es+419"]),
        ("{lang}.lproj/a.strings", ["de", "pt-BR", "zh-Hans", "es-419"]),
        ("locale/{lang}/LC_MESSAGES/a.po", ["de", "pt_BR", "zh_Hans", "es_419"]),
        ("messages_{lang}.properties", ["de", "pt_BR", "zh_Hans", "es_419"]),
        ("_locales/{lang}/messages.json", ["de", "pt_BR", "zh_Hans", "es_419"]),
        ("Strings.{lang}.resx", ["de", "pt-BR", "zh-Hans", "es-419"]),
    ],
)
def test_each_platform_spells_languages_its_own_way(tmp_path, target, spelt):
    found = targets_of(tmp_path, "source", target, ["de", "pt-BR", "zh-Hans", "es-419"])
    assert found == [target.replace("{lang}", code) for code in spelt]


def test_a_folder_that_exists_or_a_code_that_is_given_decides(tmp_path):
    present = "en/a.po", "pt_BR/other.po", "sr@latin/other.po", "iw/other.po"
    languages, codes = ["pt-BR", "sr-Latn", "he", "zh-Hans"], "codes = {zh-Hans = 'cn'}"
    found = targets_of(tmp_path, "en/*.po", "{lang}/*.po", languages, *present, more=codes)
    assert found == ["pt_BR/a.po", "sr@latin/a.po", "iw/a.po", "cn/a.po"]


def test_a_glob_passes_by_its_own_translations_and_what_is_hidden_or_excluded(tmp_path):
    present = [f"docs/{name}.md" for name in ("a", "[id]/b", "de/a", "de/old", ".cache/c", "node_modules/d", "draft")]
    found = targets_of(
        tmp_path, "docs/**/*.md", "docs/{lang}/**/*.md", ["de"], *present, more="exclude = ['**/draft.md']"
    )
    assert found == ["docs/de/[id]/b.md", "docs/de/a.md"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("en.json", "../{lang}.json")], "not inside the project"),
        ([("en.json", "/{lang}.json")], "not inside the project"),
        ([("en.json", "out/{lang}.json")], "leads out of the project"),
        ([("en.json", ".git/{lang}.json")], "leads out of the project"),
        ([("en.json", "link-{lang}.json")], "would replace .*en.json"),
        ([("en.json", "{lang}.json"), ("de.json", "x/{lang}.json")], "would replace .*de.json"),
        ([("en.json", "x/{lang}.json"), ("de.json", "x/{lang}.json")], "would also be"),
        ([("en.json", "en.json")], "needs {lang}"),
        ([("*.json", "x/{lang}.json")], "needs the wildcards"),
        ([("no.json", "{lang}.json")], "no file matches no.json"),
        ([("en.json", "x/{lang}.yml")], "cannot be written in that format"),
        ([("a.txt", "{lang}.txt")], "cannot keep such a file"),
    ],
)
def test_no_write_leaves_the_project_or_replaces_a_source(tmp_path, files, message):
    repo = Repository(tmp_path / "project", files, ["de"])
    repo["en.json"] = repo["de.json"] = repo["a.txt"] = ENGLISH
    (tmp_path / "outside").mkdir()
    (repo.folder / "out").symlink_to(tmp_path / "outside")
    (repo.folder / "link-de.json").symlink_to("en.json")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(hexapla.InputError, match=message):
        repo.sync()
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("targets", "target", r"\[project\]: there is no setting 'target'; did you mean targets"),
        ('"pl"', '"Polish"', "'Polish' is not a language code"),
        ('"pl"', '"EN"', "en is named twice"),
        ("target =", "targte =", r"\[\[project.files\]\] 1: there is no setting 'targte'"),
        ("[project", "[other", r"no \[project\] table; `hexapla init`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, old, new, message):
    Repository(tmp_path).edit("hexapla.toml", old, new)
    with pytest.raises(hexapla.InputError, match=message):
        hexapla.load_project(tmp_path / "hexapla.toml")
