import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.documents import compiled, po, preferring, shout, translated
from support.files import put
from translate.storage import pypo

from hexapla import combine, make_corpus
from hexapla.core.errors import InputError
from hexapla.localisation.job import FileJob
from hexapla.pipeline.options import Options

RUSSIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
FILES = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""'
KEPT = r"""# A translator's note
#: main.c:1   main.c:2
msgid   "Bell\a, escape \033 and " "caf\303\251"
msgstr ""
"Campana\a, escape \033 "
"y café"

#, fuzzy
msgid "New"
msgstr "Viejo"

#, read-only
msgid "Acme"
msgstr ""

#, fuzzy, c-format
#~ msgid "Gone %s"
#~ msgstr "Ido %s"
"""


def test_only_untranslated_entries_change(tmp_path):
    before = '\n#. A verb\n#: a.c:3\n#, c-format\n#| msgid "Opened"\nmsgctxt "menu"\nmsgid "Open %s\\n"\nmsgstr ""'
    output, report, asked = translated(tmp_path / "a.po", po(KEPT + before), context="An editor")
    after = before.replace("#,", "#, fuzzy,").replace('msgstr ""', 'msgstr "OPEN %s\\n"')
    after = after.replace('#| msgid "Opened"\n', "")
    assert output.read_text() == po(KEPT + "\n# Machine translation by loud, to be reviewed." + after)
    assert (report.translated, report.kept, report.locked) == (1, 2, 1)
    assert [(text, job.context) for text, job in asked] == [("Open <x1/>", "An editor\nmenu\nA verb")]
    assert compiled(output).pgettext("menu", "Open %s\n") == "OPEN %s\n"
    assert pypo.pofile.parsefile(str(output)).findunit("Open %s\n").isfuzzy()


def test_an_entry_that_msgmerge_made_fuzzy_is_translated_again_and_its_text_kept(tmp_path):
    entry = '#, fuzzy\n#| msgid "Delete it"\nmsgid "Do not delete it"\nmsgstr "Bórralo"'
    output, _, _ = translated(tmp_path / "a.po", po(entry))
    assert compiled(output).gettext("Do not delete it") == "DO NOT DELETE IT"
    assert "# Earlier translation: Bórralo\n" in output.read_text()
    assert translated(tmp_path / "b.po", output.read_text())[2] == []


def test_each_plural_form_comes_from_a_number_that_takes_it(tmp_path):
    forms = {"<g1>21</g1> files": "<g1>21</g1> файл", "<g1>2</g1> files": "<g1>2 файла</g1>"}
    engine = {"ru": lambda text: forms.get(text, "<g1>5</g1> файлов")}
    output, _, _ = translated(tmp_path / "a.po", po(FILES, "ru", RUSSIAN), engine, "en-ru")
    said = [compiled(output).ngettext("One file", "%d files", n) % n for n in (1, 3, 11, 21)]
    assert said == ["1 файл", "3 файла", "11 файлов", "21 файл"]


@pytest.mark.parametrize(
    ("language", "forms", "one"),
    [
        ("es", 2, "ONE FILE"),
        ("fr", 2, "%d FILES"),
        ("ja", 1, "%d FILES"),
        ("pl", 3, "ONE FILE"),
        ("ar", 6, "ONE FILE"),
        ("sw", 2, "ONE FILE"),
    ],
)
def test_a_template_gets_the_header_of_its_language(tmp_path, language, forms, one):
    template = "#, fuzzy\n" + po(FILES, "", "nplurals=INTEGER; plural=EXPRESSION;", "CHARSET")
    output, _, _ = translated(tmp_path / "a.pot", template, language=f"en-{language}")
    assert output.read_text().count("msgstr[") == forms
    assert compiled(output).ngettext("One file", "%d files", 1) == one
    assert compiled(output).info()["language"] == language


