"""Money spent, against caps. A call's highest cost is set aside before it is made, and settled after."""

import asyncio
import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.store.database import naming_faults, open_database

FILE = "spending.sqlite"
STEPS = ("CREATE TABLE months (month TEXT PRIMARY KEY, spent REAL NOT NULL, characters INTEGER NOT NULL)",)
ROUNDING = 1e-9


class Spending:
    """Of one run."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = math.inf if cap is None else cap
        self.reached = False  # the cap has stopped a call
        self.held = 0.0  # the part of `spent` that calls in flight may give back
        self._spent = 0.0

    @property
    def spent(self) -> float:
        return self._spent

    async def reserve(self, most: float) -> bool:
        """Count this much as spent, unless that would pass the cap even after the calls in flight are settled."""
        while most and not self._take(most):
            if self.spent - self.held + most > self.cap + ROUNDING:
                self.reached = True
                return False
            await asyncio.sleep(0.02)
        self.held += most
        return True

    def settle(self, most: float, cost: float) -> None:
        self.held -= most
        self.add(cost - most)

    def add(self, cost: float) -> None:
        self._spent += cost

    def _take(self, most: float) -> bool:
        if fits := self.spent + most <= self.cap + ROUNDING:
            self.add(most)
        return fits


class MonthlySpending(Spending):
    """Of the calendar month in UTC, by all processes that share the folder.

    A cost is on disk before its call leaves, so no crash can forget it. Where the disk fails, a cap refuses the call
    with an `OSError`; any other amount waits in memory for the next write.
    """

    def __init__(self, folder: Path, cap: float | None) -> None:
        super().__init__(cap)
        self.failing = False  # the last use of the file did
        self._path = folder / FILE
        self._characters = 0  # like `_spent`, those not yet written
        self._month, self._held_from_before = _month(), 0.0

    @property
    def spent(self) -> float:
        return self._totals()[0] + self._spent

    @property
    def characters(self) -> int:
        """That clients had translated."""
        return self._totals()[1] + self._characters

    async def reserve(self, most: float) -> bool:
        told, granted = self.reached, await super().reserve(most)
        if not (granted or told):
            log.warning("monthly_cap stopped the paid engines. Raise it in hexapla.toml, or wait for next month.")
        return granted

    def settle(self, most: float, cost: float) -> None:
        self._turn_month()
        old = min(most, self._held_from_before)  # what last month's calls give back is no credit in this one
        self._held_from_before -= old
        super().settle(most, max(cost, old))

    def add(self, cost: float, characters: int = 0) -> None:
        self._spent += cost
        self._characters += characters
        if cost or characters:
            with suppress(OSError):
                self._write(0, math.inf)

    def close(self) -> None:
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    def _take(self, most: float) -> bool:
        self._turn_month()
        if self.cap < math.inf:
            return self._write(most, self.cap + ROUNDING)
        self.add(most)
        return True

    def _turn_month(self) -> None:
        if self._month != _month():
            self._month, self._held_from_before = _month(), self.held

    def _write(self, cost: float, cap: float) -> bool:
        """One transaction tests the cap and adds the cost, so two processes cannot take the same money."""
        values = {"month": _month(), "cost": self._spent + cost, "characters": self._characters, "cap": cap}
        with self._transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO months VALUES (:month, 0, 0)", values)
            added = connection.execute(
                "UPDATE months SET spent = max(spent + :cost, 0), characters = characters + :characters"
                " WHERE month = :month AND spent + :cost <= :cap",
                values,
            ).rowcount
        if added:
            self._spent, self._characters, self.failing = 0, 0, False
        return bool(added)

    def _totals(self) -> tuple[float, int]:
        query = "SELECT spent, characters FROM months WHERE month = ?"
        with suppress(OSError), self._transaction() as connection:
            return connection.execute(query, (_month(),)).fetchone() or (0.0, 0)
        return 0.0, 0

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        """Opened on first use, so that a run with free engines leaves no file."""
        return open_database(self._path, STEPS)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with naming_faults(self._path), self._connection:
                yield self._connection
        except (OSError, InputError) as error:
            if not self.failing:
                log.warning(f"The month's spending cannot be recorded: {error}")
            self.failing = True
            raise OSError(str(error)) from error


class Caps:
    """Several caps at once. A call has to fit under each."""

    def __init__(self, *parts: Spending) -> None:
        self._parts = parts

    async def reserve(self, most: float) -> bool:
        with ExitStack() as refunds:
            for part in self._parts:
                if not await part.reserve(most):
                    return False
                refunds.callback(part.settle, most, 0)
            refunds.pop_all()
        return True

    def settle(self, most: float, cost: float) -> None:
        for part in self._parts:
            part.settle(most, cost)


def _month() -> str:
    return time.strftime("%Y-%m", time.gmtime())
