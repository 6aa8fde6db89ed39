import re

import pytest
from lxml import etree
from support.documents import inner, preferring, shout, tmx, translated, xliff1, xliff2
from support.files import put
from translate.storage import tmx as toolkit_tmx
from translate.storage import xliff as toolkit_xliff
from translate.storage import xliff2 as toolkit_xliff2

from hexapla.core.errors import InputError
from hexapla.localisation.job import FileJob

TWO = {"loud": shout, "louder": lambda text: shout(text) + " YA"}


def unit1(inside, attributes=""):
    return f'<trans-unit id="u" {attributes}><source>Save</source>{inside}</trans-unit>'


def unit2(inside, attributes="", unit=""):
    return f'<unit id="u" {unit}><segment {attributes}><source>Save</source>{inside}</segment></unit>'


def canonical(path):
    return etree.canonicalize(from_file=str(path), with_comments=True)


def children(element):
    return [etree.QName(child).localname for child in element]


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (xliff1(unit1("")), "translated"),
        (xliff1(unit1("<target/>")), "translated"),
        (xliff1(unit1('<target state="new">Save</target>')), "translated"),
        (xliff1(unit1('<target state="needs-translation">Save</target>')), "translated"),
        (xliff1(unit1("<target>Save</target>")), "translated"),
        (xliff1(unit1("<target>Guardar</target>")), "kept"),
        (xliff1(unit1('<target state="translated">Save</target>')), "kept"),
        (xliff1(unit1('<target state="needs-review-translation">Salvar</target>')), "kept"),
        (xliff1(unit1('<target state="final"/>')), "kept"),
        (xliff1(unit1('<target state="new">Salvar</target>', 'approved="yes"')), "kept"),
        (xliff1(unit1("", 'translate="no"')), "locked"),
        (xliff1(unit1("", 'xmlns:mq="MQXliff" mq:locked="locked"')), "locked"),
        (xliff1(f'<group translate="no">{unit1("")}</group>'), "locked"),
        (xliff1('<group translate="no">' + unit1("", 'translate="yes"') + "</group>"), "translated"),
        (xliff2(unit2("")), "translated"),
        (xliff2(unit2("<target>Save</target>", 'state="initial"')), "translated"),
        (xliff2(unit2("<target>Save</target>")), "translated"),
        (xliff2(unit2("<target>Guardar</target>")), "kept"),
        (xliff2(unit2("<target>Save</target>", 'state="translated"')), "kept"),
        (xliff2(unit2("", unit='translate="no"')), "locked"),
        (xliff2(f'<group id="g" translate="no">{unit2("")}</group>').replace("2.0", "2.2", 2), "locked"),
    ],
    ids=range(21),
)
def test_the_state_decides(tmp_path, content, count):
    output, report, asked = translated(tmp_path / "a.xlf", content)
    assert getattr(report, count) == 1
    if count == "translated":
        assert inner(output) == ["SAVE"]
        again, second, asked = translated(tmp_path / "b.xlf", output.read_bytes())
        assert (second.kept, again.read_bytes()) == (1, output.read_bytes())
    else:
        assert canonical(output) == canonical(tmp_path / "a.xlf")
    assert not asked


def test_version_1_keeps_all_else_and_marks_what_is_new(tmp_path):
    body = """<!-- kept -->
    <trans-unit xmlns:v="urn:vendor" id="1" resname="go" v:key="k">
      <source>Go <g id="1" ctype="bold">now</g>, <ph id="2">&lt;br/&gt;</ph><![CDATA[a < b]]></source>
      <note from="dev">A button</note>
      <v:data/>
    </trans-unit>"""
    output, _, asked = translated(tmp_path / "a.xlf", xliff1(body, ""), TWO, alternatives=True)
    assert [(text, job.context, job.markup) for text, job in asked] == [
        ("Go <g1>now</g1>, <x2/>a &lt; b", "A button", "xml")
    ]
    assert (
        inner(output)[0].removesuffix(" YA") == 'GO <g id="1" ctype="bold">NOW</g>, <ph id="2">&lt;br/&gt;</ph>A &lt; B'
    )
    store = toolkit_xliff.xlifffile.parsefile(str(output))
    (unit,) = store.units
    assert (store.gettargetlanguage(), unit.isreview(), len(unit.getalttrans())) == ("es", True, 1)
    assert children(unit.xmlelement) == ["source", "target", "note", "alt-trans", "data"]
    assert unit.xmlelement[1].get("state-qualifier") == "mt-suggestion"
    assert body in re.sub(r"\n *<(target|alt-trans).*", "", output.read_text())