@pytest.mark.parametrize(
    ("flag", "source", "answer", "expected"),
    [
        ("c", "%s ate %d", "<x2/> por <x1/>", "%2$d por %1$s"),
        ("python", "%s ate %d", "<x2/> por <x1/>", None),
        ("python", "%(a)s ate %(b)d", "<x2/> por <x1/>", "%(b)d por %(a)s"),
        ("c", "%d%% sure", "<x1/> % seguro", "%d %% seguro"),
        ("c", "Half of %s", "50% de <x1/>", "50%% de %s"),
        ("python-brace", "{a:>{w}} in {{b}}", "<x1/> en {b}", "{a:>{w}} en {{b}}"),
        ("sh", "Hi $USER", "Hola <x1/>", "Hola $USER"),
        ("sh", "Five dollars, $USER", "$five, <x1/>", None),
        ("qt", "%1 of %2", "<x2/> de <x1/>", "%2 de %1"),
        ("c", "Open %s", "Abrir", None),
        ("c", "%zu of %'lld at % d", "<x1/> de <x2/> en <x3/>", "%zu de %'lld en % d"),
        ("java-printf", "%1$,d on %2$tB", "<x2/>: <x1/>", "%2$tB: %1$,d"),
        ("java", "Cannot open {0}", "Impossible d'ouvrir <x1/>", "Impossible d''ouvrir {0}"),
        ("java", "Can''t open ''{0}''", "L'accès à '<x1/>'", "L''accès à ''{0}''"),
        ("java", "Put '{' before {0}", "<x1/> avant l'<x2/>", "'{' avant l''{0}"),
        (
            "java",
            "Got {0,choice,0#none|0<{0,number} files}",
            "J'ai <x1/>",
            "J''ai {0,choice,0#none|0<{0,number} files}",
        ),
        ("icu-message", "Cannot open {0}", "Impossible d'ouvrir <x1/>", "Impossible d''ouvrir {0}"),
        ("csharp", "Cannot open {0,-8:N2}", "Impossible d'ouvrir <x1/>", "Impossible d'ouvrir {0,-8:N2}"),
        ("gcc-internal", "bad %qD in %<x%>", "mal <x1/> en <x2/>x<x3/>", "mal %qD en %<x%>"),
        ("go", "%s ate %d", "<x2/> por <x1/>", None),
        ("php", "Page %'05d", "Página <x1/>", "Página %'05d"),
        ("ruby", "%<n>05.1f of %{all}", "<x1/> de <x2/>", "%<n>05.1f de %{all}"),
        ("object-pascal", "%1:s of %0:d", "<x2/> de <x1/>", "%0:d de %1:s"),
        ("lisp", "Open ~10,'0d", "Abrir ~ <x1/>", "Abrir ~~ ~10,'0d"),
        ("ycp", "Half of %1", "50% de <x1/>", "50%% de %1"),
        ("possible-c", "Half of %s", "50% de <x1/>", "50%% de %s"),
        ("no-c", "50% discount", "50% de descuento", "50% de descuento"),
    ],
)
def test_format_strings_pass_the_check_or_stay_untranslated(tmp_path, flag, source, answer, expected):
    entry = f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""'
    output, report, _ = translated(tmp_path / "a.po", po(entry), {"one": lambda _: answer})
    assert compiled(output).gettext(source) == (expected or source)
    assert len(report.failures) == (expected is None)


def test_old_charsets_and_windows_line_ends(tmp_path):
    text = po('msgid "Year"\nmsgstr "Año"\n\nmsgid "Euro"\nmsgstr ""', charset="ISO-8859-1").replace("\n", "\r\n")
    output, _, _ = translated(tmp_path / "a.po", text.encode("latin-1"), {"one": lambda _: "€ uno"})
    assert list(map(compiled(output).gettext, ["Year", "Euro"])) == ["Año", "€ uno"]
    assert b"\n" not in output.read_bytes().replace(b"\r\n", b"")


def test_a_file_without_a_header_gets_one(tmp_path):
    output, _, _ = translated(tmp_path / "a.po", 'msgid "Café"\nmsgstr ""')
    assert compiled(output).gettext("Café") == "CAFÉ"


