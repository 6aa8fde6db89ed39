import re
from collections import Counter
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sacrebleu import BLEU
from support.corpora import noisy_corpus

from hexapla import Choice, Segment, combine, train
from hexapla.model.decision import choose
from hexapla.model.untrained import untrained_model
from hexapla.selection.fusion.fusion import fuse_choices
from hexapla.text.batch import Batch
from hexapla.text.tokens import WORDS

NOBODY = untrained_model([])


def decide(source, texts, fuse=True):
    return choose([Segment(source, tuple(texts), tuple("abcdefgh"[: len(texts)]))], NOBODY, fuse=fuse)[0]


def each_with_a_fault(right, faults):
    """Every engine has its own fault, so only a splice can be right."""
    assert all(good in right for good, _ in faults)
    return [right.replace(good, bad) for good, bad in faults]


@pytest.mark.parametrize(
    ("right", "faults"),
    [
        (
            "Our small boat left the quiet harbour before the first light",
            [("small", "tiny"), ("quiet", "calm"), ("first", "early")],
        ),
        (
            " Le  train\u00a0: il part tôt, et il roule vite vers la grande ville ! ",
            [("train", "car"), ("roule", "file"), ("ville", "cité")],
        ),
        ("我们今天早上坐火车去北京看望iPhone公司的老朋友。", [("今天", "昨日"), ("北京", "南方"), ("朋友", "同事")]),
    ],
)
def test_good_spans_are_joined_as_their_engines_wrote_them(right, faults):
    texts = each_with_a_fault(right, faults)
    choice = decide("A source that is about as long as its translation", texts)
    assert choice.text == "".join(span.text for span in choice.spans) == right
    assert len({span.engine for span in choice.spans}) > 1
    assert all(span.text.strip() in texts["abc".index(span.engine)] for span in choice.spans)


def test_a_splice_does_not_part_a_verb_from_its_subject():
    tail = "den großen alten Wagen dort hinten an der langen Mauer"
    texts = [
        f"Warum {who} {tail} {verb}"
        for who, verb in [
            ("du", "parkst"),
            ("Sie", "parken"),
            ("Sie", "abstellen"),
            ("Sie", "lassen"),
            ("er", "parkst"),
        ]
    ]
    assert decide("Why you park the big old car back there by the long wall", texts).text in texts


def into_first(texts, flagged=(), word_penalty=None):
    """Fuse with the first text as the backbone, whatever its score. The only guard flags the texts in `flagged`."""

    def check(_, text):
        return ("bad",) if text in flagged else ()

    batch = Batch([Segment("The source", tuple(texts), tuple(ascii_lowercase[: len(texts)]))])
    predicted = NOBODY.consensus.predict(batch)
    if word_penalty:
        predicted = predicted._replace(utility=replace(predicted.utility, word_penalty=word_penalty))
    scores = tuple(-at for at in range(len(texts)))
    picked = Choice(texts[0], "a", 1, batch.segments[0].engines, scores, check(None, texts[0]))
    return fuse_choices(batch, predicted, [picked], None, check)[0]


def story(span, light="first"):
    return f"Our small boat was ready. It left {span} before dusk. We saw the {light} light over the grey water."


def outvoted(ours, theirs):
    """Two donors, each with a fault of its own, outvote the backbone on a span and on a word of the next sentence."""
    return [story(ours, "early"), story(theirs).replace("small", "tiny"), story(theirs).replace("grey", "dark")]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("the port", "the harbour"),
        ("not the port", "never the harbour"),
        ("dock 12", "pier 12"),
        ("the town port", "the town's port"),
    ],
)
def test_a_splice_may_reword(ours, theirs):
    assert into_first(outvoted(ours, theirs)).text == story(theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("the port", "without the port"),
        ("the port", "Without the port"),
        ("and did stop", "and didn't stop"),
        ("a zastavil", "a nezastavil"),
        ("и остановился", "и не остановился"),
        ("去港口", "不去港口"),
        ("dock 12", "dock 13"),
        ("the old port", "the (old) port"),
        ("the old port", "the «old» port"),
        ("the old port", 'the "old" port'),
        ("the € port", "the £ port"),
        ("the port", "the port? Yes"),
    ],
)
def test_a_span_that_changes_a_negation_or_a_sign_is_left_out_and_the_rest_is_taken(ours, theirs):
    assert into_first(outvoted(ours, theirs)).text == story(ours)
    assert into_first(outvoted(theirs, ours)).text == story(theirs)


@pytest.mark.parametrize(
    ("ours", "theirs", "taken"),
    [
        ("the old port", "the port", False),
        ("the very long pier", "the old pier", True),  # five letters fewer
        ("the very great pier", "the old pier", False),  # six
        ("那个很大的港口", "那座港口", False),  # a character counts as three letters
    ],
)
def test_a_splice_may_not_just_delete_words_or_leave_much_out(ours, theirs, taken):
    assert into_first(outvoted(ours, theirs), word_penalty=5.0).text == story(theirs if taken else ours)


@pytest.mark.parametrize(("ours", "theirs"), [("dock 12", "dock 21"), ("{port}", "{harbour}")])
def test_a_result_with_reordered_digits_or_a_renamed_placeholder_gives_way_to_the_pick(ours, theirs):
    texts = outvoted(ours, theirs)
    assert into_first(texts).text == texts[0]


