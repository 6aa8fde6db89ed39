"""Checking the translations that a file already has."""

import json
import sys

import openpyxl
import pytest
from support.command import hexapla, run
from support.documents import doubting, po, tmx, translated, translator_of, xliff1, xliff2
from support.files import put

from hexapla import FileCheck, InputError

GOOD, BAD = "Abre la puerta roja de la casa", "Compra tres manzanas verdes para mañana"
SOURCE = "Open the red door of the house"
FILES = {
    "a.po": po(
        f'msgid "{SOURCE}"\nmsgstr "{GOOD}"\n\nmsgid "No"\nmsgstr ""\n\n'
        f'#, fuzzy\nmsgctxt "k"\nmsgid "{SOURCE}"\nmsgstr "{BAD}"'
    ),
    "one.xlf": xliff1(
        "\n".join(
            f'<trans-unit id="{key}"><source>{SOURCE}</source><target>{text}</target></trans-unit>'
            for key, text in zip("ijk", (GOOD, "", BAD), strict=True)
        )
    ),
    "two.xlf": xliff2(
        "\n".join(
            f'<unit id="{key}"><segment><source>{SOURCE}</source><target>{text}</target></segment></unit>'
            for key, text in zip("ijk", (GOOD, "", BAD), strict=True)
        )
    ),
    "a.tmx": tmx((SOURCE, GOOD), (SOURCE,), (SOURCE, BAD)),
    "a.csv": f"key,source,target\ni,{SOURCE},{GOOD}\nj,No,\nk,{SOURCE},{BAD}\n",
}


def checked(path, content, engines=None, language="en-es"):
    job = FileCheck(put(path, content), language)
    with translator_of(engines) as translator:
        return job.run(translator), job


@pytest.mark.parametrize("name", FILES)
def test_a_translation_that_the_engines_contradict_is_riskier(tmp_path, name):
    report, _ = checked(tmp_path / name, FILES[name], dict.fromkeys("abc", lambda _: GOOD))
    good, bad = (one.choice for one in report.findings)
    assert (good.segment, bad.segment, bad.text, report.untranslated) == (1, 3, BAD, 1)
    assert good.risk < bad.risk and good.quality > bad.quality and not good.errors
    assert (tmp_path / name).read_text() == FILES[name]


def unit(source, target, more=""):
    return xliff1(f'<trans-unit id="u"><source>{source}</source>{more}<target>{target}</target></trans-unit>')


def plural(*forms, one="%d door"):
    values = "".join(f'msgstr[{at}] "{text}"\n' for at, text in enumerate(forms))
    return po(f'#, c-format\nmsgid "{one}"\nmsgid_plural "%d doors"\n{values}')


def message(target):
    return po(f'msgid "You have {{n, plural, one {{# door}} other {{# doors}}}}."\nmsgstr "{target}"')


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.po", po('#, c-format\nmsgid "%s has %d%%"\nmsgstr "%2$d%% tiene %1$s"'), [()]),
        ("a.po", po('#, c-format\nmsgid "Open %s"\nmsgstr "Abre"'), [("tag",)]),
        ("a.po", po('#, c-format\nmsgid "Open it"\nmsgstr "Abre %s"'), [("placeholder",)]),
        ("a.po", plural("una puerta", "%d puertas"), [(), ()]),
        ("a.po", plural("%d puerta", "puertas", one="One door"), [(), ("tag",)]),
        ("a.po", plural("", "%d puertas"), [("empty",), ()]),
        ("a.po", plural("%d puerta", ""), [(), ("empty",)]),
        ("a.po", plural("%d puerta", "%s puertas"), [(), ("tag",)]),
        ("a.po", po('#, c-format\nmsgid "Copy %s to %d"\nmsgstr "Copiar %d a %s"'), [("placeholder",)]),
        ("a.po", po('#, python-format\nmsgid "Copy %(a)s to %(b)d"\nmsgstr "En %(b)d copiar %(a)s"'), [()]),
        ("a.po", message("Tienes {n, plural, =1 {una puerta} other {{n} puertas}}."), [(), ()]),
        ("a.po", message("Puertas: {n}"), [()]),
        ("a.po", message("Tienes {n, plural, one {# puerta} other {# puertas}."), [("broken-codes",)]),
        ("a.xlf", unit('Open <g id="1">it</g><x id="2"/>', '<x id="2"/>Abre <g id="1">eso</g>'), [()]),
        ("a.xlf", unit("Open it", 'Abre <x id="9"/>eso'), [("tag",)]),
        ("a.xlf", unit("Open it", 'Abre <mrk mtype="x-comment">eso</mrk>'), [()]),
    ],
    ids=range(16),
)
def test_codes_are_masked_alike_in_source_and_translation(tmp_path, name, content, flags):
    report, _ = checked(tmp_path / name, content)
    assert [one.choice.flags[-1:] for one in report.findings] == flags


