import json

import pytest

from hexapla.core.errors import InputError
from hexapla.model.learning.versions import Versions


def versions_of(folder, numbers, made="2025-03-14T23:30:00Z", encoding="utf-8"):
    entries = [{"number": number, "id": "ab", "made": made, "held_back": False, "note": "Mine"} for number in numbers]
    (folder / "model.versions").mkdir()
    (folder / "model.versions/history.json").write_text(json.dumps({"format": 1, "versions": entries}), encoding)
    return Versions(folder / "model")


def test_an_edited_history_is_listed_in_utc(tmp_path):
    versions = versions_of(tmp_path, [1], "2025-03-15T05:00:00+05:30", "utf-8-sig")
    assert versions.listing() == [("1", "ab", "2025-03-14 23:30", "deleted", "Mine")]


def test_a_removed_entry_is_refused_before_a_kept_file_is_overwritten(tmp_path):
    with pytest.raises(InputError, match="version 2 is missing"):
        versions_of(tmp_path, [1, 3])
