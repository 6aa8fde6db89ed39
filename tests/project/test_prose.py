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


CUES = "1\n00:00:01,000 --> 00:00:02,000\nOpen the file.\n\n2\n00:00:03,000 --> 00:00:04,000\nDelete the file.\n"
PAGE = '<html lang="en"><p>Open the file.</p><pre>code</pre><p>Delete the file.</p></html>\n'
OUTSIDE = [("md", SOURCE, "code", "Kode"), ("html", PAGE, "code", "Kode"), ("srt", CUES, "02,000", "02,750")]


@pytest.mark.parametrize("synced_since", [False, True])
@pytest.mark.parametrize(("suffix", "source", "old", "new"), OUTSIDE, ids=["md", "html", "srt"])
def test_edits_outside_passages_stay_or_are_saved(tmp_path, suffix, source, old, new, synced_since):
    name, own = f"a.{suffix}", f"a.de.{suffix}"
    repo = Repository(tmp_path, [(name, f"a.{{lang}}.{suffix}")], ["de"])
    repo[name] = source
    repo.sync(answer)
    repo.edit(own, old, new)
    if synced_since:
        repo.sync(answer)
    expected = repo[own].replace("Delete", "Keep")
    repo.edit(name, "Delete", "Keep")
    assert not notes(repo.sync(answer), "replaced") and repo[own] == expected
    repo.assert_settled()

    repo.edit(name, old, old[:-1] + "1")
    [note] = notes(repo.sync(answer), "replaced")
    assert repo[note.detail.split()[-1]] == expected and repo[own] == expected.replace(new, old[:-1] + "1")
    repo.assert_settled()


def test_edits_to_passages_alone_need_no_saved_copy(repo):
    repo.sync(answer)
    repo.edit("a.de.md", "De Open the file.", "Öffne die\nDatei.")
    repo.edit("a.md", "```\ncode", "New one.\n\n```\nother()")
    assert not notes(repo.sync(answer), "replaced") and "Öffne die\nDatei." in repo["a.de.md"]


def test_edits_outside_passages_and_old_passages_outlast_an_outage(repo):
    repo["a.de.md"] = GERMAN.replace("code", "Kode")
    repo.sync(answer)
    repo.edit("a.md", "Delete the", "Keep the")
    assert not repo.sync(raising(EngineError("down"))).translated and not repo.check().passes
    assert repo["a.de.md"] == GERMAN.replace("code", "Kode")
    repo.sync(answer)
    assert repo["a.de.md"] == GERMAN.replace("code", "Kode").replace("Lösche die Datei", "De Keep the file")
    repo.assert_settled()


def test_an_alt_text_keeps_its_translation_in_a_persons_layout(repo):
    repo["a.md"] = "Look ![A cat](c.png) here.\n\n```\ncode\n```\n"
    repo.sync(answer)
    repo.edit("a.de.md", "code", "Kode")
    repo.edit("a.md", "Look", "See")
    repo.sync(answer)
    assert repo["a.de.md"] == "De See ![De A cat](c.png) here.\n\n```\nKode\n```\n"


def test_a_document_that_is_adopted_with_passages_missing_is_named(repo, caplog):
    repo["a.de.md"] = "# Titel\n\nÖffnen.\n"
    repo.sync(answer)
    assert "has 2 passages, and its source 4" in caplog.text