def test_each_case_of_a_message_meets_the_sentence_for_its_number(tmp_path):
    content = message("У вас {n, plural, one {# дверь} few {# двери} other {# дверей}}.").replace(": es", ": ru")
    report, job = checked(tmp_path / "a.po", content, language="en-ru")
    assert [(one.form, one.source, one.choice.text) for one in report.findings[:3]] == [
        ("n=one", "You have # door.", "У вас # дверь."),
        ("n=few", "You have # doors.", "У вас # двери."),
        ("n=many", "You have # doors.", "У вас # дверей."),
    ]
    assert (job.to_judge[1].source, job.to_judge[1].texts) == (
        "You have <g1>2</g1> doors.",
        ("У вас <g1>2</g1> двери.",),
    )


def test_the_elements_that_translate_repeats_in_a_message_are_recognised(tmp_path):
    source = '{n, plural, one {<ph id="0" disp="n"/> door} other {<ph id="1" disp="n"/> <pc id="2">doors</pc>}}'
    content = xliff2(f'<unit id="u"><segment><source>{source}</source></segment></unit>', ' trgLang="ru"')
    engines = {"a": lambda text: text.replace("doors", "двери").replace("door", "дверь")}
    output, _, _ = translated(tmp_path / "a.xlf", content, engines, "en-ru")
    report, _ = checked(output, output.read_bytes(), engines, "en-ru")
    assert [(one.choice.flags, one.choice.errors) for one in report.findings] == [((), ())] * 4


def test_segments_are_checked_one_by_one(tmp_path):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk> <mrk mtype="seg" mid="3">{}</mrk>'
    segmented = f"<seg-source>{marks.format('One.', 'Two.', 'Three.')}</seg-source>"
    report, _ = checked(tmp_path / "a.xlf", unit("One. Two. Three.", marks.format("Uno.", "", "Tres."), segmented))
    assert [(one.source, one.choice.text) for one in report.findings] == [("One.", "Uno."), ("Three.", "Tres.")]


def test_doubtful_words_are_found_in_the_files_own_text(tmp_path, monkeypatch):
    doubting(monkeypatch, "name", "=SUMA")
    report, _ = checked(
        tmp_path / "a.po", po('msgid " {name} & co"\nmsgstr " {name} & name"\n\nmsgid "Sum"\nmsgstr "=SUMA"')
    )
    report.write(tmp_path / "found.jsonl")
    line = json.loads((tmp_path / "found.jsonl").read_text().splitlines()[0])
    assert (line["text"], line["errors"], line["words"], line["place"]) == (
        " {name} & name",
        [[10, 14]],
        ["name"],
        "line 7",
    )
    report.write(tmp_path / "found.xlsx")
    assert [
        (cell.value, cell.data_type) for cell in openpyxl.load_workbook(tmp_path / "found.xlsx").active[3][-2:]
    ] == [("=SUMA", "s")] * 2
    with pytest.raises(InputError, match="already reads or writes"):
        report.write(tmp_path / "a.po")


def test_with_no_second_opinion_nothing_is_told(tmp_path):
    report, _ = checked(tmp_path / "a.po", FILES["a.po"], {"down": lambda _: None})
    assert [one.choice.risk for one in report.findings] == [None, None]