def test_version_2_puts_matches_before_the_segments(tmp_path):
    body = """<unit id="1"><notes><note>A link</note></notes><originalData><data id="d">&lt;br/></data></originalData>
    <segment><source xml:space="preserve">Go <pc id="s1">now</pc><ph id="2" dataRef="d"/></source></segment>
    <ignorable><source> </source></ignorable>
    <segment state="final"><source>Yes</source><target>Sí</target></segment></unit>"""
    output, report, _ = translated(tmp_path / "a.xlf", xliff2(body, ""), TWO, alternatives=True)
    root = etree.parse(output).getroot()
    unit = root[0][0]
    assert (root.get("trgLang"), report.translated, report.kept) == ("es", 1, 1)
    assert children(unit) == ["matches", "notes", "originalData", "segment", "ignorable", "segment"]
    assert dict(unit[3].attrib) == {"id": "s2", "state": "translated", "subState": "hexapla:machine-translation"}
    (match,) = unit.find("{urn:oasis:names:tc:xliff:matches:2.0}matches")
    assert (match.get("ref"), match.get("type"), children(match)) == ("#s2", "mt", ["originalData", "source", "target"])
    assert {text.removesuffix(" YA") for text in inner(output)} == {
        'GO <pc id="s1">NOW</pc><ph id="2" dataRef="d"/>',
        "Sí",
    }
    assert toolkit_xliff2.Xliff2File.parsefile(str(output)).units[0].target.startswith("GO ")


@pytest.mark.parametrize(
    "content",
    [xliff1(unit1('<target state="new">Salvar</target>')), xliff2(unit2("<target>Salvar</target>", 'state="initial"'))],
    ids=["1.2", "2.0"],
)
def test_text_that_is_marked_new_is_replaced_but_not_lost(tmp_path, content):
    assert sorted(inner(translated(tmp_path / "a.xlf", content)[0])) == ["SAVE", "Salvar"]


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{at}">{text}</mrk>' for at, text in enumerate(texts))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("", marks("ONE.", "TWO.")),
        (f"<target>{marks('Uno.', '')}</target>", marks("Uno.", "TWO.")),
        (f"<target>{marks('Uno.')}</target>", marks("Uno.", "TWO.")),
        (f'<target state="new">{marks("One.", "Two.")}</target>', marks("ONE.", "TWO.")),
        ("<target>Uno y dos.</target>", "Uno y dos."),
        (f"<target>{marks('Uno.', 'Two.')}</target>", marks("Uno.", "TWO.")),
        ("<target>One. Two.</target>", marks("ONE.", "TWO.")),
    ],
)
def test_a_segmented_source_is_translated_segment_by_segment(tmp_path, target, expected):
    segments = f"<seg-source>{marks('One.', 'Two.')}</seg-source>"
    body = f'<trans-unit id="1"><source>One. Two.</source>{segments}{target}</trans-unit>'
    output, _, asked = translated(tmp_path / "a.xlf", xliff1(body))
    assert inner(output) == [expected]
    assert {text for text, _ in asked} <= {"One.", "Two."}
    assert children(etree.parse(output).find(".//{*}trans-unit")) == ["source", "seg-source", "target"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (xliff1(unit1("", 'maxwidth="6" size-unit="char"')), ["Así sí"]),
        (xliff1(f'<group maxwidth="8" size-unit="char">{unit1("")}</group>'), ["Así sí"]),
        (xliff1(unit1("", 'maxbytes="7"')), []),
        (xliff1(unit1("", 'maxwidth="6" size-unit="pixel"')), ["Guardarlo"]),
        (xliff2(unit2("", unit='slr:sizeRestriction="1,6"')), ["Así sí"]),
        (xliff2(unit2("", unit='slr:storageRestriction="7"')), []),
        (
            xliff2(
                unit2(
                    "</segment><ignorable><source>...</source></ignorable><segment><source/>",
                    unit='slr:sizeRestriction="9"',
                )
            ),
            ["Así sí"],
        ),
    ],
    ids=range(7),
)
def test_length_limits(tmp_path, content, expected):
    engines = {"a": lambda _: "Guardarlo", "c": lambda _: "Así sí"}
    output, report, _ = translated(tmp_path / "a.xlf", content, engines, options=preferring("Guardarlo"))
    assert (inner(output), len(report.failures)) == (expected, int(not expected))


def test_engines_are_asked_for_the_variant_that_the_file_names(tmp_path):
    for content in (xliff2(unit2(""), ' trgLang="zh-Hant"'), tmx(("Yes", "是"), ("No",), tags=("en", "zh-Hant"))):
        assert FileJob(put(tmp_path / "a.xml", content), None, "en-zh").pair == ("en", "zh-Hant")


