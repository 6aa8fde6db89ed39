"""A limit on risk: what stays marked for review, what its note says, and that the rest is never a person's."""

import csv
import gettext
import json
import subprocess

import pytest
from lxml import etree
from support.command import need_program
from support.documents import doubting, inner, po, tmx, translated, xliff1, xliff2
from translate.storage import po as toolkit_po
from translate.storage import xliff as toolkit_xliff
from translate.storage import xliff2 as toolkit_xliff2

from hexapla import InputError, Options, sample_memory

SAFE, RISKY = "Open the red door of the house", "Close the window before you leave"
ODD = {
    "a": "Cierra la ventana antes de salir",
    "b": "Compra tres manzanas verdes para mañana",
    "c": "Nunca llueve mucho por aquí en verano",
}
ENGINES = {name: {SAFE: "Abre la puerta roja", RISKY: odd}.get for name, odd in ODD.items()}
VENDORS = (
    'xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
)


def units1(attributes="", inside=""):
    unit = '<trans-unit id="u{}" {} {}><source>{}</source>{}</trans-unit>'
    return xliff1("\n".join(unit.format(at, VENDORS, attributes, one, inside) for at, one in enumerate((SAFE, RISKY))))


def units2(start=""):
    return xliff2(
        f'<unit id="u">{start}'
        + "".join(f"<segment><source>{one}</source></segment>" for one in (SAFE, RISKY))
        + "</unit>"
    )


FILES = {
    "a.po": po(f'msgid "{SAFE}"\nmsgstr ""\n\nmsgid "{RISKY}"\nmsgstr ""'),
    "one.xlf": units1(),
    "two.xlf": units2(),
    "a.sdlxliff": units1(inside='<sdl:seg-defs><sdl:seg id="1"/></sdl:seg-defs><note>Hall</note>'),
    "a.mqxliff": units1('mq:status="NotStarted"'),
    "a.mxliff": units1('m:confirmed="0"'),
    "a.csv": f"source,target\n{SAFE},\n{RISKY},\n",
}


@pytest.fixture(scope="module")
def risks(tmp_path_factory):
    _, report, _ = translated(tmp_path_factory.mktemp("risks") / "a.po", FILES["a.po"], ENGINES)
    low, high = (choice.risk for choice in report.choices)
    assert (low < high, report.unmarked) == (True, 0)
    return low, high


@pytest.fixture
def limited(tmp_path, risks):
    def run(name, content=None, **more):
        return translated(
            tmp_path / name, content or FILES[name], ENGINES, options=Options(max_risk=sum(risks) / 2), **more
        )

    return run


def test_msgfmt_takes_only_the_safe_entry(limited, risks):
    output, report, _ = limited("a.po")
    subprocess.run([need_program("msgfmt"), "--check", "-o", output.with_suffix(".mo"), output], check=True)
    with output.with_suffix(".mo").open("rb") as stream:
        assert list(map(gettext.GNUTranslations(stream).gettext, (SAFE, RISKY))) == ["Abre la puerta roja", RISKY]
    _, safe, risky = toolkit_po.pofile.parsefile(str(output)).units
    assert (safe.isfuzzy(), risky.isfuzzy(), report.unmarked) == (False, True, 1)
    assert "Machine translation" in safe.getnotes() and f"{risks[1]:.1%}" in risky.getnotes()


def test_xliff_1_has_a_state_and_a_note(limited, risks):
    output, _, _ = limited("one.xlf", alternatives=True)
    safe, risky = toolkit_xliff.xlifffile.parsefile(str(output)).units
    assert [(unit.isreview(), unit.isapproved()) for unit in (safe, risky)] == [(False, False), (True, False)]
    assert dict(etree.parse(output).find(".//{*}target").attrib) == {
        "state": "translated",
        "state-qualifier": "mt-suggestion",
    }
    assert f"{risks[1]:.1%}" in risky.getnotes("hexapla")
    assert [etree.QName(child).localname for child in risky.xmlelement][:3] == ["source", "target", "note"]


@pytest.mark.parametrize("start", ["", "<notes><note>Hall</note></notes>"])
def test_xliff_2_has_a_substate_and_a_note_for_each_segment(limited, start):
    output, _, _ = limited("two.xlf", units2(start), alternatives=True)
    unit = etree.parse(output).find(".//{*}unit")
    assert [etree.QName(child).localname for child in unit] == ["matches", "notes", "segment", "segment"]
    states = [(one.get("state"), one.get("subState")) for one in unit[2:]]
    assert states == [("translated", "hexapla:low-risk-mt"), ("translated", "hexapla:machine-translation")]
    assert inner(output, "note")[-1].startswith("Segment 2: Machine translation by")
    assert toolkit_xliff2.Xliff2File.parsefile(str(output)).units[0].target == "Abre la puerta roja"


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("a.sdlxliff", "conf", ["Translated", "Draft"]),
        ("a.sdlxliff", "origin", ["mt", "mt"]),
        ("a.mqxliff", "status", ["PreTranslated", "MachineTranslated"]),
        ("a.mxliff", "trans-origin", ["mt", "mt"]),
    ],
)
def test_vendors_statuses(limited, name, path, expected):
    assert etree.parse(limited(name)[0]).xpath(f"//@*[local-name()='{path}']") == expected