def test_a_length_limit_takes_the_best_that_fits(tmp_path):
    engines = {"a": lambda _: "Guardar cambios", "c": lambda _: "Guardar"}
    entries = "\n\n".join(f'#, max-length:{n}\nmsgctxt "{n}"\nmsgid "Save"\nmsgstr ""' for n in (20, 8, 5))
    output, report, _ = translated(tmp_path / "a.po", po(entries), engines, options=preferring("Guardar cambios"))
    assert [compiled(output).pgettext(n, "Save") for n in ("20", "8", "5")] == ["Guardar cambios", "Guardar", "Save"]
    assert [failure.reason for failure in report.failures] == ["no translation fits its length limit"]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_budget_goes_to_the_unit_whose_first_answer_does_not_fit(tmp_path, names):
    engines = dict(zip(names, [lambda _: "Guardar cambios", lambda _: "Guardar"], strict=True))
    entry = 'msgid "Save it all"\nmsgstr ""\n\n#, max-length:8\nmsgid "Save"\nmsgstr ""'
    output, report, _ = translated(tmp_path / "a.po", po(entry), engines, options=Options(budget=1.5))
    assert (compiled(output).gettext("Save"), report.flags) == ("Guardar", {})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (po('msgid "Open\nmsgstr ""'), "line 7"),
        (po('msgid "Open"\n\nmsgid "Close"\nmsgstr ""'), "line 9"),
        (po('msgid "Open"'), "line 7: the entry lacks"),
        (po(FILES, plural="nplurals=2; plural=__import__('os');"), "Plural-Forms"),
        (po(FILES, plural="nplurals=2; plural=n;"), "Plural-Forms"),
        (po(FILES, "de"), "target language is de, not es"),
        ("", "no entries"),
    ],
    ids=range(7),
)
def test_mistakes_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        translated(tmp_path / "a.po", content)
    assert not (tmp_path / "a-out.po").exists()


bits = st.sampled_from(["a", "é", " ", "\n", "\t", '"', "\\", "%s", "%d", "%%", "<b>", "</b>", "& ", "\u2028", "{x}"])


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.lists(bits, min_size=1, max_size=8).map("".join), min_size=10))
def test_whatever_the_messages_hold_gettext_reads_their_translations(tmp_path, sources):
    entries = (f'#, c-format\nmsgid "{pypo.escapeforpo(source)}"\nmsgstr ""' for source in sorted(sources))
    engine = {"one": lambda text: text.replace("é", "ü")}
    output, report, _ = translated(tmp_path / "a.po", po("\n\n".join(entries)), engine)
    assert not report.failures
    catalogue = compiled(output)
    assert {source: catalogue.gettext(source) for source in sources} == {s: s.replace("é", "ü") for s in sources}


def test_icu_messages_in_a_catalogue(tmp_path):
    source = "{n, plural, one {# file} other {# files}}\n"
    entries = f'msgid "{source[:-1]}\\n"\nmsgstr ""\n\nmsgid "{{n, plural, one {{a}}}}"\nmsgstr ""'
    output, report, _ = translated(tmp_path / "a.po", po(entries), {"loud": shout})
    assert compiled(output).gettext(source) == "{n, plural, one {# FILE} other {# FILES}}\n"
    assert "lacks" in report.failures[0].reason


@pytest.mark.parametrize(
    ("target", "source", "pair"),
    [
        ("sr@latin", "", "en:sr-Latn"),
        ("sr_RS.UTF-8@latin", "C", "en:sr-Latn-RS"),
        ("ca@valencia", "C.UTF-8", "en-ca"),
        ("de", "CS", "cs-de"),
    ],
)
def test_languages_are_read_from_gettext_s_locales(tmp_path, target, source, pair):
    content = po(f'"X-Source-Language: {source}\\n"\n\nmsgid "Save"\nmsgstr ""', language=target)
    assert str(FileJob(put(tmp_path / "a.po", content), None).pair) == pair