def test_protected_text_reaches_no_engine(tmp_path):
    first = 'Use <mrk id="1" translate="no">Acme</mrk> or <sm id="2" translate="no"/>Big'
    second = 'Tool<em startRef="2"/> now'
    body = (
        f'<unit id="1"><segment><source>{first}</source></segment><segment><source>{second}</source></segment></unit>'
    )
    output, _, _ = translated(tmp_path / "a.xlf", xliff2(body))
    assert inner(output) == [first.replace("Use", "USE").replace(" or ", " OR "), second.replace("now", "NOW")]


def test_codes_repeated_by_icu_cases_get_ids_of_their_own(tmp_path):
    source = '<ph id="1"/> has {n, plural, one {a file} other {files}}'
    output, _, _ = translated(tmp_path / "a.xlf", xliff2(unit2("").replace("Save", source)))
    assert inner(output) == ['{n, plural, one {<ph id="1"/> HAS A FILE} other {<ph id="1-2" copyOf="1"/> HAS FILES}}']


def test_broken_codes_lose_to_whole_ones_and_alone_leave_the_file_as_it_was(tmp_path):
    content = xliff1(unit1("").replace("Save", 'Save <g id="1">all</g>'))
    broken = {"a": lambda _: "Guardar </g1>todo<g1>", "b": lambda _: "Guardar todo"}
    output, report, _ = translated(tmp_path / "a.xlf", content, broken)
    assert canonical(output) == canonical(tmp_path / "a.xlf")
    assert report.failures == [(1, "line 4, unit u", "no translation kept its inline codes and placeholders intact")]
    whole = broken | {"c": lambda _: "Guardar <g1>todo</g1>"}
    assert inner(translated(tmp_path / "a.xlf", content, whole)[0]) == ['Guardar <g id="1">todo</g>']


def test_tmx_gains_the_missing_language(tmp_path):
    code = '<bpt i="1">&lt;b&gt;</bpt>{}<ept i="1">&lt;/b&gt;</ept>'
    content = tmx(("Yes", "Sí"), (code.format("Stop"),), tags=("EN-US", "es-ES")).encode("utf-16")
    output, report, _ = translated(tmp_path / "a.tmx", content, language=None)
    assert inner(output, "seg") == ["Yes", "Sí", code.format("Stop"), code.format("STOP")]
    assert [unit.gettarget("es-ES") for unit in toolkit_tmx.tmxfile.parsefile(str(output)).units] == [
        "Sí",
        "<b>STOP</b>",
    ]
    again, second, _ = translated(tmp_path / "b.tmx", output.read_bytes())
    assert (report.translated, second.kept, canonical(again)) == (1, 2, canonical(output))


@pytest.mark.parametrize("body", [xliff1(unit1("")).split("\n", 1)[1], xliff2(unit2("")), tmx(("Save",))], ids=range(3))
def test_entities_are_not_fetched_or_expanded_without_bound(tmp_path, body):
    outside = put(tmp_path / "other.txt", "not for engines")
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{outside.as_uri()}">', laughs):
        with pytest.raises(InputError, match="cannot be read as XML"):
            translated(tmp_path / "a.xlf", f"<!DOCTYPE x [{entities}]>" + body.replace("Save", "&e9;"))
    named_dtd = f'<!DOCTYPE x SYSTEM "{outside.as_uri()}" [<!ENTITY e "Save">]>' + body.replace("Save", "&e;")
    assert "SAVE" in translated(tmp_path / "a.xlf", named_dtd)[0].read_text()


