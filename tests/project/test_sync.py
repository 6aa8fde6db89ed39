import random
import shutil

import pytest
from support.engines import raising, scripted
from support.projects import ENGLISH, Repository, marked, notes

import hexapla
from hexapla.engines.service import EngineError

GERMAN = {"open": "Datei öffnen", "delete": "Datei löschen", "greet": "Hallo, {name}"}


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path)
    repo["en.json"] = ENGLISH
    return repo


@pytest.fixture
def synced(repo):
    """German is by a person, and Polish by a machine."""
    repo["de.json"] = GERMAN
    repo.sync()
    return repo


def test_the_first_run_adopts_what_there_is_and_translates_the_rest(repo):
    repo["de.json"] = '{"own": "Eigenes",\n\t"open":"Datei öffnen"}'
    german = repo.sync()
    assert repo["de.json"] == {
        "own": "Eigenes",
        "open": "Datei öffnen",
        "delete": "~Delete the file",
        "greet": "~Hello, {name}",
    }
    assert (german.unchanged, german.translated, len(repo.asked)) == (1, 2, 5)
    assert repo.authors() == {"open": "h", "delete": "m", "greet": "m"}
    repo.assert_settled()


def test_a_changed_source_is_stale_and_is_translated_again(synced):
    synced.edit("en.json", "Delete the", "Do not delete the")
    before = synced.files()
    assert [(one.stale, one.missing) for one in synced.check().languages] == [(1, 0), (1, 0)]
    assert synced.files() == before
    synced.sync()
    assert synced.asked == [("de", "Do not delete the file"), ("pl", "Do not delete the file")]
    assert synced["de.json"] == GERMAN | {"delete": "~Do not delete the file"}
    synced.assert_settled()


@pytest.mark.parametrize("sync_between", [True, False])
def test_a_persons_outdated_text_is_reported_kept_and_comes_back_with_its_source(repo, sync_between):
    repo.sync()
    repo.edit("de.json", "~Delete the file", "Datei löschen")
    if sync_between:
        repo.sync()
        assert (repo.asked, repo["de.json"]["delete"], repo.authors()["delete"]) == ([], "Datei löschen", "e")
    repo.edit("en.json", "Delete the file", "Delete the files")
    [german, _] = repo.job().workloads(hexapla.Config({}))
    assert [match[:2] for match in german.items[0].context.matches] == [("Delete the file", "Datei löschen")]
    [note] = notes(repo.sync(), "replaced")
    assert (note.key, note.earlier_source, note.earlier_text) == ("delete", "Delete the file", "Datei löschen")
    assert not notes(repo.report.languages[1], "replaced")
    repo.assert_settled()
    repo["en.json"] = ENGLISH
    repo.sync()
    assert (repo["de.json"]["delete"], repo.authors()["delete"]) == ("Datei löschen", "e")
    assert "löschen" not in repo["hexapla.lock"]


def test_people_can_keep_their_text_for_a_changed_source(synced):
    synced.edit("en.json", "Open the file", "Open the file.")
    synced.sync(keep_edits=True)
    assert (synced.asked, synced["de.json"]) == ([("pl", "Open the file.")], GERMAN)
    synced.assert_settled()


def test_a_removed_key_goes(synced):
    synced["en.json"] = {"open": ENGLISH["open"]}
    assert synced.check().passes
    assert synced.sync().removed == 2
    assert (synced["de.json"], synced.authors()) == ({"open": "Datei öffnen"}, {"open": "h"})
    assert "löschen" not in synced["hexapla.lock"]


def test_renamed_and_swapped_keys_cost_nothing_and_keep_their_authors(synced):
    synced["en.json"] = {"menu": {"greet": ENGLISH["greet"]}, "open": ENGLISH["delete"], "delete": ENGLISH["open"]}
    german = synced.sync()
    assert synced["de.json"] == {"menu": {"greet": GERMAN["greet"]}, "open": GERMAN["delete"], "delete": GERMAN["open"]}
    assert (synced.asked, german.reused, german.notes) == ([], 3, [])
    assert (set(synced.authors().values()), set(synced.authors("pl").values())) == ({"h"}, {"m"})
    synced.assert_settled()


