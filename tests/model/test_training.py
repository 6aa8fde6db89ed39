import logging

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF, TER
from support.corpora import example, example_model, noisy_corpus
from support.routing import ENGINES, SPECIALISTS, domain_of, specialist_corpus

from hexapla import InputError, Segment, combine, evaluate, make_corpus, save_model, train
from hexapla.core.limits import CANDIDATES
from hexapla.core.sampling import SampleLimit
from hexapla.evaluation.systems import mbr_choices
from hexapla.model.fitting import fit_reranker

RATES = {"good": 0.2, "fair": 0.25, "plain": 0.25, "poor": 0.4}


@pytest.fixture(autouse=True)
def _messages(caplog):
    caplog.set_level(logging.INFO, "hexapla")


def gain(metric, segments, choices, engine):
    """By sacreBLEU."""
    references = [[segment.references[0] for segment in segments]]
    ours, theirs = [choice.text for choice in choices], [segment.text_of(engine) for segment in segments]
    return metric.corpus_score(ours, references).score - metric.corpus_score(theirs, references).score


def with_copies(segments, engine):
    copies = tuple(f"copy{number}" for number in range(4))
    return [s._replace(texts=s.texts + (s.text_of(engine),) * 4, engines=s.engines + copies) for s in segments]


def agreement(these, those):
    return np.mean([one.text == other.text for one, other in zip(these, those, strict=True)])


def test_it_beats_the_best_real_engine_on_unseen_segments():
    model, unseen = example_model(), example()[1::2]
    assert model.engines[0] == "apertium"
    assert min(gain(metric, unseen, combine(unseen, model), "apertium") for metric in (CHRF(), BLEU())) > 1
    assert (model.seen(unseen), model.seen(example())) == (0, 150)


def test_the_forecast_holds_on_new_segments(caplog):
    model, unseen = train(noisy_corpus(300, RATES)), noisy_corpus(1000, RATES, seed=1)
    for expected, metric in zip(model.forecast.gains, (CHRF(), BLEU()), strict=True):
        assert 0 < expected.low < expected.value < expected.high
        assert gain(metric, unseen, combine(unseen, model), "good") == pytest.approx(expected.value, rel=0.25)
    assert caplog.messages[-1].startswith("Expect +")


def test_cross_validation_cannot_see_the_answers():
    """Two equal engines, sources that say nothing and words that never recur: only a leak could tell which is right."""
    segments = noisy_corpus(400, {"a": 0.3, "b": 0.3})
    marked = [
        s._replace(
            source=f"line {chr(0x100 + at)} " + "of some text " * 4,
            texts=tuple(" ".join(f"{word}{chr(0x100 + at)}" for word in text.split()) for text in s.texts),
            references=(" ".join(f"{word}{chr(0x100 + at)}" for word in s.references[0].split()),),
        )
        for at, s in enumerate(segments)
    ]
    assert gain(CHRF(), marked * 2, fit_reranker(marked * 2, None).picks(), "a") < 2


def test_it_keeps_to_an_engine_that_cannot_be_beaten(caplog):
    rates = {"perfect": 0, "fair": 0.3, "poor": 0.4}
    model = train(noisy_corpus(100, rates))
    assert "no gain" in caplog.messages[-1]
    assert {choice.engine for choice in combine(noisy_corpus(50, rates, seed=1), model)} == {"perfect"}


@pytest.mark.parametrize("count", [1, 5, 40])
def test_too_little_to_learn_from(caplog, count):
    rates = {"poor": 0.6, "good": 0.1, "fair": 0.5}
    model = train(noisy_corpus(count, rates))
    assert "too few to learn from" in caplog.messages[-1]
    unseen = noisy_corpus(50, rates, seed=1)
    assert [choice.text for choice in combine(unseen, model, fuse=True)] == [s.text_of("good") for s in unseen]


def test_it_can_aim_at_another_metric():
    unseen = noisy_corpus(100, RATES, seed=1)
    assert gain(TER(), unseen, combine(unseen, train(noisy_corpus(100, RATES), metrics=["ter"])), "good") < -2


def test_the_same_input_gives_the_same_file_in_any_order_of_engines(tmp_path):
    turned = [s._replace(texts=s.texts[::-1], engines=s.engines[::-1]) for s in example()[::2]]
    save_model(example_model(), tmp_path / "one")
    save_model(train(example()[::2], "en-es"), tmp_path / "again")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "again").read_bytes()
    assert agreement(combine(example(), train(turned, "en-es")), combine(example(), example_model())) > 0.97


def test_copies_of_an_engine_do_not_outvote_the_rest():
    unseen = example()[1::2]
    copied, usual = with_copies(unseen, "apertium-via-galician"), list(combine(unseen, example_model()))
    retrained = train(with_copies(example()[::2], "apertium-via-galician"), "en-es")
    assert agreement(combine(copied, example_model()), usual) > 0.97
    assert agreement(combine(copied, retrained), usual) > 0.9
    assert agreement(combine(copied), combine(unseen)) > 0.95


