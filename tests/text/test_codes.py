import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from hexapla.localisation.elements import content_of, set_content
from hexapla.text.codes.masking import Masked, plain
from hexapla.text.codes.patterns import Syntax


def tagged(xml):
    return Masked(content_of(etree.fromstring(f"<s>{xml}</s>")), Syntax())


def restored(xml, answer):
    content = tagged(xml).restore(answer)
    if content is None:
        return None
    set_content(element := etree.Element("s"), content)
    return etree.tostring(element, encoding="unicode")[3:-4]


@pytest.mark.parametrize(
    ("xml", "sent"),
    [
        ('Click <g id="7">here</g> <x id="a"/>', "Click <g1>here</g1> <x2/>"),
        ('<bpt id="1">&lt;b></bpt>Hi<ept id="1">&lt;/b></ept> &amp; bye', "<g1>Hi</g1> &amp; bye"),
        ("Hi {user}, &lt;b>%d&lt;/b> new&amp;nbsp;now", "Hi <x1/>, <g2><x3/></g2> new<x4/>now"),
        ('a <bx id="1"/>b <bx id="2"/>c<ex id="1"/> d<ex id="2"/>', "a <g1>b <x2/>c</g1> d<x3/>"),
        ('Use <mrk mtype="protected">Acme <g id="1">Go</g></mrk>', "Use <x1/>"),
        ("Type &lt;g1> or &lt;x1/>", "Type <x1/> or <x2/>"),
        ("  R&amp;D &lt; 5\n", "R&D < 5"),
    ],
)
def test_what_engines_get(xml, sent):
    assert tagged(xml).text == sent


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("<x2/> <g1>sí</g1> &amp;", '<x id="2"/> <g id="1">sí</g> &amp;'),
        ("<G1>sí</ g1> <x2></x2>", '<g id="1">sí</g> <x id="2"/>'),
        ("<g1>sí <x2 /></g1>", '<g id="1">sí <x id="2"/></g>'),
        ("<g1>sí</g1>", None),
        ("<g1>sí</g1> <x2/><x2/>", None),
        ("</g1>sí<g1> <x2/>", None),
        ("<g1>sí</g1> <x2/> <x3/>", None),
        ("<g1>sí</g1> <x2/> <b>no</b>", None),
        ("<g1>sí\x07</g1> <x2/>", None),
        ("<g1></g1> <x2/>", None),
    ],
)
def test_an_answer_is_restored_only_if_its_codes_are_whole(answer, expected):
    assert restored('<g id="1">yes</g> <x id="2"/>', answer) == expected


def test_codes_that_may_not_move_stay_in_order():
    assert restored("%s of %s", "<x2/> de <x1/>") is None
    assert restored("{a} of {b}", "<x2/> de <x1/>") == "{b} de {a}"
    assert restored('<ph id="1" canReorder="firstNo"/>a<ph id="2" canReorder="no"/>', "<x2/>b<x1/>") is None
    assert restored('<ex id="1"/>a<bx id="2"/>', "<x2/>b<x1/>") is None


words = st.text("ab é字&;<>%{}s/\n", max_size=6).map(
    lambda t: t.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
)
codes = st.sampled_from(['<x id="1"/>', '<ph id="2">&lt;br&gt;</ph>', '<bx id="3"/>', '<ex id="3"/>'])
fragments = st.recursive(
    words | codes,
    lambda parts: st.lists(parts, max_size=4).map("".join) | parts.map(lambda part: f'<g id="4">{part}a</g>'),
    max_leaves=12,
).map(lambda fragment: f"a{fragment}")


@given(fragments)
def test_an_unchanged_answer_gives_the_source_again(xml):
    assert restored(xml, tagged(xml).text) == xml


@given(fragments, st.randoms(use_true_random=False))
def test_a_shuffled_answer_is_refused_or_has_the_same_codes(xml, random):
    parts = re.split("(<[^>]*>)", tagged(xml).text)
    random.shuffle(parts)
    result = restored(xml, "".join(parts))
    if result is not None:
        assert sorted(re.findall(r"<\w+", result)) == sorted(re.findall(r"<\w+", xml))


@given(fragments)
def test_a_translation_takes_the_tags_of_its_source(xml):
    assert tagged(xml).tag_translation(content_of(etree.fromstring(f"<s>{xml}</s>"))) == tagged(xml).text


def test_space_around_a_text_is_kept_whatever_the_engine_does():
    assert plain(Masked(["\n Hi \n"], Syntax()).restore("  Hola")) == "\n Hola \n"
