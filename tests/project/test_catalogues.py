import difflib
import subprocess

import pytest
from support.command import need_program
from support.documents import compiled, po
from support.projects import Repository, notes
from translate.storage import xliff

FILES = '#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""'
TEMPLATE = f'#: a.c:1\nmsgid "Open"\nmsgstr ""\n\n#: a.c:2\nmsgid "Delete the file"\nmsgstr ""\n\n{FILES}\n'
GERMAN = '# Checked\nmsgid "Open"\nmsgstr ""\n"Öff"\n"nen"\n\nmsgid "Delete the file"\nmsgstr "Datei löschen"\n'


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path, [("app.pot", "{lang}.po")])
    repo["app.pot"] = po(TEMPLATE, "", "nplurals=INTEGER; plural=EXPRESSION;", "CHARSET")
    repo["de.po"] = po(GERMAN, "de")
    return repo


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def msgmerge(repo, *options):
    for name in ("de.po", "pl.po"):
        subprocess.run(
            [need_program("msgmerge"), "-qU", "--backup=off", *options, name, "app.pot"], cwd=repo.folder, check=True
        )


def test_a_catalogue_keeps_its_lines_and_a_new_one_gets_its_languages_forms(repo):
    before = repo["de.po"]
    repo.sync()
    assert not any(line.startswith("-") for line in changed_lines(before, repo["de.po"]))
    polish = compiled(repo.folder / "pl.po")
    assert (polish.gettext("Open"), polish.ngettext("%d file", "%d files", 5)) == ("~Open", "~%d files")
    assert repo["pl.po"].count("msgstr[") == 3
    assert repo.authors() == {"Open": "h", "Delete the file": "h", "%d file": "d"}
    repo.assert_settled()


@pytest.mark.parametrize("new", ["Do not delete the file", "Bin"])
def test_a_changed_message_takes_the_place_of_the_old_one(repo, new):
    repo.sync()
    before = repo["de.po"]
    repo.edit("app.pot", "Delete the file", new)
    [note] = notes(repo.sync(), "replaced")
    assert (note.earlier_text, note.text, len(repo.asked)) == ("Datei löschen", f"~{new}", 2)
    assert [line for line in changed_lines(before, repo["de.po"]) if line[0] == "-"] == [
        '- msgid "Delete the file"',
        '- msgstr "Datei löschen"',
    ]
    repo.assert_settled()


@pytest.mark.parametrize("options", [(), ("--previous",)])
def test_entries_that_msgmerge_made_fuzzy_are_stale(repo, options):
    repo.sync()
    repo.edit("app.pot", "Delete the", "Do not delete the")
    msgmerge(repo, *options)
    assert [one.stale for one in repo.check().languages] == [1, 1]
    [note] = notes(repo.sync(), "replaced")
    assert (note.earlier_source, note.earlier_text) == ("Delete the file", "Datei löschen")
    assert not notes(repo.report.languages[1], "replaced")
    for name in ("de.po", "pl.po"):
        assert compiled(repo.folder / name).gettext("Do not delete the file") == "~Do not delete the file"
    repo.assert_settled()


def test_a_fuzzy_entry_is_stale_on_the_first_run_but_not_when_a_person_marks_it_later(repo):
    repo.edit("de.po", 'msgid "Delete', '#, fuzzy\nmsgid "Delete')
    assert [note.earlier_text for note in notes(repo.sync(), "replaced")] == ["Datei löschen"]
    repo.edit("de.po", "# Checked", "# Checked\n#, fuzzy")
    repo.assert_settled()


def test_a_changed_plural_is_stale_and_a_translators_form_stays_beside_a_new_one(repo):
    repo["de.po"] += "\n" + FILES.replace('[0] ""', '[0] "%d Datei"') + "\n"
    repo.sync()
    german = compiled(repo.folder / "de.po")
    assert [german.ngettext("%d file", "", count) for count in (1, 2)] == ["%d Datei", "~%d files"]
    repo.edit("app.pot", "%d files", "%d old files")
    repo.sync()
    assert compiled(repo.folder / "pl.po").ngettext("%d file", "", 5) == "~%d old files"
    repo.assert_settled()


