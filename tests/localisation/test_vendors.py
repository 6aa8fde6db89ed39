import pytest
from support.documents import inner, tmx, translated, xliff1
from support.files import put


def trados(*segments):
    """Each is a source, a target and the attributes of its status."""
    sources, targets = (
        "".join(f'<mrk mtype="seg" mid="1_x0020_{at}">{one[side]}</mrk>' for at, one in enumerate(segments))
        for side in (0, 1)
    )
    statuses = "".join(f'<sdl:seg id="1 {at}" {one[2]}/>' for at, one in enumerate(segments))
    return xliff1(
        '<trans-unit id="u" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><source>All</source>'
        f"<seg-source>{sources}</seg-source><target>{targets}</target><sdl:seg-defs>{statuses}</sdl:seg-defs>"
        "</trans-unit>"
    )


def marked(status, target="Guardar"):
    spaces = 'xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0"'
    return xliff1(f'<trans-unit id="u" {spaces} {status}><source>Save</source><target>{target}</target></trans-unit>')


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        (trados(("Save", "Guardar", 'conf="RejectedTranslation"')), "SAVE"),
        (trados(("Save", "Guardar", 'conf="RejectedSignOff"')), "SAVE"),
        (trados(("Save", "Guardar", 'conf="Draft" origin="mt"'), ("Yes", "Sí", 'conf="Translated"')), "SAVE"),
        (trados(("Save", "Guardar", "")), "SAVE"),
        (trados(("Save", "Guardar", 'conf="Translated" origin="mt"'), ("No", "", ""), ("Yes", "Sí", "")), "Guardar"),
        (marked('mq:status="Rejected"'), "SAVE"),
        (marked('mq:status="MachineTranslated"'), "SAVE"),
        (marked('mq:status="PartiallyEdited"'), "SAVE"),
        (marked('mq:status="ManuallyConfirmed"'), "Guardar"),
        (marked('m:confirmed="0"'), "SAVE"),
        (marked('m:confirmed="2"'), "Guardar"),
    ],
    ids=range(11),
)
def test_a_memory_gives_only_what_its_tool_calls_confirmed(tmp_path, memory, expected):
    output, _, _ = translated(tmp_path / "a.txt", "Save", memories=[put(tmp_path / "m.xlf", memory)])
    assert output.read_text() == f"{expected}\n"


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (trados(("Save", "", 'conf="Translated" percent="100"')), 'conf="Draft" origin="mt" origin-system="loud"/>'),
        (trados(("Save", "Save", 'origin="source"')), 'origin="mt" conf="Draft"'),
        (marked('mq:status="NotStarted"', ""), 'mq:status="MachineTranslated"'),
        (marked('mq:status="ManuallyConfirmed"', ""), 'mq:status="MachineTranslated"'),
        (marked('m:confirmed="1"', ""), 'm:confirmed="0" m:trans-origin="mt"'),
    ],
    ids=range(5),
)
def test_machine_translation_sets_the_tools_own_status(tmp_path, content, status):
    output, _, _ = translated(tmp_path / "a.xlf", content)
    assert "SAVE" in inner(output)[0]
    assert status in output.read_text()


@pytest.mark.parametrize(
    "content",
    [
        trados(("Save", "", 'conf="ApprovedSignOff"'), ("Save", "Save", 'conf="Translated"')),
        trados(("Save", "Salvar", 'conf="RejectedTranslation"')),
        marked('mq:status="Proofread"', ""),
        marked('mq:status="ManuallyConfirmed"', "Save"),
    ],
    ids=range(4),
)
def test_what_a_person_settled_or_wrote_stays(tmp_path, content):
    _, report, asked = translated(tmp_path / "a.xlf", content)
    assert (report.kept, asked) == (1, [])


def test_a_match_gets_its_own_status_and_the_other_segments_keep_theirs(tmp_path):
    content = trados(("Yes", "Sí", 'conf="ApprovedTranslation"'), ("Save", "", ""))
    output, _, _ = translated(tmp_path / "a.xlf", content, memories=[put(tmp_path / "m.tmx", tmx(("Save", "Guardar")))])
    assert 'conf="ApprovedTranslation"/><sdl:seg id="1 1" conf="Translated" origin="tm"' in output.read_text()