def test_missing_and_new_engines_are_told_of(caplog):
    model, unseen = example_model(), example()[1::2]
    rest = [segment.only(model.engines[1:]) for segment in unseen]
    assert gain(CHRF(), rest, combine(rest, model), model.engines[1]) > 0
    assert "its best, apertium" in caplog.messages[-1]
    renamed = [s._replace(engines=tuple(f"{name}2" for name in s.engines)) for s in unseen]
    assert gain(CHRF(), unseen, combine(renamed, model), model.engines[1]) > 0
    assert "new to the model: apertium-via-catalan2" in caplog.messages[-1]


def test_gaps_in_engines_and_references_are_allowed():
    segments = noisy_corpus(200, RATES)
    ragged = [
        s.only(list(RATES)[at % 3 == 0 :]) if at % 7 else s._replace(references=()) for at, s in enumerate(segments)
    ]
    unseen = noisy_corpus(100, RATES, seed=1)
    assert gain(CHRF(), unseen, combine(unseen, train([*ragged, segments[0].only([])])), "good") > 1


def test_n_best_lists_gain_on_their_heads():
    def lists(seed):
        return [
            s._replace(engines=(None,) * (2 + at % 3), texts=s.texts[: 2 + at % 3])
            for at, s in enumerate(noisy_corpus(200, RATES, seed))
        ]

    assert gain(CHRF(), noisy_corpus(200, RATES, 1), combine(lists(1), train(lists(0))), "good") > 1


def test_a_large_corpus_is_sampled(monkeypatch):
    monkeypatch.setattr("hexapla.selection.consensus.training.DATASTORE_SAMPLE", SampleLimit(100, 10**7))
    model = train(noisy_corpus(300, RATES))
    assert len(model.consensus.datastore.weights) < 120
    assert model.forecast.pays


def test_a_long_stream_is_sampled_for_the_router_and_again_for_the_picker(monkeypatch):
    monkeypatch.setattr("hexapla.model.training.ROUTER_SAMPLE", SampleLimit(600, 10**7))
    monkeypatch.setattr("hexapla.model.training.RERANKER_SAMPLE", SampleLimit(200, 10**7))
    bare = [segment._replace(references=()) for segment in specialist_corpus(900, seed=2)]
    model = train(iter([*bare, *specialist_corpus(900)]), prices=dict.fromkeys(ENGINES, 1))
    assert (model.forecast.segments, model.seen(specialist_corpus(900))) == pytest.approx((200, 600), abs=1)
    unseen = specialist_corpus(100, seed=1)
    right = [
        one.engine in SPECIALISTS[domain_of(s.source)]
        for s, one in zip(unseen, combine(unseen, model, budget=1), strict=True)
    ]
    assert sum(right) > 95
    assert gain(CHRF(), unseen, combine(unseen, model, spend=2.5), "general") > 10


def test_references_do_not_count_as_candidates():
    texts = tuple(map(str, range(CANDIDATES)))
    assert train([Segment("a", texts, (None,) * CANDIDATES, ("1",))]).forecast.segments == 1


def test_without_a_model_agreement_wins():
    unseen = noisy_corpus(200, RATES)
    assert gain(BLEU(), unseen, combine(unseen), "good") > 3


@pytest.mark.parametrize(
    ("options", "message"), [({"method": "vote"}, "no method 'vote'"), ({"metrics": ["blue"]}, "no metric 'blue'")]
)
def test_a_misspelt_setting_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        train(example(), **options)


def test_plain_consensus_is_sacrebleus():
    segments, chrf = example()[:40], CHRF()
    for segment, place in zip(segments, mbr_choices(segments), strict=True):
        utilities = [sum(chrf.sentence_score(text, [other]).score for other in segment.texts) for text in segment.texts]
        assert utilities[place] == pytest.approx(max(utilities))


def test_a_tag_that_references_translate_is_prose():
    sources = ["Well <laugh/> fine", "So <laugh/> it is", "A <b>new</b> one", "The <b>old</b> one"]
    references = ["Na <lachen/> gut", "So <lachen/> ist es", "Ein neues", "Das alte"]  # a memory that lost its tags
    model = train(make_corpus(sources, {"good": references, "poor": ["was"] * 4}, references))
    outputs = {"good": ["Na <lachen/> ja", "Ein neues"], "poor": ["Na <laugh/> ja", "Ein <b>neues</b>"]}
    choices = combine(make_corpus(["Oh <laugh/> well", sources[2]], outputs), model)
    assert [(choice.engine, choice.flags) for choice in choices] == [("good", ()), ("poor", ())]
    laughing = make_corpus(["Oh <laugh/> well"], {name: texts[:1] for name, texts in outputs.items()}, references[:1])
    assert evaluate(laughing, model).summary.defective["good"] == 0
    assert [choice.consulted for choice in combine(laughing * 2, model, budget=1.9)] == [("good",)] * 2
