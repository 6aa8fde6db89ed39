import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sacrebleu import BLEU
from support.corpora import noisy_corpus

from hexapla import Segment, combine, train
from hexapla.model.decision import choose, untrained_model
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


def test_a_splice_never_just_deletes_a_word():
    texts = ["Track number eleven is the Aria", "Song number eleven is the", "Piece number eleven is the"]
    picked = decide("Title number eleven is called Arie", texts, fuse=False)._replace(text=texts[0], candidate=1)
    batch = Batch([Segment("Title number eleven is called Arie", tuple(texts), tuple("abc"))])
    predicted = NOBODY.consensus.predict(batch)
    stingy = predicted._replace(utility=replace(predicted.utility, word_penalty=5.0))
    assert fuse_choices(batch, stingy, [picked], None)[0].text.endswith("Aria")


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
