from hypothesis import given
from hypothesis import strategies as st

from hexapla.text.codes.masking import Masked, plain
from hexapla.text.codes.offsets import moved_spans, without_codes, without_tags
from hexapla.text.codes.patterns import Syntax

PIECES = st.lists(st.sampled_from(["g1", "x", "name", "amp", " ", "&", "😀", "{name}", "<b>x</b>", "%s"]), max_size=8)


@given(PIECES, PIECES)
def test_a_word_is_found_again_whatever_codes_are_around_it(before, after):
    start = "".join(["{name} ", *before, " "])
    masked, marked = (Masked([f"{start}{word} {''.join(after)}"], Syntax()) for word in ("name", "NAME"))
    at = marked.text.index("NAME")
    content = masked.restore(masked.text)
    assert plain(content).startswith(start)
    assert moved_spans([(at, at + 4)], without_tags(masked.text), without_codes(content)) == (
        (len(start), len(start) + 4),
    )


def test_a_span_of_nothing_but_a_code_is_dropped():
    assert moved_spans([(0, 5), (2, 8)], without_tags("<x1/> ab"), "   ab") == ((3, 5),)
