"""Kernels: loops that numba compiles once per install, and that then run without it and without the interpreter lock.

Starting numba takes three times as long as all the rest of a short command, even with its own cache. So a kernel's
machine code is kept in a file, and later runs only link that.
"""

import ctypes
import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from llvmlite import binding as llvm

from hexapla.base.atomic import write_atomically
from hexapla.base.progress import log

F = TypeVar("F", bound=Callable[..., object])

_COMPILER = Path(__file__).with_name("compiler.py")
_CHECKSUM_BYTES = 16
_LOCK = threading.Lock()  # LLVM serves one thread at a time


class Kind(NamedTuple):
    """What a version of a kernel expects of one argument."""

    dtype: np.dtype[Any] | type
    dimensions: int | None = None  # None for a number
    contiguous: bool = True


class Kernel:
    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.returns = function.__annotations__.get("return") is not None
        self._versions: dict[tuple[Any, ...], Callable[..., int | None]] = {}

    def __call__(self, *arguments: Any) -> int | None:
        kinds = tuple(
            [(x.dtype, x.ndim, x.flags.c_contiguous) if type(x) is np.ndarray else (type(x),) for x in arguments]
        )
        if kinds not in self._versions:
            with _LOCK:
                self._versions[kinds] = self._versions.get(kinds) or _linked(self, [Kind(*kind) for kind in kinds])
        return self._versions[kinds](*arguments)

    def outer_names(self) -> dict[str, object]:
        """The constants and other kernels that it uses."""
        return dict(inspect.getclosurevars(self.function).globals)


def kernel(function: F) -> F:
    """For a function of arrays and numbers that returns nothing or an integer, or that only other kernels call.

    Indices are not checked, and it must not raise. Nor should it allocate: that needs numba's runtime,
    and so a compilation in every run.
    """
    return cast(F, Kernel(cast(FunctionType, function)))


@cache
def this_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)


@cache
def _processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def _linker() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine())


def _linked(kernel: Kernel, kinds: list[Kind]) -> Callable[..., int | None]:
    recipe = repr((llvm.get_process_triple(), _processor(), kinds, _COMPILER.read_bytes(), *_ingredients(kernel)))
    name = f"{kernel.function.__name__}_{hashlib.sha256(recipe.encode()).hexdigest()[:24]}"
    _linker().add_object_file(llvm.ObjectFileRef.from_data(_machine_code(kernel, kinds, name)))
    _linker().finalize_object()
    types = [np.ctypeslib.as_ctypes_type(kind.dtype) if kind.dimensions is None else ctypes.py_object for kind in kinds]
    return ctypes.CFUNCTYPE(ctypes.c_int64 if kernel.returns else None, *types)(_linker().get_function_address(name))


def _ingredients(kernel: Kernel) -> Iterator[object]:
    """Its code and that of the kernels and constants that it names, so that an edit to any is compiled."""
    code = kernel.function.__code__
    yield code.co_code, code.co_consts, code.co_names
    for value in kernel.outer_names().values():
        if isinstance(value, Kernel):
            yield from _ingredients(value)
        elif not inspect.ismodule(value):
            yield value


def _machine_code(kernel: Kernel, kinds: list[Kind], name: str) -> bytes:
    """A kept file starts with its checksum, since linking a damaged one would crash the process."""
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / f"{name}.o").read_bytes()
            if stored.startswith(_checksum(code := stored[_CHECKSUM_BYTES:])):
                return code
    from hexapla.base.compiler import compiled

    _tell("Compiling kernels for this machine. This happens once per install.")
    code, stands_alone = compiled(kernel, kinds, name)
    if stands_alone and not any(_kept(folder / f"{name}.o", _checksum(code) + code) for folder in _folders()):
        _tell("No folder can keep the kernels, so every run compiles them. Set XDG_CACHE_HOME to a writable one.")
    return code


def _checksum(code: bytes) -> bytes:
    return hashlib.sha256(code).digest()[:_CHECKSUM_BYTES]


def _kept(path: Path, data: bytes) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as file:
            file.write(data)
    except OSError:
        return False
    return True


@cache
def _tell(message: str) -> None:
    log.info(message)


def _folders() -> Iterator[Path]:
    """Beside the source or, for a read-only install, in the user's cache."""
    yield Path(__file__).parent / "__pycache__"
    import platformdirs

    yield platformdirs.user_cache_path("hexapla") / "kernels"
