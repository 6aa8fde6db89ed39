import logging
import random
from importlib.util import find_spec

import numpy as np
import pytest
from msgspec.structs import replace
from support.command import need
from support.tournament import errors, no_consensus, noisy_corpus, picked

from hexapla.cli.options.training import TournamentOptions
from hexapla.core.errors import InputError
from hexapla.core.segment import Judgment, Segment
from hexapla.selection.features import FeatureSettings
from hexapla.selection.surface import surface_features
from hexapla.selection.tournament.classifier import TournamentSettings
from hexapla.selection.tournament.labels import Cascade, training_pairs
from hexapla.selection.tournament.round_robin import round_robin
from hexapla.selection.tournament.training import fit_tournament
from hexapla.text.batch import Batch

USUAL = TournamentSettings()
ABC = ("a", "b", "c")


def fit(segments, **settings):
    return fit_tournament(segments, None, no_consensus(segments), None, TournamentSettings(**settings))


def examples(segments, most=None, **features):
    return training_pairs(segments, None, {}, None, replace(USUAL, features=FeatureSettings(**features)), most)


def play(texts, margins):
    return round_robin(Batch([Segment("s", texts, tuple("abcde"[: len(texts)]))]), lambda a, b: np.array(margins)[a, b])


def test_wins_come_before_margins_and_margins_break_a_cycle():
    assert play(ABC, [[0, 0.1, 0.1], [-0.1, 0, 99], [-0.1, -99, 0]]).round(2).tolist() == [2, 1, 0]
    cycle = play(ABC, [[0, 1, -2], [-1, 0, 5], [2, -5, 0]])
    assert cycle.round(2).tolist() == [1, 1, 1] and cycle.argmax() == 1


def test_copies_of_a_candidate_change_no_score():
    margins, copied = np.array([[0, 1, -2], [-1, 0, 5], [2, -5, 0]]), [0, 1, 2, 1, 1]
    assert play(tuple("abcbb"), margins[copied][:, copied]) == pytest.approx(play(ABC, margins)[copied])


def test_each_step_of_the_cascade_settles_the_ties_of_the_one_before():
    reference = ("the cat sat on the mat",)
    good, bad = reference[0], "a dog"
    segments = [
        Segment("1", (good, bad), ABC[:2], reference, judgments=(Judgment("a", 2, "rank"), Judgment("b", 1, "rank"))),
        Segment("2", (good, bad), ABC[:2], reference, judgments=(Judgment("a", 5), Judgment("b", 5))),
        Segment("3", ("x", "y"), ABC[:2], reference),
        Segment("4", ("x", "y"), ABC[:2], scores={"comet": (0.1, 0.9)}),
    ]

    def order(steps, prefer=()):
        found = Cascade(Batch(segments), None, steps, prefer).order(np.arange(0, 8, 2), np.arange(1, 8, 2))
        return np.sign(found.margins).tolist(), found.steps.tolist()

    assert order(USUAL.cascade) == ([-1, 1, 1, 0], [0, 1, 2, -1])
    assert order(["comet", "ter"], prefer=["b"]) == ([1, 1, -1, -1], [1, 1, 2, 0])
    with pytest.raises(InputError, match="no step 'comit'; choose from human, comet"):
        order(["comit"])


def test_a_sample_of_pairs_keeps_those_that_people_judged():
    segments = noisy_corpus(50)
    segments[9] = segments[9]._replace(judgments=(Judgment("a", 1), Judgment("d", 2)))
    pairs = examples(segments, most=5).pairs
    assert len(pairs.first) == 5 and (36, 39, False) in zip(*pairs[:3], strict=True)


def test_no_feature_knows_its_own_segments_labels():
    def marked(segment, best):
        said = [Judgment(e, 1 + (e != best), "rank", "ann") for e in segment.engines]
        return segment._replace(judgments=(*said, Judgment(best, 1, "good", "bo"), Judgment("d", 0, "good", "bo")))

    segments = [marked(segment, "a") for segment in noisy_corpus(40)]
    changed = [marked(segments[0], "b")._replace(references=segments[0].texts[:1]), *segments[1:]]
    for per_rater, name in (False, "marks.rank1"), (True, "marks.good.bo"):
        before, after = (examples(own, only=("all",), per_rater=per_rater) for own in (segments, changed))
        assert (before.x[:4] == after.x[:4]).all() and (before.x[8:12] != after.x[8:12]).any()
        assert before.x[:4, before.extractor.names.index(name)].argmax() == 0


