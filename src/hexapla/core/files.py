"""Files that appear whole or not at all, and temporary files that let a stream be read again."""

import os
import pickle
import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO, TypeVar

from hexapla.core.errors import InputError
from hexapla.core.parallel import chunks


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well."""
    if path.exists() and not path.is_file():  # a pipe or device, such as /dev/stdout, cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist; create it first")
    draft = target.with_name(f".hexapla-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
        weakref.finalize(self, self._file.close)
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
