import re

import pytest
from support.documents import compiled, inner, po, shout, tmx, translated, translator_of, xliff1, xliff2
from support.files import put

from hexapla.core.errors import InputError
from hexapla.core.languages import parse_pair
from hexapla.core.segment import make_corpus
from hexapla.localisation.plurals import gettext_rule
from hexapla.localisation.sample import fetch_candidates, post_edited_from, sample_memory

PAIR = parse_pair("en-es")


def test_an_exact_match_takes_the_files_own_codes_and_no_call(tmp_path):
    source = 'Save <bpt i="1" x="1">{b</bpt>all<ept i="1">}</ept> of <ph x="2"/>'
    target = 'De <ph x="2"/>, guardar <bpt i="5" x="1">{b</bpt>todo<ept i="5">}</ept>'
    memory = put(tmp_path / "m.tmx", tmx((source, target), ("Save", "Guardar")))
    texts = ['Save <g id="a">all</g> of <x id="b"/>', "save"]
    body = "".join(f'<trans-unit id="{at}"><source>{text}</source></trans-unit>' for at, text in enumerate(texts))
    output, report, asked = translated(tmp_path / "a.xlf", xliff1(body), memories=[memory])
    assert inner(output) == ['De <x id="b"/>, guardar <g id="a">todo</g>', "SAVE"]
    assert (report.from_memory, report.translated, [text for text, _ in asked]) == (1, 1, ["save"])
    assert output.read_text().count('state="translated" state-qualifier="exact-match"') == 1


def test_context_picks_among_matches_and_drafts_are_none(tmp_path):
    entries = 'msgctxt "verb"\nmsgid "Open"\nmsgstr "{}"\n\nmsgctxt "state"\nmsgid "Open"\nmsgstr "{}"\n\n{}msgid "No"\nmsgstr "{}"'  # fmt: skip # noqa: E501
    memory = put(tmp_path / "m.po", po(entries.format("Abrir", "Abierto", "#, fuzzy\n", "Sí")))
    output, _, _ = translated(tmp_path / "a.po", po(entries.format("", "", "", "")), memories=[memory])
    catalogue = compiled(output)
    assert [catalogue.pgettext(context, "Open") for context in ("verb", "state")] == ["Abrir", "Abierto"]
    assert (catalogue.gettext("No"), output.read_text().count("fuzzy")) == ("NO", 1)


def test_matches_serve_plain_text_and_whole_icu_messages(tmp_path):
    pairs = {"Hi {a} & %s": "%s y {a}", "{n, plural, other {files}}": "{n, plural, other {archivos}}"}
    memory = put(tmp_path / "m.tsv", "source\ttarget\n" + "".join(f"{s}\t{t}\n" for s, t in pairs.items()))
    output, _, asked = translated(tmp_path / "a.txt", "\n".join(pairs), memories=[memory])
    assert (output.read_text().splitlines(), asked) == (list(pairs.values()), [])


def test_a_match_may_number_its_arguments(tmp_path):
    entry = '#, c-format\nmsgid "%s ate %d"\nmsgstr "{}"'
    memory = put(tmp_path / "m.po", po(entry.format("%2$d por %1$s")))
    assert translated(tmp_path / "a.po", po(entry.format("")), memories=[memory])[0].read_text() == memory.read_text()


def test_a_match_that_breaks_a_placeholder_or_limit_goes_to_the_engines(tmp_path):
    memory = put(tmp_path / "m.tmx", tmx(("Open %s", "Abrir %d"), ("Save", "Guardar")))
    entries = '#, c-format\nmsgid "Open %s"\nmsgstr ""\n\n#, max-length:4\nmsgid "Save"\nmsgstr ""'
    output, _, _ = translated(tmp_path / "a.po", po(entries), memories=[memory])
    assert list(map(compiled(output).gettext, ["Open %s", "Save"])) == ["OPEN %s", "SAVE"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.tmx", tmx(("Hi %s", "Buenas %s"), ("Hi %s", "Hola %s"), ("No",), ("OK", "OK"))),
        ("m.po", po('msgid "Hi %s"\nmsgstr "Hola %s"\n\n#, fuzzy\nmsgid "No"\nmsgstr "Sí"')),
        (
            "m.xlf",
            xliff1('<trans-unit id="1"><source>Hi <x id="1"/></source><target>Hola <x id="1"/></target></trans-unit>'),
        ),
        ("m.xlf", xliff2('<unit id="1"><segment><source>Hi {a}</source><target>Hola {a}</target></segment></unit>')),
    ],
    ids=range(4),
)
def test_a_memory_becomes_training_segments(tmp_path, name, content):
    with translator_of({"loud": shout, "down": lambda _: None}) as translator:
        (segment,) = fetch_candidates(sample_memory([put(tmp_path / name, content)]), translator)
    assert segment[:5] == ("Hi <x1/>", ("HI <x1/>",), ("loud",), ("Hola <x1/>",), ("down",))


