import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import need_program
from support.documents import po
from support.projects import ENGLISH, Repository, notes

import hexapla

FILES = [("en/*.json", "{lang}/*.json"), ("app.pot", "{lang}.po")]
# Syncs one copy of a project after another, and kills the n-th just before its n-th file would take its place.
KILLER = """
import itertools, os, pathlib, shutil, signal, sys
from support.projects import Repository, marked

def paid(text):
    with open("../paid" + os.path.basename(os.getcwd()), "a") as log:
        print(text, file=log)
    return marked(text)

Repository.at(pathlib.Path(shutil.copytree(sys.argv[1], sys.argv[2] + "/warm"))).sync()  # each child has the imports
for last in itertools.count():
    os.chdir(shutil.copytree(sys.argv[1], f"{sys.argv[2]}/{last}"))
    if not (child := os.fork()):
        writes, replace = itertools.count(), pathlib.Path.replace
        pathlib.Path.replace = lambda *paths: (next(writes) == last and os.kill(os.getpid(), 9)) or replace(*paths)
        Repository.at(pathlib.Path.cwd()).sync(paid, cache=True)
        os._exit(0)
    if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
        sys.exit(status)
"""


def git(repo, *arguments, status=0):
    command = [need_program("git"), "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
    assert subprocess.run(command, cwd=repo.folder, capture_output=True).returncode == status


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "project")
    repo["en.json"], repo["de.json"] = ENGLISH, {"open": "Datei öffnen"}
    repo.sync()
    return repo


def test_a_run_that_is_killed_between_any_two_writes_ends_the_same_and_pays_nothing_twice(tmp_path):
    start = Repository(tmp_path / "start", [*FILES, ("doc.md", "doc.{lang}.md")])
    start["en/a.json"], start["en/b.json"] = ENGLISH, {"save": "Save", "quit": "Quit"}
    start["de/a.json"], start["de/b.json"] = {"open": "Öffnen", "delete": "Löschen"}, {"save": "Sichern"}
    start["app.pot"], start["de.po"] = po('msgid "Old one"\nmsgstr ""', ""), po('msgid "Old one"\nmsgstr "Alt"', "de")
    start["doc.md"] = "# Title\n\nFirst.\n\nSecond.\n"
    start.sync()
    # Texts cross between two files, so that no order of writing would keep both.
    start["en/a.json"] = {"save": "Save", "delete": "Do not delete the file", "greet": ENGLISH["greet"], "new": "New"}
    start["en/b.json"] = {"open": ENGLISH["open"], "exit": "Quit"}
    start.edit("de/a.json", "~Hello", "Hallo")
    start.edit("app.pot", "Old one", "Older one")
    start.edit("doc.de.md", "~First", "Erstens")
    start.edit("doc.md", "Second", "Third")
    (runs := tmp_path / "runs").mkdir()
    subprocess.run([sys.executable, "-c", KILLER, start.folder, runs], cwd=Path(__file__).parents[1], check=True)
    *killed, whole = (Repository.at(runs / str(number)) for number in range(len(list(runs.glob("paid*")))))
    assert len(killed) > 10
    assert whole["de/b.json"] == {"open": "Öffnen", "exit": "~Quit"} and "Löschen" in whole["hexapla.lock"]
    for one in killed:
        one.sync(cache=True)
        assert (one.asked, one.files()) == ([], whole.files()), one.folder


def test_branches_that_change_neighbouring_keys_merge(tmp_path):
    repo = Repository(tmp_path)
    repo["en.json"] = {"a": "One", "x": "Between", "b": "Two"}
    repo.sync()
    branches(repo, lambda: repo.edit("en.json", "One", "First"), lambda: repo.edit("en.json", "Two", "Second"))
    git(repo, "merge", "other")
    repo.assert_settled()


def branches(repo, one, other):
    git(repo, "init", "-b", "main")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    git(repo, "branch", "other")
    for name, change in (("other", one), ("main", other)):
        git(repo, "checkout", name)
        change()
        repo.sync()
        git(repo, "commit", "-am", "Change")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflict_in_the_lock_is_mended_and_the_files_show_which_side_is_true(repo, style, caplog):
    branches(repo, lambda: repo.edit("en.json", "Delete", "Erase"), lambda: repo.edit("en.json", "Delete", "Keep"))
    git(repo, "-c", f"merge.conflictStyle={style}", "merge", "other", status=1)
    git(repo, "checkout", "--ours", "en.json", "de.json")
    git(repo, "checkout", "--theirs", "pl.json")
    assert "<<<<<<<" in repo["hexapla.lock"]
    repo.sync()
    assert (repo.asked, repo.authors()["delete"]) == ([("pl", "Keep the file")], "m")
    assert "a merge conflict" in caplog.text and "<<<" not in repo["hexapla.lock"]
    repo.assert_settled()


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_text("")])
def test_a_lost_lock_is_recovered_from_the_data_folder(repo, caplog, lose):
    lose(repo.folder / "hexapla.lock")
    repo.edit("en.json", "Delete", "Keep")
    repo.edit("de.json", "~Hello", "Hallo")
    german = repo.sync()
    assert (len(repo.asked), notes(german, "replaced")) == (2, [])
    assert repo.authors() == {"open": "h", "delete": "m", "greet": "h"}
    assert "hexapla.lock is missing" in caplog.text


def test_with_no_copy_either_every_translation_stays(repo, caplog):
    shutil.rmtree(repo.folder / ".hexapla")
    (repo.folder / "hexapla.lock").unlink()
    assert repo.check().passes and "no translation can be known to be out of date" in caplog.text
    repo.sync()
    assert (repo.asked, repo.report.written) == ([], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("de:m:", "de:?:", r"hexapla.lock, line 3: not a line of a lock file"), ("lock 1", "lock 2", "a later hexapla")],
)
def test_a_damaged_lock_stops_the_run(repo, old, new, message):
    repo.edit("hexapla.lock", old, new)
    before = repo.files()
    with pytest.raises(hexapla.InputError, match=message):
        repo.sync()
    assert repo.files() == before


def test_other_line_endings_and_odd_keys_change_nothing(repo):
    repo["en.json"] = ENGLISH | {"": "Empty", "a\tb\n# =======\u2028": "Tab\tand\nbreak \u2028 ", "blank": ""}
    repo.sync()
    authors = repo.authors()
    for name in ("hexapla.lock", "en.json", "de.json"):
        repo[name] = "\ufeff" + (repo.folder / name).read_bytes().decode().replace("\n", "\r\n")
    assert repo.check().passes
    repo.sync()
    assert (repo.asked, repo.report.written, repo.authors()) == ([], [], authors)
