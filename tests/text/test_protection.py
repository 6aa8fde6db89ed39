"""What engines get of a text, and what comes back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexapla.text.codes.accelerators import accelerator_in, usual_mark
from hexapla.text.codes.compare import damaged_codes
from hexapla.text.codes.markup import mask_protected
from hexapla.text.codes.patterns import custom_patterns
from hexapla.text.codes.protection import Protected

CODES = [
    *("%#@files@", "%zu", "%lld", "%1$,d", "%.*s", "%(count)d", "%<name>s", "%[1]v", "%L1", "%{name}", "%APPDATA%"),
    *("{ $user }", "{ name }", "{ -brand }", "{user-name}", "{0:N2}", "{0, choice, 0#no files|1#one file}"),
    *("{{{raw}}}", "{{ user.name }}", "#{name}", "${user.home}", ":name", "$NAME$", "$HOME", "$t(menu.open)"),
    *("{% if user %}", "<%= name %>", "--dry-run", "-v", "max_file_size", "GIT_WORK_TREE", "core.fileMode"),
    *("open_file()", "/etc/app.conf", "~/.config/app", r"C:\Users\me", "settings.json", "`make clean`", r"\n"),
    *("%count%", r"\(name)", "--Force", "$HOME/bin", "main.c", "/etc/%s/file.conf", r"C:\Program Files\App"),
    *("`git commit -m 'first'`", '<input type="checkbox" checked>'),
]


@pytest.mark.parametrize("code", CODES)
def test_a_code_is_hidden_comes_back_and_is_missed_by_the_guards(code):
    source = f"Please use {code} now."
    protected = Protected(source, "text")
    assert (protected.text, protected.markup) == ("Please use <x1/> now.", "xml")
    assert protected.restore("Usa <x1/> & ya.") == f"Usa {code} & ya."
    assert damaged_codes(source, f"Usa {code} ya.") == []
    assert damaged_codes(source, "Usa eso ya.")


@pytest.mark.parametrize(
    "text",
    [
        *("50% off", "Note:this", "It costs $5 or $10.", "and/or 24/7", "A well-known - even famous - iPhone"),
        *("write index to <file>", "Press <Enter>", "R&D at AT&T", "Barnes&Noble", "rock&roll", "Tom & Jerry"),
        *("See [1] (below)", "At 10:30, e.g. in the U.S.", "Wait--what?", "one {or two} things"),
        *("Salt&pepper set", "Bed&breakfast", "It`s mine and that`s yours", "Only $5 /month", "mitarbeiter_innen"),
    ],
)
def test_prose_goes_as_it_is(text):
    protected = Protected(text, "text")
    assert (protected.text, protected.markup, protected.restore("Hola")) == (text, "text", "Hola")


@pytest.mark.parametrize(
    ("source", "markup", "sent"),
    [
        ("Read the [guide](/help) first", "text", "Read the <g1>guide</g1> first"),
        ("See [it](https://x.org/a) or [the book][book]", "text", "See <g1>it</g1> or <g2>the book</g2>"),
        ("Ask @anna about os.path.join --color=always", "text", "Ask <x1/> about <x2/> <x3/>"),
        ("Use <code>make clean</code>", "html", 'Use <img hexapla="0"/>'),
        ("<h1>E&amp;xit</h1>", "html", "<h1>E&amp;xit</h1>"),
        ("^[%lld file](inflect: true)", "text", "<g1><x2/> file</g1>"),
        ("Use <file> or <b>that</b>", "text", "Use &lt;file&gt; or <g1>that</g1>"),
        ("A <note>word</note>", "text", "A <g1>word</g1>"),
        ("{n, plural, one {# file} other {files}}", "text", "<x1/> file<x2/>files<x3/>"),
        ('<a href="/a_b">Set max_size</a>', "html", '<a href="/a_b">Set <img hexapla="0"/></a>'),
        ('Use --all <img hexapla="0"/>', "html", 'Use <img hexapla="0"/> <img hexapla="1"/>'),
        ("Give <x1/> to --all", "xml", 'Give <x1/> to <img hexapla="0"/>'),
    ],
)
def test_the_words_among_codes_are_still_translated(source, markup, sent):
    protected = Protected(source, markup)
    assert (protected.text, protected.restore(sent)) == (sent, source)


@pytest.mark.parametrize(
    ("source", "sent", "answer", "expected"),
    [
        ("E&xit", "Exit", "Salir", "&Salir"),
        ("Pre_view the page", "Preview the page", "Previsualiza la página", "Pre_visualiza la página"),
        ("Save &As...", "Save As...", "Guardar así...", "Guardar &así..."),
        ("_Open %s", "Open <x1/>", "<x1/> öffnen", "%s ö_ffnen"),
        ("&File...", "File...", "文件...", "文件(&F)..."),
        ("_Quit", "Quit", "Выйти", "_Выйти"),
    ],
)
def test_a_label_is_translated_whole_and_gets_one_accelerator(source, sent, answer, expected):
    protected = Protected(source, "text")
    assert (protected.text, protected.restore(answer)) == (sent, expected)


def test_a_mark_amid_a_longer_word_is_an_accelerator_only_in_a_file_of_labels():
    labels, prose = ["_File", "_Edit", "Cu_t", "Show hi_dden"], ["Message from John_doe", "_File"]
    assert [Protected("Show hi_dden", "text", (), usual_mark(texts)).text for texts in (labels, prose)] == [
        "Show hidden",
        "Show <x1/>",
    ]


@pytest.mark.parametrize("source", ["Servname not supported for ai_socktype", "Call to g_unlink() failed"])
def test_an_identifier_in_a_file_of_labels_is_kept(source):
    assert "<x1/>" in Protected(source, "text", (), "_").text


def test_an_apostrophe_before_an_icu_argument_is_doubled():
    assert Protected("House of {n, number}", "text").restore("Maison d'<x1/>") == "Maison d''{n, number}"
    assert Protected("House of {name}", "text").restore("Maison d'<x1/>") == "Maison d'{name}"


def test_each_of_the_users_patterns_keeps_its_own_groups_and_flags():
    custom = custom_patterns(("(a)(b)", r"([*])\w+\1", r"(?i)acme-\d+"), ())
    assert Protected("Get *this* ACME-7", "text", custom).kept == ("*this*", "ACME-7")


def test_an_accelerator_in_markup_stays_escaped_and_out_of_tags():
    protected = Protected("<g1>E&amp;xit</g1>", "xml")
    assert (protected.text, protected.restore("<g1>Salir</g1>")) == ("<g1>Exit</g1>", "<g1>&amp;Salir</g1>")


@pytest.mark.parametrize("text", ["Set is_admin", "Call _private first.", "Some _stressed_ word", "A&nbsp;b", "&A &B"])
def test_other_marks_are_no_accelerators(text):
    assert accelerator_in(text) is None


def test_the_users_own_patterns_and_names_are_hidden_and_must_be_kept():
    custom = custom_patterns((r"\[\[\w+\]\]",), ("Sphinx", "Sphinx Pro", "Black&decker"))
    protected = Protected("Sphinx Pro, Sphinxes, Black&decker and [[user]]", "text", custom)
    assert protected.text == "<x1/>, Sphinxes, <x2/> and <x3/>"
    assert protected.kept == ("Sphinx Pro", "Black&decker", "[[user]]")


def test_arguments_that_change_places_are_numbered_and_a_damaged_answer_shows_its_damage():
    protected = Protected("%s of %s", "text")
    assert protected.restore("<x2/> no <x1/>") == "%2$s no %1$s"
    assert Protected("%,d of %s, %<a>d", "text").restore("<x3/> <x2/> <x1/>") == "%<a>d %2$s %1$,d"
    assert protected.restore("<x1/> de <x7/> <x1/>") == "%s de <x7/> %s"


def test_a_doctype_with_an_internal_subset_is_protected_whole():
    doctype = '<!DOCTYPE note [<!ELEMENT note (#PCDATA)> <!-- it\'s ]> --> <!ENTITY sign "Best ]> wishes">]>'
    masked = mask_protected(f"{doctype}<note>Hi</note>", "xml", ())
    assert masked.text == '<img hexapla="0"/><note>Hi</note>'


pieces = st.sampled_from(
    [*CODES, "word", "字", " ", "<", "&", "[a](b)", "<b>", "</b>", "<x1/>", "{n, plural, other {", "}"]
)


@given(st.lists(pieces, max_size=8).map(lambda parts: f"a {''.join(parts)} z"))
def test_an_unchanged_answer_gives_the_source_again(source):
    protected = Protected(source, "text")
    assert protected.restore(protected.text) == source
