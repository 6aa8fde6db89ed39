import re

import pytest
from lxml import etree
from support.documents import compiled, inner, po, translated, xliff1, xliff2
from support.files import put

from hexapla.pipeline.options import Options


def russian(text):
    """Declines "file" by the number that it sees."""
    number = re.search(r">([\d.]+)<", text)
    return re.sub("files?", {"2": "файла", "5": "файлов", "1.5": "файла!"}.get(number and number[1], "файл"), text)


def arabic(text):
    return "ملفان" if ">2<" in text else text.replace("files", "ملفات").replace("file", "ملف")


def in_russian(path, content, **job):
    return translated(path, content.replace('"es"', '"ru"'), {"ru": russian}, "en-ru", **job)


def entry(flag, one, many):
    return f'#, {flag}-format\nmsgid "{one}"\nmsgid_plural "{many}"\nmsgstr[0] ""\nmsgstr[1] ""'


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("php", "%s file{}"),
        ("python", "%(user)s: %(total)s file{}"),
        ("c", "%d: %zu file{}"),
        ("java", "{{1}}: {{0}} file{}"),
        ("kde", "%1 file{}"),
    ],
)
def test_the_count_is_found_in_any_format(tmp_path, flag, text):
    one, many = text.format(""), text.format("s")
    catalogue = compiled(in_russian(tmp_path / "a.po", po(entry(flag, one, many), "ru"))[0])
    said = [catalogue.ngettext(one, many, number) for number in (1, 3, 11)]
    assert said == [one.replace("file", word) for word in ("файл", "файла", "файлов")]


@pytest.mark.parametrize(
    ("flag", "count"), [("c", "%d"), ("python", "%(n)s"), ("python-brace", "{n}"), ("java", "{0}")]
)
def test_a_form_for_a_single_number_may_lack_the_figure(tmp_path, flag, count):
    one, many = f"{count} file", f"{count} files"
    engines = {"a": arabic, "b": lambda text: text.replace("files", "مستندات") if ">2<" in text else arabic(text)}
    options = Options(guards=(lambda _, text: "term" if "مستندات" in text else None,))
    output, report, _ = translated(tmp_path / "a.po", po(entry(flag, one, many), "ar"), engines, "en-ar", options)
    assert [compiled(output).ngettext(one, many, number) for number in (2, 3)] == ["ملفان", f"{count} ملفات"]
    assert (report.flags, report.failures) == ({}, [])


@pytest.mark.parametrize(
    ("language", "flag", "text"),
    [
        ("ar", "python", "%d file{}"),
        ("ar", "qt", "%1 file{}"),
        ("ar", "c", "%d file{} in %s"),
        ("ar", "c", "%2$s: %1$d file{}"),
        ("ru", "c", "%d file{}"),
    ],
)
def test_the_figure_stays_where_the_program_or_the_reader_needs_it(tmp_path, language, flag, text):
    content = po(entry(flag, text.format(""), text.format("s")), language)
    engine = {"one": lambda text: re.sub(r"<g\d>2</g\d>", "", text).replace("file", "ملف")}
    assert len(translated(tmp_path / "a.po", content, engine, f"en-{language}")[1].failures) == 1


def test_another_figure_in_place_of_the_count_is_flagged(tmp_path):
    engine = {"one": lambda text: arabic(text).replace("ملفان", "7 ملفات")}
    assert translated(tmp_path / "a.po", po(entry("c", "%d file", "%d files"), "ar"), engine, "en-ar")[1].flags


def unit(name, source):
    return f'<trans-unit id="{name}"><source>{source}</source></trans-unit>\n'


def test_an_icu_case_for_a_single_number_may_lack_the_figure(tmp_path):
    content = xliff1(unit("u", "{n, plural, one {# file} other {# files}}"), "")
    output, report, _ = translated(tmp_path / "a.xlf", content, {"one": arabic}, "en-ar")
    assert (" two {ملفان} few {# ملفات}" in inner(output)[0], report.flags) == (True, {})


