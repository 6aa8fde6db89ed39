"""Engines' answers, so that nothing is paid for twice. Sources are kept only as part of a hash."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import msgspec

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.store.database import is_disk_full, naming_faults, open_database

FILE = "cache.sqlite"
STEPS = ("CREATE TABLE answers (key BLOB PRIMARY KEY, text TEXT NOT NULL)",)
ROWS_A_STATEMENT = 400


class Cache:
    """Many answers go in one statement and come in one row, since each of those waits its turn for the GIL."""

    def __init__(self, folder: Path) -> None:
        self.failing = False  # the last write did
        self._path = folder / FILE
        self._connection = open_database(self._path, STEPS)
        # Hashes scatter writes over the file, and each checkpoint waits for the disk: take few of them.
        self._connection.executescript("PRAGMA wal_autocheckpoint = 10000; PRAGMA cache_size = -32000")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        """The answers that are stored."""
        found: dict[str, str] = {}
        for start in range(0, len(keys), ROWS_A_STATEMENT):
            some = keys[start : start + ROWS_A_STATEMENT]
            query = f"SELECT json_group_object(hex(key), text) FROM answers WHERE key IN ({_each('?', some)})"
            with naming_faults(self._path):
                [(answers,)] = self._connection.execute(query, some)
            found |= msgspec.json.decode(answers)
        return {bytes.fromhex(key): text for key, text in found.items()}

    def put(self, answers: Sequence[tuple[bytes, str]]) -> None:
        self.failing = True
        with naming_faults(self._path), self._connection:
            for start in range(0, len(answers), ROWS_A_STATEMENT):
                some = answers[start : start + ROWS_A_STATEMENT]
                self._connection.execute(f"REPLACE INTO answers VALUES {_each('(?, ?)', some)}", [*chain(*some)])
        self.failing = False

    def close(self) -> None:
        self._connection.close()


def open_cache(folder: Path) -> Cache | None:
    """None on a full disk, which need not stop a translation. A damaged file does, or all would be paid for again."""
    try:
        return Cache(folder)
    except (InputError, OSError) as error:
        if not is_disk_full(error):
            raise
        log.warning(f"Going on without the cache, since {folder} cannot be written. Is the disk full?")
        return None


def _each(placeholder: str, rows: Sequence[object]) -> str:
    return ", ".join([placeholder] * len(rows))
