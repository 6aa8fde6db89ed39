import json
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from statistics import fmean

import pytest
from msgspec.structs import replace
from support.command import hexapla
from support.files import corpus_folder, put
from support.routing import ENGINES, SPECIALISTS, domain_of, share_right, specialist_corpus

from hexapla.cli.options.training import RouterOptions, prices_of
from hexapla.core.errors import InputError
from hexapla.core.segment import Segment
from hexapla.evaluation.routing import study_routing
from hexapla.model.file import load_model, save_model
from hexapla.model.fitting import fit_reranker
from hexapla.model.training import train
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.combining import combine, route
from hexapla.routing.budget import Budget, select_within


def allocator(model, calls=None, *, spend=None, match=None, engines=None):
    return model.allocator(Budget.of(calls, spend, match), model.engines if engines is None else engines)


PRICES = dict.fromkeys(ENGINES, 1.0) | {"medic": 10.0, "twin": 10.0, "poor": 0.0}
NEW = specialist_corpus(200, seed=1)


@cache
def trained():
    return train(specialist_corpus(300), prices=PRICES)


def untrained():
    return untrained_model([])


def asked(segments, model=trained, **limit):
    return list(select_within(allocator(model(), engines=ENGINES, **limit), segments))


def price(segments):
    bill = sum(len(one.source) * PRICES[engine] for one in segments for engine in one.engines)
    return bill / sum(len(one.source) for one in segments)


def quality(**limit):
    return share_right([choice.text for choice in combine(NEW, trained(), **limit)], NEW)


@pytest.mark.parametrize("model", [trained, untrained])
@pytest.mark.parametrize("calls", [1, 1.3, 2, 3.5, 6, 50])
class TestEveryBudget:
    def test_holds_after_every_chunk(self, model, calls):
        budget, chance, seen = allocator(model(), calls, engines=ENGINES), random.Random(0), []
        while len(seen) < 100:
            seen += select_within(budget, NEW[len(seen) : len(seen) + chance.choice([1, 1, 2, 30])])
            assert all(one.texts for one in seen)
            assert sum(len(one.texts) for one in seen) == budget.spent <= calls * len(seen)

    def test_reads_nothing_unasked(self, model, calls):
        first = asked(NEW, model, calls=calls)
        hidden = [
            one._replace(texts=tuple(cut.text_of(engine) or "unread " * 500 for engine in ENGINES))
            for one, cut in zip(NEW, first, strict=True)
        ]
        assert asked(hidden, model, calls=calls) == first


def test_the_threshold_alone_spends_about_the_budget():
    budget = allocator(trained(), 2.5)
    budget._earned = 1e6  # no cap
    assert fmean(len(one.texts) for one in select_within(budget, NEW)) == pytest.approx(2.5, abs=0.3)


def test_the_cap_holds_on_text_unlike_the_training_text():
    long = [one._replace(source=f"{one.source} " * 9, texts=tuple(f"{t} " * 9 for t in one.texts)) for one in NEW]
    assert 1.9 < fmean(len(one.texts) for one in asked(long, calls=2)) <= 2


def test_the_cap_holds_across_threads():
    budget = allocator(trained(), 1.5)
    with ThreadPoolExecutor(4) as pool:
        calls = sum(pool.map(lambda one: len(next(select_within(budget, [one])).texts), NEW))
    assert calls == budget.spent <= 1.5 * len(NEW)


def test_one_call_goes_where_the_router_says():
    assert [one.engines for one in asked(NEW, calls=1)] == list(route([one.source for one in NEW], trained()))


def test_more_calls_buy_more_quality():
    assert share_right([one.texts[0] for one in NEW], NEW) < quality(budget=1) < quality(budget=3)


def test_a_copy_is_not_worth_a_call():
    cut = asked(NEW, calls=2.5)
    assert fmean({"medic", "twin"} <= set(one.engines) for one in cut) == 0
    assert fmean(len(one.texts) for one in cut) > 2


@pytest.mark.parametrize("model", [trained, untrained])
def test_a_tripped_guard_gets_another_call_unless_the_budget_is_one(model):
    first = asked(NEW, model, calls=1)[7].engines[0]
    broken = NEW[7]._replace(texts=tuple("" if name == first else NEW[7].text_of(name) for name in ENGINES))
    segments = [*NEW[:7], broken, *NEW[8:]]
    assert asked(segments, model, calls=1)[7].texts == ("",)
    assert any(asked(segments, model, calls=1.05)[7].texts)


def test_a_picker_that_does_not_compare_buys_only_for_guards():
    following = replace(trained(), policy=replace(trained().policy, compares=False))
    assert fmean(len(one.texts) for one in asked(NEW, lambda: following, calls=3)) < 1.05
    assert fmean(len(one.texts) for one in asked(NEW, lambda: train(NEW[:10]), calls=3)) < 1.05


def test_agreement_ends_the_asking():
    agreed = [one._replace(texts=one.references * len(ENGINES)) for one in NEW]
    assert {len(one.texts) for one in asked(agreed, untrained, calls=4)} == {2}


def test_a_failed_call_is_replaced_and_not_charged():
    budget = allocator(trained(), 1)
    cut = list(select_within(budget, [one.only({"poor"}) for one in NEW]))
    assert {one.engines for one in cut} == {("poor",)}
    assert budget.spent == budget.allowed == len(NEW)
    assert sorted(next(select_within(budget, [Segment("nobody answers")])).failed) == sorted(ENGINES)