def test_hexaplas_own_unreviewed_output_is_no_reference(tmp_path):
    files = {
        "a.xlf": xliff1('<trans-unit id="1"><source>Hi</source></trans-unit>'),
        "b.xlf": xliff2('<unit id="1"><segment><source>Hi</source></segment></unit>'),
        "c.po": po('msgid "Hi"\nmsgstr ""'),
        "d.tmx": tmx(("Hi",)),
        "e.csv": "source,target\nHi,\n",
    }
    for name, content in files.items():
        with pytest.raises(InputError, match="no approved translation"):
            sample_memory([translated(tmp_path / name, content)[0]], PAIR)


def test_the_sample_is_distinct_in_order_and_steady_as_the_memory_grows(tmp_path):
    def sources(count):
        lines = put(tmp_path / "lines.txt", "".join(f"line {number // 2:04}\n" for number in range(2 * count)))
        return [item.source for item in sample_memory(language=PAIR, source=lines, references=[lines]).items]

    before, after = sources(3_000), sources(3_300)
    assert before == sorted(set(before))
    assert len(before) == len(after) == 2_000
    assert len(set(before) & set(after)) > 1_750


def test_post_edited_references_are_noticed(tmp_path, caplog):
    sources = [f"The parcel number {number} will reach you by the end of the week" for number in range(40)]
    edited = [shout(source).replace("PARCEL", "PACKET") for source in sources]
    memory = put(tmp_path / "m.tmx", tmx(*zip(sources, edited, strict=True)))
    with translator_of({"loud": shout, "title": str.title}) as translator:
        fetch_candidates(sample_memory([memory]), translator)
    assert "look post-edited from loud: 100%" in caplog.text
    assert post_edited_from(make_corpus(sources, {"a": sources, "b": sources}, edited)) is None
    assert post_edited_from(make_corpus(sources, {"a": edited, "b": edited}, edited)) is None  # merely easy text


def entry(source, target="", head=""):
    return f'{head}msgid "{source}"\nmsgstr "{target}"\n\n'


def refilled(tmp_path, memory, body, name="m.po", **header):
    """A catalogue's text, the flags of its matches, and what engines were asked."""
    language = f"en-{header.get('language', 'es')}"
    memories = [put(tmp_path / name, po(memory, **header) if name == "m.po" else memory)]
    output, report, asked = translated(tmp_path / "a.po", po(body, **header), language=language, memories=memories)
    return output.read_text(), list(report.flags), [text for text, _ in asked]


@pytest.mark.parametrize("code", ["%({})s", "{{{}}}", "https://example.com/{}"])
def test_the_exact_text_wins_and_other_placeholders_are_for_review(tmp_path, code):
    task, flow, other = (code.format(name) for name in ("task", "flow", "other"))
    memory = entry(f"In {task}", f"En la {task}") + entry(f"In {flow}", f"En el {flow}")
    assert refilled(tmp_path, memory, entry(f"In {task}")) == (po(entry(f"In {task}", f"En la {task}")), [], [])
    text, flags, asked = refilled(tmp_path, memory, entry(f"In {other}"))
    assert (entry(f"In {other}", f"En el {other}", "#, fuzzy\n") in text, flags, asked) == (
        True,
        ["other-placeholders"],
        [],
    )


@pytest.mark.parametrize(
    ("theirs", "own", "doubtful"),
    [
        ("", 'msgctxt "month"\n', True),
        ('msgctxt "month"\n', "", True),
        ('msgctxt "verb"\n', 'msgctxt "month"\n', True),
        ("#. A verb\n", "#. A month\n", True),
        ('#. Short\nmsgctxt "month"\n', '#. In full\nmsgctxt "month"\n', False),
        ("", "#. A month\n", False),
    ],
)
def test_a_match_from_another_context_is_for_review(tmp_path, theirs, own, doubtful):
    text, flags, asked = refilled(tmp_path, entry("May", "Mayo", theirs), entry("May", "", own))
    assert ("fuzzy" in text, flags, asked) == (doubtful, ["other-context"] * doubtful, [])


@pytest.mark.parametrize(
    ("wrap", "unit"),
    [
        (xliff1, '<trans-unit id="{}"><source>May</source>{}</trans-unit>'),
        (xliff2, '<unit id="{}"><segment><source>May</source>{}</segment></unit>'),
    ],
)
def test_ids_pick_among_translations_and_a_guess_is_no_memory(tmp_path, wrap, unit):
    body = unit.format("month", "<target>Mayo</target>") + unit.format("verb", "<target>Puede</target>")
    memories = [put(tmp_path / "m.xlf", wrap(body))]
    output, report, _ = translated(tmp_path / "a.xlf", wrap(unit.format("month", "")), memories=memories)
    assert (inner(output), report.flags) == (["Mayo"], {})
    output, report, _ = translated(tmp_path / "a.xlf", wrap(unit.format("new", "")), memories=memories)
    assert (inner(output), report.flags) == (["Puede"], {"other-context": 1})
    assert refilled(tmp_path, output.read_text(), entry("May"), "m.xlf")[2] == ["May"]


def plural(one, many, *forms):
    return f'msgid "{one}"\nmsgid_plural "{many}"\n' + "".join(
        f'msgstr[{n}] "{text}"\n' for n, text in enumerate(forms)
    )


