import logging
from functools import cache

import pytest
from msgspec.structs import replace
from support.corpora import noisy_corpus

from hexapla import InputError, combine, learn, load_model, save_model, train
from hexapla.core.feedback import Case, Feedback, Review, Verdict
from hexapla.core.languages import LanguagePair
from hexapla.core.sampling import SampleLimit
from hexapla.core.segment import numbered
from hexapla.model.learning.changes import follow_engines
from hexapla.model.learning.replay import ReplayBuffer, ReplayEntry
from hexapla.model.learning.versions import Versions
from hexapla.model.settings import TrainingSettings

PAIR = LanguagePair("en", "de")
RATES = {"a": 0.15, "b": 0.2, "c": 0.2, "d": 0.25}


@cache
def trained():
    return train(noisy_corpus(150, RATES), "en-de")


def entries(model):
    return ReplayBuffer.unpacked(model.replay_buffer).entries


def errors(model, segments):
    """Counted without hexapla's metrics."""
    pairs = zip(combine(segments, model), segments, strict=True)
    return sum(a != b for one, s in pairs for a, b in zip(one.text.split(), s.references[0].split(), strict=True))


def preferring(engine, segments, first=1):
    """Reviews by number, each of which picks this engine's text."""
    cases = (Case(PAIR, one.source, one.texts, one.engines) for one in segments)
    return {
        number: Review(case, "one", tuple(Verdict(text, name == engine) for name, text in case.named()))
        for number, case in enumerate(cases, first)
    }


def test_a_saved_model_learns_what_training_on_everything_would(tmp_path):
    save_model(trained(), tmp_path / "model")
    new = noisy_corpus(60, RATES, seed=1)
    update = learn(load_model(tmp_path / "model"), new)
    assert (update.took_over, update.news, update.trial.segments) == (True, (), 60)
    whole, test = train(noisy_corpus(150, RATES) + new, "en-de"), noisy_corpus(50, RATES, seed=13)
    assert list(combine(test, update.model)) == list(combine(test, whole)) != list(combine(test, trained()))
    assert learn(update.model, new) is None


def test_an_added_segment_is_recalled():
    one = noisy_corpus(1, RATES, seed=2)[0]
    one = one._replace(texts=("ruby jade onyx opal", "iron zinc lead gold"), engines=("b", "c"))
    gains = []
    for text in one.texts:
        [choice] = combine([one], learn(trained(), [one._replace(references=(text,))]).candidate)
        gains.append(choice.scores[0] - choice.scores[1])
    assert gains[0] > gains[1]


def test_a_broken_engine_is_noticed_and_distrusted(caplog):
    broken = RATES | {"a": 0.7}
    with caplog.at_level(logging.WARNING, "hexapla"):
        update = learn(trained(), noisy_corpus(100, broken, seed=3))
    assert update.news == ("a has changed: it agrees less with the others than it did.",)
    assert "a has changed" in caplog.text
    assert {entry.weight for entry in entries(update.candidate)} == {0.3, 1}
    assert update.candidate.engines[-1] == update.candidate.router.engines[-1] == "a"
    test = noisy_corpus(200, broken, seed=4)
    assert errors(update.candidate, test) < errors(trained(), test)


def test_an_engine_joins_by_translating_the_same_corpus_and_another_leaves():
    newcomer = [s._replace(texts=s.references, engines=("e",)) for s in noisy_corpus(150, RATES)]
    update = learn(trained(), newcomer, retire=["d"])
    assert update.news == ("d has left.", "e has joined.")
    assert update.took_over
    model = update.model
    assert model.engines[0] == "e"
    assert set(model.engines) == set(model.router.engines) == set(model.policy.engines) == set("abce")
    assert {choice.engine for choice in combine(noisy_corpus(9, RATES | {"e": 0}, seed=5), model, budget=1)} == {"e"}


def test_a_version_that_misled_evidence_made_worse_is_held_back():
    rates = RATES | {"a": 0, "d": 0.5}
    small, new = train(noisy_corpus(12, rates), "en-de"), noisy_corpus(30, rates, seed=6)
    update = learn(small, [s._replace(references=s.texts[3:]) for s in new])
    assert update.candidate.engines[0] == "d"
    assert update.model is small
    assert update.trial.gains["BLEU"] < 0
    assert len(entries(update.candidate)) == 42


def test_no_model_grows_into_one_that_compares():
    first = learn(None, noisy_corpus(10, RATES), "en-de")
    assert first.took_over
    assert not first.model.compares
    grown = learn(first.model, noisy_corpus(150, RATES, seed=7))
    assert grown.took_over
    assert grown.model.compares


def reviewed():
    kept, undone = preferring("b", noisy_corpus(12, RATES)), preferring("d", noisy_corpus(30, RATES, seed=8), 13)
    return learn(None, reviews=Feedback(kept | undone)).model, Feedback(kept, {43: 13})


def test_reviews_teach_once_and_undone_ones_are_unlearned():
    model, after_undoing = reviewed()
    assert (model.language, model.engines[0], len(entries(model))) == (PAIR, "d", 42)
    update = learn(model, reviews=after_undoing)
    assert (update.took_over, update.model.engines[0], len(entries(update.model))) == (True, "b", 12)
    assert learn(update.model, reviews=after_undoing) is None


