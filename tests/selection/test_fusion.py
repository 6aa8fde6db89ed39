"""Fusing paragraphs sentence by sentence."""

import logging
import random
from collections import Counter
from functools import cache
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sacrebleu import BLEU
from support.corpora import paragraph_corpus

from hexapla import Choice, Segment, combine, train
from hexapla.core.languages import parse_pair
from hexapla.guards.checks import flags_of
from hexapla.model.model import BestEngine
from hexapla.model.untrained import untrained_model
from hexapla.selection.fusion.search import SWITCH_PENALTY, _best_path, fuse_sentences
from hexapla.text.pieces import cut_segments
from hexapla.text.sentences import may_have_sentences, sentence_starts

SOURCE = "The boat left the harbour early. The wind was cold all day. We reached the island at night."
A = "Das Boot verließ früh den Hafen.", "Der Wind war den ganzen Tag kalt.", "Wir erreichten nachts die Insel."
B = "Das Schiff verließ früh den Hafen.", "Der Wind war den ganzen Tag kühl.", "Wir erreichten abends die Insel."


def segment_of(*texts, source=SOURCE):
    return Segment(source, texts, tuple("abcdefgh"[: len(texts)]))


def cut(*texts, pair="en-de"):
    return cut_segments([segment_of(*texts)], parse_pair(pair))[0]


def fused(texts, wanted, pair="en-de", source=SOURCE, check=flags_of):
    """The first text is picked, and each piece is worth most in the candidate that `wanted` names for it."""
    segment, language = segment_of(*texts, source=source), pair and parse_pair(pair)
    [pieces] = cut_segments([segment], language)
    scores = np.eye(len(texts))[list(wanted)]
    assert len(pieces.segments) == len(wanted)
    picked = Choice(texts[0], "a", 1, segment.engines, tuple(-at for at in range(len(texts))))
    return fuse_sentences(segment, pieces, scores, picked, check, language)


@pytest.mark.parametrize(
    ("text", "language", "sentences"),
    [
        ("Am 3. Oktober kam Dr. Meier. Er blieb.", "de", ["Er blieb."]),
        ("これは本です。次の文！最後", "ja", ["次の文！最後", "最後"]),
        ("Er rief: „Halt. Bleib hier.“ Nichts geschah. Ende.", "de", ["Nichts geschah. Ende.", "Ende."]),
        ("<b>One is here. Two is here.</b> And more. <br> Last one.", "en", ["<br> Last one."]),
        ('See <a title="It is. It was">this</a>. Next (yes. No.) one.', "en", ["Next (yes. No.) one."]),
        ("{n, plural, one {One file. Open it.} other {Files. Open them.}}", "en", []),
        ('It is over. "An open quotation. It never ends.', "en", []),
        (
            "Wie geht’s? Er rief ‚Halt. Geh heim‘ und ging. Gut.",
            "de",
            ["Er rief ‚Halt. Geh heim‘ und ging. Gut.", "Gut."],
        ),
        ("彼は「行く。帰る。」と言った。次", "ja", ["次"]),
        ("〈一。二〉と〝五。六〟だ。次", "ja", ["次"]),
        ("See **this one. And that** or *one. Two* now. Go.", "en", ["Go."]),
        ("A <B>one here. Two</b> or <0>one. Two</0> or [b]one. Two[/b] now. Go.", "en", ["Go."]),
        ("Say &quot;One. Two&quot; now. Go.", "en", ["Go."]),
        pytest.param("あ。" * 50_000, "ja", [], id="too many to look for"),
        ("Half \ud83d a pair. Next.", "en", ["Next."]),
    ],
)
def test_where_a_text_may_be_cut(text, language, sentences):
    assert [text[start:] for start in sentence_starts(text, language)] == sentences
    assert may_have_sentences(text)


def test_lone_sentences_are_told_at_once():
    assert not any(map(may_have_sentences, ["It costs 3.50 euros.", "Is it so?” ", "はい。", "Next"]))


def test_each_sentence_comes_from_its_best_candidate():
    choice = fused([f" {' '.join(A)}\t", " ".join(B)], [1, 0, 1])
    assert choice.text == f" {B[0]} {A[1]} {B[2]}\t" == "".join(span.text for span in choice.spans)
    assert ([span.engine for span in choice.spans], choice.engine) == (["b", "a", "b"], "a")


def test_a_script_without_spaces():
    a, b = ("船は早く港を出た。", "風は一日中冷たかった。"), ("ボートは早く港を出た。", "風は終日冷たかった。")
    assert fused(["".join(a), "".join(b)], [0, 1], "en-ja", SOURCE[:60]).text == a[0] + b[1]


