"""Reviews and corrections. Each is on disk before it is acknowledged."""

import errno
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.feedback import Case, Feedback, Review
from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, canonical_pair, parse_pair
from hexapla.store.database import is_disk_full, naming_faults, open_database

FILE = "feedback.sqlite"
STEPS = (
    """
    CREATE TABLE reviews (
        number INTEGER PRIMARY KEY, pair TEXT NOT NULL, key TEXT NOT NULL, reviewer TEXT NOT NULL,
        correction TEXT, review TEXT NOT NULL
    );
    CREATE INDEX reviews_by_key ON reviews (key, reviewer);
    CREATE INDEX reviews_by_reviewer ON reviews (pair, reviewer);
    CREATE INDEX corrections ON reviews (key) WHERE correction IS NOT NULL;
    CREATE TABLE withdrawals (number INTEGER PRIMARY KEY, pair TEXT NOT NULL, review INTEGER NOT NULL);
    CREATE TABLE cases (
        id TEXT PRIMARY KEY, pair TEXT NOT NULL, key TEXT NOT NULL, worth REAL NOT NULL, seen INTEGER NOT NULL,
        size INTEGER NOT NULL, content TEXT NOT NULL
    );
    CREATE INDEX cases_by_key ON cases (key);
    CREATE INDEX cases_by_worth ON cases (pair, worth DESC, key);
    CREATE INDEX cases_by_age ON cases (seen, size);
    CREATE TABLE tallies (
        pair TEXT NOT NULL, day INTEGER NOT NULL, version TEXT NOT NULL, engine TEXT NOT NULL,
        texts INTEGER NOT NULL, cost REAL NOT NULL, PRIMARY KEY (pair, day, version, engine)
    ) WITHOUT ROWID
    """,
)
_REVIEW = msgspec.json.Decoder(Review)


@checked
def read_feedback(folder: Location, pair: LanguagePair | str) -> Feedback:
    """What is stored for a pair in a data folder, to give to `learn`."""
    name = canonical_pair(parse_pair(pair))
    if not Path(folder, FILE).exists():
        return Feedback()
    with closing(FeedbackStore(Path(folder))) as store, store.transaction():
        withdrawals = store.rows("SELECT number, review FROM withdrawals WHERE pair = ?", name)
        return Feedback(store.reviews(name), dict(withdrawals))


class FeedbackStore:
    """Safe to share among threads. It caches nothing, since other processes add to the file and empty it.

    A review's number is its time in microseconds, raised where needed so that numbers only grow.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._lock = threading.RLock()
        self._opened: sqlite3.Connection | None = None
        try:
            self.rows("SELECT 1")
        except OSError as error:  # a gateway starts on a full disk too, and each use tries again
            if not is_disk_full(error):
                raise

    @property
    def _connection(self) -> sqlite3.Connection:
        try:
            self._opened = self._opened or open_database(self._path, STEPS, durable=True)
        except InputError as error:
            if is_disk_full(error):
                raise OSError(errno.ENOSPC, "the disk is full; free some space", str(self._path)) from error
            raise
        return self._opened

    def close(self) -> None:
        with self._lock:
            if self._opened:
                self._opened.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, naming_faults(self._path):
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, naming_faults(self._path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def add(self, review: Review) -> int:
        """Its number. A repeat of the reviewer's last word on that source, as from a retry, is stored once."""
        key, content = review.case.key, msgspec.json.encode(review).decode()
        with self.transaction():
            query = "SELECT number, review FROM reviews WHERE key = ? AND reviewer = ? ORDER BY number DESC LIMIT 1"
            last = self.rows(query, key, review.reviewer)
            if last and last[0][1] == content and review.correction in (None, self.correction(review.case)):
                return int(last[0][0])
            row = (
                self._next_number(),
                canonical_pair(review.case.pair),
                key,
                review.reviewer,
                review.correction,
                content,
            )
            self.rows("INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?)", *row)
        return row[0]

    def withdraw(self, number: int) -> Review | None:
        """Delete a review, and keep only its number, for the models that have learned from it."""
        with self.transaction():
            for pair, content in self.rows("SELECT pair, review FROM reviews WHERE number = ?", number):
                self.rows("INSERT INTO withdrawals VALUES (?, ?, ?)", self._next_number(), pair, number)
                self.rows("DELETE FROM reviews WHERE number = ?", number)
                return _REVIEW.decode(content)
        return None

    def correction(self, case: Case) -> str | None:
        """The one that is served: of the case's own context, or else of none."""
        found = self.corrections(keys := [case.key, case.key[: Case.SOURCE_KEY]])
        return next((found[key].correction for key in keys if key in found), None)

    def corrections(self, keys: Iterable[str]) -> dict[str, Review]:
        """For each of these cases' keys that has one, the newest review with a correction."""
        query = """
            SELECT key, review FROM reviews WHERE key IN (SELECT value FROM json_each(?))
            AND correction IS NOT NULL ORDER BY number"""
        newest = dict(self.rows(query, msgspec.json.encode(list(keys)).decode()))
        return {key: _REVIEW.decode(content) for key, content in newest.items()}

    def reviews(self, pair: str) -> dict[int, Review]:
        """By number, oldest first. Here and below, `pair` is as `canonical_pair` writes it."""
        query = "SELECT number, review FROM reviews WHERE pair = ? ORDER BY number"
        return {number: _REVIEW.decode(content) for number, content in self.rows(query, pair)}

    def work_of(self, pair: str, reviewer: str) -> tuple[int, int]:
        """How many reviews are this reviewer's, and the number of the last, or 0."""
        query = "SELECT count(*), coalesce(max(number), 0) FROM reviews WHERE pair = ? AND reviewer = ?"
        [(count, last)] = self.rows(query, pair, reviewer)
        return count, last

    def reviewed_pairs(self) -> list[str]:
        return [pair for (pair,) in self.rows("SELECT DISTINCT pair FROM reviews ORDER BY pair")]

    def _next_number(self) -> int:
        [last] = self.rows("SELECT (SELECT max(number) FROM reviews), (SELECT max(number) FROM withdrawals)")
        return max([time.time_ns() // 1000, *(number + 1 for number in last if number)])
