"""The model file: one line that names the format, its version and a checksum, then MessagePack of plain data.

Nothing in the file can run as code. An array is stored as its type, shape and bytes. Field names, and the class names
of tagged Structs, are stored too: to rename one, keep its stored name with `rename=` or `tag=`.
"""

import hashlib
import re
import zlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import Location, write_atomically
from hexapla.model.model import Model

FORMAT_VERSION = 2  # which only adds to 1
_HEADER = re.compile(rb"hexapla-model (\d{1,9}) (.*)\n")


@checked
def save_model(model: Model, path: Location) -> None:
    body = pack(model)
    with write_atomically(Path(path), private=True) as file:  # a model holds the user's text
        file.write(b"hexapla-model %d %08x\n" % (FORMAT_VERSION, zlib.crc32(body)))
        file.write(body)


@checked
def load_model(path: Location) -> Model:
    with Path(path).open("rb") as file:
        header = _HEADER.fullmatch(file.readline(200))
        if not header:
            raise InputError(f"{path} is not a hexapla model; make one with `hexapla train`")
        if int(header[1]) > FORMAT_VERSION:
            versions = f"format {int(header[1])}, and this one reads up to {FORMAT_VERSION}"
            raise InputError(f"{path} was written by a newer hexapla ({versions}); upgrade hexapla")
        body = file.read()
    try:
        if header[2] != b"%08x" % zlib.crc32(body):
            raise msgspec.DecodeError("its checksum is wrong")
        return unpack(body, Model)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy, or train it again") from error


def version_of(path: Path) -> str:
    """What tells one model file from another, in the gateway's answers and the list of versions."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack, order="deterministic")


def unpack(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_unpack)


def _pack(value: np.ndarray | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack(wanted: object, packed: Any) -> np.ndarray:
    kind, shape, data = packed
    if np.dtype(kind).kind not in "biuf":
        raise ValueError("an array holds something other than numbers")
    return np.frombuffer(bytearray(data), kind).reshape(shape)  # writable, so kernels need no second version