@pytest.mark.parametrize(
    ("content", "language", "message"),
    [
        (xliff1(unit1("")), "en-de", "target language is es, not de"),
        (xliff2(unit2(""), ' trgLang="pt-PT"'), "en-pt-BR", "pt-PT, not pt-BR"),
        (xliff1(unit1(""), ""), None, "give --lang"),
        (xliff1('<trans-unit id="7"/>'), None, "line 4, unit 7: has no <source>"),
        (tmx(("a", "b", "c"), tags=("en", "pt-BR", "pt-PT")), "en-pt", "pt-BR or pt-PT"),
        ("<resources/>", "en-es", "starts with <resources>"),
        (xliff1("<group/>"), None, "holds no units"),
        (xliff2(""), None, "holds no units"),
        (xliff1(unit1("<target>Keep</target>"), ' target-language="en"'), "en-es", "target language is en, not es"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(tmp_path, content, language, message):
    with pytest.raises(InputError, match=message):
        translated(tmp_path / "a.xlf", content, language=language)


def test_a_segmented_alternative_has_the_segmented_source_that_the_schema_asks_for(tmp_path):
    segments = '<mrk mtype="seg" mid="1">Save</mrk>'
    content = xliff1(unit1(f"<seg-source>{segments}</seg-source>"))
    output, _, _ = translated(tmp_path / "a.xlf", content, TWO, alternatives=True)
    assert children(etree.parse(output).find(".//{*}alt-trans")) == ["source", "seg-source", "target"]
    assert inner(output, "seg-source") == [segments, segments]


def test_a_match_has_no_loose_end_of_a_pair_that_spans_segments(tmp_path):
    sources = [
        'One <sc id="1"/>a <sm id="m"/>b',
        'Two<em startRef="m"/> c<ec startRef="1"/> <sc id="2"/>d<ec startRef="2"/>',
    ]
    segments = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    output, _, _ = translated(tmp_path / "a.xlf", xliff2(f'<unit id="u">{segments}</unit>'), TWO, alternatives=True)
    alone = ['One <sc id="1" isolated="yes"/>a b', 'Two c<ec id="1" isolated="yes"/> <sc id="2"/>d<ec startRef="2"/>']
    assert inner(output, "source") == [*alone, *sources]
    assert [text.removesuffix(" YA") for text in inner(output)] == list(map(shout, [*alone, *sources]))


def test_a_code_that_ends_between_segments_ends_in_the_target_too(tmp_path):
    gaps = "".join(f"<ignorable><source>{text}</source></ignorable>" for text in ('<ec startRef="1"/>', " "))
    content = xliff2(f'<unit id="u"><segment><source><sc id="1"/>Save</source></segment>{gaps}</unit>')
    assert inner(translated(tmp_path / "a.xlf", content)[0]) == ['<sc id="1"/>SAVE', '<ec startRef="1"/>']


def test_a_limit_of_thousands_of_digits_is_no_limit(tmp_path):
    content = xliff1(unit1("", f'maxbytes="{"9" * 5000}"'))
    assert inner(translated(tmp_path / "a.xlf", content)[0]) == ["SAVE"]


def test_a_mid_in_a_target_always_refers_to_the_segmented_source(tmp_path):
    """The keyrefs KR_tu_segsrc_mid and KR_at_segsrc_mid of the OASIS strict schema."""
    term = '<mrk mtype="term" mid="m">all</mrk>'
    segments = f"<seg-source>{marks(f'Save {term}')}</seg-source>"
    body = unit1("").replace("Save", f"Save {term}") + unit1(segments).replace('"u"', '"v"')
    output, _, _ = translated(tmp_path / "a.xlf", xliff1(body), TWO, alternatives=True)
    whole, segmented = 'SAVE <mrk mtype="term">ALL</mrk>', marks(shout(f"Save {term}"))
    assert [text.replace(" YA", "") for text in inner(output)] == [whole, whole, segmented, segmented]
    assert inner(output, "source")[0] == f"Save {term}"


def test_a_memory_keeps_marks_whose_target_has_no_mid(tmp_path):
    text = '<mrk mtype="term"{}>{}</mrk>: <mrk mtype="protected"{}>{}</mrk>, <mrk mtype="protected"{}>{}</mrk>'
    source = text.format(' mid="1"', "Files", ' mid="2"', "A", ' mid="3"', "B")
    target = text.format("", "Archivos", "", "B", "", "A")
    memory = put(tmp_path / "memory.xlf", xliff1(unit1(f"<target>{target}</target>").replace("Save", source)))
    output, _, asked = translated(tmp_path / "a.xlf", xliff1(unit1("").replace("Save", source)), memories=[memory])
    assert (inner(output), asked) == ([target], [])


@pytest.mark.parametrize(
    "content",
    [
        xliff1(unit1('<target state="translated">Save</target>', 'approved="yes"'), ' target-language="en"'),
        xliff2(unit2("<target>Save</target>", 'state="final"'), ' trgLang="en-US"'),
    ],
    ids=["1.2", "2.0"],
)
def test_an_export_of_the_source_language_is_translated(tmp_path, content):
    output, _, _ = translated(tmp_path / "a.xlf", content)
    assert (inner(output), str(FileJob(output, None).pair)) == (["SAVE"], "en-es")


def test_a_java_bundle_doubles_apostrophes_only_where_it_has_arguments(tmp_path):
    body = unit1("") + unit1("").replace("Save", "Save {0}")
    content = xliff1(body).replace("plaintext", "javapropertyresourcebundle")
    output, _, _ = translated(tmp_path / "a.xlf", content, {"one": lambda text: text.replace("Save", "L'a")})
    assert inner(output) == ["L'a", "L''a {0}"]
