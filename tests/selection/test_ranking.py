"""The order of a segment's candidates, from scores that are given."""

import numpy as np
import pytest
from msgspec.structs import replace

from hexapla import Choice, Options, Segment
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.options import Result
from hexapla.selection.ranking import pick, rankings


def named_flags(segment, text):
    """A text's words after the first are its flags."""
    return tuple(text.split()[1:])


def ranked(texts, scores, engines=None, best_first=()):
    segment = Segment("Source", tuple(texts), tuple(engines or "abcdefgh"[: len(texts)]))
    [ranking] = rankings([segment], np.array(scores, float), tuple(best_first), named_flags)
    return list(ranking)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("x", "y number"),
        ("x number", "y number tag"),
        ("x number tag", "y untranslated"),
        ("x number tag", "y looping"),
        ("x looping untranslated", "y empty"),
    ],
)
def test_milder_and_fewer_flags_beat_a_higher_score(better, worse):
    assert [choice.text for choice in ranked([worse, better], [2, 1])] == [better, worse]


def test_among_equally_flagged_candidates_the_score_decides():
    choices = ranked(["w tag", "x url", "y", "z"], [3, 4, 1, 2])
    assert [choice.text for choice in choices] == ["z", "y", "x url", "w tag"]


def test_equal_scores_go_to_the_better_engine_then_to_new_ones_by_name_then_to_n_best_entries_in_order():
    choices = ranked("uvwxyz", [0] * 6, [None, "new", "poor", None, "good", "added"], best_first=["good", "poor"])
    assert [choice.candidate for choice in choices] == [5, 3, 6, 2, 1, 4]


def test_a_repeated_text_is_ranked_once_under_its_best_engine():
    choices = ranked(["x", "x", "y tag", "y tag"], [1, 2, 3, 3], best_first="dcba")
    assert [choice[:3] for choice in choices] == [("x", "b", 2), ("y tag", "d", 4)]


def test_the_rejected_are_the_flagged_candidates_with_higher_scores():
    first, second, *_ = ranked(["v url", "w", "x tag", "x tag", "y", "z number"], [3, 4, 5, 6, 2, 1])
    assert first.rejected == (("d", 4, ("tag",)), ("c", 3, ("tag",)))
    assert second.rejected == (*first.rejected, ("a", 1, ("url",)))


def test_no_candidate_is_a_defect_unless_the_source_is_blank():
    choices = pick([Segment("Hello"), Segment(" ")], np.zeros(0), ())
    assert [(choice.text, choice.flags) for choice in choices] == [("", ("empty",)), ("", ())]


def fallbacks(options, source, texts, scores, chosen):
    segment = Segment(source, texts, tuple("abcd"[: len(texts)]))
    return [choice.text for choice in options.ranking(Result(segment, Choice(chosen, scores=scores), 0, {}))]


def test_the_fallbacks_start_with_the_choice_even_if_it_is_fused():
    texts = ("Eins", "Zwei", "Drei")
    assert fallbacks(Options(), "Go", texts, (1, 3, 2), "Zwei") == ["Zwei", "Drei", "Eins"]
    assert fallbacks(Options(), "Go", texts, (1, 3, 2), "Fused") == ["Fused", "Zwei", "Drei", "Eins"]
    assert fallbacks(Options(), "Go", (), (), "") == []


def test_the_fallbacks_obey_the_models_engines_and_prose_tags_and_the_extra_guards():
    model = replace(untrained_model(), engines=tuple("dcba"), prose_tags=("<laugh/>",))
    options = Options(model, guards=[lambda _, text: "term" if "Gut" in text else None])
    texts = ("Na <laugh/>", "Ja <lachen/>", "Gut <laugh/>", "So <laugh/>")
    assert fallbacks(options, "Well <laugh/>", texts, (0, 0, 0, 0), texts[3]) == [texts[at] for at in (3, 1, 0, 2)]
