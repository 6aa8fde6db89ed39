import sqlite3
import stat
from contextlib import closing

import pytest
from support.command import hexapla

from hexapla.core.errors import InputError
from hexapla.store.cache import Cache
from hexapla.store.database import open_database
from hexapla.store.reviews import FeedbackStore
from hexapla.store.spending import MonthlySpending

STEPS = ("CREATE TABLE notes (text TEXT)", "ALTER TABLE notes ADD COLUMN mark INTEGER DEFAULT 7")


def test_files_are_private_and_kept_out_of_git(tmp_path):
    with closing(Cache(tmp_path / "data")) as cache:
        cache.put([(b"key", "text")])
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "data").glob("cache*")}
    assert modes == {"cache.sqlite": 0o600, "cache.sqlite-wal": 0o600, "cache.sqlite-shm": 0o600}
    assert (tmp_path / "data" / ".gitignore").read_text() == "*\n"


def test_temporary_data_stays_in_memory(tmp_path):
    with closing(open_database(tmp_path / "a", STEPS)) as connection:
        assert connection.execute("PRAGMA temp_store").fetchone() == (2,)  # SQLite's number for MEMORY


def test_the_cache_gives_back_any_number_of_any_texts(tmp_path):
    texts = ["\0 after NUL", '"quoted\\"', "[1]", "12", "two\nlines", "\U0001f600", *map(str, range(1000))]
    answers = {number.to_bytes(2): text for number, text in enumerate(texts)}
    with closing(Cache(tmp_path)) as cache:
        cache.put(list(answers.items()))
        assert cache.get([b"absent", *answers]) == answers
        assert cache.get([]) == {}


def test_an_older_file_is_upgraded_and_a_newer_one_refused(tmp_path):
    with closing(open_database(tmp_path / "a", STEPS[:1])) as old, old:
        old.execute("INSERT INTO notes VALUES ('kept')")
    with closing(open_database(tmp_path / "a", STEPS)) as new:
        assert new.execute("SELECT * FROM notes").fetchall() == [("kept", 7)]
    with pytest.raises(InputError, match="a newer hexapla wrote this"):
        open_database(tmp_path / "a", STEPS[:1])


def test_a_failed_upgrade_changes_nothing(tmp_path):
    with pytest.raises(InputError):
        open_database(tmp_path / "a", (STEPS[0], "DROP TABLE notes; NONSENSE"))
    with closing(sqlite3.connect(tmp_path / "a")) as connection:
        assert connection.execute("SELECT count(*) FROM notes").fetchone() == (0,)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "cache.sqlite").write_text("not a database " * 100)
    with pytest.raises(InputError, match=r"cache\.sqlite.*move it away"):
        Cache(tmp_path)


def test_spending_starts_again_each_month(tmp_path, monkeypatch):
    with closing(MonthlySpending(tmp_path, 10)) as spending:
        spending.add(4, 100)
        assert (spending.spent, spending.characters) == (4, 100)
        monkeypatch.setattr("hexapla.store.spending._month", lambda: "2999-01")
        assert (spending.spent, spending.characters) == (0, 0)


@pytest.mark.parametrize(
    ("kind", "name", "command"),
    [(Cache, "cache", ["translate", "in.txt", "--lang", "en-de"]), (FeedbackStore, "feedback", ["feedback"])],
)
def test_damage_past_the_header_gives_one_message(tmp_path, kind, name, command):
    (tmp_path / "hexapla.toml").write_text("data = 'data'\n[engines.a]\ntype = 'command'\ncommand = ['cat']")
    (tmp_path / "in.txt").write_text("One\n")
    kind(tmp_path / "data").close()
    path = tmp_path / "data" / f"{name}.sqlite"
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff"))
    [message] = hexapla(*command, cwd=tmp_path, status=2).stderr.splitlines()
    assert f"{name}.sqlite: database disk image is malformed; if the file is damaged, move it away" in message


def test_forget_leaves_no_text_even_in_open_files_but_keeps_the_spending(tmp_path):
    (tmp_path / "hexapla.toml").write_text("data = 'data'\n[engines.a]\ntype = 'apertium'")
    data = tmp_path / "data"
    with closing(Cache(data)) as cache, closing(MonthlySpending(data, None)) as spending:
        cache.put([(b"key", "confidential")])
        spending.add(4)
        assert "--yes" in hexapla("forget", cwd=tmp_path, input="", status=2).stderr
        assert cache.get([b"key"]) == {b"key": "confidential"}
        hexapla("forget", "--yes", cwd=tmp_path)
        assert (cache.get([b"key"]), spending.spent) == ({}, 4)
        assert not any(b"confidential" in path.read_bytes() for path in data.iterdir())
