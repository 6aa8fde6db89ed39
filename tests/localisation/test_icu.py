import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import shout

from hexapla.core.languages import parse_pair
from hexapla.localisation.document import UnitError
from hexapla.localisation.icu import message_of
from hexapla.text.codes.masking import plain
from hexapla.text.codes.patterns import Syntax


def sent(text, pair="en-es"):
    return [sentence.text for sentence in message_of([text], Syntax(), parse_pair(pair)).sentences]


def rebuilt(text, pair="en-es", answer=shout):
    message = message_of([text], Syntax(), parse_pair(pair))
    return plain(message.assemble(sentence.restore(answer(sentence.text)) for sentence in message.sentences))


def test_engines_get_whole_sentences_and_no_syntax():
    text = "{name} has {n, plural, =0 {no files} one {# file} other {# files}} here.\n"
    assert sent(text) == ["<x1/> has no files here.", "<x1/> has <x2/> file here.", "<x1/> has <x2/> files here."]
    assert rebuilt(text) == (
        "{n, plural, =0 {{name} HAS NO FILES HERE.} one {{name} HAS # FILE HERE.} other {{name} HAS # FILES HERE.}}\n"
    )


def test_the_cases_are_those_of_the_target_language():
    text = "{n, plural, one {One file} other {# files}}"
    assert sent(text, "en-ru") == ["<g1>21</g1> files", "<g1>2</g1> files", "<g1>5</g1> files", "<g1>1.5</g1> files"]
    assert rebuilt(text, "en-ru") == "{n, plural, one {# FILES} few {# FILES} many {# FILES} other {# FILES}}"
    assert rebuilt(text, "en-ja") == "{n, plural, other {# FILES}}"
    assert rebuilt("{n, selectordinal, one {#st} two {#nd} other {#th}}", "en-de") == "{n, selectordinal, other {#TH}}"
    assert rebuilt("{n, plural, =1 {A file} other {Files}}") == "{n, plural, =1 {A FILE} other {FILES}}"


def test_a_count_keeps_its_meaning_inside_another_argument():
    text = "{a, plural, other {# cats}} and {b, plural, other {# dogs}}"
    assert rebuilt(text, "en-ja") == "{a, plural, other {{b, plural, other {{a, number} CATS AND # DOGS}}}}"
    text = "{n, plural, offset:1 other {# more}} saw {g, select, male {him} other {them}}"
    assert rebuilt(text, "en-ja") == (
        "{g, select, male {{n, plural, offset:1 other {# MORE SAW HIM}}} "
        "other {{n, plural, offset:1 other {# MORE SAW THEM}}}}"
    )
    assert rebuilt("Room #4: {n, plural, other {# beds}}", "en-ja") == "{n, plural, other {ROOM '#'4: # BEDS}}"


def test_apostrophes_do_not_start_quoting():
    text = "{g, select, other {It''s {name} in '{x}'}}"
    assert sent(text) == ["It's <x1/> in <x2/>"]
    french = rebuilt(text, "en-fr", lambda _: "C'est l'<x1/> dans <x2/> po'")
    assert french == "{g, select, other {C'est l''{name} dans '{x}' po''}}"


def test_an_answer_with_syntax_in_it_is_refused():
    (sentence,) = message_of(["{n, plural, other {Files}}"], Syntax(), parse_pair("en-ja")).sentences
    assert [sentence.restore(answer) for answer in ("a } b", "{a", "No. #1")] == [None] * 3


@pytest.mark.parametrize(
    "text",
    [
        "{n, plural, one {a}}",
        "{n, plural, other {a}",
        "{n, plural, other {a}}}",
        "{n, plural, other {a",
        "{n, select, other {" * 5_000,
        "{n, select, other {a}}" * 5_000,
        "{n, select, a {a} other {b}}" * 9,
    ],
    ids=range(7),
)
def test_broken_and_enormous_messages_are_refused(text):
    with pytest.raises(UnitError):
        sent(text)


@given(
    st.lists(st.sampled_from(["{n, plural, other {", "{g, select, a {", "} other {", "}}", "#", "'", "a", "{x}", " "]))
)
def test_any_message_is_refused_or_rebuilt_with_the_same_sentences(parts):
    text = "{k, select, other {z" + "".join(parts) + "}}"
    try:
        before = sent(text, "en-ja")
    except UnitError:
        return
    assert sent(rebuilt(text, "en-ja", lambda sentence: sentence), "ja-ja") == before


def test_a_quotation_does_not_run_into_what_follows_it():
    assert rebuilt("## {n, plural, other {# files}}", "en-ja") == "{n, plural, other {'##' # FILES}}"
    text = "{g, select, other {Key '{' or '}'}}"
    assert rebuilt(text, answer=lambda _: "<x1/>'s key <x2/>") == "{g, select, other {'{'''s key '}'}}"
    assert rebuilt(text, answer=lambda _: "Tecla <x1/><x2/>") == "{g, select, other {Tecla '{}'}}"