def test_a_flagged_candidate_is_no_donor():
    texts = outvoted("the port", "the harbour")
    assert into_first(texts, flagged=texts[1:]).text == texts[0]


def test_a_flagged_pick_is_left_alone_and_a_flagged_result_gives_way_to_the_pick():
    texts = outvoted("the port", "the harbour")
    assert into_first(texts, flagged=texts[:1]).text == texts[0]
    assert into_first(texts, flagged=[story("the harbour")]).text == texts[0]


def test_a_result_that_is_another_candidate_does_not_overrule_the_pick():
    texts = [story("the port"), story("the harbour"), story("the harbour").replace("grey", "dark")]
    assert into_first(texts).text == texts[0]


def test_among_four_candidates_a_splice_needs_two_donors():
    texts = outvoted("the port", "the harbour")
    texts += [texts[1].replace("grey", "dark")]
    assert into_first(texts).text == story("the port", "early")
    both = [story("the harbour", "early").replace("grey", colour) for colour in ("dark", "black", "blue")]
    assert into_first([texts[0], *both]).text == story("the harbour", "early")


def test_a_splice_needs_a_donor_that_has_the_rest_of_the_sentence():
    ours = "Warum du den großen alten Wagen an der langen Mauer parkst"
    theirs = [ours.replace("du", "Sie").replace("parkst", verb) for verb in ("parken", "abstellen")]
    assert into_first([ours, *theirs]).text == ours


def test_only_the_sixteen_best_candidates_are_donors():
    ours, fillers = story("the port", "early"), [f"Other {letter}" for letter in ascii_lowercase]
    donors = [story("the port").replace("small", size) for size in ("tiny", "little", "light", "wee")]
    assert into_first([ours, *fillers[:13], *donors]).text == story("the port")
    assert into_first([ours, *fillers[:14], *donors]).text == ours


@pytest.mark.parametrize(("tokens", "fused"), [(1000, True), (1001, False)])
def test_a_text_of_over_a_thousand_tokens_is_picked_whole(tokens, fused):
    texts = outvoted("the port", "the harbour")
    tail = "".join(f" w{number}" for number in range(tokens - WORDS(texts).counts().max()))
    assert into_first([text + tail for text in texts]).text == (story("the harbour") if fused else texts[0]) + tail


def test_a_looping_candidate_gives_nothing():
    texts = ["Ja, sehr gern heute", "Ja ja ja ja ja ja ja ja", "Ja ja ja ja ja ja ja ja ja"]
    assert decide("Yes, gladly today", texts).text == texts[0]


def test_fusion_gains_on_picking():
    rates = dict.fromkeys("abcde", 0.15)
    model, unseen = train(noisy_corpus(200, rates)), noisy_corpus(200, rates, seed=1)
    references = [[segment.references[0] for segment in unseen]]
    picked, fused = ([choice.text for choice in combine(unseen, model, fuse=fuse)] for fuse in (False, True))
    assert BLEU().corpus_score(fused, references).score > BLEU().corpus_score(picked, references).score + 2
    for choice in combine(unseen, model, fuse=True, budget=3):
        assert {span.engine for span in choice.spans} <= set(choice.consulted)


PLAIN = ["red", "door", "sky", "blue", "old", "sea", "far", "road", "hill", "warm", "day", "we", "go", "up", "by"]
SPECIAL = ["not", "never", "don't", "12", "3.5", "(", ")", '"', "„so“", "{user}", "%d", "<b>", "</b>"]
KEPT = re.compile(r"not|never|don't|\d+|[()\"„“]|\{user\}|%d|</?b>")


@st.composite
def variants(draw):
    """A text, and candidates that each replace, add or drop a few of its words."""
    word = st.sampled_from(PLAIN * 3 + SPECIAL)
    words, texts = draw(st.lists(word, min_size=12, max_size=24)), []
    for _ in range(draw(st.integers(3, 5))):
        own = list(words)
        for _ in range(draw(st.integers(1, 2))):
            at = draw(st.integers(0, len(own)))
            own[at : at + draw(st.integers(0, 2))] = draw(st.lists(word, max_size=2))
        texts.append(" ".join(own))
    return " ".join(f"{word}x" if word in PLAIN else word for word in words), texts


def phrases(text):
    tokens = WORDS([text]).strings()[0]
    return Counter(tuple(tokens[at : at + size]) for size in range(1, 5) for at in range(len(tokens) - size + 1))


def kept(text):
    return Counter("not" if part in ("never", "don't") else part for part in KEPT.findall(text))


def test_the_rules_hold_on_random_candidates():
    changed = []

    @given(st.lists(variants(), min_size=4, max_size=4))
    def check(cases):
        for source, texts in cases:
            picked, fused = decide(source, texts, fuse=False), decide(source, texts)
            changed.append(fused.text != picked.text)
            assert kept(fused.text) == kept(picked.text)
            assert re.findall(r'[()"„“]', fused.text) == re.findall(r'[()"„“]', picked.text)
            assert all(
                count <= max(phrases(text)[phrase] for text in texts) for phrase, count in phrases(fused.text).items()
            )
            assert fused.flags == picked.flags
            assert "".join(span.text for span in fused.spans) == (fused.text if changed[-1] else "")

    check()
    assert sum(changed) >= 20
