import pytest
from support.engines import raising
from support.projects import Repository, marked, notes

from hexapla.engines.service import EngineError

SOURCE = "# Title\n\nOpen the file.\n\n```\ncode\n```\n\nDelete the file.\n\nSee [the guide](a.md).\n"
GERMAN = "# Titel\n\nÖffne die\nDatei.\n\n```\ncode\n```\n\nLösche die Datei.\n\nSiehe [die Anleitung](a.md).\n"


def answer(text):
    return f"De {text}"


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path, [("a.md", "a.{lang}.md")], ["de"])
    repo["a.md"] = SOURCE
    return repo


def test_an_adopted_document_changes_only_where_its_source_does(repo):
    repo["a.de.md"] = GERMAN
    repo.sync(answer)
    assert (repo.asked, repo["a.de.md"]) == ([], GERMAN)
    repo.edit("a.md", "Delete the", "New one.\n\nDo not delete the")
    assert not repo.check().passes
    [note] = notes(repo.sync(answer), "replaced")
    assert (note.earlier_text, note.source) == ("Lösche die Datei.", "Do not delete the file.")
    expected = GERMAN.replace("Lösche die Datei", "De New one.\n\nDe Do not delete the file")
    assert (len(repo.asked), repo["a.de.md"].split()) == (2, expected.split())
    repo.assert_settled()


def test_edits_follow_their_passages_when_those_move(repo):
    repo.sync(answer)
    repo.edit("a.de.md", "De Open the file.", "Öffnen.")
    repo.edit("a.de.md", "De Delete the file.", "Löschen.")
    repo["a.md"] = "Delete the file.\n\nOpen the file.\n\n# Title\n"
    repo.sync(answer)
    assert (repo.asked, repo["a.de.md"]) == ([], "Löschen.\n\nÖffnen.\n\n# De Title\n")
    assert sorted(repo.authors().values()) == ["e", "e", "m", "m"]
    repo.assert_settled()


def test_a_change_outside_the_text_is_carried_over_with_no_call(repo):
    repo.sync(answer)
    repo.edit("a.md", "code", "other()")
    assert repo.check().languages[0].stale == 1
    repo.sync(answer)
    assert repo.asked == [] and "other()" in repo["a.de.md"]
    repo.assert_settled()


@pytest.mark.parametrize("first_run", [False, True])
def test_a_passage_that_a_person_added_is_never_lost(repo, first_run):
    repo["a.de.md"] = GERMAN
    if not first_run:
        repo.sync(answer)
    repo["a.de.md"] = own = GERMAN + "\nAnmerkung des Übersetzers.\n"
    repo.sync(answer)
    repo.assert_settled()
    repo.edit("a.md", "Delete the", "Do not delete the")
    for _ in range(2):
        assert "were added, joined or split" in repo.sync(answer).notes[-1].detail
        assert (repo.asked, repo["a.de.md"], repo.report.is_complete) == ([], own, False)
    repo.edit("a.de.md", "Lösche die Datei", "Lösche die Datei nicht")
    repo.sync(answer, keep_edits=True)
    assert "Datei nicht" in repo["a.de.md"] and "Anmerkung" in repo["a.de.md"]
    repo.assert_settled()


def test_a_passage_that_failed_is_asked_for_again(repo):
    assert repo.sync(raising(EngineError("down"))).missing == 4 and "a.de.md" not in repo.files()
    assert repo.sync(lambda text: "" if "Delete" in text else answer(text)).missing == 1
    assert repo.check().languages[0].missing == 1
    repo.sync(marked)
    assert repo.asked == [("de", "Delete the file.")] and "De Open" in repo["a.de.md"]
    repo.assert_settled()
