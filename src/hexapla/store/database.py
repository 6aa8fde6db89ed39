"""Versioned SQLite files that only their owner can read."""

import errno
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from hexapla.core.errors import InputError


def open_database(path: Path, steps: Sequence[str], *, durable: bool = False) -> sqlite3.Connection:
    """Open or create a file. `steps[n]` is the SQL that takes version n to n + 1: add steps, and never change one.

    A commit survives the death of the process; if `durable`, a power cut too. Write inside `with connection:`.
    """
    _make_private(path)
    connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        _upgrade(connection, path, steps)
        _switch_to_wal(connection)
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA temp_store = MEMORY")  # no text goes to a file in another folder
        _version(connection)  # the first read makes the side files, for which the disk may have no room later
    except sqlite3.Error as error:
        connection.close()
        raise InputError(f"{path}: {_explained(error)}") from error
    return connection


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Damage or a full disk can show at any time. As an `OSError`, it is one line to a user and a 500 to a client."""
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(errno.EIO, _explained(error), str(path)) from error


def is_disk_full(error: BaseException | None) -> bool:
    """Whether that may be behind an error. Where its side files cannot grow, SQLite says only "disk I/O error"."""
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return no_room or bool(error and is_disk_full(error.__cause__))


def _explained(error: sqlite3.Error) -> str:
    damaged = "if the file is damaged, move it away and a new one is made"
    return f"{error}; {'free some space if the disk is full' if is_disk_full(error) else damaged}"


def erase(path: Path) -> None:
    """Empty every table and leave no trace in the file. Unlike deleting it, this also reaches a running gateway."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            connection.executescript("".join(f'DELETE FROM "{table}";' for (table,) in tables) + "VACUUM")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}; stop the gateway and delete the files in {path.parent}") from error
    if busy:
        raise InputError(f"{path}: another program is reading it, so traces remain; close that program and try again")


def make_data_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")  # users' text must not be committed by accident


def _make_private(path: Path) -> None:
    make_data_folder(path.parent)
    if not path.exists():  # closing a file that SQLite has open would drop this process's locks on it
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))  # SQLite gives its journal the same mode


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """This ignores the timeout, and fails at once if another process is opening the new file too."""
    for tries_left in reversed(range(200)):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.02)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(connection: sqlite3.Connection, path: Path, steps: Sequence[str]) -> None:
    while (version := _version(connection)) < len(steps):
        try:
            connection.executescript(f"BEGIN IMMEDIATE; {steps[version]}; PRAGMA user_version = {version + 1}; COMMIT")
        except sqlite3.OperationalError:
            connection.rollback()
            if _version(connection) == version:  # otherwise another process took this step first
                raise
    if version > len(steps):
        connection.close()
        raise InputError(f"{path}: a newer hexapla wrote this (format {version}, not {len(steps)}); upgrade hexapla")