def test_a_candidate_that_joins_two_sentences_takes_no_boundary_away_and_is_not_cut_there():
    joined = f"{B[0][:-1]}, und der Wind war den ganzen Tag kühl. {B[2]}"
    texts = " ".join(A), " ".join(B), joined
    assert cut(*texts).clean.tolist() == [[True, True, False], [True, True, True]]
    assert "ganzen Tag" in cut(*texts).segments[1].texts[2]
    assert fused(texts, [2, 2, 0]).text == joined.replace(B[2], A[2])
    assert "und" not in fused(texts, [2, 0, 0]).text


def test_a_candidate_that_splits_a_sentence_gives_both_halves():
    split = f"{B[0]} Der Wind war kalt. Den ganzen Tag. {B[2]}"
    assert (
        fused([" ".join(A), " ".join(B), split], [0, 2, 0]).text == f"{A[0]} Der Wind war kalt. Den ganzen Tag. {A[2]}"
    )


@pytest.mark.parametrize(
    "odd",
    [
        f"{B[0]} {B[2]}",
        f"{B[1]} {B[0]} {B[2]}",
        "Das Schiff verließ früh den Hafen, den ganzen Tag. Der Wind war kühl. Wir erreichten abends die Insel.",
    ],
    ids=["dropped", "swapped", "moved"],
)
def test_no_cut_is_clean_where_content_is_on_its_other_side(odd):
    assert not cut(" ".join(A), " ".join(B), " ".join((*A[:2], B[2])), odd).clean[0, 3]


@pytest.mark.parametrize("pair", ["en-de", None])
@pytest.mark.parametrize(
    ("ours", "theirs", "mixes"),
    [
        (
            ("Heute sehen Sie das Boot.", "Morgen sehen Sie die Insel."),
            ("Heute siehst du das Boot.", "Morgen siehst du die Insel."),
            False,
        ),
        (
            ("Heute sehen Sie das Boot.", "Morgen sehen Sie die Insel."),
            ("Heute sehen Sie das Schiff.", "Morgen sehen Sie das Eiland."),
            True,
        ),
        (
            ("Das „Boot“ ist heute da.", "Die „Insel“ ist morgen da."),
            ('Das "Schiff" ist heute da.', 'Die "Insel" ist morgen da.'),
            False,
        ),
    ],
)
def test_forms_of_address_and_quotation_marks_are_not_mixed(ours, theirs, mixes, pair):
    assert bool(fused([" ".join(ours), " ".join(theirs)], [0, 1], pair, SOURCE[:58]).spans) == mixes


@pytest.mark.parametrize(
    ("ours", "theirs", "mixes"),
    [
        (
            ("Der Akku sitzt sehr fest.", "Ich zog ihn langsam heraus."),
            ("Die Batterie sitzt sehr fest.", "Ich zog sie langsam heraus."),
            False,
        ),
        (
            ("Der Akku sitzt sehr fest.", "Ich zog ihn langsam heraus."),
            ("Der Akku sitzt ganz fest.", "Ich holte ihn langsam heraus."),
            True,
        ),
        (
            ("Das Konto ist jetzt offen.", "Bitte das Konto bald prüfen."),
            ("Das Profil ist jetzt offen.", "Bitte das Profil bald prüfen."),
            False,
        ),
    ],
)
def test_a_pronoun_keeps_its_noun_and_a_thing_its_name(ours, theirs, mixes):
    assert bool(fused([" ".join(ours), " ".join(theirs)], [0, 1], source=SOURCE[:58]).spans) == mixes


def test_line_breaks_stay():
    assert fused(["\n".join(A), " ".join(B)], [1, 0, 0]).text == "\n".join(A)


def test_a_sentence_that_fails_a_guard_is_not_taken_but_others_are():
    source = SOURCE.replace("boat", "boat {name}")
    a, b, c = (
        (own[0].replace(" verließ", name), *own[1:]) for own, name in ((A, " {name}"), (B, " Name"), (B, " {name}"))
    )
    assert fused(list(map(" ".join, (a, b, c))), [1, 0, 2], source=source).text == f"{a[0]} {a[1]} {c[2]}"


def test_the_path_is_the_best_one():
    draw = np.random.default_rng(0)
    for _ in range(100):
        scores, clean = draw.normal(size=(4, 3)) / 10, draw.random((3, 3)) < 0.7

        def value(path, scores=scores, clean=clean):
            steps = [
                0 if a == b else -SWITCH_PENALTY if clean[at, [a, b]].all() else -np.inf
                for at, (a, b) in enumerate(pairwise(path))
            ]
            return scores[range(4), path].sum() + sum(steps)

        assert value(_best_path(scores, clean)) == pytest.approx(max(map(value, map(list, np.ndindex(3, 3, 3, 3)))))


