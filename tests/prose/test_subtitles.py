"""SRT and WebVTT. The independent readers are pysubs2 and Chromium."""

import pysubs2
import pytest
from support.browser import browser, page  # noqa: F401
from support.files import put
from support.prose import SRT, WEBVTT, answered, asked, through_apertium

from hexapla.core.errors import InputError

CUES = """text => new Promise(done => {
    const video = document.body.appendChild(document.createElement("video"));
    const track = video.appendChild(document.createElement("track"));
    track.onload = () => done([...track.track.cues].map(cue => [
        cue.id, cue.startTime, cue.endTime, cue.line, cue.align,
        [...cue.getCueAsHTML().querySelectorAll("*")].map(one => one.title || one.className),
        cue.getCueAsHTML().textContent]));
    track.src = URL.createObjectURL(new Blob([text], {type: "text/vtt"}));
    track.track.mode = "hidden";
})"""


def subtitles(*texts):
    return "".join(f"{at}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{text}\n\n" for at, text in enumerate(texts, 1))


def test_engines_get_whole_sentences_and_one_speaker_at_a_time(tmp_path):
    assert asked(put(tmp_path / "a.srt", SRT)) == [
        "<g1>When the rain stopped, we went to the garden and cut the old branches.</g1>",
        *("Are you cold?", "No, but I think that the dog is.", "Come inside", "The end"),
    ]
    assert asked(put(tmp_path / "a.vtt", WEBVTT)) == [
        "When the rain stopped, we went to the <g1>garden</g1> &amp; the house",
        *("Are you cold?", "No.", "Come <x1/>inside"),
    ]


def test_a_real_translation_has_the_same_cues_in_srt(tmp_path):
    source = put(tmp_path / "a.srt", SRT)
    before, after = (pysubs2.load(path) for path in (source, through_apertium(source)))
    assert [(cue.start, cue.end) for cue in after] == [(cue.start, cue.end) for cue in before]
    assert all(cue.text.startswith("{\\i1}") and cue.text.endswith("{\\i0}") for cue in after[:2])
    assert [line[:2] for line in after[2].plaintext.splitlines()] == ["- ", "- "]
    assert "perro" in after[3].text and after[4].text.startswith("ANN: ")


def test_a_real_translation_has_the_same_cues_in_webvtt(tmp_path, page):  # noqa: F811
    source = put(tmp_path / "a.vtt", WEBVTT)
    before, after = (page.evaluate(CUES, path.read_text()) for path in (source, through_apertium(source)))
    assert len(after) == 4 and [cue[:-1] for cue in after] == [cue[:-1] for cue in before]
    assert "jardín & la casa" in after[1][-1]
    assert (tmp_path / "out.vtt").read_text().startswith("WEBVTT\nLanguage: es\n\nSTYLE")


@pytest.mark.parametrize(
    ("language", "answer", "texts"),
    [
        ("de", "Als es aufhörte, gingen wir hinaus.", ["Als es aufhörte,", "gingen wir hinaus."]),
        ("ja", "雨がやんだので、私たちは庭に出ました。", ["雨がやんだので、", "私たちは庭に出ました。"]),
        ("zh", "雨停了以后我们就去了花园。", ["雨停了以后", "我们就去了花园。"]),
        ("th", "เมื่อฝนหยุดเราก็ไปที่สวน", ["เมื่อฝนหยุด", "เราก็ไปที่สวน\u200b"]),
        ("de", "Endlich.", ["Endlich.\u2060", "Endlich."]),
    ],
)
def test_a_sentence_is_spread_over_its_cues(tmp_path, language, answer, texts):
    source = put(tmp_path / "a.srt", subtitles("When it stopped", "we all went outside.", "Yes."))
    output = answered(source, {"When it stopped we all went outside.": answer}, f"en-{language}")
    assert output.read_text() == subtitles(*texts, "Yes.")
    assert len(asked(output)) == 2


@pytest.mark.parametrize(
    ("texts", "passages"),
    [
        (["I see the...", "...the dog...", "Look"], ["I see the... ...the dog...", "Look"]),
        (["<i>- Yes\n- No</i>", "- Who? - Me"], ["<g1>Yes</g1>", "<g1>No</g1>", "Who?", "Me"]),
        (["[rain]", "It is", "-5 today", "♪ La la"], ["[rain]", "It is -5 today", "♪ La la"]),
        (["a"] * 12, ["a" + " a" * 9, "a a"]),
        (["One", "", "42"], ["One", "42"]),
    ],
)
def test_where_a_sentence_ends(tmp_path, texts, passages):
    assert asked(put(tmp_path / "a.srt", subtitles(*texts))) == passages


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "Only words", "has no timing"),
        ("a.srt", SRT.replace("03,100 -->", "03,100 ->"), "line 7: this timing"),
        ("a.vtt", SRT, "starts with WEBVTT"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        asked(put(tmp_path / name, text))
