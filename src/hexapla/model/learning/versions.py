"""A model file's versions, kept in a folder beside it: MODEL.versions/1.model, 2.model ... and history.json."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import Location, claimed, write_atomically
from hexapla.model.file import load_model, save_model, version_of
from hexapla.model.learning.learn import Update, without_reviews
from hexapla.model.model import Model

FORMAT_VERSION = 1
KEPT = 10  # the files of the newest versions, and of the newest that took over; the first and the one in use stay too


class Version(Struct, frozen=True):
    number: int
    id: str  # as `version_of` gives it
    made: datetime
    held_back: bool
    note: str


class _Format(Struct, frozen=True):
    format: int


class _History(_Format, frozen=True):
    versions: tuple[Version, ...] = ()
    waiting: tuple[int, str] | None = None  # the held-back version to go on from, while that id is in use

    def __post_init__(self) -> None:
        """The next number is the count plus one, so a gap would have a kept file overwritten."""
        for number, version in enumerate(self.versions, 1):
            if version.number != number:
                raise ValueError(f"version {number} is missing or out of order")


class Versions:
    """The model file and its history as they are now. Make another after any change by others."""

    @checked
    def __init__(self, path: Location) -> None:
        self.path = Path(path)
        self.folder = self.path.with_name(f"{self.path.name}.versions")
        self.in_use, self._history = self._read()  # the first is an id, or empty with no model file

    @property
    def all(self) -> tuple[Version, ...]:
        """Oldest first."""
        return self._history.versions

    def listing(self) -> list[tuple[str, ...]]:
        """Newest first: each one's number, id, time in UTC, state and note."""
        return [
            (str(one.number), one.id, f"{one.made.astimezone(UTC):%Y-%m-%d %H:%M}", self._state(one), one.note)
            for one in self.all[::-1]
        ]

    def file_of(self, number: int) -> Path:
        return self.folder / f"{number}.model"

    def model(self) -> Model | None:
        return load_model(self.path) if self.in_use else None

    def waiting(self) -> Model | None:
        """The version that was last held back, as the `start` for `learn`."""
        number, rival = self._history.waiting or (0, None)
        return load_model(self.file_of(number)) if rival == self.in_use and self.file_of(number).exists() else None

    @checked
    def add(self, update: Update) -> Version:
        """Keep the new version, and put it in use if it passed its trial."""
        with claimed(self.path):
            return self._add(update)

    def _add(self, update: Update) -> Version:
        self._keep_present()
        if update.unlearned and not update.took_over:
            self._add(Update(update.model, update.model, None, 0, update.news[:1]))
        number = len(self.all) + 1
        save_model(update.candidate, self.file_of(number))
        trial = f"Against the version before: {update.trial}." if update.trial else ""
        note = " ".join(filter(None, [f"New segments: {update.segments:,}.", *update.news, trial]))
        self._record(note, held_back=not update.took_over)
        if update.took_over:
            self._use(number)
        self._prune()
        return self.all[-1]

    @checked
    def roll_back(self, number: int) -> None:
        """Put any kept version in use. Learning goes on from there, and later versions stay kept."""
        if not (1 <= number <= len(self.all) and self.file_of(number).exists()):
            raise InputError(f"{self.path}: no version {number} is kept; `hexapla learn --list` shows those that are")
        load_model(self.file_of(number))  # a damaged one must not replace a good one
        with claimed(self.path):
            self._keep_present()
            self._write(replace(self._history, waiting=None))
            self._use(number)

    def forget_reviews(self) -> None:
        """Rewrite the model file and every kept version without what it learned from reviews."""
        with claimed(self.path):
            done: dict[str, Path] = {}  # by the old id, since the file in use is also among the versions
            for file in filter(Path.exists, (self.path, *sorted(self.folder.glob("*.model")))):
                if (old := version_of(file)) in done:
                    _copy(done[old], file)
                elif (cleaned := without_reviews(model := load_model(file))) is not model:
                    save_model(cleaned, file)
                    done[old] = file
            self.in_use, history = self._read()
            if history.versions:
                self._write(self._renamed(history, {old: version_of(file) for old, file in done.items()}))

    def _renamed(self, history: _History, new_ids: dict[str, str]) -> _History:
        kept = {one.number: version_of(file) for one in history.versions if (file := self.file_of(one.number)).exists()}
        versions = tuple(replace(one, id=kept.get(one.number, one.id)) for one in history.versions)
        number, rival = history.waiting or (0, "")
        return _History(FORMAT_VERSION, versions, history.waiting and (number, new_ids.get(rival, rival)))

    def _state(self, version: Version) -> str:
        if version.id == self.in_use:
            return "in use"
        return "deleted" if not self.file_of(version.number).exists() else "held back" if version.held_back else "kept"

    def _read(self) -> tuple[str, _History]:
        in_use, file = version_of(self.path) if self.path.exists() else "", self.folder / "history.json"
        if not file.exists():
            return in_use, _History(FORMAT_VERSION)
        try:
            data = file.read_text("utf-8-sig")
            if msgspec.json.decode(data, type=_Format).format <= FORMAT_VERSION:
                return in_use, msgspec.json.decode(data, type=_History)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{file} is damaged ({error}); restore it, or move {self.folder} away") from error
        raise InputError(f"{file} was written by a newer hexapla; upgrade hexapla")

    def _keep_present(self) -> None:
        """Before anything is replaced: the file in use may be new to the history, as after `train`."""
        if self._read() != (self.in_use, self._history):
            raise InputError(f"{self.path} was changed by another command meanwhile; run this one again")
        if not self.all and any(self.folder.glob("*.model")):
            raise InputError(f"{self.folder} has lost its history.json; restore it, or move the folder away")
        self.folder.mkdir(mode=0o700, exist_ok=True)  # versions hold the user's text
        if self.in_use and not any(self.file_of(one.number).exists() for one in self.all if one.id == self.in_use):
            _copy(self.path, self.file_of(len(self.all) + 1))
            self._record("Found in the model file.", held_back=False)

    def _record(self, note: str, *, held_back: bool) -> None:
        number, now = len(self.all) + 1, datetime.now(UTC).replace(microsecond=0)
        version = Version(number, version_of(self.file_of(number)), now, held_back, note)
        self._write(_History(FORMAT_VERSION, (*self.all, version), (number, self.in_use) if held_back else None))

    def _write(self, history: _History) -> None:
        with write_atomically(self.folder / "history.json") as file:
            file.write(msgspec.json.format(msgspec.json.encode(history)))
        self._history = history

    def _use(self, number: int) -> None:
        _copy(self.file_of(number), self.path)
        self.in_use = version_of(self.path)

    def _prune(self) -> None:
        used = [version.number for version in self.all if not version.held_back][-KEPT:]
        for version in self.all[1:-KEPT]:
            if version.id != self.in_use and version.number not in used:
                self.file_of(version.number).unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, write_atomically(target, private=True) as copy:
        shutil.copyfileobj(original, copy)
