"""The segments that wait for review, and daily counts of what was served."""

import hashlib
import time
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

import msgspec

from hexapla.core.feedback import Case
from hexapla.core.languages import canonical_pair
from hexapla.store.reviews import FeedbackStore

MOST_CASES = 20_000
MOST_BYTES = 50_000_000
CASE_BYTES = 200_000  # a larger case is no task for a person
SECONDS_A_DAY = 86_400

_CASE = msgspec.json.Decoder(Case)
# One statement for many rows: a statement for each would fight the gateway's event loop for the GIL each time.
_ADD = (
    "REPLACE INTO cases SELECT " + ", ".join(f"json_extract(value, '$[{n}]')" for n in range(7)) + " FROM json_each(?)"
)
_TRIM = """
    DELETE FROM cases WHERE rowid IN (
        SELECT rowid FROM (
            SELECT rowid, count(*) OVER newer AS cases, sum(size) OVER newer AS bytes FROM cases
            WINDOW newer AS (ORDER BY seen DESC ROWS UNBOUNDED PRECEDING)
        ) WHERE cases > ? OR bytes > ?
    )"""
_NEXT = """
    SELECT content FROM cases WHERE pair = ?1 AND key NOT IN (SELECT value FROM json_each(?2))
    AND NOT EXISTS (SELECT 1 FROM reviews WHERE key = cases.key AND (?3 IS NULL OR reviewer = ?3))
    ORDER BY worth DESC LIMIT 1"""
_COUNT = """
    INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET texts = texts + excluded.texts, cost = cost + excluded.cost"""


class DailyCount(NamedTuple):
    pair: str
    day: int  # since 1970, in UTC
    version: str
    engine: str  # whose text was served; empty for a correction
    texts: int
    cost: float


class CaseStore:
    """The latest traffic, within the bounds above. Or, if `corpus` is given, that whole corpus, held in memory."""

    def __init__(self, store: FeedbackStore, corpus: Iterable[Case] | None = None) -> None:
        self._store, self.is_corpus = store, corpus is not None
        if corpus is not None:  # a temporary table hides the stored one of its name, from this connection alone
            store.rows("CREATE TEMP TABLE cases AS SELECT * FROM main.cases LIMIT 0")
            store.rows("CREATE INDEX temp.corpus_by_key ON cases (key)")
            store.rows("CREATE INDEX temp.corpus_by_worth ON cases (pair, worth DESC)")
            rest = iter(corpus)
            while some := list(islice(rest, 1_000)):
                with store.transaction() as connection:
                    connection.execute(_ADD, [_rows(some)])

    def add(self, cases: Iterable[Case], daily_counts: Iterable[DailyCount] = ()) -> None:
        rows = _rows(cases)
        with self._store.transaction() as connection:
            connection.execute(_ADD, [rows])
            connection.executemany(_COUNT, daily_counts)
            [(count, size)] = connection.execute("SELECT count(*), total(size) FROM cases")
            if count > MOST_CASES or size > MOST_BYTES:
                connection.execute(_TRIM, [MOST_CASES * 0.9, MOST_BYTES * 0.9])  # with room, so that it is seldom done

    def next(self, pair: str, passed: Collection[str], reviewer: str | None = None) -> Case | None:
        """The next case that is not among the keys `passed`, and has no review by `reviewer` or else anyone."""
        found = self._store.rows(_NEXT, pair, msgspec.json.encode(list(passed)).decode(), reviewer)
        return _CASE.decode(found[0][0]) if found else None

    def with_key(self, key: str) -> list[Case]:
        """Newest first. One source has several cases if its candidates have changed."""
        query = "SELECT content FROM cases WHERE key = ? ORDER BY seen DESC"
        return [_CASE.decode(content) for (content,) in self._store.rows(query, key)]

    def in_any_context(self, key: str) -> list[Case]:
        """The cases of the source whose `key` has no context: its own first, and then the newest."""
        query = "SELECT content FROM cases WHERE key BETWEEN ?1 AND ?1 || 'z' ORDER BY key != ?1, seen DESC LIMIT 1000"
        return [_CASE.decode(content) for (content,) in self._store.rows(query, key)]

    def pairs(self) -> list[str]:
        """The busiest first."""
        return [pair for (pair,) in self._store.rows("SELECT pair FROM cases GROUP BY pair ORDER BY count(*) DESC")]

    def daily_counts(self) -> list[DailyCount]:
        return (
            []
            if self.is_corpus
            else [DailyCount(*row) for row in self._store.rows("SELECT * FROM tallies ORDER BY day")]
        )


def today() -> int:
    return int(time.time() // SECONDS_A_DAY)


def _rows(cases: Iterable[Case]) -> str:
    rows, now = [], time.time_ns() // 1000
    for at, case in enumerate(cases):
        content = msgspec.json.encode(case)
        if case.source and case.shortlist() and len(content) <= CASE_BYTES:
            key = case.key
            name = hashlib.blake2b(msgspec.json.encode([key, case.texts, case.chosen]), digest_size=16).hexdigest()
            turn = int(name[:8], 16) / 2**32  # at random: no order by disagreement or risk taught a model more
            rows.append((name, canonical_pair(case.pair), key, turn, now + at, len(content), content.decode()))
    return msgspec.json.encode(rows).decode()