def test_an_undo_takes_effect_though_the_evidence_beside_it_is_held_back(tmp_path):
    rates = RATES | {"a": 0, "d": 0.5}
    model = learn(train(noisy_corpus(12, rates), PAIR), reviews=Feedback(preferring("a", noisy_corpus(2, rates, 8))))
    save_model(model.model, tmp_path / "model")
    misleading = [s._replace(references=s.texts[3:]) for s in noisy_corpus(30, rates, seed=6)]
    versions = Versions(tmp_path / "model")
    versions.add(learn(versions.model(), misleading, reviews=Feedback({}, {3: 1, 4: 2})))
    assert [row[3] for row in versions.listing()] == ["held back", "in use", "kept"]
    assert (len(entries(model.model)), len(entries(versions.model())), len(entries(versions.waiting()))) == (14, 12, 42)


def test_a_version_that_is_clearly_worse_on_new_segments_is_held_back():
    poor = train(noisy_corpus(12, RATES | {"a": 0.6, "d": 0}, seed=15), PAIR)
    update = learn(trained(), noisy_corpus(80, RATES, seed=14), vote_with=[poor] * 5)
    assert (update.took_over, update.trial.older) == (False, False)
    assert update.trial.margin < -2


def test_reviews_of_another_pair_are_refused():
    [(number, review)] = preferring("a", noisy_corpus(1, RATES)).items()
    french = replace(review, case=replace(review.case, pair=LanguagePair("en", "fr")))
    with pytest.raises(InputError, match="for en-de, not en-fr"):
        learn(trained(), reviews=Feedback({number: french}))


def test_a_few_reviews_do_not_hand_everything_to_one_engine():
    reviews = {}
    for engine, segment in zip("dddddaaabbcc", noisy_corpus(12, RATES), strict=True):  # the worst leads by chance
        reviews |= preferring(engine, [segment], len(reviews) + 1)
    model = learn(None, (), "en-de", reviews=Feedback(reviews)).model
    test = noisy_corpus(100, RATES, seed=10)
    assert errors(model, test) < errors(model, [segment.only("a") for segment in test])


def test_models_with_different_features_vote_together(tmp_path):
    small, test = train(noisy_corpus(20, RATES, seed=9), "en-de"), noisy_corpus(100, RATES, seed=10)
    tournament = train(noisy_corpus(60, RATES, seed=11), "en-de", method="tournament")
    save_model(learn(small, vote_with=[trained(), tournament]).candidate, tmp_path / "model")
    committee = load_model(tmp_path / "model")
    assert errors(committee, test) < errors(small, test)
    assert list(combine(test, committee))[:3] == list(numbered(next(combine([one], committee)) for one in test[:3]))
    assert not learn(committee, vote_with=[]).candidate.ensemble
    assert ReplayBuffer.unpacked(learn(tournament, test[:20]).candidate.replay_buffer).settings.method == "tournament"


def test_the_sample_is_bounded_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr("hexapla.model.learning.replay.DATASTORE_SAMPLE", SampleLimit(20, 10**7))
    new = noisy_corpus(4, RATES, seed=12)
    kept = entries(learn(train(noisy_corpus(20, RATES), "en-de"), new).candidate)
    assert (len(kept), [entry.segment for entry in kept[-4:]]) == (20, new)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"language": "en-fr"}, "for en-de"), ({"changed": ["z"]}, "no engine 'z'"), ({"retire": list(RATES)}, "every")],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        learn(trained(), **options)


def test_a_corpus_over_the_bound_is_learned_once(monkeypatch):
    monkeypatch.setattr("hexapla.model.learning.replay.DATASTORE_SAMPLE", SampleLimit(20, 10**7))
    corpus = noisy_corpus(90, RATES)
    assert learn(learn(None, corpus, PAIR).model, corpus) is None


def test_with_no_model_in_use_it_goes_on_from_the_start():
    assert len(entries(learn(None, noisy_corpus(5, RATES, seed=16), start=trained()).model)) == 155


def test_new_scores_for_known_segments_are_new_evidence():
    scored = [one._replace(scores={"qe": (1, 2, float("nan"), 4)}) for one in noisy_corpus(150, RATES)[:5]]
    update = learn(trained(), scored)
    assert (update.segments, learn(update.candidate, scored)) == (5, None)


def test_a_changed_engines_old_text_keeps_its_low_weight_until_it_is_replaced():
    old = noisy_corpus(12, RATES)
    model = learn(train(old, PAIR), changed=["a"]).candidate
    again = [one._replace(texts=("anew",), engines=(engine,)) for one, engine in zip(old, "ba", strict=False)]
    by_b, by_a = entries(learn(model, again).candidate)[-2:]
    assert [(one.weight < 1, one.outdated) for one in (by_b, by_a)] == [(True, ("a",)), (False, ())]


def test_after_a_rewrite_only_the_rewritten_segments_keep_their_weight():
    again = [one._replace(texts=one.references, engines=("a",)) for one in noisy_corpus(150, RATES)[:30]]
    update = learn(trained(), again)
    assert update.news[0].startswith("a has changed: it translates")
    assert sum(entry.weight == 1 for entry in entries(update.candidate)) == update.segments


@pytest.mark.parametrize(("rate", "weight"), [(0.33, 0.3), (0.9, 0.1)])
def test_only_a_large_shift_makes_the_older_segments_weigh_no_more_than_the_new(rate, weight):
    before = ReplayBuffer.of(noisy_corpus(1000, RATES), TrainingSettings())
    new = list(map(ReplayEntry, noisy_corpus(100, RATES | {"a": rate}, seed=3)))
    after, [news] = follow_engines(before, replace(before, entries=(*before.entries, *new)), new, ())
    assert (news[:13], after.entries[0].weight, after.entries[-1].weight) == ("a has changed", weight, 1)
