"""Files that appear whole or not at all and lose nobody's change, and temporary files for reading a stream again."""

import hashlib
import os
import pickle
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, BinaryIO, TypeVar

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.parallel import chunks

STANDARD_STREAM = Path("-")
Stamp = tuple[int, ...]
_CLAIM: ContextVar[dict[Path, Stamp]] = ContextVar("claim")


@contextmanager
def write_atomically(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well.

    The file keeps its permissions, unless it is `private` and they let everyone in.
    """
    if is_stream(path):
        descriptor = _descriptor(path)  # opening it by name would empty a file that the shell opened with >>
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:  # noqa: PTH123
            yield stream
        return
    check_writable(path)
    target = path.resolve()
    draft = _beside(target, "tmp") if target in _CLAIM.get({}) else target.with_name(f".hexapla-{uuid.uuid4().hex}.tmp")
    draft.unlink(missing_ok=True)  # under a claim, one that is there was left by a run that was killed
    mode = target.stat().st_mode & 0o777 if target.exists() else None
    mode = 0o600 if private and (mode is None or mode & 0o007) else mode
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as stream:
            if mode:
                draft.chmod(mode)  # whatever the umask
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _replace(target, draft)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which is written to and never replaced."""
    return path == STANDARD_STREAM or (path.exists() and not (path.is_file() and _descriptor(path) is None))


def check_writable(path: Path) -> None:
    """Renaming would replace even a read-only file, and root may write any."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f"{path}: cannot be written, since the folder {path.parent} does not exist; create it first")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written, since its folder is read-only; choose another")
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError(f"{path}: is read-only; make it writable, or choose another name")


def stamp_of(path: Path | None) -> Stamp:
    """What changes whenever the file is saved. Empty if there is no file."""
    if not (path and path.is_file()):
        return ()
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextmanager
def claimed(path: Path | None, since: Stamp | None = None) -> Iterator[None]:
    """Other runs that claim the file wait, and `write_atomically` will not replace what any other program saves.

    Claim a file before reading it, or else give as `since` its stamp from before it was read.
    """
    held = _CLAIM.get({})
    if path is None or is_stream(path) or (target := path.resolve()) in held:
        yield
        return
    with _locked(target):
        token = _CLAIM.set({**held, target: stamp_of(target) if since is None else since})
        try:
            yield
        finally:
            _CLAIM.reset(token)


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(file := _beside(target, "lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info(f"Waiting for another command that writes {target}.")
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # a waiter sees that it is gone, and makes another; on Windows, releasing deletes it
            file.unlink()
        lock.release()


def _beside(target: Path, suffix: str) -> Path:
    name = hashlib.blake2b(os.fsencode(target.name), digest_size=8).hexdigest()
    return target.with_name(f".hexapla-{name}.{suffix}")


def _replace(target: Path, draft: Path) -> None:
    held, written = _CLAIM.get({}), stamp_of(draft)
    if target in held and stamp_of(target) not in (held[target], ()):
        raise InputError(f"{target}: was changed by another command or program meanwhile, and stays so; run this again")
    draft.replace(target)
    if target in held:
        held[target] = written


def _descriptor(path: Path) -> int | None:
    """The number behind a name such as /dev/stdout."""
    if path == STANDARD_STREAM:
        return 1
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


T = TypeVar("T")
Location = str | os.PathLike[str]  # a path, as the Python API takes it

HELD_CHUNKS = 16


def spooled(items: Iterable[T], size_of: Callable[[T], int]) -> Collection[T]:
    """A list if the items are few; otherwise they wait in a private temporary file."""
    parts = chunks(items, size_of)
    head = list(islice(parts, HELD_CHUNKS))
    return list(chain.from_iterable(head)) if len(head) < HELD_CHUNKS else _Spool(chain(head, parts))


class _Spool(Collection[T]):
    def __init__(self, parts: Iterable[list[T]]) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._bounds, self._length = [0], 0
        for part in parts:
            self._bounds.append(self._bounds[-1] + self._file.write(pickle.dumps(part)))
            self._length += len(part)

    def __len__(self) -> int:
        return self._length

    def __contains__(self, item: object) -> bool:
        return any(item == own for own in self)

    def __iter__(self) -> Iterator[T]:
        for start, end in pairwise(self._bounds):
            with self._lock:
                self._file.seek(start)
                data = self._file.read(end - start)
            yield from pickle.loads(data)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing fails as the write did
        file.close()
