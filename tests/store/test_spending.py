import asyncio
import time
from contextlib import closing

import pytest

from hexapla.store.spending import Caps, MonthlySpending, Spending


def granted(spending, *amounts):
    """Which of these calls are allowed, if each is settled in full before the next."""
    answers = []
    for amount in amounts:
        answers.append(asyncio.run(asyncio.wait_for(spending.reserve(amount), 30)))
        if answers[-1]:
            spending.settle(amount, amount)
    return answers


def test_the_cap_can_be_reached_exactly_but_not_passed():
    assert granted(Spending(0.3), 0.1, 0.25, 0.2, 0.01) == [True, False, True, False]  # as floats, 0.1 + 0.2 > 0.3


def test_a_cap_of_zero_or_one_that_is_overdrawn_allows_only_free_calls():
    spending = Spending(0)
    assert granted(spending, 0.01, 0) == [False, True]
    spending.add(1)
    assert granted(spending, 0.01, 0) == [False, True]


@pytest.mark.parametrize(("cost", "allowed", "spent"), [(2, True, 10), (3, False, 3)])
def test_a_call_waits_to_see_what_the_one_in_flight_gives_back(cost, allowed, spent):
    async def overlap():
        assert await spending.reserve(8)
        second = asyncio.create_task(spending.reserve(8))
        await asyncio.sleep(0)
        spending.settle(8, cost)
        return await asyncio.wait_for(second, 30)

    spending = Spending(10)
    assert (asyncio.run(overlap()), spending.spent) == (allowed, spent)


def test_a_call_in_flight_is_already_on_disk(tmp_path):
    with closing(MonthlySpending(tmp_path, 10)) as spending, closing(MonthlySpending(tmp_path, 10)) as restarted:
        asyncio.run(spending.reserve(4))
        assert restarted.spent == 4


def test_a_month_adds_up_its_days_and_a_refund_from_the_month_before_is_no_credit(tmp_path, monkeypatch):
    def add(month, day, cost, characters=0):
        monkeypatch.setattr(time, "gmtime", lambda: (2030, month, day, 0, 0, 0, 0, 1, 0))
        spending.add(cost, characters)
        return spending.spent, spending.characters

    with closing(MonthlySpending(tmp_path, 10)) as spending:
        assert [add(1, 1, 4, 100), add(1, 31, 3, 50)] == [(4, 100), (7, 150)]
        assert [add(2, 1, -2), add(2, 1, -1), add(2, 1, 5)] == [(0, 0), (0, 0), (5, 0)]


def test_a_call_that_spans_two_months_gives_nothing_back_to_the_second(tmp_path, monkeypatch):
    with closing(MonthlySpending(tmp_path, 10)) as spending:
        asyncio.run(spending.reserve(8))
        monkeypatch.setattr("hexapla.store.spending._month", lambda: "2999-01")
        spending.add(5)
        spending.settle(8, 1)
        assert spending.spent == 5


def test_what_one_cap_refuses_is_not_counted_under_another(tmp_path):
    with closing(MonthlySpending(tmp_path, 5)) as month:
        assert granted(Caps(run := Spending(8), month), 4, 4, 1) == [True, False, True]
        assert (run.spent, run.reached, month.spent, month.reached) == (5, False, 5, True)
