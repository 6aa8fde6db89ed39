"""What `sync` leaves in the data folder: a copy of the lock, and a note that spares the next run its parsing.

Neither is in the lock, where a digest of whole files would make every two branches conflict.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from hexapla.core.console import log
from hexapla.core.files import Stamp, claimed, stamp_of, write_atomically
from hexapla.core.version import VERSION
from hexapla.project.lock import Records, read_lock
from hexapla.project.report import LanguageReport
from hexapla.project.settings import Project
from hexapla.store.database import make_data_folder


class _Settled(msgspec.Struct):
    digest: str
    languages: list[LanguageReport]


class Snapshot:
    """The project's files as they were just before they were read, or as this run has written them."""

    def __init__(self, project: Project, paths: Iterable[Path]) -> None:
        self._project = project
        self._copy = project.data / "sync" / project.lock.name
        self._note = self._copy.with_suffix(".json")
        self._stamps: dict[Path, Stamp] = {path: stamp_of(path) for path in (project.file, project.lock, *paths)}
        self._digests = {path: _digest(path.read_bytes()) if stamp else "" for path, stamp in self._stamps.items()}

    def settled(self) -> list[LanguageReport] | None:
        """The report on these very files, if a run has left nothing to do in them."""
        with suppress(OSError, msgspec.DecodeError):
            if (note := msgspec.json.decode(self._note.read_bytes(), type=_Settled)).digest == self._digest():
                return note.languages
        return None

    def settle(self, languages: list[LanguageReport]) -> None:
        self._store(self._note, msgspec.json.encode(_Settled(self._digest(), languages)))

    def read_lock(self) -> tuple[Records, bool]:
        """And whether it had to be recovered. Without one, machines' texts would pass for people's."""
        if self._digests[self._project.lock] not in ("", _digest(b"")):
            return read_lock(self._project.lock), False
        if not self._copy.is_file():
            return {}, False
        cure = f"To start afresh, delete {self._copy}"
        log.warning(f"{self._project.lock} is missing or empty, so the last run's copy is used. {cure}.")
        return read_lock(self._copy), True

    def write_lock(self, data: bytes) -> None:
        self.write(self._project.lock, data)
        self._store(self._copy, data)

    def write(self, path: Path, data: bytes) -> bool:
        """Unless it is so already. What another program has saved since it was read is never replaced."""
        if self._digests[path] == (digest := _digest(data)):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with claimed(path, self._stamps[path]):
            with write_atomically(path) as stream:
                stream.write(data)
            self._stamps[path], self._digests[path] = stamp_of(path), digest
        return True

    def save(self, path: Path) -> Path:
        """A copy of a file that is about to be replaced. Each version gets a name of its own."""
        make_data_folder(self._project.data)
        copy = self._project.data / "replaced" / path.relative_to(self._project.folder)
        copy = copy.with_stem(f"{path.stem}.{self._digests[path][:8]}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(copy) as stream:
            stream.write(path.read_bytes())
        return copy

    def scratch(self, name: str, data: bytes) -> Path:
        """A copy of a file that is yet to be written, for a parser to read."""
        path = self._folder() / f"scratch{Path(name).suffix}"
        path.write_bytes(data)
        return path

    def _store(self, path: Path, data: bytes) -> None:
        with write_atomically(self._folder() / path.name) as stream:
            stream.write(data)

    def _folder(self) -> Path:
        make_data_folder(self._project.data)
        self._copy.parent.mkdir(exist_ok=True)
        return self._copy.parent

    def _digest(self) -> str:
        return _digest(repr((VERSION, [(str(path), own) for path, own in self._digests.items()])).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