def test_renamed_keys_with_one_source_each_keep_their_own_text(repo):
    repo["en.json"], repo["de.json"] = {"verb": "Open", "state": "Open"}, {"verb": "Öffnen", "state": "Offen"}
    repo.sync()
    repo["en.json"] = {"x_state": "Open", "x_verb": "Open"}
    repo.sync()
    assert repo["de.json"] == {"x_state": "Offen", "x_verb": "Öffnen"}


@pytest.mark.parametrize("moved", [["en"], ["en", "de", "pl"]])
def test_a_moved_file_costs_nothing_and_a_change_in_it_is_still_seen(tmp_path, moved):
    repo = Repository(tmp_path, [("en/*.json", "{lang}/*.json")])
    repo["en/a.json"], repo["de/a.json"] = ENGLISH, GERMAN
    repo.sync()
    for language in moved:
        (tmp_path / language / "a.json").rename(tmp_path / language / "b.json")
    repo.edit("en/b.json", "Hello", "Goodbye")
    repo.sync()
    assert [text for _, text in repo.asked] == ["Goodbye, <x1/>"] * 2
    assert repo["de/b.json"] == GERMAN | {"greet": "~Goodbye, {name}"}
    assert set(repo.authors("pl").values()) == {"m"}
    assert ("a.json" in repo["hexapla.lock"]) == (len(moved) == 1)


def test_peoples_translations_are_the_memory_and_machines_are_not(synced):
    synced["en.json"] = ENGLISH | {"again": ENGLISH["open"]}
    synced.sync()
    assert (synced.asked, synced["de.json"]["again"]) == ([("pl", "Open the file")], "Datei öffnen")
    assert synced.authors()["again"] == "m"


def test_what_cannot_be_translated_stays_stale_and_loses_nothing(synced):
    synced["en.json"] = ENGLISH | {"delete": "Do not delete the file", "new": "New"}
    german = synced.sync(raising(EngineError("it is down")))
    assert (german.stale, german.missing, synced["de.json"]) == (1, 1, GERMAN)
    assert "it is down" in notes(german, "stale")[0].detail
    assert not synced.check().passes and not notes(german, "replaced")
    assert notes(synced.sync(), "replaced")[0].earlier_text == "Datei löschen"


def test_one_language_alone_leaves_the_others_stale(synced):
    synced.edit("en.json", "Delete", "Keep")
    synced.sync(languages=["pl"])
    assert [one.stale for one in synced.check().languages] == [1, 0]


@pytest.mark.parametrize(
    ("source", "text", "broken"),
    [
        ("Hello, {name}", "Hallo, {Name}", True),
        ("Hello, {{name}}", "Hallo", True),
        ("%s of %d", "%2$d: %1$s", False),
        ("Save 50%", "50 % sparen", False),
        ("{n, plural, one {# file} other {# files}}", "{n, plural, one {Eine Datei} other {# Dateien}}", False),
        ("{n, plural, one {# file} other {# files}}", "{n, plural, one {# Datei} other {# Dateien}", True),
    ],
)
def test_the_check_finds_broken_placeholders(tmp_path, source, text, broken):
    repo = Repository(tmp_path, targets=["de"])
    repo["en.json"], repo["de.json"] = {"a": source}, {"a": text}
    assert repo.sync().broken == broken
    assert (repo.check().passes, repo["de.json"]) == (not broken, {"a": text})


def test_each_plural_form_is_tracked_by_itself(tmp_path):
    repo = Repository(tmp_path, targets=["pl"])
    repo["en.json"] = {"n_one": "{{count}} file", "n_other": "{{count}} files"}
    forms = {"one": "Plik", "few": "{{count}} pliki", "many": "{{count}} plików", "other": "{{count}} pliku"}
    repo["pl.json"] = {f"n_{form}": text for form, text in forms.items()}
    repo.sync()
    repo.edit("en.json", "n_", "total_")
    repo.sync()
    assert (repo.asked, repo["pl.json"]) == ([], {f"total_{form}": text for form, text in forms.items()})
    repo.assert_settled()