@pytest.mark.parametrize(
    "count",
    [
        '<x id="INTERPOLATION"/>',
        '<x id="INTERPOLATION" equiv-text="{{ user }}"/>: <x id="INTERPOLATION_1" equiv-text="{{ a.length }}"/>',
        '<x id="START_BOLD_TEXT"/><x id="INTERPOLATION"/><x id="CLOSE_BOLD_TEXT"/>',
    ],
    ids=range(3),
)
def test_angular_s_interpolation_is_the_count(tmp_path, count):
    source = f"{{VAR_PLURAL, plural, =1 {{a file}} other {{{count} files}}}}"
    [target] = inner(in_russian(tmp_path / "a.xlf", xliff1(unit("u", source)))[0])
    assert f"one {{{count} файл}} few {{{count} файла}} many {{{count} файлов}}" in target


def targets_by(path, tag, attribute):
    return {one.get(attribute): "".join(one.find("{*}target").itertext()) for one in etree.parse(path).iter(tag)}


@pytest.mark.parametrize("given", [("one", "other"), ("one", "few", "many", "other")])
@pytest.mark.parametrize("name", ["k|==|plural.{}", "k|==|substitutions.n.plural.{}", "/k:dict/n:dict/{}:dict/:string"])
def test_xcode_s_units_get_every_form(tmp_path, name, given):
    content = xliff1("".join(unit(name.format(case), "A file" if case == "one" else "%lld files") for case in given))
    output, _, _ = in_russian(tmp_path / "a.xlf", content)
    words = {"one": "файл", "few": "файла", "many": "файлов", "other": "файла!"}
    assert targets_by(output, "{*}trans-unit", "id") == {name.format(case): f"%lld {words[case]}" for case in words}
    memory = put(tmp_path / "m.xlf", output.read_text().replace("needs-review-translation", "final"))
    again, report, asked = in_russian(tmp_path / "b.xlf", content, memories=[memory])
    assert (inner(again), report.flags, asked) == (inner(output), {}, [])


def test_a_group_of_gettext_plurals_gets_every_form(tmp_path):
    group = f'<group restype="x-gettext-plurals">{unit("k[0]", "%d file")}{unit("k[1]", "%d files")}</group>'
    output, _, _ = in_russian(tmp_path / "a.xlf", xliff1(group))
    assert [*targets_by(output, "{*}trans-unit", "id").items()] == [
        ("k[0]", "%d файл"),
        ("k[1]", "%d файла"),
        ("k[2]", "%d файлов"),
    ]


def test_a_switch_gets_every_case_with_ids_of_its_own(tmp_path):
    cases = {
        "feminine 1": "A file",
        "feminine other": '<ph id="1" disp="n"/> files',
        "other other": '<ph id="2"/> files',
    }
    segments = "".join(f'<segment pgs:case="{case}"><source>{text}</source></segment>' for case, text in cases.items())
    body = f'<unit id="u" xmlns:pgs="urn:oasis:names:tc:xliff:pgs:1.0" pgs:switch="gender:g plural:n">{segments}</unit>'
    output, _, _ = in_russian(tmp_path / "a.xlf", xliff2(body).replace("2.0", "2.2", 2))
    words = {"one": " файл", "few": " файла", "many": " файлов", "other": " файла!"}
    assert [*targets_by(output, "{*}segment", "{urn:oasis:names:tc:xliff:pgs:1.0}case").items()] == [
        ("feminine 1", "A файл"),
        *((f"{gender} {case}", word) for gender in ("feminine", "other") for case, word in words.items()),
    ]
    ids = [code.get("id") for code in etree.parse(output).iterfind(".//{*}source/{*}ph")]
    assert len(ids) == len(set(ids)) == 8
    assert in_russian(tmp_path / "b.xlf", output.read_text())[0].read_text() == output.read_text()