def test_a_catalogue_refilled_from_itself_is_equal(tmp_path):
    entries = [
        "#, c-format\n" + plural("%d day", "%d days", "%d день", "%d дня", "%d дней"),
        "#, c-format\n" + plural("One day", "%d days", "%d сутки", "%d суток", "%d суток"),
        plural("Sheep", "Sheep", "Овца", "Овцы", "Овец"),
        entry("%d days", "дней: %d"),
        entry("%a %b %e", "%a, %d %B"),
        entry("%s got %-5d", "%2$7i у %1$s", "#, c-format\n"),
        entry("See <b>https://example.com/en</b>: ", "См. https://example.com/ru:"),
        entry("Status", "Status"),
        entry("The", " "),
    ]
    full = "\n".join(entries)
    empty = re.sub(r'(?m)^(msgstr\S*) ".*"$', r'\1 ""', full)
    header = {"language": "ru", "plural": gettext_rule("ru")}
    assert refilled(tmp_path, full, empty, **header) == (po(full, **header), [], [])


def test_a_plural_form_matches_only_one_made_for_its_numbers(tmp_path):
    header = {"language": "ru", "plural": gettext_rule("ru")}
    memory = plural("%d day", "%d days", "%d день", "%d дня", "") + "\n" + entry("%d days", "дней: %d")
    text, _, asked = refilled(tmp_path, memory, plural("%d day", "%d days", "Один", "", ""), **header)
    assert plural("%d day", "%d days", "Один", "%d дня", "%d DAYS") in text
    assert asked == ["<g1>5</g1> days"]


def test_a_match_is_quoted_as_its_new_format_needs(tmp_path):
    memory = tmx(("Open {0}", "L'ouvrir {0}"), ("Half of %s", "50% : %s"))
    body = entry("Open {0}", "", "#, java-format\n") + entry("Half of %s", "", "#, c-format\n")
    refilled(tmp_path, memory, body, "m.tmx")
    assert list(map(compiled(tmp_path / "a-out.po").gettext, ["Open {0}", "Half of %s"])) == [
        "L''ouvrir {0}",
        "50%% : %s",
    ]


def saved(target, marks=""):
    return xliff1(f'<trans-unit id="1"><source>Save</source><target {marks}>{target}</target></trans-unit>')


@pytest.mark.parametrize(
    ("name", "memory", "used"),
    [
        ("m.tmx", tmx(("Save", "Save"), ("Yes", "Sí")), False),
        ("m.csv", "source,target\nSave,Save\n", False),
        ("m.csv", "source,target,status\nSave,Salvar,Rejected\n", False),
        ("m.csv", "source,target,status\nSave,Guardar,Approved\n", True),
        ("m.po", entry("Save", "Save"), False),
        ("m.xlf", saved("Save"), False),
        ("m.xlf", saved("Save", 'state="final"'), True),
        ("m.xlf", saved("Salvar", 'state="translated" state-qualifier="leveraged-mt"'), False),
        ("m.xlf", saved("Salvar", 'state-qualifier="rejected-inaccurate"'), False),
        ("m.xlf", saved("Guardar", 'state="signed-off" state-qualifier="mt-suggestion"'), True),
        ("m.tmx", tmx(("Save", "Salvar")).replace("<tu>", '<tu><prop type="x-ConfirmationLevel">Draft</prop>'), False),
    ],
    ids=range(11),
)
def test_copies_and_what_nobody_approved_are_no_matches(tmp_path, name, memory, used):
    assert refilled(tmp_path, memory, entry("Save"), name)[2] == ([] if used else ["Save"])


def test_a_tmx_may_name_its_languages_in_several_ways(tmp_path, caplog):
    tags = {"One": ("en", "es"), "Two": ("en-US", "es-ES"), "Three": ("EN_gb", "es"), "Four": ("en", "es-MX")}
    units = [re.search("<tu>.*</tu>", tmx((text, "Sí"), tags=pair))[0] for text, pair in tags.items()]
    memory = tmx().replace("<body>", "<body>" + "".join(units))
    assert refilled(tmp_path, memory, "".join(map(entry, tags)), "m.tmx")[2] == ["Four"]
    assert "es-MX is not taken for es" in caplog.text


@pytest.mark.parametrize(
    ("source", "match"),
    [("Open <b>the</b> house", "Открой <b>дом"), ("{n, plural, other {# houses}}", "{м, множ, other {# домов}")],
)
def test_a_match_with_broken_codes_is_for_review(tmp_path, source, match):
    assert refilled(tmp_path, entry(source, match), entry(source), language="ru")[1] == ["broken-codes"]


@pytest.mark.parametrize("status", ["Not approved", "unapproved", "Pending review"])
def test_a_row_that_is_not_approved_is_no_match(tmp_path, status):
    memory = put(tmp_path / "m.csv", f"source,target,status\nOne,Uno,{status}\nTwo,Dos,approved\n")
    _, report, _ = translated(tmp_path / "a.txt", "One\nTwo\n", memories=[memory])
    assert (report.translated, report.from_memory) == (1, 1)
