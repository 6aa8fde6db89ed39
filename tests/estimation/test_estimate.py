"""Quality, risk and doubtful words, with the shipped weights alone."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpora import example, example_model, noisy_corpus, paragraph_corpus

from hexapla import ErrorSpan, InputError, Segment, check, combine
from hexapla.estimation.texts import evidence_of
from hexapla.estimation.weights import WeightedSum
from hexapla.model.untrained import untrained_model
from hexapla.text.batch import Batch

SOURCE = "The patient takes two tablets every morning before breakfast."
RIGHT = "Der Patient nimmt jeden Morgen vor dem Frühstück zwei Tabletten."
OTHERS = RIGHT, RIGHT.replace("zwei Tabletten", "zwei Tabletten ein"), RIGHT.replace("jeden Morgen", "morgens")


def checked(text, others=OTHERS, source=SOURCE, **fields):
    segment = Segment(source, (text, *others), ("own", *"abcdef"[: len(others)]), **fields)
    return next(check([segment], "own"))


def doubtful(choice):
    return [choice.text[start:end] for start, end in choice.errors]


def test_a_word_that_no_other_engine_has_is_doubtful():
    sound, wrong = checked(RIGHT), checked(RIGHT.replace("Frühstück", "Schlafengehen"))
    assert (doubtful(sound), doubtful(wrong)) == ([], ["Schlafengehen"])
    assert (sound.risk < 0.05 < wrong.risk, sound.quality > wrong.quality) == (True, True)


def test_an_omission_raises_the_risk():
    assert checked(RIGHT.replace(" vor dem Frühstück", "")).risk > 2 * checked(RIGHT).risk


def test_neighbouring_doubtful_words_are_one_span_in_code_points():
    others = [f"😀 {text}" for text in OTHERS]
    choice = checked("😀 " + RIGHT.replace("vor dem Frühstück", "unter blauem Himmel"), others)
    assert doubtful(choice) == ["unter blauem Himmel"]


def test_risk_grows_with_length_and_quality_does_not():
    wrong = RIGHT.replace("Frühstück", "Schlafengehen")
    once, often = checked(wrong), checked(" ".join([wrong] * 5), [" ".join([x] * 5) for x in OTHERS], f"{SOURCE} " * 5)
    assert often.risk > 2 * once.risk
    assert often.quality == pytest.approx(once.quality, abs=3)


def test_one_candidate_and_no_judge_cannot_tell():
    assert checked(RIGHT, ())[-3:] == (None, None, ())


@pytest.mark.parametrize(("text", "errors"), [("", ()), (SOURCE, ((0, len(SOURCE)),))])
def test_what_is_no_translation_is_a_certain_error_even_alone(text, errors):
    assert checked(text, ())[-3:] == checked(text)[-3:] == (0, 1, errors)


def test_a_flag_puts_a_floor_under_the_risk_though_all_agree():
    choice = checked("Hallo, Welt", ["Hallo, Welt"] * 2, "Hello, {name}")
    assert (choice.flags, choice.risk) == (("placeholder",), 0.5)


def test_a_blank_source_has_no_risk():
    assert checked("", ("", ""), "")[-3:] == (100, 0, ())


def test_an_engine_that_gave_no_text_has_an_empty_one():
    segments = [Segment(SOURCE, OTHERS, tuple("abc")), Segment(SOURCE, OTHERS[:2], tuple("ab")), Segment(SOURCE)]
    assert [(one.text, one.risk) for one in check(segments, "c")][1:] == [("", 1), ("", 1)]
    with pytest.raises(InputError, match="no engine 'd'; choose from a, b, c"):
        check(segments, "d")


def test_a_judges_spans_join_the_doubtful_words_and_a_raters_do_not():
    judges = ErrorSpan("a", 4, 11, "major", "j"), ErrorSpan("own", 0, 0, "major", "j")  # engine a wrote the same text
    assert doubtful(checked(RIGHT, errors=(*judges, ErrorSpan("own", 18, 23, "major")))) == ["Patient"]


def test_the_wrong_words_of_a_noisy_engine_are_found():
    corpus = noisy_corpus(100, {"a": 0.1, "b": 0.1, "c": 0.1, "d": 0.1})
    marks = [
        (word != right, any(word in span.split() for span in doubtful(choice)))
        for choice, segment in zip(check(corpus, "a"), corpus, strict=True)
        for word, right in zip(choice.text.split(), segment.references[0].split(), strict=True)
    ]
    assert np.corrcoef(*zip(*marks, strict=True))[0, 1] > 0.8


@pytest.mark.parametrize("model", [example_model, lambda: untrained_model(example())])
def test_the_estimate_ignores_the_batch_and_the_order_of_engines_and_is_that_of_combine(model):
    model, segments = model(), example()[:60]
    choices = list(combine(segments, model))
    for segment, choice in zip(segments, choices, strict=True):
        turned = segment._replace(texts=segment.texts[::-1], engines=segment.engines[::-1])
        assert next(check([turned], choice.engine, model))[-3:] == choice[-3:]


def test_a_fused_text_has_its_own_estimate():
    segments = paragraph_corpus(30)
    pairs = zip(combine(segments), combine(segments, fuse=True), strict=True)
    changed = [(picked.risk, fused.risk) for picked, fused in pairs if fused.spans]
    assert len(changed) > 5
    assert np.mean([fused < picked for picked, fused in changed]) > 0.8


def test_a_words_votes_are_the_share_of_the_other_engines_that_have_it():
    draw = random.Random(0)
    texts = [" ".join(draw.sample("abcdefgh", draw.randint(1, 6))) for _ in range(5)]
    batch = Batch([Segment("source", tuple(texts), tuple("vwxyz"))])
    words = evidence_of(batch, np.full(5, 0.2), batch.text_of, WeightedSum({"votes": 1})).words
    shares = [(sum(word in other for other in texts) - 1) / 4 for text in texts for word in text.split()]
    assert words.column("votes") ** 2 == pytest.approx(shares, abs=1e-6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(max_size=20), st.lists(st.text("ab 中。1,\n\u0301😀", max_size=12), min_size=2, max_size=4))
def test_any_texts_get_figures_in_range_and_spans_in_order(source, texts):
    choice = checked(texts[0], texts[1:], source)
    edges = [edge for span in choice.errors for edge in span]
    if any(map(str.strip, texts[1:])):
        assert (0 <= choice.risk <= 1, 0 <= choice.quality <= 100) == (True, True)
    assert edges == sorted(set(edges))
    assert set(edges) <= set(range(len(choice.text) + 1))


@pytest.mark.parametrize(("source", "text", "other"), [("Yes", "No", "Sí"), ("Save it.", ".", "Guárdelo ahora.")])
@pytest.mark.parametrize("peers", [1, 3])
def test_a_short_text_that_shares_next_to_nothing_with_the_others_is_risky(source, text, other, peers):
    assert checked(text, [other] * peers, source).risk > 0.15
    assert checked(other, [other] * peers, source).risk < 0.05


def test_a_blank_is_no_second_opinion():
    assert checked(RIGHT, ["", " "])[-3:] == (None, None, ())


@pytest.mark.parametrize("others", [(), OTHERS])
def test_a_judges_major_error_puts_a_floor_under_the_risk(others):
    assert checked(RIGHT, others, errors=(ErrorSpan("own", 0, 0, "major", "j"),)).risk == 0.5


def test_a_repair_is_no_second_opinion():
    wrong = RIGHT.replace("Frühstück", "Schlafengehen")
    repaired = Segment(SOURCE, (wrong, *OTHERS, wrong + " "), ("own", *"abc", "repair"))
    assert next(check([repaired], "own"))[-3:] == checked(wrong)[-3:]


@pytest.mark.parametrize("model", [untrained_model, example_model])
def test_engines_that_a_model_never_met_confirm_each_other(model):
    segment = Segment("Save the file", ("Guardar el archivo",) * 3, ("x", "y", "apertium"))
    for name in "x", "apertium":
        [choice] = check([segment], name, model())
        assert (choice.risk < 0.03, choice.errors) == (True, ())
