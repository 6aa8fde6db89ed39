"""What every way of choosing must do."""

import random

import pytest
from support.corpora import example, example_model

from hexapla import InputError, LanguagePair, Segment, combine, load_model, save_model, train
from hexapla.model.decision import choose
from hexapla.model.untrained import untrained_model

MODELS = {
    "untrained": lambda: untrained_model(example()),
    "consensus": example_model,
    "tournament": lambda: example_model("tournament"),
    "best engine": lambda: train(example()[:20], "en-es"),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.fixture(params=[False, True], ids=["picked", "fused"])
def fuse(request):
    return request.param


@pytest.fixture
def decide(model, fuse):
    """The most trusted engines get the first candidates, so the tests put the bad ones there."""

    def run(source, *texts):
        engines = (*model.engines, *(f"new{number}" for number in range(len(texts))))[: len(texts)]
        return choose([Segment(source, texts, engines, language=LanguagePair("en", "es"))], model, fuse=fuse)[0]

    return run


@pytest.mark.parametrize(
    ("source", "bad", "good"),
    [
        ("Good evening", "", "Buenas tardes"),
        ("Close the gate", "Close the gate", "Cierra la puerta"),
        ("Hi {user}, <b>%d</b> new", "Hola {usuario}, <b>% d</b> nuevo", "Hola {user}, <b>%d</b> nuevos"),
        ("Done 🎉 See you at noon", "Listo", "Listo 🎉 Nos vemos a mediodía"),
        ("Yes, gladly", "Sí sí sí sí sí sí sí sí", "Sí, con gusto"),
        ("Room 12", "Sala 21", "Sala 12"),
        ("The shop opens at nine.", "Der Laden öffnet um neun.", "La tienda abre a las nueve."),
        ("She hid the gun.", "Lo siento, no puedo ayudar con eso.", "Escondió la pistola."),
    ],
)
def test_a_sound_candidate_beats_broken_ones_that_agree(decide, source, bad, good):
    choice = decide(source, bad, bad, good)
    assert (choice.text, choice.candidate, choice.flags) == (good, 3, ())


@pytest.mark.parametrize("source", ["4711", "https://example.com/help", ""])
def test_some_sources_may_stay(decide, source):
    assert decide(source, source, "etwas anderes")[:6:5] == (source, ())


def test_with_no_sound_candidate_the_least_bad_is_flagged(decide):
    choice = decide("Hi {user}, all is well", "", "Hi {user}, all is well", "Hola {usuario}, todo va bien")
    assert (choice.candidate, choice.flags) == (3, ("placeholder",))


@pytest.mark.parametrize("count", [1, 2, 65, 500])
def test_any_number_of_candidates(model, decide, fuse, count):
    texts = tuple(
        f"La casa {' '.join(random.Random(at).sample(['es', 'muy', 'roja', 'hoy'], 3))}" for at in range(count)
    )
    listed = choose([Segment("The house is red", texts, (None,) * count)], model, fuse=fuse)[0]
    for choice in (decide("The house is red", *texts), listed):
        assert choice.text.startswith("La casa")
        assert len(choice.scores) == count


def test_no_candidates_and_no_text(decide):
    assert decide("Hello")[:3] == ("", None, None)
    assert decide("", "", "").text == ""


def test_a_segment_of_5000_words_stays_whole(decide):
    words = [f"w{chr(97 + at % 26)}{chr(97 + at // 26 % 26)}{chr(97 + at // 676)}" for at in range(5000)]
    texts = " ".join(words), " ".join(["otra", *words[1:]])
    assert decide(" ".join(word[::-1] + "q" for word in words), *texts).text in texts


def test_input_past_the_limits_is_refused(decide):
    with pytest.raises(InputError, match="100,000 characters"):
        decide("a", "b" * 100_001)
    with pytest.raises(InputError, match="2,000"):
        decide("a", *["b"] * 2001)


def test_a_decision_depends_on_its_segment_alone(model, fuse):
    segments = example()[1::6]
    assert choose(segments, model, fuse=fuse) == [choose([one], model, fuse=fuse)[0] for one in segments]


def test_the_order_of_engines_does_not_matter(model, fuse):
    turned = [s._replace(texts=s.texts[::-1], engines=s.engines[::-1]) for s in example()]
    assert [c[:2] for c in choose(turned, model, fuse=fuse)] == [c[:2] for c in choose(example(), model, fuse=fuse)]


def test_references_are_never_read(model, fuse):
    out_of_fold = [segment._replace(references=()) for segment in example()]
    assert list(combine(out_of_fold, model, fuse=fuse)) == list(combine(example(), model, fuse=fuse))


def test_a_saved_model_decides_the_same(model, fuse, tmp_path):
    save_model(model, tmp_path / "model")
    assert choose(example(), load_model(tmp_path / "model"), fuse=fuse) == choose(example(), model, fuse=fuse)


def test_an_extra_guard_is_obeyed(model, fuse):
    choices = choose(example(), model, fuse=fuse, guards=[lambda source, text: "term" if " de " in text else None])
    assert all((" de " in choice.text) == ("term" in choice.flags) for choice in choices)
    assert any(one.flags == ("term",) for choice in choices for one in choice.rejected)


def test_blank_and_broken_candidates_in_any_mix_give_a_candidate_or_a_fusion(model, fuse):
    texts = ["", " ", "\n", ".", "\u200b", "<b>", "La casa es roja", "La casa es muy roja ."]
    rng, engines = random.Random(0), (*model.engines, "x", "y", "z")[:3]
    for _ in range(100):
        segments = [Segment(rng.choice(texts), tuple(rng.choices(texts, k=3)), engines) for _ in range(3)]
        for segment, choice in zip(segments, choose(segments, model, fuse=fuse), strict=True):
            assert choice.text in segment.texts or choice.spans