def test_absent_engines_are_never_named_and_new_ones_are_a_last_resort():
    budget = allocator(trained(), 2, engines=["student", "general", "novel"])
    named = {name for names in budget.next_engines([Segment(one.source) for one in NEW]) for name in names}
    assert named == {"student", "general"}
    assert budget.next_engines([Segment("a", failed=("student", "general"))]) == [("novel",)]
    assert allocator(trained(), 1, engines=["b", "a"]).next_engines([Segment("a")]) == [("a",)]


@pytest.mark.parametrize("spend", [0, 0.5, 3, 12])
def test_money_is_capped(spend):
    budget = allocator(trained(), spend=spend)
    cut = [one for first in range(0, 200, 20) for one in select_within(budget, NEW[first : first + 20])]
    assert all(one.texts for one in cut)
    assert 0.7 * spend <= price(cut) <= spend


def test_a_dear_engine_is_matched_for_less():
    assert price(asked(NEW, match="medic")) < PRICES["medic"] / 2
    assert quality(match="medic") > share_right([one.text_of("medic") for one in NEW], NEW) - 0.01


def test_an_engine_that_nothing_undercuts_is_asked_alone(caplog):
    assert {one.engines for one in asked(NEW, match="poor")} == {("poor",)}
    assert "only poor is asked" in caplog.text


@pytest.mark.parametrize(
    ("make", "cure"),
    [
        (lambda: allocator(trained(), 0.5), "1 or more"),
        (lambda: allocator(trained(), float("nan")), "1 or more"),
        (lambda: allocator(trained(), 2, match="medic"), "just one"),
        (lambda: allocator(trained(), match="nobody"), "name one of"),
        (lambda: allocator(trained(), spend=0.5, engines=["medic"]), "costs 10"),
        (lambda: allocator(untrained(), spend=5, engines=ENGINES), "--price"),
        (lambda: allocator(untrained(), 2), "named engines"),
        (lambda: train(NEW, prices={"medic": 1}), "No price for"),
        (lambda: train(NEW, prices=PRICES | {"poor": -1}), "from 0 up"),
        (lambda: prices_of(["medic=1,5"], ENGINES), "not a number"),
        (lambda: prices_of(["medik=1"], ENGINES), "no engine 'medik'"),
        (lambda: route(["a"], trained(), engines=["nobody"]), "no engine"),
        (lambda: route(["a"], trained(), 0), "1 or more"),
    ],
)
def test_mistakes_name_their_cure(make, cure):
    with pytest.raises(InputError, match=cure):
        make()


def test_a_bare_price_is_that_of_the_other_engines():
    assert prices_of(["b=10", "1"], ["a", "b"]) == {"a": 1, "b": 10}


def test_parallel_files_must_have_equal_lengths(tmp_path):
    with pytest.raises(InputError, match="numbers of lines differ"):
        RouterOptions(parallel=(put(tmp_path / "a", "x\ny\n"), put(tmp_path / "b", "x\n"))).settings("utf-8")


def test_the_commands_agree_with_the_library(tmp_path):
    model, sources = tmp_path / "model", [one.source for one in NEW]
    save_model(trained(), model)
    assert asked(NEW, lambda: load_model(model), match="medic") == asked(NEW, match="medic")
    folder = corpus_folder(tmp_path / "new", sources, {name: [one.text_of(name) for one in NEW] for name in ENGINES})
    routed = hexapla("route", "-", "--model", model, "--top", 2, input="\n".join([*sources, "", ""]))
    routes = [line.split("\t") for line in routed.stdout.splitlines()]
    assert [len(set(names)) for names in routes] == [2] * (len(NEW) + 1)
    assert fmean(names[0] in SPECIALISTS[domain_of(s)] for s, names in zip(sources, routes, strict=False)) > 0.9
    assert "no parser" in routed.stderr
    assert "no segments" in hexapla("route", "-", "--model", model, input="", status=2).stderr
    hexapla("combine", folder, "--model", model, "--budget", 2, "--explain", tmp_path / "why")
    consulted = [set(json.loads(line)["consulted"]) for line in (tmp_path / "why").read_text().splitlines()]
    assert consulted == [set(one.engines) for one in asked(NEW, calls=2)]


@pytest.mark.parametrize("subject", [trained, lambda: fit_reranker(NEW, None)])
def test_the_study_shows_the_gain_and_what_can_go(subject):
    study = study_routing(NEW, subject())
    for name, table in study.tables.items():
        sign = -1 if name in ("ter", "per") else 1
        assert 0 == table["best engine"].gain < sign * table["routing"].gain < sign * table["oracle"].gain
        assert table["routing"].p < 0.05
        assert sum(table["maximum entropy"].shares.values()) == pytest.approx(1, abs=1e-3)
    curves = study.costs.curves
    assert curves["budget"][0].quality() > curves["K best engines"][0].quality()
    assert curves["K best engines"][0] == curves["random extra calls"][0]
    assert len({"medic", "twin"} & set(study.costs.dropped)) == 1
    assert "You could drop" in study.tables_and_plots()[-1].note


def test_there_is_no_study_of_one_engine_or_few_segments():
    assert study_routing([one.only({"medic"}) for one in NEW], trained()) is None
    assert study_routing(NEW[:10], trained()) is None