def test_a_malformed_source_is_reported_and_the_rest_is_checked(tmp_path):
    content = po(
        'msgid "{n, plural, one {x}"\nmsgstr "y"\n\nmsgid "Yes"\nmsgstr "Sí"\n\n#, read-only\nmsgid "A"\nmsgstr "B"'
    )
    report, _ = checked(tmp_path / "a.po", content)
    assert ([one.unit for one in report.failures], len(report.findings), report.locked) == ([1], 1, 1)


def test_a_file_with_no_translation_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no translation"):
        checked(tmp_path / "a.po", po('msgid "Yes"\nmsgstr ""'))


def test_an_engine_that_made_the_translations_is_no_second_opinion(tmp_path, caplog):
    sources = [f"{SOURCE} beside the garden, number {at}" for at in range(20)]
    checked(tmp_path / "a.tmx", tmx(*((one, one.upper()) for one in sources)))
    assert "look made by loud" in caplog.text


PROGRAM = f"""import sys
lines = sys.stdin.readlines()
open(sys.argv[1] + ".log", "a").writelines(lines)
print(*["0.5" if sys.argv[1] == "judge" else "{GOOD}" for line in lines], sep="\\n")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With two engines and a judge, which log what they are asked. A character costs the second engine 0.1."""
    put(tmp_path / "program.py", PROGRAM)
    services = ("engines", "free", "price = 0"), ("engines", "paid", "price = 100000"), ("judges", "judge", "")
    tables = (
        f'[{kind}.{name}]\ntype = "command"\n{more}\n'
        f"command = {json.dumps([sys.executable, '-S', 'program.py', name])}\n"
        for kind, name, more in services
    )
    put(tmp_path / "hexapla.toml", "".join(tables))
    put(tmp_path / "a.po", FILES["a.po"])
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_asks_the_engines_and_has_the_files_text_judged(folder):
    put(folder / "terms.csv", "en,es\ndoor,puerta\n")
    done = hexapla("check", "a.po", "--max-cost", "9", "--glossary", "terms.csv")
    good, bad = map(json.loads, done.stdout.splitlines())
    assert (bad["key"], bad["source"], bad["flags"], bad["risk"] > good["risk"]) == ("k", SOURCE, ["glossary"], True)
    assert [json.loads(line)["translation"] for line in (folder / "judge.log").read_text().splitlines()] == [GOOD, BAD]
    assert done.stderr.splitlines()[-1].startswith("Checked 2 translations") and "1 untranslated" in done.stderr


def test_a_dry_run_and_a_large_bill_make_no_call(folder):
    rows = [line.split() for line in run("check a.po --dry-run").stdout.splitlines()]
    assert (rows[-1][-1], rows[-2][-5]) == ("3.00", "2")
    with pytest.raises(InputError, match="--max-cost"):
        run("check a.po")
    assert not list(folder.glob("*.log"))


def test_the_cap_ends_it_with_status_1(folder):
    done = run("check a.po --max-cost 0 --no-judges -o found.csv")
    assert (done.exit_code, [path.name for path in folder.glob("*.log")]) == (1, ["free.log"])
    assert len((folder / "found.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("words", ["--engine free", "--scores s.tsv", "a.po"])
def test_the_options_of_a_corpus_are_refused(folder, words):
    with pytest.raises(InputError, match="one translated file at a time"):
        run(f"check a.po {words}")


def test_translate_takes_a_preference_a_limit_and_no_judges(folder):
    put(folder / "new.po", po(f'msgid "{SOURCE}"\nmsgstr ""'))
    done = hexapla("translate", "new.po", "--prefer=paid", "--max-risk=1", "--no-judges", "--max-cost=9")
    assert "by paid, left unreviewed" in done.stdout and "1 of 1 left unmarked" in done.stderr
    assert not (folder / "judge.log").exists()
    with pytest.raises(InputError, match="from 0 to 1"):
        run("translate new.po --max-risk 10")