@cache
def model():
    return train(paragraph_corpus(100), "en-tlh")


def bleu(segments, choices):
    return BLEU(force=True).corpus_score([one.text for one in choices], [[one.references[0] for one in segments]]).score


def test_training_says_what_fusing_adds_and_it_does(caplog):
    caplog.set_level(logging.INFO, "hexapla")
    trained, new = train(paragraph_corpus(100), "en-tlh"), paragraph_corpus(100, seed=1)
    gain = bleu(new, combine(new, trained, fuse=True)) - bleu(new, combine(new, trained))
    assert 5 < gain == pytest.approx(trained.fusion.gains[1].value, rel=0.3)
    assert f"--fuse would add {trained.fusion.gains[0]}" in caplog.text


def test_it_gains_with_no_model_too():
    new = paragraph_corpus(100, seed=1)
    assert bleu(new, combine(new, fuse=True)) > bleu(new, combine(new)) + 5


def test_an_engine_that_is_far_ahead_or_preferred_is_left_whole():
    rates = {"a": 0, "b": 0.3, "c": 0.3}
    new, trained = paragraph_corpus(30, rates, seed=1), train(paragraph_corpus(60, rates), "en-tlh")
    assert (trained.reranker, trained.can_fuse) == (BestEngine(), False)
    assert not any(one.spans for one in combine(new, trained, fuse=True))
    assert not any(one.spans for one in combine(paragraph_corpus(30), prefer="a", fuse=True))


def test_a_best_engine_is_fused_where_training_showed_a_gain():
    new, kept = paragraph_corpus(50, seed=1), replace(model(), reranker=BestEngine(), router=None)
    assert bleu(new, combine(new, kept, fuse=True)) > bleu(new, combine(new, kept)) + 5


def test_no_sentence_is_lost_or_doubled_however_engines_cut_them():
    draw, segments = random.Random(0), []
    for one in paragraph_corpus(100, seed=2):
        segments.append(one._replace(texts=tuple(_recut(text, draw) for text in one.texts)))
    choices = list(combine(segments, model(), fuse=True))
    assert sum(bool(choice.spans) for choice in choices) > 30
    for segment, choice in zip(segments, choices, strict=True):
        fused_words, *words = (Counter(text.lower().replace(".", "").split()) for text in (choice.text, *segment.texts))
        agreed = [word for word in words[0] if all(own[word] == 1 for own in words)]
        assert [word for word in agreed if fused_words[word] != 1] == []


def _recut(text, draw):
    """Some sentences are joined and some split, with the same number of words."""
    words, opens = [], True
    for place, word in enumerate(text.lower().split()):
        word = ascii_lowercase[place // 26] + ascii_lowercase[place % 26] + word  # so that it is of this place alone
        stop = draw.random() < (0.75 if word.endswith(".") else 0.05)
        words.append((word.capitalize() if opens else word).rstrip(".") + "." * stop)
        opens = stop
    return " ".join(words)


def test_fusing_ignores_the_batch_and_the_order_of_engines():
    new = paragraph_corpus(30, seed=3)
    for one, choice in zip(new, combine(new, model(), fuse=True), strict=True):
        turned = one._replace(texts=one.texts[::-1], engines=one.engines[::-1])
        assert next(combine([turned], model(), fuse=True))[:2] == choice[:2]


PARTS = st.lists(
    st.sampled_from(["Ab cd. ", "Ef gh! ", "本。", "\n", " ", '"', "<b>", "</b>", "😀", "Ij", ".", "\u0301"]),
    max_size=8,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(PARTS.map("".join), min_size=4, max_size=6))
def test_pieces_add_up_to_their_texts(texts):
    segment = segment_of(*texts[2:], source=texts[0])._replace(references=(texts[1],))
    rows = [(one.source, *one.references, *one.texts) for one in cut_segments([segment], None)[0].segments]
    assert list(map("".join, zip(*rows, strict=True))) == texts
    choice = next(combine([segment], fuse=True))
    assert choice.text in texts[2:] or choice.text == "".join(span.text for span in choice.spans)


def test_a_model_that_knows_no_engine_lets_two_outvote_one():
    """As in the gateway, and under a budget."""
    texts = [" ".join(B[at] if at == odd else A[at] for at in range(3)) for odd in range(3)]
    [choice] = combine([segment_of(*texts)], untrained_model(), fuse=True)
    assert choice.text == " ".join(A)