@pytest.mark.parametrize("name", FILES)
def test_an_unmarked_translation_is_no_memory_and_no_reference(limited, tmp_path, name):
    output, report, _ = limited(name)
    assert report.unmarked == 1
    assert translated(tmp_path / "new.txt", SAFE, memories=[output])[1].from_memory == 0
    with pytest.raises(InputError, match="no approved translation"):
        sample_memory([output], "en-es")
    again, report, _ = limited(f"again-{name}", output.read_bytes())
    assert (report.kept, again.read_bytes()) == (2, output.read_bytes())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.po", "left unreviewed by hexapla", "read by Ana"),
        ("one.xlf", 'state="translated"', 'state="final"'),
        ("two.xlf", 'state="translated"', 'state="reviewed"'),
        ("a.sdlxliff", '"Translated"', '"ApprovedTranslation"'),
        ("a.mqxliff", "PreTranslated", "ManuallyConfirmed"),
        ("a.csv", "low-risk-mt", ""),
    ],
)
def test_a_person_can_still_approve_it(limited, tmp_path, name, old, new):
    output, _, _ = limited(name)
    output.write_text(output.read_text().replace(old, new, 1))
    assert translated(tmp_path / "new.txt", SAFE, memories=[output])[1].from_memory == 1


@pytest.mark.parametrize("name", FILES)
def test_by_default_all_stay_marked_and_get_no_new_note(tmp_path, name):
    output, report, _ = translated(tmp_path / name, FILES[name], ENGINES)
    assert (report.unmarked, "Risk of" in output.read_text()) == (0, False)


def test_an_unknown_risk_or_a_flag_stays_marked_under_any_limit(tmp_path):
    output, report, _ = translated(tmp_path / "a.po", FILES["a.po"], {"a": ENGINES["a"]}, options=Options(max_risk=1))
    assert (report.unmarked, report.unknown_risk, output.read_text().count("error: unknown")) == (0, 2, 2)
    flagging = Options(max_risk=1, guards=[lambda source, text: "style"])
    assert translated(tmp_path / "b.po", FILES["a.po"], ENGINES, options=flagging)[1].unmarked == 0


@pytest.mark.parametrize(("name", "content"), [("a.tmx", tmx((SAFE,))), ("a.txt", SAFE)])
def test_a_format_with_no_mark_says_so(limited, caplog, name, content):
    output, report, _ = limited(name, content)
    assert (report.unmarked, "changes nothing" in caplog.text, "MT!" in output.read_text()) == (0, True, "tmx" in name)


@pytest.mark.parametrize(("limit", "unmarked"), [(0.15, 0), (0.2, 1)])
def test_the_forms_of_a_plural_combine_their_risks(tmp_path, monkeypatch, limit, unmarked):
    doubting(monkeypatch, "nothing")
    entry = po('#, fuzzy\nmsgid "A door"\nmsgid_plural "Many doors"\nmsgstr[0] ""\nmsgstr[1] ""')
    output, report, _ = translated(
        tmp_path / "a.po", entry, {"a": lambda _: "Puertas"}, options=Options(max_risk=limit)
    )
    assert (report.unmarked, "fuzzy" in output.read_text()) == (unmarked, not unmarked)
    assert "error: 19.0%" in output.read_text()


SEGMENTED = (
    '<trans-unit id="u"><source>One. Two.</source>'
    '<seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>'
    '<target {}><mrk mtype="seg" mid="1">Uno.</mrk> <mrk mtype="seg" mid="2"/></target></trans-unit>'
)


@pytest.mark.parametrize(
    ("name", "content", "unmarked"),
    [
        ("a.po", po('#, fuzzy\nmsgid "A door"\nmsgid_plural "Doors"\nmsgstr[0] "Puerta"\nmsgstr[1] ""'), 0),
        ("a.xlf", xliff1(SEGMENTED.format('state="needs-review-translation"')), 0),
        ("a.xlf", xliff1(SEGMENTED.format('state="translated"')), 1),
    ],
    ids=range(3),
)
def test_a_draft_beside_the_new_part_keeps_its_mark(tmp_path, monkeypatch, name, content, unmarked):
    doubting(monkeypatch, "nothing")
    assert translated(tmp_path / name, content, options=Options(max_risk=1))[1].unmarked == unmarked


