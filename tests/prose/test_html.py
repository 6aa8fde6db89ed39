"""HTML. The independent reader is Chromium."""

import pytest
from support.browser import browser, page  # noqa: F401
from support.files import put
from support.prose import HTML, answered, asked, through_apertium

from hexapla.core.languages import LanguagePair
from hexapla.localisation.registry import read_source

OUTLINE = """() => [...document.querySelectorAll("*")].map(one => [
    one.tagName, one.parentElement?.tagName, one.getAttributeNames(), one.getAttribute("href"),
    one.matches("script, style, code, pre, textarea, p[translate], .notranslate") && one.textContent])"""


def outline(tab, path):
    tab.set_content(path.read_text())
    return tab.evaluate(OUTLINE)


def test_engines_get_prose_with_its_markup_as_codes(tmp_path):
    assert asked(put(tmp_path / "a.html", HTML)) == [
        *("A small garden", "The garden & the house"),
        *("Water the <g1>small</g1> plants with <x2/>, and read <g3>the guide</g3>.", "A long guide"),
        *("<x1/> A red flower<x2/>in winter", "Flower", "<x1/> Buy seeds", "The garden", "Your name", "Send"),
    ]


def test_a_real_translation_has_the_same_structure(tmp_path, page):  # noqa: F811
    output = through_apertium(source := put(tmp_path / "a.html", HTML))
    assert outline(page, source) == outline(page, output)
    assert (page.get_attribute("html", "lang"), page.get_attribute("img", "alt")) == ("es", "Flor")
    assert page.inner_text("div") == "Hortus El jardín magnus"


def test_text_never_becomes_markup(tmp_path, page):  # noqa: F811
    text = "\"' onload=a> </title></p><script>throw 1</script> &amp; <!--"
    source = read_source(put(tmp_path / "a.html", HTML))
    contents = {at: [*passage.content, text] for at, passage in enumerate(source.passages)}
    output = put(tmp_path / "out.html", source.render(contents, LanguagePair("en", "es")))
    assert outline(page, source.path) == outline(page, output)
    shown = [page.title(), page.get_attribute("img", "alt"), page.get_attribute("a", "title"), page.inner_text("span")]
    assert all(one.endswith(text) for one in shown)


@pytest.mark.parametrize(
    ("source", "language", "written"),
    [
        ('<html lang="en-US"><p lang=fr>', "en-US:ar", '<html dir="rtl" lang="ar"><p lang=fr>'),
        ("<html dir=rtl lang=he><b lang=he>1</b>", "he-en", "<html dir=ltr lang=en><b lang=en>1</b>"),
        ("<meta property=og:locale content=en_US>", "en:pt-BR", "<meta property=og:locale content=pt_BR>"),
    ],
)
def test_the_declared_language_is_updated(tmp_path, source, language, written):
    assert answered(put(tmp_path / "a.html", source), str, language).read_text() == written


def test_a_page_keeps_its_declared_encoding(tmp_path):
    source = put(tmp_path / "a.html", b"<meta charset=iso-8859-1><p>Caf\xe9")
    assert answered(source, {"Café": "é ř"}).read_bytes() == b"<meta charset=iso-8859-1><p>\xe9 &#345;"


@pytest.mark.parametrize(
    ("source", "passages"),
    [
        ("<p>Hi {{ a < b }} {% if c > 1 %}you{% endif %}", ["Hi <x1/> <x2/>you<x3/>"]),
        ("{% block a %}\nText\n<p title='a > b'>1 < 2", ["Text", "a > b", "1 < 2"]),
        ("<p>One <!-- a\n--> two <code>x</p>Three", ["One <x1/> two", "Three"]),
        ("<table><tr><td translate=no>a<td>b<tr translate=no><td>c<tr><td>d</table>", ["b", "d"]),
        ("<p>See <svg><title>a</title><path/></svg>.<SCRIPT>a</p></SCRIPT >b<a href='", ["See <x1/>.", "b"]),
        ("<div>" * 5000 + "a", ["a"]),
    ],
    ids=["templates", "brackets", "comment", "implied ends", "opaque", "deep"],
)
def test_pages_as_people_write_them(tmp_path, source, passages):
    assert asked(put(tmp_path / "a.html", source)) == passages
