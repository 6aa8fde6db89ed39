"""A cache, a spending record and a feedback store that a released version wrote still open whole.

The folder holds that release's files as SQL, with model-written texts. Never write them again: add a folder.
"""

import dataclasses
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import need_program

from hexapla import Judgment, Options, Segment, Translator, load_config, read_feedback
from hexapla.core.feedback import Case
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Context
from hexapla.engines.registry import BUILT_IN
from hexapla.guards.glossary import Glossary
from hexapla.store.cases import CaseStore, DailyCount
from hexapla.store.reviews import FeedbackStore
from hexapla.store.spending import MonthlySpending

RELEASED = Path(__file__).with_name("stores-1")
PAIR = LanguagePair("en", "es")
WRITTEN = 1_798_891_200  # seconds since 1970
FIRST = WRITTEN * 10**6  # the number of the first review
ASKED = [
    (Segment(' The "café"\nis open. '), Options()),
    (Segment("<b>The gate</b>", markup="html"), Options(guessed_source=True)),
    (
        Segment("The gate", context=Context("A farm")),
        Options(formality="prefer_more", glossary=Glossary([("gate", "verja")], PAIR)),
    ),
]
HOUSE = Case(PAIR, "The house", ("La casa", "El hogar"), ("b", "a"), "La casa", "0123abcd")
WELCOME = Case(PAIR, "<b>Welcome</b>", ("<b>Hola</b>", "<b>Pase</b>"), ("a", "b"), "<b>Hola</b>", "", "more", True)
ROOF = Case(PAIR, "The roof", ("El tejado", "El techo"), ("a", "b"), "El tejado")


@pytest.fixture
def folder(tmp_path):
    for dump in RELEASED.glob("*.sql"):
        with closing(sqlite3.connect(tmp_path / f"{dump.stem}.sqlite")) as connection:
            connection.executescript(dump.read_text(encoding="utf-8"))
    return tmp_path


@pytest.mark.parametrize("name", [kind.lower() for kind in BUILT_IN])
def test_cached_answers_are_found_with_no_call(folder, name):
    if name == "apertium":  # its codes are those of the installed pair
        need_program("apertium")
    config = replace(load_config(RELEASED / "hexapla.toml"), data=folder)
    config.engines[name].translate = None  # a miss must not reach the service
    with Translator(config) as translator:
        found = [
            translator.fetch([item], PAIR, dataclasses.replace(how, engines=[name]))[0].texts for item, how in ASKED
        ]
        assert not translator.calls
    assert found == [(f' The "café"\nis open. ({name}) ',), (f"<b>The gate</b> ({name})",), (f"The gate ({name})",)]


def test_the_months_spending_still_counts(folder, monkeypatch):
    monkeypatch.setattr(time, "gmtime", partial(time.gmtime, WRITTEN))
    with closing(MonthlySpending(folder, cap=None)) as spending:
        assert (spending.spent, spending.characters) == (1.25, 50_000)


def test_reviews_and_withdrawals_reach_a_learner(folder):
    house, welcome = f"review {FIRST}/1", f"review {FIRST + 1}/1"
    ranked = Judgment("a", 1, "rank", "one", house), Judgment("b", 2, "rank", "one", house)
    marked = Judgment("a", 1, "good", "one"), Judgment("b", 0, "good", "one")
    preferred = Judgment("a", 2, "rank", "two", welcome), Judgment("b", 1, "rank", "two", welcome)
    segments = [
        Segment("The house", ("El hogar", "La casa"), ("a", "b"), judgments=(*ranked, *marked)),
        Segment("<b>Welcome</b>", WELCOME.texts, ("a", "b"), ("<b>Bienvenido</b>",), judgments=preferred),
    ]
    feedback = read_feedback(folder, PAIR)
    assert (feedback.segments, list(feedback.reviews)) == (segments, [FIRST, FIRST + 1])
    assert (feedback.withdrawals, feedback.latest) == ({FIRST + 3: FIRST + 2}, FIRST + 3)


def test_corrections_traffic_and_tallies_are_found_under_their_keys(folder):
    with closing(FeedbackStore(folder)) as store:
        cases = CaseStore(store)
        assert store.correction(Case(LanguagePair("en-GB", "es-ES"), "<b>Welcome</b>", formality="more")) == (
            "<b>Bienvenido</b>"
        )
        assert [cases.with_key(case.key) for case in (HOUSE, WELCOME, ROOF)] == [[HOUSE], [WELCOME], [ROOF]]
        assert cases.next("en-es", passed=()) == ROOF
        assert cases.daily_counts() == [DailyCount("en-es", WRITTEN // 86_400, "0123abcd", "b", 3, 0.5)]
        cases.add([ROOF])
        assert cases.with_key(ROOF.key) == [ROOF]  # served again, it replaces itself