def test_what_does_not_fit_gives_way_as_in_combine_and_never_to_the_source(tmp_path):
    texts = {
        "a": "Guardar las 120 hojas de ahora",
        "b": "Save the 120 pages",
        "c": "Save the 120 pages",
        "d": "Guardar 210 hojas",
    }
    engines = {name: lambda _, text=text: text for name, text in texts.items()}
    entry = '#, max-length:20\nmsgid "Save the 120 pages"\nmsgstr ""'
    output, report, _ = translated(tmp_path / "a.po", po(entry), engines)
    [among_the_rest] = combine(make_corpus(["Save the 120 pages"], {name: [texts[name]] for name in "bcd"}))
    assert compiled(output).gettext("Save the 120 pages") == among_the_rest.text == "Guardar 210 hojas"
    del engines["d"]
    _, report, _ = translated(tmp_path / "a.po", po(entry), engines)
    assert (report.translated, [one.reason for one in report.failures]) == (0, ["no translation fits its length limit"])


def test_a_segment_knows_its_file_key_notes_and_neighbours(tmp_path):
    wanted = '#. A verb\nmsgctxt "menu"\nmsgid "Save"\nmsgstr ""'
    entries = f'msgid "Open"\nmsgstr "Abrir"\n\n{wanted}\n\nmsgid "Quit"\nmsgstr "Salir"'
    [segment] = FileJob(put(tmp_path / "app.po", po(entries)), None, "en-es", context="An editor").items
    assert (segment.document, *segment.context[:4]) == ("app.po", "An editor\nmenu\nA verb", "menu", "Open", "Quit")


def test_a_choice_format_that_is_all_of_a_message_is_not_approved(tmp_path):
    entry = '#, java-format\nmsgid "{0,choice,0#no files|0<some files}"\nmsgstr ""'
    output, report, _ = translated(tmp_path / "a.po", po(entry))
    assert (pypo.pofile.parsefile(str(output)).units[1].isfuzzy(), report.flags) == (True, {"untranslated": 1})


@pytest.mark.parametrize(
    ("source", "sibling", "expected"),
    [
        ("Open {name}", "Close", "L'{name}"),
        ("Open {name}", "{n, plural, other {# files}}", "L''{name}"),
        ("Open {{name}}", "{n, plural, other {# files}}", "L'{{name}}"),
        ("Open {n, number}", "Close", "L''{n, number}"),
    ],
)
def test_a_simple_message_is_icu_by_its_argument_or_by_its_file(tmp_path, source, sibling, expected):
    entries = f'msgid "{source}"\nmsgstr ""\n\nmsgid "{sibling}"\nmsgstr ""'
    output, _, _ = translated(tmp_path / "a.po", po(entries, "fr"), {"one": lambda _: "L'<x1/>"}, "en-fr")
    assert compiled(output).gettext(source) == expected


@pytest.mark.parametrize(
    ("language", "rule"), [("ru", "=3;"), ("ar", "=6;"), ("ja", "=1;"), ("fr", "> 1"), ("pt", "!= 1")]
)
def test_english_plural_forms_give_way_where_no_translation_follows_them(tmp_path, language, rule):
    output, _, _ = translated(tmp_path / "a.po", po(FILES, language), language=f"en-{language}")
    assert rule in compiled(output).info()["plural-forms"]
    used = 'msgid "Day"\nmsgid_plural "Days"\nmsgstr[0] "a"\nmsgstr[1] "b"\n\n' + FILES
    output, _, _ = translated(tmp_path / "a.po", po(used, language), language=f"en-{language}")
    assert "!= 1" in compiled(output).info()["plural-forms"]


@pytest.mark.parametrize(("declared", "text"), [("en", ""), ("en_US", "Save")])
def test_a_catalogue_of_the_source_language_is_a_template(tmp_path, declared, text):
    content = po(f'msgid "Save"\nmsgstr "{text}"\n\n{FILES}', declared)
    catalogue = compiled(translated(tmp_path / "a.po", content, language="en-ru")[0])
    assert (catalogue.gettext("Save"), catalogue.info()["language"], catalogue.plural(5)) == ("SAVE", "ru", 2)
    with pytest.raises(InputError, match="target language is en"):
        translated(tmp_path / "a.po", po('msgid "menu.save"\nmsgstr "Save"', declared), language="en-ru")