def test_a_run_with_nothing_to_do_parses_nothing_and_notices_any_change(synced, monkeypatch):
    expected = synced.job().check()
    shutil.rmtree(synced.folder / ".hexapla")
    assert synced.job().check() == expected
    synced.sync()
    with monkeypatch.context() as patch:
        patch.setattr("hexapla.project.sync.OpenedFile", raising(LookupError("parsed")))
        assert synced.sync().unchanged == 3
        for name in ("en.json", "pl.json", "hexapla.lock", "hexapla.toml"):
            data = (path := synced.folder / name).read_bytes()
            path.write_bytes(data + b"\n")
            with pytest.raises(LookupError):
                synced.check()
            path.write_bytes(data)


def test_a_file_that_is_saved_during_the_run_is_not_replaced(synced):
    synced.edit("en.json", "Delete", "Keep")

    def meddle(text):
        synced["de.json"] = GERMAN | {"open": "Datei aufmachen"}
        return marked(text)

    with pytest.raises(hexapla.InputError, match="was changed by another"):
        synced.sync(meddle)
    synced.sync()
    assert synced["de.json"] == GERMAN | {"open": "Datei aufmachen", "delete": "~Keep the file"}


def test_a_language_that_no_engine_has_is_refused_before_any_call(repo):
    engine = scripted("a", pairs=["en-de"])
    with pytest.raises(hexapla.InputError, match="No engine translates en-pl"):
        repo.sync(engine=engine)
    assert not engine.calls


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_changes_gives_the_right_texts_for_the_fewest_calls(tmp_path, seed):
    repo, draw = Repository(tmp_path, [("en/*.json", "{lang}/*.json")], ["de"]), random.Random(seed)
    fresh = (f"Text {chr(97 + number % 26)}{chr(97 + number // 26)}" for number in range(676))
    files = {name: {"fixed": next(fresh)} for name in "ab"}
    right, seen = {}, set()  # a person's text, by its source
    for _ in range(10):
        for _ in range(4):
            own, other, key = files[draw.choice("ab")], files[draw.choice("ab")], f"k{draw.randrange(5)}"
            if (kind := draw.choice(["set", "set", "remove", "move"])) == "set":
                own[key] = next(fresh)
            elif (text := own.pop(key, None)) and kind == "move":
                other[f"k{draw.randrange(5)}"] = text
        for name, own in files.items():
            repo[f"en/{name}.json"] = own
        repo.sync()
        sources = {text for own in files.values() for text in own.values()}
        assert [text for _, text in repo.asked] == sorted(sources - seen)
        for name, own in files.items():
            assert repo[f"de/{name}.json"] == {key: right.get(text, marked(text)) for key, text in own.items()}
        seen, name = sources, draw.choice("ab")
        key, text = draw.choice(list(files[name].items()))
        right[text] = text.upper()
        repo[f"de/{name}.json"] = repo[f"de/{name}.json"] | {key: right[text]}
        assert repo.check().passes


@pytest.fixture
def adopted(tmp_path):
    repo = Repository(tmp_path, targets=["de"])
    repo["en.json"], repo["de.json"] = {"a": "Delete it"}, {"a": "Löschen"}
    repo.sync()
    return repo


def test_a_key_renamed_in_both_files_does_not_hide_a_changed_source(adopted):
    adopted["en.json"], adopted["de.json"] = {"b": "Do not delete it"}, {"b": "Löschen"}
    assert adopted.check().languages[0].stale == 1
    [note] = notes(adopted.sync(), "replaced")
    assert (note.earlier_text, adopted["de.json"]) == ("Löschen", {"b": "~Do not delete it"})
    adopted.assert_settled()


def test_a_renamed_key_that_an_extractor_filled_with_its_source_gets_its_translation(adopted):
    adopted["en.json"], adopted["de.json"] = {"b": "Delete it"}, {"a": "Löschen", "b": "Delete it"}
    adopted.sync()
    assert (adopted.asked, adopted["de.json"]) == ([], {"b": "Löschen"})
    adopted.assert_settled()


@pytest.mark.parametrize(("source", "own"), [("More", {"x": "Meins"}), ({"x": "More"}, "Meins")])
def test_a_persons_text_of_another_shape_is_saved_before_it_gives_way(adopted, source, own):
    adopted["en.json"], adopted["de.json"] = {"a": "Delete it", "b": source}, {"a": "Löschen", "b": own}
    [note] = notes(adopted.sync(), "replaced")
    assert adopted[note.detail.split()[-1]] == {"a": "Löschen", "b": own}
    adopted.assert_settled()