def test_approving_a_machine_translation_makes_it_a_persons(repo):
    repo.sync()
    repo.edit("pl.po", '#, fuzzy\nmsgid "Open"', 'msgid "Open"')
    repo.sync()
    assert repo.authors("pl") == {"Open": "e", "Delete the file": "d", "%d file": "d"}


def test_a_new_context_costs_nothing_and_a_draft_stays_one(repo):
    repo.sync()
    repo.edit("app.pot", 'msgid "Open"', 'msgctxt "menu"\nmsgid "Open"')
    repo.sync()
    assert repo.asked == []
    assert '\n#: a.c:1\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "Öffnen"' in repo["de.po"]
    assert '#, fuzzy\nmsgctxt "menu"' in repo["pl.po"]
    repo.assert_settled()


def xliff_1(units):
    body = "".join(f'\n   <trans-unit id="{key}"><source>{text}</source></trans-unit>' for key, text in units.items())
    file = f'<file original="a" source-language="en" datatype="plaintext">\n  <body>{body}\n  </body></file>'
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'


def xliff_2(units):
    def segments(text):
        return "".join(f"<segment><source>{one}</source></segment>" for one in text.replace("<x", "<ph").split("|"))

    body = "".join(f'\n  <unit id="{key}">{segments(text)}</unit>' for key, text in units.items())
    file = f'<file id="a">{body}\n</file>'
    return f'<xliff version="2.0" srcLang="en" xmlns="urn:oasis:names:tc:xliff:document:2.0">{file}</xliff>'


@pytest.mark.parametrize("make", [xliff_1, xliff_2])
def test_xliff_follows_its_template(tmp_path, make):
    repo = Repository(tmp_path, [("en.xlf", "{lang}.xlf")], ["de"])
    units = {"a": 'Hello <x id="1"/>', "b": "Delete it", "c": "Gone", "d": "One.|Two."}
    repo["en.xlf"] = make(units)
    repo.sync()
    repo.edit("de.xlf", "~Hello", "Hallo")
    repo.edit("de.xlf", "~Delete it", "Löschen")
    repo["en.xlf"] = make({"first": "New", "renamed": units["a"], "b": "Do not delete it", "d": units["d"]})
    german = repo.sync()
    assert [text for _, text in repo.asked] == ["Do not delete it", "New"]
    assert [note.earlier_text for note in notes(german, "replaced")] == ["Löschen"]
    text = repo["de.xlf"]
    assert "Gone" not in text and text.index("~New") < text.index("Hallo <") < text.index("~Do not") < text.index(
        "~One"
    )
    if make is xliff_1:
        assert [unit.target for unit in xliff.xlifffile.parsestring(text.encode()).units][::2] == [
            "~New",
            "~Do not delete it",
        ]
    repo.assert_settled()
    repo["en.xlf"] = make({"b": "Delete it"})
    repo.sync()
    assert (repo.asked, "Löschen" in repo["de.xlf"]) == ([], True)


def test_xliff_shows_a_changed_source_with_no_lock_and_a_lost_code(tmp_path):
    repo = Repository(tmp_path, [("en.xlf", "{lang}.xlf")], ["de"])
    repo["en.xlf"] = xliff_1({"a": "Do not delete", "b": 'Hi <x id="1"/>'})
    repo["de.xlf"] = xliff_1({"a": "Delete", "b": 'Hi <x id="1"/>'}).replace(
        "</source>", "</source><target>Text</target>"
    )
    [german] = repo.check().languages
    assert [(note.kind, note.key) for note in german.notes] == [("stale", "a/a"), ("broken", "a/b")]


def test_the_check_finds_swapped_arguments_and_a_blank_plural_form(tmp_path):
    repo = Repository(tmp_path, [("a.pot", "{lang}.po")], ["de"])
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'
    entries = (
        '#, c-format\nmsgid "Copy %s to %d"\nmsgstr "{}"\n\n'
        '#, c-format\nmsgid "%d dog"\nmsgid_plural "%d dogs"\nmsgstr[0] "{}"\nmsgstr[1] ""\n'
    )
    repo["a.pot"], repo["de.po"] = header + entries.format("", ""), header + entries.format("%d nach %s", "%d Hund")
    found = [(note.kind, note.source) for note in repo.check().languages[0].notes]
    assert found == [("broken", "Copy %s to %d"), ("missing", "%d dog")]