def test_a_match_for_one_segment_does_not_approve_the_machine_translation_of_another(tmp_path):
    (tmp_path / "m.tmx").write_text(tmx(("Two.", "Dos.")))
    content = xliff1(SEGMENTED.format('state="translated" state-qualifier="mt-suggestion"'))
    output, report, _ = translated(tmp_path / "a.xlf", content, memories=[tmp_path / "m.tmx"])
    assert (report.from_memory, "mt-suggestion" in output.read_text()) == (1, True)


def test_a_runner_up_gets_its_own_estimate(tmp_path):
    engines = dict.fromkeys("abc", lambda _: "Abre la puerta roja de la casa") | {"d": lambda _: "Pase usted adentro"}
    entries = (po(f'#, max-length:{most}\nmsgid "{SAFE}"\nmsgstr ""') for most in (99, 20))
    first, second = (translated(tmp_path / "a.po", entry, engines)[1].choices[0] for entry in entries)
    assert (second.engine, second.risk > first.risk) == ("d", True)


@pytest.mark.parametrize(
    ("name", "content", "written"),
    [
        ("a.po", po('#, c-format\nmsgid "  %s: 5%% & <b>red</b> DOOR\\n"\nmsgstr ""'), "  %s: 5%% & <b>RED</b> DOOR\n"),
        ("a.po", po('msgid "{DOOR} door"\nmsgstr ""'), "{DOOR} DOOR"),
        (
            "a.xlf",
            xliff1('<trans-unit id="u"><source><x id="1"/>R&amp;D <g id="2">door</g></source></trans-unit>'),
            "R&D DOOR",
        ),
        (
            "a.csv",
            "source\n\"{n, plural, one {# l''{x} gate} other {# l''{x} door}}\"\n",
            "{n, plural, one {# L''{x} GATE} other {# L''{x} DOOR}}",
        ),
    ],
    ids=range(4),
)
def test_spans_are_of_the_text_that_is_written(tmp_path, monkeypatch, name, content, written):
    doubting(monkeypatch, "DOOR")
    _, report, _ = translated(tmp_path / name, content)
    report.explain(tmp_path / "why.jsonl")
    line, at = json.loads((tmp_path / "why.jsonl").read_text().splitlines()[-1]), written.rindex("DOOR")
    assert (line["text"], line["errors"], line["risk"]) == (written, [[at, at + 4]], 0.5)


def test_a_table_gets_the_estimate_in_columns(tmp_path, monkeypatch):
    doubting(monkeypatch, "ventana")
    output, _, _ = translated(
        tmp_path / "a.csv", f"source\n{SAFE}\n{RISKY}\n", {"a": ENGINES["a"]}, options=Options(max_risk=0.1)
    )
    rows = [list(row.values())[3:] for row in csv.DictReader(output.read_text().splitlines())]
    assert rows == [["low-risk-mt", "90", "0.1", "[]"], ["needs-review", "40", "0.5", "[[10,17]]"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.po", po('msgid "a < b\\n#, c-format\\nmsgid \\"x\\" end"\nmsgstr ""')),
        ("a.xlf", xliff1('<trans-unit id="u"><source>a &lt; b\n#, c-format\nmsgid "x" end</source></trans-unit>')),
    ],
    ids=range(2),
)
def test_doubtful_words_stay_text_in_a_note(tmp_path, monkeypatch, name, content):
    doubting(monkeypatch, '(?s)<.*"')
    output, _, _ = translated(tmp_path / name, content, {"a": str.upper}, options=Options(max_risk=0))
    unit = (toolkit_po.pofile if name == "a.po" else toolkit_xliff.xlifffile).parsefile(str(output)).units[-1]
    assert unit.getnotes().endswith('Doubtful words: "< B #, C-FORMAT MSGID "X"".')


@pytest.mark.parametrize("name", ["a.po", "one.xlf", "two.xlf"])
def test_the_note_on_an_earlier_translation_goes_and_is_no_context(limited, tmp_path, name):
    output, report, _ = limited(name)
    emptied = output.read_text()
    for choice in report.choices:
        emptied = emptied.replace(f">{choice.text}<", "><").replace(f'msgstr "{choice.text}"', 'msgstr ""')
    output, report, asked = translated(tmp_path / f"again-{name}", emptied)
    assert (report.translated, {job.context for _, job in asked}) == (2, {""})
    assert "Risk of" not in output.read_text() and "<notes" not in output.read_text()