def test_plain_features_by_hand():
    source = "Call Ann at 10."
    texts = ("Ruf Ann um 10 an.", "Ruf Ann an (ja ja ja", source)
    found = surface_features(Batch([Segment(source, texts, ABC)]), {"surface", "source", "rivals"})
    assert found["surface.unclosed"].tolist() == found["source.ending_differs"].tolist() == [0, 1, 0]
    assert found["source.digits_gap"] == pytest.approx(np.log1p([0, 2, 0]))
    assert found["surface.repeats"] == pytest.approx([0, 1 / 8, 0])
    assert found["source.copied_words"] == pytest.approx([3 / 7, 1 / 8, 5 / 6])
    assert found["rivals.lone_words"] == pytest.approx([1 / 7, 4 / 8, 2 / 6])
    assert found["rivals.missed_words"] == pytest.approx([0, 2 / 6, 2 / 6])  # of Ruf, Ann, an, 10 and the stop


def test_the_users_scores_are_a_feature_and_selection_finds_it(caplog):
    def scored(segments):
        chance = random.Random(len(segments))
        return [s._replace(scores={"judge": tuple(chance.random() for _ in s.texts)}) for s in segments]

    with caplog.at_level(logging.INFO, "hexapla"):
        tournament, _ = fit(scored(noisy_corpus(80)), cascade=("judge",), select=1)
    assert tournament.extractor.names == ("scores.judge",) and tournament.extractor.language_model is None
    assert tournament.importance["scores.judge"] > 0.3 > tournament.importance["surface.words"]
    assert caplog.text.splitlines()[1].split()[0] == "scores.judge" and "dropped" in caplog.text
    new = scored(noisy_corpus(9, seed=1))
    assert picked(new, tournament.scores(Batch(new), {})) == picked(new, np.array([s.scores["judge"] for s in new]))
    tournament.scores(Batch(noisy_corpus(1)), {})
    assert "give --scores judge.tsv" in caplog.text


@pytest.mark.parametrize(("scope", "learns"), [("global", False), ("engine", True), ("pair", True)])
def test_only_local_classifiers_learn_what_differs_by_engine(scope, learns):
    chance = random.Random(0)
    segments = []
    for segment in noisy_corpus(600):  # a high hint is good in a and b, and bad in c and d
        pair, sign = chance.choice([(("a", "b"), 1), (("c", "d"), -1)])
        hint = np.array([chance.random(), chance.random()])
        segments.append(segment.only(pair)._replace(scores={"hint": tuple(hint), "truth": tuple(sign * hint)}))
    _, held_out = fit(segments, cascade=("truth",), scope=scope, features=FeatureSettings(("scores.hint",)))
    right = held_out.reshape(-1, 2).argmax(1) == np.argmax([segment.scores["truth"] for segment in segments], 1)
    assert right.mean() > 0.9 if learns else right.mean() < 0.6


def test_fluency_from_any_text(tmp_path):
    (tmp_path / "text").write_text("".join(f"{segment.references[0]}\n" for segment in noisy_corpus(50, seed=2)))
    features = TournamentOptions(("fluency.unknown",), tmp_path / "text").settings("utf-8").features
    segments = [s._replace(references=(), scores={"own": tuple(-errors(t) for t in s.texts)}) for s in noisy_corpus(40)]
    _, held_out = fit(segments, cascade=("own",), features=features)
    assert list(map(errors, picked(segments, held_out))) == [min(map(errors, s.texts)) for s in segments]


def test_parse_features_join_when_a_parser_is_named():
    need(find_spec("en_core_web_sm"), "en_core_web_sm")
    tournament, _ = fit(noisy_corpus(4), features=FeatureSettings(parser="en_core_web_sm"))
    assert "syntax.parse_likelihood" in tournament.extractor.names
    new = noisy_corpus(2, seed=1)
    assert np.isfinite(tournament.scores(Batch(new), no_consensus(new))).all()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"vector": "binary"}, "no vector 'binary'; choose from single"),
        ({"select": 0}, "at least one"),
        ({"prefer": ("z",)}, "no engine z"),
        ({"features": FeatureSettings(("surf",))}, "no feature or group 'surf'"),
        ({"cascade": ("human",)}, "orders no pair"),
    ],
)
def test_mistakes_are_named(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        fit(noisy_corpus(8), **settings)
