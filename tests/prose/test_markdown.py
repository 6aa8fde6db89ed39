"""Markdown. The independent reader is cmark-gfm, GitHub's own parser."""

import cmarkgfm
import lxml.html
import pytest
import yaml
from support.documents import translated
from support.files import put
from support.prose import MARKDOWN, answered, asked, through_apertium

from hexapla.core.errors import InputError
from hexapla.localisation.document import UnitError


def page_of(path):
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    body = path.read_text().split("\n---\n")[-1]
    return lxml.html.fragment_fromstring(cmarkgfm.github_flavored_markdown_to_html(body, options), create_parent="div")


def outline(path):
    return [(one.tag, one.get("href"), one.get("src"), one.tag == "code" and one.text) for one in page_of(path).iter()]


def test_engines_get_prose_with_its_markup_as_codes(tmp_path):
    assert asked(put(tmp_path / "a.md", MARKDOWN)) == [
        *("The garden", "How to water the plants", "The garden"),
        "Water the <g1>small</g1> plants with <x2/>, and read <g3>the guide</g3> or the <g4>manual</g4>.<x5/>",
        *("A long guide", "A red flower", "Buy seeds", "Cut the <g1>old</g1> branches<x2/>in winter"),
        *("The soil is <x1/> today.", "Plant", "Water", "Rose | tulip", "<x1/> every day"),
        *("More help", "Ask a friend.", "Rain", "The whole manual"),
    ]


def test_a_real_translation_has_the_same_structure(tmp_path):
    output = through_apertium(source := put(tmp_path / "a.md", MARKDOWN))
    assert outline(output) == outline(source)
    assert page_of(output).find(".//img").get("alt") == "Una flor roja"
    front = yaml.safe_load(output.read_text().split("---\n")[1])
    assert (front["title"], front["slug"], front["lang"]) == ("El jardín", "garden", "es")


@pytest.mark.parametrize(
    ("source", "answer", "written"),
    [
        ("a **b** c", "<g1>c </g1>a", "**c** a"),
        ("a _b_ c", "これ<g1>「引用」</g1>です", "これ<em>「引用」</em>です"),
        ("[b] a\n\n[b]: /u", "z!<g1>y</g1>", "z\\![y][b]\n\n[b]: /u"),
        ("`a` and `b`", "y <x2/><x1/>", "y `b` `a`"),
        ("> 1. a  \n>    b", "y<x1/>2. z", "> 1. y  \n>    2\\. z"),
        ("a  \nb", "y z<x1/>", "y z<br>"),
        ("a <!-- b -->", "<x1/> y", "&#32;<!-- b --> y"),
        ("a\n---", "y | z", "y | z\n---"),
        ("# a", "1. y #", "# 1. y \\#"),
        ("See https://a.org/_b_c", "<x1/>を見る", "https://a.org/_b_c を見る"),
        ("It is $5, snake_case", "Es $5, snake_case", "Es $5, snake_case"),
        ("+++\ntitle = 'a'\n+++\n", 'y "z"', '+++\ntitle = "y \\"z\\""\n+++\n'),
        ("---\ntitle: a # b\n---\n", "No", '---\ntitle: "No" # b\n---\n'),
    ],
)
def test_how_a_translation_is_written(tmp_path, source, answer, written):
    assert answered(put(tmp_path / "a.md", source), lambda _: answer).read_text() == written


@pytest.mark.parametrize(
    ("source", "passages"),
    [
        ("$$\nx = y\n$$\n\nIf $a_1 < b$ holds", ["If <x1/> holds"]),
        ("{% highlight c %}\nint a;\n\nint b;\n{% endhighlight %}\nText {{ a | b }}", ["Text <x1/>"]),
        ("[A note[^1]](a.md) on the <var> element", ["<g1>A note<x2/></g1> on the <x3/> element"]),
        (":::tip\nOne\ntwo\n:::\n\nTerm\n: Meaning", ["One two", "Term", "Meaning"]),
        ('!!! note "Title"\n    Body\n\n!!! tip\n    More', ["Title", "Body", "More"]),
        ('<div translate="no">\n\nKept\n\n</div>\n\nText', ["Text"]),
        ("> <p>One\n> two</p>\n\n    code", ["One two"]),
    ],
)
def test_extensions(tmp_path, source, passages):
    assert asked(put(tmp_path / "a.md", source)) == passages


def test_alt_texts_keep_their_order_when_their_images_move(tmp_path):
    source = put(tmp_path / "a.md", "See ![one](b.png) or ![two](a.png)")
    output = answered(source, {"See <x1/> or <x2/>": "<x2/> o <x1/>", "one": "uno", "two": "dos"})
    assert output.read_text() == "![dos](a.png) o ![uno](b.png)"
    assert (asked(source)[1:], asked(output)[1:]) == (["two", "one"], ["dos", "uno"])


def test_an_icu_message_in_a_code_span_is_only_code(tmp_path):
    output, _, _ = translated(tmp_path / "a.md", "Use `{n, plural, other {#}}`", {"a": lambda _: "Voir l'<x1/>"})
    assert output.read_text() == "Voir l'`{n, plural, other {#}}`"


def test_a_link_inside_a_link_is_refused(tmp_path):
    with pytest.raises(UnitError, match="link inside a link"):
        answered(put(tmp_path / "a.md", "[a](b) or [c](d)"), lambda _: "<g1>y <g2>z</g2></g1>")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("> " * 5000 + "a", "limit of 100"),
        ("---\na: " + "[" * 5000 + "\n---\n", "limit of 100"),
        ("---\nslug: a\ntitle: a: b\n---\n", "line 3: its front matter"),
    ],
    ids=["quotations", "front matter", "malformed"],
)
def test_bad_files_are_refused(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        asked(put(tmp_path / "a.md", source))
